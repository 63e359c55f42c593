//! The hostile cases that an optimiser could break, in a binary that is quick to build optimised.
//! `cargo test` leaves it out, since `hostile` has the same cases.
#![allow(dead_code, reason = "it uses a part of each module")]

#[path = "child/mod.rs"]
mod child;
#[path = "hostile/endings.rs"]
mod endings;
#[path = "hostile/props.rs"]
mod props;
#[path = "rig/mod.rs"]
mod rig;
