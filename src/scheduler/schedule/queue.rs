//! The fibers that one phase has to run.
//!
//! ```text
//!  next ── a frame begins ──► due ──┐
//!  timers ──────────────────►       ├─► a batch, which the run loop takes away
//!  wake-ups and spawns ─────► woken ┘
//! ```

use std::cell::RefCell;

use crate::collections::{Row, push_and_prune};
use crate::scheduler::ids::FiberId;
use crate::scheduler::record::{Cause, Record};

/// A fiber, tagged with the serial that it had when it was listed.
pub(crate) type Entry = Row<FiberId, Record, u32>;

impl Entry {
    #[inline(always)]
    pub fn is_current(&self) -> bool {
        self.tag() == self.status.serial()
    }
}

#[derive(Default)]
pub(crate) struct Queue {
    next: RefCell<Vec<Entry>>,
    due: RefCell<Vec<Entry>>,
    woken: RefCell<Vec<Entry>>,
    /// The arms in `next`.
    next_arms: RefCell<Vec<Entry>>,
    /// The arms in `due` and `woken` that the order of arms does not know of yet.
    ready_arms: RefCell<Vec<Entry>>,
    /// Empty, and kept for its memory.
    spare: RefCell<Vec<Entry>>,
}

impl Queue {
    /// The caller has seen to it that the fiber is no arm.
    #[inline(always)]
    pub(super) fn push_next(&self, entry: Entry) {
        push_and_prune(&mut self.next.borrow_mut(), entry, Entry::is_current);
    }

    pub(super) fn push_next_arm(&self, entry: Entry) {
        push_and_prune(&mut self.next_arms.borrow_mut(), entry.clone(), Entry::is_current);
        self.push_next(entry);
    }

    #[inline]
    pub(super) fn push_ready(&self, entry: Entry, cause: Cause) {
        if entry.is_arm() {
            push_and_prune(&mut self.ready_arms.borrow_mut(), entry.clone(), Entry::is_current);
        }
        let list = match cause {
            Cause::Frames | Cause::Timer => &self.due,
            Cause::Wake | Cause::NoSteps => &self.woken,
        };
        push_and_prune(&mut list.borrow_mut(), entry, Entry::is_current);
    }

    /// Before a frame's timers ring: what the last frame left goes behind them.
    #[inline]
    pub(super) fn end_frame(&self) {
        let mut due = self.due.borrow_mut();
        if !due.is_empty() {
            due.append(&mut self.woken.borrow_mut());
            self.woken.borrow_mut().append(&mut due);
        }
    }

    /// The fibers that waited for this frame become due.
    #[inline]
    pub(super) fn begin_frame(&self) {
        move_all(&mut self.next.borrow_mut(), &mut self.due.borrow_mut());
        move_all(&mut self.next_arms.borrow_mut(), &mut self.ready_arms.borrow_mut());
    }

    #[inline]
    pub fn has_ready(&self) -> bool {
        !self.due.borrow().is_empty() || !self.woken.borrow().is_empty()
    }

    /// Everything that is ready, in order, and an empty vector. Both must be given back.
    pub fn take_batch(&self) -> (Vec<Entry>, Vec<Entry>) {
        let mut batch = self.due.take();
        let mut woken = self.woken.borrow_mut();
        match batch.capacity() < woken.len() {
            true => move_all(&mut woken, &mut batch),
            false => batch.append(&mut woken),
        }
        (batch, self.spare.take())
    }

    /// `rest` is what had no turn. It goes first again.
    pub fn give_back(&self, mut batch: Vec<Entry>, mut rest: Vec<Entry>) {
        batch.append(&mut rest);
        batch.append(&mut self.due.borrow_mut());
        self.due.replace(batch);
        self.spare.replace(rest);
    }

    pub(super) fn pop_ready_arm(&self) -> Option<Entry> {
        self.ready_arms.borrow_mut().pop()
    }

    /// Whether any current entry passes `test`. A batch that is away is left out.
    pub fn any(&self, mut test: impl FnMut(&Entry) -> bool) -> bool {
        [&self.next, &self.due, &self.woken]
            .iter()
            .any(|list| list.borrow().iter().any(|entry| entry.is_current() && test(entry)))
    }

    /// How many entries there are, stale ones included.
    pub(super) fn len(&self) -> usize {
        self.lists().iter().map(|list| list.borrow().len()).sum()
    }

    /// Drops the stale entries, and the room for more than `capacity`.
    pub(super) fn shrink(&self, capacity: usize) {
        for list in self.lists() {
            list.borrow_mut().retain(Entry::is_current);
            list.borrow_mut().shrink_to(capacity);
        }
    }

    fn lists(&self) -> [&RefCell<Vec<Entry>>; 6] {
        [&self.next, &self.due, &self.woken, &self.next_arms, &self.ready_arms, &self.spare]
    }
}

#[inline]
fn move_all(from: &mut Vec<Entry>, to: &mut Vec<Entry>) {
    if to.is_empty() && !from.is_empty() { std::mem::swap(from, to) } else { to.append(from) }
}
