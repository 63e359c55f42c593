//! Waits for frames, seconds and phases.

use std::fmt::Debug;

use super::protocol::{Wait, Waiting};
use crate::scheduler::{Cx, FiberRef, Phase, Reason};
use crate::time::{Clock, NEVER, Nanos, Seconds, Span, wait_length};

/// A length on one of a fiber's clocks.
#[derive(Clone, Copy)]
pub(crate) enum Timed {
    Frames(u64),
    Game(Nanos),
    Real(Nanos),
}

impl Timed {
    #[inline]
    #[track_caller]
    pub fn frames(count: impl TryInto<u64> + Copy + Debug) -> Self {
        match count.try_into() {
            Ok(count) => Self::Frames(count),
            Err(_) => panic!("cannot wait for {count:?} frames: the count must be zero or more"),
        }
    }

    /// The clock and the length on it. No time at all still takes a frame.
    #[inline]
    pub fn resolve(self, home: Phase) -> (Clock, u64) {
        match self {
            Self::Frames(count) => (home.frame_clock(), count),
            Self::Game(0) | Self::Real(0) => (home.frame_clock(), 1),
            Self::Game(nanos) => (home.time_clock(), nanos),
            Self::Real(nanos) => (Clock::Real, nanos),
        }
    }

    #[inline]
    pub fn span(self, fiber: FiberRef<'_>) -> Span {
        let (clock, length) = self.resolve(fiber.home());
        fiber.begin_span(clock, length)
    }

    #[inline]
    pub fn reason(self) -> Reason {
        match self {
            Self::Frames(NEVER) | Self::Game(NEVER) | Self::Real(NEVER) => Reason::Ever,
            Self::Frames(_) => Reason::Frames,
            Self::Game(_) => Reason::Time,
            Self::Real(_) => Reason::RealTime,
        }
    }
}

impl<W> Wait<W> for Timed {
    type Output = ();

    #[inline]
    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<()> {
        let mut span = None;
        move |waiting| {
            let span = *span.get_or_insert_with(|| self.span(waiting.fiber));
            waiting.reached(span.end()).then(|| waiting.fiber.end_span(span))
        }
    }

    fn describe(&self) -> &'static str {
        self.reason().describe()
    }
}

/// The wait of [`Cx::wait_frames`], as a value.
#[track_caller]
pub fn frames<W>(count: impl TryInto<u64> + Copy + Debug) -> impl Wait<W, Output = ()> {
    Timed::frames(count)
}

/// The wait of [`Cx::wait_seconds`], as a value.
#[track_caller]
pub fn seconds<W>(length: impl Seconds) -> impl Wait<W, Output = ()> {
    Timed::Game(wait_length(length))
}

/// The wait of [`Cx::wait_realtime`], as a value.
#[track_caller]
pub fn realtime<W>(length: impl Seconds) -> impl Wait<W, Output = ()> {
    Timed::Real(wait_length(length))
}

/// A wait that only cancellation or a timeout ends. It costs a frame nothing.
pub fn forever<W>() -> impl Wait<W, Output = ()> {
    Timed::Game(NEVER)
}

impl<W> Cx<'_, W> {
    /// Waits for the next frame: the next step, if the fiber's home is
    /// [`Phase::Fixed`]. Fibers that do so keep their order.
    #[inline(always)]
    #[track_caller]
    pub fn next_frame(&mut self) {
        self.current.next_frame(Reason::Frame);
    }

    /// Called in frame `k`, returns in frame `k + count`. Any integer type will do.
    ///
    /// # Panics
    ///
    /// If `count` is negative.
    #[inline]
    #[track_caller]
    pub fn wait_frames(&mut self, count: impl TryInto<u64> + Copy + Debug) {
        self.wait_timed(Timed::frames(count));
    }

    /// Waits for game time, which obeys time scales.
    ///
    /// It returns in the first later frame that comes within a millionth of the
    /// length (1 ms at most), so one second is 60 frames however 1/60 was
    /// rounded. Zero or less means the next frame, and infinity means never.
    ///
    /// Each wait rounds up to a frame, so a loop of them drifts, unless the
    /// fiber [carries time](crate::Options::carry_time). An [`interval`](Self::interval)
    /// never does.
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[inline]
    #[track_caller]
    pub fn wait_seconds(&mut self, length: impl Seconds) {
        self.wait_timed(Timed::Game(wait_length(length)));
    }

    /// Like [`wait_seconds`](Self::wait_seconds), but no time scale applies.
    /// Pausing the fiber's group does stop it.
    #[inline]
    #[track_caller]
    pub fn wait_realtime(&mut self, length: impl Seconds) {
        self.wait_timed(Timed::Real(wait_length(length)));
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait_timed(&mut self, wait: Timed) {
        match wait {
            Timed::Frames(0) => self.current.wait_for_nothing(),
            Timed::Frames(1) | Timed::Game(0) | Timed::Real(0) => self.next_frame(),
            _ => {
                self.current.begin(wait.reason());
                self.current.sleep_through(wait.span(self.fiber()));
            }
        }
    }

    /// Resumes in the next run of `phase`, once. Later waits resume in the
    /// fiber's home phase, and it keeps its home's clock and [`delta`](Self::delta).
    /// For a physics loop, use [`move_to`](Self::move_to).
    #[track_caller]
    pub fn wait_phase(&mut self, phase: Phase) {
        self.current.wait_for_phase(phase);
    }

    /// Makes `phase` the fiber's home, and waits for it unless it is running.
    #[track_caller]
    pub fn move_to(&mut self, phase: Phase) {
        let elsewhere = self.phase() != phase;
        self.current.set_home(phase);
        if elsewhere {
            self.wait_phase(phase);
        }
    }
}
