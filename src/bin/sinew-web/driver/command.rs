//! The first role: runs the user's command in a prepared environment.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, bail, ensure};

use super::options::{self, Request, USAGE};

/// Gives `None` if there was only something to print.
pub fn run(arguments: Vec<OsString>) -> Result<Option<ExitStatus>> {
    let (options, words) = match Request::parse(arguments)? {
        Request::Run(options, words) => (options, words),
        Request::Print(text) => {
            println!("{text}");
            return Ok(None);
        }
    };
    let Some((program, arguments)) = words.split_first() else {
        bail!("there is no command to run\n\n{USAGE}");
    };
    let toolchain = arguments.first().filter(|word| word.as_encoded_bytes().starts_with(b"+"));
    require_std_source(toolchain)?;

    let mut command = Command::new(program);
    if env::var_os(options::VARIABLE).is_none() {
        let wrapper = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"].iter().find_map(env::var_os);
        command.env(options::WRAPPER_VARIABLE, wrapper.unwrap_or_default());
    }
    let status = command
        .args(arguments)
        .env(options::VARIABLE, options.to_text())
        .env("RUSTC_WRAPPER", env::current_exe()?)
        // The standard library that ships for this target cannot unwind.
        .env("CARGO_UNSTABLE_BUILD_STD", "std,panic_unwind")
        .env("RUSTC_BOOTSTRAP", "1")
        .status();
    status.map(Some).with_context(|| format!("cannot run {program:?}; is it installed?"))
}

fn require_std_source(toolchain: Option<&OsString>) -> Result<()> {
    // Cargo looks here first.
    if env::var_os("__CARGO_TESTS_ONLY_SRC_ROOT").is_some() {
        return Ok(());
    }
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(toolchain)
        .args(["--print", "sysroot"])
        .output()
        .context("cannot run rustc; install Rust with rustup")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    let sysroot = PathBuf::from(String::from_utf8(output.stdout)?.trim());
    ensure!(
        sysroot.join("lib/rustlib/src/rust/library").is_dir(),
        "a web build compiles the standard library, and {} lacks its source; run `rustup \
         component add rust-src`",
        sysroot.display()
    );
    Ok(())
}
