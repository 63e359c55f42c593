//! A snapshot's tree, for a user interface.

use std::fmt;

use super::{Item, Snapshot};
use crate::scheduler::Group;

/// A group or a fiber in a [`Snapshot`]'s tree. It prints as its line there.
#[derive(Clone, Copy)]
pub struct SnapshotRow<'a> {
    snapshot: &'a Snapshot,
    index: usize,
    depth: usize,
}

impl Snapshot {
    /// Every line of the tree, in order, with none folded into another.
    pub fn rows(&self) -> impl Iterator<Item = SnapshotRow<'_>> {
        let mut next = vec![(0, 0)];
        std::iter::from_fn(move || {
            let (index, depth) = next.pop()?;
            next.extend(self.rows[index].children.iter().rev().map(|&child| (child, depth + 1)));
            Some(SnapshotRow { snapshot: self, index, depth })
        })
    }
}

impl<'a> SnapshotRow<'a> {
    /// How many rows it is inside.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The group, if the row is one.
    pub fn group(&self) -> Option<&'a Group> {
        match &self.snapshot.rows[self.index].item {
            Item::Group(group) => group.handle.as_ref(),
            Item::Fiber(_) => None,
        }
    }
}

impl fmt::Display for SnapshotRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.snapshot.write_line(f, &[self.index])
    }
}

impl fmt::Debug for SnapshotRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
