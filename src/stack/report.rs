//! The message for a stack overflow. Runs in a fault handler, so it neither
//! allocates nor locks.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::slot::Slot;

pub(super) static ENABLED: AtomicBool = AtomicBool::new(true);

/// If `address` is in one of this thread's stacks, passes the report to
/// `print` and returns true.
pub(super) fn overflow_at(address: usize, print: impl FnOnce(&[u8])) -> bool {
    let Some(slot) = Slot::at(address).filter(|_| ENABLED.load(Relaxed)) else {
        return false;
    };
    let mut buffer = [0; 1024];
    let mut text = Cursor::new(&mut buffer[..]);
    // The label comes last, so that a long name cuts off nothing else.
    let _ = write!(
        text,
        "\nsinew: stack overflow. Raise the size with `stack_size` on `Options` or \
         `Fiber::builder()`, or move large locals to the heap.\n\
         The stack of {} KiB was too small for ",
        slot.size / 1024,
    );
    if let Ok(label) = slot.label.try_borrow() {
        let _ = writeln!(text, "{label}");
    }
    let len = text.position() as usize;
    print(&buffer[..len]);
    true
}
