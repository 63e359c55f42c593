//! Coroutines on wasm, with as much of corosensei's interface as Sinew uses.
//!
//! `sinew-web` replaces two imports with code. `enter` runs a fiber on its own
//! stack until the fiber calls `suspend` or returns. To the compiler both are
//! ordinary calls, so values pass through memory that both sides can reach.
//!
//! ```text
//!  the resumer's stack      the fiber's stack
//!  ┌──────────┐             ┌────────────┬──────┬──────────────┬─────────┐
//!  │ Exchange │ ◄────────── │ ... locals │ body │ saved frames │ Yielder │ top
//!  └──────────┘             └────────────┴──────┴──────────────┴─────────┘
//! ```
#![allow(unsafe_code)]

mod faults;
mod protocol;
mod room;

use std::alloc::Layout;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::resume_unwind;
use std::ptr::{self, NonNull};

use crate::error::{Payload, catch};
use crate::stack::Stack;
use protocol::Context;
use room::Room;

#[link(
    wasm_import_module = "Sinew: this build skipped the link step. Put sinew-web in front of the build command"
)]
unsafe extern "C" {
    /// Gives 1 if the fiber suspended, and 0 if its root returned.
    #[link_name = "enter_v2"]
    fn enter(context: *mut Context) -> u32;
    #[link_name = "suspend_v2"]
    fn suspend();
}

/// Has cargo link a game again when `sinew-web` is added to the command that built it.
const _: Option<&str> = option_env!("SINEW_WEB_OPTIONS");

pub(crate) enum CoroutineResult<Out, Ret> {
    Yield(Out),
    Return(Ret),
}

/// The fiber's side of the switch. It lies at the top of the fiber's stack.
#[repr(C)]
pub(crate) struct Yielder<In, Out> {
    room: Room,
    /// Where the body lies until the fiber starts.
    body: usize,
    /// Set by each resume, and valid until that resume returns.
    values: Cell<*mut Values<In, Out>>,
}

struct Values<In, Out> {
    /// `None` asks the fiber to unwind.
    input: Option<In>,
    output: Option<Out>,
}

/// What one resume passes in and gets back. A pointer to it is one to its `values`.
#[repr(C)]
struct Exchange<In, Out, Ret> {
    values: Values<In, Out>,
    ending: Option<Result<Ret, Payload>>,
}

/// The payload of a forced unwind. It holds the address of its fiber's yielder.
struct ForcedUnwind(usize);

pub(crate) struct Coroutine<In, Out, Ret> {
    yielder: NonNull<Yielder<In, Out>>,
    started: bool,
    done: bool,
    stack: ManuallyDrop<Stack>,
    _result: PhantomData<*mut Ret>,
}

impl<In, Out, Ret> Coroutine<In, Out, Ret> {
    /// # Safety
    ///
    /// The coroutine must be dropped before anything that `body` borrows.
    pub unsafe fn with_stack_unchecked<Body>(stack: Stack, body: Body) -> Self
    where
        Body: FnOnce(&Yielder<In, Out>, In) -> Ret,
    {
        assert!(size_of::<Body>() <= 1024 && align_of::<Body>() <= 1024, "a large body is boxed");
        // Every turn reads it, so it has one cache line to itself.
        let address = (stack.top().get() - size_of::<Yielder<In, Out>>()) & !63;
        let room = Room::new(&stack, address, root::<In, Out, Ret, Body> as *const ());
        let place = room.push(Layout::new::<Body>());
        let yielder = ptr::with_exposed_provenance_mut::<Yielder<In, Out>>(address);
        // SAFETY: both places are aligned and do not overlap. Only we hold their stack.
        let yielder = unsafe {
            ptr::with_exposed_provenance_mut::<Body>(place).write(body);
            yielder.write(Yielder { room, body: place, values: Cell::new(ptr::null_mut()) });
            NonNull::new_unchecked(yielder)
        };
        let stack = ManuallyDrop::new(stack);
        Self { yielder, started: false, done: false, stack, _result: PhantomData }
    }

    pub fn started(&self) -> bool {
        self.started
    }

