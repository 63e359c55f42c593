//! Arms whose turns are plain, because they are sure to come in listed order.
//!
//! Fibers that wait one frame keep their order, so arms that do nothing else need no look at their
//! relatives. Each *owner*, a fiber that is no arm, has a chain of the *calm* arms under it. Every
//! other arm is *rivalled*, and is put in order by `arm_order`.
//!
//! 1. An arm becomes calm when a turn of its ends in a wait for the next frame, if the chain's last
//!    is listed before it and already waits for that frame. So the chain is in listed order, and
//!    its arms are queued in that order.
//! 2. Whatever else queues an arm *disturbs* the family, which makes the whole chain rivalled. So
//!    does a calm arm that ends or goes out of turn, and a frame that begins with one of the family
//!    ready.
//! 3. Only rivalled arms are in a queue's lists of arms. So a search of those disturbs the family
//!    first, if a calm arm may be due.
//!
//! A disturbance costs each calm arm one turn on the general path. No arm becomes calm while turns
//! are watched or there is a second timeline, or in a scheduler that can be rewound.

use smallvec::SmallVec;

use super::{Queue, Schedule};
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Fiber, Flags, Record, Status};

/// How many levels are climbed to compare two arms. Further apart, they stay rivalled.
const MAX_CLIMB: usize = 16;

impl Schedule {
    /// For an arm whose turn has ended in a wait for the next frame.
    #[inline(never)]
    pub fn list_arm_after_turn(&self, fiber: &Fiber) {
        let phase = fiber.home();
        let may_be_calm = !self.timing.tree.has_copies() && !self.changes.is_rewindable();
        if may_be_calm && self.follow_chain(fiber, phase) {
            let serial = self.serial();
            fiber.status.wait_for_frame(phase, self.real.stamp(phase), serial);
            self.real.queue(phase).push_next(fiber, serial);
        } else {
            self.list_for_next_frame(fiber, phase);
        }
    }

    /// Says whether the arm can be queued behind the chain. If so it joins that, unless its turns
    /// would not be plain anyway.
    fn follow_chain(&self, arm: &Fiber, phase: Phase) -> bool {
        self.disturb_if_calm(arm);
        let own = &arm.extras().family;
        let owner = self.fibers.get(own.owner());
        let last = &owner.extras().family.calm_link;
        let waiting = Status::NextFrame(phase, self.real.stamp(phase));
        let may_follow = |last: Fiber| last.status.get() == waiting && self.is_before(last, arm);
        if !last.get().is_none_or(|id| may_follow(self.fibers.get(id))) {
            return false;
        }
        if !arm.flags().intersects(Flags::OWNS_ARMS | Flags::HAS_LOOKOUT) {
            own.calm_link.set(last.replace(Some(arm.id())));
            arm.set_flag(Flags::RIVALLED, false);
        }
        true
    }

    /// Whether a short climb shows that one arm is listed before another of its family.
    fn is_before(&self, mut left: Fiber, right: &Fiber) -> bool {
        let mut right = right.clone();
        for _ in 0..MAX_CLIMB {
            let is_left_older = left.birth() < right.birth();
            if left.parent() == right.parent() {
                return is_left_older;
            }
            // If the younger comes to the other, it is either under it or in a later branch.
            let younger = if is_left_older { &mut right } else { &mut left };
            *younger = self.fibers.parent(younger).expect("only the owner has no caller");
            if left.id() == right.id() {
                return !is_left_older;
            }
        }
        false
    }

    /// For a fiber that is about to be queued, other than by `list_arm_after_turn`.
    #[inline(always)]
    pub(super) fn disturb_if_arm(&self, fiber: &Record) {
        if fiber.is_arm() {
            self.disturb_family_of(fiber);
        }
    }

    /// For a fiber that is about to end, or to go ahead of its place in the queue.
    #[inline(always)]
    pub fn disturb_if_calm(&self, fiber: &Record) {
        if fiber.is_arm() && !fiber.is_rivalled() {
            self.disturb_family_of(fiber);
        }
    }

    /// For before a frame's timers ring.
    #[inline(never)]
    pub(super) fn disturb_those_left_in(&self, queue: &Queue) {
        let mut owners = SmallVec::<[_; 8]>::new();
        queue.for_each_ready(|entry| {
            if entry.is_arm() && entry.is_current() && self.has_calm_relatives(entry) {
                owners.push(entry.extras().family.owner());
            }
        });
        for owner in owners {
            self.disturb(&self.fibers.get(owner));
        }
    }

    fn has_calm_relatives(&self, arm: &Record) -> bool {
        self.fibers.peek(arm.extras().family.owner()).extras().family.calm_link.get().is_some()
    }

    /// For before a search from `fiber`, which is an arm or an owner.
    pub(super) fn disturb_if_any_may_be_due(&self, fiber: &Fiber) {
        let owner = self.fibers.get(fiber.owner());
        let Some(last) = owner.extras().family.calm_link.get() else { return };
        let has_had_turn = matches!(
            self.fibers.peek(last).status.get(),
            Status::NextFrame(phase, stamp) if stamp == self.real.stamp(phase)
        );
        if !has_had_turn {
            self.disturb(&owner);
        }
    }

    #[inline(never)]
    fn disturb_family_of(&self, arm: &Record) {
        self.disturb(&self.fibers.peek(arm.extras().family.owner()));
    }

    #[inline]
    fn disturb(&self, owner: &Record) {
        let mut next = owner.extras().family.calm_link.take();
        while let Some(id) = next {
            let arm = self.fibers.get(id);
            next = arm.extras().family.calm_link.take();
            arm.set_flag(Flags::RIVALLED, true);
            match arm.status.get() {
                Status::NextFrame(phase, stamp) => {
                    self.real.queue(phase).note_arm(&arm, stamp != self.real.stamp(phase));
                }
                // Its turn must not end as a plain one.
                Status::Running { .. } => self.notices.note_change(),
                _ => {}
            }
        }
    }
}
