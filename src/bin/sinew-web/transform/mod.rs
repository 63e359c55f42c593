//! Gives a linked wasm module the power to suspend a fiber.
//!
//! wasm cannot switch its call stack. So each function that can reach a wait is
//! rewritten to save its locals and return, and to go on later from where it was.
//!
//! ```text
//!  bytes ─► wasm::Module ─► analysis ─► rewriting ─► wasm::assemble ─► bytes
//!                           which calls  growing stacks,               (validated)
//!                           can suspend  resumable functions, runtime
//! ```

mod analysis;
mod delegates;
#[path = "../../../switch/web/protocol.rs"]
pub mod protocol;
mod rewriting;
mod wasm;

use anyhow::{Context, Result, bail, ensure};

use analysis::CallGraph;
pub use delegates::Compiler;
use rewriting::Runtime;
pub use wasm::strip_names;
use wasm::{Additions, FEATURES, Module, Renumbering, Services};

/// Passes recurse once for each nested block, and the rewrite nests two for each wait.
const STACK_SIZE: usize = 1 << 30;

/// Rewrites a module, or gives `None` if it has no fibers and nothing to mend.
pub fn transform(bytes: &[u8], compiler: Compiler) -> Result<Option<Vec<u8>>> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let outcome = thread.spawn_scoped(scope, || transform_module(bytes, compiler))?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn transform_module(bytes: &[u8], compiler: Compiler) -> Result<Option<Vec<u8>>> {
    if !wasm::imports_intrinsics(bytes)? {
        return mend_only(bytes, compiler);
    }
    let (module, mut bodies) = Module::parse(bytes)?;
    // Instances of one generic function then lie side by side, where gzip can see how alike they are.
    bodies.sort_by_cached_key(|body| module.readable_name(body.function()));
    refuse_missing_bindings(&module)?;
    let services = module.services()?;
    let calls = CallGraph::build(&module, &bodies, services)?;
    refuse_services_that_wait(services, &module, &calls)?;
    let mut additions = Additions::new(&module);
    let mut runtime = Runtime::declare(&module, &bodies, calls.uses_try_table(), &mut additions);

    let mut code = Vec::new();
    for body in bodies {
        let index = body.function();
        let refusal = || module.refusal(index);
        let mut function = body.read(&module, runtime.renumbering()).with_context(refusal)?;
        delegates::mend(&mut function, compiler).with_context(refusal)?;
        rewriting::rewrite(&mut function, index, &module, &calls, &mut runtime, &mut additions)
            .with_context(refusal)?;
        code.push(wasm::encode(function, &mut additions));
    }
    let renumbering = runtime.define(&module, services, &mut additions);
    validated(wasm::assemble(&module, &code, additions, &renumbering)?).map(Some)
}

/// A function that can wait asks a service for its frame, so a service must not be one.
fn refuse_services_that_wait(services: Services, module: &Module, calls: &CallGraph) -> Result<()> {
    for service in services.all() {
        ensure!(
            !calls.waits(service),
            "`{}` seems able to wait, so this standard library's panics are not known to sinew-web; \
             build with Rust 1.95, and let the linker keep the names of functions",
            module.readable_name(service)
        );
    }
    Ok(())
}

/// A module with no fibers has been built to unwind too.
fn mend_only(bytes: &[u8], compiler: Compiler) -> Result<Option<Vec<u8>>> {
    if !wasm::has_delegates(bytes)? {
        return Ok(None);
    }
    let (module, bodies) = Module::parse(bytes)?;
    let renumbering = Renumbering::unchanged(&module);
    let mut additions = Additions::new(&module);
    let mut is_mended = false;
    let mut code = Vec::new();
    for body in bodies {
        let index = body.function();
        let refusal = || module.refusal(index);
        let mut function = body.read(&module, &renumbering).with_context(refusal)?;
        is_mended |= delegates::mend(&mut function, compiler).with_context(refusal)?;
        code.push(wasm::encode(function, &mut additions));
    }
    let assemble = || validated(wasm::assemble(&module, &code, additions, &renumbering)?);
    is_mended.then(assemble).transpose()
}

fn validated(output: Vec<u8>) -> Result<Vec<u8>> {
    wasmparser::Validator::new_with_features(FEATURES)
        .validate_all(&output)
        .context("the rewritten module is not valid; this is a bug in sinew-web")?;
    Ok(output)
}

/// Without its `wasm-bindgen` feature Sinew imports a clock and a console from
/// `env`, which only a loader such as macroquad's provides.
fn refuse_missing_bindings(module: &Module) -> Result<()> {
    let imports = || module.imports.iter();
    let from_env = || imports().filter(|import| import.module == "env");
    if imports().any(|import| import.module.starts_with("__wbindgen"))
        && from_env().next().is_some()
        && from_env().all(|import| matches!(import.name, "now" | "console_error"))
    {
        bail!(
            "this game uses wasm-bindgen, whose loader has no `env.now` or `env.console_error`; \
             turn on Sinew's `wasm-bindgen` feature"
        );
    }
    Ok(())
}
