//! A timer wheel with exact order and exact removal.
//!
//! A timer due within one turn of the wheel goes in the bucket for its
//! deadline. A later one goes in a heap, and stays there until it is due.
//! Nothing ever cascades, so the work of a frame follows the timers that fire
//! in it, not the timers that exist.
//!
//! A bucket is a list of blocks, so timers that fire together lie together in
//! memory. A wheel with few timers has no buckets yet, and is only its heap.
//! Most wheels of a group have one timer, which needs not even that.

use std::num::NonZeroU32;

use super::NEVER;
use super::heap::{Heap, HeapId};
use crate::collections::{Id, Links, List, Slab, define_id};

const BUCKETS: u64 = 2048;
const BLOCK: usize = u16::BITS as usize;
/// The buckets take 32 KiB, which fewer timers than this do not repay.
const MOST_WITHOUT_BUCKETS: usize = 128;

/// Timers sort by deadline, then by when they began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timer<T> {
    pub deadline: u64,
    pub began: u64,
    pub value: T,
}

/// Where a timer is. It is good until the timer fires or is removed.
#[derive(Clone, Copy)]
pub(crate) struct TimerId(NonZeroU32);

enum Location {
    Block(BlockId, usize),
    Heap(HeapId),
    Inline,
}

impl TimerId {
    #[inline]
    fn new(location: Location) -> Self {
        let packed = match location {
            Location::Block(block, place) => (block.index() * BLOCK + place) << 1,
            Location::Heap(id) => (id.index() + 1) << 1 | 1,
            Location::Inline => 1,
        };
        Self(NonZeroU32::MIN.saturating_add(packed as u32))
    }

    #[inline]
    fn location(self) -> Location {
        let packed = self.0.get() as usize - 1;
        match (packed & 1, packed >> 1) {
            (0, index) => Location::Block(BlockId::at(index / BLOCK), index % BLOCK),
            (_, 0) => Location::Inline,
            (_, index) => Location::Heap(HeapId::at(index - 1)),
        }
    }
}

define_id!(BlockId);

struct Block<T> {
    /// A bit for each place that holds a timer. An empty block leaves its bucket.
    taken: u16,
    bucket: u16,
    links: Links<BlockId>,
    timers: [Timer<T>; BLOCK],
}

struct Bucket {
    blocks: List<BlockId>,
    /// No deadline in the bucket is earlier.
    floor: u64,
}

pub(crate) struct Wheel<T> {
    /// A bucket spans `1 << shift` units of time.
    shift: u32,
    /// The time of the last expiry, in buckets.
    cursor: u64,
    len: usize,
    buckets: Vec<Bucket>,
    blocks: Slab<BlockId, Block<T>>,
    heap: Heap<Timer<T>>,
    /// A timer that found the wheel empty.
    inline: Option<Timer<T>>,
}

