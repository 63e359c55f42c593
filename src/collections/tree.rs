//! A tree whose links live in the items. Nothing here recurses.
//!
//! A function that takes `tree` uses it to find an item's [`Tree`] from its id.

use std::cell::Cell;
use std::ops::Deref;

use super::{Id, Links, List};

/// An item's place in a tree. Children are listed oldest first.
#[derive(Default)]
pub(crate) struct Tree<I: Id> {
    parent: Cell<Option<I>>,
    siblings: Links<I>,
    children: List<I>,
}

impl<I: Id> AsRef<Links<I>> for Tree<I> {
    fn as_ref(&self) -> &Links<I> {
        &self.siblings
    }
}

impl<I: Id> Tree<I> {
    #[inline]
    pub fn parent(&self) -> Option<I> {
        self.parent.get()
    }

    #[inline]
    pub fn first_child(&self) -> Option<I> {
        self.children.first()
    }

    pub fn last_child(&self) -> Option<I> {
        self.children.last()
    }

    pub fn older_sibling(&self) -> Option<I> {
        self.siblings.previous()
    }

    pub fn younger_sibling(&self) -> Option<I> {
        self.siblings.next()
    }

    #[inline]
    pub fn attach<T: Deref<Target = Self>>(child: I, parent: I, tree: impl Fn(I) -> T) {
        tree(parent).adopt(parent, child, &tree(child), &tree);
    }

    /// The same for a caller that holds both items. `id` is this one's.
    #[inline(always)]
    pub fn adopt<T>(&self, id: I, child_id: I, child: &Self, tree: impl Fn(I) -> T)
    where
        T: Deref<Target = Self>,
    {
        child.parent.set(Some(id));
        self.children.push(child_id, &child.siblings, tree);
    }

    #[inline]
    pub fn detach<T: Deref<Target = Self>>(&self, tree: impl Fn(I) -> T) {
        if let Some(parent) = self.parent() {
            tree(parent).disown(self, &tree);
        }
    }

    /// The same for a caller that holds the parent.
    #[inline(always)]
    pub fn disown<T: Deref<Target = Self>>(&self, child: &Self, tree: impl Fn(I) -> T) {
        child.parent.set(None);
        self.children.remove(&child.siblings, tree);
    }

    /// Visits `root` and its descendants, parents first. Where `visit` returns
    /// false, the item's descendants are left out.
    pub fn walk<T: Deref<Target = Self>>(
        root: I,
        tree: impl Fn(I) -> T,
        mut visit: impl FnMut(I) -> bool,
    ) {
        let mut next = Some(root);
        while let Some(mut item) = next {
            next = if visit(item) { tree(item).first_child() } else { None };
            while next.is_none() && item != root {
                next = tree(item).younger_sibling();
                item = tree(item).parent().expect("it is under the root");
            }
        }
    }
}
