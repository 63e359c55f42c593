//! Lends the world to fibers for the length of a phase.
//!
//! Fibers share one pointer. It is sound because a borrow of the world is a
//! borrow of a `Cx`, and every call that lets another fiber run takes
//! `&mut Cx`: at any switch, no fiber holds a borrow. A backtrace probe
//! switches without one, but runs no user code.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Deref;
use std::ptr::NonNull;

use crate::scheduler::current::Current;
use crate::scheduler::record::{Again, Callback, Moment};
use crate::time::Deadline;

pub(super) struct WorldSlot<W>(Cell<Option<NonNull<W>>>);

impl<W> Default for WorldSlot<W> {
    fn default() -> Self {
        Self(Cell::new(None))
    }
}

impl<W> WorldSlot<W> {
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

    /// The world, for as long as the running fiber can be kept from any wait.
    #[inline(always)]
    pub fn borrow_mut<'a>(&'a self, _running: &'a mut Current<'_>) -> &'a mut W {
        // SAFETY: the pointer is lent until the phase ends, and the phase cannot end, nor
        // another fiber's code run, while this borrow of the running fiber lasts.
        unsafe { &mut *self.get() }
    }

    #[inline(always)]
    pub fn borrow<'a>(&'a self, _running: &'a Current<'_>) -> &'a W {
        // SAFETY: as above; and no method on `&Current` runs a fiber's code.
        unsafe { &*self.get() }
    }

    #[inline(always)]
    fn get(&self) -> *mut W {
        self.0.get().unwrap_or_else(|| no_world()).as_ptr()
    }
}

#[cold]
fn no_world() -> ! {
    panic!(
        "cannot reach the world: the scheduler was dropped with this fiber still alive, or a load \
         replaced its script; call `Scheduler::shutdown` first, or clean up with `Cx::defer` or `Cx::try_world`"
    )
}

/// What the run loop calls once a frame, with the world.
pub(crate) trait Frames<W> {
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again;

    /// When it will be done, if that is known.
    fn end(&self) -> Option<Deadline> {
        None
    }
}

impl<W, F: FnMut(&mut W, &Moment) -> Again> Frames<W> for F {
    #[inline(always)]
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        self(world, moment)
    }
}

/// Something that has a world's slot.
pub(super) trait HasWorld {
    type World;

    fn slot(&self) -> &WorldSlot<Self::World>;
}

/// A callback that is given the world.
pub(super) struct WithWorld<Host, F> {
    host: Host,
    frames: F,
}

impl<Host, F> WithWorld<Host, F> {
    #[inline(always)]
    pub fn new(host: Host, frames: F) -> Self {
        Self { host, frames }
    }

    #[inline(always)]
    pub fn into_inner(self) -> F {
        self.frames
    }
}

impl<W, Host: Deref<Target: HasWorld<World = W>>, F: Frames<W>> Callback for WithWorld<Host, F> {
    #[inline(always)]
    fn call(&mut self, moment: &Moment) -> Again {
        // SAFETY: only the run loop calls a callback, between turns, when every fiber is
        // suspended in a wait and so holds no borrow of the world.
        self.frames.call(unsafe { &mut *self.host.slot().get() }, moment)
    }

    fn end(&self) -> Option<Deadline> {
        self.frames.end()
    }
}
