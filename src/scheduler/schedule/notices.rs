//! What the run loop must see to before its next turn.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use crate::scheduler::fibers::Fibers;
use crate::scheduler::ids::FiberKey;
use crate::scheduler::record::Fiber;

#[derive(Default)]
pub(crate) struct Notices {
    /// In the order in which they unwind, each with its descendants.
    cancelled: RefCell<VecDeque<FiberKey>>,
    /// The fibers that go ahead of every queue, the first of them last.
    first: RefCell<Vec<FiberKey>>,
    /// Set by whatever the run loop's short path does not look for: either of those, a new
    /// rate, or a fiber's move to other clocks.
    has_any: Cell<bool>,
}

impl Notices {
    #[inline(always)]
    pub fn has_any(&self) -> bool {
        self.has_any.get()
    }

    /// For a change to any clocks.
    pub(super) fn note_change(&self) {
        self.has_any.set(true);
    }

    #[inline]
    pub(super) fn add_cancelled(&self, fiber: FiberKey) {
        self.cancelled.borrow_mut().push_back(fiber);
        self.has_any.set(true);
    }

    /// The next fiber to unwind. It stays listed until it has ended. When there is none, any
    /// change counts as seen.
    pub fn first_cancelled(&self, fibers: &Fibers) -> Option<Fiber> {
        let mut cancelled = self.cancelled.borrow_mut();
        while let Some(&key) = cancelled.front() {
            match fibers.find(key) {
                Some(fiber) => return Some(fiber),
                None => _ = cancelled.pop_front(),
            }
        }
        self.has_any.set(!self.first.borrow().is_empty());
        None
    }

    /// Starts to load the stack that unwinds after the next.
    #[inline]
    pub fn prefetch_second_cancelled(&self, fibers: &Fibers) {
        if let Some(fiber) = self.cancelled.borrow().get(1).and_then(|&key| fibers.find(key)) {
            fiber.prefetch_for_unwind();
        }
    }

    pub fn cancelled(&self) -> Vec<FiberKey> {
        self.cancelled.borrow().iter().copied().collect()
    }

    pub(super) fn put_first(&self, fiber: FiberKey) {
        self.first.borrow_mut().push(fiber);
        self.has_any.set(true);
    }

    #[inline]
    pub(super) fn take_first(&self) -> Option<FiberKey> {
        self.first.borrow_mut().pop()
    }

    pub(super) fn len(&self) -> usize {
        self.cancelled.borrow().len()
    }

    pub(super) fn shrink(&self, capacity: usize) {
        self.cancelled.borrow_mut().shrink_to(capacity);
    }
}
