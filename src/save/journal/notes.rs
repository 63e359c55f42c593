//! What a checkpoint or a reload keeps of a script beside its records.
//!
//! A checkpoint never leaves its process, so it can hold what a save cannot: groups, emitters, and
//! the numbers by which the scheduler orders things. In its records, each *age* stands for a note.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::record::{Arm, Subscribed};
use crate::emitter::{Emitter, ListenerId, WeakEmitter};
use crate::scheduler::place::{FiberPlace, NextTurn, Queued};
use crate::scheduler::{FiberKey, FiberRef, Group};
use crate::skip::RegionCopy;

pub(in crate::save) struct Note {
    /// What a save would have had in its place.
    pub age: u64,
    pub subject: Subject,
    pub source: Option<Rc<Source>>,
    /// Whether that was gone already.
    pub had_no_emitter: bool,
}

pub(in crate::save) enum Subject {
    Fiber(FiberPlace),
    Inbox,
    Region(RegionCopy),
}

/// The emitter that a part listens to.
pub(in crate::save) struct Source {
    /// A `WeakEmitter`, of a payload whose type only the part knows.
    emitter: Box<dyn AnyEmitter>,
    /// Of an inbox.
    pub listener: Cell<Option<ListenerId>>,
    /// Of an interrupt: the group that its body is in.
    pub freezer: Option<Group>,
}

trait AnyEmitter: Any {
    fn is_gone(&self) -> bool;
}

impl<T: 'static> AnyEmitter for WeakEmitter<T> {
    fn is_gone(&self) -> bool {
        self.upgrade().is_none()
    }
}

impl Source {
    pub fn new<T: 'static>(emitter: &Emitter<T>, freezer: Option<Group>) -> Self {
        Self { emitter: Box::new(emitter.downgrade()), listener: Cell::new(None), freezer }
    }

    /// `None` if it is gone.
    pub fn emitter<T: 'static>(&self) -> Option<Emitter<T>> {
        (&*self.emitter as &dyn Any).downcast_ref::<WeakEmitter<T>>()?.upgrade()
    }
}

#[derive(Default)]
pub(in crate::save) struct Notes {
    by_age: Vec<Note>,
    /// By the number of a section and of an arm: the groups that it keeps paused, outermost first.
    paused_groups: BTreeMap<(u32, Arm), Vec<Group>>,
}

/// The fiber that each note is about, if it is about one.
pub(in crate::save) type NotedFibers = smallvec::SmallVec<[Option<FiberKey>; 2]>;

impl Notes {
    /// Gives the age that stands for it, which is never zero.
    pub fn add(&mut self, note: Note) -> u64 {
        self.by_age.reserve_exact(usize::from(self.by_age.is_empty()));
        self.by_age.push(note);
        self.by_age.len() as u64
    }

    pub fn add_paused_group(&mut self, section_and_arm: (u32, Arm), group: Group) {
        self.paused_groups.entry(section_and_arm).or_default().push(group);
    }

    pub fn paused_groups(&self, section_and_arm: (u32, Arm)) -> &[Group] {
        self.paused_groups.get(&section_and_arm).map_or(&[], Vec::as_slice)
    }

    pub fn position(age: u64) -> Option<usize> {
        usize::try_from(age).ok()?.checked_sub(1)
    }

    pub fn get(&self, age: u64) -> Option<&Note> {
        self.by_age.get(Self::position(age)?)
    }

    pub fn len(&self) -> usize {
        self.by_age.len()
    }

    pub fn place(&self, age: u64) -> Option<&FiberPlace> {
        self.get(age)?.place()
    }

    pub fn region(&self, age: u64) -> Option<&RegionCopy> {
        let Subject::Region(copy) = &self.get(age)?.subject else { return None };
        Some(copy)
    }

    /// Each with its position.
    pub fn places(&self) -> impl Iterator<Item = (usize, &FiberPlace)> {
        self.by_age
            .iter()
            .enumerate()
            .filter_map(|(position, note)| Some((position, note.place()?)))
    }
}

impl Note {
    pub fn new(age: u64, subject: Subject, source: Option<Rc<Source>>) -> Self {
        let had_no_emitter = source.as_ref().is_some_and(|source| source.emitter.is_gone());
        Self { age, subject, source, had_no_emitter }
    }

    fn place(&self) -> Option<&FiberPlace> {
        let Subject::Fiber(place) = &self.subject else { return None };
        Some(place)
    }
}

/// For a reload, whose ages are true: who had each.
#[derive(Default)]
pub(in crate::save) struct Holders {
    /// A parked fiber's age may be that of a queued one too.
    fibers: BTreeMap<(bool, u64), (FiberKey, FiberPlace)>,
    pub inboxes: BTreeMap<u64, Subscribed>,
    pub regions: BTreeMap<u64, Rc<RegionCopy>>,
}

impl Holders {
    pub fn add_fiber(&mut self, turn: NextTurn, fiber: FiberRef<'_>) {
        self.fibers.insert((turn.queued == Queued::No, turn.age), (fiber.key(), fiber.place()));
    }

    pub fn fiber(&self, turn: NextTurn) -> Option<&(FiberKey, FiberPlace)> {
        self.fibers.get(&(turn.queued == Queued::No, turn.age))
    }
}
