//! The only code that runs a fiber's code: a turn, an arm's start, an unwind.
//!
//! Anyone may *cancel* a fiber, which only marks it. To *unwind* it takes a runner.

use std::backtrace::Backtrace;

use smallvec::SmallVec;

use super::failure::Failure;
use super::history::{Because, Why};
use super::ids::{FiberKey, GroupId};
use super::kernel::Kernel;
use super::observer::in_span;
use super::phase::Phase;
use super::record::{Again, Cause, Ending, Fiber, Flags, Moment, Record, Request, Resume};
use crate::error::{Error, Payload, catch, discard};
use crate::switch::CoroutineResult;

/// The right to run fibers. Whoever makes one holds `&mut W` or `&mut Cx`, or knows
/// that no world is lent.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a>(pub &'a Kernel);

/// Turns.
impl Runner<'_> {
    /// Gives a fiber its turn in `phase`.
    #[inline(always)]
    pub fn take_turn(self, fiber: &Fiber, phase: Phase) {
        // Only a timeout brings a fiber that waits for a frame to another phase.
        let is_early = fiber.stops.has_expired() && phase != fiber.home();
        let must_stop = fiber.stops.must_stop() || (is_early && fiber.reason().is_for_a_frame());
        if fiber.callback.is_set() && !must_stop {
            let moment = self.0.schedule.timing.moment(fiber);
            self.after_call(fiber, Self::call(fiber, &moment));
        } else {
            fiber.status.run();
            self.resume(fiber, if must_stop { Resume::Stop } else { Resume::Run });
        }
    }

    /// The same, under whatever watches turns.
    #[inline(never)]
    pub fn take_watched_turn(self, fiber: &Fiber, phase: Phase) {
        let Kernel { schedule, turns, .. } = self.0;
        let family = schedule.changes.is_noting().then(|| fiber.seniority());
        let has_stack = fiber.execution.has_stack();
        let turn_before = turns.number();
        self.timed(fiber, || in_span(fiber, || self.take_turn(fiber, phase)));
        if let Some(family) = family.filter(|_| !has_stack || turns.number() != turn_before) {
            schedule.changes.note_family(family);
        }
    }

    /// Runs `turn`, which may end the fiber, under whatever watches turns.
    #[inline(always)]
    pub fn timed(self, fiber: &Fiber, turn: impl FnMut()) {
        let kernel = self.0;
        let turn = || kernel.observer.wrap(fiber.key(), turn);
        // Shutdown is no frame.
        if !kernel.observer.is_timing() || kernel.is_closing() {
            return turn();
        }
        let label = fiber.label();
        let group = kernel.groups.handle(fiber.group());
        if let Some(error) = kernel.observer.time(turn) {
            kernel.reports.push(Failure::new(label, error), group);
        }
    }

    /// Calls the fiber's callback. What it gives must go to `after_call`, unless the
    /// caller lists the fiber for the next frame itself.
    #[inline(always)]
    pub fn call(fiber: &Record, moment: &Moment) -> Result<Again, Payload> {
        fiber.status.run();
        fiber.callback.call(moment)
    }

    #[inline(never)]
    pub fn after_call(self, fiber: &Fiber, result: Result<Again, Payload>) {
        let schedule = &self.0.schedule;
        let stops = &fiber.stops;
        match result {
            Err(payload) => {
                fiber.extras().outcome.replace_panic(Some(payload));
                self.resume(fiber, Resume::Stop);
            }
            Ok(Again::Never) if !stops.must_stop() || !fiber.execution.has_stack() => {
                // The stack is cold, and its lines come sooner together than one by one.
                if fiber.execution.has_stack() {
                    fiber.execution.prefetch_stack();
                    fiber.execution.prefetch_more_stack();
                }
                self.resume(fiber, Resume::Run);
            }
            // A cancelled fiber unwinds in its order among the cancelled.
            Ok(again) if stops.any() && (again == Again::Never || !stops.is_cancelled()) => {
                self.resume(fiber, Resume::Stop);
            }
            Ok(Again::AtItsEnd) => {
                schedule.sleep(fiber, fiber.callback.end().expect("it has an end"));
            }
            Ok(Again::InThisRun) => schedule.make_ready(fiber, fiber.home(), Cause::Wake),
            Ok(_) => self.list_after_turn(fiber),
        }
    }

    /// Enters the stack of a fiber that is marked as running. What it gives must go to
    /// `after_switch`, unless the caller lists the fiber for the next frame itself.
    #[inline(always)]
    pub fn switch(self, fiber: &Record, why: Resume) -> CoroutineResult<Request, Ending> {
        self.0.turns.count_switch();
        fiber.execution.resume(why)
    }

    #[inline(never)]
    pub fn after_switch(self, fiber: &Fiber, result: CoroutineResult<Request, Ending>) {
        match result {
            CoroutineResult::Return(ending) => return self.finish(fiber, ending),
            CoroutineResult::Yield(Request::Nothing) => {}
            CoroutineResult::Yield(Request::ListForNextFrame) => self.list_after_turn(fiber),
        }
        if let Some(cursors) = fiber.cursors_if_any() {
            fiber.set_flag(Flags::HAS_CURSORS, cursors.end_turn());
        }
    }

    /// While turns are watched none is plain, so it would not pay to make an arm calm.
    #[inline]
    fn list_after_turn(self, fiber: &Fiber) {
        if fiber.is_arm() && !self.0.observer.is_on() {
            self.0.schedule.list_arm_after_turn(fiber);
        } else {
            self.0.schedule.list_for_next_frame(fiber, fiber.home());
        }
    }

    #[inline(always)]
    fn resume(self, fiber: &Fiber, why: Resume) {
        if fiber.execution.has_stack() {
            self.after_switch(fiber, self.switch(fiber, why))
        } else {
            self.finish_callback(fiber, why)
        }
    }

    /// Resumes a fiber from outside the queues: to start an arm, or to unwind.
    pub fn resume_out_of_turn(self, fiber: &Fiber, why: Resume) {
        fiber.status.run_out_of_turn(self.0.schedule.sequence.next() as u32);
        let history = &self.0.schedule.history;
        let outer = history.replace_actor(Some(fiber.id()));
        if fiber.execution.has_stack() {
            self.0.turns.nest(|| in_span(fiber, || self.resume(fiber, why)))
        } else {
            self.finish_callback(fiber, why)
        }
        history.replace_actor(outer);
    }

    /// Has a suspended fiber capture its own backtrace and suspend again. None of the user's code
    /// runs, so this alone needs no right to the world.
    pub fn probe(kernel: &Kernel, fiber: &Record) -> Option<Backtrace> {
        fiber.execution.resume(Resume::Backtrace);
        kernel.turns.replace_backtrace(None)
    }

    #[inline(never)]
    fn finish(self, fiber: &Fiber, ending: Ending) {
        fiber.execution.release_stack();
        if fiber.first_child().is_some() {
            self.cancel_children_since(fiber, 0, &Why::PARENT_ENDED);
        }
        self.0.retire(fiber, ending);
    }

    /// Ends a fiber that has no stack. Dropping its callback is its unwind.
    fn finish_callback(self, fiber: &Fiber, why: Resume) {
        self.0.schedule.timing.clear_alarms(fiber);
        let panic = fiber.extras_if_any().and_then(|extras| extras.outcome.replace_panic(None));
        let ending = match (panic, catch(|| fiber.callback.clear())) {
            (None, Ok(())) if why == Resume::Run => Ending::Returned,
            (None, Ok(())) => Ending::Cancelled,
            (None, Err(payload)) => fiber.fail(Error::panicked(payload)),
            (Some(payload), second) => {
                discard(second);
                fiber.fail(Error::panicked(payload))
            }
        };
        self.0.retire(fiber, ending);
    }
}

