//! Versions 1 and 2 of what is inside a [`Save`](crate::save::Save): these items, each in postcard's wire
//! format.
//!
//! ```text
//!  Header, RecentFrames, Group ..., (Script, section) ...
//!  section = Record ..., End
//! ```
//!
//! A section follows each record that is `Open`, and payloads follow one that counts them. Version
//! 1 has no `RecentFrames`.
//!
//! Players keep their saves for ever. So never reorder, remove or change a field or a variant
//! here. A new variant goes last, and raises the version.

use serde::{Deserialize, Serialize};

use crate::save::journal::{self, ForkKind};
use crate::scheduler::{self, place};
use crate::{skip, time};

#[derive(Serialize, Deserialize)]
pub(in crate::save) struct Header {
    pub next_id: u64,
    /// Two readings, lowest byte first, so that a save does not grow with the game's age.
    pub step_position: [[u8; 8]; 2],
    pub groups: u64,
    pub scripts: u64,
}

/// The real and the game length of the last frame, and of the one before it. A skip imagines
/// frames like them.
#[derive(Serialize, Deserialize)]
pub(super) struct RecentFrames(pub [[[u8; 8]; 2]; 2]);

/// Groups are numbered from 1, in the order written. The root is 0.
#[derive(Serialize, Deserialize)]
pub(in crate::save) struct Group<'a> {
    pub parent: u64,
    pub name: &'a str,
    /// How many groups in its parent have the same name, and come before it: first those that the
    /// game holds, and then the rest, each by age.
    pub namesakes: u64,
    pub scale: f64,
    pub kind: GroupKind,
}

/// Version 1 has only the first two.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::save) enum GroupKind {
    Scaled,
    Unscaled,
    /// It belongs to something in the world, such as an entity.
    Owned {
        is_unscaled: bool,
        owner: u64,
    },
}

impl GroupKind {
    pub fn new(is_unscaled: bool, owner: Option<u64>) -> Self {
        match owner {
            Some(owner) => Self::Owned { is_unscaled, owner },
            None if is_unscaled => Self::Unscaled,
            None => Self::Scaled,
        }
    }

    pub fn is_unscaled(self) -> bool {
        matches!(self, Self::Unscaled | Self::Owned { is_unscaled: true, .. })
    }

    pub fn owner(self) -> Option<u64> {
        let Self::Owned { owner, .. } = self else { return None };
        Some(owner)
    }
}

#[derive(Serialize, Deserialize)]
pub(in crate::save) struct Script<'a> {
    pub id: u64,
    pub name: &'a str,
    pub argument: &'a [u8],
    pub group: u64,
    pub home: Phase,
    pub stack_size: Option<u64>,
    /// If it carries time: what its clocks read, in the order of `Clock`.
    pub carried_clocks: Option<[u64; 5]>,
    /// If it has not had its first turn.
    pub start: Option<NextTurn>,
    /// Its rank among the fibers that are to be unwound, if it is one.
    pub cancelled: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Item<'a> {
    End,
    Record {
        arm: u32,
        #[serde(borrow)]
        part: Part<'a>,
        /// The next turn of the fiber that is suspended in it, and what is left of its wait.
        pending: Option<(NextTurn, i64)>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Part<'a> {
    Finished {
        name: &'a [u8],
        value: &'a [u8],
    },
    /// Only in version 1.
    Step {
        name: &'a [u8],
    },
    /// Only in version 1.
    Event {
        name: &'a [u8],
        payload: Option<&'a [u8]>,
    },
    Open {
        name: &'a [u8],
        state: Option<&'a [u8]>,
    },
    Waits {
        kind: Wait,
        length: u64,
        finished: u64,
    },
    /// Only in version 1.
    Fork {
        kind: Fork,
        left: u32,
        finished: [bool; 2],
    },
    /// Only in version 1.
    Skippable {
        is_skipped: bool,
        is_finished: bool,
    },
    // Version 2 adds the rest.
    Unfinished {
        name: &'a [u8],
        activity: Activity,
    },
    Events {
        name: &'a [u8],
        is_paused: bool,
        payloads: u32,
    },
    Inbox {
        name: &'a [u8],
        age: u64,
        payloads: u32,
    },
    /// Its arms have the next numbers in the section. Each has a byte, which is 1 if it has returned.
    NamedFork {
        name: &'a [u8],
        kind: Fork,
        finished: &'a [u8],
    },
    Region {
        age: u64,
        mode: SkipMode,
        scene: Option<Scene>,
    },
    /// Of an arm that carries time, in the order of `Clock`.
    Clocks([u64; 5]),
    /// Like `Finished`, for a part that catches up, or a section that had one inside it.
    CaughtUp {
        name: &'a [u8],
        value: &'a [u8],
    },
    /// Firings that the arms of a fork have passed to this arm, their caller. They are of the
    /// emitter that the next record's part waited on.
    Passed {
        is_paused: bool,
        payloads: u32,
    },
}

