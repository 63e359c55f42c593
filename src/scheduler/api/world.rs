//! Lends the world to fibers for the length of a phase.
//!
//! Fibers share one pointer. It is sound because a borrow of the world is a
//! borrow of a `Cx`, and every call that lets another fiber run takes
//! `&mut Cx`: at any switch, no fiber holds a borrow. A backtrace probe
//! switches without one, but runs no user code.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Deref;
use std::panic::resume_unwind;
use std::ptr::NonNull;

use crate::error::catch;
use crate::scheduler::current::Current;
use crate::scheduler::record::{Again, Callback, Moment};
use crate::time::Deadline;

pub(in crate::scheduler) struct WorldSlot<W> {
    world: Cell<Option<NonNull<W>>>,
    /// Whether a call that runs fibers, with the world or without, has yet to return.
    is_entered: Cell<bool>,
}

impl<W> Default for WorldSlot<W> {
    fn default() -> Self {
        Self { world: Cell::new(None), is_entered: Cell::new(false) }
    }
}

impl<W> WorldSlot<W> {
    pub fn lend(&self, world: &mut W, during: impl FnOnce()) {
        self.enter(Some(NonNull::from(world)), during);
    }

    /// For running fibers that must find no world.
    pub fn withhold(&self, during: impl FnOnce()) {
        self.enter(None, during);
    }

    /// Runs nothing if an earlier call never returned: its world may be gone.
    #[inline]
    fn enter(&self, world: Option<NonNull<W>>, during: impl FnOnce()) {
        if self.is_entered.replace(true) {
            return crate::host::tick_never_returned();
        }
        self.world.set(world);
        // No destructor does this, since a JavaScript exception would run it too, and leave a
        // fiber in the middle of its turn.
        let result = catch(during);
        self.world.set(None);
        self.is_entered.set(false);
        result.unwrap_or_else(|payload| resume_unwind(payload));
    }

    /// Gives the world to `wrap`, with a closure that takes it back for a call of `turn`. If no
    /// world is lent, it only calls `turn`.
    #[cfg(feature = "bevy_0_20")]
    pub fn relend(
        &self,
        _between_turns: crate::scheduler::runner::Runner<'_>,
        turn: &mut dyn FnMut(),
        wrap: impl FnOnce(&mut W, &mut dyn FnMut(&mut W)),
    ) {
        let Some(mut lent) = self.world.take() else { return turn() };
        // SAFETY: whoever made the runner holds the only way to the world, and has no borrow of it.
        // The slot is empty while `wrap` has this one, but for a reborrow that it gives back.
        wrap(unsafe { lent.as_mut() }, &mut |world| {
            self.world.set(Some(NonNull::from(world)));
            let result = catch(&mut *turn);
            self.world.set(None);
            result.unwrap_or_else(|payload| resume_unwind(payload));
        });
        self.world.set(Some(lent));
    }

    pub fn is_entered(&self) -> bool {
        self.is_entered.get()
    }

    pub fn is_lent(&self) -> bool {
        self.world.get().is_some()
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
        self.world.get().unwrap_or_else(|| no_world()).as_ptr()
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
