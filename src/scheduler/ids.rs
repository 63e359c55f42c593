//! The names by which the scheduler's parts refer to each other's things.

use std::cell::Cell;

use crate::collections::define_id;

define_id! {
    /// A record. It is reused once its fiber has ended and nothing holds it.
    pub(crate) FiberId
}

define_id! {
    /// A group. The default is the root.
    pub(crate) GroupId
}

define_id! {
    /// A set of local clocks. The default is the root group's.
    pub(crate) ClocksId
}

/// One fiber, and never a later one that has its record. Older fibers sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FiberKey {
    pub birth: u64,
    pub id: FiberId,
}

/// Numbers births, scopes, timers and places in queues, so that any two can be put in order.
#[derive(Default)]
pub(super) struct Sequence(Cell<u64>);

impl Sequence {
    #[inline(always)]
    pub fn next(&self) -> u64 {
        self.0.update(|last| last + 1);
        self.0.get()
    }

    /// The number that it gave last.
    #[inline(always)]
    pub fn last(&self) -> u64 {
        self.0.get()
    }

    /// The latest number that had these low bits.
    pub fn widen(&self, low: u32) -> u64 {
        self.last() - u64::from((self.last() as u32).wrapping_sub(low))
    }
}
