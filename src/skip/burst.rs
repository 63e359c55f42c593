//! How many turns a scene may hurry through, so that an endless loop cannot hang a frame, or keep
//! every frame busy while its scene waits for the player.
//!
//! A scene that has had a whole burst of turns is taken to be going round in a loop, and goes back
//! to its watched pace. It has *moved on*, and gets a new burst, when one of its fibers waits
//! somewhere that none did in the second half of the last. Its owner has a count of its own, so
//! that other fibers' loops do not slow a story down.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::label::Site;

/// Eighteen minutes of one fiber's frames at 60 Hz.
const TURNS: u64 = 1 << 16;
/// A burst lets each fiber have at least this many turns.
const TURNS_EACH: u64 = 16;

/// The line of a wait, and how deep in its stack it is.
type WaitSite = (Option<Site>, usize);

#[derive(Clone, Default)]
pub(super) struct Burst {
    turns_in_this_run: Cell<u64>,
    /// These two count from when the scene last moved on.
    turns: Cell<u64>,
    owners_turns: Cell<u64>,
    recent_waits: RefCell<BTreeSet<WaitSite>>,
}

/// A turn that a fiber of the scene has just had.
pub(super) struct Turn {
    pub is_hurried: bool,
    pub is_owners: bool,
    pub next_wait: WaitSite,
}

fn size(population: usize) -> u64 {
    TURNS.max(population as u64 * TURNS_EACH)
}

impl Burst {
    pub fn begin_run(&self) {
        self.turns_in_this_run.set(0);
    }

    /// For between runs.
    #[cfg(feature = "save")]
    pub fn copy_from(&self, other: &Self) {
        self.turns.set(other.turns.get());
        self.owners_turns.set(other.owners_turns.get());
        self.recent_waits.replace(other.recent_waits.borrow().clone());
    }

    pub fn move_on(&self) {
        self.turns.set(0);
        self.owners_turns.set(0);
        self.recent_waits.borrow_mut().clear();
    }

    pub fn count(&self, turn: Turn, population: usize) {
        let size = size(population);
        if self.turns.get() >= size {
            if !self.recent_waits.borrow().contains(&turn.next_wait) {
                self.move_on();
            }
        } else if self.turns.get() >= size / 2 {
            self.recent_waits.borrow_mut().insert(turn.next_wait);
        }
        if turn.is_hurried {
            self.turns_in_this_run.update(|turns| turns + 1);
            self.turns.update(|turns| turns + 1);
            self.owners_turns.update(|turns| turns + u64::from(turn.is_owners));
        }
    }

    pub fn has_room(&self, population: usize, is_owner_waiting: impl FnOnce() -> bool) -> bool {
        let size = size(population);
        self.turns_in_this_run.get() < size
            && (self.turns.get() < size || (self.owners_turns.get() < TURNS && is_owner_waiting()))
    }
}
