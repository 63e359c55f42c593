//! Where one strand of a script is in its journal. Each part asks here whether it has
//! happened already, and says here what has become of it.

use std::fmt::Display;
use std::panic::resume_unwind;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::journal::{Journal, Part, PastWait, Progress, Record};
use super::record::{Encoded, Key, Pending, Strand, Suspension, WaitKind};
use super::turn::Turns;
use super::value::{Bytes, decode, encode};
use crate::label::{Excerpt, Name};
use crate::scheduler::Cx;
use crate::time::Deadline;

/// The payload of the unwind that ends a script which cannot go on. It says why.
pub(super) struct Mismatch(pub String);

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub turns: &'a Turns<'a>,
    pub journal: &'a Journal,
    pub strand: Strand,
    /// The script's name, and those of the sections that it is in.
    pub path: &'a Name,
    /// How many sections it is in.
    pub depth: u32,
    /// Whether it is an arm that lost its race, and is replayed only to claim its records.
    pub is_loser: bool,
    /// The record of the waits that it has just had, with their kind and length.
    last_waits: Option<(usize, WaitKind, u64)>,
    /// Whether that record is pending for each wait of the row, so that a wait only adds to it.
    is_counting: bool,
}

/// A wait that is not over.
pub(super) struct OpenWait {
    pub position: usize,
    pub saved: Option<Suspension>,
}

impl<'a> Cursor<'a> {
    pub fn new(turns: &'a Turns<'a>, journal: &'a Journal, path: &'a Name, depth: u32) -> Self {
        Self {
            turns,
            journal,
            strand: 0,
            path,
            depth,
            is_loser: false,
            last_waits: None,
            is_counting: false,
        }
    }

    /// For what runs inside a fork or a region that this strand has come to.
    pub fn branch<W>(&mut self, cx: &Cx<'_, W>) -> Self {
        self.end_waits(cx);
        *self
    }

    /// See [`Turns::go_live`].
    #[inline]
    #[track_caller]
    pub fn go_live<W>(&self, cx: &mut Cx<'_, W>) {
        self.turns.go_live(cx, self.is_loser);
    }

    /// Notes that the fiber is about to suspend in the record at `position`.
    #[inline]
    pub fn suspend_in<W>(&self, cx: &Cx<'_, W>, position: usize, due: Option<Deadline>) {
        self.journal.at(position).pending = Some(Pending::Live { mark: cx.fiber().mark(), due });
    }

    /// How a save found the fiber that was in the record at `position`.
    pub fn take_suspension(&self, position: usize) -> Option<Suspension> {
        self.journal.at(position).take_suspension().filter(|_| !self.is_loser)
    }

    pub fn path_to(&self, part: &str) -> Name {
        [self.path, " / ", part].concat().into()
    }

    #[cold]
    pub fn fail(&self, part: &str, cause: impl Display) -> ! {
        let (script, part) = (Excerpt(self.path), Excerpt(part));
        resume_unwind(Box::new(Mismatch(format!("script `{script}`, part `{part}`: {cause}"))))
    }
}

/// Parts with names.
impl Cursor<'_> {
    /// The position of the part's record, which is new unless the past has one.
    #[track_caller]
    pub fn begin_part<W>(&mut self, cx: &mut Cx<'_, W>, name: &str) -> usize {
        self.claim_part(cx, name).unwrap_or_else(|| {
            self.go_live(cx);
            // Every arm has claimed its own by now, so a patch must have moved this one.
            let moved = self.journal.claim(Key::NamedInAnyStrand(name.as_bytes()), self.strand);
            moved.unwrap_or_else(|| self.add_part(name))
        })
    }

    pub fn claim_part<W>(&mut self, cx: &Cx<'_, W>, name: &str) -> Option<usize> {
        self.end_waits(cx);
        self.journal.claim(Key::Named(self.strand, name.as_bytes()), self.strand)
    }

    pub fn add_part(&self, name: &str) -> usize {
        let part = Part::Named(Bytes::from_slice(name.as_bytes()), Progress::Unfinished);
        self.journal.add(Record::new(self.strand, part))
    }

    pub fn with_progress<T>(&self, position: usize, user: impl FnOnce(&mut Progress) -> T) -> T {
        match &mut self.journal.at(position).part {
            Part::Named(_, progress) => user(progress),
            _ => unreachable!("it was found by its name"),
        }
    }

    /// The result of a part that has finished.
    pub fn result<T: DeserializeOwned>(&self, position: usize, name: &str) -> Option<T> {
        let recorded = self.with_progress(position, |progress| match progress {
            Progress::Finished(value) => Some(value.clone()),
            _ => None,
        });
        recorded.map(|value| self.decode(name, &value))
    }

    /// The same for a part with nothing inside, which must not take a section's place.
    pub fn result_of_leaf<T: DeserializeOwned>(&self, position: usize, name: &str) -> Option<T> {
        if self.with_progress(position, |progress| matches!(progress, Progress::Open(..))) {
            self.fail(name, CHANGED_KIND);
        }
        self.result(position, name)
    }

    pub fn decode<T: DeserializeOwned>(&self, name: &str, value: &Encoded) -> T {
        value.as_ref().map_err(Clone::clone).and_then(|bytes| decode(bytes)).unwrap_or_else(|why| {
            self.fail(
                name,
                format_args!(
                    "its saved value is not a `{}`: {why}; keep the type readable, as with \
                     `#[serde(default)]` on a new field",
                    std::any::type_name::<T>()
                ),
            )
        })
    }

    pub fn finish_part<T: Serialize>(&self, position: usize, value: T) -> T {
        let finished = Progress::Finished(encode(&value));
        self.with_progress(position, |progress| *progress = finished);
        self.journal.at(position).pending = None;
        value
    }
}

