//! A min-heap whose items can be removed by key.

use crate::collections::Index;

struct Node<T> {
    item: T,
    position: u32,
}

pub(super) struct Heap<T> {
    order: Vec<Index>,
    nodes: Vec<Node<T>>,
    free: Vec<Index>,
}

impl<T: Copy + Ord> Heap<T> {
    pub fn new() -> Self {
        Self { order: Vec::new(), nodes: Vec::new(), free: Vec::new() }
    }

    pub fn insert(&mut self, item: T) -> Index {
        let key = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node { item, position: 0 });
            // So that removing items never allocates.
            self.free.reserve(self.nodes.len());
            self.nodes.len() as Index - 1
        });
        self.nodes[key as usize].item = item;
        self.order.push(key);
        self.settle(self.order.len() - 1);
        key
    }

    pub fn remove(&mut self, key: Index) {
        let position = self.nodes[key as usize].position as usize;
        self.order.swap_remove(position);
        if position < self.order.len() {
            self.settle(position);
        }
        self.free.push(key);
    }

    /// Removes the least item, if it passes `test`.
    pub fn pop_if(&mut self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        let key = *self.order.first()?;
        let item = Some(self.item_at(0)).filter(test)?;
        self.remove(key);
        Some(item)
    }

    fn item_at(&self, position: usize) -> T {
        self.nodes[self.order[position] as usize].item
    }

    /// Moves the entry at `position` up or down to where it belongs.
    fn settle(&mut self, mut position: usize) {
        let (key, item) = (self.order[position], self.item_at(position));
        loop {
            let parent = position.checked_sub(1).map(|position| position / 2);
            let children = 2 * position + 1..self.order.len().min(2 * position + 3);
            let lesser_child = || children.min_by_key(|&child| self.item_at(child));
            let Some(next) = (parent.filter(|&parent| item < self.item_at(parent)))
                .or_else(|| lesser_child().filter(|&child| self.item_at(child) < item))
            else {
                return self.seat(position, key);
            };
            self.seat(position, self.order[next]);
            self.order[next] = key;
            position = next;
        }
    }

    fn seat(&mut self, position: usize, key: Index) {
        self.order[position] = key;
        self.nodes[key as usize].position = position as u32;
    }
}
