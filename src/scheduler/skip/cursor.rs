//! Where an imagined timeline is, and how far it may go.
//!
//! It follows the real frames at a distance, its *lead*. In each real run of a
//! phase, it catches up to the same phase of the frame that is `lead` ahead. To
//! hurry is to raise the lead. To lower it makes the timeline stand until real
//! time has caught up.

use std::cell::Cell;
use std::cmp::Ordering;

use crate::scheduler::phase::Phase;
use crate::scheduler::schedule::{Schedule, Timeline};
use crate::time::{Clock, FrameLength};

/// The run of a phase that began last. A frame begins at `Fixed`, closed.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub phase: Phase,
    pub is_open: bool,
}

/// Before the first frame.
impl Default for Position {
    fn default() -> Self {
        Self { phase: Phase::EndOfFrame, is_open: false }
    }
}

pub(super) struct Cursor {
    position: Cell<Position>,
    lead: Cell<u64>,
}

impl Cursor {
    pub fn new(position: Position) -> Self {
        Self { position: position.into(), lead: Cell::new(0) }
    }

    pub fn lead(&self) -> u64 {
        self.lead.get()
    }

    pub fn set_lead(&self, lead: u64) {
        self.lead.set(lead);
    }

    pub fn close(&self) {
        self.position.update(|position| Position { is_open: false, ..position });
    }

    /// Whether the timeline is behind where it may be, there, or ahead.
    pub fn compare(&self, timeline: &Timeline, real: Phase, schedule: &Schedule) -> Ordering {
        let frame = |timeline: &Timeline| timeline.clocks().now(Clock::Frames);
        let target = (frame(schedule.real()).saturating_add(self.lead()), real as u8);
        (frame(timeline), self.position.get().phase as u8).cmp(&target)
    }

    /// Opens the next run, unless one is open or it is too early. Gives its phase.
    pub fn open(
        &self,
        timeline: &Timeline,
        real: Phase,
        length: impl Fn() -> FrameLength,
        schedule: &Schedule,
    ) -> Option<Phase> {
        loop {
            let Position { phase, is_open } = self.position.get();
            let next = match (self.compare(timeline, real, schedule), phase) {
                (Ordering::Greater, _) => return None,
                _ if is_open => phase,
                (_, Phase::Fixed) if timeline.clocks().steps_left() > 0 => {
                    schedule.begin_step(timeline);
                    phase
                }
                (Ordering::Equal, Phase::Fixed) => return None,
                (Ordering::Equal, _) => phase,
                (Ordering::Less, Phase::Fixed) => Phase::Update,
                (Ordering::Less, Phase::Update) => Phase::Late,
                (Ordering::Less, Phase::Late) => Phase::EndOfFrame,
                (Ordering::Less, Phase::EndOfFrame) => {
                    schedule.begin_frame(timeline, length());
                    timeline.clocks().take_steps();
                    self.position.set(Position { phase: Phase::Fixed, is_open: false });
                    continue;
                }
            };
            self.position.set(Position { phase: next, is_open: true });
            return Some(next);
        }
    }
}
