//! The functions that take a fiber in and out: `enter`, `suspend` and `fault`.
//!
//! ```text
//!  enter(context):
//!      switch to the fiber's stack
//!      call its root, or resume its innermost frame
//!      until that suspends, or no frame is left:
//!          resume the next frame outwards, with the result or the exception
//!      switch back
//! ```

use std::mem::offset_of;

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType::{F32, F64, I32};

use super::registers::{IN_HOST, Registers, load, store};
use super::{frames, stacks};
use crate::transform::protocol::{Context, Fault};
use crate::transform::wasm::{
    Additions, Branch, Catch, Construct, Function, Handler, Kind, Label, Node, STACK_POINTER,
    Signature, code, zero,
};

/// The parameter of `enter`.
const CONTEXT: u32 = 0;
const OUTER_END: usize = offset_of!(Context, outer_frames_end);
const FRAMES_END: usize = offset_of!(Context, frames_end);

/// How to write a `try` whose handlers are branches.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub uses_try_table: bool,
}

impl Encoding {
    /// A tag of `None` catches everything.
    pub fn catching(
        self,
        function: &mut Function,
        targets: &[(Option<u32>, Label)],
        body: Vec<Node<'static>>,
    ) -> Node<'static> {
        let catch = |&(tag, target)| Catch { tag, with_reference: false, target };
        let handler = |&(tag, target)| Handler { tag, body: code![Branch::Always(target)] };
        let kind = if self.uses_try_table {
            Kind::TryTable { catches: targets.iter().map(catch).collect() }
        } else {
            Kind::Try { handlers: targets.iter().map(handler).collect(), delegate: None }
        };
        Construct::new(function.new_label(), kind, &[], body).into()
    }
}

/// What `enter` needs to know of a tag.
pub struct Tag {
    pub payload: Vec<wasm_encoder::ValType>,
    /// The globals that carry the payload to the next frame.
    pub globals: Vec<u32>,
}

/// `resume` calls a function by its number. The result is 1 if the fiber suspended.
pub fn enter(
    registers: Registers,
    resume: u32,
    tags: &[Tag],
    encoding: Encoding,
    additions: &mut Additions,
) -> Function<'static> {
    let Registers { frame, current, thrown, fiber_stack, engine_stack, .. } = registers;
    let mut function = Function::new(Signature::new(&[I32], &[I32]));
    let end = function.new_local(I32);
    let [leave, next] = [(); 2].map(|()| function.new_label());
    let outer = [
        STACK_POINTER,
        fiber_stack.pointer,
        fiber_stack.start,
        fiber_stack.span,
        engine_stack,
        current,
    ];
    let outer = outer.map(|global| (global, function.new_local(I32)));
    let main_pointer = outer[0].1;

    let mut step = code![LocalGet(CONTEXT), load(offset_of!(Context, engine_stack))];
    step.push(GlobalSet(engine_stack).into());
    let run = run_frame(&mut function, end, resume, registers, additions);
    step.push(catch_exceptions(&mut function, run, tags, encoding, registers));
    let mut suspended = keep_frames(&mut function, end, registers);
    suspended.extend(code![I32Const(1), Branch::Always(leave)]);
    step.extend(code![GlobalGet(frame), Construct::when(function.new_label(), suspended)]);
    let mut finished = code![GlobalGet(thrown)];
    finished.push(registers.fail_if(Fault::ForeignException, &mut function));
    finished.extend(code![I32Const(0), Branch::Always(leave)]);
    step.extend(code![LocalGet(CONTEXT), load(OUTER_END), LocalTee(end)]);
    step.extend(code![LocalGet(CONTEXT), load(offset_of!(Context, frames_start)), I32Eq]);
    step.extend(code![Construct::when(function.new_label(), finished), LocalGet(CONTEXT)]);
    step.extend(frames::start(end));
    step.push(store(OUTER_END).into());
    // An exception leaves the main stack as its thrower had it.
    step.extend(code![LocalGet(main_pointer), GlobalSet(STACK_POINTER), Branch::Always(next)]);

    let mut body = Vec::new();
    for (global, local) in outer {
        body.extend(code![GlobalGet(global), LocalSet(local)]);
    }
    let keep = |(pointer, outside)| code![GlobalGet(pointer), GlobalSet(outside)];
    let mut keep_pointers: Vec<_> = registers.pointers().flat_map(keep).collect();
    let first_time = Construct::when(function.new_label(), registers.main_stack.forget_segment());
    keep_pointers.extend(code![GlobalGet(registers.main_stack.span), I32Eqz, first_time]);
    body.extend(code![
        GlobalGet(current),
        I32Eqz,
        Construct::when(function.new_label(), keep_pointers)
    ]);
    body.extend(code![LocalGet(CONTEXT), GlobalSet(current)]);
    body.extend(code![
        LocalGet(CONTEXT),
        LocalGet(main_pointer),
        store(offset_of!(Context, entered_at))
    ]);
    // The cursor is the context's first field.
    body.extend(stacks::load_cursor(fiber_stack, CONTEXT));
    body.extend(code![LocalGet(CONTEXT), load(FRAMES_END), LocalSet(end)]);
    let steps = Construct::new(next, Kind::Loop, &[I32], step);
    body.push(Construct::block(leave, &[I32], code![steps]).into());
    for (global, local) in outer {
        body.extend(code![LocalGet(local), GlobalSet(global)]);
    }
    function.body = body;
    function
}

