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
//! | [`checks`] | the calls at which a suspension must stop |
//! | [`stacks`] | room in linear memory, for the locals whose address is taken |
//! | [`sites`] | a way to jump from a function's start to each call |
//! | [`frames`] | saving and restoring locals |
//! | [`catches`] | restoring the registers after a caught panic |
//! | [`recursion`] | suspending a fiber for a moment, before the engine's own stack is full |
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
use wasm_encoder::ValType;

use super::analysis::{CallGraph, Liveness, Prologue, Reach, liveness, prologue};
use super::protocol::Fault;
use super::wasm::{Additions, Call, Function, Module};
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
    let prologue = prologue(function);
    let has_strange_prologue = matches!(prologue, Prologue::UnderThePointer | Prologue::Unknown);
    let passes = |call: &Call| calls.reach(index, call.target) == Reach::Passes;
    let find_sites = |function: &Function| {
        let may_have_sites = calls.waits(index) || calls.is_on_a_circle(index);
        if may_have_sites { liveness(function, passes) } else { Liveness::default() }
    };
    let mut live = find_sites(function);
    let mut fault = if calls.is_barrier(index) { Fault::WaitInPanic } else { Fault::WaitInCleanup };
    if !live.sites.is_empty() && has_strange_prologue {
        ensure!(
            !calls.waits_directly(index),
            "a wait can pass through it, and it uses `alloca` or moves the stack pointer in some \
             other way of its own; give it a fixed array or the heap instead"
        );
        // Most likely no wait ever comes this way, so it only gets checks.
        live = Liveness::default();
        fault = Fault::WaitUnderAlloca;
    }
    // A reference cannot be saved, and a function that only recurses is not refused for that.
    let has_reference =
        function.locals.iter().any(|ty| ty.is_reference() && *ty != ValType::EXNREF);
    if has_reference && !calls.waits(index) {
        live = Liveness::default();
    }

    let engine_frame = calls.engine_frame(index);
    if engine_frame.is_some_and(|frame| frame.closes_a_circle) {
        if calls.is_on_a_circle(index) && !has_strange_prologue && !has_reference {
            recursion::spill_when_deep(function, registers);
            live = find_sites(function);
        } else {
            recursion::stop_when_too_deep(function, registers);
        }
    }
    let needs_check = |call: &Call| {
        calls.reach(index, call.target) != Reach::Never && !live.sites.contains(&call.number)
    };
    checks::insert(function, needs_check, fault, runtime, additions);
    runtime.inline_intrinsics(function, module);
    let other_stack = if live.sites.is_empty() {
        stacks::keep_on_main_stack(function, prologue, registers);
        registers.fiber_stack
    } else {
        stacks::move_to_fiber_stack(function, prologue, registers);
        let layout = sites::open(function, module, live, runtime, additions);
        let number = runtime.add_resumable(index, calls.waits_directly(index));
        frames::add(function, number, layout, registers)?;
        registers.main_stack
    };
    catches::restore_after_catching(function, [other_stack.pointer, registers.engine_stack]);
    if let Some(frame) = engine_frame {
        recursion::count(function, frame.bytes as i32, registers);
    }
    Ok(())
}
