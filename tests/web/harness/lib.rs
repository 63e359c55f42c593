//! The test runner's half inside the module. `run.mjs` is the other.
//!
//! Rust's own harness cannot print on wasm, and one trap would end all its tests.
#![cfg(all(target_family = "wasm", feature = "runner"))]
#![feature(test)]
#![allow(unsafe_code)]

extern crate test;

use std::panic::{catch_unwind, set_hook};
use std::time::Duration;

use test::{ShouldPanic, TestDescAndFn, TestFn};

#[link(wasm_import_module = "harness")]
unsafe extern "C" {
    /// The place in the list of the test to run, or -1 to list them.
    safe fn chosen() -> i32;
    fn listed(name: *const u8, len: usize, ignored: bool);
    fn printed(text: *const u8, len: usize);
    safe fn finished(passed: bool) -> !;
    safe fn is_child() -> bool;
    /// Runs this test in another instance. Gives 0 if it returned, and 1 if it trapped.
    safe fn run_child() -> u32;
    /// Copies as much of the child's console as fits, and gives its whole length.
    fn child_console(buffer: *mut u8, capacity: usize) -> usize;
}

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    safe fn now() -> f64;
}

/// Stands in for `std::time::Instant`, which panics on a page.
#[derive(Clone, Copy)]
pub struct Instant(f64);

impl Instant {
    /// The present.
    pub fn now() -> Self {
        Self(now())
    }

    /// The time since then.
    pub fn elapsed(self) -> Duration {
        Duration::from_secs_f64(now() - self.0)
    }
}

/// Lists the tests, or runs the one that the host has chosen.
pub fn run(tests: &[&TestDescAndFn]) {
    let Ok(chosen) = usize::try_from(chosen()) else {
        for TestDescAndFn { desc, .. } in tests {
            let name = desc.name.as_slice();
            // SAFETY: the pointer and length come from one string.
            unsafe { listed(name.as_ptr(), name.len(), desc.ignore) }
        }
        return;
    };
    set_hook(Box::new(|panic| print(&panic.to_string())));
    let TestFn::StaticTestFn(test) = tests[chosen].testfn else { panic!("not a plain test") };
    finished(match (catch_unwind(test), tests[chosen].desc.should_panic) {
        (Ok(result), ShouldPanic::No) => result.is_ok(),
        (Err(_), ShouldPanic::Yes) => true,
        (Err(payload), ShouldPanic::YesWithMessage(expected)) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            text.or(payload.downcast_ref().copied()).is_some_and(|text| text.contains(expected))
        }
        _ => false,
    })
}

/// Prints to the console, which is shown if the test fails.
pub fn print(text: &str) {
    // SAFETY: the pointer and length come from one string.
    unsafe { printed(text.as_ptr(), text.len()) }
}

/// Runs `code` in an instance of its own. Gives whether that trapped, and its console.
///
/// Whatever the test does before this call, the other instance does too.
pub fn in_child(code: impl FnOnce()) -> (bool, String) {
    if is_child() {
        code();
        finished(true);
    }
    let trapped = run_child() != 0;
    // SAFETY: the host writes no more than the capacity that it is given.
    let console = unsafe {
        let mut console = vec![0; child_console(std::ptr::null_mut(), 0)];
        child_console(console.as_mut_ptr(), console.len());
        console
    };
    (trapped, String::from_utf8(console).expect("the host writes UTF-8"))
}
