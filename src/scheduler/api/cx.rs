//! The context that a scheduled fiber is given. Its waits are in the layers
//! above, each beside the rest of its feature.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::panic::Location;
use std::rc::Rc;

use super::context::UsesContext;
use super::handle::Handle;
use super::launch::{Launch, Origin};
use super::options::Options;
use super::runtime::Runtime;
use super::scheduler_ref::SchedulerRef;
use super::world::{Frames, WithWorld, WorldSlot};
use crate::scheduler::current::Current;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::group::Group;
use crate::scheduler::phase::Phase;
use crate::time::{Clock, to_seconds};

/// A fiber's way to the world `W`, the clocks, and every wait.
///
/// Pass it down to helpers as `&mut Cx<W>`. A borrow of the world is a borrow
/// of the `Cx`, and each wait takes `&mut self`, so no borrow can cross a wait.
///
/// | To | Call |
/// |---|---|
/// | reach the world | [`world`](Self::world), [`peek`](Self::peek), [`try_world`](Self::try_world), [`with_context`](Self::with_context) |
/// | read the clocks | [`delta`](Self::delta), [`time`](Self::time), [`real_time`](Self::real_time), [`frame`](SchedulerRef::frame), [`step_fraction`](Self::step_fraction), [`phase`](Self::phase) |
/// | wait for frames or time | [`next_frame`](Self::next_frame), [`wait_frames`](Self::wait_frames), [`wait_seconds`](Self::wait_seconds), [`wait_realtime`](Self::wait_realtime), [`interval`](Self::interval) |
/// | wait for something to happen | [`wait_until`](Self::wait_until), [`wait_while`](Self::wait_while), [`wait_for`](Self::wait_for), [`wait_or_exit`](Self::wait_or_exit), [`wait_future`](Self::wait_future) |
/// | do something in each frame | [`each_frame`](Self::each_frame), [`each_frame_for`](Self::each_frame_for), [`tween`](Self::tween), [`spend`](Self::spend) |
/// | change phase | [`wait_phase`](Self::wait_phase), [`move_to`](Self::move_to) |
/// | do things side by side | [`race`](Self::race), [`all`](Self::all), [`arm`](Self::arm), [`race_each`](Self::race_each), [`all_each`](Self::all_each) |
/// | start a fiber | [`spawn`](SchedulerRef::spawn), [`branch`](Self::branch), [`spawner`](SchedulerRef::spawner) |
/// | start one with no stack | [`spawn_each_frame`](SchedulerRef::spawn_each_frame), [`spawn_tween`](SchedulerRef::spawn_tween), [`spawn_after`](SchedulerRef::spawn_after) |
/// | run thousands of things that are alike | [`crowd`](SchedulerRef::crowd), [`crowd_of`](SchedulerRef::crowd_of) |
/// | work on another thread | [`background`](Self::background) |
/// | give up or be interrupted | [`timeout`](Self::timeout), [`cancel_on`](Self::cancel_on), [`interruptible`](Self::interruptible), [`interruptible_restarting`](Self::interruptible_restarting), [`exit`](Self::exit) |
/// | let a scene be skipped | [`skippable`](Self::skippable), [`skip_while`](Self::skip_while), [`unskippable`](Self::unskippable), [`is_skipping`](Self::is_skipping) |
/// | use groups | [`group`](Self::group), [`root`](SchedulerRef::root), [`join_group`](Self::join_group), [`in_group`](Self::in_group), [`cancel_now`](Self::cancel_now) |
/// | clean up, or handle errors | [`defer`](Self::defer), [`catch`](Self::catch), [`report`](Self::report) |
/// | debug | [`set_name`](Self::set_name), [`snapshot`](SchedulerRef::snapshot), [`history`](SchedulerRef::history), [`stats`](SchedulerRef::stats) |
///
/// Many have variants. One that ends in `_with` takes [`Options`], and one that begins with
/// `try_` takes a closure that can use `?`; `try_world` is not one of those.
///
/// # Cancellation
///
/// Any wait may unwind instead of returning: when the fiber is cancelled, or a
/// [`timeout`](Self::timeout) or [`cancel_on`](Self::cancel_on) around it
/// fires. Locals are dropped and [`defer`](Self::defer) closures run.
///
/// # Panics
///
/// A wait panics on any stack but its own fiber's. In a destructor, while the
/// fiber is unwinding, it aborts the process.
#[repr(C)]
pub struct Cx<'fiber, W> {
    world: &'fiber WorldSlot<W>,
    pub(crate) current: Current<'fiber>,
    shared: &'fiber SchedulerRef<W>,
}

impl<W> Deref for Cx<'_, W> {
    type Target = SchedulerRef<W>;

    #[inline(always)]
    fn deref(&self) -> &SchedulerRef<W> {
        self.shared
    }
}

impl<'fiber, W> Cx<'fiber, W> {
    #[inline]
    pub(super) fn new(current: Current<'fiber>, shared: &'fiber SchedulerRef<W>) -> Self {
        Self { world: &shared.runtime.world, current, shared }
    }

