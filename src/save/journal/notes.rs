//! What a checkpoint keeps of a script beside its records.
//!
//! A checkpoint never leaves its process, so it can hold what a save cannot: groups, emitters, and
//! the numbers by which the scheduler orders things. In its records, each *age* stands for a note.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use crate::emitter::{Emitter, ListenerId, WeakEmitter};
use crate::scheduler::place::FiberPlace;
use crate::scheduler::{FiberKey, Group};
use crate::skip::RegionCopy;

pub(in crate::save) struct Note {
    /// What a save would have had in its place.
    pub age: u64,
    pub subject: Subject,
    pub source: Option<Rc<Source>>,
}

pub(in crate::save) enum Subject {
    Fiber(FiberPlace),
    Inbox,
    Region(RegionCopy),
}

/// The emitter that a part listens to.
pub(in crate::save) struct Source {
    /// A `WeakEmitter`, of a payload whose type only the part knows.
    emitter: Box<dyn Any>,
    /// Of an inbox.
    pub listener: Cell<Option<ListenerId>>,
    /// Of an interrupt: the group that its body is in.
    pub freezer: Option<Group>,
}

impl Source {
    pub fn new<T: 'static>(emitter: &Emitter<T>, freezer: Option<Group>) -> Self {
        Self { emitter: Box::new(emitter.downgrade()), listener: Cell::new(None), freezer }
    }

    /// `None` if it is gone.
    pub fn emitter<T: 'static>(&self) -> Option<Emitter<T>> {
        self.emitter.downcast_ref::<WeakEmitter<T>>()?.upgrade()
    }
}

#[derive(Default)]
pub(in crate::save) struct Notes(Vec<Note>);

/// The fiber that each note is about, if it is about one.
pub(in crate::save) type NotedFibers = smallvec::SmallVec<[Option<FiberKey>; 2]>;

impl Notes {
    /// Gives the age that stands for it, which is never zero.
    pub fn add(&mut self, note: Note) -> u64 {
        self.0.reserve_exact(usize::from(self.0.is_empty()));
        self.0.push(note);
        self.0.len() as u64
    }

    pub fn position(age: u64) -> Option<usize> {
        usize::try_from(age).ok()?.checked_sub(1)
    }

    pub fn get(&self, age: u64) -> Option<&Note> {
        self.0.get(Self::position(age)?)
    }

    pub fn len(&self) -> usize {
        self.0.len()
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
        self.0.iter().enumerate().filter_map(|(position, note)| Some((position, note.place()?)))
    }
}

impl Note {
    fn place(&self) -> Option<&FiberPlace> {
        let Subject::Fiber(place) = &self.subject else { return None };
        Some(place)
    }
}
