//! The scheduler as the game loop holds it.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;
use std::rc::{Rc, Weak};

use super::core::Core;
use super::cx::{Cx, Runtime};
use super::failure::Failure;
use super::group::Group;
use super::handle::Handle;
use super::options::Options;
use super::phase::Phase;
use super::spawn::Origin;
use super::spawner::{Request, Spawner};
use super::world::WorldSlot;
use crate::error::{Fallible, catch, discard};
use crate::time::{Budget, Clock, Seconds, frame_length, positive_length, to_seconds};

/// Runs fibers against a world `W`, a frame at a time.
///
/// ```
/// use sinew::Scheduler;
///
/// let mut lamp_is_on = false;
/// let mut scheduler = Scheduler::<bool>::new();
/// scheduler.spawn(|cx| {
///     cx.wait_seconds(1.0);
///     *cx.world() = true;
/// });
/// while !scheduler.is_empty() {
///     scheduler.tick(&mut lamp_is_on, 1.0 / 60.0);
/// }
/// assert!(lamp_is_on);
/// assert_eq!(scheduler.frame(), 61);
/// ```
///
/// Dropping it unwinds its fibers without the world: destructors run, and
/// [`defer`](Cx::defer) closures do not. Call [`shutdown`](Self::shutdown)
/// first to have both.
pub struct Scheduler<W> {
    runtime: Rc<Runtime<W>>,
}

impl<W: 'static> Scheduler<W> {
    /// A scheduler with no fibers, before its first frame.
    pub fn new() -> Self {
        let core = Core::new();
        let spawner = Spawner::new(core.inbox.remote.clone(), core.root.clone());
        let runtime = Rc::new(Runtime { core, world: WorldSlot::new(), spawner });
        let weak = Rc::downgrade(&runtime);
        runtime.core.inbox.redeem.get_or_init(|| Box::new(move |ticket| redeem(&weak, ticket)));
        Self { runtime }
    }

    /// Spawns a fiber. It starts in the next run of `Update`.
    ///
    /// A fiber that is past the limit, or can get no stack, fails with
    /// [`Error::Limit`](crate::Error::Limit).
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
        self.runtime.spawn(Origin::Outside, options.into(), Location::caller(), |cx| Ok(body(cx)))
    }

    /// Spawns a fiber that can use `?`. See [`Cx::try_spawn`].
    #[track_caller]
    pub fn try_spawn<T: 'static>(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) -> Fallible<T> + 'static,
    ) -> Handle<T> {
        self.runtime.spawn(Origin::Outside, options.into(), Location::caller(), |cx| Ok(body(cx)?))
    }
}

fn redeem<W: 'static>(runtime: &Weak<Runtime<W>>, ticket: u64) {
    let Some(runtime) = runtime.upgrade() else {
        return;
    };
    if let Some(Request { options, site, body }) = runtime.spawner.redeem(ticket) {
        runtime.spawn(Origin::Outside, options, site, body);
    }
}

/// Running frames.
impl<W> Scheduler<W> {
    /// Runs one frame: advances the clocks by `dt`, then runs each [`Phase`].
    ///
    /// # Panics
    ///
    /// If `dt` is negative, infinite or NaN, before anything has changed. A
    /// panic in an error handler continues here; one in a fiber does not.
    #[track_caller]
    pub fn tick(&mut self, world: &mut W, dt: impl Seconds) {
        for _ in 0..self.advance(dt) {
            self.run(world, Phase::Fixed);
        }
        for phase in Phase::ONCE_A_FRAME {
            self.run(world, phase);
        }
    }

    /// Begins a frame, for a loop that runs the phases one by one, and returns
    /// how many fixed steps are due. This is what [`tick`](Self::tick) does:
    ///
    /// ```
    /// # use sinew::{Phase, Scheduler};
    /// # let (mut scheduler, mut world, dt) = (Scheduler::new(), (), 0.1);
    /// for _ in 0..scheduler.advance(dt) {
    ///     scheduler.run(&mut world, Phase::Fixed);
    /// }
    /// scheduler.run(&mut world, Phase::Update);
    /// scheduler.run(&mut world, Phase::Late);
    /// scheduler.run(&mut world, Phase::EndOfFrame);
    /// ```
    ///
    /// # Panics
    ///
    /// As `tick` does.
    #[track_caller]
    pub fn advance(&mut self, dt: impl Seconds) -> u32 {
        let dt = frame_length(dt);
        self.core().begin_frame(dt, dt);
        self.core().clocks.take_steps()
    }

