//! Saving a function's locals in a frame, and restoring them.
//!
//! ```text
//!  if `frame` is set:  load the locals and `site` from it;  frame = 0
//!  block $save
//!    the body;  return
//!  end
//!  push a frame;  store the locals in it;  return zeros
//! ```

use anyhow::{Result, bail};
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::ValType;

use super::registers::{Registers, at, load, store};
use crate::transform::wasm::{Construct, Function, Label, Node, Signature, code, zero};

const WORD: usize = 4;
/// How far before a frame's end its function's number is, and its size.
const FUNCTION_FROM_END: i32 = 8;
const SIZE_FROM_END: i32 = 4;

pub struct Layout {
    /// The local that holds the site to resume at, or zero.
    pub site: u32,
    /// A branch to this, with a site's number, suspends the function.
    pub save: Label,
    /// The locals to save, some perhaps twice over.
    pub saved: Vec<u32>,
}

/// `number` is the function's place among those that can be resumed.
pub fn add(
    function: &mut Function,
    number: u32,
    layout: Layout,
    registers: Registers,
) -> Result<()> {
    let Layout { site, save, mut saved } = layout;
    saved.sort_unstable();
    saved.dedup();

    // The local for the site serves for the frame's address too.
    let (mut loads, mut stores, mut offset) = (Vec::new(), Vec::new(), WORD);
    for local in saved {
        let (size, load, store) = access(function.locals[local as usize], offset)?;
        loads.extend(code![LocalGet(site), load, LocalSet(local)]);
        stores.extend(code![LocalGet(site), LocalGet(local), store]);
        offset += size;
    }
    loads.extend(code![LocalGet(site), load(0), LocalSet(site)]);
    loads.extend(code![I32Const(0), GlobalSet(registers.frame)]);
    let size = offset as i32 + FUNCTION_FROM_END;

    let mut body = std::mem::take(&mut function.body);
    body.push(Return.into());
    function.body = code![
        GlobalGet(registers.frame),
        LocalTee(site),
        Construct::when(function.new_label(), loads),
        Construct::block(save, &[ValType::I32], body),
        I32Const(number as i32),
        I32Const(size),
        Call(registers.push_frame),
        LocalSet(site),
    ];
    function.body.extend(stores);
    function.body.extend(function.signature.results.iter().map(|&ty| zero(ty)));
    Ok(())
}

/// A type's size, and how to load and store it at `offset`.
fn access(
    ty: ValType,
    offset: usize,
) -> Result<(usize, Instruction<'static>, Instruction<'static>)> {
    let place = at(offset);
    Ok(match ty {
        ValType::I32 => (4, I32Load(place), I32Store(place)),
        ValType::I64 => (8, I64Load(place), I64Store(place)),
        ValType::F32 => (4, F32Load(place), F32Store(place)),
        ValType::F64 => (8, F64Load(place), F64Store(place)),
        ValType::V128 => (16, V128Load(place), V128Store(place)),
        ValType::Ref(_) => bail!(
            "it holds an `externref` or a `funcref` across a call that can wait, and those cannot \
             be saved in memory; keep the reference in a table, or wait elsewhere"
        ),
    })
}

/// The body of [`Registers::push_frame`].
pub fn push_frame(registers: Registers) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[ValType::I32; 3], &[ValType::I32]));
    let (site, number, size, end) = (0, 1, 2, function.new_local(ValType::I32));
    let frame = registers.frame;
    let mut body = code![GlobalGet(frame), LocalTee(end), LocalGet(size), I32Sub, GlobalSet(frame)];
    body.extend(registers.check_room(frame, &mut function));
    for (value, from_end) in [(number, FUNCTION_FROM_END), (size, SIZE_FROM_END)] {
        body.extend(code![LocalGet(end), I32Const(from_end), I32Sub, LocalGet(value), store(0)]);
    }
    body.extend(code![GlobalGet(frame), LocalGet(site), store(0), GlobalGet(frame)]);
    function.body = body;
    function
}

/// Pushes the start of the frame that ends at the address in the local `end`.
pub fn start(end: u32) -> Vec<Node<'static>> {
    code![LocalGet(end), LocalGet(end), I32Const(SIZE_FROM_END), I32Sub, load(0), I32Sub]
}

/// Pushes the number of that frame's function.
pub fn function_number(end: u32) -> Vec<Node<'static>> {
    code![LocalGet(end), I32Const(FUNCTION_FROM_END), I32Sub, load(0)]
}
