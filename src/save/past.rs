//! The records of a section that were loaded, and that the script has not come to yet.
//!
//! Replay takes them mostly from the front. A patch can leave any number behind, so a long
//! search goes through an index.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};

use super::record::{Key, Record};

/// How many places are looked at before the index is.
const NEAR: usize = 16;

/// Positions, by the hash of a key.
type Index = HashMap<u64, VecDeque<usize>, RandomState>;

pub(super) struct Past<Inner> {
    records: Vec<Option<Record<Inner>>>,
    /// All before this have been taken.
    front: usize,
    index: Option<Box<Index>>,
}

impl<Inner> Past<Inner> {
    pub fn new(records: Vec<Option<Record<Inner>>>) -> Self {
        Self { records, front: 0, index: None }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Record<Inner>> {
        self.records[self.front..].iter().flatten()
    }

    /// The position of the oldest record with this key.
    #[inline]
    pub fn find(&mut self, key: Key<'_>) -> Option<usize> {
        if self.records.is_empty() { None } else { self.search(key) }
    }

    fn search(&mut self, key: Key<'_>) -> Option<usize> {
        let records = &self.records;
        let fits = |&at: &usize| records[at].iter().flat_map(Record::keys).any(|it| it == key);
        let near = self.front..records.len().min(self.front + NEAR);
        let found = near.clone().find(fits);
        if found.is_some() || near.end == records.len() {
            return found;
        }
        let index = self.index.get_or_insert_with(|| index(records));
        let positions = index.get_mut(&index.hasher().hash_one(key))?;
        while positions.pop_front_if(|at| records[*at].is_none()).is_some() {}
        positions.iter().copied().find(fits)
    }

    pub fn get(&mut self, position: usize) -> &mut Record<Inner> {
        self.records[position].as_mut().expect("it was just found")
    }

    pub fn take(&mut self, position: usize) -> Record<Inner> {
        let record = self.records[position].take().expect("it was just found");
        self.front += self.records[self.front..].iter().take_while(|it| it.is_none()).count();
        if self.front == self.records.len() {
            *self = Self::new(Vec::new());
        }
        record
    }
}

fn index<Inner>(records: &[Option<Record<Inner>>]) -> Box<Index> {
    let mut index = Index::default();
    for (position, record) in records.iter().enumerate() {
        for key in record.iter().flat_map(Record::keys) {
            index.entry(index.hasher().hash_one(key)).or_default().push_back(position);
        }
    }
    index.into()
}
