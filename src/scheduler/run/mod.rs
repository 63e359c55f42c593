//! One run of a phase.
//!
//! The loop takes everything that is ready as a batch. Fibers that are woken
//! meanwhile make the next batch, and each of their turns counts against the
//! resume limit. When the real queue is empty, the driver of any other timelines
//! has its say.
//!
//! Most turns are taken by the tight loops of `plain`. Any other entry takes the general path here.

mod lookahead;
mod plain;

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use super::fiber_ref::FiberRef;
use super::kernel::Kernel;
use super::phase::Phase;
use super::record::{Fiber, Flags};
use super::runner::Runner;
use super::schedule::{Batch, Entry, Queue, Schedule, Timeline};

/// The resume limit is spent, and that has been reported.
pub(crate) struct Runaway;

/// Runs the timelines other than the real one.
pub(crate) trait Driver {
    /// Called in each run of a phase, once the real queue is empty or has run away.
    fn drive(&self, run: &Run<'_>, real_queue: ControlFlow<Runaway>);
}

pub(super) type DriverSlot = RefCell<Option<Rc<dyn Driver>>>;

/// Whether the first batch of a queue is spared the resume limit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FirstBatch {
    /// Its fibers were ready when the phase began.
    Uncounted,
    Counted,
}

pub(crate) struct Run<'a> {
    kernel: &'a Kernel,
    /// The real phase.
    phase: Phase,
    /// When the run began, in the sequence.
    began: u64,
    /// Whether something must see each turn, so that none is plain.
    is_observed: bool,
    /// The same, or the history is on.
    is_watched: bool,
}

/// The run is over, even if an error handler panics.
impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.kernel.turns.set_real_phase(None);
    }
}

impl<'a> Run<'a> {
    /// Runs a phase. The world must be lent.
    pub(super) fn phase(kernel: &'a Kernel, driver: &DriverSlot, phase: Phase) {
        let schedule = &kernel.schedule;
        kernel.receive_mail();
        match phase {
            Phase::Fixed => schedule.begin_step(schedule.real()),
            Phase::Update => schedule.wake_stalled_fixed(),
            Phase::Late | Phase::EndOfFrame => {}
        }
        kernel.turns.set_real_phase(Some(phase));
        kernel.resume_limit.refill();
        let began = schedule.sequence.next();
        let is_observed = kernel.observer.is_on() || schedule.changes.is_noting();
        let is_watched = is_observed || schedule.history.is_on();
        let run = Self { kernel, phase, began, is_observed, is_watched };

        let flow = run.serve_real_queue(FirstBatch::Uncounted);
        let driver = driver.borrow().clone();
        if let Some(driver) = driver {
            driver.drive(&run, flow);
        }
        if phase == Phase::EndOfFrame {
            kernel.end_frame();
            // What the handlers have cancelled.
            kernel.resume_limit.refill();
            Runner(kernel).unwind_cancelled(schedule.sequence.next());
        }
    }

    pub fn kernel(&self) -> &'a Kernel {
        self.kernel
    }

    pub fn real_phase(&self) -> Phase {
        self.phase
    }

    fn schedule(&self) -> &'a Schedule {
        &self.kernel.schedule
    }

    pub fn serve_real_queue(&self, first: FirstBatch) -> ControlFlow<Runaway> {
        let timeline = self.schedule().real();
        Batches { run: self, timeline, phase: self.phase, batch: first, after_turn: None }
            .serve_all()
    }

    /// Serves one queue of another timeline, and calls `after_turn` with each fiber that has one.
    pub fn serve(
        &self,
        timeline: &Timeline,
        phase: Phase,
        first: FirstBatch,
        after_turn: &dyn Fn(FiberRef<'_>),
    ) -> ControlFlow<Runaway> {
        self.kernel.turns.set_phase(phase);
        let after_turn = Some(after_turn);
        let flow = Batches { run: self, timeline, phase, batch: first, after_turn }.serve_all();
        self.kernel.turns.set_phase(self.phase);
        flow
    }

    #[inline]
    fn unwind_cancelled(&self) -> ControlFlow<Runaway> {
        let has_changed = self.schedule().notices.has_any();
        match has_changed.then(|| Runner(self.kernel).unwind_cancelled(self.began)).flatten() {
            Some(next) => self.report_runaway(&next),
            None => Continue(()),
        }
    }

    #[cold]
    fn report_runaway(&self, next: &Fiber) -> ControlFlow<Runaway> {
        self.kernel.report(next, self.kernel.resume_limit.error(next));
        Break(Runaway)
    }
}

