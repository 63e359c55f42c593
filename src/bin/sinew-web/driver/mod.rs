//! Sets up a web build with no change to the user's files or flags.
//!
//! The program runs in two roles. Started by the user, it sets a few variables
//! and runs the command. Cargo then starts it again in front of every rustc,
//! where it adds flags for wasm and rewrites what has been linked.
//!
//! ```text
//!  sinew-web ─► cargo, or trunk ─► sinew-web ─► rustc ─► game.wasm
//!  (command)    rebuilds std       (compile) ─► transform ─┘
//! ```

mod command;
mod compile;
mod invocation;
mod options;
mod release;

use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

use anyhow::Result;

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    let status = match options::Options::inherited()? {
        Some(options) if compile::is_compiler(&arguments) => compile::run(&options, arguments)?,
        _ => match command::run(arguments)? {
            Some(status) => status,
            None => return Ok(ExitCode::SUCCESS),
        },
    };
    Ok(exit_code(status))
}

fn exit_code(status: ExitStatus) -> ExitCode {
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, Into::into)
}
