//! `race` and `all` for three or more different arms.

use std::fmt;

use crate::names::Function;
use crate::scheduler::Cx;

type Arm<'a, W, T> = Box<dyn FnOnce(&mut Cx<'_, W>) -> T + 'a>;

/// Arms that have not started yet. [`Cx::arm`] begins the list.
#[must_use = "no arm runs until `race`, `all` or `try_all` is called"]
pub struct Arms<'a, 'fiber, W, T> {
    cx: &'a mut Cx<'fiber, W>,
    arms: Vec<Arm<'a, W, T>>,
}

impl<'fiber, W: 'static> Cx<'fiber, W> {
    /// Begins a list of any number of arms that return one type. They run as
    /// those of [`race`](Self::race) do.
    ///
    /// ```
    /// # fn entrance(cx: &mut sinew::Cx<f32>) {
    /// cx.arm(|cx| cx.tween(2.0, |zoom, t| *zoom = t))
    ///     .arm(|cx| cx.wait_seconds(1.0))
    ///     .arm(|cx| cx.wait_frames(3))
    ///     .all();
    /// # }
    /// ```
    pub fn arm<'a, T>(
        &'a mut self,
        arm: impl FnOnce(&mut Cx<'_, W>) -> T + 'a,
    ) -> Arms<'a, 'fiber, W, T> {
        Arms { cx: self, arms: Vec::new() }.arm(arm)
    }
}

impl<'a, W: 'static, T> Arms<'a, '_, W, T> {
    /// Adds an arm.
    pub fn arm(mut self, arm: impl FnOnce(&mut Cx<'_, W>) -> T + 'a) -> Self {
        self.arms.push(Box::new(|cx| {
            cx.fiber().set_function(Function::of(&arm));
            arm(cx)
        }));
        self
    }

    /// Gives the position and value of the first arm to return.
    #[track_caller]
    pub fn race(self) -> (usize, T) {
        self.cx.race_each(self.arms, |cx, arm| arm(cx)).expect("the list began with an arm")
    }

    /// Gives every arm's value, in listed order.
    #[track_caller]
    pub fn all(self) -> Vec<T> {
        self.cx.all_each(self.arms, |cx, arm| arm(cx))
    }
}

impl<W: 'static, T, E> Arms<'_, '_, W, Result<T, E>> {
    /// Like [`all`](Self::all), but the first `Err` unwinds the other arms and
    /// is returned.
    #[track_caller]
    pub fn try_all(self) -> Result<Vec<T>, E> {
        self.cx.every(Function::default(), self.arms, |cx, arm| arm(cx))
    }
}

impl<W, T> fmt::Debug for Arms<'_, '_, W, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arms").field("len", &self.arms.len()).finish()
    }
}
