//! A fiber's parent and children, and which of its arms may be due.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::collections::Tree;
use crate::scheduler::ids::{FiberId, FiberKey};

#[derive(Default)]
pub(crate) struct Family {
    pub tree: Tree<FiberId>,
    /// For an arm, when the nursery that started it opened.
    nursery: Cell<u64>,
    /// For an arm, its nearest ancestor that is none.
    owner: Cell<FiberId>,
    /// For an owner, the last of its calm arms. For a calm arm, the one before it.
    pub calm_link: Cell<Option<FiberId>>,
    /// Whether it is among its parent's `marked`.
    is_marked: Cell<bool>,
    /// The arms that are due, or have an arm under them that is. It may have more.
    marked: RefCell<BinaryHeap<Reverse<FiberKey>>>,
    /// In this epoch, nothing is due that is listed before the arm with this birth.
    cleared: Cell<(u64, u64)>,
}

impl Family {
    pub fn become_arm(&self, nursery: u64, owner: FiberId) {
        self.owner.set(owner);
        self.nursery.set(nursery);
        self.is_marked.set(false);
    }

    #[inline]
    pub fn owner(&self) -> FiberId {
        self.owner.get()
    }

    #[inline]
    pub fn nursery(&self) -> u64 {
        self.nursery.get()
    }

    /// Says whether the mark is new.
    pub fn mark(&self, own: FiberKey, parent: &Self) -> bool {
        let is_new = !self.is_marked.replace(true);
        if is_new {
            parent.marked.borrow_mut().push(Reverse(own));
        }
        is_new
    }

    /// Takes the first marked arm, if it was born before `birth`. The caller unmarks it.
    pub fn take_marked_before(&self, birth: u64) -> Option<FiberKey> {
        let mut marked = self.marked.borrow_mut();
        let Reverse(first) = *marked.peek().filter(|first| first.0.birth < birth)?;
        marked.pop();
        Some(first)
    }

    pub fn unmark(&self) {
        self.is_marked.set(false);
    }

    pub fn forget_marks(&self) {
        self.marked.borrow_mut().clear();
        self.cleared.set((0, 0));
    }

    /// Nothing is due before the arm with this birth.
    pub fn cleared_before(&self, epoch: u64) -> u64 {
        let (stamped, birth) = self.cleared.get();
        if stamped == epoch { birth } else { 0 }
    }

    pub fn set_cleared_before(&self, epoch: u64, birth: u64) {
        self.cleared.set((epoch, birth));
    }
}
