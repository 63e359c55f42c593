//! What runs natively inside other crates' code runs on the web too.

#[path = "../../rig/mod.rs"]
mod rig;

mod allocator;
mod stacks;
mod waits;
