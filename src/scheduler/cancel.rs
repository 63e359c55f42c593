//! Cancellation, in two steps.
//!
//! Anyone may *mark* a fiber, which runs no code. Only a caller that has the
//! right to enter fiber code may *unwind* it.

use super::core::{Core, FiberId, FiberRef};
use super::group_tree::ROOT;
use super::record::{Flags, State};
use crate::collections::{Index, Tree};

impl<'a> FiberRef<'a> {
    pub(crate) fn is_marked(self) -> bool {
        self.record.flags.any(Flags::MARKED)
    }

    /// Marks a live fiber and its descendants.
    #[inline]
    pub(super) fn mark(self) {
        if self.is_done() || self.record.flags.any(Flags::MARKED) {
            return;
        }
        let records = &self.core.records;
        let mark = |index| {
            let flags = &records[index].flags;
            let fresh = !flags.any(Flags::MARKED);
            flags.set(Flags::MARKED, true);
            fresh
        };
        Tree::walk(self.index, |index| &records[index].tree, mark);
        self.core.doomed.borrow_mut().push_back(self.id());
    }

    /// The children born after `id` was given out, oldest first.
    pub(super) fn children_since(self, id: u64) -> impl Iterator<Item = FiberRef<'a>> {
        let fiber = move |index: Option<Index>| index.map(|index| self.core.fiber(index));
        let youngest = fiber(self.record.tree.children.last());
        let oldest = std::iter::successors(youngest, |c| fiber(c.record.tree.siblings.prev()))
            .take_while(|child| child.record.id.get() > id)
            .last();
        std::iter::successors(oldest, move |child| fiber(child.record.tree.siblings.next()))
    }

    /// Cancels and unwinds the children born after `id` was given out. The
    /// fiber itself must be running, which means that none of them is.
    pub(super) fn unwind_children_since(self, id: u64) {
        // A child's cleanup cannot give this fiber new children.
        self.core.cancel_now(self.children_since(id));
    }

    /// Unwinds a marked fiber, children first. It gives up on meeting one that
    /// is running; the run loop finishes the job, since nothing runs under it.
    pub(super) fn unwind(self) {
        let mut fiber = self;
        while fiber.record.state.get() != State::Running {
            let tree = &fiber.record.tree;
            if let Some(child) = tree.children.first() {
                fiber = self.core.fiber(child);
                continue;
            }
            let parent = tree.parent().filter(|_| fiber.index != self.index);
            fiber.resume_out_of_turn();
            let Some(parent) = parent else { return };
            fiber = self.core.fiber(parent);
        }
    }
}

impl Core {
    /// Marks all of `fibers`, then unwinds them in order.
    pub(super) fn cancel_now<'a>(&self, fibers: impl Iterator<Item = FiberRef<'a>>) {
        let marked: smallvec::SmallVec<[FiberId; 4]> =
            fibers.inspect(|fiber| fiber.mark()).map(FiberRef::id).collect();
        marked.into_iter().filter_map(|id| self.find(id)).for_each(FiberRef::unwind);
    }

    /// Unwinds the marked fibers, and says whether it got through them all.
    ///
    /// Destructors can spawn and cancel without end, so each fiber younger than
    /// `first_id` costs a resume from `allowance`.
    #[inline(never)]
    pub(super) fn unwind_doomed(&self, first_id: u64, allowance: &mut usize) -> bool {
        loop {
            let Some(id) = self.doomed.borrow_mut().pop_front() else {
                return true;
            };
            let Some(fiber) = self.find(id) else { continue };
            if id.id > first_id {
                if *allowance == 0 {
                    self.doomed.borrow_mut().push_front(id);
                    return false;
                }
                *allowance -= 1;
            }
            fiber.timed(|| fiber.unwind());
        }
    }

    /// Cancels and unwinds every fiber.
    pub(super) fn shut_down(&self) {
        self.closing.set(true);
        self.take_in();
        self.members_inner_first(ROOT).for_each(FiberRef::mark);
        self.unwind_doomed(u64::MAX, &mut 0);
        self.closing.set(false);
    }
}
