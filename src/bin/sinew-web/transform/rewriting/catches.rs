//! Puts back the registers that an exception leaves as its thrower had them.
//!
//! LLVM's handlers restore the pointer of their own function's stack. They know nothing of
//! the other stack, or of the count of the engine's. A destructor can run with those
//! too deep, but a function that catches a panic in a loop would lose a little each time.

use std::collections::HashSet;

use wasm_encoder::Instruction::*;
use wasm_encoder::ValType::I32;

use crate::transform::wasm::{Function, Kind, Label, Node, code, replace_nodes};

/// After each `catch` with a tag, restores `globals` to what they were when the function was
/// called or resumed. The locals that keep them are not saved in a frame.
pub fn restore_after_catching(function: &mut Function, globals: [u32; 2]) {
    let first_local = function.locals.len() as u32;
    let kept = || globals.into_iter().zip(first_local..);
    let restore = || kept().flat_map(|(global, local)| code![LocalGet(local), GlobalSet(global)]);

    let mut catches = false;
    // In the newer encoding a handler follows a block that encloses the `try`.
    let mut targets = HashSet::<Label>::new();
    replace_nodes(&mut function.body, &mut |mut node| {
        let Node::Construct(construct) = &mut node else { return vec![node] };
        match &mut construct.kind {
            Kind::Try { handlers, .. } => {
                for handler in handlers.iter_mut().filter(|handler| handler.tag.is_some()) {
                    handler.body.splice(0..0, restore());
                    catches = true;
                }
            }
            Kind::TryTable { catches } => {
                targets.extend(catches.iter().filter(|it| it.tag.is_some()).map(|it| it.target));
            }
            Kind::Block | Kind::Loop | Kind::If { .. } => {}
        }
        if !targets.remove(&construct.label) {
            return vec![node];
        }
        catches = true;
        [node].into_iter().chain(restore()).collect()
    });
    if catches {
        function.locals.extend([I32; 2]);
        let keep = kept().flat_map(|(global, local)| code![GlobalGet(global), LocalSet(local)]);
        function.body.splice(0..0, keep);
    }
}
