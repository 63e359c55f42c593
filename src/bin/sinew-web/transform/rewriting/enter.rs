//! The functions that take a fiber in and out: `enter`, `finish`, `suspend` and `fault`.
//!
//! ```text
//!  enter(context):
//!      switch to the fiber's stack
//!      call its root, or resume its innermost frame
//!      until that waits, or no frame is left:
//!          after a spill, resume the innermost frame
//!          else resume the next frame outwards, with the result or the exception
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

/// The parameter of `enter`, and a local of `finish`.
const CONTEXT: u32 = 0;
const OUTER_END: usize = offset_of!(Context, outer_frames_end);
const FRAMES_END: usize = offset_of!(Context, frames_end);
/// What `finish`, and the functions around it, take from the engine's stack.
const OWN_FRAMES: i32 = 512;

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

/// Writes the two functions that resume frames.
pub struct Resumer<'a> {
    pub registers: Registers,
    /// The function that calls another by its number.
    pub resume: u32,
    pub tags: &'a [Tag],
    pub encoding: Encoding,
}

impl Resumer<'_> {
    /// Its result is 1 if the fiber suspended.
    pub fn enter(&self, additions: &mut Additions) -> Function<'static> {
        let Self { registers, tags, encoding, .. } = *self;
        let Registers { frame, current, thrown, fiber_stack, engine_stack, .. } = registers;
        let mut function = Function::new(Signature::new(&[I32], &[I32]));
        let end = function.new_local(I32);
        let [leave, next, again] = [(); 3].map(|()| function.new_label());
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
        // A fiber that another runs goes on with that one's count.
        let count = function.new_local(I32);

        let mut step = code![LocalGet(count), GlobalSet(engine_stack)];
        let run = self.start_or_resume(&mut function, end, additions);
        step.push(catch_exceptions(&mut function, run, tags, encoding, registers));
        let mut suspended = keep_frames(&mut function, end, registers);
        suspended.extend(code![I32Const(1), GlobalGet(registers.is_spilling), I32Eqz]);
        suspended.extend(code![Branch::If(leave), Drop]);
        suspended.extend(self.go_on_after_spill(end, again));
        step.extend(code![GlobalGet(frame), Construct::when(function.new_label(), suspended)]);
        let mut finished = code![GlobalGet(thrown)];
        finished.push(registers.fail_if(Fault::ForeignException, &mut function));
        finished.extend(code![I32Const(0), Branch::Always(leave)]);
        step.extend(outer_frames_size());
        step.extend(code![I32Eqz, Construct::when(function.new_label(), finished)]);
        step.extend(pop_outer_frame(end));
        let mut step = code![Construct::block(again, &[], step)];
        // An exception leaves the main stack as its thrower had it.
        step.extend(code![LocalGet(main_pointer), GlobalSet(STACK_POINTER), Branch::Always(next)]);

        let mut body = Vec::new();
        for (global, local) in outer {
            body.extend(code![GlobalGet(global), LocalSet(local)]);
        }
        let keep = |(pointer, outside)| code![GlobalGet(pointer), GlobalSet(outside)];
        let mut outermost: Vec<_> = registers.pointers().flat_map(keep).collect();
        outermost.extend(code![LocalGet(CONTEXT), load(offset_of!(Context, engine_stack))]);
        outermost.push(LocalSet(count).into());
        body.extend(code![GlobalGet(engine_stack), LocalSet(count)]);
        body.extend(code![
            GlobalGet(current),
            I32Eqz,
            Construct::when(function.new_label(), outermost)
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

    /// The body of [`Registers::finish`]. It resumes the frames that a spill has just saved, and
    /// no older ones. The outcome of the last is left for `take_outcome`.
    pub fn finish(&self) -> Function<'static> {
        let Self { registers, tags, encoding, .. } = *self;
        let Registers { frame, engine_stack, .. } = registers;
        let mut function = Function::new(Signature::new(&[I32], &[]));
        let [fault, end, older, main_pointer, count] = [(); 5].map(|()| function.new_local(I32));
        let [next, innermost] = [(); 2].map(|()| function.new_label());

        let refuse = code![LocalGet(fault), Call(registers.fault), Unreachable];
        let refuse = Construct::when(function.new_label(), refuse);
        let mut suspended = code![GlobalGet(registers.is_spilling), I32Eqz, refuse];
        suspended.extend(keep_frames(&mut function, end, registers));
        suspended.extend(self.go_on_after_spill(end, innermost));
        let mut choose = code![GlobalGet(frame), Construct::when(function.new_label(), suspended)];
        choose.extend(outer_frames_size());
        choose.extend(code![LocalGet(older), I32Eq, Branch::If(Label::FUNCTION)]);
        choose.extend(pop_outer_frame(end));

        let mut step = code![Construct::block(innermost, &[], choose)];
        step.extend(code![LocalGet(count), I32Const(OWN_FRAMES), I32Add, GlobalSet(engine_stack)]);
        step.push(catch_exceptions(
            &mut function,
            self.resume_frame(end),
            tags,
            encoding,
            registers,
        ));
        step.extend(code![LocalGet(count), GlobalSet(engine_stack)]);
        step.extend(code![LocalGet(main_pointer), GlobalSet(STACK_POINTER), Branch::Always(next)]);

        let mut body = code![LocalGet(0), LocalSet(fault), GlobalGet(registers.current)];
        body.extend(code![LocalSet(CONTEXT), GlobalGet(engine_stack), LocalSet(count)]);
        body.extend(code![GlobalGet(STACK_POINTER), LocalSet(main_pointer)]);
        body.extend(outer_frames_size());
        body.extend(code![LocalSet(older), Construct::new(next, Kind::Loop, &[], step)]);
        function.body = body;
        function
    }

    /// Points `end` at the innermost frame, and branches.
    fn go_on_after_spill(&self, end: u32, target: Label) -> Vec<Node<'static>> {
        let mut nodes = code![I32Const(0), GlobalSet(self.registers.is_spilling)];
        nodes.extend(code![
            LocalGet(CONTEXT),
            load(FRAMES_END),
            LocalSet(end),
            Branch::Always(target)
        ]);
        nodes
    }

    /// Calls the root if the fiber is new, and else resumes the frame that ends at `end`.
    fn start_or_resume(
        &self,
        function: &mut Function,
        end: u32,
        additions: &mut Additions,
    ) -> Vec<Node<'static>> {
        let root = function.new_local(I32);
        let field = offset_of!(Context, root);
        let type_index = additions.type_index(&Signature::of_a_root());
        let main_stack = self.registers.main_stack;
        let first_of_all = Construct::when(function.new_label(), main_stack.forget_segment());
        let mut start = code![GlobalGet(main_stack.span), I32Eqz, first_of_all];
        start.extend(code![LocalGet(CONTEXT), I32Const(0), store(field)]);
        start.extend(code![LocalGet(CONTEXT), zero(F32), zero(F64), zero(F32), LocalGet(root)]);
        start.push(CallIndirect { type_index, table_index: 0 }.into());

        let otherwise = self.resume_frame(end);
        let choice = Construct::new(function.new_label(), Kind::If { otherwise }, &[], start);
        code![LocalGet(CONTEXT), load(field), LocalTee(root), choice]
    }

    fn resume_frame(&self, end: u32) -> Vec<Node<'static>> {
        let mut nodes = frames::start(end);
        nodes.push(GlobalSet(self.registers.frame).into());
        nodes.extend(frames::function_number(end));
        nodes.push(Call(self.resume).into());
        nodes
    }
}

