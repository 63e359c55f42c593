//! What Sinew asks of the system around it: a clock, a place for messages, and
//! somewhere to run background jobs.

#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
#[cfg_attr(target_family = "wasm", path = "web.rs")]
mod platform;

pub(crate) use platform::{Instant, Pool, print, print_fatal, print_panic, tick_never_returned};

/// A background job.
pub(crate) type Work = Box<dyn FnOnce() + Send>;
