//! Guarded stacks, and the pool that keeps them warm.
//!
//! ```text
//!  limit        floor                                top   end
//!    |  guard    |      <- frames grow this way       |     |
//!                                                     stagger
//! ```
//!
//! Every stack has a guard. A stack goes back to the pool only when its owner
//! drops it, and the owner is a coroutine that unwinds first; so a stack that
//! was leaked is never reused or unmapped.

pub(crate) mod controls;
mod cpu;
#[cfg(all(windows, target_arch = "x86_64"))]
mod crash;
mod pool;
mod report;
mod slot;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(target_family = "wasm", path = "web/mod.rs")]
mod sys;

pub(crate) use cpu::{prefetch, prefetch_value, stack_pointer};
#[cfg(all(windows, target_arch = "x86_64"))]
pub(crate) use crash::at_root;
#[cfg(feature = "save")]
pub(crate) use pool::prefetch_pool;
pub(crate) use pool::{MIN_SIZE, Stack, age_pool, pooled};
pub(crate) use slot::Bounds;
#[cfg(target_family = "wasm")]
pub(crate) use sys::{Chain, Place, Refusal, Segment, Supply, report_overflow};

/// Runs a fiber's whole body. Only Windows needs a frame of its own there.
#[cfg(not(all(windows, target_arch = "x86_64")))]
#[inline(always)]
pub(crate) fn at_root<T>(body: impl FnOnce() -> T) -> T {
    body()
}
