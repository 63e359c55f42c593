//! A stack that grows: a chain of segments, which never move.
//!
//! ```text
//!  first   | free | frames      | header | ─► next
//!                 ▲ left_at ◄─────────────────────────┐
//!  second  | free          | frames               | header |
//!        start             ▲ the pointer         top
//! ```
//!
//! A frame that does not fit goes at the top of a later segment. When its function returns,
//! the pointer stays at that top, which means the same place as the segment's `left_at`.
//! Any function may put the pointer back into an earlier segment, and tells nobody.
//!
//! All of this runs in the middle of prologues. So it makes no indirect call, and never uses
//! the game's own allocator, which may be the caller.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::iter::successors;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

/// The stack pointer is always a multiple of this.
const ALIGNMENT: usize = 16;
/// What a segment has under a large frame, so that the next few calls need no other.
const SPARE: usize = 1024;
const PAGE: usize = 64 * 1024;

/// The header of a segment.
#[repr(align(16))]
pub(crate) struct Segment {
    start: Cell<usize>,
    top: Cell<usize>,
    /// The address of the next header, or zero.
    next: Cell<usize>,
    /// Where the pointer was when it last came here from an earlier segment.
    left_at: Cell<usize>,
    /// How many bytes the earlier segments had in use then.
    depth_above: Cell<usize>,
    /// Whether it was made for one large frame. A small one at its top would keep it alive.
    is_outsize: Cell<bool>,
}

impl Segment {
    /// A header that lies apart from its memory. It has none until it [adopts](Self::adopt) some.
    pub const fn empty() -> Self {
        Self {
            start: Cell::new(0),
            top: Cell::new(0),
            next: Cell::new(0),
            left_at: Cell::new(0),
            depth_above: Cell::new(0),
            is_outsize: Cell::new(false),
        }
    }

    pub fn adopt(&self, start: usize, top: usize) {
        self.start.set(start);
        self.top.set(top);
    }

    /// Makes a segment of a block, with its header at the top.
    ///
    /// # Safety
    ///
    /// The block must be unused and exposed, and outlive `'a`. Its start and its size
    /// must be multiples of 16, and it must have room for the header.
    pub(super) unsafe fn write<'a>(start: usize, size: usize) -> &'a Self {
        let top = start + (size - size_of::<Self>());
        let header = with_exposed_provenance_mut::<Self>(top);
        // SAFETY: by the caller's promise, this is aligned and in a block that is ours.
        let segment = unsafe {
            header.write(Self::empty());
            &*header
        };
        segment.adopt(start, top);
        segment
    }

    pub fn start(&self) -> usize {
        self.start.get()
    }

    pub fn top(&self) -> usize {
        self.top.get()
    }

    pub fn len(&self) -> usize {
        self.top() - self.start()
    }

    /// How many addresses the pointer can have here without asking for room again.
    pub fn span(&self) -> usize {
        if self.is_outsize.get() { self.len() } else { self.len() + 1 }
    }

    fn suits(&self, bytes: usize) -> bool {
        bytes <= self.len() && (!self.is_outsize.get() || bytes + SPARE >= self.len() / 2)
    }

    fn next(&self) -> Option<&Self> {
        // SAFETY: the field is zero, or the address of a header that has not been freed.
        unsafe { with_exposed_provenance::<Self>(self.next.get()).as_ref() }
    }

    /// This segment, and all after it.
    fn onwards(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |segment| segment.next())
    }
}

/// Where new segments come from.
#[derive(Clone, Copy)]
pub(crate) enum Supply {
    /// The standard library's allocator, to which they can go back.
    Heap,
    /// New pages of linear memory, for good. This is safe even inside that allocator.
    Pages,
}

impl Supply {
    fn take<'a>(self, len: usize) -> Option<&'a Segment> {
        let unit = match self {
            Self::Heap => ALIGNMENT,
            Self::Pages => PAGE,
        };
        let size = len.checked_add(size_of::<Segment>())?.checked_next_multiple_of(unit)?;
        let start = match self {
            Self::Heap => {
                let layout = Layout::from_size_align(size, ALIGNMENT).ok()?;
                // SAFETY: the size is not zero.
                unsafe { System.alloc(layout) }.expose_provenance()
            }
            // It gives `usize::MAX` if it fails.
            Self::Pages => std::arch::wasm32::memory_grow(0, size / PAGE).checked_mul(PAGE)?,
        };
        // SAFETY: the block is new, aligned, and larger than a header.
        (start != 0).then(|| unsafe { Segment::write(start, size) })
    }
}

