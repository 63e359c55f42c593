//! How much a skip may hurry, so that an endless loop cannot hang a frame, or keep
//! every frame busy while its scene waits for the player.

use std::cell::Cell;

/// A turn that ends a wait for time costs this much, and a poll costs one.
pub(super) const TURN: u64 = 4;
/// 65,536 turns: eighteen minutes of one fiber's frames at 60 Hz.
const LIMIT: u64 = TURN << 16;
/// A burst lets each fiber have at least this many turns.
const TURNS_EACH: u64 = 16;

#[derive(Default)]
pub(super) struct Burst {
    spent: Cell<u64>,
    /// What had been spent when this burst began, and when this real run did.
    began: Cell<u64>,
    run_began: Cell<u64>,
}

fn size(population: usize) -> u64 {
    LIMIT.max(population as u64 * TURN * TURNS_EACH)
}

impl Burst {
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub fn spend(&self, cost: u64) {
        self.spent.update(|spent| spent + cost);
    }

    /// For when the scene has moved on.
    pub fn refill(&self) {
        self.began.set(self.spent());
    }

    pub fn begin_run(&self) {
        self.run_began.set(self.spent());
    }

    pub fn has_room(&self, population: usize) -> bool {
        self.spent() - self.began.get().min(self.run_began.get()) < size(population)
    }

    /// Whether a wait that began when that much was spent is too long to be part of a loop.
    pub fn is_long(&self, since: u64, population: usize) -> bool {
        self.spent() - since >= size(population) / TURNS_EACH * 2
    }
}
