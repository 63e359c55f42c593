//! Gives each function its frame in linear memory, from one of two stacks.
//!
//! A function that can suspend is moved to the fiber's own stack. The rest stay on the main one.
//! Both grow in segments, so a prologue asks for room where it used to read the pointer:
//!
//! ```text
//!  global.get $pointer          i32.const 48;  call $reserve
//!  i32.const 48;  i32.sub  ─►   i32.const 48;  i32.sub
//!  global.set $pointer          global.set $pointer
//! ```
//!
//! Exits and handlers are left as they are. They may put the pointer in an earlier segment than
//! the registers describe, which the next `reserve` notices.

use std::mem::offset_of;

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType::I32;

use super::registers::{Registers, Stack, load};
use crate::transform::analysis::Prologue;
use crate::transform::protocol::{Cursor, Fault, MARGIN};
use crate::transform::wasm::{
    Construct, Function, Node, STACK_POINTER, Signature, code, replace_nodes,
};

/// What is sure to be there for `alloca`, which cannot go on to another segment.
const ROOM_FOR_ALLOCA: u32 = 256 * 1024;

/// For a function that can suspend.
pub fn move_to_fiber_stack(function: &mut Function, prologue: Prologue, registers: Registers) {
    let Prologue::Frame(size) = prologue else { return };
    let stack = registers.fiber_stack;
    replace_nodes(&mut function.body, &mut |node| match node {
        Node::Plain(GlobalGet(STACK_POINTER)) if size == 0 => code![Call(registers.settle)],
        Node::Plain(GlobalGet(STACK_POINTER)) => reserve_call(stack, size),
        Node::Plain(GlobalSet(STACK_POINTER)) => code![GlobalSet(stack.pointer)],
        node => vec![node],
    });
}

/// For a function that cannot.
pub fn keep_on_main_stack(function: &mut Function, prologue: Prologue, registers: Registers) {
    match prologue {
        Prologue::Absent | Prologue::Frame(0) | Prologue::UnderThePointer => {}
        Prologue::Frame(size) => replace_nodes(&mut function.body, &mut |node| match node {
            Node::Plain(GlobalGet(STACK_POINTER)) => {
                reserve_call(registers.main_stack, size + MARGIN)
            }
            node => vec![node],
        }),
        Prologue::Unknown if subtracts(&mut function.body) => check_each_move(function, registers),
        // It switches to a stack of its own, as the crate `stacker` does.
        Prologue::Unknown => {}
    }
}

fn subtracts(nodes: &mut [Node]) -> bool {
    nodes.iter_mut().any(|node| match node {
        Node::Construct(construct) => construct.sequences().into_iter().any(|it| subtracts(it)),
        node => matches!(node, Node::Plain(I32Sub | I32Const(..0))),
    })
}

fn reserve_call(stack: Stack, bytes: u32) -> Vec<Node<'static>> {
    code![I32Const(bytes as i32), Call(stack.reserve)]
}

/// The function gets what is left of one segment, and overflows if it goes further.
fn check_each_move(function: &mut Function, registers: Registers) {
    let stack = registers.main_stack;
    let floor = function.new_local(I32);
    let mut start = reserve_call(stack, ROOM_FOR_ALLOCA + MARGIN);
    start.extend(code![
        Drop,
        GlobalGet(stack.start),
        I32Const(MARGIN as i32),
        I32Add,
        LocalSet(floor)
    ]);

    let mut body = std::mem::take(&mut function.body);
    replace_nodes(&mut body, &mut |node| match node {
        // It tests the sign of the difference, because a huge frame can wrap the address past zero.
        Node::Plain(GlobalSet(STACK_POINTER)) => code![
            node,
            GlobalGet(STACK_POINTER),
            LocalGet(floor),
            I32Sub,
            I32Const(0),
            I32LtS,
            registers.fail_if(Fault::StackOverflow, function),
        ],
        node => vec![node],
    });
    function.body = start.into_iter().chain(body).collect();
}

/// Pushes how far the pointer is from the segment's start, and how far it may be.
/// Registers that are still zero so describe all of memory. The main stack's stay so until a
/// fiber runs, since wasm-bindgen interprets some functions, and could not follow a service.
fn offset_and_length(stack: Stack) -> Vec<Node<'static>> {
    let offset = code![GlobalGet(stack.pointer), GlobalGet(stack.start), I32Sub];
    offset.into_iter().chain(code![GlobalGet(stack.span), I32Const(1), I32Sub]).collect()
}

/// The body of [`Stack::reserve`].
pub fn reserve(stack: Stack) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[I32], &[I32]));
    let bytes = 0;
    let mut body = offset_and_length(stack);
    body.extend(code![I32GtU, GlobalGet(stack.pointer), GlobalGet(stack.start), I32Sub]);
    let grow = Construct::when(function.new_label(), code![LocalGet(bytes), Call(stack.grow)]);
    body.extend(code![LocalGet(bytes), I32LtU, I32Or, grow, GlobalGet(stack.pointer)]);
    function.body = body;
    function
}

/// The body of [`Registers::settle`].
pub fn settle(stack: Stack) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[], &[I32]));
    let step_back = Construct::when(function.new_label(), code![I32Const(0), Call(stack.grow)]);
    function.body = offset_and_length(stack);
    function.body.extend(code![I32GeU, step_back, GlobalGet(stack.pointer)]);
    function
}

/// The body of [`Stack::grow`]. `service` is the library's function that does the work.
pub fn grow(stack: Stack, service: u32, registers: Registers) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[I32], &[]));
    let bytes = 0;
    let answer = function.new_local(I32);
    let mut body = Vec::new();
    if stack.pointer == STACK_POINTER {
        // The service runs in the margin, so its own prologues must find room there.
        body.extend(code![I32Const(-(MARGIN as i32)), GlobalSet(stack.start)]);
        body.extend(code![I32Const(0), GlobalSet(stack.span)]);
    }
    body.extend(registers.context());
    body.extend(code![GlobalGet(stack.pointer), LocalGet(bytes), Call(service), LocalSet(answer)]);
    body.extend(stack.forget_segment());
    body.extend(registers.fail_if_refused(answer, &mut function));
    body.extend(load_cursor(stack, answer));
    function.body = body;
    function
}

/// Sets a stack's registers from the [`Cursor`] whose address is in the local `cursor`.
pub fn load_cursor(stack: Stack, cursor: u32) -> Vec<Node<'static>> {
    let fields = [
        (offset_of!(Cursor, pointer), stack.pointer),
        (offset_of!(Cursor, start), stack.start),
        (offset_of!(Cursor, span), stack.span),
    ];
    let copy = |(offset, global)| code![LocalGet(cursor), load(offset), GlobalSet(global)];
    fields.into_iter().flat_map(copy).collect()
}
