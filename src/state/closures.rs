//! States made of closures.

use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use super::StateKey;
use super::control::Control;
use super::hooks::{State, Visit};
use crate::Cx;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hook {
    Enter,
    Update,
    Exit,
    EnterBackground,
    BackgroundUpdate,
    ExitBackground,
}

type Closure<W, K> = Box<dyn FnMut(&mut Visit<'_, '_, W, K>)>;

pub(super) struct Closures<W, K> {
    hooks: [Vec<Closure<W, K>>; 6],
    pauses_when_covered: bool,
}

/// A state, in either of the ways to write one.
pub(super) enum Behaviour<W, K> {
    /// `None` while one of its hooks is running.
    Typed(Option<Box<dyn State<W, K>>>),
    Closures(Closures<W, K>),
}

/// The code of one hook. It is taken out while it runs, since it may switch states.
pub(super) enum Code<W, K> {
    Typed(Box<dyn State<W, K>>),
    Closures(Vec<Closure<W, K>>),
}

impl<W, K> Behaviour<W, K> {
    pub fn empty() -> Self {
        Self::Closures(Closures { hooks: Default::default(), pauses_when_covered: false })
    }

    /// `None` if there is nothing to call.
    pub fn take(&mut self, hook: Hook) -> Option<Code<W, K>> {
        match self {
            Self::Typed(state) => state.take().map(Code::Typed),
            Self::Closures(Closures { hooks, .. }) => (!hooks[hook as usize].is_empty())
                .then(|| Code::Closures(std::mem::take(&mut hooks[hook as usize]))),
        }
    }

    #[inline]
    pub fn put_back(&mut self, hook: Hook, code: Code<W, K>) {
        match (self, code) {
            (Self::Typed(place), Code::Typed(state)) => *place = Some(state),
            (Self::Closures(it), Code::Closures(closures)) => it.hooks[hook as usize] = closures,
            _ => unreachable!("it was taken from here"),
        }
    }

    pub fn pauses_when_covered(&self) -> bool {
        match self {
            Self::Typed(state) => state.as_ref().is_some_and(|state| state.pauses_when_covered()),
            Self::Closures(closures) => closures.pauses_when_covered,
        }
    }
}

impl<W, K> Code<W, K> {
    pub fn call(&mut self, hook: Hook, visit: &mut Visit<'_, '_, W, K>) {
        match self {
            Self::Typed(state) => match hook {
                Hook::Enter => state.enter(visit),
                Hook::Update => state.update(visit),
                Hook::Exit => state.exit(visit),
                Hook::EnterBackground => state.enter_background(visit),
                Hook::BackgroundUpdate => state.background_update(visit),
                Hook::ExitBackground => state.exit_background(visit),
            },
            Self::Closures(closures) => {
                for closure in closures {
                    if !visit.has_left() {
                        closure(visit);
                    }
                }
            }
        }
    }
}

/// Gives a state its hooks as closures. They are those of [`State`], and
/// several for one hook run in the order given.
///
/// [`StateMachine::state`](crate::StateMachine::state) makes one.
pub struct StateBuilder<'a, W, K>(pub(super) &'a mut Closures<W, K>);

impl<W: 'static, K: StateKey> StateBuilder<'_, W, K> {
    /// Runs `body` as a fiber on each visit. See [`Visit::start_body`].
    #[track_caller]
    pub fn body(self, body: impl Fn(&mut Cx<'_, W>, &Control<K>) + 'static) -> Self {
        let site = Location::caller();
        let body = Rc::new(body);
        self.enter(move |visit| {
            let body = body.clone();
            visit.start_body_at(site, move |cx, control| body(cx, control));
        })
    }

    /// Runs `body` as a fiber on each visit. Unlike [`body`](Self::body), the state stays
    /// when it ends. See [`Visit::spawn`].
    #[track_caller]
    pub fn spawn(self, body: impl Fn(&mut Cx<'_, W>, &Control<K>) + 'static) -> Self {
        let site = Location::caller();
        let body = Rc::new(body);
        self.enter(move |visit| {
            let body = body.clone();
            let control = visit.control_for_a_body();
            visit.spawn_with(visit.body_options(site), move |cx| body(cx, &control));
        })
    }

    /// See [`State::enter`].
    pub fn enter(self, hook: impl FnMut(&mut Visit<'_, '_, W, K>) + 'static) -> Self {
        self.with(Hook::Enter, Box::new(hook))
    }

    /// See [`State::update`].
    pub fn update(self, hook: impl FnMut(&mut Visit<'_, '_, W, K>) + 'static) -> Self {
        self.with(Hook::Update, Box::new(hook))
    }

    /// See [`State::exit`].
    pub fn exit(self, hook: impl FnMut(&mut Visit<'_, '_, W, K>) + 'static) -> Self {
        self.with(Hook::Exit, Box::new(hook))
    }

    /// See [`State::enter_background`].
    pub fn enter_background(self, hook: impl FnMut(&mut Visit<'_, '_, W, K>) + 'static) -> Self {
        self.with(Hook::EnterBackground, Box::new(hook))
    }

    /// See [`State::background_update`].
    pub fn background_update(self, hook: impl FnMut(&mut Visit<'_, '_, W, K>) + 'static) -> Self {
        self.with(Hook::BackgroundUpdate, Box::new(hook))
    }

    /// See [`State::exit_background`].
    pub fn exit_background(self, hook: impl FnMut(&mut Visit<'_, '_, W, K>) + 'static) -> Self {
        self.with(Hook::ExitBackground, Box::new(hook))
    }

    /// Pauses the visit's fibers while the state is covered.
    pub fn pause_when_covered(self) -> Self {
        self.0.pauses_when_covered = true;
        self
    }

    fn with(self, hook: Hook, closure: Closure<W, K>) -> Self {
        self.0.hooks[hook as usize].push(closure);
        self
    }
}

impl<W, K> fmt::Debug for StateBuilder<'_, W, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateBuilder").finish_non_exhaustive()
    }
}