/// Calls the root if the fiber is new, and else resumes the frame that ends at `end`.
fn run_frame(
    function: &mut Function,
    end: u32,
    resume: u32,
    registers: Registers,
    additions: &mut Additions,
) -> Vec<Node<'static>> {
    let (root, field) = (function.new_local(I32), offset_of!(Context, root));
    let type_index = additions.type_index(&Signature::new(&[I32, F32, F64, F32], &[]));
    let mut start = code![LocalGet(CONTEXT), I32Const(0), store(field)];
    start.extend(code![LocalGet(CONTEXT), zero(F32), zero(F64), zero(F32), LocalGet(root)]);
    start.push(CallIndirect { type_index, table_index: 0 }.into());

    let mut otherwise = frames::start(end);
    otherwise.push(GlobalSet(registers.frame).into());
    otherwise.extend(frames::function_number(end));
    otherwise.push(Call(resume).into());

    let choice = Construct::new(function.new_label(), Kind::If { otherwise }, &[], start);
    code![LocalGet(CONTEXT), load(field), LocalTee(root), choice]
}

/// Keeps an exception that comes out of `run` in globals, for the next frame to throw.
fn catch_exceptions(
    function: &mut Function,
    run: Vec<Node<'static>>,
    tags: &[Tag],
    encoding: Encoding,
    registers: Registers,
) -> Node<'static> {
    let done = function.new_label();
    let foreign = function.new_label();
    let mut targets: Vec<_> =
        (0..tags.len() as u32).map(|tag| (Some(tag), function.new_label())).collect();
    targets.push((None, foreign));

    let mut nodes = code![encoding.catching(function, &targets, run), Branch::Always(done)];
    for ((tag, &(_, caught)), number) in tags.iter().zip(&targets).zip(1..) {
        nodes = code![Construct::block(caught, &tag.payload, nodes)];
        nodes.extend(tag.globals.iter().rev().map(|&global| GlobalSet(global).into()));
        nodes.extend(code![I32Const(number), GlobalSet(registers.thrown), Branch::Always(done)]);
    }
    nodes = code![Construct::block(foreign, &[], nodes)];
    nodes.extend(registers.fail(Fault::ForeignException));
    Construct::block(done, &[], nodes).into()
}

/// The frames of a suspension lie at the end of the room, where the innermost function's
/// next suspension would overwrite them. This moves all but that function's own to join
/// the outer frames. They are few and short, so it copies by words.
fn keep_frames(function: &mut Function, end: u32, registers: Registers) -> Vec<Node<'static>> {
    let [from, to] = [(); 2].map(|()| function.new_local(I32));
    let copy = function.new_label();
    let mut copy_word = code![LocalGet(to), LocalGet(from), load(0), store(0)];
    copy_word.extend(code![LocalGet(to), I32Const(4), I32Add, LocalSet(to)]);
    copy_word.extend(code![LocalGet(from), I32Const(4), I32Add, LocalTee(from)]);
    copy_word.extend(code![LocalGet(end), I32Ne, Branch::If(copy)]);

    let mut copy_all = code![LocalGet(CONTEXT), load(OUTER_END), LocalSet(to)];
    copy_all.push(Construct::new(copy, Kind::Loop, &[], copy_word).into());
    copy_all.extend(code![LocalGet(CONTEXT), LocalGet(to), store(OUTER_END)]);

    let mut nodes = code![LocalGet(CONTEXT), GlobalGet(registers.fiber_stack.pointer)];
    nodes.push(store(offset_of!(Context, stack.pointer)).into());
    nodes.extend(code![LocalGet(CONTEXT), load(FRAMES_END), LocalSet(end)]);
    nodes.extend(frames::start(end));
    nodes.extend(code![LocalTee(end), GlobalGet(registers.frame), LocalTee(from), I32Ne]);
    nodes.push(Construct::when(function.new_label(), copy_all).into());
    nodes.extend(code![I32Const(0), GlobalSet(registers.frame)]);
    nodes
}

/// Begins a suspension. JavaScript's frames cannot be saved, so none may be in the way.
pub fn suspend(registers: Registers) -> Function<'static> {
    let mut function = Function::new(Signature::default());
    function.body = code![
        GlobalGet(registers.current),
        I32Const(IN_HOST),
        I32And,
        registers.fail_if(Fault::WaitInCallback, &mut function),
        GlobalGet(registers.current),
        load(FRAMES_END),
        GlobalSet(registers.frame),
    ];
    function
}

/// Leaves the fiber's stack for good, and lets the library say what went wrong.
pub fn fault(registers: Registers, additions: &mut Additions) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[I32], &[]));
    let fault = 0;
    let context = function.new_local(I32);
    let mut body = registers.context();
    body.extend(code![LocalTee(context), I32Eqz, Branch::If(Label::FUNCTION)]);
    body.extend(registers.abandon_fibers());
    let type_index = additions.type_index(&Signature::new(&[I32, I32], &[]));
    body.extend(code![LocalGet(context), LocalGet(fault)]);
    body.extend(code![LocalGet(context), load(offset_of!(Context, on_fault))]);
    body.push(CallIndirect { type_index, table_index: 0 }.into());
    function.body = body;
    function
}