/// Why a stack cannot grow.
pub(crate) enum Refusal {
    Overflow,
    OutOfMemory,
}

/// A pointer, and the segment that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub pointer: usize,
    pub segment: &'a Segment,
}

impl Place<'_> {
    fn depth(self) -> usize {
        self.segment.depth_above.get() + (self.segment.top() - self.pointer)
    }
}

/// A whole stack, by its first segment.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a>(pub &'a Segment);

impl<'a> Chain<'a> {
    /// # Safety
    ///
    /// `top` must be the top of a pooled stack that outlives `'a`.
    #[inline(always)]
    pub unsafe fn at(top: usize) -> Self {
        // SAFETY: `Source::take` wrote a header there.
        Self(unsafe { &*with_exposed_provenance(top) })
    }

    #[inline(always)]
    pub fn has_grown(self) -> bool {
        self.0.next.get() != 0
    }

    /// Only code that has switched stacks by itself can be in none.
    pub fn segment_of(self, pointer: usize) -> Option<&'a Segment> {
        self.0.onwards().find(|segment| (segment.start()..=segment.top()).contains(&pointer))
    }

    /// The place that a pointer in the chain means. It is never the top of a later segment.
    pub fn find(self, mut pointer: usize) -> Place<'a> {
        loop {
            let Some(segment) = self.segment_of(pointer) else { std::process::abort() };
            if pointer != segment.top() || std::ptr::eq(segment, self.0) {
                return Place { pointer, segment };
            }
            pointer = segment.left_at.get();
        }
    }

    /// How many bytes are in use above `pointer`.
    pub fn depth(self, pointer: usize) -> usize {
        self.find(pointer).depth()
    }

    /// A place with room for `bytes` under it, and for `margin` under those.
    ///
    /// It goes on to a later segment only if the depth stays within `limit`.
    pub fn make_room(
        self,
        pointer: usize,
        [bytes, margin]: [usize; 2],
        limit: usize,
        supply: Supply,
    ) -> Result<Place<'a>, Refusal> {
        let place = self.find(pointer);
        if place.pointer - place.segment.start() >= bytes + margin {
            return Ok(place);
        }
        let allowance = limit.saturating_sub(place.depth());
        if bytes > allowance {
            return Err(Refusal::Overflow);
        }
        let mut later = place.segment.onwards().skip(1);
        let segment = match later.find(|segment| segment.suits(bytes + margin)) {
            Some(segment) => segment,
            None => {
                let last = place.segment.onwards().last().unwrap_or(place.segment);
                // Sizes double along the chain, whatever large frames have needed on the way.
                let doublings = self.0.onwards().count().min(20);
                let usual = self.0.len().max(SPARE / 2).saturating_mul(1 << doublings);
                let len = usual.max(bytes + SPARE).min(allowance) + margin;
                let segment = supply.take(len).ok_or(Refusal::OutOfMemory)?;
                segment.is_outsize.set(matches!(supply, Supply::Heap) && bytes > usual);
                last.next.set(segment.top());
                segment
            }
        };
        segment.left_at.set(place.pointer);
        segment.depth_above.set(place.depth());
        Ok(Place { pointer: segment.top(), segment })
    }

    /// Frees the segments that have nothing in use above `pointer`, and gives that place.
    ///
    /// # Safety
    ///
    /// They must be from the heap, and nothing may use an address in them again.
    pub unsafe fn release_unused(self, pointer: usize) -> Place<'a> {
        let place = self.find(pointer);
        let mut kept = place.segment;
        let mut next_kept = 0;
        loop {
            // SAFETY: the pointer came to `next_kept` straight from here, so those between
            // hold nothing. The rest is the caller's promise.
            unsafe { free(kept.next.replace(next_kept), next_kept) };
            if std::ptr::eq(kept, self.0) {
                return place;
            }
            next_kept = kept.top();
            kept = self.find(kept.left_at.get()).segment;
        }
    }
}

/// Frees the segments from the header at `next` up to that at `end`, which may be zero.
///
/// # Safety
///
/// They must be from the heap, and no longer in a chain.
unsafe fn free(mut next: usize, end: usize) {
    while next != end {
        // SAFETY: the header is read before its block is freed. `Supply::take` allocated
        // that with the same layout.
        unsafe {
            let segment = with_exposed_provenance::<Segment>(next).read();
            let size = segment.len() + size_of::<Segment>();
            let layout = Layout::from_size_align_unchecked(size, ALIGNMENT);
            System.dealloc(with_exposed_provenance_mut(segment.start()), layout);
            next = segment.next.get();
        }
    }
}
