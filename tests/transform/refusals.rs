//! What the transform cannot do, it refuses with the cause.

use wasm_encoder::*;

use crate::evaluate;
use crate::programs::{INTRINSICS, SERVICES, STACK_POINTER, globals, memory, table};
use crate::transform::{Compiler, transform};

/// A module of one function, `game::patrol`, whose imports all take nothing.
fn module(imported: &[(&str, &str)], write: impl FnOnce(&mut InstructionSink)) -> Vec<u8> {
    module_with_service(imported, write, |_| ())
}

fn module_with_service(
    imported: &[(&str, &str)],
    write: impl FnOnce(&mut InstructionSink),
    write_service: impl FnOnce(&mut InstructionSink),
) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([], []);
    types.ty().function([ValType::I32; 3], [ValType::I32]);
    let mut imports = ImportSection::new();
    for (module, name) in imported {
        imports.import(module, name, EntityType::Function(0));
    }
    let mut function = Function::new([(1, ValType::EXTERNREF), (1, ValType::I32)]);
    write(&mut function.instructions());
    function.instructions().end();
    let mut service = Function::new([]);
    write_service(&mut service.instructions());
    service.instructions().unreachable().end();
    let mut exports = ExportSection::new();
    exports.export("patrol", ExportKind::Func, imported.len() as u32);
    for name in SERVICES {
        exports.export(name, ExportKind::Func, imported.len() as u32 + 1);
    }
    let (mut symbols, mut names) = (NameMap::new(), NameSection::new());
    symbols.append(imported.len() as u32, "_RNvCs1234_4game6patrol");
    names.functions(&symbols);

    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(FunctionSection::new().function(0).function(1));
    module.section(&table(1)).section(&memory()).section(&globals()).section(&exports);
    module.section(ElementSection::new().declared(Elements::Functions([0][..].into())));
    module.section(CodeSection::new().function(&function).function(&service)).section(&names);
    module.finish()
}

const SUSPEND: (&str, &str) = (INTRINSICS, "suspend_v2");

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

/// Lowers the stack pointer by a number that is not known until it runs.
fn alloca(code: &mut InstructionSink) {
    code.global_get(STACK_POINTER).local_get(1).i32_sub().global_set(STACK_POINTER);
}

#[test]
fn a_function_that_can_wait_and_moves_the_stack_pointer_in_its_own_way_is_refused_by_name() {
    let lower = |code: &mut InstructionSink| {
        code.global_get(STACK_POINTER)
            .i32_const(16)
            .i32_sub()
            .local_tee(1)
            .global_set(STACK_POINTER);
    };
    let moves: [&dyn Fn(&mut InstructionSink); 5] = [
        &alloca,
        &|code| (0..2).for_each(|_| lower(code)),
        &|code| {
            lower(code);
            code.local_get(1).i32_const(-16).i32_add().global_set(STACK_POINTER);
        },
        &|code| _ = code.i32_const(1024).global_set(STACK_POINTER),
        &|code| _ = code.global_get(STACK_POINTER).i32_const(16).i32_sub().local_set(1),
    ];
    for moving in moves {
        let text = refusal(&module(&[SUSPEND], |code| moving(code.call(0))));
        let start = "cannot rewrite the function `game::patrol`: a wait can pass through it";
        assert!(text.starts_with(start) && text.contains("`alloca`"), "{text}");
    }
}

#[test]
fn a_function_that_cannot_wait_may_use_alloca_and_traps_if_it_takes_too_much() {
    let run = |bytes: i32| {
        let mut module = module(&[SUSPEND], |code| alloca(code.i32_const(bytes).local_set(1)));
        module = transform(&module, Compiler::Faulty).unwrap().unwrap();
        let script = "try { exports.patrol(); 'returned' } catch (error) { error.message }";
        evaluate("alloca.wasm", &module, script)
    };
    assert_eq!([run(1 << 19), run(1 << 20)], ["returned", "unreachable"]);
}

/// Its indirect call has the signature of `suspend`, which is in the table.
#[test]
fn a_function_with_alloca_that_only_seems_able_to_wait_is_accepted() {
    let module = module(&[SUSPEND], |code| {
        alloca(code);
        code.i32_const(0).call_indirect(0, 0);
    });
    assert!(transform(&module, Compiler::Faulty).unwrap().is_some());
}

#[test]
fn a_library_whose_stacks_could_not_grow_without_waiting_is_refused() {
    let text = refusal(&module_with_service(&[SUSPEND], |_| (), |code| _ = code.call(0)));
    assert!(text.contains("seems able to wait"), "{text}");
}

#[test]
fn a_function_with_an_instruction_from_an_unknown_proposal_is_refused_by_name() {
    let text = refusal(&module(&[SUSPEND], |code| _ = code.i32_const(0).ref_i31().drop()));
    assert!(text.starts_with("cannot rewrite the function `game::patrol`: gc"), "{text}");
}

#[test]
fn a_library_from_another_release_is_refused() {
    let text = refusal(&module(&[(INTRINSICS, "suspend_v1")], |_| ()));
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
