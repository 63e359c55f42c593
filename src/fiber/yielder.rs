//! The fiber's side of a switch.

use std::fmt;
use std::marker::PhantomData;
use std::thread::panicking;

use super::rules;
use crate::stack::{Bounds, stack_pointer};

/// Lets the body of a [`Fiber`](crate::Fiber) or a
/// [`Generator`](crate::Generator) hand control back to whoever ran it.
///
/// Pass it down to helpers as `&mut Yielder<In, Out>`.
pub struct Yielder<'fiber, In, Out> {
    raw: &'fiber crate::switch::Yielder<In, Out>,
    bounds: Bounds,
    /// Whether the runner was itself unwinding when it last ran this fiber.
    run_by_cleanup: bool,
    throws: u32,
    /// Invariant, so that two yielders cannot be swapped.
    _brand: PhantomData<*mut (&'fiber (), In, Out)>,
}

impl<'fiber, In, Out> Yielder<'fiber, In, Out> {
    #[inline]
    pub(super) fn new(raw: &'fiber crate::switch::Yielder<In, Out>, bounds: Bounds) -> Self {
        Self { raw, bounds, run_by_cleanup: panicking(), throws: 0, _brand: PhantomData }
    }

    /// Suspends the fiber, gives `value` to its runner, and returns the value
    /// that the next [`run`](crate::Fiber::run) passes in.
    ///
    /// If the fiber is dropped meanwhile, this call unwinds instead.
    ///
    /// # Panics
    ///
    /// If called from another fiber's stack. In a destructor, while this fiber
    /// is unwinding, it aborts the process.
    #[inline(always)]
    #[track_caller]
    pub fn yield_(&mut self, value: Out) -> In {
        if !self.bounds.contains(stack_pointer()) {
            rules::wrong_stack("yield", "Yielder", self.bounds);
        }
        if panicking() && !self.run_by_cleanup {
            rules::suspended_while_unwinding(self.bounds);
        }
        let thrown = Thrown(&mut self.throws, self.bounds);
        let input = self.raw.suspend(value);
        std::mem::forget(thrown);
        self.run_by_cleanup = panicking();
        input
    }
}

/// Counts the unwinds that come out of a yield.
struct Thrown<'a>(&'a mut u32, Bounds);

impl Drop for Thrown<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.0 += 1;
        rules::limit_catches(*self.0, self.1);
    }
}

impl<In, Out> fmt::Debug for Yielder<'_, In, Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Yielder").finish_non_exhaustive()
    }
}
