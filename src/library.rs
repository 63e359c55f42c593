//! Keeps Sinew's code in memory when it is part of a dynamic library.
//!
//! A fault handler and a background job outlive the call that made them. If their library were
//! unloaded, as in hot reloading, they would jump into unmapped memory. So whoever makes one
//! pins the library first. A library that makes neither can still be unloaded.
#![cfg(not(target_family = "wasm"))]
#![allow(unsafe_code)]

use std::sync::Once;

/// Its address also says which library this is.
static PINNED: Once = Once::new();

/// Keeps this library loaded until the process ends. In an executable it changes nothing.
pub(crate) fn pin() {
    PINNED.call_once(|| pin_library_at((&raw const PINNED).cast()));
}

/// A library stays for as long as any handle to it is open, and this one is never closed.
#[cfg(unix)]
fn pin_library_at(address: *const libc::c_void) {
    // SAFETY: zeroes are a valid `Dl_info`. `dladdr` gives a name that lasts as long as the
    // library, and with `RTLD_NOLOAD`, `dlopen` loads nothing and runs no constructor.
    unsafe {
        let mut library: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut library) != 0 {
            libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        }
    }
}

#[cfg(windows)]
fn pin_library_at(address: *const u16) {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };

    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let mut library = std::ptr::null_mut();
    // SAFETY: with `FROM_ADDRESS` the pointer is only compared, and `library` can be written.
    unsafe { GetModuleHandleExW(flags, address, &mut library) };
}
