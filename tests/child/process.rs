//! A child that is a process.
//!
//! `SINEW_TEST_RUNNER` names a program, with arguments split on spaces, through
//! which to start the child: an emulator, for instance.

use std::env;
pub use std::process::ExitStatus;
use std::process::{self, Command};

use super::Ending;

/// Set in the child.
const MARK: &str = "SINEW_TEST_CHILD";

/// Runs `code` in a child, which exits with success if `code` returns.
///
/// `test` is the full name of the calling test, as `cargo test` prints it.
/// Whatever the test does before this call, the child does too.
#[track_caller]
pub fn run(test: &str, code: impl FnOnce()) -> Ending {
    if env::var_os(MARK).is_some() {
        code();
        process::exit(0);
    }
    let output = this_binary()
        .args([test, "--exact", "--include-ignored", "--nocapture"])
        .env(MARK, "1")
        .env("RUST_BACKTRACE", "0")
        .output()
        .expect("cannot start the child");
    let found = String::from_utf8_lossy(&output.stdout).contains("running 1 test");
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(found, "the child ran no test named `{test}`:\n{stderr}");
    Ending { status: output.status, stderr }
}

/// As [`run`], for the calling test, whose name is that of its thread.
#[track_caller]
pub fn run_this(code: impl FnOnce()) -> Ending {
    run(std::thread::current().name().expect("call this on the test's own thread"), code)
}

fn this_binary() -> Command {
    let binary = env::current_exe().expect("cannot find the test binary");
    let runner = env::var("SINEW_TEST_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace();
    let Some(program) = words.next() else { return Command::new(binary) };
    let mut command = Command::new(program);
    command.args(words).arg(binary);
    command
}

impl Ending {
    /// Whether the child ended as [`process::abort`] ends one.
    #[cfg(unix)]
    pub fn aborted(&self) -> bool {
        std::os::unix::process::ExitStatusExt::signal(&self.status) == Some(libc::SIGABRT)
    }

    /// Whether the child ended as [`process::abort`] ends one.
    #[cfg(windows)]
    pub fn aborted(&self) -> bool {
        const STATUS_STACK_BUFFER_OVERRUN: u32 = 0xC000_0409;
        self.status.code() == Some(STATUS_STACK_BUFFER_OVERRUN.cast_signed())
    }
}
