//! Where one scheduler's background jobs go.

use std::cell::RefCell;
use std::rc::Rc;

use super::Work;
use super::platform::Pool;
use crate::error::discard;

type Executor = Rc<dyn Fn(Work)>;

#[derive(Default)]
pub(crate) struct Workers {
    pool: Pool,
    /// The engine's, in place of the pool.
    replacement: RefCell<Option<Executor>>,
}

impl Workers {
    pub fn replace(&self, run: impl Fn(Work) + 'static) {
        drop(self.replacement.replace(Some(Rc::new(run))));
    }

    pub fn submit(&self, job: Work) {
        #[cfg(not(target_family = "wasm"))]
        crate::library::pin();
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

    pub fn close(&self) {
        discard(self.replacement.take());
        self.pool.close();
    }
}
