//! Stacks on the web: blocks of the heap. Linear memory has no guard pages, so
//! `sinew-web` checks each move of the stack pointer instead.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::report::Overflow;
use super::slot::Bounds;
use crate::error::Error;

/// Room for the stagger, and for the red zone and saved frames at the bottom.
const EXTRA: usize = 2048 + 1024;
/// What is left for the rest of the game when stacks are refused, since any
/// other allocation that fails is an abort.
const HEADROOM: usize = 4 << 20;

#[link(
    wasm_import_module = "Sinew: this build skipped the link step. Put sinew-web in front of the build command"
)]
unsafe extern "C" {
    #[link_name = "stack_pointer_v1"]
    pub(super) safe fn stack_pointer() -> usize;
}

#[repr(align(64))]
struct CacheLine {
    _bytes: MaybeUninit<[u8; 64]>,
}

/// One stack. It is reached only through its address.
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
    pub fn take(&mut self, size: usize) -> Result<Memory, Error> {
        let len = size + EXTRA;
        let (mut block, mut headroom) = (Vec::<CacheLine>::new(), Vec::<u8>::new());
        (block.try_reserve_exact(len / size_of::<CacheLine>()))
            .and_then(|()| headroom.try_reserve_exact(HEADROOM))
            .map_err(|_| {
                Error::Limit(format!(
                    "the page's memory has no room for a stack of {} KiB; run fewer fibers, or \
                     give them a smaller `stack_size`",
                    size / 1024
                ))
            })?;
        std::hint::black_box(headroom);
        let limit = block.as_mut_ptr().expose_provenance();
        Ok(Memory { _block: block, bounds: Bounds { limit, len } })
    }

    /// Linear memory never shrinks, but the heap can use the block again.
    pub fn give_back(&mut self, stacks: impl Iterator<Item = Memory>) {
        stacks.for_each(drop);
    }
}

/// Says that the stack around `address` has overflowed.
pub(crate) fn report_overflow(address: usize) {
    if let Some(overflow) = Overflow::at(address) {
        crate::host::print_fatal(format_args!("{overflow}"));
    }
}
