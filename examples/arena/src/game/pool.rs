//! Storage for things that come and go.

use std::ops::{Index, IndexMut};

/// A thing's place in its pool. Only the fiber that added a thing keeps its id,
/// and that fiber removes it, so an id cannot go stale.
pub type Id = usize;

#[derive(Clone, Debug)]
pub struct Pool<T> {
    slots: Vec<Option<T>>,
    free: Vec<Id>,
}

impl<T> Pool<T> {
    pub fn add(&mut self, thing: T) -> Id {
        let id = self.free.pop().unwrap_or(self.slots.len());
        if id == self.slots.len() {
            self.slots.push(None);
        }
        self.slots[id] = Some(thing);
        id
    }

    pub fn remove(&mut self, id: Id) {
        self.slots[id] = None;
        self.free.push(id);
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten()
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }
}

impl<T> Index<Id> for Pool<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        self.slots[id].as_ref().expect("its fiber has not removed it")
    }
}

impl<T> IndexMut<Id> for Pool<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        self.slots[id].as_mut().expect("its fiber has not removed it")
    }
}
