//! The context that a scheduled fiber is given. Its waits are in the layers
//! above, each beside the rest of its feature.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use super::core::{Core, FiberRef};
use super::group::Group;
use super::handle::Handle;
use super::options::Options;
use super::phase::Phase;
use super::spawn::Origin;
use super::spawner::Spawner;
use super::strand::Strand;
use super::world::WorldSlot;
use crate::error::Fallible;
use crate::time::{Clock, to_seconds};

/// The core, and the parts that know the world's type.
pub(super) struct Runtime<W> {
    pub core: Rc<Core>,
    pub world: WorldSlot<W>,
    pub spawner: Spawner<W>,
}

/// A fiber's way to the world `W`, the clocks, and every wait.
///
/// Pass it down to helpers as `&mut Cx<W>`. A borrow of the world is a borrow
/// of the `Cx`, and each wait takes `&mut self`, so no borrow can cross a wait.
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
pub struct Cx<'fiber, W> {
    pub(crate) strand: Strand<'fiber>,
    pub(super) world: &'fiber WorldSlot<W>,
    pub(super) runtime: &'fiber Rc<Runtime<W>>,
}

impl<'fiber, W> Cx<'fiber, W> {
    #[inline]
    pub(super) fn new(strand: Strand<'fiber>, runtime: &'fiber Rc<Runtime<W>>) -> Self {
        Self { strand, world: &runtime.world, runtime }
    }

    #[inline(always)]
    pub(crate) fn fiber(&self) -> FiberRef<'fiber> {
        self.strand.fiber
    }

    pub(crate) fn core(&self) -> &Rc<Core> {
        &self.runtime.core
    }

    /// The number of the tick: 1 during the first.
    #[inline]
    pub fn frame(&self) -> u64 {
        self.fiber().core.clocks.now(Clock::Frames)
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
        self.fiber().delta() as f32
    }

    /// The phase that is running.
    pub fn phase(&self) -> Phase {
        self.strand.phase()
    }

    /// Names this fiber or arm in failures, snapshots and traces from here on.
    pub fn set_name(&self, name: impl Into<Cow<'static, str>>) {
        let name = name.into();
        self.fiber().record.label.borrow_mut().name = Some(name);
    }

    /// The group that this fiber is in.
    pub fn group(&self) -> Group {
        self.fiber().visible_group()
    }

    /// The outermost group, whose time scale is the game's.
    pub fn root(&self) -> &Group {
        &self.fiber().core.root
    }

    /// A way to spawn that can be kept in the world or sent to another thread.
    pub fn spawner(&self) -> Spawner<W> {
        self.runtime.spawner.clone()
    }

    /// Cancels this fiber and unwinds it from here. In an arm, it also ends
    /// the fiber that the arm belongs to.
    #[track_caller]
    pub fn exit(&mut self) -> ! {
        self.strand.exit()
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
        let core = self.fiber().core;
        group.expect_owner(&core.inbox.remote);
        core.cancel_group_now(group);
    }
}

impl<W: 'static> Cx<'_, W> {
    /// Spawns a fiber, in this one's group and phase, that may outlive it. It
    /// starts later in this run of the phase.
    #[inline]
    #[track_caller]
    pub fn spawn<T: 'static>(&self, body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static) -> Handle<T> {
        self.spawn_with(Options::new(), body)
    }

    /// Like [`spawn`](Self::spawn), with [`Options`].
    #[inline]
    #[track_caller]
    pub fn spawn_with<T: 'static>(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) -> T + 'static,
    ) -> Handle<T> {
        let origin = Origin::Spawner(self.fiber());
        self.runtime.spawn(origin, options.into(), Location::caller(), |cx| Ok(body(cx)))
    }

    /// Spawns a fiber that can use `?`. Its `Err` goes to whoever waits for the
    /// handle, or else to the error handler.
    ///
    /// ```
    /// # sinew::Scheduler::<u32>::new().spawn(|cx| {
    /// cx.try_spawn("settings", |cx| {
    ///     *cx.world() = std::fs::read_to_string("volume.txt")?.trim().parse()?;
    ///     Ok(())
    /// });
    /// # });
    /// ```
    #[track_caller]
    pub fn try_spawn<T: 'static>(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) -> Fallible<T> + 'static,
    ) -> Handle<T> {
        let origin = Origin::Spawner(self.fiber());
        self.runtime.spawn(origin, options.into(), Location::caller(), |cx| Ok(body(cx)?))
    }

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
        self.runtime.spawn(origin, options.into(), Location::caller(), |cx| Ok(body(cx)))
    }
}

impl<W> fmt::Debug for Cx<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cx({})", self.fiber().label())
    }
}
