//! Running a script again from its past, with no effect, up to its bookmarks.
//!
//! Whether a patch has removed a bookmark shows only when replay has gone right past it. So a
//! script may be replayed several times. Each *attempt* follows a [`Plan`] and leaves
//! [`Findings`], from which the loader makes the next plan. With no patch, the first attempt fits.

mod cursor;
mod leftovers;
mod parts;
mod pauses;
mod rebuilding;
mod run;
mod succession;
mod survey;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Weak;

pub(super) use cursor::{Cursor, Gone, Mode};
pub(super) use leftovers::settle;
pub(super) use parts::{CHANGED_KIND, Lookup, Naming, NoRecord};
pub(super) use pauses::OpenPause;
pub(super) use rebuilding::Rebuilding;
pub(super) use run::{Failed, Run, wait_for_turn};
pub(super) use succession::Succession;

use self::survey::Survey;
use super::journal::Arm;
use super::report::LoadReport;
use super::running::ScriptId;
use super::value::StandIn;
use crate::scheduler::place::NextTurn;
use crate::scheduler::{FiberKey, Kernel, Waker};

/// The bookmark of one arm: the number of its section, and its own.
pub(super) type Goal = (u32, Arm);

/// How a bookmark is looked for. Each is tried when the one before it has failed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Search {
    #[default]
    Exact,
    /// For a pause: the parts just before it may have been removed, moved or renamed.
    Loose,
    /// The arm goes on after its last finished part.
    GivenUp,
}

#[derive(Clone, Default)]
pub(super) struct Plan {
    pub searches: BTreeMap<Goal, Search>,
    /// For each fork that a patch has put around a bookmark, by name: which arm has that.
    pub holders: BTreeMap<(Goal, String), usize>,
    /// In a trial, what a part gives that has a result and no record.
    pub stand_in: Option<StandIn>,
    /// Whether the trial goes on past the bookmarks. See `survey`.
    pub is_survey: bool,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.searches.is_empty() && self.holders.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Findings {
    /// The bookmarks that were not reached, and the search to try next.
    pub missed: BTreeMap<Goal, Search>,
    /// For a bookmark, why to refuse the load if it lies beyond a part whose result is missing.
    pub missing_results: BTreeMap<Goal, String>,
    /// Whether the plan has gained a holder, so that this attempt does not count.
    pub has_new_holder: bool,
    pub has_no_room: bool,
    /// The parts that did not find their emitter or their group, for as long as each is open.
    pub gone: Vec<(Weak<()>, String)>,
    pub survey: Survey,
    pub report: LoadReport,
}

impl Findings {
    pub fn needs_new_plan(&self) -> bool {
        self.has_new_holder || !self.missed.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.needs_new_plan()
            && !self.has_no_room
            && self.gone.is_empty()
            && self.missing_results.is_empty()
            && self.report == LoadReport::default()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stage {
    /// Each fiber runs as far as its records go, and stops at a *gate*.
    #[default]
    Replaying,
    /// The gates open in the saved order, and each fiber queues as it was queued.
    Queueing,
    Playing,
}

/// Something to put back once the load is certain.
pub(super) type Restore = Box<dyn FnOnce(&Kernel)>;

/// Something that many fibers may wait for, and that wakes them in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Line {
    Emitter(u64),
    End(ScriptId),
}

/// Asks the rank of each fiber in a line, from the front, and sorts them by that.
pub(super) type SortLine = Box<dyn Fn(&mut dyn FnMut(&Waker) -> u64)>;

/// One load, as its scripts see it.
#[derive(Default)]
pub(super) struct Replay {
    pub stage: Cell<Stage>,
    /// Whether this is no load, but the second replay of a script that has parts to catch up on.
    /// It runs those, and its gates never open.
    pub is_catching_up: bool,
    pub plan: RefCell<Plan>,
    pub findings: RefCell<Findings>,
    pub gates: RefCell<Vec<(Option<NextTurn>, FiberKey)>>,
    /// With their ages.
    pub before_gates: RefCell<Vec<(u64, Restore)>>,
    pub after_gates: RefCell<Vec<Restore>>,
    /// Set during a rollback, in which each script has a `Replay` of its own.
    pub rebuilding: RefCell<Option<Rc<Rebuilding>>>,
    /// Set during a reload.
    pub succession: RefCell<Option<Rc<Succession>>>,
}
