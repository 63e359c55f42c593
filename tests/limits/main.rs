//! Sinew at its limits: stacks that overflow, resources that run out, absurd
//! numbers and long runs.
#![allow(unsafe_code, reason = "these tests count allocations, catch signals and map memory")]

#[path = "../child/mod.rs"]
mod child;
#[path = "../held/mod.rs"]
mod held;
#[path = "../rig/mod.rs"]
mod rig;

mod callbacks;
mod clocks;
#[cfg(all(windows, target_arch = "x86_64"))]
mod crash_reporter;
mod crowds;
#[cfg(target_os = "linux")]
mod exhaustion;
#[cfg(unix)]
mod faults;
mod flat;
mod overflow;
mod pool;
mod sizes;

use std::hint::black_box;
use std::mem::MaybeUninit;

use sinew::{Error, Failure};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// Recurses until it has covered `bytes` of stack.
fn use_stack(bytes: usize) {
    const IS_WEB: bool = cfg!(target_family = "wasm");
    const FRAME: usize = 256;

    fn descend(from: usize, bytes: usize) {
        let frame = MaybeUninit::<[u8; FRAME]>::uninit();
        // On the web a leaf has another stack than a recursion, which goes on in segments.
        let here = if IS_WEB { frame.as_ptr().addr() } else { stack_address() };
        let step = from.checked_sub(here).filter(|&step| step < 4 * FRAME).unwrap_or(FRAME);
        // There the limit is exact, so the last frame must fit too.
        if bytes > step + if IS_WEB { 2 * FRAME } else { 0 } {
            descend(here, bytes - step);
        }
        black_box(&frame);
    }
    descend(stack_address(), bytes);
}

/// An address just below the caller's frame.
#[inline(never)]
fn stack_address() -> usize {
    let local = 0u8;
    black_box(&raw const local).addr()
}

/// The text of a failure that must be an [`Error::Limit`].
#[track_caller]
fn limit_text(failure: &Failure) -> &str {
    let Error::Limit(text) = failure.error() else { panic!("not a limit: {failure}") };
    text
}
