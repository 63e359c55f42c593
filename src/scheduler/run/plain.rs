//! Tight loops for the turns that need nothing special.
//!
//! A turn is *plain* if its fiber has no arms to put in order, no stop pending, and the same clocks
//! as the one before. If it ends in a wait for the next frame, its entry stays where it is.
//!
//! The loops check for a notice only after a turn, since nothing else can give one.

use std::hint::cold_path;

use super::lookahead;
use crate::scheduler::ids::ClocksId;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Again, Flags, Moment, Record, Request, Resume, Status};
use crate::scheduler::runner::Runner;
use crate::scheduler::schedule::{Batch, Entry, Served, Timeline};
use crate::switch::CoroutineResult;

/// This many callbacks in a row are worth a loop of their own.
const ROW_OF_CALLS: usize = 8;

/// Takes turns from the front of the batch for as long as they are plain. Nobody may be watching
/// them, and they do not count against the resume limit.
#[inline(always)]
pub(super) fn take_turns(kernel: &Kernel, batch: &mut Batch, timeline: &Timeline, phase: Phase) {
    let Some(first) = batch.upcoming().first() else { return };
    let clocks = first.clocks();
    let timing = &kernel.schedule.timing;
    if first.is_plain(clocks, phase) && first.is_current() && !timing.is_paused(clocks) {
        let waiting = Status::NextFrame(phase, timeline.stamp(phase));
        let history = &kernel.schedule.history;
        if history.is_on() {
            PlainTurns::<true> { kernel, clocks, phase, waiting }.take(batch);
            history.replace_actor(None);
        } else {
            PlainTurns::<false> { kernel, clocks, phase, waiting }.take(batch);
        }
    }
}

/// What the turns of one stretch share. There is a copy of the loops for when the history is on.
struct PlainTurns<'a, const HAS_HISTORY: bool> {
    kernel: &'a Kernel,
    clocks: ClocksId,
    phase: Phase,
    /// The status of a fiber that is kept.
    waiting: Status,
}

impl<const HAS_HISTORY: bool> PlainTurns<'_, HAS_HISTORY> {
    #[inline(never)]
    fn take(&self, batch: &mut Batch) {
        let moment = self.kernel.schedule.timing.moment(&batch.upcoming()[0]);
        while !self.has_notice() {
            let mut is_at_row_of_calls = false;
            let has_spent_one = batch.serve_while_kept(|entry, later| {
                let fiber: &Record = entry;
                if !self.admits(entry) {
                    cold_path();
                    return Served::NotYet;
                }
                lookahead::fetch_for_turns(later);
                if !fiber.callback.is_set() {
                    self.switch(entry, fiber)
                } else if is_row_of_calls(later) {
                    is_at_row_of_calls = true;
                    Served::NotYet
                } else {
                    self.call(entry, fiber, &moment)
                }
            });
            if is_at_row_of_calls {
                self.take_calls(batch, &moment);
            } else if !has_spent_one {
                return;
            }
        }
    }

    /// Goes on for as long as the turns are calls of callbacks, which need no stack fetched.
    #[inline(never)]
    fn take_calls(&self, batch: &mut Batch, moment: &Moment) {
        let is_large = batch.upcoming()[0].callback.is_large();
        let mut serve = |entry: &Entry, later: &[Entry]| {
            let fiber: &Record = entry;
            if !self.admits(entry) || !fiber.callback.is_set() {
                cold_path();
                return Served::NotYet;
            }
            lookahead::fetch_for_calls(later, is_large);
            self.call(entry, fiber, moment)
        };
        while batch.serve_while_kept(&mut serve) && !self.has_notice() {}
        lookahead::catch_up(batch.upcoming());
    }

    #[inline(always)]
    fn admits(&self, entry: &Entry) -> bool {
        entry.is_current() && !entry.stops.any() && entry.is_plain(self.clocks, self.phase)
    }

    #[inline(always)]
    fn name_actor(&self, entry: &Entry) {
        if HAS_HISTORY {
            self.kernel.schedule.history.replace_actor(Some(entry.id()));
        }
    }

    #[inline(always)]
    fn has_notice(&self) -> bool {
        self.kernel.schedule.notices.has_any()
    }

    /// `fiber` is the entry's record, which is not worked out again after the turn.
    #[inline(always)]
    fn switch(&self, entry: &Entry, fiber: &Record) -> Served {
        let runner = Runner(self.kernel);
        self.name_actor(entry);
        fiber.status.run();
        match runner.switch(fiber, Resume::Run) {
            CoroutineResult::Yield(Request::ListForNextFrame)
                if fiber.home() == self.phase
                    && !fiber.flags().contains(Flags::HAS_CURSORS)
                    && !self.has_notice() =>
            {
                self.keep(fiber)
            }
            result => {
                cold_path();
                runner.after_switch(&entry.clone().with_tag(()), result);
                Served::Spent
            }
        }
    }

    #[inline(always)]
    fn call(&self, entry: &Entry, fiber: &Record, moment: &Moment) -> Served {
        self.name_actor(entry);
        match Runner::call(fiber, moment) {
            Ok(Again::NextFrame) if !fiber.stops.any() && !self.has_notice() => self.keep(fiber),
            result => {
                cold_path();
                Runner(self.kernel).after_call(&entry.clone().with_tag(()), result);
                Served::Spent
            }
        }
    }

    #[inline(always)]
    fn keep(&self, fiber: &Record) -> Served {
        self.kernel.schedule.keep_for_next_frame(fiber, &self.waiting)
    }
}

#[inline]
fn is_row_of_calls(upcoming: &[Entry]) -> bool {
    upcoming.get(..ROW_OF_CALLS).is_some_and(|row| row.iter().all(|it| it.callback.is_set()))
}
