//! Lets a recursion go deeper than the engine's own stack would.
//!
//! That stack is small, wasm cannot see it, and nothing can catch its overflow. So functions
//! on a circle of calls add an estimate of their frames to a count while they run. When the count
//! is over, one of them *spills*: it suspends, as for a wait, and is resumed at once. Its
//! callers are then saved frames in linear memory, and take nothing from the engine.
//!
//! Some frames cannot be saved, such as JavaScript's, and those of `enter`. If those keep the count
//! growing, the fiber is stopped by name before the engine would stop it.

use std::mem::offset_of;

use wasm_encoder::Instruction::*;

use super::registers::{IN_HOST, Registers, load};
use crate::transform::protocol::{Context, Fault};
use crate::transform::wasm::{
    self, Branch, Construct, Function, Label, Node, Signature, Target, code, replace_nodes,
};

/// How far the count may go past the point at which a fiber spills.
const WITHOUT_SPILLING: i32 = 768 * 1024;

/// Begins the function with a site that spills if the count is over.
pub fn spill_when_deep(function: &mut Function, registers: Registers) {
    let spill = wasm::Call {
        number: usize::MAX,
        instruction: Call(registers.spill),
        target: Target::Spill,
        signature: Signature::default(),
        below: Vec::new(),
    };
    when_deep(function, Node::Call(Box::new(spill)), registers);
}

/// The same, for a function that cannot spill.
pub fn stop_when_too_deep(function: &mut Function, registers: Registers) {
    when_deep(function, Call(registers.check_depth).into(), registers);
}

fn when_deep(function: &mut Function, call: Node<'static>, registers: Registers) {
    let shallow = function.new_label();
    let test =
        code![GlobalGet(registers.engine_stack), I32Const(0), I32GeS, Branch::If(shallow), call];
    function.body.insert(0, Construct::block(shallow, &[], test).into());
}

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
    function.body = add(bytes);
    function.body.push(Construct::block(Label::FUNCTION, &function.signature.results, body).into());
    function.body.extend(add(-bytes));
}

/// The body of [`Registers::check_depth`].
pub fn check_depth(registers: Registers) -> Function<'static> {
    let mut function = Function::new(Signature::default());
    function.body = code![
        GlobalGet(registers.engine_stack),
        I32Const(i32::MIN + WITHOUT_SPILLING),
        I32GtS,
        registers.fail_if(Fault::DeepRecursion, &mut function),
    ];
    function
}

/// The body of [`Registers::spill`]. It does not spill out of a JavaScript callback.
pub fn spill(registers: Registers) -> Function<'static> {
    let Registers { current, frame, is_spilling, .. } = registers;
    let mut function = Function::new(Signature::default());
    let mut body = code![Call(registers.check_depth)];
    body.extend(code![GlobalGet(current), I32Eqz, Branch::If(Label::FUNCTION)]);
    body.extend(code![GlobalGet(current), I32Const(IN_HOST), I32And, Branch::If(Label::FUNCTION)]);
    body.extend(code![GlobalGet(current), load(offset_of!(Context, frames_end)), GlobalSet(frame)]);
    body.extend(code![I32Const(1), GlobalSet(is_spilling)]);
    function.body = body;
    function
}
