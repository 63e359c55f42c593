//! A brain: behaviours in order of priority.

use std::cell::Cell;
use std::fmt;

use crate::scheduler::Cx;
use crate::wait::items::Either;

type Condition<'a, W> = Box<dyn FnMut(&W) -> bool + 'a>;
type Behaviour<'a, W> = Box<dyn FnMut(&mut Cx<'_, W>) + 'a>;

/// Runs the first behaviour whose condition holds, and lets another take over as soon as
/// that changes.
///
/// ```
/// # use sinew::{Cx, Selector};
/// # struct Deer { sees_wolf: bool, is_hungry: bool }
/// # fn flee(_: &mut Cx<Deer>) {}
/// # fn graze(_: &mut Cx<Deer>) {}
/// # fn wander(_: &mut Cx<Deer>) {}
/// fn brain(cx: &mut Cx<Deer>) {
///     Selector::<Deer>::new()
///         .when(|deer| deer.sees_wolf, flee)
///         .when(|deer| deer.is_hungry, graze)
///         .otherwise(wander)
///         .run(cx)
/// }
/// ```
///
/// The conditions are tested once a frame, in order, before the running behaviour, or any branch
/// or state of it, has its turn. That is unwound if a higher condition holds, or its own no longer does. When it
/// returns, the choice is made again: at once, or in the next frame if it took none.
#[must_use = "no behaviour runs until `run` is called"]
pub struct Selector<'a, W> {
    conditions: Vec<Condition<'a, W>>,
    behaviours: Vec<Behaviour<'a, W>>,
}

impl<'a, W: 'static> Selector<'a, W> {
    /// A selector with no behaviours yet.
    pub fn new() -> Self {
        Self { conditions: Vec::new(), behaviours: Vec::new() }
    }

    /// Adds a behaviour, below those added before it.
    pub fn when(
        mut self,
        condition: impl FnMut(&W) -> bool + 'a,
        behaviour: impl FnMut(&mut Cx<'_, W>) + 'a,
    ) -> Self {
        self.conditions.push(Box::new(condition));
        self.behaviours.push(Box::new(behaviour));
        self
    }

    /// Adds a behaviour for when no condition holds. Without one, the fiber idles then.
    pub fn otherwise(self, behaviour: impl FnMut(&mut Cx<'_, W>) + 'a) -> Self {
        self.when(|_| true, behaviour)
    }

    /// Runs until the fiber is cancelled, or a [`race`](Cx::race) or a timeout around it ends.
    #[track_caller]
    pub fn run(mut self, cx: &mut Cx<'_, W>) -> ! {
        let mut choose = |world: &W| self.conditions.iter_mut().position(|holds| holds(world));
        let frame = |cx: &Cx<'_, W>| cx.fiber().now(cx.fiber().home().frame_clock());
        let mut choice = None;
        loop {
            let chosen = choice.unwrap_or_else(|| cx.look_each_frame(&mut choose));
            let began = frame(cx);
            let lookout = Cell::new(None);
            let watch = |cx: &mut Cx<'_, W>| {
                lookout.set(Some(cx.fiber().key()));
                cx.next_frame();
                cx.look_each_frame(|world| Some(choose(world)).filter(|&now| now != Some(chosen)))
            };
            let behave = |cx: &mut Cx<'_, W>| {
                lookout.get().inspect(|&lookout| cx.fiber().set_lookout(lookout));
                self.behaviours[chosen](cx);
            };
            choice = match cx.race(watch, behave) {
                Either::Left(successor) => successor,
                Either::Right(()) => None,
            };
            if frame(cx) == began {
                cx.next_frame();
            }
        }
    }
}

impl<W: 'static> Default for Selector<'_, W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W> fmt::Debug for Selector<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selector").field("len", &self.behaviours.len()).finish()
    }
}
