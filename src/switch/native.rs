//! corosensei's coroutines, on Sinew's stacks.
#![allow(unsafe_code)]

use corosensei::stack::StackPointer;
pub(crate) use corosensei::{CoroutineResult, Yielder};

use crate::stack::Stack;

pub(crate) type Coroutine<In, Out, Ret> = corosensei::Coroutine<In, Out, Ret, Stack>;

// SAFETY: a stack's memory is mapped until it is dropped, has a guard at its
// limit, and holds at least `MIN_SIZE` bytes below the staggered top. Limit and
// top are multiples of a cache line. The pool lends it to one `Stack` at a time.
// `supported` refuses the targets on which a Rust frame could skip the guard.
unsafe impl corosensei::stack::Stack for Stack {
    #[inline]
    fn base(&self) -> StackPointer {
        self.top()
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        StackPointer::new(self.bounds().limit).expect("no mapping starts at zero")
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory().teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_bytes: usize) {
        self.memory().update_teb_fields(stack_limit, guaranteed_bytes);
    }
}
