//! The scheduler as the game loop holds it.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use super::context::UsesContext;
use super::runtime::Runtime;
use super::scheduler_ref::SchedulerRef;
use crate::error::{catch, discard};
use crate::scheduler::failure::Failure;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::phase::Phase;
use crate::time::{
    Budget, Clock, Clocks, FrameLength, Seconds, frame_length, positive_length, to_seconds,
    wait_length,
};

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
/// The ways to spawn are those of [`SchedulerRef`], which it shares with [`Cx`](crate::Cx).
///
/// Dropping it unwinds its fibers without the world: destructors run, and
/// [`defer`](crate::Cx::defer) closures do not. Call [`shutdown`](Self::shutdown)
/// first to have both. Either way, it waits for its background jobs.
pub struct Scheduler<W> {
    shared: SchedulerRef<W>,
}

impl<W> Deref for Scheduler<W> {
    type Target = SchedulerRef<W>;

    #[inline(always)]
    fn deref(&self) -> &SchedulerRef<W> {
        &self.shared
    }
}

impl<W: 'static> Scheduler<W> {
    /// A scheduler with no fibers, before its first frame.
    pub fn new() -> Self {
        Self { shared: SchedulerRef { runtime: Runtime::new(), caller: None } }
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
        self.begin_frame(FrameLength { real: dt, game: dt });
        self.clocks().take_steps()
    }

    /// Like [`advance`](Self::advance), for an engine that scales game time and
    /// counts fixed steps itself.
    ///
    /// # Panics
    ///
    /// As `tick` does.
    #[track_caller]
    pub fn advance_with(&mut self, real_dt: impl Seconds, game_dt: impl Seconds) {
        self.begin_frame(FrameLength { real: frame_length(real_dt), game: frame_length(game_dt) });
        self.clocks().waive_steps();
    }

    /// Runs one phase. Each run of [`Phase::Fixed`] is one fixed step.
    pub fn run(&mut self, world: &mut W, phase: Phase) {
        self.run_errand(world);
        self.runtime.world.lend(world, || self.runtime.run(phase));
        self.runtime.workers.between_phases();
    }

    /// Cancels and unwinds every fiber, with the world at hand. Fibers spawned
    /// meanwhile never start. The scheduler can be used again afterwards.
    ///
    /// It then waits for this scheduler's [background jobs](crate::Cx::background), so that a file
    /// that one is writing is whole. Each job that outlasts the
    /// [timeout](Self::set_shutdown_timeout) is reported to the error handler, and runs on.
    pub fn shutdown(&mut self, world: &mut W) {
        self.runtime.world.lend(world, || self.runtime.shut_down());
        self.deliver_reports();
    }

    #[inline]
    fn run_errand(&mut self, world: &mut W) {
        if let Some(errand) = self.runtime.errand.get().filter(|_| cfg!(feature = "save")) {
            errand(self, world);
        }
    }

    fn begin_frame(&mut self, length: FrameLength) {
        self.kernel().begin_frame(length);
        self.runtime.meter.borrow_mut().reset();
    }

    fn deliver_reports(&self) {
        self.kernel().reports.deliver(&self.kernel().schedule.fibers);
    }

    fn kernel(&self) -> &Kernel {
        &self.runtime.kernel
    }

    fn clocks(&self) -> &Clocks {
        self.kernel().schedule.real().clocks()
    }
}

/// Running frames with an engine's context.
impl<W: UsesContext> Scheduler<W> {
    /// Like [`tick`](Self::tick), and lends `context` to [`Cx::with_context`](crate::Cx::with_context).
    #[track_caller]
    pub fn tick_with(&mut self, world: &mut W, context: &mut W::Context<'_>, dt: impl Seconds) {
        for _ in 0..self.advance(dt) {
            self.run_with(world, context, Phase::Fixed);
        }
        for phase in Phase::ONCE_A_FRAME {
            self.run_with(world, context, phase);
        }
    }

    /// Like [`run`](Self::run), and lends `context` to [`Cx::with_context`](crate::Cx::with_context).
    pub fn run_with(&mut self, world: &mut W, context: &mut W::Context<'_>, phase: Phase) {
        self.run_errand(world);
        let runtime = &self.runtime;
        runtime.world.lend(world, || runtime.context.lend(context, || runtime.run(phase)));
        runtime.workers.between_phases();
    }

