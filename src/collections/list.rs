//! A doubly linked list whose links live in the items.
//!
//! Each method takes `links`, which finds an item's [`Links`] from its index.

use std::cell::Cell;

use super::Index;

/// An `Option<Index>` in four bytes.
struct Link(Cell<Index>);

impl Default for Link {
    fn default() -> Self {
        Self(Cell::new(Index::MAX))
    }
}

impl Link {
    #[inline]
    fn get(&self) -> Option<Index> {
        Some(self.0.get()).filter(|&index| index != Index::MAX)
    }

    #[inline]
    fn set(&self, index: Option<Index>) {
        self.0.set(index.unwrap_or(Index::MAX));
    }
}

/// An item's neighbours.
#[derive(Default)]
pub(crate) struct Links {
    prev: Link,
    next: Link,
}

impl Links {
    #[inline]
    pub fn prev(&self) -> Option<Index> {
        self.prev.get()
    }

    #[inline]
    pub fn next(&self) -> Option<Index> {
        self.next.get()
    }
}

/// The two ends of a list.
#[derive(Default)]
pub(crate) struct List {
    first: Link,
    last: Link,
}

impl List {
    #[inline]
    pub fn first(&self) -> Option<Index> {
        self.first.get()
    }

    #[inline]
    pub fn last(&self) -> Option<Index> {
        self.last.get()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    #[inline]
    pub fn push<'a>(&self, item: Index, links: impl Fn(Index) -> &'a Links) {
        let own = links(item);
        own.prev.set(self.last());
        own.next.set(None);
        self.last().map_or(&self.first, |last| &links(last).next).set(Some(item));
        self.last.set(Some(item));
    }

    #[inline]
    pub fn remove<'a>(&self, item: Index, links: impl Fn(Index) -> &'a Links) {
        let own = links(item);
        let (prev, next) = (own.prev(), own.next());
        prev.map_or(&self.first, |prev| &links(prev).next).set(next);
        next.map_or(&self.last, |next| &links(next).prev).set(prev);
    }

    /// The items, first to last. The one just returned may be removed.
    pub fn iter<'a>(&self, links: impl Fn(Index) -> &'a Links) -> impl Iterator<Item = Index> {
        std::iter::successors(self.first(), move |&item| links(item).next())
    }
}
