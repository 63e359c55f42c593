//! A fiber's coroutine, and the one test of whether it may be resumed.
#![allow(unsafe_code)]

use std::panic::resume_unwind;

use crate::error::{catch, discard};
use crate::switch::{Coroutine, CoroutineResult};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// There is a coroutine, and it is new or suspended.
    Ready,
    /// `process::exit` runs the destructors of thread-locals on top of the fiber
    /// that calls it, and they may run or drop that fiber.
    Running,
    Returned,
    /// It panicked, was unwound, or had no stack.
    Failed,
}

pub(super) struct Execution<In, Out, Ret> {
    coroutine: Option<Coroutine<In, Out, Ret>>,
    state: State,
}

impl<In, Out, Ret> Execution<In, Out, Ret> {
    /// Takes `None` if there was no stack.
    pub fn new(coroutine: Option<Coroutine<In, Out, Ret>>) -> Self {
        let is_ready = coroutine.as_ref().is_some_and(|it| !it.done());
        Self { coroutine, state: if is_ready { State::Ready } else { State::Failed } }
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn has_started(&self) -> bool {
        self.coroutine.as_ref().is_some_and(|it| it.started())
    }

    /// `None` if it is not ready.
    #[inline(always)]
    pub fn resume(&mut self, input: In) -> Option<CoroutineResult<Out, Ret>> {
        if self.state != State::Ready {
            return None;
        }
        // SAFETY: only `new` and a yield make the state `Ready`, each with a coroutine that
        // has not ended. Whatever could end or take that coroutine leaves `Ready` first.
        let coroutine = unsafe {
            let coroutine = self.coroutine.as_mut().unwrap_unchecked();
            std::hint::assert_unchecked(!coroutine.done());
            coroutine
        };
        let mut running = Running::begin(&mut self.state);
        let result = coroutine.resume(input);
        running.afterwards = match result {
            CoroutineResult::Yield(_) => State::Ready,
            CoroutineResult::Return(_) => State::Returned,
        };
        Some(result)
    }

    /// Unwinds a fiber that has not ended, and leaks one that is running.
    pub fn end(&mut self) {
        if self.state == State::Running {
            return std::mem::forget(self.coroutine.take());
        }
        let Some(coroutine) = &mut self.coroutine else {
            return;
        };
        let _running = Running::begin(&mut self.state);
        // Left to corosensei's destructor, a panic in here would abort.
        let mut panic = None;
        while !coroutine.done() {
            if let Err(payload) = catch(|| coroutine.force_unwind()) {
                discard(panic.replace(payload));
            }
        }
        match panic {
            Some(payload) if !std::thread::panicking() => resume_unwind(payload),
            Some(payload) => discard(payload),
            None => {}
        }
    }
}

/// Keeps the state at `Running` until the fiber yields, returns or panics.
struct Running<'a> {
    state: &'a mut State,
    afterwards: State,
}

impl<'a> Running<'a> {
    #[inline(always)]
    fn begin(state: &'a mut State) -> Self {
        // The optimiser sees no reader before the next store, and may leave a
        // plain one out, as it does corosensei's own.
        // SAFETY: the pointer comes from a reference.
        unsafe { std::ptr::write_volatile(state, State::Running) };
        Self { state, afterwards: State::Failed }
    }
}

impl Drop for Running<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.state = self.afterwards;
    }
}
