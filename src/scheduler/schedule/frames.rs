//! What becomes ready when a frame or a fixed step begins.
//!
//! This fixes the order between kinds of wake-up: frame waits, then timers on game or fixed time,
//! then timers on real time, then those woken before.

use super::local_clocks::Purpose;
use super::{Entry, Schedule, Timeline};
use crate::collections::push_and_prune;
use crate::scheduler::history::{Waking, Why};
use crate::scheduler::ids::FiberId;
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Cause, Fiber, Reason, Status};
use crate::time::{Clock, FrameLength};

/// How many timers ahead a record is fetched.
const LOOKAHEAD: usize = 12;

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
    pub fn wake_stalled_fixed(&self) {
        let mut awaiting = self.awaiting_step.borrow_mut();
        if !awaiting.is_empty() && self.real.clocks().have_steps_stopped() {
            for entry in awaiting.drain(..) {
                if entry.is_current() && self.is_due(&entry, Phase::Fixed) {
                    self.make_ready(&entry.with_tag(()), Phase::Update, Cause::NoSteps);
                }
            }
        }
    }

    /// An arm that was resumed so has returned. Its caller, whose home is `Fixed`, need not wait for a step either.
    pub fn follow_without_steps(&self, caller: &Fiber, running: Option<Phase>) {
        let is_woken = matches!(caller.status.get(), Status::Ready(Phase::Fixed, _))
            && caller.reason() == Reason::Wait;
        if is_woken && running == Some(Phase::Update) && self.real.clocks().have_steps_stopped() {
            self.make_ready(caller, Phase::Update, Cause::NoSteps);
        }
    }

    #[inline]
    fn gather(&self, timeline: &Timeline, phases: &[Phase], times: &[Clock]) {
        self.timing.tree.forget_readings();
        let is_step = phases == [Phase::Fixed];
        for &phase in phases {
            let queue = timeline.queue(phase);
            if queue.has_ready() {
                self.disturb_those_left_in(queue);
                queue.end_frame();
            }
        }
        self.wake_due_timers(timeline, phases[0].frame_clock(), is_step);
        for &phase in phases {
            timeline.queue(phase).begin_frame();
        }
        for &clock in times {
            self.wake_due_timers(timeline, clock, is_step);
        }
    }

    /// Wakes the fibers whose timers the timeline's `clock` has brought due.
    fn wake_due_timers(&self, timeline: &Timeline, clock: Clock, is_step: bool) {
        let mut due = self.timing.due.borrow_mut();
        self.timing.tree.expire(timeline, clock, &mut due);
        if self.history.is_on() {
            self.note_timers(due.iter().map(|timer| (timer.value.fiber, timer.value.purpose())));
        }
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

    #[cold]
    #[inline(never)]
    fn note_timers(&self, timers: impl Iterator<Item = (FiberId, Purpose)>) {
        let Self { history, fibers, .. } = self;
        for (fiber, purpose) in timers {
            let fiber = fibers.get(fiber);
            match purpose {
                Purpose::Wait(_) => history.note_wake(&fiber, Waking::Alarm, fibers),
                Purpose::Timeout { .. } => history.note_scope(&fiber, &Why::TIMEOUT, fibers),
            }
        }
    }
}
