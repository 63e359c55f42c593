//! A fiber's coroutine, and what passes through its switch.

use std::cell::{Cell, RefCell};

use super::status::Ending;
use crate::stack::prefetch;
use crate::switch::{self, CoroutineResult};

/// Why a fiber is resumed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resume {
    Run,
    /// It is cancelled, or a scope around its wait is.
    Stop,
    /// Only to capture a backtrace, and to suspend again.
    Backtrace,
}

/// What a fiber leaves for whoever resumed it to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Request {
    ListForNextFrame,
    Nothing,
}

/// It ends with a whole word. The result shares its memory with the body, and a single byte
/// there would stall the body's first read.
pub(crate) type Coroutine = switch::Coroutine<Resume, Request, &'static Ending>;
pub(crate) type Yielder = switch::Yielder<Resume, Request>;

// These are measured on x86-64. A wrong one costs speed and nothing else.
const LINE: usize = 64;
/// A switch pushes this much below the innermost frame.
const SWITCH: usize = 24;
/// A turn reads this much of the `Cx`.
const CX: usize = 40;
/// The unwinder uses about this much.
const UNWINDER: usize = 2560;

#[derive(Default)]
pub(crate) struct Execution {
    /// Borrowed while the fiber runs.
    coroutine: RefCell<Option<Coroutine>>,
    top: Cell<usize>,
    /// Bytes of stack in use at the last wait.
    depth: Cell<u32>,
    /// How far below the top the `Cx` is.
    cx_depth: Cell<u16>,
    /// Of the stack's size. Zero for a fiber that has no stack.
    logarithm: Cell<u8>,
}

impl Execution {
    #[inline]
    pub fn start(&self, coroutine: Coroutine, top: usize, size: usize) {
        *self.coroutine.borrow_mut() = Some(coroutine);
        self.top.set(top);
        self.depth.set(0);
        self.cx_depth.set(3 * LINE as u16);
        debug_assert!(size.is_power_of_two());
        self.logarithm.set(size.trailing_zeros() as u8);
    }

    pub fn start_without_stack(&self) {
        self.depth.set(0);
        self.logarithm.set(0);
    }

    #[inline(always)]
    pub fn has_stack(&self) -> bool {
        self.logarithm.get() != 0
    }

    #[inline]
    pub fn stack_size(&self) -> usize {
        if self.has_stack() { 1 << self.logarithm.get() } else { 0 }
    }

    /// Whether the address is that of a local of the suspended fiber. On the web a stack is in
    /// pieces, and the answer is always no.
    pub fn is_in_use(&self, address: usize) -> bool {
        !cfg!(target_family = "wasm") && self.top.get().wrapping_sub(address) <= self.stack_used()
    }

    pub fn stack_used(&self) -> usize {
        self.depth.get() as usize
    }

    #[inline(always)]
    pub fn note_depth(&self, depth: usize) {
        self.depth.set(depth as u32);
    }

    /// Only prefetching uses this, so it may be wrong.
    #[inline(always)]
    pub fn note_cx(&self, address: usize) {
        self.cx_depth.set(self.top.get().wrapping_sub(address) as u16);
    }

    /// Enters the fiber's stack, and comes back when it suspends or ends.
    #[inline(always)]
    pub fn resume(&self, why: Resume) -> CoroutineResult<Request, Ending> {
        match self.coroutine.borrow_mut().as_mut().expect("the fiber has a stack").resume(why) {
            CoroutineResult::Yield(request) => CoroutineResult::Yield(request),
            CoroutineResult::Return(&ending) => CoroutineResult::Return(ending),
        }
    }

    /// Gives the stack of a fiber that has ended back to the pool.
    #[inline]
    pub fn release_stack(&self) {
        *self.coroutine.borrow_mut() = None;
    }

    #[inline(always)]
    pub fn prefetch_top(&self) {
        prefetch(self.top.get().wrapping_sub(1));
    }

    /// Starts to load the two ends of the stack in use, which every turn touches.
    #[inline(always)]
    pub fn prefetch_stack(&self) {
        let top = self.top.get();
        let innermost = top.wrapping_sub(self.depth.get() as usize + SWITCH);
        let cx = top.wrapping_sub(self.cx_depth.get().into());
        for line in [innermost, innermost.wrapping_add(LINE), cx, cx.wrapping_add(CX - 1)] {
            prefetch(line);
        }
        self.prefetch_top();
    }

    /// Starts to load what a wait that is not for a frame touches besides: the
    /// frames in between, and those of the calls that it makes.
    #[inline]
    pub fn prefetch_more_stack(&self) {
        let innermost = self.top.get().wrapping_sub(self.depth.get() as usize + SWITCH);
        for line in 1..=3 {
            prefetch(innermost.wrapping_sub(line * LINE));
        }
        // In fours, which costs less than counting exactly.
        for first in [2, 6, 10] {
            if self.depth.get() as usize >= (first + 1) * LINE {
                (first..first + 4).for_each(|line| prefetch(innermost.wrapping_add(line * LINE)));
            }
        }
    }

    /// Starts to load all that an unwind touches: the stack in use, and more below it.
    #[inline]
    pub fn prefetch_for_unwind(&self) {
        let top = self.top.get();
        let depth = self.depth.get() as usize;
        let deepest = top.wrapping_sub(depth + UNWINDER);
        self.prefetch_top();
        for line in (0..(UNWINDER + depth.min(UNWINDER)) / LINE).rev() {
            prefetch(deepest.wrapping_add(line * LINE));
        }
    }
}
