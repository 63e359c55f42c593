//! The globals and functions that all rewritten code shares, and the short
//! sequences that use them.

use wasm_encoder::Instruction::{self, *};
use wasm_encoder::{MemArg, ValType};

use crate::transform::protocol::Fault;
use crate::transform::wasm::{Additions, Construct, Function, Node, Signature, code};

/// Set in `current` while a fiber is in a call to JavaScript.
pub const IN_HOST: i32 = 1;

#[derive(Clone, Copy)]
pub struct Registers {
    /// Zero, but while a fiber suspends or a function is about to resume.
    pub frame: u32,
    /// How low the stack pointer may go. Zero on the main stack.
    pub limit: u32,
    /// The running fiber's `Context`, or zero.
    pub current: u32,
    /// The main stack's pointer, while a fiber runs.
    pub main_stack: u32,
    /// One more than the tag of the exception on its way to a saved frame, or zero.
    pub thrown: u32,
    /// The function that reports a [`Fault`].
    pub fault: u32,
    /// The function that makes room for a frame: `(site, function, size) -> address`.
    pub push_frame: u32,
}

impl Registers {
    pub fn declare(additions: &mut Additions) -> Self {
        use ValType::I32;
        Self {
            frame: additions.global(I32),
            limit: additions.global(I32),
            current: additions.global(I32),
            main_stack: additions.global(I32),
            thrown: additions.global(I32),
            fault: additions.declare("fault", &Signature::new(&[I32], &[])),
            push_frame: additions.declare("push_frame", &Signature::new(&[I32; 3], &[I32])),
        }
    }

    /// Reports, then traps here, so that the browser's trace begins with the culprit.
    pub fn fail(self, fault: Fault) -> Vec<Node<'static>> {
        code![I32Const(fault as i32), Call(self.fault), Unreachable]
    }

    /// Takes a condition from the stack.
    pub fn fail_if(self, fault: Fault, function: &mut Function) -> Node<'static> {
        Construct::when(function.new_label(), self.fail(fault)).into()
    }

    /// Fails if the address in `global` is under the limit. It tests the sign of
    /// the difference, because a huge frame can wrap the address past zero.
    pub fn check_room(self, global: u32, function: &mut Function) -> Vec<Node<'static>> {
        let overflow = self.fail_if(Fault::StackOverflow, function);
        code![GlobalGet(global), GlobalGet(self.limit), I32Sub, I32Const(0), I32LtS, overflow]
    }
}

/// Frames and contexts are aligned to a word.
pub fn at(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 2, target: Default::default(), ordering: None }
}

pub fn load(offset: usize) -> Instruction<'static> {
    I32Load(at(offset))
}

pub fn store(offset: usize) -> Instruction<'static> {
    I32Store(at(offset))
}
