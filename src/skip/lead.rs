//! Where a scene's timeline is, and how far it may go.
//!
//! It follows the real frames at a distance, its *lead*. In each real run of a phase, it catches
//! up to the same phase of the frame that is `lead` ahead. To hurry is to raise the lead. Nothing
//! lowers it, so the timeline never stands still while the game goes on.

use std::cell::Cell;
use std::cmp::Ordering;

use crate::scheduler::{Kernel, Phase, Run, Timeline};
use crate::time::{Clock, FrameLength};

#[derive(Clone)]
pub(super) struct Lead {
    frames: Cell<u64>,
    /// The phase that began last on the timeline. A frame begins at `Fixed`, closed.
    phase: Cell<Phase>,
    is_open: Cell<bool>,
}

impl Lead {
    /// For a timeline that is just where the real one is.
    pub fn none(kernel: &Kernel) -> Self {
        // Before the first tick, as after any other, no phase of the frame is left to run.
        let has_ticked = kernel.real_clocks().now(Clock::Frames) > 0;
        let first = if has_ticked { Phase::Fixed } else { Phase::EndOfFrame };
        let (phase, is_open) = kernel.last_real_phase().unwrap_or((first, false));
        Self { frames: Cell::new(0), phase: Cell::new(phase), is_open: Cell::new(is_open) }
    }

    #[cfg(feature = "save")]
    pub fn copy_from(&self, other: &Self) {
        self.frames.set(other.frames.get());
        self.phase.set(other.phase.get());
        self.is_open.set(other.is_open.get());
    }

    pub fn raise(&self, frames: u64) {
        self.frames.update(|lead| lead.saturating_add(frames));
    }

    pub fn close_phase(&self) {
        self.is_open.set(false);
    }

    /// Whether the timeline is exactly as far as it may be.
    pub fn has_arrived(&self, timeline: &Timeline, run: &Run<'_>) -> bool {
        self.compare(timeline, run) == Ordering::Equal
    }

    fn compare(&self, timeline: &Timeline, run: &Run<'_>) -> Ordering {
        let real_frame = run.kernel().real_clocks().now(Clock::Frames);
        let target = (real_frame.saturating_add(self.frames.get()), run.real_phase() as u8);
        (timeline.clocks().now(Clock::Frames), self.phase.get() as u8).cmp(&target)
    }

    /// The phase that is open, or else the next if it is not too early for that.
    pub fn open_phase(
        &self,
        timeline: &Timeline,
        run: &Run<'_>,
        next_length: impl Fn() -> FrameLength,
    ) -> Option<Phase> {
        loop {
            let phase = self.phase.get();
            let next = match (self.compare(timeline, run), phase) {
                // The host has run the phases out of their order.
                (Ordering::Greater, _) => return None,
                _ if self.is_open.get() => phase,
                (_, Phase::Fixed) if timeline.clocks().steps_left() > 0 => {
                    run.kernel().begin_step_on(timeline);
                    phase
                }
                (Ordering::Equal, Phase::Fixed) => return None,
                (Ordering::Equal, _) => phase,
                (Ordering::Less, Phase::Fixed) => Phase::Update,
                (Ordering::Less, Phase::Update) => Phase::Late,
                (Ordering::Less, Phase::Late) => Phase::EndOfFrame,
                (Ordering::Less, Phase::EndOfFrame) => {
                    run.kernel().begin_frame_on(timeline, next_length());
                    timeline.clocks().take_steps();
                    self.phase.set(Phase::Fixed);
                    continue;
                }
            };
            self.phase.set(next);
            self.is_open.set(true);
            return Some(next);
        }
    }
}
