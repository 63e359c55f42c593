//! A queue of an emitter's firings.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};

use super::line::Line;
use super::{Emitter, Hook};
use crate::error::Error;
use crate::names::Origin;
use crate::scheduler::{self, Group, Monitor, Pause, Subject, WaiterId, Watcher};
use crate::wait::Described;
use crate::wait::items::{Wait, Waiting};

/// While a fiber in the line has not been called, each item has a called one on its way.
struct Buffer<T> {
    items: VecDeque<T>,
    is_open: bool,
    /// Whether the loss of the emitter closes it.
    may_close: bool,
    line: Line,
    /// The emitter's.
    origin: Origin,
}

impl<T> Buffer<T> {
    /// For when a fiber that was called cannot come: the next, if there is anything for it.
    fn call_a_substitute(&mut self) -> Option<scheduler::Waker> {
        if self.items.is_empty() { None } else { self.line.call_next() }
    }
}

/// The emitter's end of a buffer. It is dropped with the last emitter.
pub(crate) struct Inlet<T>(Arc<Monitor<Buffer<T>>>);

impl<T> Inlet<T> {
    pub fn push(&self, item: T) {
        let reader = self.0.update(|buffer| {
            buffer.items.push_back(item);
            buffer.line.call_next()
        });
        reader.inspect(scheduler::Waker::wake);
    }
}

impl<T> Drop for Inlet<T> {
    fn drop(&mut self) {
        if !self.0.with(|buffer| buffer.may_close) {
            return;
        }
        self.0.update(|buffer| buffer.is_open = false);
        while let Some(reader) = self.0.with(|buffer| buffer.line.call_next()) {
            reader.wake();
        }
    }
}

/// Woken when a pause holds up a fiber in the line.
struct Substitution<T> {
    buffer: Weak<Monitor<Buffer<T>>>,
    /// A substitute that is paused too comes back here. The outermost call serves them all, since
    /// recursion down a long line could overflow the stack.
    owed: AtomicUsize,
}

impl<T: Send> Wake for Substitution<T> {
    fn wake(self: Arc<Self>) {
        let mut is_owed = self.owed.fetch_add(1, Relaxed) == 0;
        while is_owed {
            let next = self.buffer.upgrade().and_then(|it| it.with(Buffer::call_a_substitute));
            next.inspect(scheduler::Waker::wake);
            is_owed = self.owed.fetch_sub(1, Relaxed) > 1;
        }
    }
}

/// One fiber's wait for an item. Dropping it leaves the line.
struct Reader<T> {
    buffer: Arc<Monitor<Buffer<T>>>,
    substitution: Waker,
    key: Option<WaiterId>,
}

impl<T> Reader<T> {
    fn check<W>(&mut self, waiting: &mut Waiting<'_, W>) -> Option<Result<T, Error>> {
        let mut origin = None;
        let found = self.buffer.with(|buffer| {
            let closed = (!buffer.is_open).then_some(Err(Error::Abandoned));
            let found = buffer.items.pop_front().map(Ok).or(closed);
            if found.is_none() {
                buffer.line.wait(&mut self.key, waiting.waker());
                origin = Some(buffer.origin.clone());
            } else if let Some(key) = self.key.take() {
                buffer.line.leave(key);
            }
            found
        });
        if let Some(origin) = origin {
            waiting.fiber.note_subject(Subject::Thing(origin));
            waiting.fiber.wake_if_held(self.substitution.clone());
        }
        found
    }
}

impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        let Some(key) = self.key else { return };
        let next = self.buffer.with(|buffer| {
            let was_called = buffer.line.leave(key);
            if was_called { buffer.call_a_substitute() } else { None }
        });
        next.inspect(scheduler::Waker::wake);
    }
}

/// Keeps every firing of an [`Emitter`] until it is read, so that a busy fiber
/// misses none. The buffer has no bound. Dropping it unsubscribes.
///
/// `cx.wait_for(&subscription)` gives the oldest firing. Once every clone of the
/// emitter is gone and the buffer is empty, it gives [`Error::Abandoned`]. Of several fibers
/// that wait on one subscription, a firing wakes the first that is not paused.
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
    substitution: Waker,
    #[cfg_attr(not(feature = "save"), allow(dead_code, reason = "dropping it unsubscribes"))]
    hook: Hook<T>,
}

impl<T: Clone + Send + 'static> Emitter<T> {
    /// Starts to keep this emitter's firings, from the next one on.
    pub fn subscribe(&self) -> Subscription<T> {
        Subscription(Arc::new(self.buffer(|payload, inlet| inlet.push(payload.clone()))))
    }
}

