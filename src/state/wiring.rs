//! A machine's states, and the transitions wired between them.

use std::fmt;

use super::StateKey;
use super::closures::Behaviour;
use crate::Emitter;

pub(super) enum Trigger<W> {
    When(Box<dyn FnMut(&W) -> bool>),
    /// Counting firings needs no listener, so a visit has none to remove.
    On {
        firings: Box<dyn Fn() -> u64>,
        seen: u64,
    },
    Stop,
}

#[derive(Clone, Copy)]
pub(super) enum Move<K> {
    GoTo(K),
    Push(K),
    Pop,
}

/// A state and the ways out of it.
pub(super) struct Definition<W, K> {
    pub key: K,
    pub behaviour: Behaviour<W, K>,
    wires: Vec<(Trigger<W>, Move<K>)>,
}

impl<W, K: StateKey> Definition<W, K> {
    pub fn new(key: K, behaviour: Behaviour<W, K>) -> Self {
        Self { key, behaviour, wires: Vec::new() }
    }

    /// Disregards every firing so far.
    pub fn forget_firings(&mut self) {
        for (trigger, _) in &mut self.wires {
            if let Trigger::On { firings, seen } = trigger {
                *seen = firings();
            }
        }
    }

    /// The first transition that holds.
    pub fn test(&mut self, world: &W, stopping: bool) -> Option<Move<K>> {
        self.wires.iter_mut().find_map(|(trigger, then)| match (trigger, *then) {
            (Trigger::When(holds), then) => holds(world).then_some(then),
            (Trigger::On { firings, seen }, then) => {
                (std::mem::replace(seen, firings()) != *seen).then_some(then)
            }
            (Trigger::Stop, Move::Push(key)) => stopping.then_some(Move::GoTo(key)),
            (Trigger::Stop, then) => stopping.then_some(then),
        })
    }
}

/// Where `key` is among a machine's states, or why it is not.
pub(super) fn position<W, K: StateKey>(
    states: &[Definition<W, K>],
    key: K,
) -> Result<usize, String> {
    states.iter().position(|state| state.key == key).ok_or_else(|| {
        format!("the machine has no state {key:?}; first give it one with `state` or `add`")
    })
}

/// A transition that has its state, and needs a cause.
/// [`StateMachine::from`](crate::StateMachine::from) makes one.
#[must_use = "say what causes the transition, and where it goes"]
pub struct TransitionFrom<'a, W, K> {
    states: &'a mut [Definition<W, K>],
    from: usize,
}

impl<'a, W, K: StateKey> TransitionFrom<'a, W, K> {
    #[track_caller]
    pub(super) fn new(states: &'a mut [Definition<W, K>], key: K) -> Self {
        Self { from: expect_state(states, key), states }
    }

    /// When `condition` holds. It is tested before and after each `update`.
    pub fn when(self, condition: impl FnMut(&W) -> bool + 'static) -> Transition<'a, W, K> {
        Transition(self, Trigger::When(Box::new(condition)))
    }

    /// When `emitter` has fired since the state last came to the top. So one
    /// key press can open a dialog, and the next close it.
    pub fn on<T: 'static>(self, emitter: &Emitter<T>) -> Transition<'a, W, K> {
        let emitter = emitter.clone();
        Transition(self, Trigger::On { firings: Box::new(move || emitter.firings()), seen: 0 })
    }

    /// When the state is [stopped](crate::Control::stop), as it is when its body
    /// returns. It leaves in any case, so `push` here is the same as `go_to`.
    pub fn on_stop(self) -> Transition<'a, W, K> {
        Transition(self, Trigger::Stop)
    }
}

/// A transition that has its state and its cause, and needs an effect.
///
/// # Panics
///
/// `go_to` and `push` panic if the machine has no state with that key yet.
#[must_use = "say where the transition goes: `go_to`, `push` or `pop`"]
pub struct Transition<'a, W, K>(TransitionFrom<'a, W, K>, Trigger<W>);

impl<W, K: StateKey> Transition<'_, W, K> {
    /// Replaces the state with `key`.
    #[track_caller]
    pub fn go_to(self, key: K) {
        expect_state(self.0.states, key);
        self.wire(Move::GoTo(key));
    }

    /// Covers the state with `key`.
    #[track_caller]
    pub fn push(self, key: K) {
        expect_state(self.0.states, key);
        self.wire(Move::Push(key));
    }

    /// Leaves the state, and brings the one below to the front.
    pub fn pop(self) {
        self.wire(Move::Pop);
    }

    fn wire(self, then: Move<K>) {
        let Self(TransitionFrom { states, from }, trigger) = self;
        states[from].wires.push((trigger, then));
    }
}

#[track_caller]
fn expect_state<W, K: StateKey>(states: &[Definition<W, K>], key: K) -> usize {
    match position(states, key) {
        Ok(position) => position,
        Err(cause) => panic!("cannot wire a transition: {cause}"),
    }
}

impl<W, K: StateKey> fmt::Debug for TransitionFrom<'_, W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TransitionFrom").field(&self.states[self.from].key).finish()
    }
}

impl<W, K: StateKey> fmt::Debug for Transition<'_, W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transition").field(&self.0).finish()
    }
}
