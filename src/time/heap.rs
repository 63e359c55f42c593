//! A min-heap whose items can be removed by id.

use crate::collections::{Slab, define_id};

define_id!(pub(super) HeapId);

pub(super) struct Heap<T> {
    items: Vec<(T, HeapId)>,
    positions: Slab<HeapId, u32>,
}

impl<T: Copy + Ord> Heap<T> {
    pub fn new() -> Self {
        Self { items: Vec::new(), positions: Slab::default() }
    }

    pub fn least(&self) -> Option<(T, HeapId)> {
        self.items.first().copied()
    }

    pub fn get(&self, id: HeapId) -> T {
        self.items[self.positions[id] as usize].0
    }

    pub fn insert(&mut self, item: T) -> HeapId {
        let id = self.positions.insert(self.items.len() as u32);
        self.items.push((item, id));
        self.settle(self.items.len() - 1);
        id
    }

    pub fn remove(&mut self, id: HeapId) -> T {
        let position = self.positions.remove(id) as usize;
        let (item, _) = self.items.swap_remove(position);
        if position < self.items.len() {
            self.settle(position);
        }
        item
    }

    /// Moves the item at `position` up or down to where it belongs.
    fn settle(&mut self, mut position: usize) {
        let moving = self.items[position];
        while position > 0 && moving < self.items[(position - 1) / 2] {
            self.put(position, self.items[(position - 1) / 2]);
            position = (position - 1) / 2;
        }
        loop {
            let children = 2 * position + 1..self.items.len().min(2 * position + 3);
            match children.min_by_key(|&child| &self.items[child]) {
                Some(child) if self.items[child] < moving => {
                    self.put(position, self.items[child]);
                    position = child;
                }
                _ => return self.put(position, moving),
            }
        }
    }

    fn put(&mut self, position: usize, item: (T, HeapId)) {
        self.items[position] = item;
        self.positions[item.1] = position as u32;
    }
}
