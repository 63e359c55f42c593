//! The things that a fiber's `Wait` is for, as far as they have told.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Record, Subject};
use crate::names::Origin;

pub(crate) struct Source {
    pub origin: Origin,
    /// For something that only the holder of a clone can set off.
    pub clones: Option<Clones>,
}

#[derive(Clone, Copy)]
pub(crate) struct Clones {
    /// The same for all who wait for the thing.
    pub id: usize,
    pub count: usize,
    /// Whether the clone that is waited on is the wait's own, or one of the fiber's locals.
    pub is_one_the_fibers: bool,
}

impl Record {
    /// The fiber must be in a `Wait`.
    pub(in crate::scheduler) fn visit_sources(&self, mut visit: impl FnMut(Source)) {
        if let Some(cursors) = self.cursors_if_any() {
            cursors.visit_awaited(|log, borrowed| {
                visit(Source { origin: log.origin().clone(), clones: self.clones(log, borrowed) });
            });
        }
        match self.extras().wait.subject() {
            Some(Subject::Thing(origin) | Subject::Work(_, origin)) => {
                visit(Source { origin, clones: None });
            }
            Some(Subject::Shared(origin, borrowed)) if let Some(origin) = origin.upgrade() => {
                visit(Source { clones: self.clones(&origin, borrowed), origin: (*origin).clone() });
            }
            _ => {}
        }
    }

    /// `shared` has one owner for each clone, and one for the caller.
    fn clones<T: ?Sized>(&self, shared: &Arc<T>, borrowed: Option<NonZeroUsize>) -> Option<Clones> {
        Some(Clones {
            id: Arc::as_ptr(shared).addr(),
            count: Arc::strong_count(shared) - 1,
            is_one_the_fibers: borrowed.is_none_or(|it| self.execution.is_in_use(it.get())),
        })
    }
}
