//! An emitter's log behind its locks. Payloads are cloned and dropped here, outside the log's.

use std::mem::needs_drop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::ReentrantMutex;

use super::log::Log;
use crate::cursors::{self, Cursor, Move, Position};
use crate::error::discard;
use crate::sync::Mutex;

pub(super) static NEXT_ID: AtomicU64 = AtomicU64::new(0);

pub(super) struct Feed<T> {
    id: u64,
    log: Mutex<Log<T>>,
    /// Held while a payload is out of the log, since a `T` need not be `Sync`.
    lending: ReentrantMutex<()>,
    /// It is made where `T: 'static` is known, so that a wait needs no such bound.
    erase: fn(Weak<Self>) -> Weak<dyn cursors::Log>,
}

impl<T: 'static> Feed<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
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
    #[inline]
    pub fn edit<R>(&self, change: impl FnOnce(&mut Log<T>) -> R) -> R {
        let mut log = self.log.lock();
        let result = change(&mut log);
        while let Some(spent) = log.pop_spent() {
            if needs_drop::<T>() {
                drop(log);
                discard(spent);
                log = self.log.lock();
            }
        }
        result
    }

    /// Calls `user` on a firing that the caller has yet to hear.
    pub fn read<R>(&self, number: u64, user: impl FnOnce(&T) -> R) -> R {
        struct Loan<'a, T>(&'a Feed<T>, u64, Option<T>);

        impl<T> Drop for Loan<'_, T> {
            fn drop(&mut self) {
                if let Some(payload) = self.2.take() {
                    self.0.log.lock().give_back(self.1, payload);
                }
            }
        }

        let _lending = self.lending.lock();
        let payload = self.log.lock().lend(number);
        let mut loan = Loan(self, number, None);
        user(loan.2.insert(payload))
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
        let next_waker = |log: &mut Log<T>, number| (log.take_waker(number), log.has_waiters());
        let (number, mut next) = self.edit(|log| {
            let number = log.push(copy);
            (number, next_waker(log, number))
        });
        while let (Some(waker), has_more) = next {
            waker.wake();
            if !has_more {
                break;
            }
            next = next_waker(&mut self.log.lock(), number);
        }
    }
}

impl<T> cursors::Log for Feed<T> {
    fn apply(&self, position: &mut Position, change: Move) {
        self.edit(|log| log.apply(position, change));
    }
}
