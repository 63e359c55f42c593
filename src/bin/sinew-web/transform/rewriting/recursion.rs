//! Counts what recursion takes from the engine's own stack.
//!
//! That stack is small, nothing can catch its overflow, and the browser's error names no fiber.
//! wasm cannot see it either. So a function on a circle of calls adds an estimate of its frame
//! to a count while it runs, and the fiber is stopped before the engine would stop it.

use wasm_encoder::Instruction::*;

use super::registers::Registers;
use crate::transform::protocol::Fault;
use crate::transform::wasm::{Branch, Construct, Function, Label, Node, code, replace_nodes};

pub fn count(function: &mut Function, bytes: i32, registers: Registers) {
    let count = registers.engine_stack;
    let add = |bytes| code![GlobalGet(count), I32Const(bytes), I32Add, GlobalSet(count)];

    let mut body = std::mem::take(&mut function.body);
    replace_nodes(&mut body, &mut |node| match node {
        Node::Plain(Return) => code![Branch::Always(Label::FUNCTION)],
        Node::Plain(ReturnCall(_) | ReturnCallIndirect { .. }) => {
            add(-bytes).into_iter().chain([node]).collect()
        }
        node => vec![node],
    });
    let overflow = registers.fail_if(Fault::DeepRecursion, function);
    function.body = add(bytes);
    function.body.extend(code![GlobalGet(count), I32Const(0), I32LtS, overflow]);
    function.body.push(Construct::block(Label::FUNCTION, &function.signature.results, body).into());
    function.body.extend(add(-bytes));
}
