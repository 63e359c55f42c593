//! A machine's requests behind their lock, and what follows when they change.
//!
//! Only the scheduler's thread freezes a state or wakes the machine. So what another thread asks
//! takes effect when the next phase starts, as any message does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

use super::StateKey;
use super::requests::{Adjustment, Request, Requester, Requests};
use crate::scheduler::{Phase, Waker};
use crate::sync::this_thread;

pub(super) enum Run {
    NotBegun,
    /// The machine's fiber, and the phase of its updates.
    UnderWay(Waker, Phase),
    Finished,
}

impl Run {
    pub fn waker(&self) -> Option<&Waker> {
        match self {
            Self::UnderWay(waker, _) => Some(waker),
            Self::NotBegun | Self::Finished => None,
        }
    }
}

/// A switch on the spot, for a fiber that waits for it.
pub(super) struct Switch<K> {
    pub requester: Requester,
    pub key: K,
    pub is_made: Arc<AtomicBool>,
}

pub(super) struct Locked<K> {
    pub requests: Requests<K>,
    pub run: Run,
    pub switch: Option<Switch<K>>,
}

pub(super) struct Shared<K> {
    locked: Mutex<Locked<K>>,
    /// Raised by whoever locks to make a change, and lowered by the machine when it has nothing
    /// left to act on. So most updates take no lock.
    has_news: AtomicBool,
    /// The machine's thread during its turn, and otherwise zero.
    in_turn_on: AtomicUsize,
}

/// For anyone.
impl<K: StateKey> Shared<K> {
    pub fn new() -> Arc<Self> {
        let locked = Locked { requests: Requests::new(), run: Run::NotBegun, switch: None };
        Arc::new(Self {
            locked: Mutex::new(locked),
            has_news: AtomicBool::new(true),
            in_turn_on: AtomicUsize::new(0),
        })
    }

    pub fn read<R>(&self, question: impl FnOnce(&Locked<K>) -> R) -> R {
        question(&self.locked.lock())
    }

    /// For a change that freezes no state, or that the machine makes in its turn.
    pub fn lock(&self) -> MutexGuard<'_, Locked<K>> {
        let locked = self.locked.lock();
        self.has_news.store(true, Relaxed);
        locked
    }

    pub fn change(self: &Arc<Self>, change: impl FnOnce(&mut Requests<K>)) {
        change(&mut self.lock().requests);
        self.tell_machine(|shared, _| shared.adjust_freezes());
    }

    /// A visit that asks to leave after its machine's update gives the machine a second turn.
    pub fn request(self: &Arc<Self>, requester: Requester, request: Request<K>) {
        let is_urgent = self.lock().requests.add(requester, request);
        self.tell_machine(move |shared, waker| {
            shared.adjust_freezes();
            waker.filter(|_| is_urgent).inspect(|waker| waker.wake());
        });
    }

    /// The same for a visit that has no fiber left to freeze.
    pub fn request_at_last(self: &Arc<Self>, requester: Requester, request: Request<K>) {
        if self.lock().requests.add(requester, request) {
            self.tell_machine(|_, waker| _ = waker.inspect(|waker| waker.wake()));
        }
    }

    /// Calls `react` on the machine's thread, with its waker if its phase is running. In the
    /// machine's own turn there is no need: no other fiber runs before `end_turn`.
    fn tell_machine(self: &Arc<Self>, react: impl FnOnce(&Self, Option<&Waker>) + Send + 'static) {
        if self.in_turn_on.load(Relaxed) == this_thread() {
            return;
        }
        let (waker, phase) = match &self.locked.lock().run {
            Run::UnderWay(waker, phase) => (waker.clone(), *phase),
            Run::NotBegun | Run::Finished => return,
        };
        let shared = self.clone();
        waker.address().clone().call(move |scheduler| {
            react(&shared, (scheduler.running_phase() == Some(phase)).then_some(&waker));
        });
    }

    /// Freezes the visits that will leave, and thaws the rest. A pause that begins or ends can
    /// run user code, so it does so under no lock.
    fn adjust_freezes(&self) {
        loop {
            let adjustment = self.locked.lock().requests.next_adjustment();
            let spare = match adjustment {
                None => return,
                Some(Adjustment::Thaw(pause)) => Some(pause),
                Some(Adjustment::Freeze(visit, group)) => {
                    let pause = group.freeze();
                    self.locked.lock().requests.keep_freeze(visit, pause)
                }
            };
            drop(spare);
        }
    }
}

/// For the machine.
impl<K: StateKey> Shared<K> {
    /// If not, the requests are idle and no fiber waits for a switch.
    #[inline]
    pub fn has_news(&self) -> bool {
        self.has_news.load(Relaxed)
    }

    /// What `look` finds. It must find the default when there is no news, and is left out then.
    #[inline]
    pub fn news<R: Default>(&self, look: impl FnOnce(&mut Locked<K>) -> R) -> R {
        if self.has_news() { look(&mut self.locked.lock()) } else { R::default() }
    }

    #[inline]
    pub fn begin_turn(&self) {
        self.in_turn_on.store(this_thread(), Relaxed);
    }

    /// For before other fibers run. Says whether the run is over.
    #[inline(always)]
    pub fn end_turn(&self) -> bool {
        self.in_turn_on.store(0, Relaxed);
        self.has_news() && self.end_turn_with_news()
    }

    #[inline(never)]
    fn end_turn_with_news(&self) -> bool {
        self.adjust_freezes();
        let requests = &self.locked.lock().requests;
        self.has_news.store(!requests.is_idle(), Relaxed);
        requests.is_over()
    }
}
