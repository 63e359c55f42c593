//! Decides when each fiber runs next. Everything here only marks and queues.
//!
//! A suspended fiber is in one of four places:
//!
//! | It waits for | It is in | It leaves by |
//! |---|---|---|
//! | the next frame | its phase's queue | [`Schedule::begin_frame`] |
//! | a time | a timer on its local clocks | the same |
//! | a waker | nothing of ours | [`Schedule::wake`] |
//! | the end of a pause | its local clocks' list | [`Schedule::set_rate`] |
//!
//! A cancelled fiber is also in the list of those to unwind.

mod arm_order;
mod batch;
mod calm_arms;
mod changes;
mod clock_tree;
mod frames;
mod local_clocks;
mod moves;
mod notices;
mod parking;
mod queue;
mod rewind;
mod timeline;
mod timing;

use std::cell::RefCell;
use std::rc::Rc;

use arm_order::{ArmOrder, is_clearly_first};
pub(crate) use batch::{Batch, Served};
use changes::Changes;
pub(crate) use local_clocks::{Rate, Setting};
use notices::Notices;
pub(crate) use parking::Parking;
pub(crate) use queue::{Entry, Queue};
#[cfg(feature = "save")]
pub(crate) use rewind::Listing;
pub(crate) use timeline::Timeline;
pub(crate) use timing::Timing;

use super::fibers::Fibers;
use super::history::{Because, History};
use super::ids::Sequence;
use super::phase::Phase;
use super::record::{Cause, Fiber, Flags, Record, Status};
use crate::time::{Clock, Clocks, Deadline, NEVER};

pub(super) struct Schedule {
    pub sequence: Sequence,
    pub fibers: Fibers,
    pub timing: Timing,
    real: Rc<Timeline>,
    arm_order: ArmOrder,
    pub notices: Notices,
    pub changes: Changes,
    pub history: History,
    /// The fibers in `Fixed` whose real time has come since the last step.
    awaiting_step: RefCell<Vec<Entry>>,
}

/// Queues.
impl Schedule {
    pub fn new() -> Self {
        let real = Rc::new(Timeline::new(0, Clocks::default()));
        Self {
            sequence: Sequence::default(),
            fibers: Fibers::default(),
            timing: Timing::new(real.clone()),
            real,
            arm_order: ArmOrder::default(),
            notices: Notices::default(),
            changes: Changes::default(),
            history: History::default(),
            awaiting_step: RefCell::default(),
        }
    }

    /// The timeline of the game's own frames.
    #[inline(always)]
    pub fn real(&self) -> &Timeline {
        &self.real
    }

    #[inline(always)]
    pub fn with_timeline<R>(&self, fiber: &Record, user: impl FnOnce(&Timeline) -> R) -> R {
        let tree = &self.timing.tree;
        let copy = tree.has_copies().then(|| tree.get(fiber.clocks()));
        user(copy.as_ref().map_or(&self.real, |clocks| clocks.timeline()))
    }

    #[inline(always)]
    fn serial(&self) -> u32 {
        self.sequence.next() as u32
    }

    #[inline]
    pub fn make_ready(&self, fiber: &Fiber, phase: Phase, cause: Cause) {
        self.disturb_if_arm(fiber);
        let serial = self.serial();
        fiber.status.make_ready(phase, cause, serial);
        self.with_timeline(fiber, |it| it.queue(phase).push_ready(fiber, serial, cause));
    }

    #[inline(never)]
    pub fn list_for_next_frame(&self, fiber: &Fiber, phase: Phase) {
        self.disturb_if_arm(fiber);
        let serial = self.serial();
        self.with_timeline(fiber, |timeline| {
            fiber.status.wait_for_frame(phase, timeline.stamp(phase), serial);
            timeline.queue(phase).push_next(fiber, serial);
        });
    }

    /// The same for a fiber that is not rivalled, whose entry stays in its batch.
    #[inline(always)]
    pub fn keep_for_next_frame(&self, fiber: &Record, waiting: &Status) -> Served {
        let serial = self.serial();
        fiber.status.wait_for_frame_as(waiting, serial);
        Served::Kept(serial)
    }

    /// Lists a fiber as if it had waited for the frame that has begun.
    fn list_for_this_frame(&self, fiber: &Fiber, phase: Phase) {
        self.disturb_if_arm(fiber);
        let serial = self.serial();
        self.with_timeline(fiber, |timeline| {
            fiber.status.wait_for_frame(phase, timeline.stamp(phase).wrapping_sub(1), serial);
            timeline.queue(phase).push_ready(fiber, serial, Cause::Frames);
        });
    }

