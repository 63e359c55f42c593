//! What both the game loop and a fiber can ask of a scheduler.

use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use super::cx::Cx;
use super::handle::Handle;
use super::launch::{Launch, Origin};
use super::options::Options;
use super::runtime::Runtime;
use super::spawner::Spawner;
use crate::error::Fallible;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::group::Group;
use crate::scheduler::record::Fiber;

/// Spawns fibers, and answers questions about them.
///
/// Both [`Scheduler`](crate::Scheduler) and [`Cx`] dereference to it, so its methods are theirs.
/// Name it only in a helper that should serve both:
///
/// ```
/// use sinew::{Scheduler, SchedulerRef};
///
/// fn light_fuse(scheduler: &SchedulerRef<u32>) {
///     scheduler.spawn_after(3.0, |explosions| *explosions += 1);
/// }
///
/// let scheduler = Scheduler::new();
/// light_fuse(&scheduler);
/// scheduler.spawn(|cx| light_fuse(cx));
/// ```
pub struct SchedulerRef<W> {
    pub(super) runtime: Rc<Runtime<W>>,
    /// The fiber whose `Cx` this is.
    pub(super) caller: Option<Fiber>,
}

impl<W> SchedulerRef<W> {
    /// How many frames have begun: 1 during the first tick.
    #[inline]
    pub fn frame(&self) -> u64 {
        self.runtime.kernel.frame()
    }

    /// The outermost group. Make others from it, and set the game's time scale
    /// on it: `scheduler.root().set_time_scale(0.5)`.
    pub fn root(&self) -> &Group {
        self.runtime.kernel.groups.root()
    }

    /// A way to spawn that can be kept in the world or sent to another thread.
    pub fn spawner(&self) -> Spawner<W> {
        Spawner::new(&self.runtime)
    }

    /// The group that a new fiber is in by default, unless that is the root for want of a caller.
    pub(crate) fn callers_group(&self) -> Option<Group> {
        let fiber = self.caller.as_ref()?;
        Some(FiberRef { kernel: &self.runtime.kernel, fiber }.visible_group())
    }

    #[inline(always)]
    pub(crate) fn runtime(&self) -> &Rc<Runtime<W>> {
        &self.runtime
    }
}

impl<W: 'static> SchedulerRef<W> {
    /// Spawns a fiber.
    ///
    /// | Called on | It is in | It starts |
    /// |---|---|---|
    /// | a `Scheduler` | the root group | in the next run of `Update` |
    /// | a `Cx` | the caller's group and phase, and may outlive the caller | later in this run of the phase |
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
        self.launch(options.into().for_body(&body)).with_stack(|cx| Ok(body(cx)))
    }

    /// Spawns a fiber that can use `?`. Its `Err` goes to whoever waits for the
    /// handle, or else to the error handler.
    ///
    /// ```
    /// # let scheduler = sinew::Scheduler::<u32>::new();
    /// scheduler.try_spawn("settings", |cx| {
    ///     *cx.world() = std::fs::read_to_string("volume.txt")?.trim().parse()?;
    ///     Ok(())
    /// });
    /// ```
    #[track_caller]
    pub fn try_spawn<T: 'static>(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) -> Fallible<T> + 'static,
    ) -> Handle<T> {
        self.launch(options.into().for_body(&body)).with_stack(|cx| Ok(body(cx)?))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn launch(&self, options: Options) -> Launch<'_, W> {
        let origin = match &self.caller {
            Some(fiber) => Origin::Spawner(FiberRef { kernel: &self.runtime.kernel, fiber }),
            None => Origin::Outside,
        };
        Launch::new(&self.runtime, origin, options, Location::caller())
    }
}

impl<W> fmt::Debug for SchedulerRef<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SchedulerRef").finish_non_exhaustive()
    }
}