/// The timeline of a region that is being skipped.
#[derive(Serialize, Deserialize)]
pub(super) struct Scene {
    pub step_position: [u64; 2],
    pub allowance: f64,
    pub has_restarted_clocks: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Wait {
    Frames,
    Seconds,
    RealSeconds,
    Tween,
    /// Only in version 1.
    Condition,
    /// Only in version 1. Its length is the script's id.
    Script,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::save) struct NextTurn {
    home: Phase,
    queued: Queued,
    age: u64,
    leftover: Option<(Clock, i64)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Queued {
    No,
    NextFrame(Phase),
    Due(Phase),
    Woken(Phase),
    Held(Phase, bool),
}

/// An enum of the format, and its conversions from and to one that is free to change.
macro_rules! stored_as {
    ($($stored:ident for $live:ty { $($variant:ident),+ })+) => {$(
        #[derive(Clone, Copy, Serialize, Deserialize)]
        pub(in crate::save) enum $stored { $($variant),+ }

        impl From<$live> for $stored {
            fn from(live: $live) -> Self {
                match live { $(<$live>::$variant => Self::$variant),+ }
            }
        }

        impl From<$stored> for $live {
            fn from(stored: $stored) -> Self {
                match stored { $($stored::$variant => Self::$variant),+ }
            }
        }
    )+};
}

stored_as! {
    Phase for scheduler::Phase { Fixed, Update, Late, EndOfFrame }
    Activity for journal::Activity { Step, Condition, EachFrame, Wait, Event, Inbox, Script }
    SkipMode for skip::SavedMode { Watched, Skipped, Held }
    Clock for time::Clock { Game, Real, Fixed, Frames, Steps }
    Fork for ForkKind { Race, All }
}

impl From<place::NextTurn> for NextTurn {
    fn from(place::NextTurn { home, queued, age, leftover }: place::NextTurn) -> Self {
        let queued = match queued {
            place::Queued::No => Queued::No,
            place::Queued::NextFrame(phase) => Queued::NextFrame(phase.into()),
            place::Queued::Due(phase) => Queued::Due(phase.into()),
            place::Queued::Woken(phase) => Queued::Woken(phase.into()),
            place::Queued::Held { phase, is_owed } => Queued::Held(phase.into(), is_owed),
        };
        let leftover = leftover.map(|(clock, late_by)| (clock.into(), late_by));
        Self { home: home.into(), queued, age, leftover }
    }
}

impl From<NextTurn> for place::NextTurn {
    fn from(NextTurn { home, queued, age, leftover }: NextTurn) -> Self {
        let queued = match queued {
            Queued::No => place::Queued::No,
            Queued::NextFrame(phase) => place::Queued::NextFrame(phase.into()),
            Queued::Due(phase) => place::Queued::Due(phase.into()),
            Queued::Woken(phase) => place::Queued::Woken(phase.into()),
            Queued::Held(phase, is_owed) => place::Queued::Held { phase: phase.into(), is_owed },
        };
        let leftover = leftover.map(|(clock, late_by)| (clock.into(), late_by));
        Self { home: home.into(), queued, age, leftover }
    }
}