    /// Whether the fiber is among those that are ready in `phase`.
    #[inline]
    pub fn is_due(&self, fiber: &Record, phase: Phase) -> bool {
        match fiber.status.get() {
            Status::Ready(listed, _) => listed == phase,
            Status::NextFrame(listed, stamp) => {
                listed == phase && stamp != self.with_timeline(fiber, |it| it.stamp(phase))
            }
            _ => false,
        }
    }

    /// Has a fiber look at its wait again, as soon as it may run.
    #[inline(always)]
    pub fn wake(&self, fiber: &Fiber, cause: Cause) {
        let home = fiber.home();
        match fiber.status.get() {
            Status::Ended(_) => return,
            Status::Running { .. } => return fiber.status.set_woken(true),
            Status::Held { .. } => {
                fiber.status.owe_turn(home);
                return fiber.note_held();
            }
            Status::Ready(_, Cause::NoSteps) => {}
            _ if self.is_due(fiber, home) => {}
            _ => self.make_ready(fiber, home, cause),
        }
        self.pause_cursors_if_paused(fiber);
    }

    #[inline(always)]
    pub fn pause_cursors_if_paused(&self, fiber: &Record) {
        #[cold]
        fn pause(fiber: &Record) {
            fiber.cursors().pause();
        }

        if fiber.flags().contains(Flags::HAS_CURSORS)
            && self.timing.is_paused(fiber.clocks())
            && !fiber.status.is_running()
        {
            pause(fiber);
        }
    }

    /// Has a fiber take the next turn, ahead of any that was put first before.
    pub fn put_first(&self, fiber: &Fiber, phase: Phase) {
        self.make_ready(fiber, phase, Cause::Wake);
        self.notices.put_first(fiber.key());
    }

    /// The fiber that was put first, if it can still have that turn.
    #[inline]
    pub fn take_first(&self) -> Option<Fiber> {
        let fiber = self.fibers.find(self.notices.take_first()?)?;
        let is_ready = matches!(fiber.status.get(), Status::Ready(..));
        (is_ready && !self.timing.is_paused(fiber.clocks())).then_some(fiber)
    }

    fn is_due_in(&self, fiber: &Record, queue: &Queue, phase: Phase) -> bool {
        self.is_due(fiber, phase)
            && self.with_timeline(fiber, |timeline| std::ptr::eq(timeline.queue(phase), queue))
    }

    /// Lists a fiber that is about to suspend until `deadline`.
    #[inline]
    pub fn sleep(&self, fiber: &Fiber, deadline: Deadline) {
        let began = self.sequence.next();
        fiber.status.park(began as u32);
        self.timing.set_alarm(fiber, deadline, began);
    }

    /// Lists a fiber that is about to suspend in a `Wait`.
    #[inline(always)]
    pub fn park(&self, fiber: &Fiber, parking: &Parking) {
        if parking.is_timeless() && fiber.status.get() == (Status::Running { is_woken: false }) {
            fiber.status.park(self.serial());
        } else {
            self.park_until(fiber, parking);
        }
    }

    fn park_until(&self, fiber: &Fiber, parking: &Parking) {
        let home = fiber.home();
        let frames = home.frame_clock();
        let last_frame = parking.deadline(frames);
        // A wait of one frame keeps its place among the others, however it was written.
        let is_one_frame = last_frame != NEVER && last_frame == self.timing.now(fiber, frames) + 1;
        fiber.extras().wait.set_counts_frame(is_one_frame);
        if fiber.status.get() == (Status::Running { is_woken: true }) {
            return self.make_ready(fiber, home, Cause::Wake);
        }
        if parking.next_frame || is_one_frame {
            self.list_for_next_frame(fiber, home)
        } else {
            fiber.status.park(self.serial())
        }
        for clock in Clock::ALL {
            let at = parking.deadline(clock);
            if at != NEVER && !(is_one_frame && clock == frames) {
                self.timing.set_alarm(fiber, Deadline { clock, at }, self.sequence.next());
            }
        }
    }

    /// Puts a paused fiber aside, now that its turn has come.
    pub fn hold(&self, fiber: Fiber, phase: Phase) {
        // A pause that cuts a frame short owes the rest of that frame its turns.
        let is_owed = !matches!(fiber.status.get(), Status::NextFrame(..))
            || self.timing.tree.get(fiber.clocks()).last_rate(phase.frame_clock()) > 0.0;
        self.hold_as(fiber, phase, is_owed);
    }

