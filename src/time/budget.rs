//! How much long-running work one frame may do.

use std::time::Duration;

use super::{Seconds, positive_length};
use crate::host::Instant;

/// How much work all callers of [`Cx::spend`](crate::Cx::spend) may do between
/// them in one frame. The default is 2 ms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(Allowance);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Allowance {
    Time(Duration),
    Work(u64),
}

impl Budget {
    /// A budget of wall time. It reads the system clock, so how far a fiber
    /// gets in a frame differs from run to run.
    ///
    /// # Panics
    ///
    /// Unless `length` is positive.
    #[track_caller]
    pub fn time(length: impl Seconds) -> Self {
        Self(Allowance::Time(Duration::from_nanos(positive_length(length, "a budget"))))
    }

    /// A budget in the units that are passed to `spend`: the same on every run.
    pub fn work(units: u64) -> Self {
        Self(Allowance::Work(units))
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::time(Duration::from_millis(2))
    }
}

/// What this frame has spent.
#[derive(Default)]
pub(crate) struct Meter {
    budget: Budget,
    time: Duration,
    work: u64,
    /// The turn that spent last, and when.
    last: Option<(u64, Instant)>,
}

impl Meter {
    pub fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    /// If this turn's time is being counted, counts it up to now and says so.
    #[inline]
    pub fn pause(&mut self, turn: u64) -> bool {
        let is_timing = self.last.is_some_and(|(last, _)| last == turn);
        if is_timing {
            self.spend(0, turn);
        }
        is_timing
    }

    pub fn reset(&mut self) {
        *self = Self { budget: self.budget, ..Self::default() };
    }

    /// Records some work and says whether the budget is spent. Time counts only
    /// between calls in one `turn`, so that other fibers' time is left out.
    #[inline]
    pub fn spend(&mut self, work: u64, turn: u64) -> bool {
        match self.budget.0 {
            Allowance::Work(allowed) => {
                self.work = self.work.saturating_add(work);
                self.work >= allowed
            }
            Allowance::Time(allowed) => {
                let now = Instant::now();
                let last = self.last.replace((turn, now));
                if let Some((_, then)) = last.filter(|&(last_turn, _)| last_turn == turn) {
                    self.time += now - then;
                }
                self.time >= allowed
            }
        }
    }
}
