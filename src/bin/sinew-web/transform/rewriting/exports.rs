//! Puts a module in order when JavaScript calls it after a trap.
//!
//! No handler catches a trap, or the engine's own stack overflow. One in a fiber
//! leaves the registers as that fiber had them, and perhaps a frame half resumed.

use std::collections::BTreeSet;

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;
use wasmparser::Export;

use super::registers::{IN_HOST, Registers};
use crate::transform::wasm::{
    Construct, Function, Module, SERVICE_PREFIX, STACK_POINTER, Signature, code,
};

/// How the names begin of the exports that are no way in for a page. wasm-bindgen interprets some,
/// and calls the others from imports that it adds later, when a fiber that is alive would look dead.
const HELPERS: [&str; 3] = ["__wbindgen_", "__externref_", SERVICE_PREFIX];

pub fn needs_wrapper(export: &Export) -> bool {
    export.name == "__wbindgen_destroy_closure"
        || !HELPERS.iter().any(|prefix| export.name.starts_with(prefix))
}

/// The functions in the table that wasm-bindgen will export, for JavaScript to call a `Closure` by.
pub fn closures(module: &Module) -> BTreeSet<u32> {
    let is_closure = |function: &u32| {
        let name = module.readable_name(*function);
        let path = name.split("::<").next().unwrap_or_default();
        path.starts_with("wasm_bindgen::convert::closures::") && path.contains("::invoke")
    };
    module.in_table.iter().copied().filter(is_closure).collect()
}

pub fn wrapper(export: u32, signature: &Signature, registers: Registers) -> Function<'static> {
    let Registers { frame, current, thrown, .. } = registers;
    let mut function = Function::new(signature.clone());

    // A fiber that is alive lets JavaScript run only from inside an import.
    let abandon = Construct::when(function.new_label(), code![Call(registers.abandon_fibers)]);
    let mut body = code![GlobalGet(current), I32Const(IN_HOST), I32And, I32Eqz, abandon];
    body.extend(code![I32Const(0), GlobalSet(frame), I32Const(0), GlobalSet(thrown)]);

    // The export may return with the pointer in another segment, and its caller may add to that.
    let pointer = function.new_local(ValType::I32);
    body.extend(code![GlobalGet(STACK_POINTER), LocalSet(pointer)]);
    body.extend((0..signature.params.len() as u32).map(|param| LocalGet(param).into()));
    body.extend(code![Call(export), LocalGet(pointer), GlobalSet(STACK_POINTER)]);
    function.body = body;
    function
}
