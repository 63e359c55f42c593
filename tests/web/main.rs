//! What is particular to a page. `.ci/web` runs these, and natively there are none.
#![cfg(target_family = "wasm")]

#[path = "../child/mod.rs"]
mod child;
#[path = "../rig/mod.rs"]
mod rig;

mod faults;
mod host;
mod page;
mod recursion;
mod stacks;
mod unwinding;
