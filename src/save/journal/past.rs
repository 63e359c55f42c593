//! The records of a section as a save had them, for replay to find by name.
//!
//! Replay takes them mostly from the front. A patch can leave any number behind, so a long
//! search goes through an index.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::bookmark::{After, SavedArm, link};
use super::passed::{AllPassed, Passed};
use super::record::{Activity, Arm, Fork, NO_ARM, Pause, Suspension};
use crate::save::value::Bytes;
use crate::skip::SavedRegion;

/// The names of the parts that had none in version 1. They are no text, so no part has one.
pub(in crate::save) mod nameless {
    pub const CONDITION: &[u8] = b"\xffwait_until";
    pub const RACE: &[u8] = b"\xffrace";
    pub const ALL: &[u8] = b"\xffall";

    /// The kind of part, if that is all the name says.
    pub fn kind(name: &[u8]) -> Option<&[u8]> {
        name.strip_prefix(b"\xff")
    }
}

/// How many records are looked at before the index is.
const NEAR: usize = 16;

pub(in crate::save) struct Saved {
    pub arm: Arm,
    pub name: Bytes,
    pub part: SavedPart,
    pub suspension: Option<Suspension>,
    pub used: Use,
    pub(super) after: After,
}

#[derive(Clone)]
pub(in crate::save) enum SavedPart {
    Finished {
        value: Bytes,
        has_catch_up: bool,
    },
    Unfinished(Activity, Unheard),
    /// `age` is how long ago it subscribed, in the scheduler's sequence.
    Inbox {
        unread: Vec<Bytes>,
        age: u64,
    },
    Section {
        past: Rc<Past>,
        state: Option<Bytes>,
    },
    /// With the number of its first arm.
    Fork(Fork, Arm),
    Pauses {
        pause: Pause,
        finished: u64,
    },
}

/// The firings that a wait for an event had yet to hear.
#[derive(Clone, Default)]
pub(in crate::save) struct Unheard {
    pub payloads: Vec<Bytes>,
    /// Whether a pause kept it from hearing any more.
    pub is_paused: bool,
}

/// What replay has done with a record.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Use {
    None,
    /// An arm that lost its race has asked for it, and it is another arm's.
    WantedByLoser,
    /// A section that a patch has added has read it. Its own section still may.
    Lent,
    /// Its part is gone or was cut short, so what is inside it does not matter.
    Removed,
    Taken,
}

impl Saved {
    pub fn is_named(&self) -> bool {
        !matches!(self.part, SavedPart::Pauses { .. })
    }

    /// Whether it is a part with nothing left to do.
    pub fn is_over(&self) -> bool {
        match &self.part {
            SavedPart::Finished { .. } | SavedPart::Inbox { .. } => true,
            SavedPart::Fork(fork, _) => fork.is_over() && self.suspension.is_none(),
            _ => false,
        }
    }

    pub fn display_name(&self) -> Cow<'_, str> {
        if !self.is_named() {
            return "a pause".into();
        }
        String::from_utf8_lossy(nameless::kind(&self.name).unwrap_or(&self.name))
    }

    pub fn is_spent(&self) -> bool {
        matches!(self.used, Use::Taken | Use::Removed)
    }

    pub fn is_left_over(&self) -> bool {
        self.arm == NO_ARM
    }
}

pub(in crate::save) struct Past {
    /// Which of its script's sections it is, in the order of the save.
    pub number: u32,
    /// Of the format.
    pub version: u32,
    /// Whether a bookmark was hard to find, so that only a match of every record will do.
    pub must_match: Cell<bool>,
    /// Whether a part is to catch up, which might be an old one by a new name.
    pub has_new_catch_up: Cell<bool>,
    pub(super) contents: RefCell<Contents>,
}

pub(super) struct Contents {
    pub records: Vec<Saved>,
    pub arms: SmallVec<[SavedArm; 1]>,
    /// All before this have been taken, or have no name.
    front: usize,
    index: Option<Box<Index>>,
    finds: Finds,
    pub passed: Option<Box<AllPassed>>,
}

/// How often a part has been found.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::save) struct Finds {
    pub all: u64,
    /// In an arm that lost a race that replay has not come to.
    pub in_losers: u64,
}

/// Positions, by the hash of a name with its arm, and of the name alone.
type Index = HashMap<u64, VecDeque<u32>>;

/// A past that is being read from a save.
pub(in crate::save) struct PastBuilder(Contents);

