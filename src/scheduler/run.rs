//! One run of a phase.
//!
//! The loop takes everything that is ready as a batch. Fibers that are woken
//! meanwhile make the next batch, and each of their turns counts against the
//! resume limit. When the real queue is empty, the skips have their turn.
//!
//! Most turns are *plain*: no arms, nothing pending, nobody watching, and the
//! same clocks as the turn before. A tight loop takes those, and leaves any other
//! entry to the general path.

use std::hint::cold_path;
use std::ops::ControlFlow::{self, Break, Continue};

use super::kernel::Kernel;
use super::observer::in_span;
use super::phase::Phase;
use super::record::{Again, Fiber, Flags, Record, Request, Resume};
use super::runner::Runner;
use super::schedule::{Batch, Entry, Queue, Schedule, Served, Timeline};
use super::skip::{Position, Skip};
use crate::switch::CoroutineResult;

/// How many turns ahead a record is fetched, and then the stack that it points to.
const RECORD_LOOKAHEAD: usize = 16;
const STACK_LOOKAHEAD: usize = 8;

/// Why a queue was left with fibers in it.
#[derive(PartialEq)]
enum Halt {
    /// The resume limit is spent, and that is reported.
    Runaway,
    /// A skip must wait for real time.
    Early,
}

pub(super) struct Run<'a> {
    kernel: &'a Kernel,
    /// The real phase.
    phase: Phase,
    /// When the run began, in the sequence.
    began: u64,
    is_observed: bool,
}

/// The run is over, even if an error handler panics.
impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.kernel.turns.set_real_phase(None);
    }
}

/// The phase as a whole.
impl<'a> Run<'a> {
    /// The world must be lent.
    pub fn phase(kernel: &'a Kernel, phase: Phase) {
        let schedule = &kernel.schedule;
        kernel.receive_mail();
        match phase {
            Phase::Fixed => schedule.begin_step(schedule.real()),
            Phase::Update => schedule.serve_without_steps(),
            Phase::Late | Phase::EndOfFrame => {}
        }
        kernel.turns.set_real_phase(Some(phase));
        kernel.skips.set_real_position(Position { phase, is_open: true });
        kernel.resume_limit.refill();
        let (began, is_observed) = (schedule.sequence.next(), kernel.observer.is_on());
        let run = Self { kernel, phase, began, is_observed };

        if run.empty_queue(None, phase, true).is_continue() && !kernel.skips.is_empty() {
            let _ = run.serve_skips();
        }
        let mut skip = None;
        while let Some(next) = kernel.skips.after(skip.as_deref()) {
            skip.insert(next).end_real_run(phase, schedule);
        }
        kernel.skips.set_real_position(Position { phase, is_open: false });
        if phase == Phase::EndOfFrame {
            kernel.end_frame();
            // What the handlers have cancelled.
            kernel.resume_limit.refill();
            Runner(kernel).unwind_cancelled(schedule.sequence.next());
        }
    }

    fn schedule(&self) -> &'a Schedule {
        &self.kernel.schedule
    }

    /// Serves each skip, and goes round again while one's fibers wake another's.
    #[cold]
    fn serve_skips(&self) -> ControlFlow<Halt> {
        let mut is_first_round = true;
        loop {
            let (mut previous, before) = (None, self.kernel.turns.number());
            while let Some(next) = self.kernel.skips.after(previous.as_deref()) {
                let skip = previous.insert(next);
                self.catch_up(skip, is_first_round)?;
                if skip.prepare_to_hurry(self.phase, self.schedule()) {
                    while skip.hurry(self.phase, self.schedule()) {
                        self.catch_up(skip, true)?;
                    }
                }
            }
            if self.kernel.turns.number() == before {
                return Continue(());
            }
            is_first_round = false;
        }
    }

    /// Runs a skip's phases for as far as its timeline may go. The last is not `is_free` to
    /// start with a free batch if it has had one already.
    fn catch_up(&self, skip: &Skip, is_free: bool) -> ControlFlow<Halt> {
        let schedule = self.schedule();
        while let Some(phase) = skip.open_run(self.phase, schedule) {
            let mut is_first = is_free || !skip.has_arrived(self.phase, schedule);
            while skip.timeline().queue(phase).has_ready() {
                self.kernel.turns.set_phase(phase);
                let flow = self.empty_queue(Some(skip), phase, std::mem::take(&mut is_first));
                self.kernel.turns.set_phase(self.phase);
                if flow == Break(Halt::Runaway) {
                    return flow;
                }
                // Fibers outside the scene answer it before it goes on.
                self.empty_queue(None, self.phase, false)?;
                if flow.is_break() {
                    return Continue(());
                }
            }
            if skip.has_arrived(self.phase, schedule) {
                break;
            }
            skip.close_run();
        }
        Continue(())
    }
}

