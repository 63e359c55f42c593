//! Stacks on Windows, where the system grows and guards each one itself.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::fs::File;
use std::io::{Write, stderr};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use corosensei::stack::{DefaultStack, Stack, StackTebFields};
use windows_sys::Win32::Foundation::EXCEPTION_STACK_OVERFLOW;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS,
};

use super::cpu::stack_pointer;
use super::report;
use super::slot::Bounds;
use crate::error::Error;

/// Pays for the stagger.
const EXTRA: usize = 4096;
/// The stack that a handler gets after an overflow. Rust's threads have this much.
const HANDLER_ROOM: u32 = 20 * 1024;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn SetThreadStackGuarantee(bytes: &mut u32) -> i32;
}

/// One stack and its guard.
pub(crate) struct Memory(RefCell<DefaultStack>);

impl Memory {
    pub fn bounds(&self) -> Bounds {
        let stack = self.0.borrow();
        let limit = stack.limit().get();
        Bounds { limit, len: stack.base().get() - limit }
    }

    pub fn teb_fields(&self) -> StackTebFields {
        self.0.borrow().teb_fields()
    }

    pub fn update_teb_fields(&self, stack_limit: usize, guaranteed_bytes: usize) {
        self.0.borrow_mut().update_teb_fields(stack_limit, guaranteed_bytes);
    }
}

/// Makes stacks of one size.
#[derive(Default)]
pub(super) struct Source(());

impl Source {
    pub fn take(&mut self, size: usize) -> Result<Memory, Error> {
        install_handler();
        let stack = DefaultStack::new(size + EXTRA).map_err(|cause| {
            Error::Limit(format!(
                "the system gave no guarded stack of {} KiB ({cause}); run fewer fibers, or raise \
                 the commit limit with a larger page file",
                size / 1024
            ))
        })?;
        Ok(Memory(RefCell::new(stack)))
    }

    /// Returns stacks' pages to the system.
    pub fn give_back(&mut self, stacks: impl Iterator<Item = Memory>) {
        stacks.for_each(drop);
    }
}

/// Installs the handler once for the process, and makes room for it once a
/// thread. A new stack takes that setting from the thread.
fn install_handler() {
    static HANDLER: Once = Once::new();
    thread_local!(static ROOM: i32 = SetThreadStackGuarantee(&mut { HANDLER_ROOM }));

    if !report::ENABLED.load(Relaxed) {
        return;
    }
    let _ = ROOM.try_with(|_| ());
    crate::library::pin();
    // SAFETY: `on_fault` has the signature of a vectored handler, and its library is pinned.
    HANDLER.call_once(|| unsafe {
        AddVectoredExceptionHandler(1, Some(on_fault));
    });
}

unsafe extern "system" fn on_fault(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system passes valid pointers.
    let code = unsafe { (*(*exception).ExceptionRecord).ExceptionCode };
    if code == EXCEPTION_STACK_OVERFLOW {
        // The handler runs on what is left of the stack that overflowed.
        if let Some(overflow) = report::Overflow::at(stack_pointer()) {
            overflow.abort(print);
        }
    }
    EXCEPTION_CONTINUE_SEARCH
}

/// Goes round `Stderr`, which may be borrowed by the code that overflowed, and
/// which puts 8 KiB on the stack to write to a console.
fn print(text: &[u8]) {
    // SAFETY: the handle is open or null, and this `File` never closes it.
    let mut file = ManuallyDrop::new(unsafe { File::from_raw_handle(stderr().as_raw_handle()) });
    let _ = file.write_all(text);
}
