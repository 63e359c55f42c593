//! Stacks on Unix, cut from large mappings.

#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux;
mod mapping;
mod signal;

use std::cell::Cell;
use std::rc::{Rc, Weak};

use corosensei::stack::valgrind::ValgrindStackRegistration;

use super::slot::Bounds;
use crate::error::Error;
pub(super) use mapping::FORCE_MPROTECT;
use mapping::{DISCARD_KEEPS_GUARDS, Mapping, Refusal, page_size};

/// Rust probes each page of a large frame. C code may not, so be generous. On 32-bit ARM
/// nothing does, and only a frame that is smaller than the guard is sure to hit it.
const GUARD_SIZE: usize = if cfg!(target_arch = "arm") { 256 } else { 16 } * 1024;
const CHUNK_SIZE: usize = 64 * 1024 * 1024;
/// The address space that stacks leave for the heap, which aborts when it has none.
const HEADROOM: usize = 64 * 1024 * 1024;

fn guard_size() -> usize {
    GUARD_SIZE.next_multiple_of(page_size())
}

/// A mapping that holds up to 64 stacks, each above its guard. It is unmapped
/// when the last of them goes.
struct Chunk {
    mapping: Mapping,
    stride: usize,
    /// A bit for each stack that nobody holds.
    free: Cell<u64>,
    /// A bit for each stack whose guard is in place.
    guarded: Cell<u64>,
}

impl Chunk {
    fn new(size: usize) -> Result<Self, Refusal> {
        // The extra page pays for the stagger. It also makes the usual stride
        // an odd number of pages, which spreads tops over the TLB's sets.
        let stride = guard_size() + size + page_size();
        let count = (CHUNK_SIZE / stride).clamp(1, 64);
        drop(Mapping::new(stride * count + HEADROOM)?);
        Ok(Self {
            mapping: Mapping::new(stride * count)?,
            stride,
            free: Cell::new(u64::MAX >> (64 - count)),
            guarded: Cell::new(0),
        })
    }

    /// Gives up the pages of the stacks that have a bit in `stacks`.
    fn discard(&self, mut stacks: u64) {
        while stacks != 0 {
            let first = stacks.trailing_zeros();
            let count = if DISCARD_KEEPS_GUARDS { (stacks >> first).trailing_ones() } else { 1 };
            let start = first as usize * self.stride;
            let len = count as usize * self.stride;
            self.mapping.discard(start + guard_size(), len - guard_size());
            stacks &= u64::MAX.unbounded_shl(first + count);
        }
    }
}

/// One stack and its guard.
pub(super) struct Memory {
    _valgrind: ValgrindStackRegistration,
    chunk: Rc<Chunk>,
    index: usize,
}

impl Memory {
    pub fn bounds(&self) -> Bounds {
        let len = self.chunk.stride;
        let limit = self.chunk.mapping.at(self.index * len).expose_provenance();
        Bounds { limit, len }
    }
}

/// Makes stacks of one size.
#[derive(Default)]
pub(super) struct Source {
    /// The chunks that have a free stack.
    open: Vec<Weak<Chunk>>,
}

impl Source {
    pub fn take(&mut self, size: usize) -> Result<Memory, Error> {
        signal::install();
        let refused = |Refusal { cause, limit }| {
            Error::Limit(format!(
                "the system gave no guarded stack of {} KiB ({cause}); run fewer fibers, or raise \
                 {limit}",
                size / 1024
            ))
        };
        let chunk = match std::iter::from_fn(|| self.open.pop()).find_map(|weak| weak.upgrade()) {
            Some(chunk) => chunk,
            None => Rc::new(Chunk::new(size).map_err(refused)?),
        };
        let index = chunk.free.get().trailing_zeros() as usize;
        let bit = 1 << index;
        let offset = index * chunk.stride;

        let guard = match chunk.guarded.get() & bit {
            0 => chunk.mapping.guard(offset, guard_size()),
            _ => Ok(()),
        };
        if guard.is_ok() {
            chunk.guarded.update(|guarded| guarded | bit);
            chunk.free.update(|free| free & !bit);
        }
        if chunk.free.get() != 0 {
            self.open.push(Rc::downgrade(&chunk));
        }
        guard.map_err(refused)?;

        let _valgrind = ValgrindStackRegistration::new(chunk.mapping.at(offset), chunk.stride);
        Ok(Memory { _valgrind, chunk, index })
    }

    /// Returns stacks' pages to the system, with one call for neighbours where it can.
    pub fn give_back(&mut self, stacks: impl Iterator<Item = Memory>) {
        let mut stacks = stacks.peekable();
        while let Some(Memory { chunk, index, .. }) = stacks.next() {
            let mut freed = 1_u64 << index;
            while let Some(next) = stacks.next_if(|next| Rc::ptr_eq(&next.chunk, &chunk)) {
                freed |= 1 << next.index;
            }
            if Rc::strong_count(&chunk) == 1 {
                drop(chunk);
                // The chunk that empties is mostly the last that opened.
                while self.open.pop_if(|last| last.strong_count() == 0).is_some() {}
                continue;
            }
            chunk.discard(freed);
            if chunk.free.replace(chunk.free.get() | freed) == 0 {
                self.open.push(Rc::downgrade(&chunk));
            }
        }
    }
}
