//! Closures that the run loop calls once a frame, with no switch of stacks.
//!
//! At scale the cost of a resume is the touch of a cold stack. So a waiting
//! fiber moves its per-frame closure into its record, and is resumed only when
//! the closure is satisfied.
#![allow(unsafe_code)]

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::panic::resume_unwind;

use super::core::FiberRef;
use super::cx::Cx;
use super::entry::Touches;
use super::record::{Flags, State};
use crate::error::{Payload, catch};

type Storage = MaybeUninit<[u64; 13]>;

/// What the run loop knows of a closure's type.
struct Kind {
    /// Calls the closure at the pointer, which says whether to resume the fiber.
    call: unsafe fn(*mut Storage, FiberRef<'_>) -> bool,
    size: usize,
}

#[repr(C)]
pub(super) struct StepSlot {
    /// Set exactly while `storage` holds a closure of the matching type.
    kind: Cell<Option<&'static Kind>>,
    storage: UnsafeCell<Storage>,
}

impl Default for StepSlot {
    fn default() -> Self {
        Self { kind: Cell::new(None), storage: UnsafeCell::new(MaybeUninit::uninit()) }
    }
}

/// Empties the slot when the wait ends, by a return or an unwind.
struct Installed<'a, Step>(FiberRef<'a>, std::marker::PhantomData<Step>);

impl<Step> Drop for Installed<'_, Step> {
    fn drop(&mut self) {
        let record = self.0.record;
        record.flags.set(Flags::STEPS, false);
        record.step.kind.set(None);
        // SAFETY: `suspend_with` wrote a `Step` here, and nothing can call it now.
        unsafe { record.step.storage.get().cast::<Step>().drop_in_place() };
    }
}

impl FiberRef<'_> {
    /// Takes the fiber's turn by calling its step. Says whether to resume it.
    #[inline(always)]
    pub(super) fn take_step(self) -> bool {
        let record = self.record;
        let Some(kind) = record.step.kind.get().filter(|_| !record.flags.any(Flags::TRIPPED))
        else {
            return true;
        };
        record.state.set(State::Running);
        // SAFETY: `kind` matches the closure in the storage. Its fiber is
        // suspended in `suspend_with`, so what it borrows is alive, and being
        // `Running` keeps that fiber from being resumed during the call.
        let satisfied = unsafe { (kind.call)(record.step.storage.get(), self) };
        if satisfied || record.flags.any(Flags::TRIPPED | Flags::EXPIRED) {
            return true;
        }
        self.list_step(kind);
        false
    }

    #[inline(always)]
    fn list_step(self, kind: &Kind) {
        let last = self.record.step.storage.get().addr() + kind.size - 1;
        self.make_framed(self.home(), Touches::step(last));
    }
}

impl<W> Cx<'_, W> {
    /// Has the run loop call `step` once a frame, from the next one on, until
    /// it gives a value. A skip that rouses the fiber calls it too.
    ///
    /// The wait must have begun.
    #[inline(always)]
    pub(crate) fn run_steps<T>(
        &mut self,
        mut step: impl FnMut(&mut W, FiberRef<'_>) -> Option<T>,
    ) -> T {
        let mut result: Option<Result<T, Payload>> = None;
        let (slot, world) = (&mut result, self.world);
        let mut erased = move |fiber: FiberRef<'_>| {
            // SAFETY: only the run loop calls this, between turns, when every
            // fiber is suspended in a wait and so holds no borrow of the world.
            let outcome = catch(|| step(unsafe { &mut *world.get() }, fiber));
            // The slot is on the cold stack, so leave it alone until the end.
            outcome.transpose().map(|outcome| *slot = Some(outcome)).is_some()
        };
        if fits(&erased) {
            self.suspend_with(erased);
        } else {
            self.suspend_with(&mut erased);
            drop(erased);
        }
        match result {
            Some(Ok(value)) => value,
            Some(Err(payload)) => resume_unwind(payload),
            // Only a timeout resumes a fiber whose step is not satisfied.
            None => self.strand.stop(),
        }
    }

    #[inline(always)]
    fn suspend_with<Step: FnMut(FiberRef<'_>) -> bool>(&mut self, step: Step) {
        assert!(fits(&step));
        self.strand.stop_if_asked();
        let fiber = self.fiber();
        let slot = &fiber.record.step;
        // SAFETY: the closure fits. The slot is empty, since a fiber is in one
        // wait at a time and `Installed` empties it before that wait ends.
        unsafe { slot.storage.get().cast::<Step>().write(step) };
        let _installed = Installed::<Step>(fiber, std::marker::PhantomData);
        let kind = &Kind {
            // SAFETY: `take_step` passes this slot's storage, which holds a `Step`.
            call: |step, fiber| unsafe { (*step.cast::<Step>())(fiber) },
            size: size_of::<Step>(),
        };
        slot.kind.set(Some(kind));
        fiber.record.flags.set(Flags::STEPS, true);
        fiber.list_step(kind);
        self.strand.suspend();
    }
}

const fn fits<Step>(_: &Step) -> bool {
    size_of::<Step>() <= size_of::<Storage>() && align_of::<Step>() <= align_of::<Storage>()
}