/// The batches of one phase on one timeline.
struct Batches<'a> {
    run: &'a Run<'a>,
    timeline: &'a Timeline,
    phase: Phase,
    /// Only the first can be uncounted.
    batch: FirstBatch,
    after_turn: Option<&'a dyn Fn(FiberRef<'_>)>,
}

impl Batches<'_> {
    fn queue(&self) -> &Queue {
        self.timeline.queue(self.phase)
    }

    fn serve_all(mut self) -> ControlFlow<Runaway> {
        // What cancelled fibers wake was not ready at the start, so they come after this look.
        if self.batch == FirstBatch::Counted || !self.queue().has_ready() {
            self.batch = FirstBatch::Counted;
            self.run.unwind_cancelled()?;
        }
        while self.queue().has_ready() {
            self.serve_next()?;
            self.batch = FirstBatch::Counted;
        }
        Continue(())
    }

    fn serve_next(&self) -> ControlFlow<Runaway> {
        let (mut batch, mut ahead) = self.queue().take_batch();
        let flow = self.serve(&mut batch, &mut ahead);
        ahead.reverse();
        self.queue().give_back(batch, ahead);
        flow
    }

    /// `ahead` has the entries that go before the rest of the batch, the first of them last.
    fn serve(&self, batch: &mut Batch, ahead: &mut Vec<Entry>) -> ControlFlow<Runaway> {
        let schedule = self.run.schedule();
        let is_uncounted = self.batch == FirstBatch::Uncounted;
        let may_be_plain = is_uncounted && self.after_turn.is_none() && !self.run.is_observed;
        loop {
            if may_be_plain && ahead.is_empty() {
                plain::take_turns(self.run.kernel, batch, self.timeline, self.phase);
            }
            if schedule.notices.has_any() {
                self.run.unwind_cancelled()?;
                if let Some(first) = schedule.take_first() {
                    self.give_turn(&first);
                    continue;
                }
            }
            lookahead::fetch_for_turns(batch.upcoming().get(1..).unwrap_or_default());
            let Some(entry) = ahead.pop().or_else(|| batch.take_next()) else {
                return Continue(());
            };
            if !entry.is_current() {
                continue;
            }
            if schedule.timing.is_paused(entry.clocks()) {
                schedule.hold(entry.with_tag(()), self.phase);
                continue;
            }
            if entry.flags().intersects(Flags::RIVALLED | Flags::OWNS_ARMS | Flags::HAS_LOOKOUT)
                && schedule.put_others_ahead(&entry, self.queue(), self.phase, ahead)
            {
                continue;
            }
            if !is_uncounted && !self.run.kernel.resume_limit.spend(&entry) {
                ahead.push(entry.clone());
                return self.run.report_runaway(&entry.with_tag(()));
            }
            self.give_turn(&entry.with_tag(()));
        }
    }

    #[inline(always)]
    fn give_turn(&self, fiber: &Fiber) {
        let kernel = self.run.kernel;
        let runner = Runner(kernel);
        if self.run.is_watched {
            kernel.schedule.history.replace_actor(Some(fiber.id()));
            runner.take_watched_turn(fiber, self.phase);
            kernel.schedule.history.replace_actor(None);
        } else {
            runner.take_turn(fiber, self.phase);
        }
        if let Some(after_turn) = self.after_turn {
            after_turn(FiberRef { kernel, fiber });
        }
    }
}
