//! The table of records, and the families that fibers form.

use std::cell::Ref;

use super::ids::{FiberId, FiberKey};
use super::record::{Fiber, Record};
use crate::collections::{Links, Table, Tree};
use crate::error::discard;

#[derive(Default)]
pub(super) struct Fibers {
    table: Table<Record>,
}

/// Records.
impl Fibers {
    #[inline(always)]
    pub fn claim(&self) -> Fiber {
        self.table.claim()
    }

    /// Gives up one hold on a record. The last frees it, and may run user code.
    #[inline(always)]
    pub fn release(&self, fiber: &Fiber) {
        if fiber.remove_holder() {
            self.free(fiber);
        }
    }

    fn free(&self, fiber: &Fiber) {
        self.table.release(fiber.id());
        let Some(extras) = fiber.extras_if_any() else { return };
        if cfg!(feature = "save") && extras.outcome.successor.get().is_some() {
            self.release_successors(fiber);
        }
        if let Some(error) = extras.outcome.replace_error(None) {
            discard(error);
        }
    }

    /// Each holds the next. There may be too many to recurse.
    #[cold]
    fn release_successors(&self, fiber: &Fiber) {
        let mut next = fiber.extras().outcome.successor.take();
        while let Some(fiber) = next.map(|id| self.get(id)).filter(|it| it.remove_holder()) {
            next = fiber.extras().outcome.successor.take();
            self.free(&fiber);
        }
    }

    /// The last of those that have taken the fiber's place, if any has.
    #[inline]
    pub fn successor(&self, fiber: &Record) -> Option<Fiber> {
        let next = |fiber: &Record| Some(self.get(fiber.extras_if_any()?.outcome.successor.get()?));
        let first = (cfg!(feature = "save") && fiber.status.has_ended()).then(|| next(fiber))?;
        std::iter::successors(first, |fiber| next(fiber)).last()
    }

    /// Like `find`, but gives its successor if it has one.
    pub fn find_or_successor(&self, key: FiberKey) -> Option<Fiber> {
        let own = self.table.row(key.id).filter(|it: &Fiber| it.birth() == key.birth)?;
        Some(self.successor(&own).unwrap_or(own)).filter(|it| !it.status.has_ended())
    }

    /// A record that is held.
    #[inline]
    pub fn get(&self, id: FiberId) -> Fiber {
        self.table.row(id).expect("the record is held")
    }

    /// The same for a moment, in which no fiber may be made or released.
    #[inline]
    pub fn peek(&self, id: FiberId) -> Ref<'_, Record> {
        self.table.get(id)
    }

    /// A fiber's neighbours in its group.
    #[inline]
    pub fn members(&self, id: FiberId) -> Ref<'_, Links<FiberId>> {
        Ref::map(self.peek(id), |record| &record.members)
    }

    /// The fiber, unless it has ended.
    #[inline]
    pub fn find(&self, key: FiberKey) -> Option<Fiber> {
        self.table.row(key.id).filter(|it| it.birth() == key.birth && !it.status.has_ended())
    }

    /// Counts a frame. If records are given back, gives the number that stay.
    pub fn age(&self) -> Option<usize> {
        self.table.age()
    }
}

/// Families.
impl Fibers {
    #[inline(always)]
    fn tree(&self, id: FiberId) -> Ref<'_, Tree<FiberId>> {
        Ref::map(self.peek(id), |record| &record.extras().family.tree)
    }

    #[inline]
    pub fn parent(&self, fiber: &Record) -> Option<Fiber> {
        fiber.parent().map(|id| self.get(id))
    }

    /// The parent of an arm.
    #[inline]
    pub fn caller(&self, fiber: &Record) -> Option<Fiber> {
        if fiber.is_arm() { self.parent(fiber) } else { None }
    }

    #[inline(always)]
    pub fn attach(&self, child: &Fiber, parent: &Fiber) {
        let tree = &parent.extras().family.tree;
        tree.adopt(parent.id(), child.id(), &child.extras().family.tree, |id| self.tree(id));
    }

    #[inline(always)]
    pub fn detach(&self, child: &Fiber, parent: &Fiber) {
        parent.extras().family.tree.disown(&child.extras().family.tree, |id| self.tree(id));
    }

    /// The children that were born after the sequence gave `since`, oldest first.
    #[inline]
    pub fn children_since(&self, fiber: &Record, since: u64) -> impl Iterator<Item = Fiber> {
        let get = |id: Option<FiberId>| Some(self.get(id?));
        let oldest = match get(fiber.first_child()) {
            Some(first) if first.birth() <= since => get(self.oldest_child_since(fiber, since)),
            first => first,
        };
        std::iter::successors(oldest, move |it| get(it.extras().family.tree.younger_sibling()))
    }

    /// It searches from the youngest, so older children cost nothing.
    fn oldest_child_since(&self, fiber: &Record, since: u64) -> Option<FiberId> {
        let youngest = fiber.extras().family.tree.last_child();
        std::iter::successors(youngest, |&id| self.tree(id).older_sibling())
            .take_while(|&id| self.peek(id).birth() > since)
            .last()
    }

    /// Visits a fiber and its descendants, parents first. Where `visit` returns
    /// false, that fiber's descendants are left out.
    #[inline]
    pub fn walk(&self, top: &Fiber, mut visit: impl FnMut(&Fiber) -> bool) {
        match top.first_child() {
            Some(_) => Tree::walk(top.id(), |id| self.tree(id), |id| visit(&self.get(id))),
            None => _ = visit(top),
        }
    }
}
