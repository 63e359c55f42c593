//! The fiber's side of a wait. Every wait is `begin`, then some way to get
//! listed, then `suspend`.

mod stops;

use std::backtrace::Backtrace;
use std::marker::PhantomData;
use std::panic::{Location, resume_unwind};
use std::thread::panicking;

pub(crate) use stops::Stop;

use super::fiber_ref::FiberRef;
use super::history::Waking;
use super::mail::Waker;
use super::phase::Phase;
use super::record::{Callback, Cause, Fiber, Reason, Record, Request, Resume, Yielder};
use super::schedule::{Parking, Schedule};
use crate::fiber::rules;
use crate::label::{Name, Site};
use crate::stack::{Bounds, Stack, stack_pointer};
use crate::time::{Deadline, Span};

/// The fiber that is running. Its methods that take `&mut self` may let others run.
#[repr(C)]
pub(crate) struct Current<'fiber> {
    // A frame wait reads only these three.
    record: &'fiber Record,
    yielder: &'fiber Yielder,
    bounds: Bounds,
    fiber: FiberRef<'fiber>,
    /// How often it has been told to unwind for the stop now pending.
    throws: u32,
    /// Invariant, so that two contexts cannot be swapped.
    _brand: PhantomData<*mut &'fiber ()>,
}

impl<'fiber> Current<'fiber> {
    #[inline]
    pub(super) fn new(fiber: FiberRef<'fiber>, yielder: &'fiber Yielder, bounds: Bounds) -> Self {
        Self { record: fiber.fiber, yielder, bounds, fiber, throws: 0, _brand: PhantomData }
    }

    #[inline(always)]
    pub fn fiber(&self) -> FiberRef<'fiber> {
        self.fiber
    }

    #[inline(always)]
    fn schedule(&self) -> &'fiber Schedule {
        &self.fiber.kernel.schedule
    }

    /// The phase that is running. Shutdown counts as the fiber's home.
    #[inline]
    pub fn phase(&self) -> Phase {
        self.fiber.kernel.turns.phase().unwrap_or(self.record.home())
    }

    pub fn set_home(&mut self, phase: Phase) {
        self.record.set_home(phase);
    }

    #[cfg(feature = "save")]
    pub fn has_used_half_its_stack(&self) -> bool {
        self.bounds.depth() > self.record.execution.stack_size() / 2
    }

    pub(super) fn set_name(&self, name: Name) {
        self.record.set_name(name);
        Stack::relabel(self.bounds.limit, &self.record.label());
        self.fiber.kernel.renew_card(self.fiber.fiber);
    }
}

