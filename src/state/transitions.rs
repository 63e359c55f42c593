//! The transitions between a machine's states, and how a user builds one.

use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Wake, Waker};

use parking_lot::Mutex;

use super::StateKey;
use super::departure::Move;
use super::events::{BoxedSource, Event, Firings, Payload, Source, WithoutPayload};
use super::label::{CauseKind, CauseLabel};
use super::shared::Shared;
use crate::emitter::Emitter;
use crate::names::Function;

enum Cause<W> {
    When(Box<dyn FnMut(&W) -> bool>),
    On(Box<dyn Source<()>>),
    Stop,
}

/// Passes a payload to the world.
type Reader<W> = Box<dyn FnMut(&mut W)>;

/// A transition that has been built.
pub(super) struct Rule<W, K> {
    cause: Cause<W>,
    pub label: CauseLabel,
    reader: Option<Reader<W>>,
    pub then: Move<K>,
    /// What its events wake.
    alert: Waker,
    /// Whether its refusal has been reported in this visit.
    pub is_reported: bool,
}

impl<W, K> Rule<W, K> {
    /// Listens for events, or goes on listening after one.
    pub fn open(&mut self) {
        if let Cause::On(source) = &mut self.cause {
            source.open(&self.alert);
        }
    }

    pub fn close(&mut self) {
        if let Cause::On(source) = &mut self.cause {
            source.close();
        }
    }

    pub fn forget_firings(&mut self) {
        if let Cause::On(source) = &mut self.cause {
            source.forget();
        }
    }

    pub fn is_for_a_stop(&self) -> bool {
        matches!(self.cause, Cause::Stop)
    }

    /// This takes the event that it finds.
    #[inline]
    pub fn holds(&mut self, world: &W, is_stopping: bool) -> bool {
        match &mut self.cause {
            Cause::When(holds) => holds(world),
            Cause::On(source) => {
                source.open(&self.alert);
                source.take().is_some()
            }
            Cause::Stop => is_stopping,
        }
    }

    pub fn deliver_payload(&mut self, world: &mut W) {
        if let Some(read) = &mut self.reader {
            read(world);
        }
    }
}

/// Freezes the top state as soon as an event comes that will make it leave.
struct Alert<K> {
    shared: Arc<Shared<K>>,
    /// A key need not be `Sync`.
    then: Mutex<Move<K>>,
    is_from_any_state: bool,
}

impl<K: StateKey> Wake for Alert<K> {
    fn wake(self: Arc<Self>) {
        let then = *self.then.lock();
        self.shared.change(|requests| requests.note_event(then, self.is_from_any_state));
    }
}

/// A transition that has its state, and needs a cause.
/// [`StateMachine::from`](crate::StateMachine::from) makes one.
#[must_use = "say what causes the transition, and where it goes"]
pub struct TransitionFrom<'a, W, K> {
    rules: &'a mut Vec<Rule<W, K>>,
    shared: &'a Arc<Shared<K>>,
    /// `None` for any state.
    from: Option<K>,
}

