//! What every stack switch must refuse, with or without a scheduler.

use crate::error::abort;
use crate::stack::{Bounds, Stack};

/// How often a body may catch its own cancellation before we give up on it.
const MAX_CATCHES: u32 = 1000;

/// corosensei copies a closure to the new stack and refuses one over 1 KiB.
/// This leaves room for what we wrap around it.
pub(crate) const fn needs_box<Body>() -> bool {
    size_of::<Body>() > 512 || align_of::<Body>() > 64
}

#[cold]
#[track_caller]
pub(crate) fn wrong_stack(act: &str, subject: &str, own: Bounds) -> ! {
    panic!(
        "cannot {act} here: this `{subject}` belongs to {}, and this code runs on another stack; \
         use the `{subject}` that the innermost body was given",
        Stack::label_at(own.limit)
    )
}

/// The unwind would be left half done, and the whole thread would see
/// `panicking()` meanwhile. A panic here would abort too, with less to say.
#[cold]
pub(crate) fn suspended_while_unwinding(own: Bounds) -> ! {
    abort(format_args!(
        "{} tried to wait or yield in a destructor while it was unwinding; move that work out of \
         the destructor, or spawn a new fiber for it",
        Stack::label_at(own.limit)
    ))
}

/// Called with the number of times that a body has been told to unwind.
pub(crate) fn limit_catches(throws: u32, own: Bounds) {
    if throws > MAX_CATCHES {
        abort(format_args!(
            "{} caught its own cancellation {MAX_CATCHES} times and will not stop; pass on what \
             `catch_unwind` catches, or use `Cx::catch`, which lets cancellation through",
            Stack::label_at(own.limit)
        ));
    }
}
