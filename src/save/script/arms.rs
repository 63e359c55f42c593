//! Races, timeouts, and things done side by side.

use std::cell::Cell;

use super::fork::Shape;
use super::{Script, SharesNoLocal};
use crate::error::Error;
use crate::save::journal::ForkKind;
use crate::time::{Seconds, wait_length};
use crate::wait::Timed;
use crate::wait::items::Either;

/// An arm's closure until it has run, and then its value.
struct Slot<F, T> {
    arm: Cell<Option<F>>,
    value: Cell<Option<T>>,
}

impl<F, T> Slot<F, T> {
    fn new(arm: F) -> Self {
        Self { arm: Cell::new(Some(arm)), value: Cell::new(None) }
    }

    fn run(&self, call: impl FnOnce(F) -> T) {
        self.value.set(self.arm.take().map(call));
    }

    fn into_value(self) -> T {
        self.value.into_inner().expect("the arm has returned")
    }
}

/// Forks. Each has a name, and the parts in its arms have theirs in the section around it.
impl<W: 'static> Script<'_, '_, W> {
    /// See [`Cx::race`](crate::Cx::race).
    ///
    /// ```
    /// # struct Game { is_home: bool, is_caught: bool }
    /// # fn escape(s: &mut sinew::save::Script<Game>) {
    /// let outcome = s.race(
    ///     "escape",
    ///     |s| s.wait_until("home", |game| game.is_home),
    ///     |s| s.wait_until("caught", |game| game.is_caught),
    /// );
    /// # }
    /// ```
    #[track_caller]
    pub fn race<A, B>(
        &mut self,
        name: impl AsRef<str>,
        left: impl FnOnce(&mut Script<'_, '_, W>) -> A + SharesNoLocal,
        right: impl FnOnce(&mut Script<'_, '_, W>) -> B + SharesNoLocal,
    ) -> Either<A, B> {
        self.race_shaped(name.as_ref(), Shape::new(ForkKind::Race, 2), left, right)
    }

    /// See [`Cx::all`](crate::Cx::all).
    #[track_caller]
    pub fn all<A, B>(
        &mut self,
        name: impl AsRef<str>,
        left: impl FnOnce(&mut Script<'_, '_, W>) -> A + SharesNoLocal,
        right: impl FnOnce(&mut Script<'_, '_, W>) -> B + SharesNoLocal,
    ) -> (A, B) {
        self.both(name.as_ref(), left, right)
    }

    /// [Races](Self::race) `body` against `length` of game time. The body wins a tie.
    ///
    /// # Errors
    ///
    /// [`Error::TimedOut`].
    #[track_caller]
    pub fn timeout<T>(
        &mut self,
        name: impl AsRef<str>,
        length: impl Seconds,
        body: impl FnOnce(&mut Script<'_, '_, W>) -> T + SharesNoLocal,
    ) -> Result<T, Error> {
        let length = Timed::Game(wait_length(length));
        let shape = Shape { helper: Some(1), ..Shape::new(ForkKind::Race, 2) };
        match self.race_shaped(name.as_ref(), shape, body, |s| s.pause(length)) {
            Either::Left(value) => Ok(value),
            Either::Right(()) => Err(Error::TimedOut),
        }
    }

    /// See [`Cx::race_each`](crate::Cx::race_each), and [`all_each`](Self::all_each) for the names.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyRace`] if there are no items.
    #[track_caller]
    pub fn race_each<Item, T>(
        &mut self,
        name: impl AsRef<str>,
        items: impl IntoIterator<Item = Item>,
        arm: impl Fn(&mut Script<'_, '_, W>, Item) -> T + SharesNoLocal,
    ) -> Result<(usize, T), Error> {
        let mut slots: Vec<_> = items.into_iter().map(Slot::new).collect();
        if slots.is_empty() {
            return Err(Error::EmptyRace);
        }
        let shape = Shape::new(ForkKind::Race, slots.len());
        let winner = self.fork(name.as_ref(), shape, &|s, it| slots[it].run(|item| arm(s, item)));
        Ok((winner, slots.swap_remove(winner).into_value()))
    }

    /// See [`Cx::all_each`](crate::Cx::all_each). As in any loop, put a key in each name.
    ///
    /// ```
    /// # fn light(s: &mut sinew::save::Script<[bool; 3]>) {
    /// s.all_each("beacons", 0..3, |s, n| s.wait_until(format!("beacon {n}"), |lit| lit[n]));
    /// # }
    /// ```
    #[track_caller]
    pub fn all_each<Item, T>(
        &mut self,
        name: impl AsRef<str>,
        items: impl IntoIterator<Item = Item>,
        arm: impl Fn(&mut Script<'_, '_, W>, Item) -> T + SharesNoLocal,
    ) -> Vec<T> {
        let slots: Vec<_> = items.into_iter().map(Slot::new).collect();
        let shape = Shape::new(ForkKind::All, slots.len());
        self.fork(name.as_ref(), shape, &|s, it| slots[it].run(|item| arm(s, item)));
        slots.into_iter().map(Slot::into_value).collect()
    }

    #[track_caller]
    pub(super) fn race_shaped<A, B>(
        &mut self,
        name: &str,
        shape: Shape<'_>,
        left: impl FnOnce(&mut Script<'_, '_, W>) -> A,
        right: impl FnOnce(&mut Script<'_, '_, W>) -> B,
    ) -> Either<A, B> {
        let left = Slot::new(left);
        let right = Slot::new(right);
        match self.fork_pair(name, shape, &left, &right) {
            0 => Either::Left(left.into_value()),
            _ => Either::Right(right.into_value()),
        }
    }

    #[track_caller]
    pub(super) fn both<A, B>(
        &mut self,
        name: &str,
        left: impl FnOnce(&mut Script<'_, '_, W>) -> A,
        right: impl FnOnce(&mut Script<'_, '_, W>) -> B,
    ) -> (A, B) {
        let left = Slot::new(left);
        let right = Slot::new(right);
        self.fork_pair(name, Shape::new(ForkKind::All, 2), &left, &right);
        (left.into_value(), right.into_value())
    }

    #[track_caller]
    fn fork_pair<A, B>(
        &mut self,
        name: &str,
        shape: Shape<'_>,
        left: &Slot<impl FnOnce(&mut Script<'_, '_, W>) -> A, A>,
        right: &Slot<impl FnOnce(&mut Script<'_, '_, W>) -> B, B>,
    ) -> usize {
        self.fork(name, shape, &|s, arm| match arm {
            0 => left.run(|arm| arm(s)),
            _ => right.run(|arm| arm(s)),
        })
    }
}
