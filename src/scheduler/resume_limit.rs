//! What keeps fibers that wake or start each other from hanging the frame.

use std::cell::{Cell, RefCell};

use super::record::Record;
use crate::error::Error;
use crate::label::Label;

/// How many of its last resumes a runaway phase names.
const SUSPECTS: usize = 32;

pub(super) struct ResumeLimit {
    limit: Cell<usize>,
    /// What the phase that is running has left.
    left: Cell<usize>,
    suspects: RefCell<Vec<Label>>,
}

impl Default for ResumeLimit {
    fn default() -> Self {
        Self { limit: Cell::new(1 << 20), left: Cell::new(0), suspects: RefCell::default() }
    }
}

impl ResumeLimit {
    pub fn set(&self, limit: usize) {
        self.limit.set(limit);
    }

    pub fn refill(&self) {
        self.left.set(self.limit.get());
        self.suspects.borrow_mut().clear();
    }

    /// For work between ticks, until the next refill.
    pub fn lift(&self) {
        self.left.set(usize::MAX);
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.left.get() == 0
    }

    /// Counts a resume of `fiber`, and says whether there was one left.
    #[inline]
    pub fn spend(&self, fiber: &Record) -> bool {
        let Some(left) = self.left.get().checked_sub(1) else { return false };
        self.left.set(left);
        if left < SUSPECTS {
            self.suspect(fiber);
        }
        true
    }

    #[cold]
    fn suspect(&self, fiber: &Record) {
        self.suspects.borrow_mut().push(fiber.label());
    }

    /// `next` is the first fiber that has to wait.
    #[cold]
    pub fn error(&self, next: &Record) -> Error {
        self.suspect(next);
        let mut involved: Vec<_> = self.suspects.take().iter().map(Label::to_string).collect();
        involved.sort();
        involved.dedup();
        Error::Limit(format!(
            "one phase made {} more resumes than were ready at its start, so the rest carry over. \
             Involved: {}. Put a frame wait in the loop, or raise the limit with \
             `Scheduler::set_resume_limit`",
            self.limit.get(),
            involved.join("; "),
        ))
    }
}
