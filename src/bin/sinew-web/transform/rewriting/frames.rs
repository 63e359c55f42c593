//! Saving a function's locals in a frame, and restoring them.
//!
//! ```text
//!  block $save
//!    the body, which restores the locals on its way to a site;  return
//!  end
//!  push a frame;  store the locals in it;  return zeros
//! ```

use std::collections::BTreeMap;
use std::mem::offset_of;

use anyhow::{Result, ensure};
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::ValType;

use super::registers::{Registers, at, load, store};
use crate::transform::protocol::Context;
use crate::transform::wasm::{Construct, Function, Label, Node, Signature, code, zero};

const WORD: usize = 4;
/// How far before a frame's end its function's number is, and its size.
const FUNCTION_FROM_END: i32 = 8;
const SIZE_FROM_END: i32 = 4;

/// Where a function's locals go in its frame.
pub struct Layout {
    /// The register that holds the frame's address. Code that reads it anew each time is the
    /// same in every function, and so compresses better than code with a local would.
    frame: u32,
    /// A branch to this, with a site's number, suspends the function.
    pub save: Label,
    /// How to load and store each saved local.
    slots: BTreeMap<u32, [Instruction<'static>; 2]>,
    /// Where the next slot goes.
    end: usize,
    has_reference: bool,
}

impl Layout {
    pub fn new(function: &mut Function, registers: Registers) -> Self {
        Self {
            frame: registers.frame,
            save: function.new_label(),
            slots: BTreeMap::new(),
            end: WORD,
            has_reference: false,
        }
    }

    /// Gives a slot to each of `locals` that has none.
    pub fn add(&mut self, locals: &[u32], function: &Function) {
        for &local in locals {
            let place = at(self.end);
            let (size, access) = match function.locals[local as usize] {
                _ if self.slots.contains_key(&local) => continue,
                ValType::I32 => (4, [I32Load(place), I32Store(place)]),
                ValType::I64 => (8, [I64Load(place), I64Store(place)]),
                ValType::F32 => (4, [F32Load(place), F32Store(place)]),
                ValType::F64 => (8, [F64Load(place), F64Store(place)]),
                ValType::V128 => (16, [V128Load(place), V128Store(place)]),
                ValType::Ref(_) => {
                    self.has_reference = true;
                    continue;
                }
            };
            self.slots.insert(local, access);
            self.end += size;
        }
    }

    pub fn restore(&self, locals: &[u32]) -> Vec<Node<'static>> {
        let slots = locals.iter().filter_map(|local| self.slots.get_key_value(local));
        let restore = |(&local, [load, _]): (&u32, &[Instruction<'static>; 2])| {
            code![GlobalGet(self.frame), load.clone(), LocalSet(local)]
        };
        slots.flat_map(restore).collect()
    }

    /// Pushes the number of the site at which the function suspended.
    pub fn site(&self) -> Vec<Node<'static>> {
        code![GlobalGet(self.frame), load(0)]
    }
}

/// Adds the code that saves. `number` is the function's place among those that can be resumed.
pub fn add(
    function: &mut Function,
    number: u32,
    layout: Layout,
    registers: Registers,
) -> Result<()> {
    let Layout { save, slots, end, has_reference, .. } = layout;
    ensure!(
        !has_reference,
        "it holds an `externref` or a `funcref` across a call that can wait, and those cannot be \
         saved in memory; keep the reference in a table, or wait elsewhere"
    );
    let mut body = std::mem::take(&mut function.body);
    body.push(Return.into());
    // The register has the same address, but is in memory, so each store would wait for it.
    let start = function.new_local(ValType::I32);
    function.body = code![
        Construct::block(save, &[ValType::I32], body),
        I32Const(number as i32),
        I32Const(end as i32 + FUNCTION_FROM_END),
        Call(registers.push_frame),
        LocalSet(start),
    ];
    for (local, [_, store]) in slots {
        function.body.extend(code![LocalGet(start), LocalGet(local), store]);
    }
    function.body.extend(function.signature.results.iter().map(|&ty| zero(ty)));
    Ok(())
}

/// The body of [`Registers::push_frame`]. `grow_frames` is the library's service.
pub fn push_frame(registers: Registers, grow_frames: u32) -> Function<'static> {
    let mut function = Function::new(Signature::new(&[ValType::I32; 3], &[ValType::I32]));
    let [site, number, size] = [0, 1, 2];
    let [start, end] = [(); 2].map(|()| function.new_local(ValType::I32));
    let Registers { frame, current, .. } = registers;

    let mut grow = code![GlobalGet(current), LocalGet(end), LocalGet(size)];
    grow.extend(code![Call(grow_frames), LocalSet(end)]);
    grow.extend(registers.fail_if_refused(end, &mut function));
    let mut body = code![GlobalGet(frame), LocalTee(end)];
    body.extend(code![GlobalGet(current), load(offset_of!(Context, outer_frames_end)), I32Sub]);
    body.extend(code![LocalGet(size), I32LtU, Construct::when(function.new_label(), grow)]);
    for (value, from_end) in [(number, FUNCTION_FROM_END), (size, SIZE_FROM_END)] {
        body.extend(code![LocalGet(end), I32Const(from_end), I32Sub, LocalGet(value), store(0)]);
    }
    body.extend(code![LocalGet(end), LocalGet(size), I32Sub, LocalTee(start), GlobalSet(frame)]);
    body.extend(code![LocalGet(start), LocalGet(site), store(0), LocalGet(start)]);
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
