//! Values in order of arrival, any of which can leave in constant time.

use super::{Index, Links, List};

pub(crate) struct Roster<T> {
    seats: Vec<(Links, Option<T>)>,
    taken: List,
    vacant: List,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self { seats: Vec::new(), taken: List::default(), vacant: List::default() }
    }
}

impl<T> Roster<T> {
    pub fn push(&mut self, value: T) -> Index {
        let key = match self.vacant.last() {
            Some(key) => {
                self.vacant.remove(key, |key| self.links(key));
                key
            }
            None => {
                self.seats.push((Links::default(), None));
                self.seats.len() as Index - 1
            }
        };
        self.seats[key as usize].1 = Some(value);
        self.taken.push(key, |key| self.links(key));
        key
    }

    pub fn remove(&mut self, key: Index) -> T {
        self.taken.remove(key, |key| self.links(key));
        self.vacant.push(key, |key| self.links(key));
        self.seats[key as usize].1.take().expect("a key is removed once")
    }

    pub fn get_mut(&mut self, key: Index) -> &mut T {
        self.seats[key as usize].1.as_mut().expect("the key is in the roster")
    }

    pub fn first(&self) -> Option<Index> {
        self.taken.first()
    }

    pub fn after(&self, key: Index) -> Option<Index> {
        self.links(key).next()
    }

    fn links(&self, key: Index) -> &Links {
        &self.seats[key as usize].0
    }
}
