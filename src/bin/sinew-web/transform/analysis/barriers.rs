//! The functions that no wait can pass, though they make indirect calls.
//!
//! Nearly every function can panic or run out of memory, and the standard library
//! then formats a message and calls a hook. If a wait could pass there, nearly
//! every function would have to be rewritten. But the thread is `panicking()` by then,
//! or the process ends, and a fiber may not wait in its own panic on any platform.
//! Sinew's check of that has a blind spot, so the calls in a barrier are checked too.
//!
//! If a later library renames one of these, more is rewritten, and nothing is missed.

use crate::transform::wasm::Module;

const BARRIERS: [&str; 16] = [
    "core::panicking::panic_fmt",
    "core::panicking::panic_nounwind_fmt",
    "std::panicking::panic_with_hook",
    "std::panicking::resume_unwind",
    "std::panicking::catch_unwind::cleanup",
    "__rustc::rust_begin_unwind",
    "__rustc::rust_panic",
    "__rustc::__rust_start_panic",
    "__rustc::__rust_drop_panic",
    "__rustc::__rust_foreign_exception",
    "__rustc::__rust_alloc_error_handler",
    "alloc::alloc::handle_alloc_error",
    "std::alloc::rust_oom",
    // Every wait calls these. They format Sinew's own text, and then panic or end the process.
    "sinew::error::abort",
    "sinew::fiber::rules::suspended_while_unwinding",
    "sinew::fiber::rules::wrong_stack",
];

pub fn is_barrier(module: &Module, function: u32) -> bool {
    BARRIERS.contains(&&*module.readable_name(function))
}
