//! Stops a suspension at a call where no frame is saved.
//!
//! A spill is finished there, out of the caller's sight. A wait is a mistake, and
//! without the check it would be a silently wrong run.

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType;

use super::registers::Registers;
use super::runtime::Runtime;
use crate::transform::protocol::Fault;
use crate::transform::wasm::{
    self, Additions, Construct, Function, Node, Signature, code, replace_nodes,
};

/// Puts a check after each call that `needs_check`. `fault` is what it makes of a wait.
pub fn insert(
    function: &mut Function,
    needs_check: impl Fn(&wasm::Call) -> bool,
    fault: Fault,
    runtime: &mut Runtime,
    additions: &mut Additions,
) {
    replace_nodes(&mut function.body, &mut |node| match &node {
        Node::Call(call) if needs_check(call) => {
            let check = runtime.check(fault, &call.signature.results, additions);
            code![node, Call(check)]
        }
        _ => vec![node],
    });
}

/// A function that takes what a call has given, and gives what the call really comes to.
pub fn check(
    fault: Fault,
    results: &[ValType],
    take_outcome: u32,
    registers: Registers,
) -> Function<'static> {
    let mut function = Function::new(Signature::new(results, results));
    let finish = code![I32Const(fault as i32), Call(registers.finish), Call(take_outcome), Return];
    let finish = Construct::when(function.new_label(), finish);
    function.body = code![GlobalGet(registers.frame), finish];
    function.body.extend((0..results.len() as u32).map(|param| LocalGet(param).into()));
    function
}