impl<'a, W, K: StateKey> TransitionFrom<'a, W, K> {
    pub(super) fn new(
        rules: &'a mut Vec<Rule<W, K>>,
        shared: &'a Arc<Shared<K>>,
        from: Option<K>,
    ) -> Self {
        Self { rules, shared, from }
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
    #[track_caller]
    pub fn on_event<T: 'static>(self, event: &impl Event<T>) -> Transition<'a, W, K, Payload<T>> {
        let payload = Rc::default();
        let BoxedSource(source, origin) = event.source();
        let source = WithoutPayload(source, Payload(Rc::clone(&payload)));
        self.with(CauseKind::On(origin), Cause::On(Box::new(source)), Payload(payload))
    }

    /// When `condition` holds. It is tested before and after each `update`.
    #[track_caller]
    pub fn when(self, condition: impl FnMut(&W) -> bool + 'static) -> Transition<'a, W, K> {
        self.with(CauseKind::When(Function::of(&condition)), Cause::When(Box::new(condition)), ())
    }

    /// When `emitter` has fired since the state last came to the top. So one
    /// key press can open a dialog, and the next close it. To lose no firing, pass a
    /// subscription to [`on_event`](Self::on_event).
    #[track_caller]
    pub fn on<T: 'static>(self, emitter: &Emitter<T>) -> Transition<'a, W, K> {
        let source = Firings::new(emitter, |_| ());
        self.with(CauseKind::On(emitter.origin().clone()), Cause::On(Box::new(source)), ())
    }

    /// When the state is [stopped](crate::Control::stop), as it is when its body
    /// returns. It leaves in any case, so `push` here is the same as `go_to`.
    #[track_caller]
    pub fn on_stop(self) -> Transition<'a, W, K> {
        self.with(CauseKind::Stop, Cause::Stop, ())
    }

    #[track_caller]
    fn with<P>(self, kind: CauseKind, cause: Cause<W>, payload: P) -> Transition<'a, W, K, P> {
        let label = CauseLabel { kind, site: Location::caller() };
        Transition { from: self, cause, label, reader: None, payload }
    }
}

/// A transition that has its state and its cause, and needs an effect. The last parameter says
/// whether it has a payload.
///
/// # Panics
///
/// Each method that takes a key panics if the machine has no state with that key yet.
#[must_use = "say where the transition goes: `go_to`, `push` or `pop`"]
pub struct Transition<'a, W, K, P = ()> {
    from: TransitionFrom<'a, W, K>,
    cause: Cause<W>,
    label: CauseLabel,
    reader: Option<Reader<W>>,
    payload: P,
}

impl<W, K, T: 'static> Transition<'_, W, K, Payload<T>> {
    /// Gives the payload of [the event](TransitionFrom::on_event) to `read`, after the old
    /// state's `exit` and before the new one's `enter`.
    pub fn with_payload(mut self, mut read: impl FnMut(&mut W, T) + 'static) -> Self {
        let heard = self.payload.0.clone();
        self.reader = Some(Box::new(move |world| {
            if let Some(payload) = heard.take() {
                read(world, payload);
            }
        }));
        self
    }
}

impl<W, K: StateKey, P> Transition<'_, W, K, P> {
    /// Replaces the state with `key`.
    #[track_caller]
    pub fn go_to(self, key: K) {
        expect_state(self.from.shared, key);
        self.add(Move::GoTo(key));
    }

    /// Covers the state with `key`.
    #[track_caller]
    pub fn push(self, key: K) {
        expect_state(self.from.shared, key);
        let leaves = matches!(self.cause, Cause::Stop);
        self.add(if leaves { Move::GoTo(key) } else { Move::Push(key) });
    }

    /// Leaves the state, and brings the one below to the front.
    pub fn pop(self) {
        self.add(Move::Pop);
    }

    /// Exits every state from the top down, and enters `key`.
    #[track_caller]
    pub fn reset_to(self, key: K) {
        expect_state(self.from.shared, key);
        self.add(Move::ResetTo(key));
    }

    fn add(self, then: Move<K>) {
        let Self { from: TransitionFrom { rules, shared, from }, cause, label, reader, .. } = self;
        let is_from_any_state = from.is_none();
        let alert = Alert { shared: shared.clone(), then: Mutex::new(then), is_from_any_state };
        rules.push(Rule {
            cause,
            label,
            reader,
            then,
            alert: Arc::new(alert).into(),
            is_reported: false,
        });
    }
}

/// Gives its position among the machine's states.
#[track_caller]
pub(super) fn expect_state<K: StateKey>(shared: &Shared<K>, key: K) -> usize {
    match shared.read(|it| it.requests.admit(key, 0)) {
        Ok(position) => position,
        Err(refusal) => panic!("cannot wire a transition: {}", refusal.cause()),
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

impl<W, K: StateKey, P> fmt::Debug for Transition<'_, W, K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transition").field(&self.from).finish()
    }
}
