//! The cross-thread code, through the public API, in every order that loom finds.
//!
//! `.ci/loom` runs these. It builds Sinew with loom's locks, atomics and
//! thread-locals, and with a queue under a lock in place of the channel. `Arc`
//! stays the standard one, since loom's has no `Weak`, so a model sees the order
//! of last drops only through the locks around them.
//!
//! Each model races, joins its threads, and then ticks once. A wake-up that was
//! lost leaves its fiber unfinished after that tick.
#![cfg(sinew_loom)]

mod events;
mod futures;
mod model;
mod shutdown;
mod spawner;
mod tasks;
