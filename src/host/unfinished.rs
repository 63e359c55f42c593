//! The jobs of one scheduler that have been submitted and are not over, wherever they run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::Instant;
use crate::sync::{Condvar, Mutex};

/// `Owner` says whose a job is.
pub(super) struct Unfinished<Owner>(Arc<Shared<Owner>>);

struct Shared<Owner> {
    jobs: Mutex<Jobs<Owner>>,
    emptied: Condvar,
}

struct Jobs<Owner> {
    /// A job that is just leaving has no owner.
    by_number: BTreeMap<u64, Option<Owner>>,
    submitted: u64,
}

/// Keeps a job on the list until dropped.
pub(super) struct Entry<Owner> {
    list: Arc<Shared<Owner>>,
    number: u64,
}

impl<Owner> Default for Unfinished<Owner> {
    fn default() -> Self {
        let jobs = Mutex::new(Jobs { by_number: BTreeMap::new(), submitted: 0 });
        Self(Arc::new(Shared { jobs, emptied: Condvar::new() }))
    }
}

impl<Owner> Unfinished<Owner> {
    pub fn add(&self, owner: Owner) -> Entry<Owner> {
        let mut jobs = self.0.jobs.lock();
        jobs.submitted += 1;
        let number = jobs.submitted;
        jobs.by_number.insert(number, Some(owner));
        Entry { list: self.0.clone(), number }
    }

    /// Waits up to `timeout` for the list to empty. Takes those that are left off it, and gives
    /// their owners, oldest first.
    pub fn wait(&self, timeout: Duration) -> impl Iterator<Item = Owner> + use<Owner> {
        let mut jobs = self.0.jobs.lock();
        // A page's one thread cannot wait.
        if !jobs.by_number.is_empty() && !cfg!(target_family = "wasm") {
            let began = Instant::now();
            let mut left = timeout;
            while !jobs.by_number.is_empty() && !left.is_zero() {
                jobs = self.0.emptied.wait(jobs, Some(left));
                left = timeout.saturating_sub(Instant::now() - began);
            }
        }
        std::mem::take(&mut jobs.by_number).into_values().flatten()
    }
}

impl<Owner> Drop for Entry<Owner> {
    fn drop(&mut self) {
        // The owner goes first, and outside the lock, so that it is gone when the wait ends.
        let owner = self.list.jobs.lock().by_number.get_mut(&self.number).and_then(Option::take);
        drop(owner);
        let mut jobs = self.list.jobs.lock();
        jobs.by_number.remove(&self.number);
        if jobs.by_number.is_empty() {
            self.list.emptied.notify_all();
        }
    }
}
