//! The few things that need instructions of the processor's own.
#![allow(unsafe_code)]

/// An address in the caller's frame. On the web, where a stack is in pieces, it is
/// only an address within the [`Bounds`](super::Bounds) of the stack that is running.
///
/// The address of a local would not do everywhere: AddressSanitizer keeps
/// locals off the stack.
#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let address: usize;
    cfg_select! {
        target_arch = "x86_64" => {
            // SAFETY: this only reads a register.
            unsafe { std::arch::asm!("mov {}, rsp", out(reg) address, options(nomem, nostack)) }
        }
        target_arch = "aarch64" => {
            // SAFETY: this only reads a register.
            unsafe { std::arch::asm!("mov {}, sp", out(reg) address, options(nomem, nostack)) }
        }
        target_family = "wasm" => {
            address = super::sys::running_stack();
        }
        _ => {
            let marker = std::mem::MaybeUninit::<u8>::uninit();
            address = marker.as_ptr().addr();
        }
    }
    address
}

/// Starts to load the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags));
    }
    let _ = address;
}

/// Starts to load every line of `value`.
#[inline(always)]
pub(crate) fn prefetch_value<T>(value: &T) {
    for offset in (0..size_of::<T>()).step_by(64) {
        prefetch(std::ptr::from_ref(value).addr() + offset);
    }
}

/// Tells valgrind that a range may be written and holds nothing yet. Outside
/// valgrind it does nothing.
#[inline(always)]
pub(super) fn mark_undefined(start: usize, len: usize) {
    #[cfg(all(unix, target_arch = "x86_64"))]
    {
        const MAKE_MEM_UNDEFINED: u64 = 0x4d43_0001;
        let request = [MAKE_MEM_UNDEFINED, start as u64, len as u64, 0, 0, 0];
        // SAFETY: the rotations make two whole turns, so no register changes.
        // Valgrind knows the sequence, reads the request and answers in `rdx`.
        unsafe {
            std::arch::asm!(
                "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
                in("rax") request.as_ptr(),
                out("rdx") _,
                options(nostack),
            );
        }
    }
    let _ = (start, len);
}
