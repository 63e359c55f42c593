//! An emitter's log behind its locks. Payloads are cloned and dropped here, outside the log's.

use std::mem::needs_drop;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::ReentrantMutex;

use super::log::{Log, Wakers};
use crate::cursors::{self, Cursor, Move, Position};
use crate::error::{catch, discard};
use crate::names::Origin;
use crate::scheduler::Waker;
use crate::sync::{Mutex, MutexGuard};

pub(super) static NEXT_ID: AtomicU64 = AtomicU64::new(0);

pub(super) struct Feed<T> {
    id: u64,
    origin: Origin,
    log: Mutex<Log<T>>,
    /// Held while a payload is out of the log, since a `T` need not be `Sync`.
    lending: ReentrantMutex<()>,
    /// It is made where `T: 'static` is known, so that a wait needs no such bound.
    erase: fn(Weak<Self>) -> Weak<dyn cursors::Log>,
}

impl<T: 'static> Feed<T> {
    pub fn new(origin: Origin) -> Arc<Self> {
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            origin,
            log: Mutex::default(),
            lending: ReentrantMutex::new(()),
            erase: |feed| feed,
        })
    }
}

impl<T> Feed<T> {
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn new_cursor(self: &Arc<Self>) -> Cursor {
        Cursor::new(self.id, (self.erase)(Arc::downgrade(self)))
    }

    /// Changes the log, and then drops the payloads that nobody wants any more.
    #[inline(always)]
    pub fn edit<R>(&self, change: impl FnOnce(&mut Log<T>) -> R) -> R {
        let mut log = self.log.lock();
        let result = change(&mut log);
        if log.has_spent() {
            self.drop_spent(log);
        }
        result
    }

    #[inline(never)]
    fn drop_spent<'a>(&'a self, mut log: MutexGuard<'a, Log<T>>) {
        while let Some(spent) = log.pop_spent() {
            if needs_drop::<T>() {
                drop(log);
                discard(spent);
                log = self.log.lock();
            }
        }
    }

    /// Calls `user` on a firing that the caller has yet to hear. Unless that panics, `change` is
    /// made as the payload goes back.
    #[inline]
    pub fn read<R>(
        &self,
        number: u64,
        user: impl FnOnce(&T) -> R,
        change: impl FnOnce(&mut Log<T>),
    ) -> R {
        let _lending = self.lending.lock();
        let payload = self.log.lock().lend(number);
        let result = catch(|| user(&payload));
        self.edit(|log| {
            log.give_back(number, payload);
            if result.is_ok() {
                change(log);
            }
        });
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Logs a firing if it is for anyone, and wakes those who wait.
    pub fn publish(&self, payload: &T)
    where
        T: Clone,
    {
        if !self.log.lock().has_positions() {
            return;
        }
        let copy = payload.clone();
        let mut wakers = Wakers::new();
        let (number, mut has_more) = self.edit(|log| {
            let number = log.push(copy);
            (number, log.take_wakers(number, &mut wakers))
        });
        Waker::wake_all(&wakers);
        while has_more {
            wakers.clear();
            has_more = self.log.lock().take_wakers(number, &mut wakers);
            Waker::wake_all(&wakers);
        }
    }
}

impl<T> cursors::Log for Feed<T> {
    fn apply(&self, position: &mut Position, change: Move) {
        self.edit(|log| log.apply(position, change));
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }
}
