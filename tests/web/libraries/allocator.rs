//! These tests run on an allocator that, for all that `sinew-web` can tell, might wait.
//! So it runs on a fiber's stack, and that stack grows in the middle of it.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

#[global_allocator]
static ALLOCATOR: Hooked = Hooked;

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

struct Hooked;

/// Its indirect call has the signature of a destructor.
#[inline(never)]
fn call_hook() {
    let mut notes = [0_u8; 2000];
    black_box::<fn(&mut [u8; 2000])>(|notes| notes[0] = 1)(&mut notes);
}

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Hooked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if IS_INSIDE.replace(true) {
            std::process::abort();
        }
        call_hook();
        IS_INSIDE.set(false);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}
