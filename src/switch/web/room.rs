//! A fiber's room to grow, and the services that `sinew-web`'s code asks for more.
//!
//! There are two stacks in linear memory. Functions that can wait or recurse keep their locals on
//! the fiber's own. All others are gone before it waits, so all fibers share the main stack for
//! them. Outside any fiber, functions that can wait have a stack that stands in for a fiber's.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};

use super::faults;
use super::protocol::{Context, Cursor, Fault, MARGIN};
use crate::stack::controls::DEFAULT_SIZE;
use crate::stack::{Chain, Place, Refusal, Segment, Stack, Supply};

/// The room for saved frames that a fiber starts with. Nine or ten fit.
const FIRST_FRAMES: usize = 288;
/// How much of the engine's own stack a fiber may fill before it moves its calls to saved
/// frames. Browsers have about a megabyte, and the estimate can be several times too low.
const ENGINE_STACK: u32 = 128 * 1024;

unsafe extern "C" {
    /// The linker's marks for the ends of the main stack.
    static __stack_low: u8;
    static __stack_high: u8;
}

/// What belongs to no fiber.
struct Shared {
    main_stack: Segment,
    stand_in: Segment,
    /// Each service's answer, which its caller reads at once. One may run inside the other.
    main_answer: Cell<Cursor>,
    stand_in_answer: Cell<Cursor>,
}

// SAFETY: a page has one thread. Sinew does not support wasm's threads.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared {
    main_stack: Segment::empty(),
    stand_in: Segment::empty(),
    main_answer: Cell::new(Cursor { pointer: 0, start: 0, span: 0 }),
    stand_in_answer: Cell::new(Cursor { pointer: 0, start: 0, span: 0 }),
};

/// A pointer to this is one to its context.
#[repr(C)]
pub(super) struct Room {
    context: UnsafeCell<Context>,
    /// The top of the fiber's stack.
    top: usize,
    /// The fiber's `stack_size`.
    limit: usize,
    /// A copy of what the chain says, since every turn asks.
    has_grown: Cell<bool>,
    /// Whether the saved frames have moved to the heap.
    owns_frames: Cell<bool>,
}

impl Room {
    /// Takes the stack from `used_to` down. `root` is the fiber's first function.
    pub fn new(stack: &Stack, used_to: usize, root: *const ()) -> Self {
        let frames_start = (used_to - FIRST_FRAMES) as u32;
        let start = stack.bounds().limit as u32;
        let context = Context {
            stack: Cursor { pointer: frames_start, start, span: stack.bounds().len as u32 + 1 },
            frames_start,
            outer_frames_end: frames_start,
            frames_end: used_to as u32,
            entered_at: 0,
            engine_stack: (1 << 31) - ENGINE_STACK,
            root: root.addr() as u32,
            on_fault: (faults::report as *const ()).addr() as u32,
        };
        Self {
            context: context.into(),
            top: stack.top().get(),
            limit: stack.size(),
            has_grown: Cell::new(false),
            owns_frames: Cell::new(false),
        }
    }

    #[inline(always)]
    pub fn context(&self) -> *mut Context {
        self.context.get()
    }

    #[inline(always)]
    fn chain(&self) -> Chain<'_> {
        // SAFETY: the room is used only while that stack is held.
        unsafe { Chain::at(self.top) }
    }

    fn make_room(&self, pointer: usize, bytes: usize) -> Result<Place<'_>, Refusal> {
        let place = self.chain().make_room(pointer, [bytes, 0], self.limit, Supply::Heap);
        self.has_grown.set(self.chain().has_grown());
        place
    }

    /// Takes a place for a value from the stack of a fiber that has not started.
    pub fn push(&self, layout: Layout) -> usize {
        let alignment = layout.align().max(16);
        let bytes = layout.size().next_multiple_of(16) + (alignment - 16);
        // SAFETY: the fiber is not running, so nothing else uses its context.
        let stack = unsafe { &mut (*self.context()).stack };
        if (stack.pointer - stack.start) < bytes as u32 {
            let grown = self.make_room(stack.pointer as usize, bytes);
            *stack = cursor(grown.unwrap_or_else(|_| std::alloc::handle_alloc_error(layout)));
        }
        let place = (stack.pointer as usize - layout.size()) & !(alignment - 1);
        stack.pointer = place as u32;
        place
    }

    /// Gives back the segments that the fiber's last turn needed only for a while.
    ///
    /// # Safety
    ///
    /// The fiber must be suspended.
    #[inline(always)]
    pub unsafe fn shrink(&self) {
        if self.has_grown.get() {
            // SAFETY: this is the caller's promise.
            unsafe { self.release_segments() }
        }
    }

    /// # Safety
    ///
    /// The fiber must be suspended.
    #[inline(never)]
    unsafe fn release_segments(&self) {
        // SAFETY: nothing else uses the context. A saved frame holds no address under the
        // pointer, nor the top of an empty segment: `sinew-web` sees to that.
        unsafe {
            let stack = &mut (*self.context()).stack;
            *stack = cursor(self.chain().release_unused(stack.pointer as usize));
        }
        self.has_grown.set(self.chain().has_grown());
    }

    /// Frees all but the first segment.
    ///
    /// # Safety
    ///
    /// The fiber must have ended.
    #[inline]
    pub unsafe fn release(&self) {
        // SAFETY: the fiber will use neither its stack nor its frames again.
        unsafe {
            if self.has_grown.get() {
                self.chain().release_unused(self.top);
            }
            self.release_frames();
        }
    }

    /// # Safety
    ///
    /// Nothing may use the present room for frames again.
    unsafe fn release_frames(&self) {
        if self.owns_frames.replace(false) {
            // SAFETY: `grow_frames` allocated this block with the same layout.
            unsafe {
                let Context { frames_start, frames_end, .. } = *self.context();
                let layout =
                    Layout::from_size_align_unchecked((frames_end - frames_start) as usize, 4);
                System.dealloc(with_exposed_provenance_mut(frames_start as usize), layout);
            }
        }
    }
}

