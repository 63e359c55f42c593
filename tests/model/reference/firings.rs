//! The firings that each fiber has yet to hear.

use std::collections::VecDeque;

use super::state::{Awaited, Relation, State};
use crate::coverage::Case;
use crate::trace::{FiberId, Serial};

/// What one fiber has yet to hear of one emitter.
#[derive(Default)]
pub struct Unheard {
    fiber: FiberId,
    emitter: usize,
    firings: VecDeque<Serial>,
    /// What other threads have fired during the fiber's turn.
    for_next_turn: VecDeque<Serial>,
    /// Whether the next firing wakes the fiber.
    is_listening: bool,
    /// Any firing on its thread now is the fiber's own.
    is_in_turn: bool,
    is_paused: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Thread {
    Own,
    Other,
}

impl Unheard {
    fn end_turn(&mut self) {
        self.is_in_turn = false;
        self.firings.append(&mut self.for_next_turn);
    }
}

impl State {
    fn list_of(&self, id: FiberId, emitter: usize) -> Option<usize> {
        self.unheard.iter().position(|list| (list.fiber, list.emitter) == (id, emitter))
    }

    fn waits_on(&self, id: FiberId, emitter: usize) -> bool {
        self.waits.contains(&(id, Awaited::Firing(emitter)))
    }

    fn lists(&mut self, id: FiberId) -> impl Iterator<Item = &mut Unheard> {
        self.unheard.iter_mut().filter(move |list| list.fiber == id)
    }

    /// The list that a fiber has, or that an arm finds with the callers that are starting it.
    fn find_list(&self, id: FiberId, emitter: usize) -> Option<usize> {
        self.list_of(id, emitter).or_else(|| match self.fibers[id].relation {
            Relation::ArmOf(caller) if self.fibers[caller].code.is_none() => {
                self.find_list(caller, emitter)
            }
            _ => None,
        })
    }

    pub fn hear(&mut self, fiber: FiberId, emitter: usize) -> Option<Serial> {
        let index = self.find_list(fiber, emitter).unwrap_or_else(|| {
            self.unheard.push(Unheard { fiber, emitter, ..Unheard::default() });
            self.unheard.len() - 1
        });
        let list = &mut self.unheard[index];
        let is_a_later_wait = std::mem::replace(&mut list.is_in_turn, true);
        let is_inherited = std::mem::replace(&mut list.fiber, fiber) != fiber;
        list.is_paused = false;
        list.is_listening = list.firings.is_empty();
        let firing = list.firings.pop_front()?;
        self.reach_if(is_a_later_wait, Case::LaterFiringHeard);
        self.reach_if(is_inherited, Case::ArmHeardCallersFiring);
        Some(firing)
    }

    /// Gives the waiters that the firing wakes.
    pub fn log_firing(&mut self, emitter: usize, thread: Thread) -> Vec<FiberId> {
        let is_woken = |&(id, awaited): &(FiberId, Awaited)| {
            let list = self.list_of(id, emitter).map(|index| &self.unheard[index]);
            awaited == Awaited::Firing(emitter) && list.is_some_and(|list| list.is_listening)
        };
        let woken = self.waits.iter().copied().filter(is_woken).map(|(id, _)| id).collect();
        let firing = self.trace.serial();
        for list in self.unheard.iter_mut().filter(|list| list.emitter == emitter) {
            list.is_listening = false;
            match (list.is_paused, list.is_in_turn, thread) {
                (true, ..) | (_, true, Thread::Own) => {}
                (_, true, Thread::Other) => list.for_next_turn.push_back(firing),
                (_, false, _) => list.firings.push_back(firing),
            }
        }
        woken
    }

    /// Whether another thread has fired, during this turn, an emitter that the fiber waits on.
    pub fn has_firing_for_next_turn(&self, id: FiberId) -> bool {
        let is_awaited = |list: &&Unheard| list.fiber == id && self.waits_on(id, list.emitter);
        self.unheard.iter().filter(is_awaited).any(|list| !list.for_next_turn.is_empty())
    }

    /// A wait has ended, or a fiber's arms have.
    pub fn begin_hearing(&mut self, id: FiberId) {
        for list in self.lists(id).filter(|list| !list.is_in_turn) {
            list.is_in_turn = true;
            list.is_paused = false;
        }
    }

    /// A fiber that suspends or ends forgets the emitters that it does not wait on.
    pub fn end_hearing(&mut self, id: FiberId) {
        let mut all = std::mem::take(&mut self.unheard);
        all.retain(|list| list.fiber != id || self.waits_on(id, list.emitter));
        self.unheard = all;
        self.lists(id).for_each(Unheard::end_turn);
    }

    /// A paused waiter gets one firing, unless it has one already.
    pub fn pause_hearing(&mut self, id: FiberId) {
        for index in 0..self.unheard.len() {
            let Unheard { fiber, emitter, ref firings, .. } = self.unheard[index];
            if fiber == id && !(firings.is_empty() && self.waits_on(id, emitter)) {
                self.reach_if(!firings.is_empty(), Case::FiringKeptThroughPause);
                self.unheard[index].is_paused = true;
            }
        }
    }

    pub fn unpause_hearing(&mut self, id: FiberId) {
        self.lists(id).for_each(|list| list.is_paused = false);
    }

    /// For an arm whose caller is about to go on.
    pub fn pass_hearing(&mut self, arm: FiberId, caller: FiberId) {
        let is_same_turn = self.fibers[caller].code.is_none();
        for index in 0..self.unheard.len() {
            let Unheard { fiber, emitter, .. } = self.unheard[index];
            if fiber == arm && self.list_of(caller, emitter).is_none() {
                self.unheard[index].fiber = caller;
                if !is_same_turn {
                    self.unheard[index].end_turn();
                }
                if !is_same_turn && self.is_paused(self.fibers[caller].group) {
                    self.pause_hearing(caller);
                }
            }
        }
    }
}
