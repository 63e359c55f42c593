//! The handle by which anyone steers a machine.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};

use super::StateKey;
use super::board::{Adjustment, Board, Departure, Request, VisitId};
use crate::scheduler::{Cx, Prompt, Reason};

/// Who a control speaks for.
#[derive(Clone, Copy)]
pub(super) enum Speaker {
    Machine,
    Hook(VisitId),
    Body(VisitId),
}

/// A fiber that waits for the machine to switch on the spot.
pub(super) struct Caller<K> {
    pub key: K,
    pub speaker: Speaker,
    prompt: Prompt,
    answer: Arc<OnceLock<bool>>,
}

impl<K> Caller<K> {
    pub fn answer<W>(self, cx: &Cx<'_, W>, has_switched: bool) {
        self.answer.get_or_init(|| has_switched);
        cx.fiber().give_way_to(&self.prompt);
    }
}

pub(super) enum Run {
    NotBegun,
    UnderWay(Prompt),
    Finished,
}

pub(super) struct Shared<K> {
    pub board: Board<K>,
    pub run: Run,
    pub callers: VecDeque<Caller<K>>,
}

impl<K> Shared<K> {
    fn prompt(&self) -> Option<&Prompt> {
        match &self.run {
            Run::UnderWay(prompt) => Some(prompt),
            Run::NotBegun | Run::Finished => None,
        }
    }
}

struct Link<K> {
    shared: Mutex<Shared<K>>,
    /// Raised by whoever locks to make a change, and lowered by the machine when it has
    /// nothing left to act on. So most updates take no lock.
    has_news: AtomicBool,
}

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
    link: Arc<Link<K>>,
    speaker: Speaker,
}

/// Requests.
impl<K: StateKey> Control<K> {
    /// Leaves the state and enters `key` in its place, ahead of the state's wired
    /// transitions. Going to the state that it is in begins a new visit.
    ///
    /// A request that repeats one that is still queued is merged with it.
    pub fn go_to(&self, key: K) {
        self.leave(Departure::GoTo(key));
    }

    /// Like [`go_to`](Self::go_to), but does nothing if the state is `key` already.
    pub fn ensure(&self, key: K) {
        self.leave(Departure::Ensure(key));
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
        cx.current.begin(Reason::Frame);
        cx.current.pass_without_a_frame();
        if !self.read(|it| it.prompt().is_some_and(|machine| cx.fiber().give_way_to(machine))) {
            self.go_to(key);
            return false;
        }
        let (prompt, answer) = (cx.fiber().prompt(), Arc::<OnceLock<bool>>::default());
        let caller = Caller { key, speaker: self.speaker, prompt, answer: answer.clone() };
        self.shared().callers.push_back(caller);
        loop {
            cx.current.stand_by(cx.phase(), false);
            if let Some(&has_switched) = answer.get() {
                return has_switched;
            }
        }
    }

    /// Puts `key` on top of the stack at the start of the next update.
    pub fn push(&self, key: K) {
        self.shared().board.request(Request::Push(key));
    }

    /// Stops the state. It takes its [`on_stop`](crate::TransitionFrom::on_stop)
    /// transition, or else is popped.
    pub fn stop(&self) {
        self.leave(Departure::Stop);
    }

    /// Like [`stop`](Self::stop), for the state with this key, if it is on the stack.
    pub fn stop_state(&self, key: K) {
        self.change(|board| board.request(Request::StopState(key)));
    }

    /// Exits every state from the top down, with no transitions, and forgets
    /// the requests made before this one.
    pub fn force_stop(&self) {
        self.change(|board| board.request_reset(None));
    }

    /// Like [`force_stop`](Self::force_stop), and then enters `key`, as a respawn or
    /// "quit to title" does.
    pub fn reset_to(&self, key: K) {
        self.change(|board| board.request_reset(Some(key)));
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
        self.shared().board.lock();
        Lock(self.clone())
    }
}

/// Questions.
impl<K: StateKey> Control<K> {
    /// The top state.
    pub fn current(&self) -> Option<K> {
        self.read(|it| it.board.keys_on_stack().next_back())
    }

