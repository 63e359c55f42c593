//! Containers whose items are named by ids. None allocates once it is warm.

mod id;
mod list;
mod prune;
mod slab;
mod table;
mod tree;

pub(crate) use id::{Id, define_id};
pub(crate) use list::{Links, List};
pub(crate) use prune::{prune_if_full, push_and_prune};
pub(crate) use slab::{OrderedSlab, Slab};
pub(crate) use table::{Row, Table};
pub(crate) use tree::Tree;
