//! Reading and writing wasm. Nothing here knows how a fiber is suspended.
//!
//! ```text
//!  bytes ─► Module ───────────────────────────────┐
//!           Body ─► read ─► Function ─► encode ─► assemble ─► bytes
//!                           (a tree)   Additions ─┘
//! ```

mod additions;
mod assemble;
mod encode;
mod module;
mod read;
mod tree;

pub use additions::Additions;
pub use assemble::{assemble, strip_names};
pub use encode::encode;
pub use module::{
    FEATURES, Intrinsic, Module, Renumbering, SERVICE_PREFIX, STACK_POINTER, Services,
    has_delegates, imports_intrinsics,
};
pub use read::Body;
pub(crate) use tree::code;
pub use tree::{
    Branch, Call, Catch, Construct, Function, Handler, Kind, Label, Node, Signature, Target,
    replace_nodes, zero,
};
