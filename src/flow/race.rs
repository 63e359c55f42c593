//! `race` and `all`, for two arms and over a list.

use std::cell::{Cell, OnceCell};
use std::convert::Infallible;

use super::join::{Join, Verdict};
use crate::error::{Error, Fallible};
use crate::names::Function;
use crate::scheduler::Cx;
use crate::wait::items::Either;

/// Keeps `value` if it is the first.
fn win<T>(winner: &OnceCell<T>, value: T) -> Verdict {
    drop(winner.set(value));
    Verdict::Decided
}

/// Keeps an `Ok` in its place. An `Err` decides the join.
fn collect<T, E>(place: &Cell<Option<T>>, error: &OnceCell<E>, result: Result<T, E>) -> Verdict {
    match result {
        Ok(value) => {
            place.set(Some(value));
            Verdict::GoOn
        }
        Err(failure) => {
            drop(error.set(failure));
            Verdict::Failed
        }
    }
}

fn collected<T>(place: Cell<Option<T>>) -> T {
    place.into_inner().expect("every arm returned")
}

impl<W: 'static> Cx<'_, W> {
    /// Runs two arms side by side, and gives the value of the first to return.
    /// The loser is unwound before this returns, in the same frame.
    ///
    /// Arms are child fibers that may borrow the caller's locals. They start at
    /// once, in listed order, and of those that are ready together the first
    /// listed resumes first. A panic or an [`exit`](Self::exit) in one unwinds
    /// the others and continues in the caller.
    ///
    /// ```
    /// # use sinew::{Cx, Either};
    /// # fn chase(_: &mut Cx<bool>) {}
    /// # fn hunt(cx: &mut Cx<bool>) {
    /// match cx.race(chase, |cx| cx.wait_until(|&out_of_sight| out_of_sight)) {
    ///     Either::Left(()) => println!("caught you"),
    ///     Either::Right(()) => println!("must have been the wind"),
    /// }
    /// # }
    /// ```
    ///
    /// See [`arm`](Self::arm) for more arms, and [`wait::first`](crate::wait::first)
    /// for a cheaper way to race plain waits.
    #[track_caller]
    pub fn race<A, B>(
        &mut self,
        left: impl FnOnce(&mut Cx<'_, W>) -> A,
        right: impl FnOnce(&mut Cx<'_, W>) -> B,
    ) -> Either<A, B> {
        self.race_as([Function::of(&left), Function::of(&right)], left, right)
    }

    /// The same for arms that are shown as `functions`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn race_as<A, B>(
        &mut self,
        functions: [Function; 2],
        left: impl FnOnce(&mut Cx<'_, W>) -> A,
        right: impl FnOnce(&mut Cx<'_, W>) -> B,
    ) -> Either<A, B> {
        let winner = OnceCell::new();
        Join::new(self).run(self, |arms| {
            arms.start(functions[0], |cx| win(&winner, Either::Left(left(cx))));
            arms.start(functions[1], |cx| win(&winner, Either::Right(right(cx))));
            arms.wait();
        });
        winner.into_inner().expect("an arm returned")
    }

    /// Runs two arms side by side, as [`race`](Self::race) does, until both return.
    #[track_caller]
    pub fn all<A, B>(
        &mut self,
        left: impl FnOnce(&mut Cx<'_, W>) -> A,
        right: impl FnOnce(&mut Cx<'_, W>) -> B,
    ) -> (A, B) {
        let functions = [Function::of(&left), Function::of(&right)];
        let Ok(both) = self.both(functions, |cx| Ok::<_, Infallible>(left(cx)), |cx| Ok(right(cx)));
        both
    }

    /// Like [`all`](Self::all), for arms that use `?`. The first `Err` unwinds
    /// the other arm and is returned. To keep an error type of your own, see
    /// [`Arms::try_all`](crate::Arms::try_all).
    #[track_caller]
    pub fn try_all<A, B>(
        &mut self,
        left: impl FnOnce(&mut Cx<'_, W>) -> Fallible<A>,
        right: impl FnOnce(&mut Cx<'_, W>) -> Fallible<B>,
    ) -> Result<(A, B), Error> {
        Ok(self.both([Function::of(&left), Function::of(&right)], left, right)?)
    }

    #[track_caller]
    fn both<A, B, E>(
        &mut self,
        functions: [Function; 2],
        left: impl FnOnce(&mut Cx<'_, W>) -> Result<A, E>,
        right: impl FnOnce(&mut Cx<'_, W>) -> Result<B, E>,
    ) -> Result<(A, B), E> {
        let a = Cell::new(None);
        let b = Cell::new(None);
        let error = OnceCell::new();
        Join::new(self).run(self, |arms| {
            arms.start(functions[0], |cx| collect(&a, &error, left(cx)));
            arms.start(functions[1], |cx| collect(&b, &error, right(cx)));
            arms.wait();
        });
        error.into_inner().map_or_else(|| Ok((collected(a), collected(b))), Err)
    }

    /// Races an arm for each item. Gives the winner's position and value.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyRace`] if there are no items.
    #[track_caller]
    pub fn race_each<Item, T>(
        &mut self,
        items: impl IntoIterator<Item = Item>,
        arm: impl Fn(&mut Cx<'_, W>, Item) -> T,
    ) -> Result<(usize, T), Error> {
        let winner = OnceCell::new();
        let arm = &arm;
        Join::new(self).run(self, |arms| {
            for (position, item) in items.into_iter().enumerate() {
                let winner = &winner;
                arms.start(Function::of(arm), move |cx| win(winner, (position, arm(cx, item))));
            }
            arms.wait();
        });
        winner.into_inner().ok_or(Error::EmptyRace)
    }

    /// Runs an arm for each item until all return. Gives their values in the
    /// order of the items, and returns at once if there are none.
    ///
    /// ```
    /// # fn fly(_: &mut sinew::Cx<()>, _: u32) {}
    /// # fn wave(cx: &mut sinew::Cx<()>) {
    /// cx.all_each(0..8, |cx, lane| {
    ///     cx.wait_seconds(0.2 * lane as f32);
    ///     fly(cx, lane);
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn all_each<Item, T>(
        &mut self,
        items: impl IntoIterator<Item = Item>,
        arm: impl Fn(&mut Cx<'_, W>, Item) -> T,
    ) -> Vec<T> {
        let function = Function::of(&arm);
        let Ok(values) = self.every(function, items, |cx, item| Ok::<_, Infallible>(arm(cx, item)));
        values
    }

    /// Like [`all_each`](Self::all_each), for arms that use `?`. The first `Err`
    /// unwinds the other arms and is returned.
    #[track_caller]
    pub fn try_all_each<Item, T>(
        &mut self,
        items: impl IntoIterator<Item = Item>,
        arm: impl Fn(&mut Cx<'_, W>, Item) -> Fallible<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.every(Function::of(&arm), items, arm)?)
    }

    #[track_caller]
    pub(super) fn every<Item, T, E>(
        &mut self,
        function: Function,
        items: impl IntoIterator<Item = Item>,
        arm: impl Fn(&mut Cx<'_, W>, Item) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let items: Vec<_> = items.into_iter().collect();
        let places: Vec<_> = items.iter().map(|_| Cell::new(None)).collect();
        let error = OnceCell::new();
        let arm = &arm;
        Join::new(self).run(self, |arms| {
            for (place, item) in places.iter().zip(items) {
                let error = &error;
                arms.start(function, move |cx| collect(place, error, arm(cx, item)));
            }
            arms.wait();
        });
        error.into_inner().map_or_else(|| Ok(places.into_iter().map(collected).collect()), Err)
    }
}