/// Waits.
impl Current<'_> {
    /// Checks that the fiber may wait, and notes where and why it does.
    #[inline(always)]
    #[track_caller]
    pub fn begin(&mut self, reason: Reason) {
        self.check_may_wait();
        self.note_wait(reason, Location::caller());
        self.stop_if_asked();
    }

    /// A wait that is over at once. It unwinds as any other would, and is not shown.
    #[inline(always)]
    #[track_caller]
    pub fn wait_for_nothing(&mut self) {
        self.check_may_wait();
        self.record.set_reason(Reason::Frame);
        self.stop_if_asked();
    }

    #[inline(always)]
    #[track_caller]
    fn check_may_wait(&self) {
        if !self.bounds.contains(stack_pointer()) {
            rules::wrong_stack("wait", "Cx", self.bounds);
        }
        if panicking() && !self.fiber.kernel.turns.is_run_by_cleanup() {
            rules::suspended_while_unwinding(self.bounds);
        }
    }

    #[inline(always)]
    fn note_wait(&self, reason: Reason, site: Site) {
        self.record.note_wait(reason, site);
        self.record.set_waiting_since(self.schedule().history.stamp());
    }

    /// Tells the history of the wait that has begun, now that it is sure to suspend.
    #[inline(always)]
    pub fn note_suspension(&self) {
        let schedule = self.schedule();
        if schedule.history.is_on() {
            schedule.history.note_wait(self.record, &schedule.fibers);
        }
    }

    /// Begins a wait that wakers can end, and makes all older wakers stale.
    #[inline(always)]
    #[track_caller]
    pub fn begin_wait(&mut self, description: &'static str) {
        self.begin(Reason::Wait);
        self.record.extras().wait.begin(description);
    }

    /// Attributes the present `Wait` to another line.
    pub fn set_site(&mut self, site: Site) {
        self.record.note_wait(Reason::Wait, site);
    }

    #[inline(always)]
    #[track_caller]
    pub fn next_frame(&mut self, reason: Reason) {
        self.check_may_wait();
        self.record.set_reason(reason);
        self.stop_if_asked();
        // A loop at one line counts as one wait.
        if !self.record.has_last_waited_at(Location::caller()) {
            std::hint::cold_path();
            self.note_wait(reason, Location::caller());
            self.note_suspension();
        }
        self.suspend(Request::ListForNextFrame);
    }

    /// The wait must have begun.
    #[inline(always)]
    pub fn sleep_through(&mut self, span: Span) {
        self.sleep_until(span.end());
        self.fiber.end_span(span);
    }

    #[inline(always)]
    pub fn sleep_until(&mut self, end: Deadline) {
        if self.set_alarm(end) {
            self.suspend(Request::Nothing);
            // Nothing but its alarm and a timeout wakes it.
            if self.record.stops.any() {
                self.stop_unless_reached(end);
            }
        } else {
            self.pass_without_a_frame();
        }
    }

    /// Says whether there is anything to wait for. Inlined, this would give the user's function
    /// landing pads, whose table each unwind would have to read twice.
    #[inline(never)]
    fn set_alarm(&self, end: Deadline) -> bool {
        let is_over = self.fiber.carries_time() && self.fiber.has_reached(end);
        if !is_over {
            self.note_suspension();
            self.schedule().sleep(self.fiber.fiber, end);
        }
        !is_over
    }

    /// For a wait that the time left over from the last one covers. It counts as a
    /// resume, so that a loop of them cannot hang the frame.
    #[cold]
    pub fn pass_without_a_frame(&mut self) {
        self.fiber.kernel.resume_limit.spend(self.record);
        self.obey_resume_limit();
    }

    #[inline(always)]
    pub fn stop_unless_reached(&mut self, deadline: Deadline) {
        if !self.clear_alarms_and_check(deadline) {
            self.stop();
        }
    }

    #[cold]
    #[inline(never)]
    fn clear_alarms_and_check(&self, deadline: Deadline) -> bool {
        self.schedule().timing.clear_alarms(self.record);
        self.fiber.has_reached(deadline)
    }

    /// Waits for the next run of `phase`.
    #[track_caller]
    pub fn wait_for_phase(&mut self, phase: Phase) {
        self.begin(Reason::Phase);
        self.note_suspension();
        if self.phase() == phase {
            self.schedule().list_for_next_frame(self.fiber.fiber, phase)
        } else {
            self.schedule().make_ready(self.fiber.fiber, phase, Cause::Wake)
        }
        self.suspend_until(phase);
    }

    /// Waits for the next frame, unless a waker of the last `Wait` to begin ends this sooner.
    #[inline(always)]
    #[track_caller]
    pub fn next_frame_or_wake(&mut self) {
        self.next_frame(Reason::Wait);
    }

    /// Goes to the back of its home phase's queue.
    #[track_caller]
    pub fn requeue(&mut self) {
        self.begin(Reason::Wait);
        self.schedule().make_ready(self.fiber.fiber, self.record.home(), Cause::Wake);
        self.suspend(Request::Nothing);
    }

    /// Whether the fiber that `other` wakes could have a turn now.
    pub fn can_run(&self, other: &Waker) -> bool {
        self.find_runnable(other).is_some()
    }

    /// Gives that fiber a turn, and comes back before any other has one. The wait must have begun.
    pub fn run_now(&mut self, other: &Waker) {
        if let Some(other) = self.find_runnable(other) {
            self.schedule().put_first(self.fiber.fiber, self.phase());
            self.schedule().put_first(&other, self.phase());
            self.suspend(Request::Nothing);
        }
    }

    fn find_runnable(&self, waker: &Waker) -> Option<Fiber> {
        let kernel = self.fiber.kernel;
        let fiber = kernel.schedule.fibers.find(waker.fiber_at(kernel.inbox.address())?)?;
        let is_waiting = fiber.reason() == Reason::Wait && !fiber.status.is_running();
        let is_free = !fiber.stops.must_stop() && !kernel.schedule.timing.is_paused(fiber.clocks());
        (is_waiting && is_free && kernel.turns.phase().is_some()).then_some(fiber)
    }

    /// For a fiber that has just come into a group: waits for any pause of it to end.
    #[track_caller]
    pub fn obey_pause(&mut self) {
        let is_paused = self.schedule().timing.is_paused(self.record.clocks());
        // There a scope forbids waiting, and this need not.
        if self.fiber.kernel.is_rewindable() && !is_paused && !self.fiber.is_cancelled() {
            return;
        }
        self.begin(Reason::Phase);
        if is_paused {
            self.schedule().make_ready(self.fiber.fiber, self.phase(), Cause::Wake);
            self.suspend(Request::Nothing);
        }
    }

    /// For a fiber that may have left another timeline, in a phase that is not the real one.
    #[track_caller]
    pub fn rejoin_real_phase(&mut self) {
        let phase = self.phase();
        let is_elsewhere = self.fiber.kernel.turns.real_phase().is_some_and(|real| real != phase);
        if is_elsewhere && self.fiber.is_on_real_timeline() {
            self.begin(Reason::Phase);
            self.schedule().make_ready(self.fiber.fiber, phase, Cause::Wake);
            self.suspend_until(phase);
        }
    }

    fn suspend_until(&mut self, phase: Phase) {
        self.suspend(Request::Nothing);
        if self.phase() != phase {
            // Only a timeout resumes it anywhere else.
            self.stop();
        }
    }

    /// If the phase has no resumes left, lets the run loop have its say.
    #[inline]
    pub(super) fn obey_resume_limit(&mut self) {
        if self.fiber.kernel.resume_limit.is_spent() {
            self.schedule().make_ready(self.fiber.fiber, self.phase(), Cause::Wake);
            self.suspend(Request::Nothing);
        }
    }

    /// For before a `Wait` is checked: it forgets the wake-ups that came earlier.
    #[inline]
    pub fn prepare_to_park(&mut self) -> Parking {
        self.record.status.set_woken(false);
        self.record.extras().wait.forget_if_held();
        Parking::new()
    }

    /// Suspends until a waker is used or something that `parking` asks for
    /// happens. It may return sooner.
    #[inline(always)]
    pub fn park(&mut self, parking: Parking) {
        self.stop_if_asked();
        self.note_suspension();
        let is_timeless = parking.is_timeless();
        self.schedule().park(self.fiber.fiber, &parking);
        self.suspend(Request::Nothing);
        if !is_timeless {
            self.schedule().timing.clear_alarms(self.record);
        }
    }

    /// Has the run loop call `callback` once a frame, from the next one on, and gives
    /// it back when it is done. The wait must have begun.
    #[inline(always)]
    pub(super) fn wait_in_callback<C: Callback>(&mut self, callback: C) -> C {
        self.stop_if_asked();
        self.note_suspension();
        let mut why = Resume::Run;
        let callback = self.record.callback.lend(callback, || {
            why = self.switch_out(Request::ListForNextFrame);
        });
        if why != Resume::Run {
            self.schedule().timing.clear_alarms(self.record);
            match self.record.extras_if_any().and_then(|it| it.outcome.replace_panic(None)) {
                Some(payload) => resume_unwind(payload),
                None => self.stop(),
            }
        }
        let schedule = self.schedule();
        if schedule.history.is_on() {
            schedule.history.note_wake(self.record, Waking::Callback, &schedule.fibers);
        }
        callback
    }

    #[inline(always)]
    pub(super) fn suspend(&mut self, request: Request) {
        if self.switch_out(request) != Resume::Run {
            self.stop();
        }
    }

    /// Switches to whoever resumed the fiber.
    #[inline(always)]
    fn switch_out(&mut self, request: Request) -> Resume {
        self.record.execution.note_depth(self.bounds.depth());
        match self.yielder.suspend(request) {
            Resume::Backtrace => self.give_backtraces(),
            why => why,
        }
    }

    #[cold]
    #[inline(never)]
    fn give_backtraces(&mut self) -> Resume {
        loop {
            self.fiber.kernel.turns.replace_backtrace(Some(Backtrace::force_capture()));
            match self.yielder.suspend(Request::Nothing) {
                Resume::Backtrace => {}
                why => return why,
            }
        }
    }
}
