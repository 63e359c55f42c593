//! Puts a module in order when JavaScript calls it after a trap.
//!
//! No handler catches a trap, or the engine's own stack overflow. One in a fiber
//! leaves the registers as that fiber had them, and perhaps a frame half resumed.

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;
use wasmparser::Export;

use super::registers::{IN_HOST, Registers};
use crate::transform::wasm::{Construct, Function, STACK_POINTER, Signature, code};

/// wasm-bindgen interprets some of the toolchain's own exports, and expects them as they were.
pub fn needs_wrapper(export: &Export) -> bool {
    !export.name.starts_with("__")
}

pub fn wrapper(export: u32, signature: &Signature, registers: Registers) -> Function<'static> {
    let Registers { frame, current, thrown, .. } = registers;
    let mut function = Function::new(signature.clone());

    // A fiber that is alive lets JavaScript run only from inside an import.
    let mut body = code![GlobalGet(current), I32Const(0), I32Ne];
    body.extend(code![GlobalGet(current), I32Const(IN_HOST), I32And, I32Eqz, I32And]);
    body.push(Construct::when(function.new_label(), registers.abandon_fibers()).into());
    body.extend(code![I32Const(0), GlobalSet(frame), I32Const(0), GlobalSet(thrown)]);

    // The export may return with the pointer in another segment, and its caller may add to that.
    let pointer = function.new_local(ValType::I32);
    body.extend(code![GlobalGet(STACK_POINTER), LocalSet(pointer)]);
    body.extend((0..signature.params.len() as u32).map(|param| LocalGet(param).into()));
    body.extend(code![Call(export), LocalGet(pointer), GlobalSet(STACK_POINTER)]);
    function.body = body;
    function
}
