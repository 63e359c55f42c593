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
mod clock_tree;
mod local_clocks;
mod notices;
mod parking;
mod queue;
mod timeline;
mod timing;

use std::cell::RefCell;
use std::rc::Rc;

use arm_order::{ArmOrder, is_clearly_first};
pub(crate) use batch::{Batch, Served};
use local_clocks::Purpose;
pub(crate) use local_clocks::Rate;
use notices::Notices;
pub(crate) use parking::Parking;
pub(crate) use queue::{Entry, Queue};
pub(crate) use timeline::Timeline;
pub(crate) use timing::Timing;

use super::fibers::Fibers;
use super::ids::{ClocksId, Sequence};
use super::phase::Phase;
use super::record::{Cause, Fiber, Placement, Reason, Record, Status};
use crate::collections::push_and_prune;
use crate::time::{Clock, Clocks, Deadline, FrameLength, NEVER};

/// How many timers ahead a record is fetched.
const LOOKAHEAD: usize = 12;

pub(super) struct Schedule {
    pub sequence: Sequence,
    pub fibers: Fibers,
    pub timing: Timing,
    real: Rc<Timeline>,
    arm_order: ArmOrder,
    pub notices: Notices,
    /// The fibers in `Fixed` whose real time has come since the last step.
    awaiting_step: RefCell<Vec<Entry>>,
}

