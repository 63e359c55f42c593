//! Where one scheduler's background jobs go.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::Work;
use super::platform::Pool;
use super::unfinished::Unfinished;
use crate::error::discard;

type Executor = Rc<dyn Fn(Work)>;

/// `Owner` says whose a job is.
pub(crate) struct Workers<Owner> {
    pool: Pool,
    /// The engine's, in place of the pool.
    replacement: RefCell<Option<Executor>>,
    unfinished: Unfinished<Owner>,
}

impl<Owner> Default for Workers<Owner> {
    fn default() -> Self {
        Self {
            pool: Pool::default(),
            replacement: RefCell::new(None),
            unfinished: Unfinished::default(),
        }
    }
}

impl<Owner: Send + 'static> Workers<Owner> {
    pub fn replace(&self, run: impl Fn(Work) + 'static) {
        drop(self.replacement.replace(Some(Rc::new(run))));
    }

    pub fn submit(&self, owner: Owner, job: impl FnOnce() + Send + 'static) {
        #[cfg(not(target_family = "wasm"))]
        crate::library::pin();
        let entry = self.unfinished.add(owner);
        let job = Box::new(move || {
            job();
            drop(entry);
        });
        let replacement = self.replacement.borrow().clone();
        match replacement {
            Some(run) => run(job),
            None => self.pool.submit(job),
        }
    }

    #[inline]
    pub fn between_phases(&self) {
        self.pool.between_phases();
    }

    /// Waits up to `timeout` for every job. Gives the owners of those that are not over, and
    /// never waits for those again.
    pub fn finish(&self, timeout: Duration) -> impl Iterator<Item = Owner> + use<Owner> {
        self.pool.between_phases();
        self.unfinished.wait(timeout)
    }

    pub fn close(&self) {
        discard(self.replacement.take());
        self.pool.close();
    }
}