/// One queue.
impl Run<'_> {
    /// Runs batches until none is left. The first `is_free` of the resume limit if its
    /// fibers were ready when the phase began.
    fn empty_queue(&self, skip: Option<&Skip>, phase: Phase, is_free: bool) -> ControlFlow<Halt> {
        let timeline = skip.map_or(self.schedule().real(), |skip| skip.timeline());
        let mut batches = Batches { run: self, skip, timeline, phase, is_free };
        // What cancelled fibers wake was not ready at the start, so they come after this look.
        batches.is_free &= batches.queue().has_ready();
        if !batches.is_free {
            self.unwind_cancelled()?;
        }
        while batches.queue().has_ready() {
            batches.serve_next()?;
            batches.is_free = false;
        }
        Continue(())
    }

    #[inline]
    fn unwind_cancelled(&self) -> ControlFlow<Halt> {
        let has_changed = self.schedule().notices.has_any();
        match has_changed.then(|| Runner(self.kernel).unwind_cancelled(self.began)).flatten() {
            Some(next) => self.report_runaway(&next),
            None => Continue(()),
        }
    }

    #[cold]
    fn report_runaway(&self, next: &Fiber) -> ControlFlow<Halt> {
        self.kernel.report(next, self.kernel.resume_limit.error(next));
        Break(Halt::Runaway)
    }
}

/// The batches of one phase on one timeline.
struct Batches<'a> {
    run: &'a Run<'a>,
    skip: Option<&'a Skip>,
    timeline: &'a Timeline,
    phase: Phase,
    is_free: bool,
}

impl Batches<'_> {
    fn queue(&self) -> &Queue {
        self.timeline.queue(self.phase)
    }

    fn serve_next(&self) -> ControlFlow<Halt> {
        let (mut batch, mut ahead) = self.queue().take_batch();
        let flow = self.serve(&mut batch, &mut ahead);
        ahead.reverse();
        self.queue().give_back(batch, ahead);
        flow
    }

    /// `ahead` has the entries that go before the rest of the batch, the first of them last.
    fn serve(&self, batch: &mut Batch, ahead: &mut Vec<Entry>) -> ControlFlow<Halt> {
        let (kernel, schedule) = (self.run.kernel, self.run.schedule());
        let may_be_plain = self.is_free && self.skip.is_none() && !self.run.is_observed;
        loop {
            if may_be_plain && ahead.is_empty() {
                self.take_plain_turns(batch);
            }
            self.run.unwind_cancelled()?;
            ahead.extend(schedule.take_first(self.queue(), self.phase));
            prefetch(batch.upcoming());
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
            if entry.flags().intersects(Flags::ARM | Flags::OWNS_ARMS)
                && schedule.put_earlier_arms_ahead(&entry, self.queue(), self.phase, ahead)
            {
                continue;
            }
            if self.skip.is_some_and(|skip| !skip.admit_turn(&entry, schedule)) {
                ahead.push(entry);
                return Break(Halt::Early);
            }
            if !self.is_free && !kernel.resume_limit.spend(&entry) {
                ahead.push(entry.clone());
                return self.run.report_runaway(&entry.with_tag(()));
            }
            self.take_turn(&entry.with_tag(()));
        }
    }

    fn take_turn(&self, fiber: &Fiber) {
        let (runner, population) = (Runner(self.run.kernel), self.timeline.population());
        let is_poll = fiber.reason().is_polling();
        match self.run.is_observed {
            true => runner.timed(fiber, || in_span(fiber, || runner.take_turn(fiber, self.phase))),
            false => runner.take_turn(fiber, self.phase),
        }
        if let Some(skip) = self.skip.filter(|_| is_poll && self.timeline.population() > population)
        {
            skip.note_new_fibers();
        }
    }

    /// Takes turns from the front for as long as they are plain.
    #[inline(never)]
    fn take_plain_turns(&self, batch: &mut Batch) {
        let (runner, schedule) = (Runner(self.run.kernel), self.run.schedule());
        let (phase, stamp) = (self.phase, self.timeline.stamp(self.phase));
        let Some(first) = batch.upcoming().first().filter(|it| it.is_current()) else { return };
        let clocks = first.clocks();
        if !first.is_plain(clocks, phase) || schedule.timing.is_paused(clocks) {
            return;
        }
        let moment = schedule.timing.moment(first);
        batch.serve_while(|upcoming| {
            let (entry, fiber): (_, &Record) = (&upcoming[0], &upcoming[0]);
            if !entry.is_current() || fiber.stops.any() || !fiber.is_plain(clocks, phase) {
                cold_path();
                return Served::NotYet;
            }
            if schedule.notices.has_any() {
                return Served::NotYet;
            }
            prefetch(upcoming);
            if fiber.callback.is_set() {
                match Runner::call(fiber, &moment) {
                    Ok(Again::NextFrame) if !fiber.stops.any() && !schedule.notices.has_any() => {
                        return schedule.keep_for_next_frame(fiber, phase, stamp);
                    }
                    result => runner.after_call(&entry.clone().with_tag(()), result),
                }
            } else {
                fiber.status.run();
                match runner.switch(fiber, Resume::Run) {
                    CoroutineResult::Yield(Request::ListForNextFrame)
                        if fiber.home() == phase
                            && !fiber.flags().contains(Flags::HAS_CURSORS)
                            && !schedule.notices.has_any() =>
                    {
                        return schedule.keep_for_next_frame(fiber, phase, stamp);
                    }
                    result => runner.after_switch(&entry.clone().with_tag(()), result),
                }
            }
            cold_path();
            Served::Spent
        });
    }
}

#[inline(always)]
fn prefetch(upcoming: &[Entry]) {
    if let Some(entry) = upcoming.get(RECORD_LOOKAHEAD) {
        entry.prefetch();
    }
    if let Some(entry) = upcoming.get(STACK_LOOKAHEAD) {
        entry.prefetch_stack();
    }
}
