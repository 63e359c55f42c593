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
    Condition,
    EachFrame,
    EachFrameFor,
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
            Self::Phase => "a phase",
            Self::Condition => "a condition",
            Self::EachFrame | Self::EachFrameFor => "`each_frame`",
            Self::Tween => "a tween",
            Self::Budget => "the next frame's budget",
            Self::Wait => "a wait",
        }
    }

    /// Whether its fiber is listed for each frame, and takes any turn as that frame.
    pub fn is_for_a_frame(self) -> bool {
        matches!(
            self,
            Self::Frame
                | Self::Condition
                | Self::EachFrame
                | Self::EachFrameFor
                | Self::Tween
                | Self::Budget
        )
    }

    /// Whether its fiber is in no queue until something wakes it.
    pub fn parks(self) -> bool {
        matches!(self, Self::Frames | Self::Time | Self::RealTime | Self::Ever | Self::Wait)
    }
}
