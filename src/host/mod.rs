//! What Sinew asks of the system around it: a clock, a place for messages, and
//! somewhere to run background jobs.

#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
#[cfg_attr(target_family = "wasm", path = "web.rs")]
mod platform;
#[cfg(not(target_family = "wasm"))]
mod threads;
mod unfinished;
mod workers;

pub(crate) use platform::{Instant, print, print_fatal, print_panic, tick_never_returned};
pub(crate) use workers::Workers;

/// A background job.
pub(crate) type Work = Box<dyn FnOnce() + Send>;
