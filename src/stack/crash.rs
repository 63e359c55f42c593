//! Lets a Windows crash reporter hear of a crash inside a fiber.
//!
//! A reporter sets a filter with `SetUnhandledExceptionFilter`. What calls that is a handler on
//! the outermost frame of the thread. But the search for a handler stops at the end of the stack
//! that it began on, so from a fiber it never gets there. Each fiber therefore has such a frame
//! of its own.
//!
//! ```text
//!  the thread's stack:  system's handler ◄─ main ◄─ tick        never searched
//!  the fiber's stack:   our handler ◄─ the body ◄─ the fault    searched, from the right
//! ```
#![allow(unsafe_code)]

use std::arch::naked_asm;
use std::ffi::c_void;

use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_EXECUTE_HANDLER, EXCEPTION_POINTERS,
    EXCEPTION_RECORD, UnhandledExceptionFilter,
};
use windows_sys::Win32::System::Kernel::{
    EXCEPTION_DISPOSITION, ExceptionContinueExecution, ExceptionContinueSearch,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// How Rust's panics are raised, with Microsoft's tools and with GNU's. They are caught further on.
const PANICS: [u32; 4] = [0xE06D_7363, 0x2047_4343, 0x2147_4343, 0x2247_4343];

/// Runs a fiber's whole body.
#[inline(always)]
pub(crate) fn at_root<T>(body: impl FnOnce() -> T) -> T {
    unsafe extern "C-unwind" fn call<F: FnMut()>(closure: *mut c_void) {
        // SAFETY: the pointer is to the `F` in `enter`, which is borrowed for this call.
        unsafe { (*closure.cast::<F>())() }
    }

    fn enter<F: FnMut()>(mut closure: F) {
        // SAFETY: `call` is for this type, and the closure outlives it.
        unsafe { frame_with_handler((&raw mut closure).cast(), call::<F>) }
    }

    let (mut body, mut value) = (Some(body), None);
    enter(|| value = body.take().map(|body| body()));
    value.expect("the body returned")
}

/// Calls `function` with `argument`.
#[unsafe(naked)]
unsafe extern "C-unwind" fn frame_with_handler(
    argument: *mut c_void,
    function: unsafe extern "C-unwind" fn(*mut c_void),
) {
    naked_asm!(
        ".seh_proc {own}",
        ".seh_handler {handler}, @except",
        // The callee's 32 bytes, and 8 to align the stack.
        "sub rsp, 40",
        ".seh_stackalloc 40",
        ".seh_endprologue",
        "call rdx",
        // No handler is called for a frame whose next instruction is in its epilogue.
        "nop",
        "add rsp, 40",
        "ret",
        ".seh_endproc",
        own = sym frame_with_handler,
        handler = sym on_unhandled,
    )
}

/// Does what the system does at the root of a thread.
unsafe extern "system" fn on_unhandled(
    record: *mut EXCEPTION_RECORD,
    _frame: *mut c_void,
    context: *mut CONTEXT,
    _dispatcher: *mut c_void,
) -> EXCEPTION_DISPOSITION {
    // SAFETY: the system passes valid pointers, and this is a filter in its search for a handler,
    // where `UnhandledExceptionFilter` may be called.
    unsafe {
        let code = (*record).ExceptionCode.cast_unsigned();
        if PANICS.contains(&code) {
            return ExceptionContinueSearch;
        }
        let exception = EXCEPTION_POINTERS { ExceptionRecord: record, ContextRecord: context };
        match UnhandledExceptionFilter(&exception) {
            EXCEPTION_CONTINUE_EXECUTION => return ExceptionContinueExecution,
            EXCEPTION_EXECUTE_HANDLER => _ = TerminateProcess(GetCurrentProcess(), code),
            // A debugger gets its second chance.
            _ => {}
        }
        ExceptionContinueSearch
    }
}
