//! Runs one test in a process of its own, for cases that end the process.
//!
//! A test calls [`run`] with its own name and the deadly code. In the parent
//! that starts the test binary again, on that test alone; in the child it runs
//! the code.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

#[cfg_attr(not(target_family = "wasm"), path = "process.rs")]
#[cfg_attr(target_family = "wasm", path = "instance.rs")]
mod platform;

use platform::ExitStatus;
pub use platform::{run, run_this};

/// How a child process ended.
#[derive(Debug)]
pub struct Ending {
    pub status: ExitStatus,
    pub stderr: String,
}

impl Ending {
    #[track_caller]
    pub fn assert_aborted_saying(&self, text: &str) {
        let Self { status, stderr } = self;
        assert!(self.aborted(), "the child did not abort; {status}:\n{stderr}");
        assert!(stderr.contains(text), "the child did not say `{text}`:\n{stderr}");
    }

    #[track_caller]
    pub fn assert_succeeded(&self) {
        assert!(self.status.success(), "the child failed; {}:\n{}", self.status, self.stderr);
    }
}
