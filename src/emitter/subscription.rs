//! A queue of an emitter's firings.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::task::Waker;

use super::{Emitter, Hook};
use crate::error::Error;
use crate::scheduler::{Monitor, Watcher};
use crate::wait::Described;
use crate::wait::items::{Wait, Waiting};

struct Buffer<T> {
    items: VecDeque<T>,
    open: bool,
}

/// The emitter's end of a buffer. It is dropped with the last emitter.
struct Feed<T>(Arc<Monitor<Buffer<T>>>);

impl<T> Drop for Feed<T> {
    fn drop(&mut self) {
        self.0.update(|buffer| buffer.open = false);
    }
}

/// Keeps every firing of an [`Emitter`] until it is read, so that a busy fiber
/// misses none. The buffer has no bound. Dropping it unsubscribes.
///
/// `cx.wait_for(&subscription)` gives the oldest firing. Once every clone of the
/// emitter is gone and the buffer is empty, it gives [`Error::Abandoned`].
///
/// ```
/// # fn take_hits(cx: &mut sinew::Cx<u32>, hit: &sinew::Emitter<u32>) {
/// let hits = hit.subscribe();
/// while let Ok(damage) = cx.wait_for(&hits) {
///     *cx.world() -= damage;
///     cx.wait_seconds(0.2);
/// }
/// # }
/// ```
pub struct Subscription<T = ()>(Arc<Buffered<T, T>>);

/// A subscription that keeps an `Item` for each `T`.
pub(crate) struct Buffered<T, Item> {
    buffer: Arc<Monitor<Buffer<Item>>>,
    _hook: Hook<T>,
}

impl<T: Clone + Send + 'static> Emitter<T> {
    /// Starts to keep this emitter's firings, from the next one on.
    pub fn subscribe(&self) -> Subscription<T> {
        Subscription(Arc::new(self.buffer(T::clone)))
    }
}

impl<T> Emitter<T> {
    pub(crate) fn buffer<Item: Send + 'static>(
        &self,
        keep: impl Fn(&T) -> Item + Send + 'static,
    ) -> Buffered<T, Item> {
        let buffer = Monitor::new(Buffer { items: VecDeque::new(), open: true });
        let feed = Feed(buffer.clone());
        let _hook = self.hook(move |payload| {
            let (feed, item) = (&feed, keep(payload));
            feed.0.update(|buffer| buffer.items.push_back(item));
            true
        });
        Buffered { buffer, _hook }
    }
}

impl<T, Item> Buffered<T, Item> {
    pub(crate) fn next<W>(&self) -> impl Wait<W, Output = Result<Item, Error>> + use<W, T, Item> {
        let mut watcher = Watcher::new(self.buffer.clone());
        Described::new("a subscription", move |waiting: &mut Waiting<'_, W>| {
            watcher.check(waiting.sleeper(), |buffer| {
                let closed = (!buffer.open).then_some(Err(Error::Abandoned));
                buffer.items.pop_front().map(Ok).or(closed)
            })
        })
    }
}

impl<T> Subscription<T> {
    /// The oldest firing that has not been read, without waiting.
    pub fn take(&self) -> Option<T> {
        self.0.buffer.with(|buffer| buffer.items.pop_front())
    }

    /// Another reader of the same buffer.
    pub(crate) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    /// Wakes `waker` on the next firing, unless what this gives is dropped first.
    pub(crate) fn watch(&self, waker: Waker) -> impl Send + use<T>
    where
        T: Send,
    {
        Watcher::waking(self.0.buffer.clone(), waker)
    }
}

impl<W, T> Wait<W> for Subscription<T> {
    type Output = Result<T, Error>;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Self::Output> {
        let mut check = self.0.next().begin();
        move |waiting| {
            let _subscribed = &self;
            check(waiting)
        }
    }

    fn describe(&self) -> &'static str {
        "a subscription"
    }
}

impl<W, T> Wait<W> for &Subscription<T> {
    type Output = Result<T, Error>;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Self::Output> {
        self.0.next().begin()
    }

    fn describe(&self) -> &'static str {
        "a subscription"
    }
}

impl<T> fmt::Debug for Subscription<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unread = self.0.buffer.with(|buffer| buffer.items.len());
        f.debug_struct("Subscription").field("unread", &unread).finish()
    }
}