    /// The state that was on top before the last change to the stack.
    pub fn previous(&self) -> Option<K> {
        self.read(|it| it.board.previous())
    }

    /// The states on the stack, bottom first.
    pub fn stack(&self) -> Vec<K> {
        self.read(|it| it.board.keys_on_stack().collect())
    }

    /// Whether the machine's [`run`](crate::StateMachine::run) has returned or been
    /// cancelled. Requests then wait for another run, which may never come.
    pub fn is_finished(&self) -> bool {
        self.read(|it| matches!(it.run, Run::Finished))
    }
}

impl<K: StateKey> Control<K> {
    pub(super) fn new() -> Self {
        let shared = Shared { board: Board::new(), run: Run::NotBegun, callers: VecDeque::new() };
        let link = Link { shared: Mutex::new(shared), has_news: AtomicBool::new(true) };
        Self { link: Arc::new(link), speaker: Speaker::Machine }
    }

    pub(super) fn speaking_for(&self, speaker: Speaker) -> Self {
        Self { link: self.link.clone(), speaker }
    }

    pub(super) fn read<R>(&self, question: impl FnOnce(&Shared<K>) -> R) -> R {
        question(&self.link.shared.lock())
    }

    pub(super) fn shared(&self) -> MutexGuard<'_, Shared<K>> {
        let shared = self.link.shared.lock();
        self.link.has_news.store(true, Relaxed);
        shared
    }

    /// If not, the board is idle and no fiber waits for a switch.
    #[inline]
    pub(super) fn has_news(&self) -> bool {
        self.link.has_news.load(Relaxed)
    }

    /// What `look` finds. It must find the default on an idle board, where it may be left out.
    #[inline]
    pub(super) fn news<R: Default>(&self, look: impl FnOnce(&mut Shared<K>) -> R) -> R {
        match self.has_news() {
            true => look(&mut self.link.shared.lock()),
            false => R::default(),
        }
    }

    /// For the machine, before it lets other fibers run. Says whether its run is over.
    #[inline(always)]
    pub(super) fn end_turn(&self) -> bool {
        let (is_over, adjustment) = self.news(|Shared { board, callers, .. }| {
            self.link.has_news.store(!board.is_idle() || !callers.is_empty(), Relaxed);
            (board.is_over(), board.next_adjustment())
        });
        self.adjust(adjustment);
        is_over
    }

    pub(super) fn leave(&self, departure: Departure<K>) {
        let mut shared = self.shared();
        let is_urgent = match self.speaker {
            Speaker::Hook(visit) => shared.board.ask_visit(visit, departure, false),
            Speaker::Body(visit) => shared.board.ask_visit(visit, departure, true),
            Speaker::Machine => {
                shared.board.request(Request::Leave(departure));
                false
            }
        };
        // No other fiber resumes before `end_turn`, and by then the visit is mostly over.
        if shared.prompt().is_some_and(Prompt::is_running) {
            return;
        }
        let machine = shared.prompt().filter(|_| is_urgent).cloned();
        let adjustment = shared.board.next_adjustment();
        drop(shared);
        self.adjust(adjustment);
        if let Some(machine) = machine {
            machine.recall();
        }
    }

    /// Changes the board, then freezes the visits that will leave and thaws the rest.
    pub(super) fn change<R>(&self, change: impl FnOnce(&mut Board<K>) -> R) -> R {
        let mut shared = self.shared();
        let (result, adjustment) = (change(&mut shared.board), shared.board.next_adjustment());
        drop(shared);
        self.adjust(adjustment);
        result
    }

    /// Makes this adjustment, and any others that are needed. A pause that begins or ends
    /// can run user code, so it does so under no lock.
    #[inline]
    fn adjust(&self, mut next: Option<Adjustment>) {
        while let Some(adjustment) = next {
            let spare = match adjustment {
                Adjustment::Thaw(pause) => Some(pause),
                Adjustment::Freeze(visit, group) => {
                    let pause = group.pause();
                    self.shared().board.keep_freeze(visit, pause)
                }
            };
            drop(spare);
            next = self.shared().board.next_adjustment();
        }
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
        self.0.change(Board::unlock);
    }
}
