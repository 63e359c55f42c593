//! The mending of the `try ... delegate` that LLVM wraps around a `catch`.

use wasm_encoder::*;

use crate::evaluate;
use crate::programs::globals;
use crate::release::classify;
use crate::transform::{Compiler, transform};

const RUST: u32 = 0;
const FOREIGN: u32 = 1;

/// A module with no fibers. Its `run(is_foreign)` throws, throws again if the `catch` took
/// that, and says who got the exception: 1 for the cleanup around, and 2 for the delegate's.
fn wrapped_catch() -> Vec<u8> {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.try_(BlockType::Empty).try_(BlockType::Empty);
    code.try_(BlockType::Empty).try_(BlockType::Empty);
    code.local_get(0).if_(BlockType::Empty).throw(FOREIGN).end().throw(RUST);
    code.catch(RUST).throw(RUST).end().delegate(1);
    code.catch_all().i32_const(1).return_().end();
    code.catch_all().i32_const(2).return_().end();
    code.unreachable().end();

    let mut types = TypeSection::new();
    types.ty().function([], []);
    types.ty().function([ValType::I32], [ValType::I32]);
    let tag = TagType { kind: TagKind::Exception, func_type_idx: 0 };
    let mut module = Module::new();
    module.section(&types).section(FunctionSection::new().function(1));
    module.section(TagSection::new().tag(tag).tag(tag)).section(&globals());
    module.section(ExportSection::new().export("run", ExportKind::Func, 0));
    module.section(CodeSection::new().function(&function));
    module.finish()
}

fn catchers(name: &str, module: &[u8]) -> String {
    evaluate(name, module, "[0, 1].map(exports.run).join()")
}

#[test]
fn what_a_handler_throws_meets_the_cleanup_around_it_and_the_rest_is_still_delegated() {
    let faulty = wrapped_catch();
    assert_eq!(catchers("faulty.wasm", &faulty), "2,2");
    let mended = transform(&faulty, Compiler::Faulty).unwrap().unwrap();
    assert_eq!(catchers("mended.wasm", &mended), "1,2");
}

#[test]
fn that_shape_is_refused_from_a_compiler_that_may_mean_it() {
    let error = transform(&wrapped_catch(), Compiler::Unknown).unwrap_err();
    assert!(format!("{error:#}").contains("remove `-wasm-use-legacy-eh`"), "{error:#}");
}

#[test]
fn only_the_release_that_was_tested_is_taken_to_have_the_fault() {
    let class = |rust, llvm| classify(&format!("rustc\nrelease: {rust}\nLLVM version: {llvm}\n"));
    assert_eq!(class("1.95.0", "22.1.2"), Compiler::Faulty);
    assert_eq!(class("1.95.0", "21.1.8"), Compiler::Faulty);
    assert_eq!(class("1.95.0", "22.1.10"), Compiler::Unknown);
    assert_eq!(class("1.96.0", "22.1.2"), Compiler::Unknown);
    assert_eq!(classify(""), Compiler::Unknown);
}
