//! The scripts that are alive, and how far a load of them has come.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::value::Bytes;
use crate::label::Name;
use crate::scheduler::Watch;
use crate::scheduler::place::{FiberKey, Place};

/// Names one run of a script, before a load and after it. Keep it in the world, or return
/// it from a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScriptId(pub(super) u64);

/// What is saved of a script, apart from its fiber.
pub(super) struct Sheet {
    pub id: ScriptId,
    pub name: Name,
    pub argument: Bytes,
    /// `None` for the default, which depends on the platform.
    pub stack_size: Option<usize>,
    pub journal: Journal,
    pub has_started: Cell<bool>,
}

pub(super) type Live = BTreeMap<ScriptId, (Rc<Sheet>, Watch)>;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stage {
    #[default]
    Playing,
    /// Each script runs as far as its records go, and stops at a *gate*.
    Replaying,
    /// The gates open one by one, and each fiber takes its place.
    Placing,
}

#[derive(Default)]
pub(super) struct Roster {
    live: RefCell<Live>,
    next_id: Cell<u64>,
    stage: Cell<Stage>,
    gates: RefCell<Vec<(Option<Place>, FiberKey)>>,
}

/// Scripts.
impl Roster {
    pub fn new_id(&self) -> ScriptId {
        ScriptId(self.next_id.replace(self.next_id.get().wrapping_add(1)))
    }

    pub fn next_id(&self) -> u64 {
        self.next_id.get()
    }

    pub fn set_next_id(&self, id: u64) {
        self.next_id.set(id);
    }

    /// Oldest first.
    pub fn live(&self) -> Ref<'_, Live> {
        self.live.borrow()
    }

    pub fn replace_live(&self, live: Live) -> Live {
        self.live.replace(live)
    }

    pub fn add(&self, sheet: Rc<Sheet>, fiber: Watch) {
        self.live.borrow_mut().insert(sheet.id, (sheet, fiber));
    }

    /// During a load, another script may have this one's id.
    pub fn remove(&self, sheet: &Sheet) {
        let is_listed =
            self.live().get(&sheet.id).is_some_and(|it| it.0.journal.is(&sheet.journal));
        let removed = is_listed.then(|| self.live.borrow_mut().remove(&sheet.id));
        drop(removed);
    }

    pub fn find(&self, id: ScriptId) -> Option<Watch> {
        self.live().get(&id).map(|(_, fiber)| fiber.clone())
    }
}

/// Loads.
impl Roster {
    #[inline]
    pub fn stage(&self) -> Stage {
        self.stage.get()
    }

    pub fn set_stage(&self, stage: Stage) {
        self.stage.set(stage);
    }

    pub fn add_gate(&self, place: Option<Place>, fiber: FiberKey) {
        self.gates.borrow_mut().push((place, fiber));
    }

    /// In the order in which to open them. Those that had no place go last.
    pub fn take_gates(&self) -> Vec<FiberKey> {
        let mut gates = self.gates.take();
        gates.sort_by_key(|(place, _)| (place.is_none(), place.map(Place::rank)));
        gates.into_iter().map(|(_, fiber)| fiber).collect()
    }
}
