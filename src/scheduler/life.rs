//! A fiber's birth and end.

use super::core::{Core, FiberRef};
use super::phase::Phase;
use super::record::{Flags, Outcome, Reason, State};
use crate::collections::{Index, Tree};
use crate::error::Error;
use crate::label::Label;
use crate::stack::Stack;

/// What a new fiber is to the one that made it.
#[derive(Clone, Copy)]
pub(super) enum Kin {
    Free,
    Branch(Index),
    Arm(Index),
}

pub(super) struct Birth {
    pub label: Label,
    pub stack_size: usize,
    pub home: Phase,
    pub group: Index,
    pub kin: Kin,
}

impl Core {
    /// Makes a record with one holder, the caller. With no stack, the fiber has
    /// ended already.
    #[inline]
    pub(super) fn create(&self, birth: Birth) -> (FiberRef<'_>, Option<Stack>) {
        let stack = self.admit(&birth);
        let fiber = self.fiber(self.records.claim());
        let record = fiber.record;
        record.id.set(self.next_id());
        record.holders.set(1);
        record.received.set(false);
        record.label.replace(birth.label);
        record.group.set(birth.group);

        let stack = match stack {
            Ok(stack) => stack,
            Err(outcome) => {
                fiber.settle(outcome);
                return (fiber, None);
            }
        };
        fiber.hold();
        self.live.update(|live| live + 1);
        record.state.set(State::Parked);
        record.reason.set(Reason::Start);
        record.home.set(birth.home);
        record.site.set(None);
        record.depth.set(0);
        record.throws.set(0);
        record.has_lead.set(false);
        record.bounds.set(stack.bounds());
        record.stack_size.set(stack.size() as u32);
        fiber.join_group();
        if let Kin::Branch(parent) | Kin::Arm(parent) = birth.kin {
            Tree::attach(fiber.index, parent, |index| &self.records[index].tree);
            record.flags.set(Flags::IS_ARM, matches!(birth.kin, Kin::Arm(_)));
            fiber.inherit_skipping(self.fiber(parent));
        }
        (fiber, Some(stack))
    }

    #[inline]
    fn admit(&self, birth: &Birth) -> Result<Stack, Outcome> {
        let orphan = match birth.kin {
            Kin::Branch(parent) | Kin::Arm(parent) => {
                self.records[parent].flags.any(Flags::MARKED | Flags::TRIPPED)
            }
            Kin::Free => false,
        };
        if orphan || self.closing.get() || self.groups[birth.group].is_cancelled() {
            return Err(Outcome::Cancelled);
        }
        let limit = self.fiber_limit.get();
        if self.live.get() >= limit {
            return Err(Outcome::Failed(Error::Limit(format!(
                "the limit of {limit} fibers is reached; raise it with \
                 `Scheduler::set_fiber_limit`, or look for a fiber that spawns without end"
            ))));
        }
        Stack::new(birth.stack_size, &birth.label).map_err(Outcome::Failed)
    }
}

impl FiberRef<'_> {
    /// Ends a fiber whose body has left its stack.
    #[inline(never)]
    pub(super) fn finish(self, outcome: Outcome) {
        let (core, record) = (self.core, self.record);
        if !record.tree.children.is_empty() {
            self.unwind_children_since(0);
        }
        if matches!(outcome, Outcome::Returned) && record.flags.any(Flags::IS_ARM) {
            self.bequeath_lead();
        }
        Tree::detach(self.index, |index| &core.records[index].tree);
        record.state.set(State::Done);
        record.flags.set(u8::MAX, false);
        record.next_serial();
        if record.in_region.get() {
            self.set_region(None);
        }
        core.live.update(|live| live - 1);
        self.settle(outcome);

        let group = self.leave_group();
        let watchers = record.watchers.take();
        self.release();
        // Both of these may run user code, so they come last.
        drop(group);
        if let Some(watchers) = watchers {
            watchers.update(|()| ());
        }
    }

    #[inline]
    fn settle(self, outcome: Outcome) {
        if let Outcome::Failed(error) = &outcome {
            self.report_unless_received(error);
        }
        self.record.outcome.replace(outcome);
    }

    /// Keeps the record from being reused until a matching `release`.
    #[inline]
    pub(super) fn hold(self) {
        self.record.holders.update(|holders| holders.strict_add(1));
    }

    #[inline]
    pub(super) fn release(self) {
        self.record.holders.update(|holders| holders - 1);
        if self.record.holders.get() == 0 {
            let outcome = self.record.outcome.take();
            self.core.records.release(self.index);
            if let Outcome::Failed(error) = outcome {
                crate::error::discard(error);
            }
        }
    }
}