    pub fn done(&self) -> bool {
        self.done
    }

    /// A panic in the fiber continues here.
    #[inline(always)]
    pub fn resume(&mut self, input: In) -> CoroutineResult<Out, Ret> {
        match self.run(Some(input)) {
            CoroutineResult::Yield(output) => CoroutineResult::Yield(output),
            CoroutineResult::Return(Ok(value)) => CoroutineResult::Return(value),
            CoroutineResult::Return(Err(payload)) => resume_unwind(payload),
        }
    }

    /// Unwinds the fiber, again each time that it catches that and yields. Any
    /// other panic continues here.
    pub fn force_unwind(&mut self) {
        let own = self.yielder.addr().get();
        while !self.done {
            if let CoroutineResult::Return(Err(payload)) = self.run(None)
                && payload.downcast_ref::<ForcedUnwind>().is_none_or(|unwind| unwind.0 != own)
            {
                resume_unwind(payload);
            }
        }
    }

    #[inline(always)]
    fn run(&mut self, input: Option<In>) -> CoroutineResult<Out, Result<Ret, Payload>> {
        assert!(!self.done, "a finished coroutine is not resumed");
        self.started = true;
        let mut exchange = Exchange { values: Values { input, output: None }, ending: None };
        // SAFETY: the yielder lives as long as the stack. The fiber is new or
        // suspended, since it has not ended and we hold `&mut self`. It uses the
        // exchange only until `enter` returns, and `enter` never unwinds.
        let suspended = unsafe {
            let yielder = self.yielder.as_ref();
            yielder.values.set((&raw mut exchange).cast());
            let suspended = enter(yielder.room.context()) != 0;
            if suspended {
                yielder.room.shrink();
            }
            suspended
        };
        self.done = !suspended;
        if suspended {
            CoroutineResult::Yield(exchange.values.output.expect("a yield has a value"))
        } else {
            CoroutineResult::Return(exchange.ending.expect("a root leaves its result"))
        }
    }
}

impl<In, Out, Ret> Drop for Coroutine<In, Out, Ret> {
    #[inline]
    fn drop(&mut self) {
        if !self.done {
            self.force_unwind();
        }
        // SAFETY: the fiber has ended, and neither field is used again.
        unsafe {
            self.yielder.as_ref().room.release();
            ManuallyDrop::drop(&mut self.stack);
        }
    }
}

impl<In, Out> Yielder<In, Out> {
    /// Callers see to it that they are on this yielder's stack.
    #[inline(always)]
    pub fn suspend(&self, output: Out) -> In {
        // SAFETY: the fiber is running, so `values` points into the frame of the
        // resume that runs it. After `suspend`, it points into that of the next.
        let input = unsafe {
            (&raw mut (*self.values.get()).output).write(Some(output));
            suspend();
            (*self.values.get()).input.take()
        };
        input.unwrap_or_else(|| self.unwind())
    }

    #[cold]
    fn unwind(&self) -> ! {
        resume_unwind(Box::new(ForcedUnwind(ptr::from_ref(self).addr())))
    }
}

/// The first function on a fiber's stack. See [`Context::root`] for the floats.
///
/// # Safety
///
/// Only `enter` may call it, once, for a coroutine that was made with these types.
unsafe extern "C" fn root<In, Out, Ret, Body>(yielder: &Yielder<In, Out>, _: f32, _: f64, _: f32)
where
    Body: FnOnce(&Yielder<In, Out>, In) -> Ret,
{
    let ending = catch(|| {
        let place = ptr::with_exposed_provenance::<Body>(yielder.body);
        // SAFETY: the body was put there, and is read once. A resume has set `values`.
        let (body, input) = unsafe { (place.read(), (*yielder.values.get()).input.take()) };
        match input {
            Some(input) => body(yielder, input),
            None => {
                drop(body);
                yielder.unwind()
            }
        }
    });
    // SAFETY: `values` is the first field of the present resume's exchange.
    unsafe { (*yielder.values.get().cast::<Exchange<In, Out, Ret>>()).ending = Some(ending) };
}
