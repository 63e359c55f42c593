//! The message for a stack overflow. Runs in a fault handler, so it neither
//! allocates nor locks.

use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::slot::Slot;

pub(super) static ENABLED: AtomicBool = AtomicBool::new(true);

/// Passes text on as it comes, so that no buffer limits a name's length.
struct Pieces<Print>(Print);

impl<Print: FnMut(&[u8])> Write for Pieces<Print> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0(text.as_bytes());
        Ok(())
    }
}

/// If `address` is in one of this thread's stacks, passes the report to
/// `print`, in pieces, and aborts.
pub(super) fn abort_if_overflow(address: usize, print: impl FnMut(&[u8])) {
    if !ENABLED.load(Relaxed) {
        return;
    }
    let Some(slot) = Slot::at(address) else { return };
    let mut out = Pieces(print);
    let _ = write!(
        out,
        "\nsinew: stack overflow. Raise the size with `stack_size` on `Options` or \
         `Fiber::builder()`, or move large locals to the heap.\n\
         The stack of {} KiB was too small for ",
        slot.size / 1024,
    );
    if let Ok(label) = slot.label.try_borrow() {
        let _ = writeln!(out, "{label}");
    }
    std::process::abort();
}
