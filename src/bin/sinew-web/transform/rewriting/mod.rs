//! Rewrites functions so that they can stop at a call, and go on from there.
//!
//! To suspend, each function on the fiber's call stack writes its live locals
//! to a *frame* and returns, innermost first. To resume, only the innermost is
//! called again. Its caller is called when it returns, and so on outwards. So a
//! fiber that waits in a loop pays the same at any depth.
//!
//! ```text
//!  bottom           saved_end    limit            stack_pointer        top
//!    | root | patrol |  red zone  |   free   | walk_to | Rust's locals | Context |
//!    └ outer frames ─┘                        innermost frame
//!
//!  a frame:  | site | locals ... | function | size |
//! ```
//!
//! One global, `frame`, steers all of it. If it is not zero when a function
//! starts, it is the frame to resume. If it is not zero after a call, the callee
//! has suspended, and it is the address under which to write the next frame.
//!
//! | Part | Its job |
//! |---|---|
//! | [`checks`] | stack overflows, and suspensions where none can pass |
//! | [`sites`] | a way to jump from a function's start to each call |
//! | [`frames`] | saving and restoring locals |
//! | [`runtime`], [`enter`], [`imports`], [`exports`] | the functions that are added to the module |

mod checks;
mod enter;
mod exports;
mod frames;
mod imports;
mod registers;
mod runtime;
mod sites;

use anyhow::Result;

use super::analysis::{CallGraph, Liveness, Reach, liveness};
use super::wasm::{Additions, Function, Module};
pub use runtime::Runtime;

/// Rewrites the function that has this `index` in `module`.
pub fn rewrite(
    function: &mut Function,
    index: u32,
    module: &Module,
    calls: &CallGraph,
    runtime: &mut Runtime,
    additions: &mut Additions,
) -> Result<()> {
    let live = match calls.suspends(index) {
        true => liveness(function, |call| calls.reach(index, call.target) == Reach::Suspends),
        false => Liveness::default(),
    };
    checks::insert(function, index, module, calls, &live, runtime.registers());
    if !live.sites.is_empty() {
        let layout = sites::open(function, module, live, runtime, additions);
        let number = runtime.add_resumable(index);
        frames::add(function, number, layout, runtime.registers())?;
    }
    Ok(())
}
