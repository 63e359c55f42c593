//! The firings that some fiber has yet to hear, and the fibers that wait for the next.
//!
//! A firing is stored once, however many fibers are to hear it. Each fiber has a [`Position`],
//! and a firing counts the positions that are at it. So the front is dropped when the last fiber
//! has passed it, and neither a firing nor a fiber's turn costs more as the other grows.
//!
//! ```text
//!   set aside        recent
//!   ┌───┐            ┌───┬───┬───┐
//!   │ 2 │            │ 7 │ 8 │ 9 │ end
//!   └───┘            └───┴───┴───┘
//!     ▲ paused         ▲ woken     ▲ waiting
//! ```
//!
//! A paused fiber leaves the recent firings, or they would pile up behind it. What it has yet to
//! hear is *pinned*, and is set aside when the front passes it.
//!
//! All of this runs under a lock. So it moves payloads in and out, and never clones or drops one.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;

use crate::collections::OrderedSlab;
use crate::cursors::{Move, Position};
use crate::scheduler::{WaiterId, Waker};
use crate::sync::this_thread;

/// The numbers below this are for firings that a save has brought back.
const FIRST_NUMBER: u64 = 1 << 62;

/// Those that are taken under one hold of the lock.
pub(super) type Wakers = SmallVec<[Waker; 16]>;

struct Firing<T> {
    /// `None` while it is being cloned, and once its last hearer has it.
    payload: Option<T>,
    thread: usize,
    /// How many positions have it as their next.
    positions: usize,
    pins: usize,
}

struct Waiter {
    /// `None` once it has been woken.
    waker: Option<Waker>,
    /// The first firing that wakes it.
    since: u64,
}

pub(super) struct Log<T> {
    recent: VecDeque<Firing<T>>,
    /// The number of the first recent firing.
    first: u64,
    positions_at_end: usize,
    set_aside: BTreeMap<u64, Firing<T>>,
    /// Payloads that were set aside, and that nobody wants any more.
    unpinned: Vec<T>,
    #[cfg(feature = "save")]
    restored: u64,
    /// No firing from this one on has been heard.
    unheard_from: u64,
    /// Those that have been woken come first.
    waiters: OrderedSlab<WaiterId, Waiter>,
    first_waiting: Option<WaiterId>,
    /// Only `fire` knows that a payload can be cloned.
    clone: Option<fn(&T) -> T>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self {
            recent: VecDeque::new(),
            first: FIRST_NUMBER,
            positions_at_end: 0,
            set_aside: BTreeMap::new(),
            unpinned: Vec::new(),
            #[cfg(feature = "save")]
            restored: 0,
            unheard_from: FIRST_NUMBER,
            waiters: OrderedSlab::default(),
            first_waiting: None,
            clone: None,
        }
    }
}

/// Firings.
impl<T> Log<T> {
    #[inline]
    fn end(&self) -> u64 {
        self.first + self.recent.len() as u64
    }

    /// Whether a new firing would be for anyone.
    pub fn has_positions(&self) -> bool {
        !self.recent.is_empty() || self.positions_at_end > 0
    }

    /// Gives its number.
    pub fn push(&mut self, payload: T) -> u64
    where
        T: Clone,
    {
        self.clone = Some(T::clone);
        let positions = std::mem::take(&mut self.positions_at_end);
        let thread = this_thread();
        self.recent.push_back(Firing { payload: Some(payload), thread, positions, pins: 0 });
        self.end() - 1
    }

    #[inline]
    fn firing(&mut self, number: u64) -> &mut Firing<T> {
        match number.checked_sub(self.first) {
            Some(index) => &mut self.recent[index as usize],
            None => self.set_aside.get_mut(&number).expect("it is pinned"),
        }
    }

    /// Whether `pop_spent` has anything to do.
    #[inline]
    pub fn has_spent(&self) -> bool {
        self.recent.front().is_some_and(|firing| firing.positions == 0) || !self.unpinned.is_empty()
    }

    /// Takes a payload that nobody wants any more.
    pub fn pop_spent(&mut self) -> Option<T> {
        while let Some(firing) = self.recent.pop_front_if(|firing| firing.positions == 0) {
            self.first += 1;
            if firing.pins > 0 {
                self.set_aside.insert(self.first - 1, firing);
            } else if firing.payload.is_some() {
                return firing.payload;
            }
        }
        self.unpinned.pop()
    }

    /// Takes a payload out. The caller must have it as its oldest, or put it back.
    #[inline]
    pub fn lend(&mut self, number: u64) -> T {
        self.firing(number).payload.take().expect("a payload's `clone` cannot wait on its emitter")
    }

    pub fn give_back(&mut self, number: u64, payload: T) {
        self.firing(number).payload = Some(payload);
    }

    /// How to clone a firing, unless it is for one position alone.
    #[inline]
    pub fn clone_if_shared(&mut self, number: u64) -> Option<fn(&T) -> T> {
        let is_behind_others = number > self.first;
        let firing = self.firing(number);
        let is_shared = is_behind_others || firing.positions + firing.pins > 1;
        self.clone.filter(|_| is_shared)
    }

    pub fn is_new_to_all(&self, number: u64) -> bool {
        number >= self.unheard_from
    }
}

/// Positions.
impl<T> Log<T> {
    #[inline]
    fn positions_at(&mut self, number: u64) -> &mut usize {
        match self.recent.get_mut((number - self.first) as usize) {
            Some(firing) => &mut firing.positions,
            None => &mut self.positions_at_end,
        }
    }

    #[inline]
    fn set_next(&mut self, position: &mut Position, next: Option<u64>) {
        if let Some(old) = std::mem::replace(&mut position.next, next) {
            *self.positions_at(old) -= 1;
        }
        if let Some(new) = next {
            *self.positions_at(new) += 1;
        }
    }

