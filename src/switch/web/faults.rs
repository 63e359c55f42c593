//! The messages for the faults that the rewritten code detects.

use super::protocol::{Context, Fault};
use crate::host;
use crate::stack::{Stack, report_overflow};

/// Runs outside any fiber. When it returns, the function at fault traps, so the
/// browser's trace begins there.
pub(super) extern "C" fn report(context: *const Context, fault: Fault) {
    let cause = match fault {
        Fault::StackOverflow => return report_overflow(context.addr(), ""),
        Fault::DeepRecursion => {
            let note = "\nIts calls are nested almost as deep as a browser allows, and cannot move \
                to the heap: they are in a JavaScript callback, or in fibers that each run the \
                next. A larger `stack_size` will not help; prefer a loop.";
            return report_overflow(context.addr(), note);
        }
        Fault::OutOfMemory => {
            "needed more stack, and the page's memory has no room; run fewer fibers, or keep less \
             in their locals"
        }
        Fault::WaitInCallback => {
            "tried to wait or yield inside a JavaScript callback, which cannot be suspended; have \
             the callback complete a `Task` or fire an `Emitter`, and wait for that"
        }
        Fault::WaitInCleanup => {
            "tried to wait or yield in a destructor while it was unwinding; move that work out of \
             the destructor, or spawn a new fiber for it"
        }
        Fault::WaitInPanic => {
            "tried to wait or yield while a panic was being reported; take the wait out of the \
             panic's message, or out of the hook"
        }
        Fault::WaitUnderAlloca => {
            "tried to wait or yield in a callback of a function that uses `alloca` or a stack of \
             its own, which is at the top of the trace that follows; wait after it has returned"
        }
        Fault::ForeignException => {
            "called JavaScript that threw an exception, which cannot unwind a fiber; catch it in \
             JavaScript, or import the function with `#[wasm_bindgen(catch)]`. To see it, have the \
             browser's debugger pause on caught exceptions"
        }
        Fault::PanicInCallback => {
            "called JavaScript, and Rust code that it called back panicked; a panic cannot pass \
             through JavaScript to a fiber, so stop it in the callback with `catch_unwind`"
        }
    };
    host::print_fatal(format_args!("sinew: {} {cause}", Stack::label_at(context.addr())));
}
