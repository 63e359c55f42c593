//! Which fibers have changed, in a scheduler that can be rewound.
//!
//! A fiber and its arms are a *family*, which is known by its *seniority*: the birth of its first
//! fiber, or of the one that this stands in for after a rewind. A family is noted when one of its
//! stacks is entered, and when a fiber of it is held, released or moved to other clocks. One that
//! has only been queued or cancelled is not, since it can be found in those lists.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::scheduler::record::Record;

#[derive(Default)]
pub(crate) struct Changes {
    is_rewindable: Cell<bool>,
    is_rewinding: Cell<bool>,
    /// The last frame from which anyone may rewind. Nothing is noted after it.
    until: Cell<Option<u64>>,
    families: RefCell<BTreeSet<u64>>,
}

impl Changes {
    #[inline(always)]
    pub fn is_rewindable(&self) -> bool {
        cfg!(feature = "save") && self.is_rewindable.get()
    }

    #[inline(always)]
    pub fn is_rewinding(&self) -> bool {
        cfg!(feature = "save") && self.is_rewinding.get()
    }

    #[inline(always)]
    pub fn is_noting(&self) -> bool {
        cfg!(feature = "save") && self.until.get().is_some()
    }

    pub fn make_rewindable(&self) {
        self.is_rewindable.set(true);
    }

    pub fn set_rewinding(&self, is_rewinding: bool) {
        self.is_rewinding.set(is_rewinding);
    }

    pub fn note_until(&self, frame: Option<u64>) {
        self.until.set(frame);
    }

    /// Whether this frame is the first that is too late.
    #[inline]
    pub fn lapses_in(&self, frame: u64) -> bool {
        self.is_noting() && self.until.get() < Some(frame)
    }

    #[inline(always)]
    pub fn note(&self, fiber: &Record) {
        if self.is_noting() {
            self.note_family(fiber.seniority());
        }
    }

    #[cold]
    pub fn note_family(&self, seniority: u64) {
        if self.is_noting() {
            self.families.borrow_mut().insert(seniority);
        }
    }

    pub fn take(&self) -> BTreeSet<u64> {
        self.families.take()
    }
}
