//! The public controls, which the crate root exports as `stacks`.

use std::sync::atomic::Ordering::Relaxed;

use super::{pool, report};
use crate::error::Error;

/// The size of a fiber's stack unless it asks for another.
///
/// | System | Size | With debug assertions |
/// |---|--:|--:|
/// | 64-bit | 1 MiB, as a main thread has on Windows | 2 MiB |
/// | 32-bit | 256 KiB | 512 KiB |
/// | the web | 1 MiB | 2 MiB |
///
/// Natively that is address space, and only the pages that the fiber touches take
/// memory. On the web a stack begins at under a kilobyte, and this is how far it may grow.
pub const DEFAULT_SIZE: usize = {
    let has_room = cfg!(any(target_pointer_width = "64", target_family = "wasm"));
    let optimised = if has_room { 1024 * 1024 } else { 256 * 1024 };
    if cfg!(debug_assertions) { 2 * optimised } else { optimised }
};

/// Makes `count` stacks of `size` bytes ready on this thread, so that spawning
/// that many fibers makes no system call.
///
/// The pool keeps that many idle stacks of this size until the next call, or
/// until [`trim`].
///
/// ```
/// use sinew::stacks;
///
/// stacks::warm(500, stacks::DEFAULT_SIZE)?;
/// # Ok::<(), sinew::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Limit`] if the system has no room. The stacks made so far stay in
/// the pool.
pub fn warm(count: usize, size: usize) -> Result<(), Error> {
    pool::warm(count, size)
}

/// Gives this thread's idle stacks back to the system now.
///
/// A ticking [`Scheduler`](crate::Scheduler) does so by itself, a few stacks a
/// frame, once they have been idle for 300 to 600 frames.
pub fn trim() {
    pool::trim();
}

/// Guards all new stacks of this process with `mprotect`.
///
/// Sinew otherwise uses Linux's guard regions (6.13 and later) once it has seen
/// one fault. With `mprotect` each stack takes two mappings, so
/// `vm.max_map_count` limits a process to about 30,000 fibers; Sinew leaves
/// 4,096 mappings to the rest of the game. Other systems have one kind of guard,
/// and there this call changes nothing.
pub fn force_mprotect() {
    #[cfg(unix)]
    super::sys::FORCE_MPROTECT.store(true, Relaxed);
}

/// Leaves stack overflows to the game's own crash handler.
///
/// By default Sinew installs a fault handler along with the first stack. It
/// names the fiber that overflowed, aborts, and passes every other fault to the
/// handler that was there before. Call this before the first fiber and nothing
/// is installed; call it later and the handler passes on overflows too.
///
/// The handler is never removed, so a dynamic library that has installed it stays
/// in memory until the process ends.
pub fn disable_overflow_report() {
    report::ENABLED.store(false, Relaxed);
}
