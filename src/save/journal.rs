//! What has happened in one section of a script.
//!
//! ```text
//!  a load ─► past ── the script comes to the part again ──► present ◄── new parts
//!              └───────────────────► a save ◄──────────────────┘
//! ```
//!
//! A record that no part asks for stays in the past, and in every later save, in case a
//! later part does.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

use super::past::Past;
use super::record::{self, Key, Strand, Suspension, WaitKind};
use crate::time::difference;

pub(super) type Record = record::Record<Journal>;
pub(super) type Part = record::Part<Journal>;
pub(super) type Progress = record::Progress<Journal>;

/// Clones are one journal.
#[derive(Clone)]
pub(super) struct Journal(Rc<RefCell<Records>>);

pub(super) struct Records {
    present: Vec<Record>,
    past: Past<Journal>,
    /// The highest that is in use.
    last_strand: Strand,
    /// Whether the past had a part with a name inside an arm.
    has_names_in_arms: bool,
}

/// What the past says of a wait.
pub(super) enum PastWait {
    Finished,
    /// `left` is for the length that it has now.
    Unfinished(Suspension),
    Unknown,
}

impl Journal {
    pub fn new() -> Self {
        Self::loaded(Vec::new())
    }

    pub fn loaded(past: Vec<Option<Record>>) -> Self {
        let (mut last_strand, mut has_names_in_arms) = (0, false);
        for record in past.iter().flatten() {
            match record.part {
                Part::Fork { left, .. } => last_strand = last_strand.max(left + 1),
                Part::Named(..) => has_names_in_arms |= record.strand != 0,
                _ => {}
            }
        }
        let (present, past) = (Vec::with_capacity(past.len()), Past::new(past));
        Self(Rc::new(RefCell::new(Records { present, past, last_strand, has_names_in_arms })))
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn read(&self) -> Ref<'_, Records> {
        self.0.borrow()
    }

    /// A record in the present.
    #[inline]
    pub fn at(&self, position: usize) -> RefMut<'_, Record> {
        RefMut::map(self.0.borrow_mut(), |records| &mut records.present[position])
    }

    /// Gives its position.
    pub fn add(&self, record: Record) -> usize {
        let present = &mut self.0.borrow_mut().present;
        present.push(record);
        present.len() - 1
    }

    /// Forgets everything, for a new lap.
    pub fn clear(&self) {
        let records = &mut *self.0.borrow_mut();
        records.present.clear();
        (records.past, records.last_strand) = (Past::new(Vec::new()), 0);
    }

    /// Gives the first of two.
    pub fn new_strands(&self) -> Strand {
        let last = &mut self.0.borrow_mut().last_strand;
        *last = last.strict_add(2);
        *last - 1
    }

    /// Moves a record from the past to the present of `strand`, and gives its position.
    pub fn claim(&self, key: Key<'_>, strand: Strand) -> Option<usize> {
        let Records { present, past, .. } = &mut *self.0.borrow_mut();
        let position = past.find(key)?;
        present.push(Record { strand, ..past.take(position) });
        Some(present.len() - 1)
    }

    /// Whether an arm that lost its race may have left parts with names in the past.
    pub fn may_have_names_in(&self, arm: Strand) -> bool {
        let records = &mut *self.0.borrow_mut();
        records.has_names_in_arms && records.past.find(Key::Anything(arm)).is_some()
    }

    /// Takes one wait from the past. If none has this length, the strand's next record will
    /// do if it is a wait of this kind: a patch has changed its length.
    #[inline]
    pub fn claim_wait(&self, strand: Strand, kind: WaitKind, length: u64) -> PastWait {
        let past = &mut self.0.borrow_mut().past;
        let exact = past.find(Key::Wait(strand, kind, length));
        let next = || past.find(Key::Anything(strand)).filter(|_| kind != WaitKind::Script);
        match exact.or_else(next) {
            Some(position) => take_wait(past, position, kind, length),
            None => PastWait::Unknown,
        }
    }
}

fn take_wait(past: &mut Past<Journal>, position: usize, kind: WaitKind, length: u64) -> PastWait {
    let record = past.get(position);
    let (old_length, finished) = match &mut record.part {
        Part::Waits { kind: old, length, finished } if *old == kind => (*length, finished),
        _ => return PastWait::Unknown,
    };
    if *finished > 0 {
        *finished -= 1;
        if *finished == 0 && record.pending.is_none() {
            past.take(position);
        }
        return PastWait::Finished;
    }
    let Some(Suspension { place, left }) = past.take(position).take_suspension() else {
        return PastWait::Unknown;
    };
    let left = left.saturating_add(difference(length, old_length));
    PastWait::Unfinished(Suspension { place, left })
}

impl Records {
    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.present.iter().chain(self.past.iter())
    }
}
