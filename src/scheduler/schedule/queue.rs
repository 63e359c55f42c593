//! The fibers that one phase has to run.
//!
//! ```text
//!  next ── a frame begins ──► due ──┐
//!  timers ──────────────────►       ├─► a batch, which the run loop takes away
//!  wake-ups and spawns ─────► woken ┘
//! ```

use std::cell::RefCell;

use super::batch::Batch;
use crate::collections::{Row, prune_if_full};
use crate::scheduler::ids::FiberId;
use crate::scheduler::record::{Cause, Fiber, Record};

/// A fiber, tagged with the serial that it had when it was listed.
pub(crate) type Entry = Row<FiberId, Record, u32>;

impl Entry {
    #[inline(always)]
    pub fn is_current(&self) -> bool {
        self.tag() == self.status.serial()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    Next,
    Due,
    Woken,
}

#[derive(Default)]
pub(crate) struct Queue {
    next: RefCell<Vec<Entry>>,
    due: RefCell<Vec<Entry>>,
    woken: RefCell<Vec<Entry>>,
    /// The rivalled arms in `next`.
    next_arms: RefCell<Vec<Entry>>,
    /// Those in `due` and `woken` that the order of arms does not know of yet.
    ready_arms: RefCell<Vec<Entry>>,
    /// Empty, and kept for its memory.
    spare: RefCell<Vec<Entry>>,
}

impl Queue {
    #[inline(always)]
    pub(super) fn push_next(&self, fiber: &Fiber, serial: u32) {
        if fiber.is_rivalled() {
            push(&self.next_arms, fiber, serial);
        }
        push(&self.next, fiber, serial);
    }

    #[inline(always)]
    pub(super) fn push_ready(&self, fiber: &Fiber, serial: u32, cause: Cause) {
        if fiber.is_rivalled() {
            push(&self.ready_arms, fiber, serial);
        }
        match cause {
            Cause::Frames | Cause::Timer => push(&self.due, fiber, serial),
            Cause::Wake | Cause::NoSteps => push(&self.woken, fiber, serial),
        }
    }

    /// For an arm that has become rivalled while it waits for a frame.
    pub(super) fn note_arm(&self, arm: &Fiber, is_due: bool) {
        push(if is_due { &self.ready_arms } else { &self.next_arms }, arm, arm.status.serial());
    }

    /// Visits the entries that are ready, stale ones included.
    #[inline]
    pub(super) fn for_each_ready(&self, mut visit: impl FnMut(&Entry)) {
        self.due.borrow().iter().for_each(&mut visit);
        self.woken.borrow().iter().for_each(&mut visit);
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
    pub fn take_batch(&self) -> (Batch, Vec<Entry>) {
        let mut batch = self.due.take();
        let mut woken = self.woken.borrow_mut();
        if batch.capacity() < woken.len() {
            move_all(&mut woken, &mut batch)
        } else {
            batch.append(&mut woken)
        }
        (Batch::new(batch), self.spare.take())
    }

    /// `rest`, and then what is left of the batch, had no turn. They go first again.
    pub fn give_back(&self, batch: Batch, mut rest: Vec<Entry>) {
        let mut kept = batch.finish(&mut rest);
        merge(&mut kept, &mut self.next.borrow_mut());
        kept.append(&mut rest);
        kept.append(&mut self.due.borrow_mut());
        self.due.replace(kept);
        self.spare.replace(rest);
        if !self.has_ready() {
            self.ready_arms.borrow_mut().clear();
        }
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

    /// Visits the current entries, in order. No batch may be away.
    #[inline]
    pub(super) fn for_each(&self, mut visit: impl FnMut(&Entry, List)) {
        let mut visit_all = |entries: &RefCell<Vec<Entry>>, list| {
            entries.borrow().iter().filter(|it| it.is_current()).for_each(|it| visit(it, list));
        };
        visit_all(&self.due, List::Due);
        visit_all(&self.woken, List::Woken);
        visit_all(&self.next, List::Next);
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

#[inline(always)]
fn push(list: &RefCell<Vec<Entry>>, fiber: &Fiber, serial: u32) {
    let mut list = list.borrow_mut();
    prune_if_full(&mut list, Entry::is_current);
    // `push` would build the entry on the stack, in case it has to grow, and copy it.
    list.extend(std::iter::once_with(|| fiber.clone().with_tag(serial)));
}

#[inline]
fn move_all(from: &mut Vec<Entry>, to: &mut Vec<Entry>) {
    if to.is_empty() && !from.is_empty() { std::mem::swap(from, to) } else { to.append(from) }
}

/// Moves `from` into `to`. Both are in the order of their serials, and so is the result.
fn merge(from: &mut Vec<Entry>, to: &mut Vec<Entry>) {
    if from.is_empty() {
        return;
    }
    if to.len() < from.len() {
        std::mem::swap(from, to);
    }
    // From the back, each entry changes places with a stand-in. Those before the first
    // newcomer stay where they are.
    let mut unmoved = to.len();
    to.extend_from_slice(from);
    while let Some(newcomer) = from.pop() {
        let is_later = |entry: &Entry| entry.tag().wrapping_sub(newcomer.tag()).cast_signed() > 0;
        while unmoved > 0 && is_later(&to[unmoved - 1]) {
            to.swap(unmoved - 1, unmoved + from.len());
            unmoved -= 1;
        }
        to[unmoved + from.len()] = newcomer;
    }
}
