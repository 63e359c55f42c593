//! The globals and functions that all rewritten code shares, and the short
//! sequences that use them.

use wasm_encoder::Instruction::{self, *};
use wasm_encoder::MemArg;
use wasm_encoder::ValType::I32;

use crate::transform::protocol::{FAULTS, Fault};
use crate::transform::wasm::{
    Additions, Construct, Function, Node, STACK_POINTER, Signature, code,
};

/// Set in `current` while a fiber is in a call to JavaScript.
pub const IN_HOST: i32 = 1;

/// One stack in linear memory. Its three globals are the fields of a `Cursor`.
#[derive(Clone, Copy)]
pub struct Stack {
    pub pointer: u32,
    pub start: u32,
    pub span: u32,
    /// The function that gives the pointer, with room under it: `(bytes) -> pointer`.
    pub reserve: u32,
    /// The slow part of that, which asks the library: `(bytes)`.
    pub grow: u32,
}

impl Stack {
    fn declare(name: &str, pointer: u32, additions: &mut Additions) -> Self {
        Self {
            pointer,
            start: additions.global(I32),
            span: additions.global(I32),
            reserve: additions.declare(&format!("reserve_{name}"), &Signature::new(&[I32], &[I32])),
            grow: additions.declare(&format!("grow_{name}"), &Signature::new(&[I32], &[])),
        }
    }

    /// Has the next `reserve` ask the library where the pointer is.
    pub fn forget_segment(self) -> Vec<Node<'static>> {
        code![I32Const(0), GlobalSet(self.start), I32Const(1), GlobalSet(self.span)]
    }
}

#[derive(Clone, Copy)]
pub struct Registers {
    /// Zero, but while a fiber suspends or a function is on its way to resume.
    pub frame: u32,
    /// The running fiber's `Context`, or zero.
    pub current: u32,
    /// One more than the tag of the exception on its way to a saved frame, or zero.
    pub thrown: u32,
    /// Whether the suspension that is under way is a spill.
    pub is_spilling: u32,
    pub main_stack: Stack,
    /// The running fiber's stack, or the one that stands in for it outside any fiber.
    pub fiber_stack: Stack,
    /// The count of the engine's stack. It is negative once a fiber should spill.
    pub engine_stack: u32,
    /// The two stacks' pointers outside any fiber, while one runs.
    pub pointers_outside: [u32; 2],
    /// The function that gives the fiber stack's pointer to a function with no frame. That may
    /// keep it across a wait, when empty segments are freed, so this first steps back from any.
    pub settle: u32,
    /// The function that leaves the running fibers for good, if there are any.
    pub abandon_fibers: u32,
    /// The function that reports a [`Fault`].
    pub fault: u32,
    /// The function that begins a spill.
    pub spill: u32,
    /// The function that stops a fiber whose count is far over.
    pub check_depth: u32,
    /// The function that finishes a spill, and reports its argument for a wait: `(fault)`.
    pub finish: u32,
    /// The function that makes room for a frame, at `frame`: `(site, function, size) -> frame`.
    pub push_frame: u32,
}

impl Registers {
    pub fn declare(additions: &mut Additions) -> Self {
        Self {
            frame: additions.global(I32),
            current: additions.global(I32),
            thrown: additions.global(I32),
            is_spilling: additions.global(I32),
            main_stack: Stack::declare("main_stack", STACK_POINTER, additions),
            fiber_stack: Stack::declare("fiber_stack", additions.global(I32), additions),
            engine_stack: additions.global(I32),
            pointers_outside: [additions.global(I32), additions.global(I32)],
            settle: additions.declare("settle", &Signature::new(&[], &[I32])),
            abandon_fibers: additions.declare("abandon_fibers", &Signature::default()),
            fault: additions.declare("fault", &Signature::new(&[I32], &[])),
            spill: additions.declare("spill", &Signature::default()),
            check_depth: additions.declare("check_depth", &Signature::default()),
            finish: additions.declare("finish", &Signature::new(&[I32], &[])),
            push_frame: additions.declare("push_frame", &Signature::new(&[I32; 3], &[I32])),
        }
    }

    /// Pushes the address of the running fiber's `Context`, or zero.
    pub fn context(self) -> Vec<Node<'static>> {
        code![GlobalGet(self.current), I32Const(!IN_HOST), I32And]
    }

    /// Each stack's pointer, with the global that keeps its value outside any fiber.
    pub fn pointers(self) -> impl Iterator<Item = (u32, u32)> {
        [self.main_stack.pointer, self.fiber_stack.pointer].into_iter().zip(self.pointers_outside)
    }

    /// Reports, then traps here, so that the browser's trace begins near the culprit.
    pub fn fail(self, fault: Fault) -> Vec<Node<'static>> {
        code![I32Const(fault as i32), Call(self.fault), Unreachable]
    }

    /// Takes a condition from the stack.
    pub fn fail_if(self, fault: Fault, function: &mut Function) -> Node<'static> {
        Construct::when(function.new_label(), self.fail(fault)).into()
    }

    /// Fails if a service's answer, in the local `answer`, is a fault.
    pub fn fail_if_refused(self, answer: u32, function: &mut Function) -> Vec<Node<'static>> {
        let failure = code![LocalGet(answer), Call(self.fault), Unreachable];
        let failure = Construct::when(function.new_label(), failure);
        code![LocalGet(answer), I32Const(FAULTS as i32), I32LtU, failure]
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
