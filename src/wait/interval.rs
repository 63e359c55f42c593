//! A beat that does not drift.

use super::protocol::{Wait, Waiting};
use crate::scheduler::Cx;
use crate::time::{Clock, Deadline, Nanos, Seconds, positive_length, slack};

/// A steady beat on the clock of the fiber that made it with [`Cx::interval`].
///
/// Beats fall at whole periods from the start, however late each is noticed.
/// `cx.wait_for(&mut interval)` gives the number of beats since the last wait:
/// missed beats are merged, never queued, and if any is due it returns at once.
///
/// ```
/// # fn poison(cx: &mut sinew::Cx<u64>) {
/// let mut pulse = cx.interval(0.125);
/// loop {
///     let beats = cx.wait_for(&mut pulse);
///     *cx.world() -= beats;
/// }
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Interval {
    clock: Clock,
    start: Nanos,
    period: Nanos,
    beats: u64,
}

impl Interval {
    /// When a beat falls, less the slack that any wait of that length has.
    fn deadline(&self, beat: u64) -> Deadline {
        let length = beat.saturating_mul(self.period);
        let mut deadline = Deadline::after(self.clock, self.start, length);
        // The slack of a long run must not swallow a short period.
        deadline.at = deadline.at.saturating_add(slack(length).saturating_sub(self.period / 16));
        deadline
    }
}

impl<W> Wait<W> for &mut Interval {
    type Output = u64;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<u64> {
        |waiting| {
            waiting.reached(self.deadline(self.beats + 1)).then(|| {
                let now = waiting.fiber.now(self.clock);
                let whole = now.saturating_sub(self.start) / self.period;
                let beats = whole + u64::from(self.deadline(whole + 1).at <= now);
                beats - std::mem::replace(&mut self.beats, beats)
            })
        }
    }

    fn describe(&self) -> &'static str {
        "an interval"
    }
}

impl<W> Cx<'_, W> {
    /// Starts a beat of game time. The first falls one period from now.
    ///
    /// # Panics
    ///
    /// Unless `period` is positive.
    #[track_caller]
    pub fn interval(&self, period: impl Seconds) -> Interval {
        let clock = self.fiber().home().time_clock();
        let period = positive_length(period, "the period of an interval");
        Interval { clock, start: self.fiber().now(clock), period, beats: 0 }
    }
}
