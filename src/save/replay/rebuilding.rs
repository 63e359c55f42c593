//! What the replay of a script finds, when it is for a rollback.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Line, SortLine};
use crate::save::journal::{NotedFibers, Notes};
use crate::scheduler::FiberKey;
use crate::skip::RegionHandle;

pub(in crate::save) struct Rebuilding {
    pub notes: Rc<Notes>,
    /// The id of the first emitter that was made after the checkpoint.
    pub first_new_emitter: u64,
    pub fibers: RefCell<NotedFibers>,
    /// Each with the age of its note.
    pub regions: RefCell<Vec<(u64, RegionHandle)>>,
    /// The lines that its fibers have joined at the back, and how to sort each.
    pub lines: RefCell<Vec<(Line, SortLine)>>,
}

impl Rebuilding {
    pub fn new(notes: Rc<Notes>, first_new_emitter: u64) -> Self {
        let fibers = RefCell::new(smallvec::smallvec![None; notes.len()]);
        Self {
            notes,
            first_new_emitter,
            fibers,
            regions: RefCell::default(),
            lines: RefCell::default(),
        }
    }

    pub fn note_fiber(&self, age: u64, fiber: FiberKey) {
        let fibers = &mut *self.fibers.borrow_mut();
        if let Some(slot) = Notes::position(age).and_then(|position| fibers.get_mut(position)) {
            *slot = Some(fiber);
        }
    }

    /// The age that a save would have had.
    pub fn true_age(&self, age: u64) -> u64 {
        self.notes.get(age).map_or(0, |note| note.age)
    }
}
