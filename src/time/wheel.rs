//! A timer wheel with exact order and exact removal.
//!
//! A timer due within one turn of the wheel goes in the bucket for its
//! deadline. A later one goes in a heap, and stays there until it is due.
//! Nothing ever cascades, so the work of a frame follows the timers that fire
//! in it, not the timers that exist.
//!
//! A bucket is a list of blocks, so timers that fire together lie together in
//! memory. All buckets draw on one store of blocks, which is soon warm.

use super::NEVER;
use super::heap::Heap;
use crate::collections::{Index, Links, List};

const BUCKETS: u64 = 2048;
const SEATS: usize = u16::BITS as usize;

/// Timers sort by deadline, then by when they began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timer<T> {
    pub deadline: u64,
    pub began: u64,
    pub value: T,
}

/// Where a timer is. It is good until the timer fires or is removed.
#[derive(Clone, Copy)]
pub(crate) enum TimerKey {
    Block { block: Index, seat: u8 },
    Heap(Index),
}

struct Block<T> {
    /// A bit for each seat that holds a timer. An empty block leaves its bucket.
    taken: u16,
    bucket: u16,
    links: Links,
    seats: [Timer<T>; SEATS],
}

struct Bucket {
    blocks: List,
    /// No deadline in the bucket is earlier.
    floor: u64,
}

pub(crate) struct Wheel<T> {
    /// A bucket spans `1 << shift` units of time.
    shift: u32,
    /// The time of the last expiry, in buckets.
    cursor: u64,
    len: usize,
    /// Empty until the first timer.
    buckets: Vec<Bucket>,
    blocks: Vec<Block<T>>,
    free: Vec<Index>,
    later: Heap<Timer<T>>,
}

impl<T: Copy + Ord> Wheel<T> {
    pub fn new(shift: u32) -> Self {
        let (buckets, blocks, free) = Default::default();
        Self { shift, cursor: 0, len: 0, buckets, blocks, free, later: Heap::new() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn insert(&mut self, timer: Timer<T>) -> TimerKey {
        self.len += 1;
        if self.buckets.is_empty() {
            let empty = || Bucket { blocks: List::default(), floor: NEVER };
            self.buckets.resize_with(BUCKETS as usize, empty);
        }
        let slot = (timer.deadline >> self.shift).max(self.cursor);
        if slot - self.cursor >= BUCKETS {
            return TimerKey::Heap(self.later.insert(timer));
        }
        let position = (slot % BUCKETS) as usize;
        let bucket = &mut self.buckets[position];
        bucket.floor = bucket.floor.min(timer.deadline);
        let open =
            bucket.blocks.last().filter(|&last| self.blocks[last as usize].taken != u16::MAX);
        let index = open.unwrap_or_else(|| self.add_block(position, timer));

        let block = &mut self.blocks[index as usize];
        let seat = block.taken.trailing_ones() as u8;
        block.taken |= 1 << seat;
        block.seats[usize::from(seat)] = timer;
        TimerKey::Block { block: index, seat }
    }

    #[inline]
    pub fn remove(&mut self, key: TimerKey) {
        match key {
            TimerKey::Block { block, seat } => self.vacate(block, 1 << seat),
            TimerKey::Heap(key) => {
                self.len -= 1;
                self.later.remove(key);
            }
        }
    }

    /// Fills `due`, which must be empty, with the timers due at `now`, in order.
    pub fn expire(&mut self, now: u64, due: &mut Vec<Timer<T>>) {
        let first = std::mem::replace(&mut self.cursor, now >> self.shift);
        if self.len == 0 {
            return;
        }
        due.extend(std::iter::from_fn(|| self.later.pop_if(|timer| timer.deadline <= now)));
        self.len -= due.len();
        for slot in first..=self.cursor.min(first.saturating_add(BUCKETS - 1)) {
            self.expire_bucket((slot % BUCKETS) as usize, now, due);
        }
        due.sort_unstable();
    }

    fn expire_bucket(&mut self, bucket: usize, now: u64, due: &mut Vec<Timer<T>>) {
        if self.buckets[bucket].floor > now {
            return;
        }
        let mut floor = NEVER;
        let mut next = self.buckets[bucket].blocks.first();
        while let Some(index) = next {
            let (block, mut fired) = (&self.blocks[index as usize], 0);
            next = block.links.next();
            for seat in (0..SEATS).filter(|seat| block.taken >> seat & 1 == 1) {
                let timer = block.seats[seat];
                if timer.deadline <= now {
                    due.push(timer);
                    fired |= 1 << seat;
                } else {
                    floor = floor.min(timer.deadline);
                }
            }
            self.vacate(index, fired);
        }
        self.buckets[bucket].floor = floor;
    }

    fn add_block(&mut self, bucket: usize, filler: Timer<T>) -> Index {
        let index = self.free.pop().unwrap_or_else(|| {
            let links = Links::default();
            self.blocks.push(Block { taken: 0, bucket: 0, links, seats: [filler; SEATS] });
            // So that removing timers never allocates.
            self.free.reserve(self.blocks.len());
            self.blocks.len() as Index - 1
        });
        self.blocks[index as usize].bucket = bucket as u16;
        self.buckets[bucket].blocks.push(index, |index| &self.blocks[index as usize].links);
        index
    }

    #[inline]
    fn vacate(&mut self, index: Index, seats: u16) {
        self.len -= seats.count_ones() as usize;
        let block = &mut self.blocks[index as usize];
        block.taken &= !seats;
        if block.taken == 0 {
            let bucket = &self.buckets[usize::from(block.bucket)];
            bucket.blocks.remove(index, |index| &self.blocks[index as usize].links);
            self.free.push(index);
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
            let (mut wheel, mut map) = (Wheel::new(2), BTreeMap::new());
            let (mut now, mut began) = (0, 0);
            for step in moves {
                match step {
                    Move::Insert { after, count } => for spread in 0..count {
                        began += 1;
                        let timer = Timer { deadline: now + after + spread % 3, began, value: () };
                        map.insert(timer, wheel.insert(timer));
                    },
                    Move::Remove(pick) => {
                        let timer = map.keys().nth(pick % map.len().max(1)).copied();
                        timer.and_then(|timer| map.remove(&timer)).inspect(|&key| wheel.remove(key));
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
            }
        }
    }
}
