//! What has happened in one section of a script.
//!
//! ```text
//!  a load ─► past ── replay comes to the part ──► journal ◄── new parts
//!              │                                     │
//!              └── finished, and left over ─► a save ◄┘
//! ```
//!
//! A finished record that no part asks for stays in every later save, in case a patch has moved
//! its part ahead.

mod bookmark;
mod notes;
mod passed;
mod past;
mod record;

use std::cell::{Ref, RefCell, RefMut};
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

pub(super) use notes::{Holders, Note, NotedFibers, Notes, Source, Subject};
pub(super) use passed::{Heard, Passed, ReadCursor};
pub(super) use past::{Past, PastBuilder, Saved, SavedPart, Unheard, Use, nameless};
pub(super) use record::{
    Activity, Arm, Fork, ForkKind, NO_ARM, Pause, PauseKind, Pending, Subscribed, Suspension,
};

use super::value::Bytes;
use crate::stack::prefetch_value;

pub(super) type Record = record::Record<Rc<Journal>>;
pub(super) type Part = record::Part<Rc<Journal>>;

#[derive(Default)]
pub(super) struct Journal(RefCell<Contents>);

#[derive(Default)]
pub(super) struct Contents {
    pub records: Vec<Record>,
    pub past: Option<Rc<Past>>,
    /// Whether any record has had `has_catch_up`, in any lap.
    pub has_catch_up: bool,
    last_arm: Arm,
    rare: Option<Box<Rare>>,
    /// Whether it keeps only its newest record, for a script that is never saved.
    is_forgetful: bool,
}

/// What most sections of a shipped game do without.
#[derive(Default)]
struct Rare {
    /// Those that have been used, if they are checked.
    names: HashSet<Bytes>,
    /// By the emitter's id.
    heard: BTreeMap<u64, Heard>,
}

impl Contents {
    /// The emitters that arms have waited on, by id, if there are any.
    #[inline]
    pub fn heard(&self) -> Option<&BTreeMap<u64, Heard>> {
        self.rare.as_ref().map(|rare| &rare.heard).filter(|heard| !heard.is_empty())
    }
}

impl Journal {
    pub fn with_past(past: Option<Rc<Past>>) -> Self {
        Self(RefCell::new(Contents { past, ..Contents::default() }))
    }

    /// For a script's own section, which will have about as many records again.
    pub fn replaying(past: Rc<Past>) -> Self {
        let records = Vec::with_capacity(past.records().len());
        Self(RefCell::new(Contents { records, past: Some(past), ..Contents::default() }))
    }

    /// A journal in which every record has the same position, and so means nothing.
    pub fn forgetful() -> Self {
        Self(RefCell::new(Contents { is_forgetful: true, ..Contents::default() }))
    }

    pub fn read(&self) -> Ref<'_, Contents> {
        self.0.borrow()
    }

    #[inline]
    pub fn at(&self, position: usize) -> RefMut<'_, Record> {
        RefMut::map(self.0.borrow_mut(), |contents| &mut contents.records[position])
    }

    /// Starts to load the newest record, which a fiber that is suspended is likely to be in.
    #[inline]
    pub fn prefetch_last(&self) {
        self.read().records.last().inspect(|&record| prefetch_value(record));
    }

    /// Gives its position.
    #[inline(always)]
    pub fn add(&self, arm: Arm, name: Bytes, part: Part) -> usize {
        let record = Record { arm, name, part, has_catch_up: false, pending: None, source: None };
        let contents = &mut *self.0.borrow_mut();
        if contents.is_forgetful {
            contents.records.clear();
        }
        contents.records.push(record);
        contents.records.len() - 1
    }

    /// Replaces what a record says, now that no fiber is in it.
    #[inline]
    pub fn set(&self, position: usize, part: Part) {
        let mut record = self.at(position);
        record.pending = None;
        let old = std::mem::replace(&mut record.part, part);
        drop(record);
        drop(old);
    }

    pub fn note_catch_up(&self, position: usize) {
        self.at(position).has_catch_up = true;
        self.0.borrow_mut().has_catch_up = true;
    }

    /// Says whether the name is new.
    pub fn note_name(&self, name: &str) -> bool {
        let rare = &mut self.0.borrow_mut().rare;
        rare.get_or_insert_default().names.insert(Bytes::from_slice(name.as_bytes()))
    }

    /// Notes that the record at `position` is the last to wait on an emitter.
    pub fn note_heard(&self, emitter: u64, position: usize, read: impl FnOnce() -> ReadCursor) {
        let rare = &mut self.0.borrow_mut().rare;
        let heard = rare.get_or_insert_default().heard.entry(emitter);
        heard.or_insert_with(|| Heard { position, read: read() }).position = position;
    }

    /// Numbers the arms of the fork that has just been added, and gives the first.
    pub fn add_arms(&self, count: usize) -> Arm {
        let last = &mut self.0.borrow_mut().last_arm;
        let first = last.wrapping_add(1);
        *last = last.wrapping_add(count as Arm);
        first
    }

    /// Forgets everything, for a new lap.
    pub fn clear(&self) {
        let contents = &mut *self.0.borrow_mut();
        contents.records.clear();
        contents.past = None;
        contents.last_arm = 0;
        if let Some(rare) = &mut contents.rare {
            rare.names.clear();
            rare.heard.clear();
        }
    }
}
