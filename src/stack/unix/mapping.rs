//! Anonymous memory, and the two ways to put a guard in it.
//!
//! A `Mapping` hands out addresses, never references. Its callers pass only
//! ranges that no fiber is using to `guard` and `discard`.
#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::AtomicBool;

pub(in crate::stack) static FORCE_MPROTECT: AtomicBool = AtomicBool::new(false);

pub(super) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(super) struct Mapping {
    start: *mut u8,
    len: usize,
}

impl Mapping {
    pub fn new(len: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let flags = flags | libc::MAP_NORESERVE;
        #[cfg(target_os = "openbsd")]
        let flags = flags | libc::MAP_STACK;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the system picks the address, so nothing is overwritten.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), len, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let mapping = Self { start: start.cast(), len };
        // A huge page would make the first touch of a stack cost 2 MiB.
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let _ = mapping.advise(0, len, libc::MADV_NOHUGEPAGE);
        Ok(mapping)
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    /// Makes every access to the range fault.
    pub fn guard(&self, offset: usize, len: usize) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if regions::usable() && self.advise(offset, len, regions::INSTALL).is_ok() {
            return Ok(());
        }
        // SAFETY: the range is inside this mapping, and holds nothing.
        check(unsafe { libc::mprotect(self.range(offset, len), len, libc::PROT_NONE) })
    }

    /// Lets the system take back the range's pages.
    pub fn discard(&self, offset: usize, len: usize) {
        // On Apple's systems only `MADV_FREE` gives pages up.
        let apple = cfg!(target_vendor = "apple");
        let advice = if apple { libc::MADV_FREE } else { libc::MADV_DONTNEED };
        // On failure the pages stay ours, which costs memory and nothing else.
        let _ = self.advise(offset, len, advice);
    }

    fn advise(&self, offset: usize, len: usize, advice: libc::c_int) -> io::Result<()> {
        // SAFETY: the range is inside this mapping, and holds nothing in use.
        check(unsafe { libc::madvise(self.range(offset, len), len, advice) })
    }

    fn range(&self, offset: usize, len: usize) -> *mut libc::c_void {
        assert!(offset + len <= self.len);
        self.at(offset).cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of our mapping, and whoever runs on a part
        // of it holds a share in its owner.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Linux's guard regions, which do not split a mapping as `mprotect` does.
#[cfg(target_os = "linux")]
mod regions {
    use std::sync::LazyLock;
    use std::sync::atomic::Ordering::Relaxed;

    use super::{FORCE_MPROTECT, Mapping, page_size};

    /// `MADV_GUARD_INSTALL`, which `libc` does not name.
    pub const INSTALL: libc::c_int = 102;

    pub fn usable() -> bool {
        static PROVEN: LazyLock<bool> = LazyLock::new(|| guard_faults().unwrap_or(false));
        !FORCE_MPROTECT.load(Relaxed) && *PROVEN
    }

    /// qemu-user reports success and installs nothing, so ask for a read.
    fn guard_faults() -> Option<bool> {
        let page = page_size();
        let trial = Mapping::new(page).ok()?;
        trial.advise(0, page, INSTALL).ok()?;
        let refusal = trial.advise(0, page, libc::MADV_POPULATE_READ).err()?;
        Some(refusal.raw_os_error() == Some(libc::EFAULT))
    }
}
