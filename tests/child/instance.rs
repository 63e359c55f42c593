//! A child that is a second instance of the wasm module. Its console is its `stderr`.

use std::fmt;

use super::Ending;

#[derive(Debug)]
pub struct ExitStatus {
    trapped: bool,
}

impl ExitStatus {
    pub fn success(&self) -> bool {
        !self.trapped
    }

    /// A page has no exit codes.
    pub fn code(&self) -> Option<i32> {
        None
    }
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.trapped { "it trapped" } else { "it returned" })
    }
}

pub fn run(_test: &str, code: impl FnOnce()) -> Ending {
    run_this(code)
}

pub fn run_this(code: impl FnOnce()) -> Ending {
    let (trapped, stderr) = web_harness::in_child(code);
    Ending { status: ExitStatus { trapped }, stderr }
}

impl Ending {
    pub fn aborted(&self) -> bool {
        self.status.trapped
    }
}
