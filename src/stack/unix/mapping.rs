//! Anonymous memory, and the two ways to put a guard in it.
//!
//! A `Mapping` hands out addresses, never references. Its callers pass only
//! ranges that no fiber is using to `guard`, `discard` and `advise`.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[cfg(any(target_os = "linux", target_os = "android"))]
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

/// Why the system gave no memory, and which limit to raise.
#[derive(Debug)]
pub(super) struct Refusal {
    pub cause: io::Error,
    pub limit: &'static str,
}

const IS_LINUX: bool = cfg!(any(target_os = "linux", target_os = "android"));
/// `MADV_DONTNEED` leaves both kinds of guard in place. Mapping over them does not.
pub(super) const DISCARD_KEEPS_GUARDS: bool = IS_LINUX;
const READ_WRITE: libc::c_int = libc::PROT_READ | libc::PROT_WRITE;
const ADDRESS_LIMITS: &str = match IS_LINUX {
    true => "`vm.max_map_count` (sysctl) or the address-space limit (`ulimit -v`)",
    false => "the address-space limit (`ulimit -v`) or the data limit (`ulimit -d`)",
};
const DATA_LIMITS: &str =
    "the data limit (`ulimit -d`) or the commit limit (`vm.overcommit_memory`)";

fn refused(limit: &'static str) -> impl Fn(io::Error) -> Refusal {
    move |cause| match cause.raw_os_error() {
        Some(libc::EAGAIN) => Refusal { cause, limit: "the limit on locked memory (`ulimit -l`)" },
        _ => Refusal { cause, limit },
    }
}

/// # Safety
///
/// With `MAP_FIXED`, nothing in the range may be in use.
unsafe fn map(
    start: *mut libc::c_void,
    len: usize,
    access: libc::c_int,
    flags: libc::c_int,
) -> io::Result<*mut u8> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANON;
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let flags = flags | libc::MAP_NORESERVE;
    #[cfg(target_os = "openbsd")]
    let flags = flags | libc::MAP_STACK;
    // SAFETY: the system picks the address, or else the caller has no use for what is there.
    let start = unsafe { libc::mmap(start, len, access, flags, -1, 0) };
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start.cast()) }
}

impl Mapping {
    pub fn new(len: usize) -> Result<Self, Refusal> {
        // After `mlockall(MCL_FUTURE)`, Linux fills in every page of a mapping that can be
        // written. So it starts with no access, and gets that once it is unlocked.
        let access = if IS_LINUX { libc::PROT_NONE } else { READ_WRITE };
        // SAFETY: there is no `MAP_FIXED`.
        let start = unsafe { map(std::ptr::null_mut(), len, access, 0) }
            .map_err(refused(ADDRESS_LIMITS))?;
        let mapping = Self { start, len, protected: Cell::new(0) };
        #[cfg(any(target_os = "linux", target_os = "android"))]
        {
            // A huge page would make the first touch of a stack cost 2 MiB.
            let _ = mapping.advise(0, len, libc::MADV_NOHUGEPAGE);
        }
        if IS_LINUX {
            // SAFETY: the range is this mapping, which holds nothing yet.
            check(unsafe {
                libc::munlock(start.cast(), len);
                libc::mprotect(start.cast(), len, READ_WRITE)
            })
            .map_err(refused(DATA_LIMITS))?;
        }
        Ok(mapping)
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    /// Makes every access to the range fault.
    pub fn guard(&self, offset: usize, len: usize) -> Result<(), Refusal> {
        let refused = refused(ADDRESS_LIMITS);
        #[cfg(any(target_os = "linux", target_os = "android"))]
        {
            let regions = !FORCE_MPROTECT.load(Relaxed) && linux::has_guard_regions();
            if regions && self.advise(offset, len, linux::MADV_GUARD_INSTALL).is_ok() {
                return Ok(());
            }
            if PROTECTED.load(Relaxed) >= linux::max_protected() {
                return Err(refused(io::Error::other("the process has few mappings left")));
            }
        }
        // SAFETY: the range is inside this mapping, and holds nothing.
        check(unsafe { libc::mprotect(self.range(offset, len), len, libc::PROT_NONE) })
            .map_err(refused)?;
        PROTECTED.fetch_add(1, Relaxed);
        self.protected.update(|count| count + 1);
        Ok(())
    }

    /// Gives the range's pages back to the system.
    pub fn discard(&self, offset: usize, len: usize) {
        match IS_LINUX {
            // On failure the pages stay ours, which costs memory and nothing else.
            true => _ = self.advise(offset, len, libc::MADV_DONTNEED),
            false => self.replace(offset, len),
        }
    }

    /// On Apple's systems and the BSDs, advice is only a hint, and the pages go on counting
    /// against the process. Mapping over them frees them everywhere.
    fn replace(&self, offset: usize, len: usize) {
        // SAFETY: the range is inside this mapping, and holds nothing in use.
        let mapped = unsafe { map(self.range(offset, len), len, READ_WRITE, libc::MAP_FIXED) };
        if let Err(cause) = mapped {
            // The range may be unmapped now, for anyone to take.
            crate::error::abort(format_args!("cannot renew an idle stack: {cause}"));
        }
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// The way of the other systems, which CI cannot run.
    #[test]
    fn a_replaced_range_has_lost_its_pages_and_its_neighbours_have_not() {
        let page = page_size();
        let mapping = Mapping::new(3 * page).unwrap();
        let pages = [0, 1, 2].map(|index| mapping.at(index * page));
        // SAFETY: each address is in the mapping, which can be read and written throughout.
        let bytes = unsafe {
            pages.iter().for_each(|byte| byte.write_volatile(7));
            mapping.replace(page, page);
            pages.map(|byte| byte.read_volatile())
        };
        assert_eq!(bytes, [7, 0, 7]);
    }
}