    pub fn hold_as(&self, fiber: Fiber, phase: Phase, is_owed: bool) {
        self.changes.note(&fiber);
        let clocks = self.timing.tree.get(fiber.clocks());
        let since = self.sequence.next();
        fiber.status.hold(phase, is_owed, since as u32);
        clocks.hold(since, fiber.clone().with_tag(since as u32));
        drop(clocks);
        fiber.note_held();
    }

    fn release(&self, fiber: &Fiber) {
        self.changes.note(fiber);
        fiber.cursors_if_any().inspect(|cursors| cursors.unpause());
        match fiber.status.get() {
            Status::Held { phase, is_owed: true } => {
                self.make_ready(fiber, phase, Cause::Wake);
                // Its lookouts have not looked since the pause began.
                let lookout_of = |fiber: &Fiber| self.fibers.find(fiber.lookout()?);
                for lookout in std::iter::successors(lookout_of(fiber), lookout_of) {
                    self.wake(&lookout, Cause::Wake);
                }
            }
            Status::Held { phase, is_owed: false } => self.list_for_next_frame(fiber, phase),
            _ => unreachable!("it was held"),
        }
    }

    /// If its lookout, or arms that are listed before it, are due in `queue`, adds this fiber and
    /// then them to `ahead`, the first of them last, and says so.
    #[inline(always)]
    pub fn put_others_ahead(
        &self,
        entry: &Entry,
        queue: &Queue,
        phase: Phase,
        ahead: &mut Vec<Entry>,
    ) -> bool {
        if entry.flags().contains(Flags::HAS_LOOKOUT)
            && self.put_lookout_ahead(entry, queue, phase, ahead)
        {
            return true;
        }
        entry.flags().intersects(Flags::RIVALLED | Flags::OWNS_ARMS)
            && !is_clearly_first(&self.fibers, entry, |arm| self.is_due(arm, phase))
            && self.put_arms_ahead(entry, queue, phase, ahead)
    }

    #[inline(never)]
    fn put_lookout_ahead(
        &self,
        entry: &Entry,
        queue: &Queue,
        phase: Phase,
        ahead: &mut Vec<Entry>,
    ) -> bool {
        let lookout = entry.lookout().and_then(|key| self.fibers.find(key));
        let Some(lookout) = lookout.filter(|it| self.is_due_in(it, queue, phase)) else {
            return false;
        };
        self.disturb_if_calm(&lookout);
        let serial = lookout.status.serial();
        ahead.extend([entry.clone(), lookout.with_tag(serial)]);
        true
    }

    #[inline(never)]
    fn put_arms_ahead(
        &self,
        entry: &Entry,
        queue: &Queue,
        phase: Phase,
        ahead: &mut Vec<Entry>,
    ) -> bool {
        let start = ahead.len();
        let fiber = entry.clone().with_tag(());
        self.disturb_if_any_may_be_due(&fiber);
        self.arm_order.find_earlier(&self.fibers, queue, &fiber, |arm| {
            if self.is_due_in(&arm, queue, phase) {
                let serial = self.serial();
                arm.status.change_place(serial);
                ahead.push(arm.with_tag(serial));
            }
        });
        let has_earlier = ahead.len() > start;
        if has_earlier {
            ahead.push(entry.clone());
            ahead[start..].reverse();
        }
        has_earlier
    }

    /// How many entries the real timeline's queues have, stale ones included.
    pub fn queued(&self) -> usize {
        self.real.queues().iter().map(Queue::len).sum::<usize>() + self.notices.len()
    }

    /// How many timers are counting down, on all timelines.
    pub fn timers(&self) -> usize {
        self.real.timers() + self.timing.tree.timers_on_copies()
    }

    /// Drops stale entries, and gives back the memory for more than `fibers`.
    pub fn shrink(&self, fibers: usize) {
        for queue in self.real.queues() {
            queue.shrink(fibers);
        }
        self.notices.shrink(fibers);
        self.timing.due.borrow_mut().shrink_to(fibers);
        self.timing.tree.shrink();
    }
}

/// Cancellation.
impl Schedule {
    /// Marks a live fiber and its descendants, and lists it to be unwound.
    #[inline]
    pub fn cancel(&self, fiber: &Fiber, because: Because<'_>) {
        if fiber.status.has_ended() || fiber.stops.is_cancelled() {
            return;
        }
        if self.history.is_on() {
            self.history.note_cancel(fiber, because, &self.fibers);
        }
        self.fibers.walk(fiber, |fiber| {
            let is_new = !fiber.stops.is_cancelled();
            fiber.stops.cancel(0);
            is_new
        });
        self.notices.add_cancelled(fiber.key());
    }
}