fn cursor(Place { pointer, segment }: Place) -> Cursor {
    Cursor { pointer: pointer as u32, start: segment.start() as u32, span: segment.span() as u32 }
}

/// Puts a place in `into` and gives that address, or gives a fault.
///
/// # Safety
///
/// `into` must be valid, and not borrowed.
unsafe fn answer(place: Result<Place, Refusal>, into: *mut Cursor) -> usize {
    match place {
        Ok(place) => {
            // SAFETY: this is the caller's promise.
            unsafe { into.write(cursor(place)) };
            into.expose_provenance()
        }
        Err(Refusal::Overflow) => Fault::StackOverflow as usize,
        Err(Refusal::OutOfMemory) => Fault::OutOfMemory as usize,
    }
}

fn main_stack() -> Chain<'static> {
    SHARED.main_stack.adopt((&raw const __stack_low).addr(), (&raw const __stack_high).addr());
    Chain(&SHARED.main_stack)
}

/// Code outside any fiber has as much as the linker gave it, or as a fiber has.
fn limit_outside_fibers() -> usize {
    main_stack().0.len().max(DEFAULT_SIZE)
}

/// # Safety
///
/// Only `sinew-web`'s code may call it, with the running fiber.
#[unsafe(export_name = "__sinew_grow_fiber_stack")]
unsafe extern "C" fn grow_fiber_stack(room: Option<&Room>, pointer: usize, bytes: usize) -> usize {
    let (place, into) = match room {
        // The cursor is the context's first field.
        Some(room) => (room.make_room(pointer, bytes), room.context().cast()),
        None => {
            let chain = Chain(&SHARED.stand_in);
            let place = chain.make_room(pointer, [bytes, 0], limit_outside_fibers(), Supply::Pages);
            (place, SHARED.stand_in_answer.as_ptr())
        }
    };
    // SAFETY: nothing borrows the answer, or the context of a fiber that is running.
    unsafe { answer(place, into) }
}

/// # Safety
///
/// Only `sinew-web`'s code may call it, with the running fiber.
#[unsafe(export_name = "__sinew_grow_main_stack")]
unsafe extern "C" fn grow_main_stack(room: Option<&Room>, pointer: usize, bytes: usize) -> usize {
    let chain = main_stack();
    if chain.segment_of(pointer).is_none() {
        // Code has switched to a stack of its own, whose size is not known here.
        SHARED.main_answer.set(Cursor { pointer: pointer as u32, start: pointer as u32, span: 1 });
        return SHARED.main_answer.as_ptr().expose_provenance();
    }
    // SAFETY: nothing borrows the context of a fiber that is running.
    let entry = room.map(|room| (unsafe { (*room.context()).entered_at } as usize, room.limit));
    let limit = match entry {
        Some((entry, limit)) if chain.segment_of(entry).is_some() => chain.depth(entry) + limit,
        Some((_, limit)) => limit,
        None => limit_outside_fibers(),
    };
    let margin = MARGIN as usize;
    let place = chain.make_room(pointer, [bytes - margin, margin], limit, Supply::Pages);
    // SAFETY: nothing borrows the answer.
    unsafe { answer(place, SHARED.main_answer.as_ptr()) }
}

/// Moves the saved frames to a larger block: the outer ones to its start, and those that
/// the present suspension has written, from `newest` up, to its end.
///
/// # Safety
///
/// Only `sinew-web`'s code may call it, with the fiber that is suspending.
#[unsafe(export_name = "__sinew_grow_frames")]
unsafe extern "C" fn grow_frames(room: &Room, newest: u32, bytes: u32) -> u32 {
    // SAFETY: nothing borrows the context of a fiber that is running.
    let Context { frames_start, outer_frames_end, frames_end, .. } =
        unsafe { room.context().read() };
    let outer = outer_frames_end - frames_start;
    let inner = frames_end - newest;
    let needed = outer + inner + bytes;
    // A recursion may use neither stack.
    if needed as usize > room.limit.max(DEFAULT_SIZE) {
        return Fault::StackOverflow as u32;
    }
    let size = needed.saturating_mul(2);
    let Ok(layout) = Layout::from_size_align(size as usize, 4) else {
        return Fault::OutOfMemory as u32;
    };
    // SAFETY: the size is not zero.
    let start = unsafe { System.alloc(layout) }.expose_provenance() as u32;
    if start == 0 {
        return Fault::OutOfMemory as u32;
    }
    let end = start + size;
    // SAFETY: both runs of frames are in the old room, and fit apart in the new.
    // Nothing uses the old room afterwards.
    unsafe {
        for (from, to, count) in [(frames_start, start, outer), (newest, end - inner, inner)] {
            let from = with_exposed_provenance::<u8>(from as usize);
            ptr::copy_nonoverlapping(
                from,
                with_exposed_provenance_mut(to as usize),
                count as usize,
            );
        }
        room.release_frames();
        let context = &mut *room.context();
        context.frames_start = start;
        context.outer_frames_end = start + outer;
        context.frames_end = end;
    }
    room.owns_frames.set(true);
    end - inner
}
