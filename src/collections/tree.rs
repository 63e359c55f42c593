//! A tree whose links live in the items. Nothing here recurses.
//!
//! Each function takes `tree`, which finds an item's [`Tree`] from its index.

use std::cell::Cell;

use super::{Index, Links, List};

/// An item's place in a tree. Children are listed oldest first.
#[derive(Default)]
pub(crate) struct Tree {
    parent: Cell<Option<Index>>,
    pub siblings: Links,
    pub children: List,
}

impl Tree {
    #[inline]
    pub fn parent(&self) -> Option<Index> {
        self.parent.get()
    }

    pub fn attach<'a>(child: Index, parent: Index, tree: impl Fn(Index) -> &'a Tree) {
        tree(child).parent.set(Some(parent));
        tree(parent).children.push(child, |item| &tree(item).siblings);
    }

    #[inline]
    pub fn detach<'a>(child: Index, tree: impl Fn(Index) -> &'a Tree) {
        if let Some(parent) = tree(child).parent.take() {
            tree(parent).children.remove(child, |item| &tree(item).siblings);
        }
    }

    /// Visits `root` and its descendants, parents first. Where `visit` returns
    /// false, the item's descendants are left out.
    #[inline]
    pub fn walk<'a>(
        root: Index,
        tree: impl Fn(Index) -> &'a Tree,
        mut visit: impl FnMut(Index) -> bool,
    ) {
        let mut next = Some(root);
        while let Some(item) = next {
            let child = visit(item).then(|| tree(item).children.first()).flatten();
            next = child.or_else(|| {
                std::iter::successors(Some(item), |&item| tree(item).parent())
                    .take_while(|&item| item != root)
                    .find_map(|item| tree(item).siblings.next())
            });
        }
    }
}
