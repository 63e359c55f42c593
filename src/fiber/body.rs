//! Puts a body on a stack, and sees that a borrowing one never outlives its data.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::execution::Execution;
use super::{Fiber, FiberBuilder, Yielder, rules};
use crate::error::discard;
use crate::stack::Stack;
use crate::switch::Coroutine;

/// A body that has not started. If its destructor panicked, corosensei would
/// drop it a second time, so this stops the panic.
struct Unstarted<Body>(Option<Body>);

impl<Body> Drop for Unstarted<Body> {
    fn drop(&mut self) {
        discard(self.0.take());
    }
}

impl FiberBuilder {
    /// Makes the fiber. It runs nothing until [`Fiber::run`].
    pub fn build<In: 'static, Out: 'static, Ret: 'static>(
        self,
        body: impl FnOnce(&mut Yielder<'_, In, Out>, In) -> Ret + 'static,
    ) -> Fiber<In, Out, Ret> {
        // SAFETY: the body and the values borrow nothing.
        unsafe { self.build_unchecked(body) }
    }

    /// Lends `user` a fiber whose body may borrow.
    pub(crate) fn scoped<In, Out, Ret, R>(
        self,
        body: impl FnOnce(&mut Yielder<'_, In, Out>, In) -> Ret,
        user: impl FnOnce(Lent<'_, In, Out, Ret>) -> R,
    ) -> R {
        // SAFETY: the fiber is a local, so it is unwound before this call ends
        // on any path. `Lent` gives no way to move or replace it. If the stack
        // under this call is leaked instead, nothing can run the fiber again.
        let mut fiber = unsafe { self.build_unchecked(body) };
        user(Lent(&mut fiber))
    }

    /// # Safety
    ///
    /// The fiber must be dropped before anything that its type or body borrows.
    unsafe fn build_unchecked<In, Out, Ret, Body>(self, body: Body) -> Fiber<In, Out, Ret>
    where
        Body: FnOnce(&mut Yielder<'_, In, Out>, In) -> Ret,
    {
        let stack = Stack::new(self.stack_size, &self.label);
        // SAFETY: the caller's promise is the one that `start` needs.
        let start = |stack| unsafe {
            match rules::needs_box::<Body>() {
                true => start(stack, Box::new(body)),
                false => start(stack, body),
            }
        };
        let (coroutine, refusal) = match stack.map(start) {
            Ok(coroutine) => (Some(coroutine), None),
            Err(error) => (None, Some(error)),
        };
        let execution = Execution::new(coroutine);
        Fiber { execution, refusal, label: self.label, _types: PhantomData }
    }
}

/// # Safety
///
/// The coroutine must be dropped before anything that it borrows.
unsafe fn start<In, Out, Ret>(
    stack: Stack,
    body: impl FnOnce(&mut Yielder<'_, In, Out>, In) -> Ret,
) -> Coroutine<In, Out, Ret> {
    let bounds = stack.bounds();
    let mut unstarted = Unstarted(Some(body));
    let root = move |raw: &crate::switch::Yielder<In, Out>, first| {
        let body = Unstarted::take(&mut unstarted);
        crate::stack::at_root(|| body(&mut Yielder::new(raw, bounds), first))
    };
    // SAFETY: by the caller's promise, the borrows outlive the coroutine.
    unsafe { Coroutine::with_stack_unchecked(stack, root) }
}

impl<Body> Unstarted<Body> {
    fn take(&mut self) -> Body {
        self.0.take().expect("a body starts once")
    }
}

/// A borrowing fiber, which can be run but not moved.
pub(crate) struct Lent<'scope, In, Out, Ret>(&'scope mut Fiber<In, Out, Ret>);

impl<T> Lent<'_, (), T, ()> {
    #[inline]
    #[track_caller]
    pub fn next_item(&mut self) -> Option<T> {
        self.0.next_item()
    }
}
