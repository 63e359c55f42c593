//! The pool of stacks: one for each thread, with a shelf for each size.
//!
//! A stack that comes back stays warm on its shelf. Schedulers age the pool
//! once a frame: stacks that nobody needed for a whole window go back to the
//! system, a few each frame.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::rc::Rc;

use super::slot::{Bounds, Slot};
use super::{cpu, sys};
use crate::error::Error;
use crate::label::Label;

/// Natively, a first unwind takes about 6 KB, and a panic with a backtrace 22 KB.
/// On the web, the engine does both on its own stack.
pub(crate) const MIN_SIZE: usize = if cfg!(target_family = "wasm") { 16 } else { 64 } * 1024;
pub(super) const MAX_SIZE: usize = 1024 * 1024 * 1024;

const SHELVES: usize = (MAX_SIZE.ilog2() - MIN_SIZE.ilog2() + 1) as usize;
const WINDOW_FRAMES: u32 = 300;
const RELEASES_PER_FRAME: usize = 64;

/// Tops at one offset in their pages would compete for the same cache sets.
/// Half a page of offsets leaves the other half for a shallow fiber's frames.
/// On the web stacks are small, and lie at every offset already.
const STAGGER_LINES: usize = if cfg!(target_family = "wasm") { 1 } else { 32 };
const CACHE_LINE: usize = 64;

/// corosensei writes a closure of up to 1 KiB below the top, from another stack.
const FIRST_WRITE: usize = 2048;
const _: () = assert!(
    STAGGER_LINES * CACHE_LINE + FIRST_WRITE <= 4096,
    "on Windows, only the top page can be written from another stack"
);

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

#[derive(Default)]
struct Pool {
    shelves: [Shelf; SHELVES],
    frames: u32,
}

#[derive(Default)]
struct Shelf {
    source: sys::Source,
    /// The most recently used stack is at the back.
    warm: VecDeque<Rc<Entry>>,
    /// How many stacks ageing leaves on the shelf.
    reserve: usize,
    /// The shortest that `warm` has been in this window.
    low_water: usize,
    /// How many stacks went unused in the last window and are still here.
    surplus: usize,
    made: usize,
}

struct Entry {
    slot: Rc<Slot>,
    memory: sys::Memory,
}

/// The shelf for stacks of at least `size` bytes.
#[inline]
fn shelf_for(size: usize) -> Result<usize, Error> {
    if size > MAX_SIZE {
        return Err(Error::Limit(format!(
            "a stack of {size} bytes is over the maximum of 1 GiB; ask for a smaller `stack_size`"
        )));
    }
    Ok((size.max(MIN_SIZE).next_power_of_two() / MIN_SIZE).ilog2() as usize)
}

/// Lends this thread's pool.
#[inline]
fn with_pool<T>(mut user: impl FnMut(&mut Pool) -> T) -> T {
    POOL.try_with(|pool| user(&mut pool.borrow_mut())).unwrap_or_else(|_| with_brief_pool(user))
}

/// For a thread that is ending, whose pool has gone before this caller.
#[cold]
#[inline(never)]
fn with_brief_pool<T>(user: impl FnOnce(&mut Pool) -> T) -> T {
    user(&mut Pool::default())
}

impl Pool {
    /// If the system has no room, idle stacks of other sizes make way.
    #[cold]
    fn make(&mut self, index: usize) -> Result<Rc<Entry>, Error> {
        loop {
            let made = self.shelves[index].make(MIN_SIZE << index);
            let can_yield = |&other: &usize| other != index && self.shelves[other].spare() > 0;
            match made.is_err().then(|| (0..SHELVES).find(can_yield)).flatten() {
                Some(other) => self.shelves[other].release(self.shelves[other].spare()),
                None => return made,
            }
        }
    }
}

impl Shelf {
    #[inline]
    fn take(&mut self) -> Option<Rc<Entry>> {
        let entry = self.warm.pop_back();
        self.low_water = self.low_water.min(self.warm.len());
        entry
    }

    fn spare(&self) -> usize {
        self.warm.len().saturating_sub(self.reserve)
    }

    fn make(&mut self, size: usize) -> Result<Rc<Entry>, Error> {
        let memory = self.source.take(size)?;
        let mut bounds = memory.bounds();
        bounds.len -= self.made % STAGGER_LINES * CACHE_LINE;
        self.made += 1;
        // The memory may have been a stack before.
        expect_first_write(bounds);
        let slot = Slot::register(bounds, size);
        Ok(Rc::new(Entry { slot, memory }))
    }

    /// Of the idle stacks, the newest go first. Their entries tend to lie at the top of the
    /// heap, and if those went last, the allocator would shrink it all in one frame.
    fn release(&mut self, count: usize) {
        let end = self.low_water.max(count);
        let entries = self.warm.drain(end - count..end).rev().filter_map(Rc::into_inner);
        self.source.give_back(entries.map(|entry| entry.memory));
        self.low_water = self.low_water.saturating_sub(count);
    }
}

/// A guarded stack, which returns to the pool when dropped.
pub(crate) struct Stack {
    /// A copy of the entry's, since every resume reads it.
    top: NonZeroUsize,
    entry: Rc<Entry>,
}

impl Stack {
    /// A stack of at least `size` bytes for the fiber that `label` names.
    #[inline(always)]
    pub fn new(size: usize, label: &Label) -> Result<Self, Error> {
        let index = shelf_for(size)?;
        let entry = match take_warm(index, label) {
            Some(entry) => entry,
            None => take_new(index, label)?,
        };
        let top = NonZeroUsize::new(entry.slot.bounds.top()).expect("no mapping ends at zero");
        Ok(Self { top, entry })
    }

