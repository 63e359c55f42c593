//! Rewrites functions so that they can stop at a call, and go on from there.
//!
//! To suspend, each function on the fiber's call stack writes its live locals
//! to a *frame* and returns, innermost first. To resume, only the innermost is
//! called again. Its caller is called when it returns, and so on outwards. So a
//! fiber that waits in a loop pays the same at any depth.
//!
//! ```text
//!  frames_start   outer_frames_end            frames_end
//!    | root | patrol |       free       | walk_to |
//!    └ outer frames ─┘                 innermost frame
//!
//!  a frame:  | site | locals ... | function | size |
//! ```
//!
//! One global, `frame`, steers all of it. If it is not zero when a function starts,
//! it is the frame to resume, and stays so until the function is back at its call.
//! If it is not zero after a call, the callee has suspended, and it is the address
//! under which to write the next frame.
//!
//! | Part | Its job |
//! |---|---|
//! | [`checks`] | suspensions where none can pass |
//! | [`stacks`] | room in linear memory, for the locals whose address is taken |
//! | [`sites`] | a way to jump from a function's start to each call |
//! | [`frames`] | saving and restoring locals |
//! | [`catches`] | restoring the registers after a caught panic |
//! | [`recursion`] | stopping a fiber before the engine's own stack is full |
//! | [`runtime`], [`enter`], [`imports`], [`exports`] | the functions that are added to the module |

mod catches;
mod checks;
mod enter;
mod exports;
mod frames;
mod imports;
mod recursion;
mod registers;
mod runtime;
mod sites;
mod stacks;

use anyhow::{Result, ensure};

use super::analysis::{CallGraph, Liveness, Prologue, Reach, liveness, prologue};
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
    let registers = runtime.registers();
    let mut live = if calls.suspends(index) {
        liveness(function, |call| calls.reach(index, call.target) == Reach::Suspends)
    } else {
        Liveness::default()
    };
    let prologue = prologue(function);
    let mut refuse_wait = registers.refuse_wait_in_cleanup;
    if !live.sites.is_empty() && matches!(prologue, Prologue::UnderThePointer | Prologue::Unknown) {
        ensure!(
            !calls.suspends_directly(index),
            "a wait can pass through it, and it uses `alloca` or moves the stack pointer in some \
             other way of its own; give it a fixed array or the heap instead"
        );
        // Most likely no wait ever comes this way, so it only gets checks.
        live = Liveness::default();
        refuse_wait = registers.refuse_wait_under_alloca;
    }
    checks::insert(function, index, calls, &live, refuse_wait, registers);
    runtime.inline_intrinsics(function, module);
    let other_stack = if live.sites.is_empty() {
        stacks::keep_on_main_stack(function, prologue, registers);
        registers.fiber_stack
    } else {
        stacks::move_to_fiber_stack(function, prologue, registers);
        let layout = sites::open(function, module, live, runtime, additions);
        let number = runtime.add_resumable(index);
        frames::add(function, number, layout, registers)?;
        registers.main_stack
    };
    catches::restore_after_catching(function, [other_stack.pointer, registers.engine_stack]);
    if let Some(bytes) = calls.engine_frame(index) {
        recursion::count(function, bytes as i32, registers);
    }
    Ok(())
}