    /// Like [`shutdown`](Self::shutdown), for fibers whose destructors use the context.
    pub fn shutdown_with(&mut self, world: &mut W, context: &mut W::Context<'_>) {
        let runtime = &self.runtime;
        runtime.world.lend(world, || runtime.context.lend(context, || runtime.shut_down()));
        self.deliver_reports();
    }
}

/// Questions.
impl<W> Scheduler<W> {
    /// How many fibers are alive, arms and branches included.
    pub fn len(&self) -> usize {
        self.kernel().live()
    }

    /// Whether no fiber is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Seconds of game time so far.
    pub fn time(&self) -> f64 {
        to_seconds(self.clocks().now(Clock::Game))
    }

    /// How far game time is into the next fixed step, from 0 to just under 1. Use it to
    /// draw between the last two steps. Dropped steps do not count.
    ///
    /// It is 0 after [`advance_with`](Self::advance_with), where the engine counts the steps.
    pub fn step_fraction(&self) -> f32 {
        self.clocks().step_fraction()
    }
}

/// Settings.
impl<W> Scheduler<W> {
    /// Handles each failure that nobody has received by the end of its frame,
    /// unless a [group's handler](crate::Group::on_error) does. The default handler
    /// prints to standard error.
    pub fn on_error(&self, handler: impl FnMut(&Failure) + 'static) {
        self.kernel().reports.set_handler(handler);
    }

    /// Sets the length of a fixed step. The default is 0.02 s.
    ///
    /// # Panics
    ///
    /// Unless `step` is positive.
    #[track_caller]
    pub fn set_fixed_step(&self, step: impl Seconds) {
        self.clocks().set_fixed_step(positive_length(step, "a fixed step"));
    }

    /// Sets how many fixed steps one frame may run. The default is 16. The rest
    /// are dropped, and counted in [`stats`](SchedulerRef::stats).
    pub fn set_max_fixed_steps(&self, steps: u32) {
        self.clocks().set_max_steps(steps);
    }

    /// Caps how much one frame adds to game time, before the time scale. Real
    /// time has no cap. The default is infinity; Unity's is 1/3 s.
    ///
    /// # Panics
    ///
    /// Unless `cap` is positive.
    #[track_caller]
    pub fn set_max_delta(&self, cap: impl Seconds) {
        self.clocks().set_max_delta(positive_length(cap, "a cap on `dt`"));
    }

    /// Sets the stack of each fiber spawned from now on that does not
    /// [ask for its own](crate::Options::stack_size). See [`stacks`](crate::stacks).
    pub fn set_stack_size(&self, bytes: usize) {
        self.runtime.stack_size.set(bytes);
    }

    /// Sets how many fibers may be alive at once. The default is 1,048,576.
    pub fn set_fiber_limit(&self, fibers: usize) {
        self.kernel().set_fiber_limit(fibers);
    }

    /// Sets how many resumes one run of a phase may make beyond those that were
    /// ready at its start. The default is 1,048,576. The rest carry over, and
    /// the error handler is told which fibers were involved.
    pub fn set_resume_limit(&self, resumes: usize) {
        self.kernel().resume_limit.set(resumes);
    }

    /// Sets how long [`shutdown`](Self::shutdown), or dropping the scheduler, waits for
    /// background jobs. The default is 5 s. Zero is not at all, and infinity is for ever.
    ///
    /// # Panics
    ///
    /// If `timeout` is NaN.
    #[track_caller]
    pub fn set_shutdown_timeout(&self, timeout: impl Seconds) {
        self.runtime.shutdown_timeout.set(Duration::from_nanos(wait_length(timeout)));
    }

    /// Sets the budget that [`Cx::spend`](crate::Cx::spend) draws on in each frame.
    pub fn set_budget(&self, budget: Budget) {
        self.runtime.meter.borrow_mut().set_budget(budget);
    }

    pub(crate) fn report_turns_over(&self, limit: Option<Duration>) {
        self.kernel().observer.report_turns_over(limit);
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
        // tick or load, and may have dropped the world before it.
        if self.runtime.world.is_entered() {
            return;
        }
        let kernel = self.kernel();
        self.runtime.shut_down();
        kernel.inbox.close();
        // A handler that panics must not keep the rest from being heard.
        while let Err(payload) = catch(|| self.deliver_reports()) {
            discard(payload);
        }
        // Handles keep the kernel alive, and any of these may hold a handle.
        kernel.reports.forget_handler();
        self.root().forget_handler();
        kernel.extensions.clear();
        self.runtime.workers.close();
    }
}

impl<W> fmt::Debug for Scheduler<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("frame", &self.frame()).field("len", &self.len()).finish()
    }
}
