//! The scripts that are alive in a scheduler.

use std::any::Any;
use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::value::Bytes;
use crate::label::Name;
use crate::scheduler::Watch;

/// Names one run of a script, before a load and after it. Keep it in the world, or return
/// it from a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScriptId(pub(super) u64);

impl ScriptId {
    /// For a start that a load has skipped. No script has it.
    pub(super) const NEVER_STARTED: Self = Self(u64::MAX);

    /// Every id is below this. Only an edited save comes near it.
    pub(super) const END: u64 = 1 << 62;
}

/// What is saved of a script, apart from its fiber.
pub(super) struct RunningScript {
    pub id: ScriptId,
    pub name: Name,
    /// A `Code`, whose type depends on the world's. The name may have been given another since.
    pub code: Rc<dyn Any>,
    pub argument: Bytes,
    /// `None` for the default, which depends on the platform.
    pub stack_size: Option<usize>,
    pub journal: Journal,
    pub has_started: Cell<bool>,
    /// Whether a load has left it parts to catch up on.
    pub must_catch_up: Cell<bool>,
}

pub(super) type ById = BTreeMap<ScriptId, (Rc<RunningScript>, Watch)>;

#[derive(Default)]
pub(super) struct RunningScripts {
    by_id: RefCell<ById>,
    pub next_id: Cell<u64>,
    /// How many reloads they have been through. It goes back with them in a rollback.
    pub reloads: Cell<u64>,
    /// Whether a reload has given any a new fiber since a checkpoint or a restore last looked.
    pub have_new_fibers: Cell<bool>,
    /// Whether they are in the test rig, which checks names in any build.
    pub are_tested: Cell<bool>,
    pub are_rewindable: Cell<bool>,
    /// While the rig wants them: the parts that have run.
    pub trace: RefCell<Option<Vec<String>>>,
}

impl RunningScripts {
    /// Whether a name that a save could mistake for another is an error.
    #[inline]
    pub fn are_checked(&self) -> bool {
        cfg!(debug_assertions) || self.are_tested.get()
    }

    pub fn new_id(&self) -> ScriptId {
        loop {
            let id = ScriptId(self.next_id.get());
            self.next_id.set((id.0 + 1) % ScriptId::END);
            if !self.all().contains_key(&id) {
                return id;
            }
        }
    }

    /// Oldest first.
    pub fn all(&self) -> Ref<'_, ById> {
        self.by_id.borrow()
    }

    pub fn replace_all(&self, scripts: ById) -> ById {
        self.by_id.replace(scripts)
    }

    pub fn add(&self, script: Rc<RunningScript>, fiber: Watch) {
        self.by_id.borrow_mut().insert(script.id, (script, fiber));
    }

    /// During a load, another script may have this one's id.
    pub fn remove(&self, script: &Rc<RunningScript>) {
        let is_listed = self.all().get(&script.id).is_some_and(|it| Rc::ptr_eq(&it.0, script));
        let removed = is_listed.then(|| self.by_id.borrow_mut().remove(&script.id));
        drop(removed);
    }

    pub fn find(&self, id: ScriptId) -> Option<Watch> {
        self.all().get(&id).map(|(_, fiber)| fiber.clone())
    }
}
