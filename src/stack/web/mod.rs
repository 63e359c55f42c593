//! Stacks on the web. Each begins as one small block of the heap, whatever its size, and
//! grows in [`segments`]. Linear memory has no guard pages, so `sinew-web` has each function
//! ask for its frame instead.
#![allow(unsafe_code)]

mod segments;

use std::mem::MaybeUninit;

use super::report::Overflow;
use super::slot::Bounds;
use crate::error::Error;
pub(crate) use segments::{Chain, Place, Refusal, Segment, Supply};

/// The size of a stack's first segment. A fiber that waits a few calls deep needs no other.
const FIRST_BLOCK: usize = 896;
/// What is left for the rest of the game when stacks are refused, since any
/// other allocation that fails is an abort.
const HEADROOM: usize = 4 << 20;

#[link(
    wasm_import_module = "Sinew: this build skipped the link step. Put sinew-web in front of the build command"
)]
unsafe extern "C" {
    /// An address in the first segment of the stack that is running, or zero outside any fiber.
    #[link_name = "running_stack_v2"]
    pub(super) safe fn running_stack() -> usize;
    #[link_name = "stack_pointer_v2"]
    safe fn stack_pointer() -> usize;
}

#[repr(align(64))]
struct CacheLine {
    _bytes: MaybeUninit<[u8; 64]>,
}

/// The first segment of one stack. It is reached only through its address.
pub(super) struct Memory {
    _block: Vec<CacheLine>,
    bounds: Bounds,
}

impl Memory {
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

/// Makes stacks of one size.
#[derive(Default)]
pub(super) struct Source(());

impl Source {
    pub fn take(&mut self, _size: usize) -> Result<Memory, Error> {
        let mut block = Vec::<CacheLine>::new();
        let mut headroom = Vec::<u8>::new();
        (block.try_reserve_exact(FIRST_BLOCK / size_of::<CacheLine>()))
            .and_then(|()| headroom.try_reserve_exact(HEADROOM))
            .map_err(|_| {
                Error::Limit(
                    "the page's memory has no room for another stack; run fewer fibers".into(),
                )
            })?;
        std::hint::black_box(headroom);
        let limit = block.as_mut_ptr().expose_provenance();
        // SAFETY: the block is aligned and of this size, and nothing else uses it.
        let first = unsafe { Segment::write(limit, FIRST_BLOCK) };
        Ok(Memory { _block: block, bounds: Bounds { limit, len: first.top() - limit } })
    }

    /// Linear memory never shrinks, but the heap can use the block again.
    pub fn give_back(&mut self, stacks: impl Iterator<Item = Memory>) {
        stacks.for_each(drop);
    }
}

/// How much of the stack with these bounds is in use, or zero if another is running.
#[inline(always)]
pub(super) fn depth(bounds: Bounds) -> usize {
    let pointer = stack_pointer();
    if bounds.contains(pointer) { bounds.top() - pointer } else { grown_depth(bounds, pointer) }
}

#[inline(never)]
fn grown_depth(bounds: Bounds, pointer: usize) -> usize {
    if !bounds.contains(running_stack()) {
        return 0;
    }
    // SAFETY: a stack that is running is alive, and its first segment's header is at its top.
    unsafe { Chain::at(bounds.top()) }.depth(pointer)
}

/// Says that the stack around `address` has overflowed, and adds `note`.
pub(crate) fn report_overflow(address: usize, note: &str) {
    if let Some(overflow) = Overflow::at(address) {
        crate::host::print_fatal(format_args!("{overflow}{note}"));
    }
}
