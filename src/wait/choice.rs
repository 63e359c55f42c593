//! The first of several waits.

use super::protocol::{Described, Wait};
use crate::error::Error;

/// Which of two things came first, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Either<A, B> {
    /// The one listed first.
    Left(A),
    /// The one listed second.
    Right(B),
}

/// Waits for `left` or `right`, and withdraws the other. If both are over when
/// the fiber resumes, `left` wins. Nest it for three or more.
///
/// Pass a task or a handle by reference to wait for it again if it loses.
pub fn first<W, A: Wait<W>, B: Wait<W>>(
    left: A,
    right: B,
) -> impl Wait<W, Output = Either<A::Output, B::Output>> {
    let mut left = left.begin();
    let mut right = right.begin();
    Described::new("the first of several", move |waiting| {
        left(waiting).map(Either::Left).or_else(|| right(waiting).map(Either::Right))
    })
}

/// Like [`first`], for a list of one type. Gives the winner's position and value.
///
/// # Panics
///
/// If the list is empty.
#[track_caller]
pub fn first_of<W, T: Wait<W>>(
    waits: impl IntoIterator<Item = T>,
) -> impl Wait<W, Output = (usize, T::Output)> {
    let mut checks: Vec<_> = waits.into_iter().map(T::begin).collect();
    assert!(!checks.is_empty(), "cannot wait for the first of no waits; check for an empty list");
    Described::new("the first of several", move |waiting| {
        checks
            .iter_mut()
            .enumerate()
            .find_map(|(position, check)| Some((position, check(waiting)?)))
    })
}

/// Waits for `wait`, and gives [`Error::Abandoned`] if `is_hopeless` holds first. That is
/// tested once a frame, and always before `wait`, which can rely on it.
///
/// See [`Cx::wait_or_exit`](crate::Cx::wait_or_exit).
pub fn unless<W, T: Wait<W>>(
    mut is_hopeless: impl FnMut(&W) -> bool,
    wait: T,
) -> impl Wait<W, Output = Result<T::Output, Error>> {
    let description = wait.describe();
    let mut check = wait.begin();
    Described::new(description, move |waiting| {
        waiting.check_next_frame();
        if is_hopeless(waiting.world()) {
            Some(Err(Error::Abandoned))
        } else {
            check(waiting).map(Ok)
        }
    })
}
