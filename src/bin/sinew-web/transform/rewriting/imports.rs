//! Watches a fiber's calls to JavaScript.
//!
//! Rust takes an import not to unwind, so an exception from one would skip
//! destructors and leave the fiber half dead. And a wait in a callback has
//! JavaScript's frames between it and its fiber. A wrapper notices both.

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;
use wasmparser::Import;

use super::enter::Encoding;
use super::registers::{IN_HOST, Registers};
use crate::transform::protocol::Fault;
use crate::transform::wasm::{Construct, Function, Module, Signature, code};

/// Some imports are only marks that wasm-bindgen looks for and removes.
pub fn needs_wrapper(import: &Import) -> bool {
    !import.name.starts_with("__wbindgen_describe")
        && import.module != "__wbindgen_externref_xform__"
}

pub fn wrapper(
    import: u32,
    signature: &Signature,
    module: &Module,
    registers: Registers,
    encoding: Encoding,
) -> Function<'static> {
    let mut function = Function::new(signature.clone());
    let current = registers.current;
    let fiber = function.new_local(ValType::I32);
    let call = || {
        let arguments = (0..signature.params.len() as u32).map(|param| LocalGet(param).into());
        arguments.chain(code![Call(import)]).collect::<Vec<_>>()
    };
    let in_host = || code![LocalGet(fiber), I32Const(IN_HOST), I32Or];

    // If `current` has changed, a callback trapped and JavaScript hid that.
    let mut watched = call();
    watched.extend(in_host());
    let trap = Construct::when(function.new_label(), code![Unreachable]);
    watched.extend(code![GlobalGet(current), I32Ne, trap]);
    watched.extend(code![LocalGet(fiber), GlobalSet(current), Return]);

    // Rust's panics have the module's first tag.
    let (panicked, thrown) = (function.new_label(), function.new_label());
    let mut caught = if module.tag_types.is_empty() {
        code![encoding.catching(&mut function, &[(None, thrown)], watched)]
    } else {
        let targets = [(Some(0), panicked), (None, thrown)];
        let watched = code![encoding.catching(&mut function, &targets, watched), Unreachable];
        code![Construct::block(panicked, module.payload(0), watched)]
    };
    caught.extend(registers.fail(Fault::PanicInCallback));
    let mut on_fiber = in_host();
    on_fiber.extend(code![GlobalSet(current), Construct::block(thrown, &[], caught)]);
    on_fiber.extend(registers.fail(Fault::ForeignException));

    let on_fiber = Construct::when(function.new_label(), on_fiber);
    function.body = code![GlobalGet(current), LocalTee(fiber), on_fiber];
    function.body.extend(call());
    // No fiber ran before the call. If one seems to now, it trapped and JavaScript hid that.
    function.body.push(Call(registers.abandon_fibers).into());
    function
}
