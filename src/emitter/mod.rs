//! What fibers signal each other with: emitters, buffered subscriptions, latches and permits.

mod backlog;
mod feed;
mod latch;
mod line;
mod log;
mod permits;
mod registry;
#[cfg(feature = "save")]
mod rewind;
mod subscription;
mod waiter;

use std::fmt;
use std::panic::resume_unwind;
use std::sync::{Arc, Weak};

use crate::error::{Payload, catch, discard};
use crate::names::Origin;
use crate::sync::Mutex;
use backlog::{Duty, PATIENCE};
use feed::Feed;
pub(crate) use latch::A_LATCH;
pub use latch::Latch;
pub use permits::{Permit, Permits};
pub use registry::ListenerId;
use registry::{Owner, Registry};
#[cfg(feature = "save")]
pub(crate) use rewind::{WeakEmitter, next_emitter_id};
pub(crate) use subscription::Buffered;
pub use subscription::Subscription;
pub(crate) use waiter::AN_EMITTER;

/// An event that fibers wait for and listeners hear. Clones are one emitter.
///
/// ```
/// use sinew::{Emitter, Scheduler};
///
/// let hit = Emitter::<u32>::new();
/// let mut health = 100;
/// let mut scheduler = Scheduler::<u32>::new();
/// let hit_me = hit.clone();
/// scheduler.spawn(move |cx| {
///     let damage = cx.wait_for(&hit_me);
///     *cx.world() -= damage;
/// });
///
/// scheduler.tick(&mut health, 0.016);
/// hit.fire(30);
/// scheduler.tick(&mut health, 0.016);
/// assert_eq!(health, 70);
/// ```
///
/// A wait gets the first firing after it began. A fiber that waits again, before any other wait
/// has suspended it, also gets those that came between its waking and its turn. So a loop hears
/// every firing but its own, through [`first`](crate::wait::first), a timeout or a race as well.
///
/// A fiber does not hear what is fired while it waits for something else, such as a cooldown, and
/// of the firings during a pause it hears only the first. A [`Subscription`] keeps those too.
///
/// For an emitter that is kept in the world, wait for a clone:
/// `cx.wait_for(cx.peek().alarm.clone())`.
pub struct Emitter<T = ()> {
    registry: Arc<Mutex<Registry<T>>>,
    feed: Arc<Feed<T>>,
}

impl<T: 'static> Emitter<T> {
    /// An emitter that nobody listens to yet. Snapshots show it by this line.
    #[track_caller]
    pub fn new() -> Self {
        Self { registry: Arc::default(), feed: Feed::new(Origin::here()) }
    }

    /// The same with a name, which snapshots and the history show.
    #[track_caller]
    pub fn named(name: impl Into<Arc<str>>) -> Self {
        Self { registry: Arc::default(), feed: Feed::new(Origin::named(name)) }
    }
}

impl<T> Emitter<T> {
    pub(crate) fn origin(&self) -> &Origin {
        crate::cursors::Log::origin(&*self.feed)
    }

    /// Calls `listener` on each firing, on the thread that delivers it, after
    /// the listeners added before it. One added during a firing misses that one.
    pub fn listen(&self, mut listener: impl FnMut(&T) + Send + 'static) -> ListenerId {
        self.listen_while(move |payload| {
            listener(payload);
            true
        })
    }

    /// Like [`listen`](Self::listen), for the next firing only.
    pub fn listen_once(&self, listener: impl FnOnce(&T) + Send + 'static) -> ListenerId {
        let mut listener = Some(listener);
        self.listen_while(move |payload| call_once(&mut listener, payload))
    }

    /// Like [`listen`](Self::listen), until `listener` returns false.
    pub fn listen_while(&self, listener: impl FnMut(&T) -> bool + Send + 'static) -> ListenerId {
        self.registry.lock().add_listener(Owner::User, Box::new(listener))
    }

    /// Removes a listener, and says whether it was there. One removed during a
    /// firing is not called for it.
    pub fn remove_listener(&self, id: ListenerId) -> bool {
        let removed = self.registry.lock().remove_listener(id);
        removed.is_some()
    }

