//! Fibers as iterators.

use std::fmt;
use std::iter::FusedIterator;

use crate::fiber::{Fiber, FiberBuilder, Lent, Yielder};

/// An iterator written as a function that yields its items.
///
/// It is lazy and fused. A panic in the body continues in the caller of `next`.
/// Dropping it early drops the body's locals.
///
/// ```
/// use sinew::Generator;
///
/// let fibonacci = Generator::new(|y| {
///     let (mut a, mut b) = (0, 1);
///     loop {
///         y.yield_(a);
///         (a, b) = (b, a + b);
///     }
/// });
/// assert!(fibonacci.take(6).eq([0, 1, 1, 2, 3, 5]));
/// ```
///
/// For a name or another stack size, build a [`Fiber`] and convert it with `into`.
pub struct Generator<T>(Fiber<(), T, ()>);

impl<T: 'static> Generator<T> {
    /// Makes a generator. The first `next` starts the body.
    #[track_caller]
    pub fn new(body: impl FnOnce(&mut Yielder<'_, (), T>) + 'static) -> Self {
        Self(Fiber::new(|y, ()| body(y)))
    }
}

impl<T> Generator<T> {
    /// Passes `user` a generator whose body and items may borrow local data.
    ///
    /// The body is unwound before this call returns.
    ///
    /// ```
    /// use sinew::{Generator, Yielder};
    ///
    /// struct Node(&'static str, Vec<Node>);
    ///
    /// fn walk<'a>(y: &mut Yielder<(), &'a Node>, node: &'a Node) {
    ///     y.yield_(node);
    ///     node.1.iter().for_each(|child| walk(y, child));
    /// }
    ///
    /// let tree = Node("arm", vec![Node("hand", vec![Node("thumb", vec![])])]);
    /// Generator::scoped(|y| walk(y, &tree), |nodes| {
    ///     for node in nodes {
    ///         println!("{}", node.0);
    ///     }
    /// });
    /// ```
    #[track_caller]
    pub fn scoped<R>(
        body: impl FnOnce(&mut Yielder<'_, (), T>),
        user: impl FnOnce(ScopedGenerator<'_, T>) -> R,
    ) -> R {
        Fiber::builder().scoped_generator(body, user)
    }
}

impl FiberBuilder {
    /// [`Generator::scoped`] with this name and stack size, for a deep recursion.
    pub fn scoped_generator<T, R>(
        self,
        body: impl FnOnce(&mut Yielder<'_, (), T>),
        user: impl FnOnce(ScopedGenerator<'_, T>) -> R,
    ) -> R {
        self.scoped(|y, ()| body(y), |fiber| user(ScopedGenerator(fiber)))
    }
}

impl<T> From<Fiber<(), T, ()>> for Generator<T> {
    fn from(fiber: Fiber<(), T, ()>) -> Self {
        Self(fiber)
    }
}

impl<T> Iterator for Generator<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next_item()
    }
}

impl<T> FusedIterator for Generator<T> {}

impl<T> fmt::Debug for Generator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Generator").field(&self.0).finish()
    }
}

/// The iterator that [`Generator::scoped`] lends.
pub struct ScopedGenerator<'scope, T>(Lent<'scope, (), T, ()>);

impl<T> Iterator for ScopedGenerator<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next_item()
    }
}

impl<T> FusedIterator for ScopedGenerator<'_, T> {}

impl<T> fmt::Debug for ScopedGenerator<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopedGenerator").finish_non_exhaustive()
    }
}
