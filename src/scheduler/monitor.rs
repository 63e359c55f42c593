//! Shared state that fibers and futures can wait on.
//!
//! A watcher looks at the state and signs up under one lock, so no change can
//! fall between the two. The closures here run under that lock: they may move
//! users' values, and must not clone or drop them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::mail::Waker;
use crate::collections::{OrderedSlab, define_id};
use crate::error::{catch, discard};
use crate::sync::Mutex;

define_id! {
    /// One wait's place among those on a monitor or an emitter.
    pub(crate) WaiterId
}

pub(crate) enum Sleeper {
    Fiber(Waker),
    Future(std::task::Waker),
}

impl Sleeper {
    fn wake(self) {
        match self {
            Self::Fiber(waker) => waker.wake(),
            // One executor's faulty waker must not cost the others their turn.
            Self::Future(waker) => discard(catch(|| waker.wake())),
        }
    }
}

pub(crate) struct Monitor<State>(Mutex<(State, OrderedSlab<WaiterId, Option<Sleeper>>)>);

impl<State> Monitor<State> {
    pub fn new(state: State) -> Arc<Self> {
        Arc::new(Self(Mutex::new((state, OrderedSlab::default()))))
    }

    /// Uses the state and wakes nobody.
    pub fn with<R>(&self, act: impl FnOnce(&mut State) -> R) -> R {
        act(&mut self.0.lock().0)
    }

    /// Puts the fibers that wait in the order of `rank`.
    pub fn sort_sleepers(&self, mut rank: impl FnMut(&Waker) -> u64) {
        let sleepers = &mut self.0.lock().1;
        sleepers.sort_from(sleepers.first(), |sleeper| match sleeper {
            Some(Sleeper::Fiber(waker)) => rank(waker),
            Some(Sleeper::Future(_)) | None => 0,
        });
    }

    /// Changes the state, then wakes its watchers, oldest first.
    pub fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut woken = SmallVec::<[Sleeper; 4]>::new();
        let result = {
            let (state, sleepers) = &mut *self.0.lock();
            let mut next = sleepers.first();
            while let Some(key) = next {
                woken.extend(sleepers.get_mut(key).take());
                next = sleepers.after(key);
            }
            change(state)
        };
        for sleeper in woken {
            sleeper.wake();
        }
        result
    }
}

/// One wait on a monitor. Dropping it withdraws the wait.
pub(crate) struct Watcher<State> {
    monitor: Arc<Monitor<State>>,
    key: Option<WaiterId>,
}

impl<State> Watcher<State> {
    pub fn new(monitor: Arc<Monitor<State>>) -> Self {
        Self { monitor, key: None }
    }

    /// One that wakes `waker` on the next update.
    pub fn waking(monitor: Arc<Monitor<State>>, waker: std::task::Waker) -> Self {
        let mut watcher = Self::new(monitor);
        watcher.check(Sleeper::Future(waker), |_| None::<()>);
        watcher
    }

    /// Gives what `look` finds, or else leaves `sleeper` for the next update.
    pub fn check<R>(
        &mut self,
        sleeper: Sleeper,
        look: impl FnOnce(&mut State) -> Option<R>,
    ) -> Option<R> {
        // Declared before the lock, so that it is dropped after it.
        let mut spare = Some(sleeper);
        let (state, sleepers) = &mut *self.monitor.0.lock();
        let found = look(state);
        if found.is_none() {
            let key = *self.key.get_or_insert_with(|| sleepers.push(None));
            std::mem::swap(sleepers.get_mut(key), &mut spare);
        }
        found
    }
}

impl<State> Drop for Watcher<State> {
    fn drop(&mut self) {
        let sleeper = self.key.map(|key| self.monitor.0.lock().1.remove(key));
        drop(sleeper);
    }
}
