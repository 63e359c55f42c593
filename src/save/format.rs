//! Versions 1 and 2 of what is inside a [`Save`](super::Save): these items, each in postcard's wire
//! format. `arch-notes/saves.md` describes it.
//!
//! ```text
//!  Header, Group ..., (Script, section) ...
//!  section = Record ..., End        where a section follows each record that is Open
//! ```
//!
//! Players keep their saves for ever. So never reorder, remove or change a field or a variant
//! here. A new variant goes last, and raises the version.

use serde::{Deserialize, Serialize};

use super::record::{self, ForkKind, WaitKind};
use crate::scheduler::{self, place};
use crate::time;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub next_id: u64,
    /// Two readings, lowest byte first, so that a save does not grow with the game's age.
    pub step_position: [[u8; 8]; 2],
    pub groups: u64,
    pub scripts: u64,
}

/// Groups are numbered from 1, in the order written. The root is 0.
#[derive(Serialize, Deserialize)]
pub(super) struct Group<'a> {
    pub parent: u64,
    pub name: &'a str,
    /// How many older groups in its parent have the same name.
    pub namesakes: u64,
    pub scale: f64,
    pub is_unscaled: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Script<'a> {
    pub id: u64,
    pub name: &'a str,
    pub argument: &'a [u8],
    pub group: u64,
    pub home: Phase,
    pub stack_size: Option<u64>,
    /// If it carries time: what its clocks read, in the order of `Clock`.
    pub carried_clocks: Option<[u64; 5]>,
    /// Its place, if it has not had its first turn.
    pub start: Option<Place>,
    /// Its place among the fibers that are to be unwound, if it is one.
    pub cancelled: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Item<'a> {
    End,
    Record {
        strand: u32,
        #[serde(borrow)]
        part: Part<'a>,
        /// The place of the fiber that is suspended in it, and what is left of its wait.
        pending: Option<(Place, i64)>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Part<'a> {
    Finished {
        name: &'a [u8],
        value: &'a [u8],
    },
    Step {
        name: &'a [u8],
    },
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
    Fork {
        kind: Fork,
        left: u32,
        finished: [bool; 2],
    },
    Skippable {
        is_skipped: bool,
        is_finished: bool,
    },
    /// From version 2 on, in place of `Event`.
    Events {
        name: &'a [u8],
        payloads: Vec<&'a [u8]>,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Place {
    home: Phase,
    listing: Listing,
    age: u64,
    leftover: Option<(Clock, i64)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Listing {
    Parked,
    NextFrame(Phase),
    Due(Phase),
    Woken(Phase),
    Held(Phase, bool),
}

/// An enum of the format, and its conversions from and to one that is free to change.
macro_rules! stored_as {
    ($($stored:ident for $live:ty { $($variant:ident),+ })+) => {$(
        #[derive(Clone, Copy, Serialize, Deserialize)]
        pub(super) enum $stored { $($variant),+ }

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
    Wait for WaitKind { Frames, Seconds, RealSeconds, Tween, Condition, Script }
    Clock for time::Clock { Game, Real, Fixed, Frames, Steps }
    Fork for ForkKind { Race, All }
}

impl From<place::Place> for Place {
    fn from(place::Place { home, listing, age, leftover }: place::Place) -> Self {
        let listing = match listing {
            place::Listing::Parked => Listing::Parked,
            place::Listing::NextFrame(phase) => Listing::NextFrame(phase.into()),
            place::Listing::Due(phase) => Listing::Due(phase.into()),
            place::Listing::Woken(phase) => Listing::Woken(phase.into()),
            place::Listing::Held { phase, is_owed } => Listing::Held(phase.into(), is_owed),
        };
        let leftover = leftover.map(|(clock, late_by)| (clock.into(), late_by));
        Self { home: home.into(), listing, age, leftover }
    }
}

impl From<Place> for place::Place {
    fn from(Place { home, listing, age, leftover }: Place) -> Self {
        let listing = match listing {
            Listing::Parked => place::Listing::Parked,
            Listing::NextFrame(phase) => place::Listing::NextFrame(phase.into()),
            Listing::Due(phase) => place::Listing::Due(phase.into()),
            Listing::Woken(phase) => place::Listing::Woken(phase.into()),
            Listing::Held(phase, is_owed) => place::Listing::Held { phase: phase.into(), is_owed },
        };
        let leftover = leftover.map(|(clock, late_by)| (clock.into(), late_by));
        Self { home: home.into(), listing, age, leftover }
    }
}

pub(super) fn suspension((place, left): (Place, i64)) -> record::Suspension {
    record::Suspension { place: place.into(), left }
}