    /// Removes every listener. Waiting fibers and subscriptions stay.
    pub fn clear_listeners(&self) {
        let removed = self.registry.lock().remove_user_listeners();
        drop(removed);
    }

    /// Whether a firing would reach anyone: a listener, a fiber or a subscription.
    pub fn has_listeners(&self) -> bool {
        self.feed.edit(|log| log.has_waiters()) || self.registry.lock().has_listeners()
    }

    /// How often it has fired.
    pub fn firings(&self) -> u64 {
        self.registry.lock().backlog.firings()
    }

    /// Whether a firing could reach anyone, now or later, if `own` of its clones are the caller's.
    #[cfg(feature = "bevy_0_20")]
    pub(crate) fn is_in_use(&self, own: usize) -> bool {
        Arc::strong_count(&self.registry) > own || self.has_listeners()
    }

    /// Adds a listener of Sinew's own, which lasts as long as the hook, or until it
    /// returns false.
    pub(crate) fn hook(&self, listener: impl FnMut(&T) -> bool + Send + 'static) -> Hook<T> {
        Hook {
            id: self.registry.lock().add_listener(Owner::Sinew, Box::new(listener)),
            registry: Arc::downgrade(&self.registry),
        }
    }

    pub(crate) fn hook_once(&self, listener: impl FnOnce(&T) + Send + 'static) -> Hook<T> {
        let mut listener = Some(listener);
        self.hook(move |payload| call_once(&mut listener, payload))
    }
}

/// Says that the listener does not stay.
fn call_once<T>(listener: &mut Option<impl FnOnce(&T)>, payload: &T) -> bool {
    if let Some(listener) = listener.take() {
        listener(payload);
    }
    false
}

impl<T: Clone> Emitter<T> {
    /// Queues each waiting fiber, which gets a clone of `payload`, then calls the
    /// listeners. It runs no fiber code, and works from any thread.
    ///
    /// Firings never overlap: one made during another, by a listener or by a
    /// second thread, is delivered after it by the call already under way. Once
    /// other threads have left that call 64 firings, the next of them to fire
    /// takes the work over, after a wait of 2 ms at most.
    ///
    /// # Panics
    ///
    /// A listener that panics is removed. The rest are called, and then its
    /// panic continues here.
    pub fn fire(&self, payload: T) {
        let mut panic: Option<Payload> = None;
        let mut note = |result: Result<(), Payload>| match (result, &panic) {
            (Err(payload), None) => panic = Some(payload),
            (result, _) => discard(result),
        };
        note(catch(|| self.feed.publish(&payload)));
        let duty = self.registry.lock().backlog.fire(payload);
        let mut next = match duty {
            Duty::Deliver(firing, payload) => Some((firing, payload)),
            Duty::StandBy => {
                std::thread::park_timeout(PATIENCE);
                self.registry.lock().backlog.take_over()
            }
            Duty::None => None,
        };
        while let Some((firing, payload)) = next {
            let mut after = None;
            while let Some((id, mut listener)) = self.lend_listener(firing, after) {
                after = Some(id);
                let heard = catch(|| listener(&payload));
                let stays = matches!(heard, Ok(true));
                let spent = self.registry.lock().return_listener(id, listener, stays);
                note(heard.map(drop));
                note(catch(|| drop(spent)));
            }
            note(catch(|| drop(payload)));
            next = self.registry.lock().backlog.next();
        }
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }

    fn lend_listener(
        &self,
        firing: u64,
        after: Option<ListenerId>,
    ) -> Option<registry::LentListener<T>> {
        self.registry.lock().lend_listener(firing, after)
    }
}

/// Removes its listener when dropped. It does not keep the emitter alive.
pub(crate) struct Hook<T> {
    registry: Weak<Mutex<Registry<T>>>,
    id: ListenerId,
}

impl<T> Drop for Hook<T> {
    fn drop(&mut self) {
        let removed = self.registry.upgrade().map(|it| it.lock().remove_listener(self.id));
        drop(removed);
    }
}

impl<T> Clone for Emitter<T> {
    fn clone(&self) -> Self {
        Self { registry: self.registry.clone(), feed: self.feed.clone() }
    }
}

impl<T: 'static> Default for Emitter<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Emitter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emitter").field("firings", &self.firings()).finish()
    }
}
