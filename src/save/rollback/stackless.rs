//! Fibers with no stack, and crowds, that go back by being cloned.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::collections::push_and_prune;
use crate::crowd::{Crowd, Members, WeakCrowd};
use crate::flow::stackless::{Delay, Tween};
use crate::scheduler::{
    Again, FiberKey, FiberRef, Frames, Launch, Launcher, Moment, Options, Reason, SchedulerRef,
};
use crate::time::{Deadline, Seconds, wait_length};
use crate::wait::Timed;

/// Refers to what a running fiber with no stack holds.
pub(super) trait Original {
    /// `None` if that is gone.
    fn copy(&self) -> Option<Box<dyn Copied>>;
}

pub(super) trait Copied {
    /// Spawns a fiber that holds a clone of it. That is listed among the [`Newcomers`].
    fn spawn(&self);

    fn fingerprint(&self) -> u64;
}

pub(super) struct Newcomer {
    pub number: u64,
    pub fiber: FiberKey,
    pub original: Box<dyn Original>,
}

/// The fibers with no stack that have been spawned since anyone last looked.
#[derive(Default)]
pub(super) struct Newcomers {
    pub list: RefCell<Vec<Newcomer>>,
    pub next_number: Cell<u64>,
}

fn list(fiber: FiberRef<'_>, original: Box<dyn Original>) {
    let kernel = fiber.kernel();
    if kernel.is_rewindable() {
        let newcomers = kernel.extension::<Newcomers>();
        let number = newcomers.next_number.replace(newcomers.next_number.get() + 1);
        let newcomer = Newcomer { number, fiber: fiber.key(), original };
        let is_alive = |it: &Newcomer| kernel.with_fiber(it.fiber, |_| ()).is_some();
        push_and_prune(&mut newcomers.list.borrow_mut(), newcomer, is_alive);
    }
}

struct Closure<W, F> {
    launcher: Rc<Launcher<W>>,
    reason: Reason,
    frames: RefCell<F>,
}

impl<W: 'static, F: Frames<W> + Clone + 'static> Closure<W, F> {
    fn duplicate(&self) -> Self {
        Self { launcher: self.launcher.clone(), reason: self.reason, frames: self.frames.clone() }
    }

    fn launch(self, launch: Launch<'_, W>) {
        let reason = self.reason;
        let closure = Rc::new(self);
        let original = Box::new(Rc::downgrade(&closure));
        let handle = launch.rewindable(true).without_stack::<(), _>(reason, |_| Running(closure));
        list(handle.fiber(), original);
    }
}

impl<W: 'static, F: Frames<W> + Clone + 'static> Original for Weak<Closure<W, F>> {
    fn copy(&self) -> Option<Box<dyn Copied>> {
        Some(Box::new(self.upgrade()?.duplicate()))
    }
}

impl<W: 'static, F: Frames<W> + Clone + 'static> Copied for Closure<W, F> {
    fn spawn(&self) {
        let clone = self.duplicate();
        self.launcher.launch(|launch| clone.launch(launch));
    }

    fn fingerprint(&self) -> u64 {
        self.frames.borrow().end().map_or(0, |end| end.at)
    }
}

struct Running<W, F>(Rc<Closure<W, F>>);

impl<W, F: Frames<W>> Frames<W> for Running<W, F> {
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        self.0.frames.borrow_mut().call(world, moment)
    }

    fn end(&self) -> Option<Deadline> {
        self.0.frames.borrow().end()
    }
}

/// Fibers with no stack that can be [rolled back](crate::manual::rollback).
///
/// They give no handle, since a restore may replace the fiber. To cancel one, cancel its group.
impl<W: 'static> SchedulerRef<W> {
    /// Like [`spawn_each_frame_with`](Self::spawn_each_frame_with), and a checkpoint clones
    /// `update`. So what it captures by value goes back, and what it shares through an `Rc` does not.
    ///
    /// ```compile_fail,E0277
    /// # let scheduler = sinew::Scheduler::<()>::with_rollback(8);
    /// let pause = scheduler.root().pause();
    /// scheduler.spawn_each_frame_rewindable("holder", move |_, _| {
    ///     let _kept = &pause;
    ///     None
    /// });
    /// ```
    #[track_caller]
    pub fn spawn_each_frame_rewindable(
        &self,
        options: impl Into<Options>,
        mut update: impl FnMut(&mut W, f32) -> Option<()> + Clone + 'static,
    ) {
        let frames = move |world: &mut W, moment: &Moment| {
            update(world, moment.delta).map_or(Again::NextFrame, |()| Again::Never)
        };
        self.spawn_rewindable(options.into(), Reason::EachFrame, frames);
    }

    /// Like [`spawn_tween_with`](Self::spawn_tween_with), and a checkpoint clones `update`.
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[track_caller]
    pub fn spawn_tween_rewindable(
        &self,
        options: impl Into<Options>,
        length: impl Seconds,
        update: impl FnMut(&mut W, f32) + Clone + 'static,
    ) {
        let options = options.into();
        let tween = Tween::new(wait_length(length), options.carries_time, update);
        self.spawn_rewindable(options, Reason::Tween, tween);
    }

    /// Like [`spawn_after_with`](Self::spawn_after_with), and a checkpoint clones `update`.
    ///
    /// # Panics
    ///
    /// If `delay` is NaN.
    #[track_caller]
    pub fn spawn_after_rewindable(
        &self,
        options: impl Into<Options>,
        delay: impl Seconds,
        update: impl FnOnce(&mut W) + Clone + 'static,
    ) {
        let delay = wait_length(delay);
        self.spawn_rewindable(
            options.into(),
            Timed::Game(delay).reason(),
            Delay::new(delay, update),
        );
    }

    #[track_caller]
    fn spawn_rewindable(
        &self,
        options: Options,
        reason: Reason,
        frames: impl Frames<W> + Clone + 'static,
    ) {
        let launcher = Rc::new(self.launcher(options.clone()));
        Closure { launcher, reason, frames: RefCell::new(frames) }.launch(self.launch(options));
    }
}

impl<Member: Clone + 'static> Crowd<Member> {
    /// Lets it run in a scheduler with [rollback](crate::manual::rollback). A checkpoint clones its
    /// members, and a restore puts them back into this same crowd.
    ///
    /// ```
    /// # #[derive(Clone)] struct Shot { x: i32 }
    /// # fn fly(_: &mut (), _: &mut Shot, _: f32) -> Option<()> { None }
    /// let scheduler = sinew::Scheduler::with_rollback(8);
    /// let shots = scheduler.crowd_of("shots", fly).rewindable();
    /// ```
    #[must_use]
    pub fn rewindable(self) -> Self {
        self.on_spawn(|crowd, fiber| list(fiber, Box::new(crowd.downgrade())));
        self
    }
}

impl<Member: Clone + 'static> Original for WeakCrowd<Member> {
    fn copy(&self) -> Option<Box<dyn Copied>> {
        Some(Box::new(self.members()?))
    }
}

impl<Member: Clone + 'static> Copied for Members<Member> {
    fn spawn(&self) {
        self.put_back();
    }

    fn fingerprint(&self) -> u64 {
        self.count() as u64
    }
}
