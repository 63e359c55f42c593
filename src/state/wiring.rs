//! The transitions that are wired between a machine's states.

use std::fmt;
use std::sync::Arc;
use std::task::{Wake, Waker};

use parking_lot::Mutex;

use super::StateKey;
use super::board::Board;
use super::control::Control;
use super::triggers::{Event, Firings, Listener, Reading};
use crate::emitter::Emitter;

#[derive(Clone, Copy)]
pub(super) enum Move<K> {
    GoTo(K),
    Push(K),
    Pop,
    ResetTo(K),
}

impl<K: StateKey> Move<K> {
    /// Whether a transition from any state has nothing to do.
    pub fn has_arrived(self, board: &Board<K>) -> bool {
        match self {
            Self::GoTo(key) | Self::Push(key) => board.keys_on_stack().any(|it| it == key),
            Self::ResetTo(key) => board.keys_on_stack().eq([key]),
            Self::Pop => false,
        }
    }
}

enum Trigger<W, OnEvent = Box<dyn Listener<W>>> {
    When(Box<dyn FnMut(&W) -> bool>),
    On(OnEvent),
    Stop,
}

pub(super) struct Wire<W, K> {
    trigger: Trigger<W>,
    pub then: Move<K>,
    /// What its events wake.
    alert: Waker,
    /// Whether its refusal has been reported in this visit.
    pub is_reported: bool,
}

impl<W, K> Wire<W, K> {
    /// Listens for events, or goes on listening after one.
    pub fn open(&mut self) {
        if let Trigger::On(listener) = &mut self.trigger {
            listener.open(self.alert.clone());
        }
    }

    pub fn close(&mut self) {
        if let Trigger::On(listener) = &mut self.trigger {
            listener.close();
        }
    }

    pub fn forget_firings(&mut self) {
        if let Trigger::On(listener) = &mut self.trigger {
            listener.forget();
        }
    }

    pub fn is_for_a_stop(&self) -> bool {
        matches!(self.trigger, Trigger::Stop)
    }

    /// This takes the event that it finds.
    pub fn holds(&mut self, world: &W, is_stopping: bool) -> bool {
        match &mut self.trigger {
            Trigger::When(holds) => holds(world),
            Trigger::On(listener) => {
                listener.open(self.alert.clone());
                listener.hear()
            }
            Trigger::Stop => is_stopping,
        }
    }

    pub fn deliver_payload(&mut self, world: &mut W) {
        if let Trigger::On(listener) = &mut self.trigger {
            listener.deliver(world);
        }
    }
}

/// Freezes the top state as soon as an event comes that will make it leave.
struct Alert<K> {
    control: Control<K>,
    /// A key need not be `Sync`.
    then: Mutex<Move<K>>,
    is_from_any: bool,
}

impl<K: StateKey> Wake for Alert<K> {
    fn wake(self: Arc<Self>) {
        let then = *self.then.lock();
        let is_void = |board: &Board<K>| match then {
            Move::Push(_) => true,
            _ if self.is_from_any => then.has_arrived(board),
            Move::GoTo(key) => board.keys_on_stack().rev().skip(1).any(|it| it == key),
            Move::Pop | Move::ResetTo(_) => false,
        };
        self.control.change(|board| {
            if !is_void(board) {
                board.alert(self.is_from_any);
            }
        });
    }
}

/// It is made where `W: 'static` is known, so that the builders need no such bound.
type Erase<W, T> = fn(Reading<W, T>) -> Box<dyn Listener<W>>;

/// A transition that has its state, and needs a cause.
/// [`StateMachine::from`](crate::StateMachine::from) makes one.
#[must_use = "say what causes the transition, and where it goes"]
pub struct TransitionFrom<'a, W, K> {
    wires: &'a mut Vec<Wire<W, K>>,
    control: &'a Control<K>,
    /// `None` for any state.
    from: Option<K>,
    erase: Erase<W, ()>,
}

impl<'a, W: 'static, K: StateKey> TransitionFrom<'a, W, K> {
    pub(super) fn new(
        wires: &'a mut Vec<Wire<W, K>>,
        control: &'a Control<K>,
        from: Option<K>,
    ) -> Self {
        Self { wires, control, from, erase: |reading| Box::new(reading) }
    }

    /// When `event` comes. Its payload can be [read](Transition::with_payload).
    ///
    /// | The event | Counts |
    /// |---|---|
    /// | an [`Emitter`] | as for [`on`](Self::on) |
    /// | a [`Subscription`](crate::Subscription) | once for each firing, which is kept until a transition takes it |
    /// | a [`Latch`](crate::Latch) | once on each visit, if it has fired |
    ///
    /// ```
    /// # use sinew::{Emitter, StateMachine};
    /// # #[derive(Clone, Copy, Debug, PartialEq)] enum Move { Stand, Hurt }
    /// # struct Player { health: u32 }
    /// # let (mut moves, hit) = (StateMachine::<Player, _>::new(Move::Stand), Emitter::<u32>::new());
    /// # moves.state(Move::Stand);
    /// # moves.state(Move::Hurt);
    /// let hits = hit.subscribe();
    /// (moves.from(Move::Stand).on_event(&hits))
    ///     .with_payload(|player, damage| player.health -= damage)
    ///     .go_to(Move::Hurt);
    /// ```
    pub fn on_event<T: 'static>(self, event: &impl Event<T>) -> Transition<'a, W, K, T> {
        let trigger = Trigger::On(Reading::of(event));
        Transition { from: self, trigger, erase: |reading| Box::new(reading) }
    }
}

