//! Adds the checks that stand between a mistake and a silently wrong run.
//!
//! Linear memory has no guard pages, so each function that lowers the stack
//! pointer compares it with the limit. And a call that could suspend, in a place
//! where no frame is saved, is followed by a test that it did not.

use wasm_encoder::Instruction::*;

use super::registers::Registers;
use crate::transform::analysis::{CallGraph, Liveness, Reach};
use crate::transform::protocol::Fault;
use crate::transform::wasm::{
    self, Function, Intrinsic, Module, Node, STACK_POINTER, Target, code,
};

/// What a recursive call takes from the stack if it would take nothing. Without
/// that, endless recursion would overflow the engine's stack, which names no fiber.
const RECURSION_CHARGE: i32 = 16;

pub fn insert(
    function: &mut Function,
    index: u32,
    module: &Module,
    calls: &CallGraph,
    live: &Liveness,
    registers: Registers,
) {
    let mut body = std::mem::take(&mut function.body);
    let mut checker = Checker { function, index, module, calls, live, registers, has_frame: false };
    checker.sequence(&mut body);
    function.body = body;
}

struct Checker<'a, 'code> {
    function: &'a mut Function<'code>,
    index: u32,
    module: &'a Module<'a>,
    calls: &'a CallGraph<'a>,
    live: &'a Liveness,
    registers: Registers,
    /// Whether the prologue has been passed.
    has_frame: bool,
}

impl<'code> Checker<'_, 'code> {
    fn sequence(&mut self, nodes: &mut Vec<Node<'code>>) {
        // The prologue and `alloca` subtract. An epilogue adds, and a handler copies.
        let mut has_subtracted = false;
        for node in std::mem::take(nodes) {
            match node {
                Node::Plain(I32Sub) => {
                    has_subtracted = true;
                    nodes.push(node);
                }
                Node::Plain(I32Add) => {
                    has_subtracted = false;
                    nodes.push(node);
                }
                Node::Plain(GlobalSet(STACK_POINTER)) => {
                    nodes.push(node);
                    if std::mem::take(&mut has_subtracted) || !self.has_frame {
                        nodes.extend(self.registers.check_room(STACK_POINTER, self.function));
                    }
                    self.has_frame = true;
                }
                Node::Call(call) => self.call(call, nodes),
                Node::Construct(mut construct) => {
                    for sequence in construct.sequences() {
                        self.sequence(sequence);
                    }
                    nodes.push(Node::Construct(construct));
                }
                Node::Plain(_) | Node::Branch(_) => nodes.push(node),
            }
        }
    }

    fn call(&mut self, call: Box<wasm::Call<'code>>, nodes: &mut Vec<Node<'code>>) {
        if let Target::Function(callee) = call.target
            && self.module.intrinsic(callee) == Some(Intrinsic::StackPointer)
        {
            return nodes.push(GlobalGet(STACK_POINTER).into());
        }
        let forbidden = match self.calls.reach(self.index, call.target) {
            Reach::Unexpected => Some(Fault::WaitInPanic),
            Reach::Suspends if !self.live.sites.contains(&call.number) => {
                Some(Fault::WaitInCleanup)
            }
            Reach::Suspends | Reach::Never => None,
        };
        let is_charged = self.calls.recurses_without_stack(self.index, call.target);
        if is_charged {
            nodes.extend(move_stack_pointer(-RECURSION_CHARGE));
            nodes.extend(self.registers.check_room(STACK_POINTER, self.function));
        }
        nodes.push(Node::Call(call));
        if let Some(fault) = forbidden {
            let failure = self.registers.fail_if(fault, self.function);
            nodes.extend(code![GlobalGet(self.registers.frame), failure]);
        }
        if is_charged {
            nodes.extend(move_stack_pointer(RECURSION_CHARGE));
        }
    }
}

fn move_stack_pointer(bytes: i32) -> Vec<Node<'static>> {
    code![GlobalGet(STACK_POINTER), I32Const(bytes), I32Add, GlobalSet(STACK_POINTER)]
}