    /// Like [`advance`](Self::advance), for an engine that scales game time and
    /// counts fixed steps itself.
    ///
    /// # Panics
    ///
    /// As `tick` does.
    #[track_caller]
    pub fn advance_with(&mut self, real_dt: impl Seconds, game_dt: impl Seconds) {
        self.core().begin_frame(frame_length(real_dt), frame_length(game_dt));
        self.core().clocks.waive_steps();
    }

    /// Runs one phase. Each run of [`Phase::Fixed`] is one fixed step.
    pub fn run(&mut self, world: &mut W, phase: Phase) {
        self.runtime.world.lend(world, || self.core().run(phase));
        self.core().pool.between_phases();
    }

    /// Cancels and unwinds every fiber, with the world at hand. Fibers spawned
    /// meanwhile never start. The scheduler can be used again afterwards.
    pub fn shutdown(&mut self, world: &mut W) {
        self.runtime.world.lend(world, || self.core().shut_down());
        self.core().pool.between_phases();
        self.core().report_failures();
    }

    pub(crate) fn core(&self) -> &Rc<Core> {
        &self.runtime.core
    }
}

/// Questions.
impl<W> Scheduler<W> {
    /// How many fibers are alive, arms and branches included.
    pub fn len(&self) -> usize {
        self.core().live.get()
    }

    /// Whether no fiber is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many frames have begun.
    pub fn frame(&self) -> u64 {
        self.core().clocks.now(Clock::Frames)
    }

    /// Seconds of game time so far.
    pub fn time(&self) -> f64 {
        to_seconds(self.core().clocks.now(Clock::Game))
    }

    /// The outermost group. Make others from it, and set the game's time scale
    /// on it: `scheduler.root().set_time_scale(0.5)`.
    pub fn root(&self) -> &Group {
        &self.core().root
    }

    /// A way to spawn that can be kept in the world or sent to another thread.
    pub fn spawner(&self) -> Spawner<W> {
        self.runtime.spawner.clone()
    }
}

/// Settings.
impl<W> Scheduler<W> {
    /// Handles each failure that nobody has received by the end of its frame,
    /// unless a [group's handler](Group::on_error) does. The default handler
    /// prints to standard error.
    pub fn on_error(&self, handler: impl FnMut(&Failure) + 'static) {
        self.core().reports.handler.replace(Some(Rc::new(RefCell::new(handler))));
    }

    /// Sets the length of a fixed step. The default is 0.02 s.
    ///
    /// # Panics
    ///
    /// Unless `step` is positive.
    #[track_caller]
    pub fn set_fixed_step(&self, step: impl Seconds) {
        self.core().clocks.fixed_step.set(positive_length(step, "a fixed step"));
    }

    /// Sets how many fixed steps one frame may run. The default is 16. The rest
    /// are dropped, and counted in [`stats`](Self::stats).
    pub fn set_max_fixed_steps(&self, steps: u32) {
        self.core().clocks.max_steps.set(steps);
    }

    /// Caps how much one frame adds to game time, before the time scale. Real
    /// time has no cap. The default is infinity; Unity's is 1/3 s.
    ///
    /// # Panics
    ///
    /// Unless `cap` is positive.
    #[track_caller]
    pub fn set_max_delta(&self, cap: impl Seconds) {
        self.core().clocks.max_delta.set(positive_length(cap, "a cap on `dt`"));
    }

    /// Sets how many fibers may be alive at once. The default is 1,048,576.
    pub fn set_fiber_limit(&self, fibers: usize) {
        self.core().fiber_limit.set(fibers);
    }

    /// Sets how many resumes one run of a phase may make beyond those that were
    /// ready at its start. The default is 1,048,576. The rest carry over, and
    /// the error handler is told which fibers were involved.
    pub fn set_resume_limit(&self, resumes: usize) {
        self.core().resume_limit.set(resumes);
    }

    /// Sets the budget that [`Cx::spend`] draws on in each frame.
    pub fn set_budget(&self, budget: Budget) {
        self.core().meter.borrow_mut().budget = budget;
    }
}

impl<W: 'static> Default for Scheduler<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W> Drop for Scheduler<W> {
    fn drop(&mut self) {
        // `process::exit` drops a thread-local scheduler in the middle of its
        // tick, and may have dropped the world before it.
        if self.runtime.world.is_lent() {
            return;
        }
        let core = self.core();
        self.runtime.spawner.close();
        core.shut_down();
        core.close_inbox();
        // A handler that panics must not keep the rest from being heard.
        while let Err(payload) = catch(|| core.report_failures()) {
            discard(payload);
        }
        // Handles keep the core alive, and any of these may hold a handle.
        discard((core.reports.handler.take(), core.workers.take()));
        core.root.forget_handler();
        core.pool.close();
    }
}

impl<W> fmt::Debug for Scheduler<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("frame", &self.frame()).field("len", &self.len()).finish()
    }
}
