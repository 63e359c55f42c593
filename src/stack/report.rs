//! The message for a stack overflow. Runs in a fault handler, so it neither
//! allocates nor locks.

use std::fmt;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::slot::Slot;

pub(super) static ENABLED: AtomicBool = AtomicBool::new(true);

/// Prints as the report on one stack.
pub(super) struct Overflow(Rc<Slot>);

impl Overflow {
    /// `None` unless `address` is in one of this thread's stacks and reports are on.
    pub fn at(address: usize) -> Option<Self> {
        ENABLED.load(Relaxed).then(|| Slot::at(address)).flatten().map(Self)
    }

    /// Passes the report to `print` in pieces, so that no buffer limits a name's length.
    #[cfg(not(target_family = "wasm"))]
    pub fn abort(self, print: impl FnMut(&[u8])) -> ! {
        struct Pieces<Print>(Print);

        impl<Print: FnMut(&[u8])> fmt::Write for Pieces<Print> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0(text.as_bytes());
                Ok(())
            }
        }

        let _ = fmt::write(&mut Pieces(print), format_args!("\n{self}\n"));
        std::process::abort()
    }
}

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "sinew: stack overflow. Raise the size with `stack_size` on `Options` or \
             `Fiber::builder()`, or move large locals to the heap.\n\
             The stack of {} KiB was too small for ",
            self.0.size / 1024,
        )?;
        self.0.label.try_borrow().map_or(Ok(()), |label| write!(f, "{label}"))
    }
}
