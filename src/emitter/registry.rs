//! Who is listening to an emitter.
//!
//! All of this runs under the emitter's lock. So it moves users' values in and
//! out, and never calls, clones or drops one.
//!
//! Firings are numbered from 1. Whoever joins notes how many there have been,
//! and gets only later ones.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::backlog::Backlog;

/// Names a listener, to [remove](crate::Emitter::remove_listener) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListenerId(u64);

/// Returns whether it stays.
type Callback<T> = Box<dyn FnMut(&T) -> bool + Send>;

pub(super) type LentListener<T> = (ListenerId, Callback<T>);

#[derive(PartialEq)]
pub(super) enum Owner {
    User,
    Sinew,
}

pub(super) struct Listener<T> {
    /// `None` while it is being called.
    callback: Option<Callback<T>>,
    since: u64,
    owner: Owner,
}

pub(super) struct Registry<T> {
    pub backlog: Backlog<T>,
    listeners: BTreeMap<ListenerId, Listener<T>>,
}

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self { backlog: Backlog::default(), listeners: BTreeMap::new() }
    }
}

impl<T> Registry<T> {
    pub fn has_listeners(&self) -> bool {
        !self.listeners.is_empty()
    }

    pub fn add_listener(&mut self, owner: Owner, callback: Callback<T>) -> ListenerId {
        // One sequence for all emitters, so that an id never matches on the wrong one.
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = ListenerId(NEXT.fetch_add(1, Relaxed));
        self.listeners.insert(
            id,
            Listener { callback: Some(callback), since: self.backlog.firings(), owner },
        );
        id
    }

    pub fn remove_listener(&mut self, id: ListenerId) -> Option<Listener<T>> {
        self.listeners.remove(&id)
    }

    /// Gives a listener the id, and so the rank, of one that has been removed.
    #[cfg(feature = "save")]
    pub fn renumber(&mut self, id: ListenerId, new: ListenerId) {
        let listener = self.listeners.remove(&id);
        self.listeners.extend(listener.map(|listener| (new, listener)));
    }

    pub fn remove_user_listeners(&mut self) -> Vec<(ListenerId, Listener<T>)> {
        self.listeners.extract_if(.., |_, listener| listener.owner == Owner::User).collect()
    }

    /// Takes out the next listener that this firing is for.
    pub fn lend_listener(
        &mut self,
        firing: u64,
        after: Option<ListenerId>,
    ) -> Option<LentListener<T>> {
        let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        let (&id, listener) = self.listeners.range_mut(range).next()?;
        listener.callback.take_if(|_| listener.since < firing).map(|callback| (id, callback))
    }

    /// Gives the callback back if it has no place any more.
    pub fn return_listener(
        &mut self,
        id: ListenerId,
        callback: Callback<T>,
        stays: bool,
    ) -> Option<Callback<T>> {
        match self.listeners.get_mut(&id) {
            Some(listener) if stays => listener.callback.replace(callback),
            _ => {
                self.listeners.remove(&id);
                Some(callback)
            }
        }
    }
}
