//! The two things that need an instruction of the processor's own.
#![allow(unsafe_code)]

/// An address in the caller's frame.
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