/// Unwinding.
impl Runner<'_> {
    /// Unwinds a cancelled fiber, children first. It gives up on meeting one that
    /// is running; the run loop finishes the job, since nothing runs under it.
    pub fn unwind(self, top: &Fiber) {
        let fibers = &self.0.schedule.fibers;
        self.0.schedule.changes.note(top);
        let mut next = Some(top.clone());
        while let Some(fiber) = next.filter(|fiber| !fiber.status.is_running()) {
            if let Some(child) = fiber.first_child() {
                next = Some(fibers.get(child));
                continue;
            }
            let parent = fibers.parent(&fiber).filter(|_| fiber.id() != top.id());
            let parent = parent.map(|parent| parent.key());
            self.resume_out_of_turn(&fiber, Resume::Stop);
            // The child's cleanup may have unwound the parent already.
            next = parent.and_then(|key| fibers.find(key));
        }
    }

    /// Cancels all of `fibers`, then unwinds them in order.
    pub fn cancel_now(self, fibers: impl Iterator<Item = Fiber>, because: Because<'_>) {
        let schedule = &self.0.schedule;
        let mut keys = SmallVec::<[FiberKey; 4]>::new();
        for fiber in fibers {
            schedule.cancel(&fiber, because);
            keys.push(fiber.key());
        }
        for fiber in keys.into_iter().filter_map(|key| schedule.fibers.find(key)) {
            self.unwind(&fiber);
        }
    }

    /// The fiber itself must be running, which means that none of its children is.
    /// Their cleanup cannot give it new ones.
    #[inline(never)]
    pub fn cancel_children_since(self, fiber: &Fiber, since: u64, why: &'static Why) {
        self.cancel_now(self.0.schedule.fibers.children_since(fiber, since), why.alone());
    }

    /// Unwinds the cancelled fibers. Destructors can spawn and cancel without end, so
    /// each that was born after `since` counts as a resume. Gives the first that has to wait.
    #[inline(never)]
    pub fn unwind_cancelled(self, since: u64) -> Option<Fiber> {
        while let Some(fiber) = self.0.schedule.notices.first_cancelled(&self.0.schedule.fibers) {
            if fiber.birth() > since && !self.0.resume_limit.spend(&fiber) {
                return Some(fiber);
            }
            self.0.schedule.notices.prefetch_second_cancelled(&self.0.schedule.fibers);
            self.timed(&fiber, || self.unwind(&fiber));
        }
        None
    }

    /// Cancels and unwinds every fiber, and then calls `finish`. No fiber that is spawned before
    /// that returns ever starts.
    pub fn shut_down(self, finish: impl FnOnce()) {
        let kernel = self.0;
        kernel.set_closing(true);
        kernel.receive_mail();
        kernel.groups.cancel_members(GroupId::default(), Why::SHUTDOWN.alone(), &kernel.schedule);
        self.unwind_cancelled(u64::MAX);
        finish();
        kernel.receive_mail();
        kernel.schedule.shrink(0);
        kernel.set_closing(false);
    }
}