/// Pushes how many bytes the outer frames have. They may move, so this is what marks a place in them.
fn outer_frames_size() -> Vec<Node<'static>> {
    let start = load(offset_of!(Context, frames_start));
    code![LocalGet(CONTEXT), load(OUTER_END), LocalGet(CONTEXT), start, I32Sub]
}

/// Takes the last of the outer frames off, and points `end` at it.
fn pop_outer_frame(end: u32) -> Vec<Node<'static>> {
    let mut nodes = code![LocalGet(CONTEXT), load(OUTER_END), LocalSet(end), LocalGet(CONTEXT)];
    nodes.extend(frames::start(end));
    nodes.push(store(OUTER_END).into());
    nodes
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

/// The body of [`Registers::abandon_fibers`].
pub fn abandon_fibers(registers: Registers) -> Function<'static> {
    let Registers { frame, current, thrown, is_spilling, engine_stack, .. } = registers;
    let mut function = Function::new(Signature::default());
    let mut body = code![GlobalGet(current), I32Eqz, Branch::If(Label::FUNCTION)];
    body.extend(registers.fiber_stack.forget_segment());
    body.extend(registers.main_stack.forget_segment());
    for (pointer, outside) in registers.pointers() {
        body.extend(code![GlobalGet(outside), GlobalSet(pointer)]);
    }
    for global in [frame, current, thrown, is_spilling] {
        body.extend(code![I32Const(0), GlobalSet(global)]);
    }
    // Callers outside the fibers may yet return, and take their frames off the count.
    // From the middle of its range, that cannot make it negative.
    body.extend(code![I32Const(i32::MAX / 2), GlobalSet(engine_stack)]);
    function.body = body;
    function
}

/// Leaves the fiber's stack for good, and lets the library say what went wrong.
pub fn fault(registers: Registers, additions: &mut Additions) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[I32], &[]));
    let fault = 0;
    let context = function.new_local(I32);
    let mut body = registers.context();
    body.extend(code![LocalTee(context), I32Eqz, Branch::If(Label::FUNCTION)]);
    body.push(Call(registers.abandon_fibers).into());
    let type_index = additions.type_index(&Signature::new(&[I32, I32], &[]));
    body.extend(code![LocalGet(context), LocalGet(fault)]);
    body.extend(code![LocalGet(context), load(offset_of!(Context, on_fault))]);
    body.push(CallIndirect { type_index, table_index: 0 }.into());
    function.body = body;
    function
}