    #[inline]
    pub fn top(&self) -> NonZeroUsize {
        self.top
    }

    #[cfg(windows)]
    pub fn memory(&self) -> &sys::Memory {
        &self.entry.memory
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.entry.slot.bounds
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.entry.slot.size
    }

    /// Changes the label of the stack that covers `address`.
    pub fn relabel(address: usize, label: &Label) {
        if let Some(slot) = Slot::at(address) {
            slot.label.borrow_mut().clone_from(label);
        }
    }

    /// The label of the fiber whose stack covers `address`.
    pub fn label_at(address: usize) -> Label {
        Slot::at(address).map_or_else(Label::default, |slot| slot.label.borrow().clone())
    }
}

/// Apart from `take_new`, so that the usual path gives a pointer and not a whole `Result`.
#[cfg_attr(feature = "subsecond_0_7", inline(never))]
fn take_warm(index: usize, label: &Label) -> Option<Rc<Entry>> {
    let entry = with_pool(|pool| pool.shelves[index].take())?;
    entry.slot.label.borrow_mut().clone_from(label);
    expect_first_write(entry.slot.bounds);
    Some(entry)
}

/// For a caller that starts many fibers in a row: starts to load what the next few will touch.
/// A stack is found through its slot, and that through its entry, so they are a take apart.
#[cfg(feature = "save")]
pub(crate) fn prefetch_pool(size: usize) {
    const FIRST_FRAMES: usize = 24;
    let Ok(index) = shelf_for(size) else { return };
    with_pool(|pool| {
        let mut upcoming = pool.shelves[index].warm.iter().rev();
        if let Some(top) = upcoming.next().map(|entry| entry.slot.bounds.top()) {
            (1..=FIRST_FRAMES).for_each(|line| cpu::prefetch(top - line * CACHE_LINE));
        }
        upcoming.next().inspect(|entry| cpu::prefetch_value::<Slot>(&entry.slot));
        upcoming.next().inspect(|entry| cpu::prefetch_value::<Entry>(entry));
    });
}

/// To valgrind, the frames that the last fiber left are out of bounds.
#[inline]
fn expect_first_write(bounds: Bounds) {
    cpu::mark_undefined(bounds.top() - FIRST_WRITE, FIRST_WRITE);
}

#[cold]
fn take_new(index: usize, label: &Label) -> Result<Rc<Entry>, Error> {
    let entry = with_pool(|pool| pool.make(index))?;
    entry.slot.label.borrow_mut().clone_from(label);
    Ok(entry)
}

impl Drop for Stack {
    #[cfg_attr(not(feature = "subsecond_0_7"), inline)]
    #[cfg_attr(feature = "subsecond_0_7", inline(never))]
    fn drop(&mut self) {
        let index = (self.size() / MIN_SIZE).ilog2() as usize;
        with_pool(|pool| pool.shelves[index].warm.push_back(self.entry.clone()));
    }
}

/// Fills a shelf to `count` stacks, and keeps ageing from going below that.
pub(super) fn warm(count: usize, size: usize) -> Result<(), Error> {
    let index = shelf_for(size)?;
    with_pool(|pool| {
        let missing = count.saturating_sub(pool.shelves[index].warm.len());
        pool.shelves[index].warm.try_reserve(missing).map_err(|_| {
            Error::Limit(format!("there is no room for {count} stacks; warm fewer"))
        })?;
        for _ in 0..missing {
            let entry = pool.make(index)?;
            // SAFETY: the byte below the top is writable, and no fiber has
            // this stack yet. The write makes the system commit the page.
            unsafe {
                std::ptr::with_exposed_provenance_mut::<u8>(entry.slot.bounds.top() - 1)
                    .write_volatile(0);
            }
            pool.shelves[index].warm.push_back(entry);
        }
        pool.shelves[index].reserve = count;
        Ok(())
    })
}

/// Gives every idle stack back to the system.
pub(super) fn trim() {
    with_pool(|pool| {
        for shelf in &mut pool.shelves {
            shelf.release(shelf.warm.len());
            shelf.warm.shrink_to_fit();
            shelf.reserve = 0;
        }
    });
}

/// Counts one frame, and releases a few stacks that have long been idle.
pub(crate) fn age_pool() {
    with_pool(|pool| {
        pool.frames = (pool.frames + 1) % WINDOW_FRAMES;
        for shelf in pool.shelves.iter_mut().filter(|shelf| shelf.made > 0) {
            if pool.frames == 0 {
                shelf.surplus = std::mem::replace(&mut shelf.low_water, shelf.warm.len());
            }
            let idle = shelf.low_water.saturating_sub(shelf.reserve);
            let count = shelf.surplus.min(idle).min(RELEASES_PER_FRAME);
            if count > 0 {
                shelf.surplus -= count;
                shelf.release(count);
                merge_freed_blocks();
            }
        }
    });
}

/// glibc leaves small freed blocks unmerged until the next large allocation. This is one, so
/// that each frame pays for its own, and no later frame for them all.
fn merge_freed_blocks() {
    std::hint::black_box(Vec::<u8>::with_capacity(2048));
}

/// How many idle stacks this thread holds.
pub(crate) fn pooled() -> usize {
    with_pool(|pool| pool.shelves.iter().map(|shelf| shelf.warm.len()).sum())
}
