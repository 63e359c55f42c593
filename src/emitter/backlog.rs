//! The firings that are still to be delivered, and whose job that is.
//!
//! One thread delivers at a time, and others leave their firings for it. So that a
//! thread that fires flat out cannot keep the game's thread delivering for ever, it
//! may leave only a share. Then it stands by, and takes over after the next firing.

use std::collections::VecDeque;
use std::thread::{self, Thread};
use std::time::Duration;

use crate::sync::this_thread;

/// How many firings other threads may leave for one deliverer.
const SHARE: u32 = 64;

/// How long a thread stands by. A listener may be waiting for that very thread.
pub(super) const PATIENCE: Duration = Duration::from_millis(2);

/// What a thread must do about its firing.
pub(super) enum Duty<T> {
    Deliver(u64, T),
    /// Park for `PATIENCE`, then call `take_over`.
    StandBy,
    None,
}

pub(super) struct Backlog<T> {
    firings: u64,
    payloads: VecDeque<T>,
    deliverer: Option<usize>,
    /// How many firings other threads have left for it.
    left_by_others: u32,
    standing_by: Option<(usize, Thread)>,
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        let (firings, payloads, deliverer, left_by_others, standing_by) = Default::default();
        Self { firings, payloads, deliverer, left_by_others, standing_by }
    }
}

impl<T> Backlog<T> {
    /// How many there have been. They are numbered from 1.
    pub fn firings(&self) -> u64 {
        self.firings
    }

    pub fn fire(&mut self, payload: T) -> Duty<T> {
        let own = this_thread();
        self.firings += 1;
        let Some(deliverer) = self.deliverer else {
            (self.deliverer, self.left_by_others) = (Some(own), 0);
            return Duty::Deliver(self.firings, payload);
        };
        self.payloads.push_back(payload);
        self.left_by_others = self.left_by_others.saturating_add((deliverer != own).into());
        if deliverer == own || self.left_by_others < SHARE || self.standing_by.is_some() {
            return Duty::None;
        }
        self.standing_by = Some((own, thread::current()));
        Duty::StandBy
    }

    /// For the deliverer, after each firing.
    pub fn next(&mut self) -> Option<(u64, T)> {
        let Some((successor, thread)) = self.standing_by.take() else { return self.pop() };
        (self.deliverer, self.left_by_others) = (Some(successor), 0);
        thread.unpark();
        None
    }

    /// Gives the next firing, if the thread that stood by is the deliverer now.
    pub fn take_over(&mut self) -> Option<(u64, T)> {
        if self.deliverer == Some(this_thread()) {
            return self.pop();
        }
        (self.standing_by, self.left_by_others) = (None, 0);
        None
    }

    fn pop(&mut self) -> Option<(u64, T)> {
        let payload = self.payloads.pop_front();
        self.deliverer = self.deliverer.filter(|_| payload.is_some());
        Some((self.firings - self.payloads.len() as u64, payload?))
    }
}