impl<T: Copy + Ord> Wheel<T> {
    pub fn new(shift: u32) -> Self {
        let (buckets, blocks) = Default::default();
        Self { shift, cursor: 0, len: 0, buckets, blocks, heap: Heap::new(), inline: None }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn insert(&mut self, timer: Timer<T>) -> TimerId {
        self.len += 1;
        if self.len == 1 {
            self.inline = Some(timer);
            return TimerId::new(Location::Inline);
        }
        let slot = (timer.deadline >> self.shift).max(self.cursor);
        let position = (slot % BUCKETS) as usize;
        let is_near = slot - self.cursor < BUCKETS;
        let Some(bucket) = self.buckets.get_mut(position).filter(|_| is_near) else {
            return self.insert_in_heap(timer);
        };
        bucket.floor = bucket.floor.min(timer.deadline);
        let open = bucket.blocks.last().filter(|&last| self.blocks[last].taken != u16::MAX);
        let id = open.unwrap_or_else(|| self.add_block(position, timer));

        let block = &mut self.blocks[id];
        let place = block.taken.trailing_ones() as usize % BLOCK;
        block.taken |= 1 << place;
        block.timers[place] = timer;
        TimerId::new(Location::Block(id, place))
    }

    #[inline(never)]
    fn insert_in_heap(&mut self, timer: Timer<T>) -> TimerId {
        if self.len > MOST_WITHOUT_BUCKETS {
            let empty = || Bucket { blocks: List::default(), floor: NEVER };
            self.buckets.resize_with(BUCKETS as usize, empty);
        }
        TimerId::new(Location::Heap(self.heap.insert(timer)))
    }

    pub fn get(&self, id: TimerId) -> Timer<T> {
        match id.location() {
            Location::Block(block, place) => self.blocks[block].timers[place],
            Location::Heap(id) => self.heap.get(id),
            Location::Inline => self.inline.expect("the id is good"),
        }
    }

    #[inline]
    pub fn remove(&mut self, id: TimerId) -> Timer<T> {
        match id.location() {
            Location::Block(block, place) => {
                let timer = self.blocks[block].timers[place];
                self.vacate(block, 1 << place);
                timer
            }
            Location::Heap(id) => {
                self.len -= 1;
                self.heap.remove(id)
            }
            Location::Inline => {
                self.len -= 1;
                self.inline.take().expect("the id is good")
            }
        }
    }

    /// A time that no deadline is before. `None` if there are no timers.
    pub fn earliest(&self) -> Option<u64> {
        let apart = self.heap.least().map(|(timer, _)| timer).into_iter().chain(self.inline);
        let apart = apart.map(|timer| timer.deadline).min();
        if self.blocks.len() == 0 {
            return apart;
        }
        let bucket = |slot| &self.buckets[(slot % BUCKETS) as usize];
        let slot = (self.cursor..).find(|&slot| !bucket(slot).blocks.is_empty())?;
        Some(bucket(slot).floor.max(slot << self.shift).min(apart.unwrap_or(NEVER)))
    }

    /// Adds the timers that are due at `now` to `due`, in order.
    pub fn expire(&mut self, now: u64, due: &mut Vec<Timer<T>>) {
        let first = std::mem::replace(&mut self.cursor, now >> self.shift);
        let start = due.len();
        if let Some(timer) = self.inline.take_if(|timer| timer.deadline <= now) {
            due.push(timer);
            self.len -= 1;
        }
        while let Some((_, id)) = self.heap.least().filter(|(timer, _)| timer.deadline <= now) {
            due.push(self.heap.remove(id));
            self.len -= 1;
        }
        if self.blocks.len() > 0 {
            for slot in first..=self.cursor.min(first.saturating_add(BUCKETS - 1)) {
                self.expire_bucket((slot % BUCKETS) as usize, now, due);
            }
        }
        if due.len() > start + 1 {
            due[start..].sort_unstable();
        }
    }

    /// For when the time has gone back to `now`. It must have no timer that was inserted since then.
    pub fn rewind(&mut self, now: u64) {
        self.cursor = self.cursor.min(now >> self.shift);
    }

    /// Gives the memory of an empty wheel back.
    pub fn shrink(&mut self) {
        if self.len == 0 {
            *self = Self { cursor: self.cursor, ..Self::new(self.shift) };
        }
    }

    fn expire_bucket(&mut self, bucket: usize, now: u64, due: &mut Vec<Timer<T>>) {
        if self.buckets[bucket].floor > now {
            return;
        }
        let mut floor = NEVER;
        let mut next = self.buckets[bucket].blocks.first();
        while let Some(id) = next {
            let block = &self.blocks[id];
            let mut fired = 0;
            next = block.links.next();
            if let Some(next) = next {
                crate::stack::prefetch_value(&self.blocks[next]);
            }
            for place in (0..BLOCK).filter(|place| block.taken >> place & 1 == 1) {
                let timer = block.timers[place];
                if timer.deadline <= now {
                    due.push(timer);
                    fired |= 1 << place;
                } else {
                    floor = floor.min(timer.deadline);
                }
            }
            self.vacate(id, fired);
        }
        self.buckets[bucket].floor = floor;
    }

    #[inline(never)]
    fn add_block(&mut self, bucket: usize, filler: Timer<T>) -> BlockId {
        let links = Links::default();
        let timers = [filler; BLOCK];
        let id = self.blocks.insert(Block { taken: 0, bucket: bucket as u16, links, timers });
        self.buckets[bucket].blocks.push(id, &self.blocks[id].links, |id| &self.blocks[id].links);
        id
    }

    #[inline]
    fn vacate(&mut self, id: BlockId, places: u16) {
        self.len -= places.count_ones() as usize;
        self.blocks[id].taken &= !places;
        let block = &self.blocks[id];
        if block.taken == 0 {
            let bucket = &self.buckets[usize::from(block.bucket)];
            bucket.blocks.remove(&block.links, |id| &self.blocks[id].links);
            self.blocks.remove(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[derive(Clone, Debug)]
    enum Move {
        Insert { after: u64, count: u64 },
        Remove(usize),
        Advance(u64),
    }

    /// Lengths within a bucket, within a turn of the wheel, and beyond one.
    fn moves() -> impl Strategy<Value = Move> {
        let length = || prop_oneof![0..8_u64, 0..100_u64, 0..30_000_u64];
        prop_oneof![
            2 => (length(), 1..40_u64).prop_map(|(after, count)| Move::Insert { after, count }),
            4 => any::<usize>().prop_map(Move::Remove),
            1 => length().prop_map(Move::Advance),
        ]
    }

    fn config() -> Config {
        Config {
            rng_seed: RngSeed::Fixed(1),
            cases: 64,
            failure_persistence: None,
            ..Config::default()
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn a_wheel_fires_as_a_sorted_map_does(moves in prop::collection::vec(moves(), 1..150)) {
            let mut wheel = Wheel::new(2);
            let mut map = BTreeMap::new();
            let mut now = 0;
            let mut began = 0;
            for step in moves {
                match step {
                    Move::Insert { after, count } => for spread in 0..count {
                        began += 1;
                        let timer = Timer { deadline: now + after + spread % 3, began, value: () };
                        map.insert(timer, wheel.insert(timer));
                    },
                    Move::Remove(pick) => {
                        let timer = map.keys().nth(pick % map.len().max(1)).copied();
                        timer.and_then(|timer| map.remove(&timer)).inspect(|&key| _ = wheel.remove(key));
                    }
                    Move::Advance(length) => {
                        now += length;
                        let mut fired = Vec::new();
                        wheel.expire(now, &mut fired);
                        let due = map.extract_if(.., |timer, _| timer.deadline <= now);
                        prop_assert_eq!(fired, due.map(|(timer, _)| timer).collect::<Vec<_>>());
                    }
                }
                prop_assert_eq!(wheel.len(), map.len());
                let first = map.keys().next().map(|timer| timer.deadline);
                prop_assert!(wheel.earliest() <= first && wheel.earliest().is_some() == first.is_some());
            }
        }
    }
}
