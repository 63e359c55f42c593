//! Index-based containers that never allocate once they are warm.

mod arena;
mod list;
mod roster;
mod tree;

pub(crate) use arena::Arena;
pub(crate) use list::{Links, List};
pub(crate) use roster::Roster;
pub(crate) use tree::Tree;

/// A position in an [`Arena`], a [`Roster`] or a timer wheel.
pub(crate) type Index = u32;