    #[inline(always)]
    pub(crate) fn fiber(&self) -> FiberRef<'fiber> {
        self.current.fiber()
    }

    #[inline(always)]
    pub(crate) fn runtime(&self) -> &'fiber Rc<Runtime<W>> {
        &self.shared.runtime
    }

    /// Has the run loop call `frames` from the next frame on, and gives it back when it
    /// is done. The wait must have begun.
    #[inline(always)]
    pub(crate) fn wait_in_callback<F: Frames<W>>(&mut self, frames: F) -> F {
        self.current.wait_in_callback(WithWorld::new(&**self.runtime(), frames)).into_inner()
    }

    /// The world, to change. The borrow cannot cross a wait.
    ///
    /// # Panics
    ///
    /// In a destructor that runs because the scheduler is being dropped, or because a load
    /// replaces the script.
    #[inline(always)]
    pub fn world(&mut self) -> &mut W {
        self.world.borrow_mut(&mut self.current)
    }

    /// The world, to read. It takes `&self`, so it can supply the argument of
    /// a wait: `cx.wait_frames(cx.peek().delay)`.
    ///
    /// # Panics
    ///
    /// As [`world`](Self::world) does.
    #[inline(always)]
    pub fn peek(&self) -> &W {
        self.world.borrow(&self.current)
    }

    /// The world, or `None` where [`world`](Self::world) would panic. For destructors.
    #[inline]
    pub fn try_world(&mut self) -> Option<&mut W> {
        self.world.is_lent().then(|| self.world())
    }

    /// Seconds on this fiber's clock: game time (fixed time if its home is
    /// [`Phase::Fixed`]) as its group has scaled and paused it, plus what the
    /// fiber has skipped.
    #[inline]
    pub fn time(&self) -> f64 {
        to_seconds(self.fiber().now(self.fiber().home().time_clock()))
    }

    /// Like [`time`](Self::time), but no time scale applies.
    #[inline]
    pub fn real_time(&self) -> f64 {
        to_seconds(self.fiber().now(Clock::Real))
    }

    /// How many seconds this frame took on the fiber's clock; this step, if its
    /// home is [`Phase::Fixed`].
    #[inline]
    pub fn delta(&self) -> f32 {
        self.fiber().delta()
    }

    /// See [`Scheduler::step_fraction`](crate::Scheduler::step_fraction).
    pub fn step_fraction(&self) -> f32 {
        self.fiber().step_fraction()
    }

    /// The phase that is running.
    pub fn phase(&self) -> Phase {
        self.current.phase()
    }

    /// Names this fiber or arm in failures, snapshots and traces from here on.
    pub fn set_name(&self, name: impl Into<Cow<'static, str>>) {
        self.current.set_name(name.into());
    }

    /// The group that this fiber is in.
    pub fn group(&self) -> Group {
        self.fiber().visible_group()
    }

    /// Cancels this fiber and unwinds it from here. In an arm, it also ends
    /// the fiber that the arm belongs to.
    #[track_caller]
    pub fn exit(&mut self) -> ! {
        self.current.exit()
    }

    /// Cancels a group, and unwinds its fibers before returning. A destructor
    /// that holds the `Cx` may call it while the fiber unwinds.
    ///
    /// A fiber that is running cannot be unwound. So if the caller is in the
    /// group, it stops at its next wait, and its ancestors after it.
    ///
    /// # Panics
    ///
    /// If the group belongs to another scheduler.
    #[track_caller]
    pub fn cancel_now(&mut self, group: &Group) {
        self.current.cancel_now(group);
    }
}

impl<W: 'static> Cx<'_, W> {
    /// Spawns a child, which is cancelled when this fiber ends or is cancelled.
    ///
    /// On cancellation the child unwinds first. On a return or a panic, this
    /// fiber's locals have gone by the time it does.
    #[track_caller]
    pub fn branch<T: 'static>(
        &self,
        body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static,
    ) -> Handle<T> {
        self.branch_with(Options::new(), body)
    }

    /// Like [`branch`](Self::branch), with [`Options`].
    #[track_caller]
    pub fn branch_with<T: 'static>(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static,
    ) -> Handle<T> {
        let origin = Origin::Parent(self.fiber());
        Launch::new(self.runtime(), origin, options.into().for_body(&body), Location::caller())
            .with_stack(|cx| Ok(body(cx)))
    }
}

impl<W: UsesContext> Cx<'_, W> {
    /// Calls `user` with the world and the [context](UsesContext) that the engine has lent for
    /// this tick. No borrow of that can leave the closure, and the closure cannot wait.
    ///
    /// # Panics
    ///
    /// Unless the fiber was run by [`tick_with`](crate::Scheduler::tick_with),
    /// [`run_with`](crate::Scheduler::run_with) or [`shutdown_with`](crate::Scheduler::shutdown_with).
    #[track_caller]
    pub fn with_context<R>(&mut self, user: impl FnOnce(&mut W, &mut W::Context<'_>) -> R) -> R {
        let runtime = self.runtime();
        runtime.context.with(self.world(), user)
    }
}

impl<W> fmt::Debug for Cx<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cx({})", self.fiber().label())
    }
}
