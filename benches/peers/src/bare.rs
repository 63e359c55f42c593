//! The bare loop: corosensei on stacks laid out as Sinew's are, with prefetching and
//! nothing else. No stackful design can do much better.

use std::ptr::NonNull;

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, Yielder};

use crate::harness::Work;
use crate::world::World;

/// A stack of the default size and its guard.
pub const STRIDE: usize = sinew::stacks::DEFAULT_SIZE + 20 * 1024;
const STACKS_PER_CHUNK: usize = 62;
const LINE: usize = 64;
const LOOKAHEAD: usize = 8;

struct Slice {
    limit: usize,
    top: usize,
}

// SAFETY: each slice is part of a chunk that outlives it, and no other overlaps it. It
// has no guard, which the scripts here do not need: they use a few hundred bytes.
unsafe impl Stack for Slice {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.top).unwrap()
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.limit).unwrap()
    }
}

/// A script's way to the world and the next frame.
pub struct Turn<'a> {
    yielder: &'a Yielder<(), usize>,
    world: NonNull<World>,
}

impl Turn<'_> {
    #[inline(always)]
    pub fn world(&mut self) -> &mut World {
        // SAFETY: one script runs at a time, and `next_frame` ends this borrow.
        unsafe { self.world.as_mut() }
    }

    #[inline(always)]
    pub fn next_frame(&mut self) {
        self.yielder.suspend(std::ptr::from_ref(self).addr());
    }
}

pub struct Bare {
    /// Each with an address in its innermost frames.
    scripts: Vec<(Coroutine<(), usize, (), Slice>, usize)>,
    world: NonNull<World>,
    _chunks: Vec<Vec<u8>>,
}

impl Bare {
    pub fn new(entities: usize, script: impl Fn(&mut Turn, usize) + Copy + 'static) -> Self {
        let world = NonNull::from(Box::leak(Box::new(World::new(entities))));
        let chunk = |_| vec![0_u8; (STACKS_PER_CHUNK + 1) * STRIDE];
        let mut chunks: Vec<_> = (0..entities.div_ceil(STACKS_PER_CHUNK)).map(chunk).collect();
        let start = |id: usize| {
            let first = chunks[id / STACKS_PER_CHUNK].as_mut_ptr().expose_provenance();
            let limit = first.next_multiple_of(4096) + id % STACKS_PER_CHUNK * STRIDE;
            let stack = Slice { limit, top: limit + STRIDE - id % 32 * LINE };
            let body = move |yielder: &Yielder<_, _>, ()| script(&mut Turn { yielder, world }, id);
            (Coroutine::with_stack(stack, body), 0)
        };
        Self { scripts: (0..entities).map(start).collect(), world, _chunks: chunks }
    }
}

#[inline(always)]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    let _ = address;
}

impl Work for Bare {
    fn step(&mut self) {
        for turn in 0..self.scripts.len() {
            if let Some(&(_, frame)) = self.scripts.get(turn + LOOKAHEAD) {
                [frame.wrapping_sub(LINE), frame, frame + LINE].into_iter().for_each(prefetch);
            }
            let (script, frame) = &mut self.scripts[turn];
            *frame = script.resume(()).as_yield().expect("a patrol never ends");
        }
    }

    fn checksum(&self) -> u64 {
        // SAFETY: no script is running.
        unsafe { self.world.as_ref() }.checksum()
    }
}
