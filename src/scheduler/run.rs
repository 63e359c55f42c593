//! The run loop.

use std::thread::panicking;

use super::core::{Core, FiberRef, Lane};
use super::phase::Phase;
use super::record::{Flags, State};
use crate::collections::Index;
use crate::error::Error;
use crate::label::Label;
use crate::switch::CoroutineResult;

/// How many turns ahead the loop prefetches.
const LOOKAHEAD: usize = 8;
/// How many of its last turns a runaway phase names.
const SUSPECTS: usize = 32;

/// Marks a phase as running, until it ends or the error handler panics.
struct Running<'a>(&'a Core);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.phase.set(None);
    }
}

impl Core {
    /// Runs one phase. The world must be lent.
    pub(super) fn run(&self, phase: Phase) {
        match phase {
            Phase::Fixed => self.begin_step(),
            _ => self.take_in(),
        }
        self.phase.set(Some(phase));
        let _running = Running(self);
        self.run_by_cleanup.set(panicking());
        self.arm_epoch.update(|epoch| epoch + 1);
        self.run_queue(phase);
        if phase == Phase::EndOfFrame {
            self.report_at_end_of_frame();
            self.unwind_doomed(self.next_id(), &mut self.resume_limit.get());
        }
    }

    fn run_queue(&self, phase: Phase) {
        let lane = self.lane(phase);
        lane.skipped.begin_run();
        let (first_id, observed) = (self.next_id(), self.is_observed());
        let mut allowance = lane.ready.borrow().len().saturating_add(self.resume_limit.get());
        let mut suspects = Vec::new();
        loop {
            let doomed = !self.doomed.borrow().is_empty();
            if doomed && !self.unwind_doomed(first_id, &mut allowance) {
                let next = self.doomed.borrow()[0].index;
                return self.fiber(next).report_runaway(&suspects);
            }
            let Some((index, serial)) = self.pop(lane) else {
                if self.release_skipped(phase) {
                    continue;
                }
                return;
            };
            let fiber = self.fiber(index);
            if fiber.record.serial.get() != serial {
                continue;
            }
            if fiber.record.flags.any(Flags::PAUSED | Flags::IS_ARM | Flags::HAS_ARMS)
                && fiber.gives_up_turn(phase)
            {
                continue;
            }
            if allowance <= SUSPECTS {
                if allowance == 0 {
                    lane.ready.borrow_mut().push_front(fiber.entry(fiber.record.stack()));
                    return fiber.report_runaway(&suspects);
                }
                // A short queue with a low limit gets here in an ordinary frame.
                suspects.extend((allowance <= self.resume_limit.get()).then(|| fiber.label()));
            }
            allowance -= 1;
            if observed {
                fiber.observe_turn();
            } else {
                fiber.take_turn();
            }
        }
    }

    #[inline(always)]
    fn pop(&self, lane: &Lane) -> Option<(Index, u32)> {
        let mut ready = lane.ready.borrow_mut();
        if let Some(later) = ready.get(LOOKAHEAD) {
            later.prefetch();
        }
        ready.pop_front().map(|entry| (entry.index, entry.serial))
    }
}

impl FiberRef<'_> {
    #[inline(always)]
    pub(super) fn take_turn(self) {
        if !self.record.flags.any(Flags::STEPS) || self.take_step() {
            self.resume();
        }
    }

    #[inline(always)]
    fn resume(self) {
        self.core.resumes.update(|resumes| resumes + 1);
        self.record.state.set(State::Running);
        self.switch();
    }

    /// Enters the fiber's stack, and comes back when it suspends or ends.
    #[inline(always)]
    pub(super) fn switch(self) {
        let mut coroutine = self.record.coroutine.borrow_mut();
        let result = coroutine.as_mut().expect("the fiber is alive").resume(());
        if let CoroutineResult::Return(outcome) = result {
            *coroutine = None;
            drop(coroutine);
            self.finish(outcome);
        }
    }

    /// Resumes the fiber from outside the queue: to start an arm, or to unwind.
    pub(super) fn resume_out_of_turn(self) {
        let outer = self.core.run_by_cleanup.replace(panicking());
        self.in_span(|| self.resume());
        self.core.run_by_cleanup.set(outer);
    }

    #[inline(never)]
    fn gives_up_turn(self, phase: Phase) -> bool {
        if !self.record.flags.any(Flags::PAUSED) {
            return self.yields_to_earlier_arms(phase);
        }
        self.record.held_at.set(self.core.next_id());
        // A pause that cuts a frame short owes the rest of that frame its turns.
        let frames = phase.frame_clock();
        let pace = self.core.pace(self.record.group.get(), frames);
        let owed = pace.last_rate(self.core.clocks.now(frames)) > 0.0;
        self.record.state.update(|state| match state {
            State::Framed(phase) if !owed => State::HeldFramed(phase),
            _ => State::HeldReady(phase),
        });
        true
    }

    #[cold]
    fn report_runaway(self, suspects: &[Label]) {
        let mut involved: Vec<_> = suspects.iter().map(Label::to_string).collect();
        involved.push(self.label().to_string());
        involved.sort();
        involved.dedup();
        self.report(Error::Limit(format!(
            "one phase made {} more resumes than were ready at its start, so the rest carry over. \
             Involved: {}. Put a frame wait in the loop, or raise the limit with \
             `Scheduler::set_resume_limit`",
            self.core.resume_limit.get(),
            involved.join("; "),
        )));
    }
}
