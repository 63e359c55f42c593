//! An event that happens once.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use std::task::Waker;

use parking_lot::ReentrantMutex;

use super::waiter::address_if_borrowed;
use crate::names::Origin;
use crate::scheduler::{Monitor, Subject, Watcher};
use crate::wait::items::{Wait, Waiting};

/// The lock lets threads share a `T` that is only `Send`. It is re-entrant
/// because `T::clone` may use the latch.
type Kept<T> = Arc<ReentrantMutex<T>>;

/// Fires once, and keeps its value for those who come late. Clones are one latch.
///
/// ```
/// # fn play_music(cx: &mut sinew::Cx<()>, level_loaded: &sinew::Latch<String>) {
/// // Returns at once if the level has loaded already.
/// let level = cx.wait_for(level_loaded);
/// # }
/// ```
pub struct Latch<T = ()> {
    value: Arc<Monitor<Option<Kept<T>>>>,
    /// Only clones of the latch own this, so a snapshot can count them.
    origin: Arc<Origin>,
}

pub(crate) const A_LATCH: &str = "a latch";

impl<T> Latch<T> {
    /// A latch that has not fired. Snapshots show it by this line.
    #[track_caller]
    pub fn new() -> Self {
        Self { value: Monitor::new(None), origin: Arc::new(Origin::here()) }
    }

    /// The same with a name, which snapshots and the history show.
    #[track_caller]
    pub fn named(name: impl Into<Arc<str>>) -> Self {
        Self { value: Monitor::new(None), origin: Arc::new(Origin::named(name)) }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Keeps `value` and queues the waiting fibers, from any thread. If the
    /// latch has fired before, it keeps the first value, and this returns false.
    pub fn fire(&self, value: T) -> bool {
        let offered = Arc::new(ReentrantMutex::new(value));
        self.value.update(|kept| Arc::ptr_eq(kept.get_or_insert_with(|| offered.clone()), &offered))
    }

    /// Whether it has fired.
    pub fn has_fired(&self) -> bool {
        self.value.with(|kept| kept.is_some())
    }

    /// Wakes `waker` when it is next fired, unless what this gives is dropped first.
    pub(crate) fn watch(&self, waker: Waker) -> impl Send + use<T>
    where
        T: Send,
    {
        Watcher::waking(self.value.clone(), waker)
    }
}

impl<T: Clone> Latch<T> {
    /// The value, if it has fired.
    pub fn get(&self) -> Option<T> {
        self.value.with(|kept| kept.clone()).map(|kept| kept.lock().clone())
    }
}

fn wait_on<W, T: Clone>(
    latch: impl Borrow<Latch<T>>,
) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
    let mut watcher = Watcher::new(latch.borrow().value.clone());
    move |waiting| {
        let kept = watcher.check(waiting.sleeper(), |kept| kept.clone());
        if kept.is_none() {
            let origin = Arc::downgrade(&latch.borrow().origin);
            let borrowed = address_if_borrowed::<Latch<T>>(&latch);
            waiting.fiber.note_subject(Subject::Shared(origin, borrowed));
        }
        kept.map(|kept| kept.lock().clone())
    }
}

impl<W, T: Clone> Wait<W> for Latch<T> {
    type Output = T;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        wait_on(self)
    }

    fn describe(&self) -> &'static str {
        A_LATCH
    }
}

impl<W, T: Clone> Wait<W> for &Latch<T> {
    type Output = T;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        wait_on(self)
    }

    fn describe(&self) -> &'static str {
        A_LATCH
    }
}

impl<T> Clone for Latch<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), origin: self.origin.clone() }
    }
}

impl<T> Default for Latch<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Latch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Latch").field("fired", &self.has_fired()).finish()
    }
}
