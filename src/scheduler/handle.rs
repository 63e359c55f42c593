//! Handles to fibers: results, cancellation and waiting for the end.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use super::core::{Core, FiberId, FiberRef};
use super::inbox::{Message, Remote};
use super::monitor::{Monitor, Sleeper, Watcher};
use super::record::Outcome;
use crate::collections::Index;
use crate::error::Error;

/// Refers to a fiber, without its result. Any number may wait for its end.
///
/// [`Handle::watch`] makes one. `cx.wait_for(&watch)` gives `Ok(())` if the
/// fiber returned, or its error.
pub struct Watch {
    core: Rc<Core>,
    /// Held, so it cannot come to mean another fiber.
    index: Index,
}

impl Watch {
    /// Takes over a hold on the record.
    #[inline]
    pub(super) fn adopt(core: Rc<Core>, index: Index) -> Self {
        Self { core, index }
    }

    #[inline]
    pub(crate) fn fiber(&self) -> FiberRef<'_> {
        self.core.fiber(self.index)
    }

    /// See [`Handle::cancel`].
    #[inline]
    pub fn cancel(&self) {
        self.core.catch_up();
        self.fiber().mark();
    }

    /// Whether the fiber has returned, failed or been unwound.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.fiber().is_done()
    }

    /// How the fiber ended. A failure given out here is not reported.
    #[inline]
    pub(super) fn result(&self) -> Option<Result<(), Error>> {
        let record = Some(self.fiber()).filter(|fiber| fiber.is_done())?.record;
        record.received.set(true);
        Some(match &*record.outcome.borrow() {
            Outcome::Returned => Ok(()),
            Outcome::Cancelled => Err(Error::Cancelled),
            Outcome::Failed(error) => Err(error.clone()),
        })
    }

    /// Gives the result, or else has the fiber's end wake `sleeper`.
    pub(crate) fn check(
        &self,
        watcher: &mut Option<Watcher<()>>,
        sleeper: impl FnOnce() -> Sleeper,
    ) -> Option<Result<(), Error>> {
        self.result().or_else(|| {
            let watcher = watcher.get_or_insert_with(|| {
                let mut watchers = self.fiber().record.watchers.borrow_mut();
                Watcher::new(watchers.get_or_insert_with(|| Monitor::new(())).clone())
            });
            watcher.check(sleeper(), |()| None)
        })
    }
}

impl Clone for Watch {
    fn clone(&self) -> Self {
        self.fiber().hold();
        Self::adopt(self.core.clone(), self.index)
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        self.fiber().release();
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.fiber().label();
        write!(f, "Watch({label}, finished: {})", self.is_finished())
    }
}

/// Where a fiber leaves its return value. `()` needs no allocation.
pub(super) struct Mailbox<T>(Option<Rc<Cell<Option<T>>>>);

impl<T: 'static> Mailbox<T> {
    /// The fiber's end and the handle's end.
    #[inline]
    pub fn pair() -> (Self, Self) {
        let cell = (TypeId::of::<T>() != TypeId::of::<()>()).then(Rc::default);
        (Self(cell.clone()), Self(cell))
    }

    #[inline]
    pub fn put(self, value: T) {
        if let Some(cell) = self.0 {
            cell.set(Some(value));
        }
    }

    fn take(&self) -> Option<T> {
        match &self.0 {
            Some(cell) => cell.take(),
            // Safe code can tell the compiler that `T` is `()` in no other way.
            None => (&mut Some(()) as &mut dyn Any).downcast_mut::<Option<T>>()?.take(),
        }
    }
}

/// Refers to a spawned fiber and receives its result.
///
/// Dropping the handle lets the fiber run on. A fiber waits for it with
/// `cx.wait_for(handle)` or `cx.wait_for(&handle)`, and async code with `.await`.
pub struct Handle<T> {
    watch: Watch,
    mailbox: Mailbox<T>,
    taken: Cell<bool>,
    /// The wait of whoever polls this as a future.
    pub(crate) polled: Cell<Option<Watcher<()>>>,
}

impl<T: 'static> Handle<T> {
    #[inline]
    pub(super) fn new(watch: Watch, mailbox: Mailbox<T>) -> Self {
        Self { watch, mailbox, taken: Cell::new(false), polled: Cell::new(None) }
    }

    /// Marks the fiber and its branches. They unwind within this tick, or the
    /// next if none is running; a running fiber stops at its next wait. Does
    /// nothing if the fiber has ended.
    #[inline]
    pub fn cancel(&self) {
        self.watch.cancel();
    }

    /// Whether the fiber has returned, failed or been unwound.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.watch.is_finished()
    }

    /// The result, once: `None` before the fiber ends and after it is taken.
    ///
    /// A failure that is taken in the frame in which it happened does not go to
    /// the error handler.
    pub fn take(&self) -> Option<Result<T, Error>> {
        let result = self.watch.result().filter(|_| !self.taken.get())?;
        Some(self.claim(result))
    }

    /// A cloneable reference to the fiber, for others to cancel it or to wait
    /// for its end.
    pub fn watch(&self) -> Watch {
        self.watch.clone()
    }

    /// Ties the fiber to a guard, to keep in the entity that owns it.
    pub fn cancel_on_drop(self) -> FiberGuard {
        let fiber = self.watch.fiber();
        FiberGuard { remote: fiber.core.inbox.remote.clone(), fiber: fiber.id() }
    }

    pub(crate) fn check(
        &self,
        watcher: &mut Option<Watcher<()>>,
        sleeper: impl FnOnce() -> Sleeper,
    ) -> Option<Result<T, Error>> {
        self.watch.check(watcher, sleeper).map(|result| self.claim(result))
    }

    fn claim(&self, result: Result<(), Error>) -> Result<T, Error> {
        let first = !self.taken.replace(true);
        result.and_then(|()| first.then(|| self.mailbox.take()).flatten().ok_or(Error::Taken))
    }

    pub(crate) fn fiber(&self) -> FiberRef<'_> {
        self.watch.fiber()
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.watch).finish()
    }
}

/// Cancels its fiber when dropped, on any thread.
#[must_use = "dropping the guard cancels the fiber"]
pub struct FiberGuard {
    remote: Remote,
    fiber: FiberId,
}

impl Drop for FiberGuard {
    fn drop(&mut self) {
        self.remote.post(Message::Cancel(self.fiber));
    }
}

impl fmt::Debug for FiberGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FiberGuard").finish_non_exhaustive()
    }
}
