//! Requests to a machine, and what it shows of itself.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::StateKey;

/// Which state a request is about.
#[derive(Clone, Copy)]
pub(super) enum Subject<K> {
    /// Whichever is on top when the request's turn comes.
    Top,
    Visit(u64),
    Key(K),
}

/// How a state is asked to leave.
#[derive(Clone, Copy)]
pub(super) enum Departure<K> {
    GoTo(K),
    Stop,
    /// It is popped, whatever its transitions say.
    Fail,
}

#[derive(Clone, Copy)]
pub(super) enum Request<K> {
    Push(K),
    Leave(Subject<K>, Departure<K>),
    ForceStop,
}

pub(super) struct Shared<K> {
    pub requests: Vec<Request<K>>,
    pub stack: Vec<K>,
    pub previous: Option<K>,
}

/// Steers a [`StateMachine`](crate::StateMachine) and reads its stack, from any
/// thread. Keep a clone in the world.
///
/// Requests only queue: the machine acts on them when it next looks, which is
/// at the start of an update and after each hook.
///
/// The control that a hook or a body is given speaks for its own visit:
/// [`go_to`](Self::go_to) and [`stop`](Self::stop) apply to that state, and do
/// nothing once it has left. The [machine's](crate::StateMachine::control)
/// apply to the top state, one request to an update.
///
/// A covered state that is asked to leave does so when it comes to the front.
#[derive(Clone)]
pub struct Control<K> {
    pub(super) shared: Arc<Mutex<Shared<K>>>,
    subject: Subject<K>,
}

impl<K: StateKey> Control<K> {
    pub(super) fn new() -> Self {
        let shared = Shared { requests: Vec::new(), stack: Vec::new(), previous: None };
        Self { shared: Arc::new(Mutex::new(shared)), subject: Subject::Top }
    }

    pub(super) fn for_visit(&self, visit: u64) -> Self {
        Self { shared: self.shared.clone(), subject: Subject::Visit(visit) }
    }

    /// Leaves the state and enters `key` in its place, ahead of any wired
    /// transition. Of several calls for one visit, the first wins.
    pub fn go_to(&self, key: K) {
        self.leave(Departure::GoTo(key));
    }

    /// Puts `key` on top of the stack at the start of the next update.
    pub fn push(&self, key: K) {
        self.request(Request::Push(key));
    }

    /// Stops the state. It takes its [`on_stop`](crate::TransitionFrom::on_stop)
    /// transition, or else is popped.
    pub fn stop(&self) {
        self.leave(Departure::Stop);
    }

    /// Like [`stop`](Self::stop), for the state with this key, if it is on the stack.
    pub fn stop_state(&self, key: K) {
        self.request(Request::Leave(Subject::Key(key), Departure::Stop));
    }

    /// Exits every state from the top down, with no transitions, and forgets
    /// the requests made before this one. Follow it with a [`push`](Self::push)
    /// to start over, as "quit to title" does.
    pub fn force_stop(&self) {
        self.request(Request::ForceStop);
    }

    /// The top state.
    pub fn current(&self) -> Option<K> {
        self.shared.lock().stack.last().copied()
    }

    /// The state that was on top before the last change to the stack.
    pub fn previous(&self) -> Option<K> {
        self.shared.lock().previous
    }

    /// The states on the stack, bottom first.
    pub fn stack(&self) -> Vec<K> {
        self.shared.lock().stack.clone()
    }

    pub(super) fn leave(&self, departure: Departure<K>) {
        self.request(Request::Leave(self.subject, departure));
    }

    fn request(&self, request: Request<K>) {
        self.shared.lock().requests.push(request);
    }
}

impl<K: StateKey> fmt::Debug for Control<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Control").field(&self.stack()).finish()
    }
}