    /// The oldest firing that the position has, if that came before its turn.
    #[inline]
    pub fn oldest_unheard(&mut self, position: &mut Position) -> Option<u64> {
        self.apply(position, Move::BeginTurn);
        let oldest = position.kept.first().map(|kept| kept.start).or(position.next);
        oldest.filter(|_| oldest < position.turn_began)
    }

    /// Moves past that one.
    #[inline]
    pub fn advance(&mut self, position: &mut Position, number: u64) {
        self.unheard_from = self.unheard_from.max(number + 1);
        let Some(kept) = position.kept.first_mut() else {
            return self.set_next(position, Some(number + 1));
        };
        kept.start += 1;
        if kept.is_empty() {
            position.kept.remove(0);
        }
        self.unpin(number);
    }

    /// Leaves out what the fiber has fired itself in this turn.
    #[inline]
    pub fn skip_own_firings(&mut self, position: &mut Position) {
        if position.turn_began.is_some_and(|began| began < self.end()) {
            self.pause(position);
            self.apply(position, Move::Unpause);
        }
    }

    #[inline]
    pub fn apply(&mut self, position: &mut Position, change: Move) {
        match change {
            Move::BeginTurn => {
                position.turn_began.get_or_insert(self.end());
                self.unpause(position);
            }
            Move::EndTurn => {
                self.skip_own_firings(position);
                position.turn_began = None;
            }
            Move::PauseIfWoken if position.kept.is_empty() && position.next == Some(self.end()) => {
            }
            Move::Pause | Move::PauseIfWoken => self.pause(position),
            Move::Unpause => self.unpause(position),
            Move::Release => {
                self.set_next(position, None);
                position.kept.drain(..).flatten().for_each(|number| self.unpin(number));
            }
        }
    }

    #[cold]
    fn pause(&mut self, position: &mut Position) {
        let own_thread = this_thread();
        for number in position.next.unwrap_or(u64::MAX)..self.end() {
            let is_in_turn = position.turn_began.is_some_and(|began| number >= began);
            if !(is_in_turn && self.firing(number).thread == own_thread) {
                self.pin(position, number);
            }
        }
        self.set_next(position, None);
    }

    #[inline]
    fn unpause(&mut self, position: &mut Position) {
        if position.next.is_none() {
            self.set_next(position, Some(self.end()));
        }
    }

    fn pin(&mut self, position: &mut Position, number: u64) {
        self.firing(number).pins += 1;
        match position.kept.last_mut().filter(|last| last.end == number) {
            Some(last) => last.end += 1,
            None => position.kept.push(number..number + 1),
        }
    }

    fn unpin(&mut self, number: u64) {
        let firing = self.firing(number);
        firing.pins -= 1;
        if firing.pins == 0 && number < self.first {
            self.unpinned.extend(self.set_aside.remove(&number).and_then(|firing| firing.payload));
        }
    }
}

/// Saves.
#[cfg(feature = "save")]
impl<T> Log<T> {
    /// The numbers of the firings that a suspended fiber has yet to hear.
    pub fn unheard(&self, position: &Position) -> Vec<u64> {
        let recent = position.next.unwrap_or(u64::MAX)..self.end();
        position.kept.iter().cloned().flatten().chain(recent).collect()
    }

    /// Puts the fibers that wait in the order of `rank`.
    pub fn sort_waiters(&mut self, mut rank: impl FnMut(&Waker) -> u64) {
        let rank = |waiter: &Waiter| waiter.waker.as_ref().map_or(0, &mut rank);
        self.first_waiting = self.waiters.sort_from(self.first_waiting, rank);
    }

    /// Adds a firing for this position alone.
    pub fn restore(&mut self, position: &mut Position, payload: T) {
        let firing = Firing { payload: Some(payload), thread: 0, positions: 0, pins: 0 };
        self.set_aside.insert(self.restored, firing);
        self.pin(position, self.restored);
        self.restored += 1;
    }
}

/// Waiters.
impl<T> Log<T> {
    pub fn has_waiters(&self) -> bool {
        self.first_waiting.is_some()
    }

    /// Has the next firing wake `waker`. A waiter that has not been woken keeps its place.
    #[inline]
    pub fn add_waiter(&mut self, key: &mut Option<WaiterId>, waker: impl FnOnce() -> Waker) {
        if key.is_some_and(|key| self.waiters.get_mut(key).waker.is_some()) {
            return;
        }
        self.remove_waiter(key);
        let new = self.waiters.push(Waiter { waker: Some(waker()), since: self.end() });
        self.first_waiting.get_or_insert(new);
        *key = Some(new);
    }

    #[inline]
    pub fn remove_waiter(&mut self, key: &mut Option<WaiterId>) {
        let Some(key) = key.take() else { return };
        if self.first_waiting == Some(key) {
            self.first_waiting = self.waiters.after(key);
        }
        self.waiters.remove(key);
    }

    /// Fills `wakers` from the first waiters that this firing is for. Says whether there may be
    /// more.
    #[inline]
    pub fn take_wakers(&mut self, number: u64, wakers: &mut Wakers) -> bool {
        while wakers.len() < wakers.inline_size() {
            let Some(waker) = self.take_waker(number) else { return false };
            wakers.push(waker);
        }
        true
    }

    #[inline]
    fn take_waker(&mut self, number: u64) -> Option<Waker> {
        let key = self.first_waiting?;
        let waiter = self.waiters.get_mut(key);
        let waker = waiter.waker.take_if(|_| waiter.since <= number)?;
        self.first_waiting = self.waiters.after(key);
        Some(waker)
    }
}
