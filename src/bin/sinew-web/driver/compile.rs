//! The second role: stands between cargo and rustc.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::options::{self, Options};
use super::release;
use crate::transform::{Compiler, strip_names, transform};

const TARGET: &str = "wasm32-unknown-unknown";

/// Whether cargo is the caller, and not a script that runs `sinew-web` again.
pub fn is_compiler(arguments: &[OsString]) -> bool {
    let mut words = arguments.iter().map(|word| word.as_encoded_bytes());
    words.any(|word| word.starts_with(b"--crate-name") || word.starts_with(b"@") || word == b"-vV")
}

/// The first argument is the compiler.
pub fn run(options: &Options, arguments: Vec<OsString>) -> Result<ExitStatus> {
    let wrapper = env::var_os(options::WRAPPER_VARIABLE).filter(|wrapper| !wrapper.is_empty());
    let mut programs = wrapper.iter().chain(&arguments[..1]);
    let mut command = Command::new(programs.next().expect("there is a compiler"));
    command.args(programs);
    let cannot_run = |command: &Command| format!("cannot run {:?}", command.get_program());

    let mut invocation = Invocation::read(&arguments[1..])?;
    if invocation.value("--target") != Some(TARGET) {
        return command.args(&arguments[1..]).status().with_context(|| cannot_run(&command));
    }
    let strips = matches!(invocation.codegen("strip"), Some("symbols"));
    let compiler = release::ask(&arguments)?;
    adjust(&mut invocation, options, strips);
    // The newer encoding of exceptions is right with any LLVM.
    if compiler == Compiler::Unknown && !invocation.mentions("-wasm-use-legacy-eh") {
        invocation.push("-Cllvm-args=-wasm-use-legacy-eh=false");
    }
    invocation.pass_to(&mut command)?;
    let status = command.status().with_context(|| cannot_run(&command))?;
    if !status.success() {
        return Ok(status);
    }

    // A test or a benchmark has no crate type, with a harness or without.
    let is_linked = invocation.value("--crate-type").is_none()
        || invocation.values("--crate-type").any(|kind| matches!(kind, "bin" | "cdylib"));
    let module = invocation.output("wasm").filter(|_| is_linked && invocation.emits("link"));
    if let Some(path) = &module {
        rewrite(path, compiler, strips).with_context(|| path.display().to_string())?;
    }
    if let Some(path) = invocation.output("d").filter(|_| invocation.emits("dep-info")) {
        add_dependencies(&path, options)?;
    }
    Ok(status)
}

fn adjust(invocation: &mut Invocation, options: &Options, strips: bool) {
    // A profile's `panic = "abort"` stays, for Sinew to refuse with the remedy.
    if invocation.codegen("panic").is_none() {
        invocation.push("-Cpanic=unwind");
    }
    // The rewrite drops DWARF, so making it would only take time and memory.
    invocation.push("-Cdebuginfo=0");
    // Where two catches are inlined into one function, LLVM's `win-eh-prepare` can lose the value
    // of a variable that passes through both. Each catch begins in a function of this name.
    invocation.push("-Cllvm-args=-force-attribute=__rust_try:noinline");
    // The analysis reads symbols, so they must outlast the linker.
    if strips {
        invocation.push("-Cstrip=debuginfo");
    }
    let name = invocation.value("--crate-name").unwrap_or_default().to_owned();
    // With `std` and unwinding, these two demand `UnwindSafe` of every closure
    // and export, which crates written for the default build do not meet.
    // Without `std` they do not. Two of their features cannot do without it.
    let needs_std = |feature| invocation.has(&format!("feature=\"{feature}\""));
    if matches!(&*name, "wasm_bindgen" | "js_sys")
        && !options.keep_unwind_safe
        && !["enable-interning", "serde-serialize"].into_iter().any(needs_std)
    {
        invocation.remove_cfg("feature=\"std\"");
    }
}

fn rewrite(path: &Path, compiler: Compiler, strips: bool) -> Result<()> {
    let linked = fs::read(path)?;
    // If the transform fails, nothing must be left that looks like a finished build.
    fs::remove_file(path)?;
    let module = transform(&linked, compiler)?.unwrap_or(linked);
    Ok(fs::write(path, if strips { strip_names(&module)? } else { module })?)
}

/// Has cargo build a crate again when the options or the tool change, as both decide its flags.
fn add_dependencies(path: &Path, options: &Options) -> Result<()> {
    let mut rules = fs::read_to_string(path)?;
    if let Some(end) = rules.find('\n') {
        let tool = env::current_exe()?.display().to_string().replace(' ', "\\ ");
        rules.insert_str(end, &format!(" {tool}"));
    }
    rules += &format!("\n# env-dep:{}={}\n", options::VARIABLE, options.to_text());
    Ok(fs::write(path, rules)?)
}
