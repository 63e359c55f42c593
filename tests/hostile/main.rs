//! Safe code that does its worst. Each case has a defined result or a clear
//! message, and never hangs or touches freed memory.
//!
//! Borrowed data lives on the heap where it can, so that a memory checker sees
//! a late use of it.
#![forbid(unsafe_code)]

#[path = "../child/mod.rs"]
mod child;
#[path = "../rig/mod.rs"]
mod rig;

mod borrowing;
mod catching;
mod endings;
mod leaks;
mod meddling;
mod nesting;
mod panicking;
mod probes;
mod props;
mod strangers;
mod unwinding;
mod wrong_stack;
