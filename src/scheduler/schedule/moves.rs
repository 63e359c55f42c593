//! Changes to local clocks, and fibers' moves between them.

use std::rc::Rc;

use super::{Rate, Schedule, Timeline};
use crate::scheduler::ids::ClocksId;
use crate::scheduler::record::{Cause, Fiber, Reason, Record, Status};
use crate::time::Clock;

impl Schedule {
    /// Makes clocks inside `outer`. Those in `new` take their first rate as the one they always had.
    pub fn add_clocks(&self, outer: ClocksId, new: impl Iterator<Item = Clock>) -> ClocksId {
        let id = self.timing.tree.add(outer);
        for clock in new {
            self.timing.tree.get(id).forget_past(clock);
        }
        id
    }

    pub fn reparent_clocks(&self, id: ClocksId, outer: ClocksId) {
        self.timing.tree.reparent(id, outer);
    }

    pub fn remove_clocks(&self, id: ClocksId) {
        self.timing.tree.remove(id);
        self.notices.note_change();
    }

    pub fn set_rate(&self, id: ClocksId, rate: Rate) {
        if self.timing.tree.own_rate(id) != rate {
            self.timing.tree.set_rate(id, rate, |entry| self.release(&entry.with_tag(())));
            self.notices.note_change();
        }
    }

    /// `clocks`, or the copy of them on the timeline of `fiber`, with one more fiber on it.
    #[inline]
    pub fn enter_clocks_beside(&self, fiber: &Record, clocks: ClocksId) -> ClocksId {
        self.enter_clocks(clocks, fiber, clocks)
    }

    #[inline]
    fn enter_clocks(&self, from: ClocksId, fiber: &Record, clocks: ClocksId) -> ClocksId {
        let timeline = self.timing.other_timeline(fiber);
        timeline.map_or(clocks, |timeline| self.timing.tree.enter_copy(from, clocks, &timeline))
    }

    #[inline]
    pub fn leave_clocks(&self, clocks: ClocksId) {
        if self.timing.tree.has_copies() {
            self.timing.tree.leave(clocks);
        }
    }

    /// Moves a fiber to another group's clocks, on the timeline where it is.
    pub fn move_to_clocks(&self, fiber: &Fiber, clocks: ClocksId) {
        self.transfer(fiber, self.enter_clocks(fiber.clocks(), fiber, clocks));
    }

    /// Moves each fiber to another timeline than its own, where `None` is the real one. Those that
    /// are queued keep their order.
    pub fn move_to_timelines(&self, mut moves: Vec<(Fiber, Option<Rc<Timeline>>)>) {
        moves.sort_by_key(|(fiber, _)| {
            let list = match fiber.status.get() {
                Status::Ready(_, Cause::Frames) => 0,
                Status::Ready(_, Cause::Timer) => 2,
                Status::Ready(_, Cause::Wake | Cause::NoSteps) => 3,
                _ => 1,
            };
            (list, self.sequence.widen(fiber.status.serial()))
        });
        let tree = &self.timing.tree;
        for (fiber, timeline) in moves {
            let status = fiber.status.get();
            let is_due = matches!(status, Status::NextFrame(it, _) if self.is_due(&fiber, it));
            let original = tree.original(fiber.clocks());
            let copy = timeline.map(|it| tree.enter_copy(fiber.clocks(), original, &it));
            self.transfer(&fiber, copy.unwrap_or(original));
            match status {
                Status::Ready(phase, cause) => self.make_ready(&fiber, phase, cause),
                Status::NextFrame(phase, _) if is_due => self.list_for_this_frame(&fiber, phase),
                Status::NextFrame(phase, _) => self.list_for_next_frame(&fiber, phase),
                // It had nobody to show its frames to, and was to sleep until its end.
                Status::Parked if fiber.reason() == Reason::Tween => {
                    self.timing.clear_alarms(&fiber);
                    self.wake(&fiber, Cause::Wake);
                }
                _ => {}
            }
        }
    }

    fn transfer(&self, fiber: &Fiber, to: ClocksId) {
        let from = fiber.clocks();
        self.changes.note(fiber);
        self.timing.transfer(fiber, to);
        self.leave_clocks(from);
        self.notices.note_change();
        match fiber.status.get() {
            Status::Held { .. } if self.timing.is_paused(to) => {
                let serial = fiber.status.serial();
                let entry = fiber.clone().with_tag(serial);
                self.timing.tree.get(to).hold(self.sequence.widen(serial), entry);
            }
            Status::Held { .. } => self.release(fiber),
            _ => {}
        }
    }
}
