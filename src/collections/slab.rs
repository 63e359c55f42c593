//! Values in a vector, whose places are reused.

use std::ops::{Index, IndexMut};

use super::{Id, Links, List};

enum Place<I, T> {
    Taken(T),
    /// With the next vacant place.
    Vacant(Option<I>),
}

pub(crate) struct Slab<I, T> {
    places: Vec<Place<I, T>>,
    vacant: Option<I>,
    len: usize,
}

impl<I, T> Default for Slab<I, T> {
    fn default() -> Self {
        Self { places: Vec::new(), vacant: None, len: 0 }
    }
}

impl<I: Id, T> Slab<I, T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The id that the next `insert` will give.
    pub fn next_id(&self) -> I {
        self.vacant.unwrap_or_else(|| I::at(self.places.len()))
    }

    #[inline(always)]
    pub fn insert(&mut self, value: T) -> I {
        let id = self.next_id();
        if self.vacant.is_none() {
            self.places.push(Place::Vacant(None));
        }
        let place = &mut self.places[id.index()];
        let Place::Vacant(next) = *place else { unreachable!("it is on the vacant list") };
        *place = Place::Taken(value);
        self.vacant = next;
        self.len += 1;
        id
    }

    pub fn remove(&mut self, id: I) -> T {
        let vacant = Place::Vacant(self.vacant.replace(id));
        let Place::Taken(value) = std::mem::replace(&mut self.places[id.index()], vacant) else {
            unreachable!("an id is removed once")
        };
        self.len -= 1;
        value
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.places.iter().filter_map(|place| match place {
            Place::Taken(value) => Some(value),
            Place::Vacant(_) => None,
        })
    }
}

impl<I: Id, T> Index<I> for Slab<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        let Place::Taken(value) = &self.places[id.index()] else {
            unreachable!("the id is in use")
        };
        value
    }
}

impl<I: Id, T> IndexMut<I> for Slab<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        let Place::Taken(value) = &mut self.places[id.index()] else {
            unreachable!("the id is in use")
        };
        value
    }
}

/// A slab that also knows the order in which its values arrived.
pub(crate) struct OrderedSlab<I: Id, T> {
    slab: Slab<I, (Links<I>, T)>,
    order: List<I>,
}

impl<I: Id + Default, T> Default for OrderedSlab<I, T> {
    fn default() -> Self {
        Self { slab: Slab::default(), order: List::default() }
    }
}

impl<I: Id + Default, T> OrderedSlab<I, T> {
    #[inline(always)]
    pub fn push(&mut self, value: T) -> I {
        let id = self.slab.insert((Links::default(), value));
        self.order.push(id, &self.slab[id].0, |id| &self.slab[id].0);
        id
    }

    pub fn remove(&mut self, id: I) -> T {
        self.order.remove(&self.slab[id].0, |id| &self.slab[id].0);
        self.slab.remove(id).1
    }

    pub fn get_mut(&mut self, id: I) -> &mut T {
        &mut self.slab[id].1
    }

    pub fn first(&self) -> Option<I> {
        self.order.first()
    }

    /// Sorts the items from `first` on, and gives the new first of them. `rank` is called once for
    /// each, in order, and those that tie keep their order.
    pub fn sort_from(&mut self, first: Option<I>, mut rank: impl FnMut(&T) -> u64) -> Option<I> {
        let ids = std::iter::successors(first, |&id| self.after(id));
        let mut ranked: Vec<_> = ids.map(|id| (rank(&self.slab[id].1), id)).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        for &(_, id) in &ranked {
            self.order.remove(&self.slab[id].0, |id| &self.slab[id].0);
            self.order.push(id, &self.slab[id].0, |id| &self.slab[id].0);
        }
        ranked.first().map(|&(_, id)| id)
    }

    pub fn after(&self, id: I) -> Option<I> {
        self.slab[id].0.next()
    }
}