/// Queues.
impl Schedule {
    pub fn new() -> Self {
        let real = Rc::new(Timeline::new(Clocks::default()));
        Self {
            sequence: Sequence::default(),
            fibers: Fibers::default(),
            timing: Timing::new(real.clone()),
            real,
            arm_order: ArmOrder::default(),
            notices: Notices::default(),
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
        let serial = self.serial();
        fiber.status.make_ready(phase, cause, serial);
        self.with_timeline(fiber, |it| it.queue(phase).push_ready(fiber, serial, cause));
    }

    #[inline(never)]
    pub fn list_for_next_frame(&self, fiber: &Fiber, phase: Phase) {
        let serial = self.serial();
        self.with_timeline(fiber, |timeline| {
            fiber.status.wait_for_frame(phase, timeline.stamp(phase), serial);
            timeline.queue(phase).push_next(fiber, serial);
        });
    }

    /// The same for a fiber that is no arm, whose entry stays in its batch.
    #[inline(always)]
    pub fn keep_for_next_frame(&self, fiber: &Record, phase: Phase, stamp: u8) -> Served {
        let serial = self.serial();
        fiber.status.wait_for_frame(phase, stamp, serial);
        Served::Kept(serial)
    }

    /// Lists a fiber as if it had waited for the frame that has begun.
    fn list_for_this_frame(&self, fiber: &Fiber, phase: Phase) {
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

    #[inline]
    pub fn pause_cursors_if_paused(&self, fiber: &Record) {
        if let Some(cursors) = fiber.cursors_if_any()
            && !fiber.status.is_running()
            && self.timing.is_paused(fiber.clocks())
        {
            cursors.pause();
        }
    }

    /// Gives a second turn in this run of `phase` to a fiber that waits for the next.
    pub fn recall(&self, fiber: &Fiber, phase: Phase) {
        let is_listed = matches!(fiber.status.get(), Status::NextFrame(it, _) if it == phase);
        if is_listed && !self.is_due(fiber, phase) {
            self.make_ready(fiber, phase, Cause::Wake);
        }
    }

    /// Has a suspended fiber take the next turn in `phase`, which is running.
    pub fn put_first(&self, fiber: &Fiber, phase: Phase) {
        self.make_ready(fiber, phase, Cause::Wake);
        self.notices.set_first(fiber.key());
    }

    /// The fiber that was put first, if it is in `queue`.
    #[inline]
    pub fn take_first(&self, queue: &Queue, phase: Phase) -> Option<Entry> {
        let fiber = self.fibers.find(self.notices.take_first()?)?;
        let serial = fiber.status.serial();
        self.is_due_in(&fiber, queue, phase).then(|| fiber.with_tag(serial))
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
    pub fn park(&self, fiber: &Fiber, parking: Parking) {
        if parking.is_timeless() && fiber.status.get() == (Status::Running { is_woken: false }) {
            fiber.extras().wait.note_parking(false, parking.awaits_skip);
            fiber.status.park(self.serial());
        } else {
            self.park_until(fiber, parking);
        }
    }

    fn park_until(&self, fiber: &Fiber, parking: Parking) {
        let home = fiber.home();
        let frames = home.frame_clock();
        let last_frame = parking.deadline(frames);
        // A wait of one frame keeps its place among the others, however it was written.
        let is_one_frame = last_frame != NEVER && last_frame == self.timing.now(fiber, frames) + 1;
        fiber.extras().wait.note_parking(is_one_frame, parking.awaits_skip);
        if fiber.status.get() == (Status::Running { is_woken: true }) {
            return self.make_ready(fiber, home, Cause::Wake);
        }
        match parking.next_frame || is_one_frame {
            true => self.list_for_next_frame(fiber, home),
            false => fiber.status.park(self.serial()),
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
        let (clocks, since) = (self.timing.tree.get(fiber.clocks()), self.sequence.next());
        fiber.status.hold(phase, is_owed, since as u32);
        clocks.hold(since, fiber.clone().with_tag(since as u32));
        drop(clocks);
        fiber.note_held();
    }

    fn release(&self, fiber: &Fiber) {
        fiber.cursors_if_any().inspect(|cursors| cursors.unpause());
        match fiber.status.get() {
            Status::Held { phase, is_owed: true } => self.make_ready(fiber, phase, Cause::Wake),
            Status::Held { phase, is_owed: false } => self.list_for_next_frame(fiber, phase),
            _ => unreachable!("it was held"),
        }
    }

    /// If arms that are listed before this fiber are due in `queue`, adds it and then them
    /// to `ahead`, the first of them last, and says so.
    pub fn put_earlier_arms_ahead(
        &self,
        entry: &Entry,
        queue: &Queue,
        phase: Phase,
        ahead: &mut Vec<Entry>,
    ) -> bool {
        if is_clearly_first(&self.fibers, entry, |arm| self.is_due(arm, phase)) {
            return false;
        }
        let (start, fiber) = (ahead.len(), entry.clone().with_tag(()));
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
    pub fn cancel(&self, fiber: &Fiber) {
        if fiber.status.has_ended() || fiber.stops.is_cancelled() {
            return;
        }
        self.fibers.walk(fiber, |fiber| {
            let is_new = !fiber.stops.is_cancelled();
            fiber.stops.cancel(0);
            is_new
        });
        self.notices.add_cancelled(fiber.key());
    }
}

/// Frames. They fix the order between kinds of wake-up: frame waits, then timers
/// on game or fixed time, then timers on real time, then those woken before.
impl Schedule {
    pub fn begin_frame(&self, timeline: &Timeline, length: FrameLength) {
        timeline.clocks().begin_frame(length);
        self.gather(timeline, &Phase::ONCE_A_FRAME, &[Clock::Game, Clock::Real]);
    }

    pub fn begin_step(&self, timeline: &Timeline) {
        timeline.clocks().begin_step();
        self.gather(timeline, &[Phase::Fixed], &[Clock::Fixed]);
        if std::ptr::eq(timeline, self.real()) {
            self.awaiting_step.borrow_mut().clear();
        }
    }

    /// Lets frames go by in which nothing is due.
    pub fn pass_frames(&self, timeline: &Timeline, count: u64, length: FrameLength) {
        timeline.clocks().pass_frames(count, length);
        self.timing.tree.forget_readings();
    }

    /// While no steps come, has `Update` resume the fibers in `Fixed` whose real time has.
    #[inline]
    pub fn serve_without_steps(&self) {
        let mut awaiting = self.awaiting_step.borrow_mut();
        if !awaiting.is_empty() && self.real.clocks().have_steps_stopped() {
            for entry in awaiting.drain(..) {
                if entry.is_current() && self.is_due(&entry, Phase::Fixed) {
                    self.make_ready(&entry.with_tag(()), Phase::Update, Cause::NoSteps);
                }
            }
        }
    }

    /// An arm that was resumed so has returned. Its caller need not wait for a step either.
    pub fn follow_without_steps(&self, caller: &Fiber, running: Option<Phase>) {
        let is_woken = matches!(caller.status.get(), Status::Ready(Phase::Fixed, _))
            && caller.reason() == Reason::Wait;
        let is_away = running == Some(Phase::Update) && caller.home() == Phase::Fixed;
        if is_woken && is_away && self.real.clocks().have_steps_stopped() {
            self.make_ready(caller, Phase::Update, Cause::NoSteps);
        }
    }

    #[inline]
    fn gather(&self, timeline: &Timeline, phases: &[Phase], times: &[Clock]) {
        self.timing.tree.forget_readings();
        let is_step = phases == [Phase::Fixed];
        for &phase in phases {
            timeline.queue(phase).end_frame();
        }
        self.ring(timeline, phases[0].frame_clock(), is_step);
        for &phase in phases {
            timeline.queue(phase).begin_frame();
        }
        for &clock in times {
            self.ring(timeline, clock, is_step);
        }
    }

    /// Wakes the fibers whose timers the timeline's `clock` has brought due.
    fn ring(&self, timeline: &Timeline, clock: Clock, is_step: bool) {
        let mut due = self.timing.due.borrow_mut();
        self.timing.tree.expire(timeline, clock, &mut due);
        let cause = if clock.counts() { Cause::Frames } else { Cause::Timer };
        for (position, timer) in due.iter().enumerate() {
            if let Some(later) = due.get(position + LOOKAHEAD) {
                self.fibers.peek(later.value.fiber).prefetch();
            }
            let fiber = self.fibers.get(timer.value.fiber);
            match timer.value.purpose() {
                Purpose::Wait(clock) => fiber.alarm(clock).set(None),
                Purpose::Timeout { depth } => {
                    fiber.extras().scopes.expire(depth);
                    fiber.stops.expire(depth);
                }
            }
            // A clock that moves with another phase's frames counts as a wake-up.
            let is_fixed = fiber.home() == Phase::Fixed;
            self.wake(&fiber, if is_fixed == is_step { cause } else { Cause::Wake });
            if is_fixed && clock == Clock::Real && std::ptr::eq(timeline, self.real()) {
                let entry = fiber.clone().with_tag(fiber.status.serial());
                push_and_prune(&mut self.awaiting_step.borrow_mut(), entry, Entry::is_current);
            }
        }
        due.clear();
    }
}

/// Local clocks.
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

    /// `clocks`, or the copy of them that is placed as `fiber` is, with one more fiber on it.
    #[inline]
    pub fn enter_clocks_beside(&self, fiber: &Record, clocks: ClocksId) -> ClocksId {
        self.enter_clocks(clocks, fiber, clocks)
    }

    #[inline]
    fn enter_clocks(&self, from: ClocksId, fiber: &Record, clocks: ClocksId) -> ClocksId {
        match self.timing.placement(fiber) {
            Placement::Watched => clocks,
            placement => {
                let timeline = self.timing.tree.get(fiber.clocks()).timeline().clone();
                self.timing.tree.enter_copy(from, clocks, &timeline, placement)
            }
        }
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

    /// Moves fibers between timelines. Those that are queued keep their order.
    pub fn move_to_timelines(&self, mut moves: Vec<(Fiber, Placement, Option<Rc<Timeline>>)>) {
        moves.sort_by_key(|(fiber, ..)| {
            let list = match fiber.status.get() {
                Status::Ready(_, Cause::Frames) => 0,
                Status::Ready(_, Cause::Timer) => 2,
                Status::Ready(_, Cause::Wake | Cause::NoSteps) => 3,
                _ => 1,
            };
            (list, self.sequence.widen(fiber.status.serial()))
        });
        for (fiber, placement, timeline) in moves {
            let (tree, status) = (&self.timing.tree, fiber.status.get());
            let is_due = matches!(status, Status::NextFrame(it, _) if self.is_due(&fiber, it));
            let stays = self.timing.placement(&fiber).skip() == placement.skip();
            let original = tree.original(fiber.clocks());
            let copy = timeline
                .map(|timeline| tree.enter_copy(fiber.clocks(), original, &timeline, placement));
            self.transfer(&fiber, copy.unwrap_or(original));
            match status {
                _ if stays => {}
                Status::Ready(phase, cause) => self.make_ready(&fiber, phase, cause),
                Status::NextFrame(phase, _) if is_due => self.list_for_this_frame(&fiber, phase),
                Status::NextFrame(phase, _) => self.list_for_next_frame(&fiber, phase),
                _ => {}
            }
        }
    }

    fn transfer(&self, fiber: &Fiber, to: ClocksId) {
        let from = fiber.clocks();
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
