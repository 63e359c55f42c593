//! The kinds of wait.

/// The kind of wait that a fiber began last.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reason {
    #[default]
    Start,
    Frame,
    Frames,
    Time,
    RealTime,
    Ever,
    Phase,
    /// The same, but a `Prompt` can end it sooner.
    Standby,
    Condition,
    EachFrame,
    Tween,
    Budget,
    /// A `Wait`: the only kind that a waker can end. It describes itself.
    Wait,
}

impl Reason {
    /// Completes "waits for ..." in a snapshot.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Start => "its start",
            Self::Frame => "the next frame",
            Self::Frames => "frames",
            Self::Time => "time",
            Self::RealTime => "real time",
            Self::Ever => "ever",
            Self::Phase | Self::Standby => "a phase",
            Self::Condition => "a condition",
            Self::EachFrame => "`each_frame`",
            Self::Tween => "a tween",
            Self::Budget => "the next frame's budget",
            Self::Wait => "a wait",
        }
    }

    /// Whether its fiber is listed for each frame, and takes any turn as that frame.
    pub fn is_for_a_frame(self) -> bool {
        matches!(self, Self::Frame | Self::Condition | Self::EachFrame | Self::Tween | Self::Budget)
    }

    /// Whether its fiber is in no queue until something wakes it.
    pub fn parks(self) -> bool {
        matches!(self, Self::Frames | Self::Time | Self::RealTime | Self::Ever | Self::Wait)
    }

    /// Whether a skip leaves it to take its time, unless something else hurries the frames.
    pub fn is_polling(self) -> bool {
        matches!(
            self,
            Self::Phase | Self::Standby | Self::Condition | Self::EachFrame | Self::Budget
        )
    }

    /// Whether only a real frame can end it, even in a skipped region.
    pub fn needs_real_frame(self) -> bool {
        self == Self::Budget
    }
}