pub(super) const CHANGED_KIND: &str = "it was saved in the middle as another kind of part, so to go \
    on might repeat an effect; keep its kind, or give it a new name";

/// Waits.
impl Cursor<'_> {
    /// `None` if the wait was over before the save.
    #[inline]
    #[track_caller]
    pub fn begin_wait<W>(
        &mut self,
        cx: &mut Cx<'_, W>,
        kind: WaitKind,
        length: u64,
    ) -> Option<OpenWait> {
        self.stop_counting(cx);
        let position = match self.last_waits {
            Some((position, last, as_long)) if (last, as_long) == (kind, length) => position,
            _ => self.add_waits(kind, length),
        };
        match self.journal.claim_wait(self.strand, kind, length) {
            PastWait::Unfinished(saved) if !self.is_loser => {
                Some(OpenWait { position, saved: Some(saved) })
            }
            PastWait::Unknown | PastWait::Unfinished(_) => {
                self.go_live(cx);
                Some(OpenWait { position, saved: None })
            }
            PastWait::Finished => {
                self.finish_wait(position);
                None
            }
        }
    }

    /// Whether this wait needs only to be added to the count.
    #[inline(always)]
    pub fn counts(&self, kind: WaitKind, length: u64) -> bool {
        self.is_counting && self.last_waits.is_some_and(|last| (last.1, last.2) == (kind, length))
    }

    /// Says whether it has: not for the first of a row, which is mostly the only one.
    pub fn start_counting<W>(&mut self, cx: &Cx<'_, W>, position: usize) -> bool {
        let record = &mut *self.journal.at(position);
        self.is_counting = matches!(record.part, Part::Waits { finished: 1.., .. });
        if self.is_counting {
            record.pending = Some(Pending::Counting(cx.fiber().mark()));
        }
        self.is_counting
    }

    #[inline]
    pub fn count_wait(&self) {
        if let Some((position, ..)) = self.last_waits
            && let Part::Waits { finished, .. } = &mut self.journal.at(position).part
        {
            *finished += 1;
        }
    }

    pub fn stop_counting<W>(&mut self, _: &Cx<'_, W>) {
        if let Some((position, ..)) = self.last_waits.filter(|_| self.is_counting) {
            self.is_counting = false;
            self.finish_waits(position, 0);
        }
    }

    /// For when anything but another wait comes next.
    pub fn end_waits<W>(&mut self, cx: &Cx<'_, W>) {
        self.stop_counting(cx);
        self.last_waits = None;
    }

    fn add_waits(&mut self, kind: WaitKind, length: u64) -> usize {
        let waits = Record::new(self.strand, Part::Waits { kind, length, finished: 0 });
        self.last_waits.insert((self.journal.add(waits), kind, length)).0
    }

    #[inline]
    pub fn finish_wait(&self, position: usize) {
        self.finish_waits(position, 1);
    }

    fn finish_waits(&self, position: usize, count: u64) {
        let record = &mut *self.journal.at(position);
        record.pending = None;
        if let Part::Waits { finished, .. } = &mut record.part {
            *finished += count;
        }
    }
}
