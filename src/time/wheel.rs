//! A timer wheel with exact order and exact removal.
//!
//! A timer due within one turn of the wheel goes in the bucket for its
//! deadline. A later one goes in a heap, and stays there until it is due.
//! Nothing ever cascades, so the work of a frame follows the timers that fire
//! in it, not the timers that exist.

use super::NEVER;
use crate::collections::{Index, Links, List};

const BUCKETS: u64 = 2048;

/// Timers sort by deadline, then by when they began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timer<T> {
    pub deadline: u64,
    pub began: u64,
    pub value: T,
}

#[derive(Clone, Copy)]
enum Place {
    Bucket(u32),
    Heap(u32),
}

struct Node<T> {
    timer: Timer<T>,
    place: Place,
    links: Links,
}

struct Bucket {
    nodes: List,
    /// No deadline in the bucket is earlier.
    floor: u64,
}

pub(crate) struct Wheel<T> {
    /// A bucket spans `1 << shift` units of time.
    shift: u32,
    /// The time of the last expiry, in buckets.
    cursor: u64,
    /// Empty until the first timer.
    buckets: Vec<Bucket>,
    heap: Vec<Index>,
    nodes: Vec<Node<T>>,
    free: Vec<Index>,
}

impl<T: Copy + Ord> Wheel<T> {
    pub fn new(shift: u32) -> Self {
        Self { shift, cursor: 0, buckets: vec![], heap: vec![], nodes: vec![], free: vec![] }
    }

    pub fn len(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    /// Returns a key that is good until the timer fires or is removed.
    #[inline]
    pub fn insert(&mut self, timer: Timer<T>) -> Index {
        let slot = (timer.deadline >> self.shift).max(self.cursor);
        let place = match slot - self.cursor {
            ..BUCKETS => Place::Bucket((slot % BUCKETS) as u32),
            _ => Place::Heap(self.heap.len() as u32),
        };
        let key = self.store(Node { timer, place, links: Links::default() });
        match place {
            Place::Bucket(bucket) => {
                let bucket = &mut self.buckets[bucket as usize];
                bucket.floor = bucket.floor.min(timer.deadline);
                bucket.nodes.push(key, |key| &self.nodes[key as usize].links);
            }
            Place::Heap(position) => {
                self.heap.push(key);
                self.settle(position as usize);
            }
        }
        key
    }

    #[inline]
    pub fn remove(&mut self, key: Index) {
        match self.nodes[key as usize].place {
            Place::Bucket(bucket) => {
                let links = |key| &self.nodes[key as usize].links;
                self.buckets[bucket as usize].nodes.remove(key, links);
            }
            Place::Heap(position) => {
                self.heap.swap_remove(position as usize);
                if (position as usize) < self.heap.len() {
                    self.settle(position as usize);
                }
            }
        }
        self.free.push(key);
    }

    /// Fills `due`, which must be empty, with the timers due at `now`, in order.
    pub fn expire(&mut self, now: u64, due: &mut Vec<Timer<T>>) {
        let first = std::mem::replace(&mut self.cursor, now >> self.shift);
        if self.len() == 0 {
            return;
        }
        for slot in first..=self.cursor.min(first + (BUCKETS - 1)) {
            self.expire_bucket((slot % BUCKETS) as usize, now, due);
        }
        while let Some(&key) = self.heap.first().filter(|&&key| self.timer(key).deadline <= now) {
            due.push(self.timer(key));
            self.remove(key);
        }
        due.sort_unstable();
    }

    fn expire_bucket(&mut self, bucket: usize, now: u64, due: &mut Vec<Timer<T>>) {
        if self.buckets[bucket].floor > now {
            return;
        }
        let mut floor = NEVER;
        let mut next = self.buckets[bucket].nodes.first();
        while let Some(key) = next {
            next = self.nodes[key as usize].links.next();
            let timer = self.timer(key);
            if timer.deadline <= now {
                due.push(timer);
                self.remove(key);
            } else {
                floor = floor.min(timer.deadline);
            }
        }
        self.buckets[bucket].floor = floor;
    }

    #[inline]
    fn store(&mut self, node: Node<T>) -> Index {
        if let Some(key) = self.free.pop() {
            self.nodes[key as usize] = node;
            return key;
        }
        let empty = || Bucket { nodes: List::default(), floor: NEVER };
        self.buckets.resize_with(BUCKETS as usize, empty);
        self.nodes.push(node);
        // So that removing timers never allocates.
        self.free.reserve(self.nodes.len());
        self.nodes.len() as Index - 1
    }

    fn timer(&self, key: Index) -> Timer<T> {
        self.nodes[key as usize].timer
    }

    /// Moves the heap's entry at `position` up or down to where it belongs.
    fn settle(&mut self, mut position: usize) {
        let key = self.heap[position];
        let timer = self.timer(key);
        loop {
            let timer_at = |position: usize| self.timer(self.heap[position]);
            let parent = position.checked_sub(1).map(|position| position / 2);
            let children = 2 * position + 1..self.heap.len().min(2 * position + 3);
            let earlier_child = || children.min_by_key(|&child| timer_at(child));
            let Some(next) = (parent.filter(|&parent| timer < timer_at(parent)))
                .or_else(|| earlier_child().filter(|&child| timer_at(child) < timer))
            else {
                return self.seat(position, key);
            };
            self.seat(position, self.heap[next]);
            self.heap[next] = key;
            position = next;
        }
    }

    fn seat(&mut self, position: usize, key: Index) {
        self.heap[position] = key;
        self.nodes[key as usize].place = Place::Heap(position as u32);
    }
}
