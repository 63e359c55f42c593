//! Spawning from code that has no scheduler at hand.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

use super::cx::Cx;
use super::options::Options;
use super::runtime::Runtime;
use super::scheduler_ref::SchedulerRef;
use crate::scheduler::group::Group;

/// Spawns fibers from the world or from another thread.
///
/// There is no [`Handle`](crate::Handle), since that would have to cross
/// threads: cancel through a [`Group`], and return values through a
/// [`Task`](crate::Task). Once the scheduler is gone, spawning drops the closure.
/// For any other kind of fiber, spawn one that starts it: `spawner.spawn(|cx| _ = cx.try_spawn(..))`.
///
/// ```
/// # let mut scheduler = sinew::Scheduler::<u32>::new();
/// # let mut score = 0;
/// let spawner = scheduler.spawner();
/// std::thread::spawn(move || spawner.spawn(|cx| *cx.world() += 1)).join().unwrap();
/// scheduler.tick(&mut score, 0.016);
/// assert_eq!(score, 1);
/// ```
pub struct Spawner<W> {
    root: Group,
    _world: PhantomData<fn(&mut W)>,
}

impl<W> Spawner<W> {
    pub(super) fn new(runtime: &Runtime<W>) -> Self {
        Self { root: runtime.kernel.groups.root().clone(), _world: PhantomData }
    }

    /// The scheduler's outermost group.
    pub fn root(&self) -> &Group {
        &self.root
    }
}

impl<W: 'static> Spawner<W> {
    /// Spawns a fiber in the root group. It starts in the next run of `Update`,
    /// or later in this one if a fiber made the call.
    #[track_caller]
    pub fn spawn(&self, body: impl FnOnce(&mut Cx<'_, W>) + Send + 'static) {
        self.spawn_with(Options::new(), body);
    }

    /// Like [`spawn`](Self::spawn), with [`Options`].
    #[track_caller]
    pub fn spawn_with(
        &self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, W>) + Send + 'static,
    ) {
        self.send(options.into(), |scheduler, options| _ = scheduler.spawn_with(options, body));
    }

    /// Has the scheduler's thread call `spawn`, with options that name the caller's line.
    #[track_caller]
    pub(crate) fn send(
        &self,
        mut options: Options,
        spawn: impl FnOnce(&SchedulerRef<W>, Options) + Send + 'static,
    ) {
        options.site.get_or_insert(Location::caller());
        let address = self.root.address();
        if let Some(group) = &options.group {
            group.expect_owner(address);
        }
        address.call(move |recipient| {
            if let Some(runtime) = Runtime::of(recipient) {
                spawn(&SchedulerRef { runtime, caller: None }, options);
            }
        });
    }
}

impl<W> Clone for Spawner<W> {
    fn clone(&self) -> Self {
        Self { root: self.root.clone(), _world: PhantomData }
    }
}

impl<W> fmt::Debug for Spawner<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}
