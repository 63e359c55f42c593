//! What a script remembers of one part or wait.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::value::{Bytes, Misfit};
use crate::scheduler::place::{Mark, Place};
use crate::time::Deadline;

/// One line of control within a section: 0 for its own, and a number for each arm.
pub(super) type Strand = u32;

/// A value. One that could not be encoded keeps the script from being saved.
pub(super) type Encoded = Result<Bytes, Misfit>;

/// `Inner` is the journal of a section.
pub(super) struct Record<Inner> {
    pub strand: Strand,
    pub part: Part<Inner>,
    /// Set while a fiber is suspended in it.
    pub pending: Option<Pending>,
}

pub(super) enum Part<Inner> {
    Named(Bytes, Progress<Inner>),
    /// Waits in a row that are all alike. One more may be pending.
    Waits {
        kind: WaitKind,
        length: u64,
        finished: u64,
    },
    /// Its arms are the strands `left` and `left + 1`.
    Fork {
        kind: ForkKind,
        left: Strand,
        finished: [bool; 2],
    },
    Skippable {
        is_skipped: Arc<AtomicBool>,
        is_finished: bool,
    },
}

/// How far a part with a name has come.
pub(super) enum Progress<Inner> {
    Finished(Encoded),
    /// It starts from its beginning.
    Unfinished,
    /// The function gives the payloads that have come, and that the script has not had.
    Listening(Rc<dyn Fn() -> Vec<Encoded>>),
    /// A section, or a loop with the state that its present lap began with.
    Open(Inner, Option<Encoded>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum WaitKind {
    Frames,
    Seconds,
    RealSeconds,
    Tween,
    Condition,
    /// Its length is the script's id.
    Script,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ForkKind {
    Race,
    All,
}

#[derive(Clone, Copy)]
pub(super) enum Pending {
    /// `due` is when its whole length is up, with no slack. The fiber may have ended.
    Live {
        mark: Mark,
        due: Option<Deadline>,
    },
    /// The fiber is in a row of like waits for time or frames, and its alarm says what is left.
    Counting(Mark),
    Saved(Suspension),
}

/// A fiber, as a save found it.
#[derive(Clone, Copy)]
pub(super) struct Suspension {
    pub place: Place,
    /// Of its wait, on that wait's clock. Below zero if that is over, and the turn has not come.
    pub left: i64,
}

impl<Inner> Record<Inner> {
    pub fn new(strand: Strand, part: Part<Inner>) -> Self {
        Self { strand, part, pending: None }
    }

    pub fn take_suspension(&mut self) -> Option<Suspension> {
        match self.pending.take()? {
            Pending::Saved(suspension) => Some(suspension),
            Pending::Live { .. } | Pending::Counting(_) => None,
        }
    }

    /// Each way in which it can be asked for.
    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        let strand = self.strand;
        let (exact, loose) = match &self.part {
            Part::Named(name, _) => (Key::Named(strand, name), Some(Key::NamedInAnyStrand(name))),
            &Part::Waits { kind, length, .. } => (Key::Wait(strand, kind, length), None),
            &Part::Fork { kind, .. } => (Key::Fork(strand, kind), None),
            Part::Skippable { .. } => (Key::Skippable(strand), None),
        };
        [exact, Key::Anything(strand)].into_iter().chain(loose)
    }
}

/// What a script that is replayed asks of its past.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Named(Strand, &'a [u8]),
    NamedInAnyStrand(&'a [u8]),
    Wait(Strand, WaitKind, u64),
    Fork(Strand, ForkKind),
    Skippable(Strand),
    Anything(Strand),
}
