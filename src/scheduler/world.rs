//! Lends the world to fibers for the length of a phase.
//!
//! Fibers share one pointer. It is sound because a borrow of the world is a
//! borrow of a `Cx`, and every call that lets another fiber run takes
//! `&mut Cx`: at any switch, no fiber holds a borrow. A backtrace probe
//! switches without one, but runs no user code.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::NonNull;

use super::cx::Cx;

pub(super) struct WorldSlot<W>(Cell<Option<NonNull<W>>>);

impl<W> WorldSlot<W> {
    pub fn new() -> Self {
        Self(Cell::new(None))
    }

    /// Runs nothing if the world is still lent from a call that never returned.
    pub fn lend(&self, world: &mut W, during: impl FnOnce()) {
        struct Recall<'a, W>(&'a WorldSlot<W>);

        impl<W> Drop for Recall<'_, W> {
            fn drop(&mut self) {
                self.0.0.set(None);
            }
        }

        if self.is_lent() {
            return crate::host::tick_never_returned();
        }
        let _recall = Recall(self);
        self.0.set(Some(NonNull::from(world)));
        during();
    }

    pub fn is_lent(&self) -> bool {
        self.0.get().is_some()
    }

    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> *mut W {
        self.0.get().unwrap_or_else(|| no_world()).as_ptr()
    }
}

#[cold]
fn no_world() -> ! {
    panic!(
        "cannot reach the world: the scheduler was dropped with this fiber still alive; call \
         `Scheduler::shutdown` first, or clean up with `Cx::defer` or `Cx::try_world`"
    )
}

impl<W> Cx<'_, W> {
    /// The world, to change. The borrow cannot cross a wait.
    ///
    /// # Panics
    ///
    /// In a destructor that runs because the scheduler is being dropped.
    #[inline(always)]
    pub fn world(&mut self) -> &mut W {
        // SAFETY: the pointer is lent until the phase ends, and the phase cannot
        // end, nor another fiber's code run, while this borrow of `self` lasts.
        unsafe { &mut *self.world.get() }
    }

    /// The world, to read. It takes `&self`, so it can supply the argument of
    /// a wait: `cx.wait_frames(cx.peek().delay)`.
    ///
    /// # Panics
    ///
    /// As [`world`](Self::world) does.
    #[inline(always)]
    pub fn peek(&self) -> &W {
        // SAFETY: as in `world`; and no method on `&self` runs a fiber's code
        // or changes the world.
        unsafe { &*self.world.get() }
    }

    /// The world, or `None` if the scheduler is being dropped. For destructors.
    #[inline]
    pub fn try_world(&mut self) -> Option<&mut W> {
        self.world.0.get().map(|_| self.world())
    }
}
