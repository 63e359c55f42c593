//! Handles to fibers: results, cancellation and waiting for the end.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use crate::error::Error;
use crate::scheduler::facts::survey;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::group::Group;
use crate::scheduler::groups::GroupFacts;
use crate::scheduler::history::Why;
use crate::scheduler::ids::FiberKey;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::mail::{Address, Message, Recipient};
use crate::scheduler::monitor::{Sleeper, Watcher};
use crate::scheduler::record::{Ending, Fiber, Flags, Status};

/// Refers to a fiber, without its result. Any number may wait for its end.
///
/// [`Handle::watch`] makes one. `cx.wait_for(&watch)` gives `Ok(())` if the
/// fiber returned, or its error.
pub struct Watch {
    kernel: Rc<Kernel>,
    /// Held, so it cannot come to mean another fiber.
    fiber: Fiber,
}

impl Watch {
    /// Takes over a hold on the record.
    #[inline]
    pub(super) fn adopt(kernel: Rc<Kernel>, fiber: Fiber) -> Self {
        Self { kernel, fiber }
    }

    #[inline]
    fn hold(kernel: &Rc<Kernel>, fiber: Fiber) -> Self {
        fiber.add_holder();
        Self::adopt(kernel.clone(), fiber)
    }

    /// `top` and each group in it, parents first, with its fibers, oldest first.
    #[track_caller]
    pub(crate) fn all_in(kernel: &Rc<Kernel>, top: &Group) -> Vec<(GroupFacts, Vec<Self>)> {
        let hold = |all: Vec<Fiber>| all.into_iter().map(|it| Self::hold(kernel, it)).collect();
        survey(kernel, top).into_iter().map(|(group, members)| (group, hold(members))).collect()
    }

    #[inline]
    pub(crate) fn fiber(&self) -> FiberRef<'_> {
        FiberRef { kernel: &self.kernel, fiber: &self.fiber }
    }

    /// Lends the record of the fiber, or of the one that has taken its place.
    #[inline]
    fn with_present<R>(&self, user: impl FnOnce(&Fiber) -> R) -> R {
        user(self.kernel.schedule.fibers.successor(&self.fiber).as_ref().unwrap_or(&self.fiber))
    }

    /// See [`Handle::cancel`].
    #[inline]
    #[track_caller]
    pub fn cancel(&self) {
        self.kernel.catch_up();
        let because = Why::HANDLE.at(Some(Location::caller()));
        self.with_present(|fiber| self.kernel.schedule.cancel(fiber, because));
    }

    /// Whether the fiber has returned, failed or been unwound.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.with_present(|fiber| fiber.status.has_ended())
    }

    /// How the fiber ended. A failure given out here is not reported.
    #[inline]
    pub(super) fn result(&self) -> Option<Result<(), Error>> {
        self.with_present(|fiber| {
            let Status::Ended(ending) = fiber.status.get() else { return None };
            fiber.set_flag(Flags::RECEIVED, true);
            Some(match ending {
                Ending::Returned => Ok(()),
                Ending::Cancelled => Err(Error::Cancelled),
                Ending::Failed => Err(fiber.extras().outcome.error()),
            })
        })
    }

    /// Gives the result, or else has the fiber's end wake `sleeper`.
    pub(crate) fn check(
        &self,
        watcher: &mut Option<Watcher<()>>,
        sleeper: impl FnOnce() -> Sleeper,
    ) -> Option<Result<(), Error>> {
        self.has_ended_or_wakes(watcher, sleeper).then(|| self.result())?
    }

    pub(crate) fn has_ended_or_wakes(
        &self,
        watcher: &mut Option<Watcher<()>>,
        sleeper: impl FnOnce() -> Sleeper,
    ) -> bool {
        if !self.is_finished() {
            let watch = || Watcher::new(self.with_present(|it| it.extras().outcome.watchers()));
            watcher.get_or_insert_with(watch).check(sleeper(), |()| None::<()>);
        }
        self.is_finished()
    }
}

impl Clone for Watch {
    fn clone(&self) -> Self {
        Self::hold(&self.kernel, self.fiber.clone())
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        self.kernel.schedule.fibers.release(&self.fiber);
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.fiber().label();
        write!(f, "Watch({label}, finished: {})", self.is_finished())
    }
}

/// Where a fiber leaves its return value. `()` needs no allocation.
pub(crate) struct Mailbox<T>(Option<Rc<Cell<Option<T>>>>);

impl<T: 'static> Mailbox<T> {
    /// The fiber's end and the handle's end.
    #[inline]
    pub fn pair() -> (Self, Self) {
        let cell = (TypeId::of::<T>() != TypeId::of::<()>()).then(Rc::default);
        (Self(cell.clone()), Self(cell))
    }

    #[inline]
    pub fn put(&self, value: T) {
        if let Some(cell) = &self.0 {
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
    #[track_caller]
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
        let Watch { kernel, fiber } = &self.watch;
        FiberGuard { address: kernel.inbox.address().clone(), fiber: fiber.key() }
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
    address: Address,
    fiber: FiberKey,
}

impl Drop for FiberGuard {
    fn drop(&mut self) {
        self.address.post(Message::Cancel(self.fiber));
    }
}

impl fmt::Debug for FiberGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FiberGuard").finish_non_exhaustive()
    }
}
