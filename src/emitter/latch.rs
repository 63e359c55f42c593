//! An event that happens once.

use std::fmt;
use std::sync::Arc;
use std::task::Waker;

use parking_lot::ReentrantMutex;

use crate::scheduler::{Monitor, Watcher};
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
pub struct Latch<T = ()>(Arc<Monitor<Option<Kept<T>>>>);

impl<T> Latch<T> {
    /// A latch that has not fired.
    pub fn new() -> Self {
        Self(Monitor::new(None))
    }

    /// Keeps `value` and queues the waiting fibers, from any thread. If the
    /// latch has fired before, it keeps the first value, and this returns false.
    pub fn fire(&self, value: T) -> bool {
        let offered = Arc::new(ReentrantMutex::new(value));
        self.0.update(|kept| Arc::ptr_eq(kept.get_or_insert_with(|| offered.clone()), &offered))
    }

    /// Whether it has fired.
    pub fn has_fired(&self) -> bool {
        self.0.with(|kept| kept.is_some())
    }

    /// Wakes `waker` when it is next fired, unless what this gives is dropped first.
    pub(crate) fn watch(&self, waker: Waker) -> impl Send + use<T>
    where
        T: Send,
    {
        Watcher::waking(self.0.clone(), waker)
    }
}

impl<T: Clone> Latch<T> {
    /// The value, if it has fired.
    pub fn get(&self) -> Option<T> {
        self.0.with(|kept| kept.clone()).map(|kept| kept.lock().clone())
    }
}

impl<W, T: Clone> Wait<W> for Latch<T> {
    type Output = T;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        let mut watcher = Watcher::new(self.0);
        move |waiting| {
            watcher.check(waiting.sleeper(), |kept| kept.clone()).map(|kept| kept.lock().clone())
        }
    }

    fn describe(&self) -> &'static str {
        "a latch"
    }
}

impl<W, T: Clone> Wait<W> for &Latch<T> {
    type Output = T;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<T> {
        self.clone().begin()
    }

    fn describe(&self) -> &'static str {
        "a latch"
    }
}

impl<T> Clone for Latch<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Latch<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Latch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Latch").field("fired", &self.has_fired()).finish()
    }
}
