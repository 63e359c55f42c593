//! How a function uses the stack in linear memory.
//!
//! LLVM reads the stack pointer once, lowers it by a constant and perhaps aligns it.
//! After that it only puts back one of the two values: in each handler, and at each exit.
//! This follows the arithmetic through locals, to see that a function keeps to that.

use std::collections::HashMap;

use wasm_encoder::Instruction::{self, *};

use crate::transform::wasm::{Function, Node, STACK_POINTER};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prologue {
    /// It needs at most this many bytes. With none, it only restores the pointer in a handler.
    Frame(u32),
    /// It does not use the stack, though it may read the pointer.
    Absent,
    /// It keeps its few locals under the pointer without moving that, as only a leaf may.
    UnderThePointer,
    /// It calls `alloca`, or was not made by LLVM.
    Unknown,
}

pub fn prologue(function: &mut Function) -> Prologue {
    let mut walk = Walk::default();
    walk.sequence(&mut function.body);
    if walk.is_strange || walk.reads > 1 {
        Prologue::Unknown
    } else if walk.has_written {
        Prologue::Frame(walk.size)
    } else if walk.has_subtracted {
        Prologue::UnderThePointer
    } else {
        Prologue::Absent
    }
}

#[derive(Clone, Copy)]
enum Value {
    Number(i64),
    /// An address at most this far under where the pointer was when the function began.
    Under(i64),
    Other,
}

#[derive(Default)]
struct Walk {
    /// The top of the operand stack, as far as it is known.
    operands: Vec<Value>,
    /// What locals have been given since control last branched or joined.
    recent: HashMap<u32, Value>,
    /// What they held at the end of the prologue.
    from_prologue: HashMap<u32, Value>,
    is_in_prologue: bool,
    size: u32,
    reads: u32,
    has_subtracted: bool,
    has_written: bool,
    is_strange: bool,
}

impl Walk {
    fn sequence(&mut self, nodes: &mut [Node]) {
        for node in nodes {
            match node {
                Node::Plain(instruction) => self.instruction(instruction),
                Node::Call(_) | Node::Branch(_) => self.operands.clear(),
                Node::Construct(construct) => {
                    for sequence in construct.sequences() {
                        self.end_straight_line();
                        self.sequence(sequence);
                    }
                }
            }
        }
        self.end_straight_line();
    }

    fn end_straight_line(&mut self) {
        self.operands.clear();
        let mut recent = std::mem::take(&mut self.recent);
        if std::mem::take(&mut self.is_in_prologue) {
            recent.retain(|_, value| matches!(value, Value::Under(_)));
            self.from_prologue = recent;
        }
    }

    fn pop(&mut self) -> Value {
        self.operands.pop().unwrap_or(Value::Other)
    }

    fn instruction(&mut self, instruction: &Instruction) {
        match *instruction {
            GlobalGet(STACK_POINTER) => {
                self.reads += 1;
                self.is_in_prologue = true;
                self.operands.push(Value::Under(0));
            }
            GlobalSet(STACK_POINTER) => self.write(),
            I32Const(number) => self.operands.push(Value::Number(number.into())),
            LocalGet(local) => {
                let known = self.recent.get(&local).or(self.from_prologue.get(&local));
                self.operands.push(known.copied().unwrap_or(Value::Other));
            }
            LocalSet(local) | LocalTee(local) => {
                let value = self.pop();
                self.recent.insert(local, value);
                self.operands.extend(matches!(instruction, LocalTee(_)).then_some(value));
            }
            I32Sub | I32Add | I32And => self.arithmetic(instruction),
            _ => self.operands.clear(),
        }
    }

    fn arithmetic(&mut self, instruction: &Instruction) {
        let right = self.pop();
        let left = self.pop();
        let result = match (left, right, instruction) {
            (Value::Under(depth), Value::Number(bytes), I32Sub) => Value::Under(depth + bytes),
            (Value::Under(depth), Value::Number(bytes), I32Add) => Value::Under(depth - bytes),
            (Value::Under(depth), Value::Number(mask @ ..0), I32And) => Value::Under(depth + !mask),
            _ => Value::Other,
        };
        self.has_subtracted |= matches!(result, Value::Under(1..));
        self.operands.push(result);
    }

    fn write(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_written, true);
        let depth = match self.pop() {
            Value::Under(depth) => i32::try_from(depth).and_then(u32::try_from).ok(),
            Value::Number(_) | Value::Other => None,
        };
        match depth {
            Some(depth) if is_first && self.is_in_prologue => self.size = depth,
            Some(depth) if depth <= self.size => {}
            _ => self.is_strange = true,
        }
    }
}
