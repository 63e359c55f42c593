//! Anonymous memory, and the two ways to put a guard in it.
//!
//! A `Mapping` hands out addresses, never references. Its callers pass only
//! ranges that no fiber is using to `guard`, `discard` and `advise`.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[cfg(target_os = "linux")]
use super::linux;

pub(in crate::stack) static FORCE_MPROTECT: AtomicBool = AtomicBool::new(false);

/// How many guards in this process were made with `mprotect`.
static PROTECTED: AtomicUsize = AtomicUsize::new(0);

pub(super) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(super) struct Mapping {
    start: *mut u8,
    len: usize,
    /// This mapping's share of `PROTECTED`.
    protected: Cell<usize>,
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
        let mapping = Self { start: start.cast(), len, protected: Cell::new(0) };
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
        {
            let regions = !FORCE_MPROTECT.load(Relaxed) && linux::has_guard_regions();
            if regions && self.advise(offset, len, linux::MADV_GUARD_INSTALL).is_ok() {
                return Ok(());
            }
            if PROTECTED.load(Relaxed) >= linux::max_protected() {
                return Err(io::Error::other("the process has few mappings left"));
            }
        }
        // SAFETY: the range is inside this mapping, and holds nothing.
        check(unsafe { libc::mprotect(self.range(offset, len), len, libc::PROT_NONE) })?;
        PROTECTED.fetch_add(1, Relaxed);
        self.protected.update(|count| count + 1);
        Ok(())
    }

    /// Lets the system take back the range's pages.
    pub fn discard(&self, offset: usize, len: usize) {
        // On Apple's systems only `MADV_FREE` gives pages up.
        let apple = cfg!(target_vendor = "apple");
        let advice = if apple { libc::MADV_FREE } else { libc::MADV_DONTNEED };
        // On failure the pages stay ours, which costs memory and nothing else.
        let _ = self.advise(offset, len, advice);
    }

    pub fn advise(&self, offset: usize, len: usize, advice: libc::c_int) -> io::Result<()> {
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
        PROTECTED.fetch_sub(self.protected.get(), Relaxed);
    }
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
