//! What a script that is rolled back or reloaded needs, to listen just as it did.

use std::sync::{Arc, Weak};

use super::feed::Feed;
use super::registry::Registry;
use super::{Emitter, Hook, ListenerId};
use crate::scheduler::Waker;
use crate::sync::Mutex;

/// Every emitter so far has a lower one.
pub(crate) fn next_emitter_id() -> u64 {
    super::feed::NEXT_ID.load(std::sync::atomic::Ordering::Relaxed)
}

/// Refers to an emitter without keeping it.
pub(crate) struct WeakEmitter<T>(Weak<Mutex<Registry<T>>>, Weak<Feed<T>>);

impl<T> WeakEmitter<T> {
    pub fn upgrade(&self) -> Option<Emitter<T>> {
        Some(Emitter { registry: self.0.upgrade()?, feed: self.1.upgrade()? })
    }
}

impl<T> Emitter<T> {
    pub(crate) fn downgrade(&self) -> WeakEmitter<T> {
        WeakEmitter(Arc::downgrade(&self.registry), Arc::downgrade(&self.feed))
    }

    /// One to wait on, which does not keep the listeners alive.
    pub(crate) fn only_to_wait_on(self) -> Self {
        Self { registry: Arc::default(), feed: self.feed }
    }

    /// No other emitter has it.
    pub(crate) fn id(&self) -> u64 {
        self.feed.id()
    }

    /// Puts the fibers that wait in the order of `rank`.
    pub(crate) fn sort_waiters(&self, rank: impl FnMut(&Waker) -> u64) {
        self.feed.edit(|log| log.sort_waiters(rank));
    }
}

impl<T> Hook<T> {
    /// Has it be called where a listener that has been removed was. Gives its id.
    pub fn take_place_of(&mut self, removed: Option<ListenerId>) -> ListenerId {
        if let Some((id, registry)) = removed.zip(self.registry.upgrade()) {
            registry.lock().renumber(self.id, id);
            self.id = id;
        }
        self.id
    }
}
