//! The handle by which anyone steers a machine.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::StateKey;
use super::requests::{Request, Requester, Requests};
use super::shared::{Run, Shared, Switch};
use crate::scheduler::Cx;

/// Steers a [`StateMachine`](crate::StateMachine) and reads its stack, from any
/// thread. Keep a clone in the world.
///
/// Requests only queue: the machine acts on them when it next looks, which is
/// at the start of an update and after each hook. Once a state is asked to leave,
/// none of its fibers resumes again, and the first request wins.
///
/// The control that a hook or a body is given speaks for its own visit:
/// [`go_to`](Self::go_to) and [`stop`](Self::stop) apply to that state, and do
/// nothing once it has left. The machine acts on those in the same frame, unless it has
/// made a transition in it already. The [machine's](crate::StateMachine::control)
/// apply to the top state, one request to an update.
///
/// A covered state that is asked to leave does so when it comes to the front.
#[derive(Clone)]
pub struct Control<K> {
    shared: Arc<Shared<K>>,
    requester: Requester,
}

/// Requests.
impl<K: StateKey> Control<K> {
    /// Leaves the state and enters `key` in its place, ahead of the state's wired
    /// transitions. Going to the state that it is in begins a new visit.
    ///
    /// A request that repeats one that is still queued is merged with it.
    pub fn go_to(&self, key: K) {
        self.request(Request::GoTo(key));
    }

    /// Like [`go_to`](Self::go_to), but does nothing if the state is `key` already.
    pub fn ensure(&self, key: K) {
        self.request(Request::Ensure(key));
    }

    /// Goes to `key` on the spot: on the next line, the old state has exited and the new
    /// one's `enter` has run. No other fiber runs meanwhile. If the caller belongs to the
    /// old state, it is unwound, and there is no next line.
    ///
    /// If the machine cannot switch now, as when it is paused or has not started, this is
    /// a [`go_to`](Self::go_to) and returns false. In a hook, use [`Visit::switch_to`].
    ///
    /// [`Visit::switch_to`]: crate::Visit::switch_to
    #[track_caller]
    pub fn switch_to<W>(&self, cx: &mut Cx<'_, W>, key: K) -> bool {
        cx.current.wait_for_nothing();
        cx.current.pass_without_a_frame();
        let machine = self.shared.read(|it| it.run.waker().cloned());
        let Some(machine) = machine.filter(|machine| cx.current.can_run(machine)) else {
            self.go_to(key);
            return false;
        };
        let is_made = Arc::new(AtomicBool::new(false));
        let switch = Switch { requester: self.requester, key, is_made: is_made.clone() };
        self.shared.lock().switch = Some(switch);
        cx.current.run_now(&machine);
        is_made.load(Relaxed)
    }

    /// Puts `key` on top of the stack at the start of the next update.
    pub fn push(&self, key: K) {
        self.shared.request(Requester::Anyone, Request::Push(key));
    }

    /// Stops the state. It takes its [`on_stop`](crate::TransitionFrom::on_stop)
    /// transition, or else is popped.
    pub fn stop(&self) {
        self.request(Request::Stop);
    }

    /// Like [`stop`](Self::stop), for the state with this key, if it is on the stack.
    pub fn stop_state(&self, key: K) {
        self.shared.request(Requester::Anyone, Request::StopState(key));
    }

    /// Exits every state from the top down, with no transitions, and forgets
    /// the requests made before this one.
    pub fn force_stop(&self) {
        self.shared.change(|requests| requests.request_reset(None));
    }

    /// Like [`force_stop`](Self::force_stop), and then enters `key`, as a respawn or
    /// "quit to title" does.
    pub fn reset_to(&self, key: K) {
        self.shared.change(|requests| requests.request_reset(Some(key)));
    }

    /// Keeps the stack as it is until this lock, and every other, is dropped. Hooks and
    /// bodies run on.
    ///
    /// | While it is locked | |
    /// |---|---|
    /// | requests made before the lock, resets, force-stops and failures | are served |
    /// | a body's requests and its end; subscriptions, latches and [`from_any`] events | are kept |
    /// | other requests and transitions | are ignored |
    ///
    /// ```
    /// # use sinew::{Control, Cx};
    /// # #[derive(Clone, Copy, Debug, PartialEq)] enum Move { Puppet, Run }
    /// # fn cutscene(cx: &mut Cx<()>, player: &Control<Move>) {
    /// player.go_to(Move::Puppet);
    /// let lock = player.lock();
    /// cx.wait_seconds(3.0);
    /// drop(lock);
    /// player.go_to(Move::Run);
    /// # }
    /// ```
    ///
    /// [`from_any`]: crate::StateMachine::from_any
    pub fn lock(&self) -> Lock<K> {
        self.shared.lock().requests.lock();
        Lock(self.clone())
    }
}

/// Questions.
impl<K: StateKey> Control<K> {
    /// The top state.
    pub fn current(&self) -> Option<K> {
        self.shared.read(|it| it.requests.keys_on_stack().next_back())
    }

    /// The state that was on top before the last change to the stack.
    pub fn previous(&self) -> Option<K> {
        self.shared.read(|it| it.requests.previous())
    }

    /// The states on the stack, bottom first.
    pub fn stack(&self) -> Vec<K> {
        self.shared.read(|it| it.requests.keys_on_stack().collect())
    }

    /// Whether the machine's [`run`](crate::StateMachine::run) has returned or been
    /// cancelled. Requests then wait for another run, which may never come.
    pub fn is_finished(&self) -> bool {
        self.shared.read(|it| matches!(it.run, Run::Finished))
    }
}

impl<K: StateKey> Control<K> {
    pub(super) fn new(shared: Arc<Shared<K>>, requester: Requester) -> Self {
        Self { shared, requester }
    }

    pub(super) fn shared(&self) -> &Arc<Shared<K>> {
        &self.shared
    }

    pub(super) fn request(&self, request: Request<K>) {
        self.shared.request(self.requester, request);
    }

    pub(super) fn request_at_last(&self, request: Request<K>) {
        self.shared.request_at_last(self.requester, request);
    }
}

impl<K: StateKey> fmt::Debug for Control<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Control").field(&self.stack()).finish()
    }
}

/// Keeps a machine [locked](Control::lock) until dropped.
#[derive(Debug)]
#[must_use = "dropping the lock ends it"]
pub struct Lock<K: StateKey>(Control<K>);

impl<K: StateKey> Drop for Lock<K> {
    fn drop(&mut self) {
        self.0.shared.change(Requests::unlock);
    }
}