impl PastBuilder {
    pub fn new() -> Self {
        let arms = smallvec![SavedArm::default()];
        Self(Contents {
            records: Vec::new(),
            arms,
            front: 0,
            index: None,
            finds: Finds::default(),
            passed: None,
        })
    }

    pub fn arms(&self) -> Arm {
        self.0.arms.len() as Arm
    }

    /// `arm` must be one that there is, or `NO_ARM`. A fork's own arms must be the next.
    #[inline]
    pub fn add(&mut self, arm: Arm, name: &[u8], part: SavedPart, suspension: Option<Suspension>) {
        if let SavedPart::Fork(fork, _) = &part
            && arm != NO_ARM
        {
            self.add_arms(arm, fork);
        }
        let name = Bytes::from_slice(name);
        let after = After::default();
        self.0.records.push(Saved { arm, name, part, suspension, used: Use::None, after });
    }

    fn add_arms(&mut self, caller: Arm, fork: &Fork) {
        let Contents { records, arms, .. } = &mut self.0;
        let is_in_loser = arms[caller as usize].has_lost;
        let has_winner = fork.winner().is_some();
        let has_lost = |finished: bool| is_in_loser || (has_winner && !finished);
        let new_arm = |&finished: &bool| SavedArm::of(records.len(), has_lost(finished));
        arms.extend(fork.finished.iter().map(new_arm));
    }

    /// It belongs with the next record.
    pub fn add_passed(&mut self, passed: Passed) {
        let by_part = &mut self.0.passed.get_or_insert_default().by_part;
        by_part.entry(self.0.records.len()).or_default().push(passed);
    }

    /// For each skippable region that the arm is in, outermost first.
    pub fn add_region(&mut self, arm: Arm, region: SavedRegion) {
        if let Some(arm) = self.0.arms.get_mut(arm as usize) {
            arm.regions.push(region);
        }
    }

    pub fn set_clocks(&mut self, arm: Arm, readings: [u64; 5]) {
        if let Some(arm) = self.0.arms.get_mut(arm as usize) {
            arm.clocks = Some(readings.into());
        }
    }

    /// Like `finish`, but puts the records in place of those of a script's own section.
    pub fn refill(mut self, past: &Past) {
        link(&mut self.0.records, &mut self.0.arms, past.version);
        past.must_match.set(false);
        past.has_new_catch_up.set(false);
        *past.contents.borrow_mut() = self.0;
    }

    pub fn finish(mut self, number: u32, version: u32) -> Past {
        // A script may have any number of inner sections, and all are in memory at once.
        if number > 0 {
            self.0.records.shrink_to_fit();
        }
        link(&mut self.0.records, &mut self.0.arms, version);
        Past {
            number,
            version,
            must_match: Cell::new(false),
            has_new_catch_up: Cell::new(false),
            contents: RefCell::new(self.0),
        }
    }
}

