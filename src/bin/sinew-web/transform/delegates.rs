//! Mends a fault in LLVM's older encoding of exceptions (llvm/llvm-project#187484).
//!
//! A `catch` with a tag lets other exceptions by. To send those to the right
//! place, LLVM wraps the whole `try` in a `try ... delegate`. But that also takes
//! what the handler throws, and optimised code goes on inside handlers. So an
//! unwind from there skips the destructors around it.
//!
//! ```text
//!  try                           block
//!    try    A                      try        A
//!    catch  B          ─►          catch      B
//!    end                           catch_all  try  rethrow  delegate $outer
//!  delegate $outer                 end
//!                                end
//! ```

use anyhow::{Result, ensure};

use super::wasm::{Branch, Construct, Function, Handler, Kind, Node, code};

/// What is known of the compiler that made a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Faulty,
    /// A mended LLVM writes the same shape, and relies on what it means. So it can be neither
    /// changed nor trusted.
    Unknown,
}

/// Says whether anything needed mending.
pub fn mend(function: &mut Function, compiler: Compiler) -> Result<bool> {
    let mut body = std::mem::take(&mut function.body);
    let is_mended = mend_sequence(&mut body, function);
    function.body = body;
    ensure!(
        !is_mended || compiler == Compiler::Faulty,
        "with the older encoding of exceptions, this compiler may have made it skip destructors; \
         remove `-wasm-use-legacy-eh` from your flags, or build with Rust 1.95"
    );
    Ok(is_mended)
}

fn mend_sequence(nodes: &mut [Node], function: &mut Function) -> bool {
    let mut is_mended = false;
    for node in nodes {
        if let Node::Construct(construct) = node {
            for sequence in construct.sequences() {
                is_mended |= mend_sequence(sequence, function);
            }
            is_mended |= mend_wrapper(construct, function);
        }
    }
    is_mended
}

fn mend_wrapper(wrapper: &mut Construct, function: &mut Function) -> bool {
    if let Kind::Try { delegate: Some(outer), .. } = wrapper.kind
        && let [Node::Construct(inner)] = &mut wrapper.body[..]
        && let Kind::Try { handlers, .. } = &mut inner.kind
        && handlers.last().is_some_and(|handler| handler.tag.is_some())
    {
        let kind = Kind::Try { handlers: Vec::new(), delegate: Some(outer) };
        let rethrow = code![Branch::Rethrow(inner.label)];
        let pass_on = Construct::new(function.new_label(), kind, &inner.signature.results, rethrow);
        handlers.push(Handler { tag: None, body: code![pass_on] });
        wrapper.kind = Kind::Block;
        return true;
    }
    false
}