impl<T> Emitter<T> {
    pub(crate) fn buffer<Item: Send + 'static>(
        &self,
        keep: impl Fn(&T, &Arc<Inlet<Item>>) + Send + 'static,
    ) -> Buffered<T, Item> {
        let buffer = Buffer {
            items: VecDeque::new(),
            is_open: true,
            may_close: true,
            line: Line::default(),
            origin: self.origin().clone(),
        };
        let buffer = Monitor::new(buffer);
        let inlet = Arc::new(Inlet(buffer.clone()));
        let hook = self.hook(move |payload| {
            keep(payload, &inlet);
            true
        });
        let substitution = Substitution { buffer: Arc::downgrade(&buffer), owed: 0.into() };
        Buffered { buffer, substitution: Arc::new(substitution).into(), hook }
    }
}

impl<T: Clone + Send + 'static> Emitter<T> {
    /// Keeps each payload, in order, with a freeze of `group` if there is one.
    pub(crate) fn buffer_freezing(&self, group: Option<Group>) -> Buffered<T, (T, Option<Pause>)> {
        let in_transit = Arc::new(parking_lot::Mutex::new(Vec::new()));
        self.buffer(move |payload, inlet| {
            let payload = payload.clone();
            let Some(group) = &group else { return inlet.push((payload, None)) };
            in_transit.lock().push(payload);
            let in_transit = in_transit.clone();
            let inlet = inlet.clone();
            let frozen = group.clone();
            // The group freezes as its scheduler hears of a firing. One from that thread brings
            // with it those that other threads made earlier.
            group.address().call(move |_| {
                let payloads = std::mem::take(&mut *in_transit.lock());
                payloads.into_iter().for_each(|it| inlet.push((it, Some(frozen.freeze()))));
            });
        })
    }
}

impl<T, Item> Buffered<T, Item> {
    pub(crate) fn next<W>(&self) -> impl Wait<W, Output = Result<Item, Error>> + use<W, T, Item> {
        self.next_from(None)
    }

    /// Wakes `waker` now if an item is queued, and else when one is, unless what this gives is
    /// dropped first.
    pub(crate) fn wake_once_any_is_queued(&self, waker: Waker) -> impl Sized + use<T, Item> {
        let watcher = Watcher::waking(self.buffer.clone(), waker.clone());
        if self.buffer.with(|buffer| !buffer.items.is_empty()) {
            waker.wake();
        }
        watcher
    }

    fn next_from<W>(
        &self,
        key: Option<WaiterId>,
    ) -> impl Wait<W, Output = Result<Item, Error>> + use<W, T, Item> {
        let mut reader =
            Reader { buffer: self.buffer.clone(), substitution: self.substitution.clone(), key };
        Described::new("a subscription", move |waiting: &mut Waiting<'_, W>| reader.check(waiting))
    }
}

/// Saves.
#[cfg(feature = "save")]
impl<T, Item> Buffered<T, Item> {
    /// Has a reader wait for ever, and not be woken, once the emitter is gone.
    pub(crate) fn never_close(&self) {
        self.buffer.with(|buffer| buffer.may_close = false);
    }

    pub(crate) fn hook(&mut self) -> &mut Hook<T> {
        &mut self.hook
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.buffer.with(|buffer| buffer.items.is_empty())
    }

    /// Maps each item that has not been read. `copy` runs under the buffer's lock.
    pub(crate) fn map_items<R>(&self, copy: impl Fn(&Item) -> R) -> Vec<R> {
        self.buffer.with(|buffer| buffer.items.iter().map(copy).collect())
    }

    /// Like `next`, for a fiber that has been woken for an item, and has yet to have its turn.
    pub(crate) fn next_as_called<W>(
        &self,
        fiber: scheduler::FiberRef<'_>,
    ) -> impl Wait<W, Output = Result<Item, Error>> + use<W, T, Item> {
        fiber.wake_if_held(self.substitution.clone());
        self.next_from(Some(self.buffer.with(|buffer| buffer.line.join_as_called())))
    }

    /// Puts `items` before any that have come. Readers are on their way for `spoken_for` of them.
    pub(crate) fn put_back(&self, mut items: VecDeque<Item>, spoken_for: usize) {
        let calls = items.len().saturating_sub(spoken_for);
        self.buffer.with(|buffer| {
            items.append(&mut buffer.items);
            buffer.items = items;
        });
        for _ in 0..calls {
            let Some(reader) = self.buffer.with(|buffer| buffer.line.call_next()) else { break };
            reader.wake();
        }
    }
}

impl<T> Subscription<T> {
    /// The oldest firing that has not been read, without waiting.
    pub fn take(&self) -> Option<T> {
        self.0.buffer.with(|buffer| buffer.items.pop_front())
    }

    pub(crate) fn origin(&self) -> Origin {
        self.0.buffer.with(|buffer| buffer.origin.clone())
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