impl Past {
    pub fn records(&self) -> Ref<'_, [Saved]> {
        Ref::map(self.contents.borrow(), |contents| &contents.records[..])
    }

    pub fn at(&self, position: usize) -> Ref<'_, Saved> {
        Ref::map(self.records(), |records| &records[position])
    }

    pub fn finds(&self) -> Finds {
        self.contents.borrow().finds
    }

    /// The oldest record with this name that has not been taken: in `arm`, or in any.
    #[inline]
    pub fn find(&self, arm: Option<Arm>, name: &[u8]) -> Option<usize> {
        self.contents.borrow_mut().find(arm, name)
    }

    /// Whether any record has such a name, taken or not.
    pub fn has(&self, is_it: impl Fn(&[u8]) -> bool) -> bool {
        self.records().iter().any(|record| is_it(&record.name))
    }

    pub fn set_use(&self, position: usize, used: Use) {
        self.contents.borrow_mut().records[position].used = used;
    }

    /// Gives a record to a part in `arm`.
    #[inline]
    pub fn take(&self, position: usize, arm: Arm, used: Use) -> (SavedPart, Option<Suspension>) {
        let contents = &mut *self.contents.borrow_mut();
        let record = &mut contents.records[position];
        record.used = used;
        let has_lost = contents.arms.get(record.arm as usize).is_some_and(|it| it.has_lost);
        contents.finds.all += 1;
        contents.finds.in_losers += u64::from(has_lost && record.arm != arm);
        if let Some(own) = contents.arms.get_mut(arm as usize).filter(|_| record.arm == arm) {
            own.move_past(position, record.after);
        }
        (record.part.clone(), record.suspension)
    }

    /// What `find` and `take` do for most parts of a script with no patch: takes the oldest record
    /// that is left, if it is this part's and has finished, and gives its name and its value.
    #[inline]
    pub fn take_next(&self, arm: Arm, name: &[u8]) -> Option<(Bytes, Bytes)> {
        let contents = &mut *self.contents.borrow_mut();
        let record = contents.records.get_mut(contents.front)?;
        let SavedPart::Finished { value, has_catch_up: false } = &record.part else { return None };
        if record.arm != arm || record.is_spent() || *record.name != *name {
            return None;
        }
        contents.arms.get_mut(arm as usize)?.move_past(contents.front, record.after);
        record.used = Use::Taken;
        contents.finds.all += 1;
        contents.front += 1;
        Some((record.name.clone(), value.clone()))
    }

    /// Renames the oldest record called `old`, unless one is called `new`.
    pub fn rename(&self, old: &[u8], new: &[u8]) {
        let contents = &mut *self.contents.borrow_mut();
        if contents.find(None, new).is_none()
            && let Some(position) = contents.find(None, old)
        {
            contents.rename(position, new);
        }
    }

    pub fn rename_at(&self, position: usize, new: &[u8]) {
        self.contents.borrow_mut().rename(position, new);
    }

    /// Like `rename`, for the arm's next part, if `is_old` holds of its name.
    pub fn rename_next(&self, arm: Arm, new: &[u8], is_old: impl Fn(&[u8]) -> bool) {
        let Some(position) = self.next_part(arm) else { return };
        if self.find(Some(arm), new).is_none() && is_old(&self.at(position).name) {
            self.rename_at(position, new);
        }
    }

    /// For when replay is over, and has left nothing to keep.
    pub fn clear(&self) {
        let contents = &mut *self.contents.borrow_mut();
        contents.records = Vec::new();
        contents.arms = SmallVec::new();
        contents.front = 0;
        contents.index = None;
        contents.passed = None;
    }

    /// For when replay is over. Keeps only the parts that are over and were not taken.
    pub fn keep_leftovers(&self) {
        let contents = &mut *self.contents.borrow_mut();
        contents.records.retain(|record| {
            !record.is_spent() && record.is_over() && nameless::kind(&record.name).is_none()
        });
        contents.records.shrink_to_fit();
        for record in &mut contents.records {
            record.arm = NO_ARM;
            if let SavedPart::Fork(_, first_arm) = &mut record.part {
                *first_arm = NO_ARM;
            }
        }
        contents.arms = SmallVec::new();
        contents.front = 0;
        contents.index = None;
        contents.passed = None;
    }
}

impl Contents {
    fn rename(&mut self, position: usize, new: &[u8]) {
        self.records[position].name = Bytes::from_slice(new);
        if let Some(index) = &mut self.index {
            add_to_index(index, position, &self.records[position]);
        }
    }

    fn find(&mut self, arm: Option<Arm>, name: &[u8]) -> Option<usize> {
        let records = &self.records;
        let is_spent = |record: &Saved| record.is_spent() || !record.is_named();
        self.front += records[self.front..].iter().take_while(|it| is_spent(it)).count();
        let fits = |&position: &usize| {
            let record = &records[position];
            !is_spent(record) && *record.name == *name && arm.is_none_or(|arm| arm == record.arm)
        };
        let near = self.front..records.len().min(self.front + NEAR);
        let found = near.clone().find(fits);
        if found.is_some() || near.end == records.len() {
            return found;
        }
        let index = self.index.get_or_insert_with(|| index(records));
        let positions = index.get_mut(&index.hasher().hash_one((arm, name)))?;
        let is_stale = |record: &Saved| is_spent(record) || *record.name != *name;
        while positions.pop_front_if(|position| is_stale(&records[*position as usize])).is_some() {}
        positions.iter().map(|&position| position as usize).find(fits)
    }
}

fn index(records: &[Saved]) -> Box<Index> {
    let mut index = Index::default();
    for (position, record) in records.iter().enumerate().filter(|(_, it)| it.is_named()) {
        add_to_index(&mut index, position, record);
    }
    index.into()
}

fn add_to_index(index: &mut Index, position: usize, record: &Saved) {
    for arm in [Some(record.arm), None] {
        let key = index.hasher().hash_one((arm, &*record.name));
        index.entry(key).or_default().push_back(position as u32);
    }
}
