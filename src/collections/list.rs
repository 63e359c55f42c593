//! A doubly linked list whose links live in the items.
//!
//! A method that takes `links` uses it to find an item's [`Links`] from its id.

use std::cell::Cell;
use std::ops::Deref;

use super::Id;

/// An item's neighbours.
#[derive(Default)]
pub(crate) struct Links<I: Id> {
    previous: Cell<Option<I>>,
    next: Cell<Option<I>>,
}

impl<I: Id> Links<I> {
    #[inline]
    pub fn previous(&self) -> Option<I> {
        self.previous.get()
    }

    #[inline]
    pub fn next(&self) -> Option<I> {
        self.next.get()
    }
}

impl<I: Id> AsRef<Self> for Links<I> {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// The two ends of a list.
#[derive(Default)]
pub(crate) struct List<I: Id> {
    first: Cell<Option<I>>,
    last: Cell<Option<I>>,
}

impl<I: Id> List<I> {
    #[inline]
    pub fn first(&self) -> Option<I> {
        self.first.get()
    }

    #[inline]
    pub fn last(&self) -> Option<I> {
        self.last.get()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    /// `own` are the item's links.
    #[inline]
    pub fn push<L>(&self, item: I, own: &Links<I>, links: impl Fn(I) -> L)
    where
        L: Deref<Target: AsRef<Links<I>>>,
    {
        let last = self.last.replace(Some(item));
        own.previous.set(last);
        own.next.set(None);
        match last {
            Some(last) => links(last).as_ref().next.set(Some(item)),
            None => self.first.set(Some(item)),
        }
    }

    /// Adds an item just before `next`, which is in the list.
    #[cfg(feature = "save")]
    pub fn insert_before<L>(&self, next: I, item: I, links: impl Fn(I) -> L)
    where
        L: Deref<Target: AsRef<Links<I>>>,
    {
        let previous = links(next).as_ref().previous.replace(Some(item));
        links(item).as_ref().previous.set(previous);
        links(item).as_ref().next.set(Some(next));
        match previous {
            Some(previous) => links(previous).as_ref().next.set(Some(item)),
            None => self.first.set(Some(item)),
        }
    }

    /// Removes the item whose links are `own`.
    #[inline]
    pub fn remove<L>(&self, own: &Links<I>, links: impl Fn(I) -> L)
    where
        L: Deref<Target: AsRef<Links<I>>>,
    {
        let previous = own.previous();
        let next = own.next();
        match previous {
            Some(previous) => links(previous).as_ref().next.set(next),
            None => self.first.set(next),
        }
        match next {
            Some(next) => links(next).as_ref().previous.set(previous),
            None => self.last.set(previous),
        }
    }
}
