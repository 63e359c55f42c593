//! What the transform cannot do, it refuses with the cause.

use wasm_encoder::*;

use crate::programs::{INTRINSICS, globals, memory, table};
use crate::transform::{Compiler, transform};

/// A module of one function, `game::patrol`, whose imports all take nothing.
fn module(imported: &[(&str, &str)], write: impl FnOnce(&mut InstructionSink)) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([], []);
    let mut imports = ImportSection::new();
    for (module, name) in imported {
        imports.import(module, name, EntityType::Function(0));
    }
    let mut function = Function::new([(1, ValType::EXTERNREF)]);
    write(&mut function.instructions());
    function.instructions().end();
    let (mut symbols, mut names) = (NameMap::new(), NameSection::new());
    symbols.append(imported.len() as u32, "_RNvCs1234_4game6patrol");
    names.functions(&symbols);

    let mut module = Module::new();
    module.section(&types).section(&imports).section(FunctionSection::new().function(0));
    module.section(&table(1)).section(&memory()).section(&globals());
    module.section(CodeSection::new().function(&function)).section(&names);
    module.finish()
}

const SUSPEND: (&str, &str) = (INTRINSICS, "suspend_v1");

fn refusal(module: &[u8]) -> String {
    format!("{:#}", transform(module, Compiler::Faulty).unwrap_err())
}

#[test]
fn a_function_that_holds_a_reference_across_a_wait_is_refused_by_name() {
    let in_local = module(&[SUSPEND], |code| _ = code.call(0).local_get(0).drop());
    let on_stack = module(&[SUSPEND], |code| _ = code.ref_null(HeapType::FUNC).call(0).drop());
    for text in [refusal(&in_local), refusal(&on_stack)] {
        assert!(text.starts_with("cannot rewrite the function `game::patrol`: it holds"), "{text}");
    }
}

#[test]
fn a_reference_that_is_dead_at_the_wait_is_no_obstacle() {
    let module = module(&[SUSPEND], |code| _ = code.local_get(0).drop().call(0));
    assert!(transform(&module, Compiler::Faulty).unwrap().is_some());
}

#[test]
fn a_function_with_an_instruction_from_an_unknown_proposal_is_refused_by_name() {
    let text = refusal(&module(&[SUSPEND], |code| _ = code.i32_const(0).ref_i31().drop()));
    assert!(text.starts_with("cannot rewrite the function `game::patrol`: gc"), "{text}");
}

#[test]
fn a_library_from_another_release_is_refused() {
    let text = refusal(&module(&[(INTRINSICS, "suspend_v2")], |_| ()));
    assert!(text.contains("install the sinew-web of that release"), "{text}");
}

#[test]
fn a_game_on_wasm_bindgen_is_told_of_the_feature_unless_it_has_a_loader_too() {
    let imports = [SUSPEND, ("__wbindgen_placeholder__", "f"), ("env", "now"), ("env", "glClear")];
    assert!(refusal(&module(&imports[..3], |_| ())).contains("`wasm-bindgen` feature"));
    assert!(transform(&module(&imports, |_| ()), Compiler::Faulty).is_ok());
}

#[test]
fn a_module_with_no_fibers_is_left_alone() {
    assert_eq!(transform(&module(&[("env", "now")], |_| ()), Compiler::Faulty).unwrap(), None);
}
