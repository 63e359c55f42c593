//! Adds the checks that stand between a mistake and a silently wrong run.
//!
//! A call that could suspend, in a place where no frame is saved, is followed
//! by a test that it did not.

use wasm_encoder::Instruction::*;

use super::registers::Registers;
use crate::transform::analysis::{CallGraph, Liveness, Reach};
use crate::transform::protocol::Fault;
use crate::transform::wasm::{Function, Node, code, replace_nodes};

/// `refuse_wait` is the check for a call that can suspend and is not a site.
pub fn insert(
    function: &mut Function,
    index: u32,
    calls: &CallGraph,
    live: &Liveness,
    refuse_wait: u32,
    registers: Registers,
) {
    replace_nodes(&mut function.body, &mut |node| {
        let Node::Call(call) = &node else { return vec![node] };
        match calls.reach(index, call.target) {
            Reach::Unexpected => code![node, Call(registers.refuse_wait_in_panic)],
            Reach::Suspends if !live.sites.contains(&call.number) => {
                code![node, Call(refuse_wait)]
            }
            Reach::Suspends | Reach::Never => vec![node],
        }
    });
}

/// A function that reports `fault` if the call before it has suspended.
pub fn refuse_wait(fault: Fault, registers: Registers) -> Function<'static> {
    let mut function = Function::new(Default::default());
    function.body = code![GlobalGet(registers.frame), registers.fail_if(fault, &mut function)];
    function
}
