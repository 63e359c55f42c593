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

/// The handle is never closed, and `RTLD_NODELETE` outlasts a host that closes too many.
#[cfg(unix)]
fn pin_library_at(address: *const libc::c_void) {
    let Some(library) = object_at(address).filter(|it| !is_the_executable(it)) else { return };
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: the name lasts as long as the library. With `RTLD_NOLOAD`, `dlopen` loads nothing
    // and runs no constructor.
    unsafe { libc::dlopen(library.dli_fname, flags) };
}

#[cfg(unix)]
fn object_at(address: *const libc::c_void) -> Option<libc::Dl_info> {
    // SAFETY: zeroes are a valid `Dl_info`, and `dladdr` only compares the address.
    unsafe {
        let mut object = std::mem::zeroed();
        (libc::dladdr(address, &mut object) != 0).then_some(object)
    }
}

/// glibc gives `argv[0]` as the executable's name, and `dlopen` would go looking for that.
#[cfg(target_os = "linux")]
fn is_the_executable(object: &libc::Dl_info) -> bool {
    // SAFETY: it reads a value that the kernel gave the process.
    let headers = unsafe { libc::getauxval(libc::AT_PHDR) };
    let executable = object_at(std::ptr::without_provenance(headers as usize));
    executable.is_some_and(|it| it.dli_fbase == object.dli_fbase)
}

#[cfg(all(unix, not(target_os = "linux")))]
fn is_the_executable(_: &libc::Dl_info) -> bool {
    false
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
