//! Fibers that their owner runs by hand, with no scheduler.

mod body;
mod execution;
pub(crate) mod rules;
mod yielder;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use crate::error::{Error, catch};
use crate::label::Label;
use crate::stack::controls::DEFAULT_SIZE;
use crate::switch::CoroutineResult;
pub(crate) use body::Lent;
use execution::{Execution, State};
pub use yielder::Yielder;

/// How one [`Fiber::run`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<Out, Ret> {
    /// The fiber yielded this value, and can be run again.
    Yielded(Out),
    /// The fiber returned this value.
    Done(Ret),
}

/// Where a [`Fiber`] is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not run yet.
    New,
    /// It has yielded.
    Suspended,
    /// It has returned.
    Finished,
    /// It panicked, or could get no stack.
    Failed,
}

/// A function on a stack of its own, which can stop half way and go on later.
///
/// Each [`run`](Self::run) passes an `In` and gets back an `Out`, until the
/// body returns a `Ret`. Dropping a suspended fiber drops its locals.
///
/// ```
/// use sinew::{Fiber, Step};
///
/// let mut adder = Fiber::new(|y, first: i32| {
///     let second = y.yield_("and?");
///     first + second
/// });
/// assert_eq!(adder.run(1), Step::Yielded("and?"));
/// assert_eq!(adder.run(2), Step::Done(3));
/// ```
pub struct Fiber<In, Out, Ret> {
    execution: Execution<In, Out, Ret>,
    /// Why there was no stack, until a run has been told.
    refusal: Option<Error>,
    label: Label,
    _types: PhantomData<*mut (In, Out, Ret)>,
}

/// A name and a stack size for a [`Fiber`] that is yet to be made.
///
/// ```
/// use sinew::{Fiber, Yielder};
///
/// let parser = Fiber::builder()
///     .name("parser")
///     .stack_size(4 << 20)
///     .build(|y: &mut Yielder<(), u32>, ()| y.yield_(1));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FiberBuilder {
    label: Label,
    stack_size: usize,
}

impl FiberBuilder {
    /// Names the fiber in messages.
    pub fn name(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.label.name = Some(name.into());
        self
    }

    /// Asks for at least this many bytes of stack. See [`stacks`](crate::stacks).
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.stack_size = bytes;
        self
    }
}

impl Fiber<(), (), ()> {
    /// Starts to describe a fiber, of any type, that has a name or a stack size.
    #[track_caller]
    pub fn builder() -> FiberBuilder {
        FiberBuilder { label: Label::default(), stack_size: DEFAULT_SIZE }
    }
}

impl<In: 'static, Out: 'static, Ret: 'static> Fiber<In, Out, Ret> {
    /// Makes a fiber. The first [`run`](Self::run) starts it, and passes the
    /// body its second argument.
    #[track_caller]
    pub fn new(body: impl FnOnce(&mut Yielder<'_, In, Out>, In) -> Ret + 'static) -> Self {
        Fiber::builder().build(body)
    }
}

impl<In, Out, Ret> Fiber<In, Out, Ret> {
    /// Runs the fiber until it yields or returns.
    ///
    /// # Panics
    ///
    /// A panic in the fiber continues here. Also panics if the fiber has
    /// finished or failed, or could get no stack.
    #[inline]
    #[track_caller]
    pub fn run(&mut self, input: In) -> Step<Out, Ret> {
        let Some(step) = self.resume(input) else { self.refuse() };
        step
    }

    /// Like [`run`](Self::run), but gives an error where that would panic.
    ///
    /// # Errors
    ///
    /// [`Error::Panicked`] or [`Error::Limit`] when the fiber fails, and
    /// [`Error::AlreadyFailed`] from then on; [`Error::AlreadyFinished`] after
    /// it has returned.
    pub fn try_run(&mut self, input: In) -> Result<Step<Out, Ret>, Error> {
        let step = catch(|| self.resume(input)).map_err(Error::panicked)?;
        step.ok_or_else(|| self.obstacle())
    }

    /// Whether the fiber has started, and whether it has ended.
    pub fn status(&self) -> Status {
        match self.execution.state() {
            State::Ready if !self.execution.has_started() => Status::New,
            State::Ready => Status::Suspended,
            State::Returned => Status::Finished,
            State::Running | State::Failed => Status::Failed,
        }
    }

    /// `None` if the fiber cannot run.
    #[inline(always)]
    fn resume(&mut self, input: In) -> Option<Step<Out, Ret>> {
        Some(match self.execution.resume(input)? {
            CoroutineResult::Yield(value) => Step::Yielded(value),
            CoroutineResult::Return(value) => Step::Done(value),
        })
    }

    fn obstacle(&mut self) -> Error {
        self.refusal.take().unwrap_or(match self.execution.state() {
            State::Returned => Error::AlreadyFinished,
            _ => Error::AlreadyFailed,
        })
    }

    #[cold]
    #[track_caller]
    fn refuse(&mut self) -> ! {
        let obstacle = self.obstacle();
        panic!("cannot run {}: {obstacle}; check `status()` or use `try_run`", self.label)
    }
}

impl<T> Fiber<(), T, ()> {
    /// The next value, or `None` for ever once the body has ended.
    #[inline]
    #[track_caller]
    pub(crate) fn next_item(&mut self) -> Option<T> {
        match self.resume(()) {
            Some(Step::Yielded(item)) => Some(item),
            None if self.refusal.is_some() => self.refuse(),
            _ => None,
        }
    }
}

impl<In, Out, Ret> Drop for Fiber<In, Out, Ret> {
    fn drop(&mut self) {
        self.execution.end();
    }
}

impl<In, Out, Ret> fmt::Debug for Fiber<In, Out, Ret> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Fiber").field("name", &self.label.name))
            .field("status", &self.status())
            .finish()
    }
}
