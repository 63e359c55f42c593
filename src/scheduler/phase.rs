//! The parts of a frame.

use crate::time::Clock;

/// A part of the frame. They run in the order listed.
///
/// Each fiber has a home phase, where its waits resume. Phases are the only way
/// to put one behaviour before another on every frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Zero or more steps of a fixed length, for physics. A fiber that lives
    /// here counts steps as its frames, and seconds on the fixed clock.
    Fixed,
    /// Once a frame, for most gameplay.
    #[default]
    Update,
    /// After `Update`, for what follows other things, such as a camera.
    Late,
    /// Last. Failures that nobody has received are reported when it ends.
    EndOfFrame,
}

impl Phase {
    pub(crate) const ONCE_A_FRAME: [Self; 3] = [Self::Update, Self::Late, Self::EndOfFrame];

    #[inline]
    pub(crate) fn time_clock(self) -> Clock {
        if self == Self::Fixed { Clock::Fixed } else { Clock::Game }
    }

    #[inline]
    pub(crate) fn frame_clock(self) -> Clock {
        if self == Self::Fixed { Clock::Steps } else { Clock::Frames }
    }
}