impl<'a, W, K: StateKey> TransitionFrom<'a, W, K> {
    /// When `condition` holds. It is tested before and after each `update`.
    pub fn when(self, condition: impl FnMut(&W) -> bool + 'static) -> Transition<'a, W, K> {
        self.with(Trigger::When(Box::new(condition)))
    }

    /// When `emitter` has fired since the state last came to the top. So one
    /// key press can open a dialog, and the next close it. To lose no firing, pass a
    /// subscription to [`on_event`](Self::on_event).
    pub fn on<T: 'static>(self, emitter: &Emitter<T>) -> Transition<'a, W, K> {
        self.with(Trigger::On(Reading::new(Box::new(Firings::new(emitter, |_| ())))))
    }

    /// When the state is [stopped](crate::Control::stop), as it is when its body
    /// returns. It leaves in any case, so `push` here is the same as `go_to`.
    pub fn on_stop(self) -> Transition<'a, W, K> {
        self.with(Trigger::Stop)
    }

    fn with(self, trigger: Trigger<W, Reading<W, ()>>) -> Transition<'a, W, K> {
        Transition { erase: self.erase, from: self, trigger }
    }
}

/// A transition that has its state and its cause, and needs an effect. `T` is the
/// payload of its event.
///
/// # Panics
///
/// Each method that takes a key panics if the machine has no state with that key yet.
#[must_use = "say where the transition goes: `go_to`, `push` or `pop`"]
pub struct Transition<'a, W, K, T = ()> {
    from: TransitionFrom<'a, W, K>,
    trigger: Trigger<W, Reading<W, T>>,
    erase: Erase<W, T>,
}

impl<W, K: StateKey, T> Transition<'_, W, K, T> {
    /// Gives the event's payload to `read`, after the old state's `exit` and before
    /// the new one's `enter`.
    ///
    /// # Panics
    ///
    /// If the cause is not an event.
    #[track_caller]
    pub fn with_payload(mut self, read: impl FnMut(&mut W, T) + 'static) -> Self {
        let Trigger::On(reading) = &mut self.trigger else {
            panic!("cannot read a payload: the transition has no event; use `on_event`")
        };
        reading.reader = Some(Box::new(read));
        self
    }

    /// Replaces the state with `key`.
    #[track_caller]
    pub fn go_to(self, key: K) {
        expect_state(self.from.control, key);
        self.wire(Move::GoTo(key));
    }

    /// Covers the state with `key`.
    #[track_caller]
    pub fn push(self, key: K) {
        expect_state(self.from.control, key);
        let leaves = matches!(self.trigger, Trigger::Stop);
        self.wire(if leaves { Move::GoTo(key) } else { Move::Push(key) });
    }

    /// Leaves the state, and brings the one below to the front.
    pub fn pop(self) {
        self.wire(Move::Pop);
    }

    /// Exits every state from the top down, and enters `key`.
    #[track_caller]
    pub fn reset_to(self, key: K) {
        expect_state(self.from.control, key);
        self.wire(Move::ResetTo(key));
    }

    fn wire(self, then: Move<K>) {
        let TransitionFrom { wires, control, from, .. } = self.from;
        let trigger = match self.trigger {
            Trigger::When(holds) => Trigger::When(holds),
            Trigger::On(reading) => Trigger::On((self.erase)(reading)),
            Trigger::Stop => Trigger::Stop,
        };
        let alert =
            Alert { control: control.clone(), then: then.into(), is_from_any: from.is_none() };
        wires.push(Wire { trigger, then, alert: Arc::new(alert).into(), is_reported: false });
    }
}

/// Gives its position among the machine's states.
#[track_caller]
pub(super) fn expect_state<K: StateKey>(control: &Control<K>, key: K) -> usize {
    let admitted = control.read(|it| it.board.admit(key, 0));
    match admitted {
        Ok(position) => position,
        Err(refusal) => panic!("cannot wire a transition: {}", refusal.explain(key)),
    }
}

impl<W, K: StateKey> fmt::Debug for TransitionFrom<'_, W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.from {
            Some(key) => f.debug_tuple("TransitionFrom").field(key).finish(),
            None => f.write_str("TransitionFrom(any state)"),
        }
    }
}

impl<W, K: StateKey, T> fmt::Debug for Transition<'_, W, K, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transition").field(&self.from).finish()
    }
}
