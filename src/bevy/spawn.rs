//! Spawning free fibers through Bevy's commands and worlds.

use std::panic::Location;
use std::time::Duration;

use bevy_ecs::prelude::*;

use super::failures::Raised;
use crate::time::wait_length;
use crate::{Cx, Options, SchedulerRef, Seconds, Spawner};

/// Stays in the world while the scheduler is out of it.
#[derive(Resource)]
pub(super) struct WorldSpawner(pub Spawner<World>);

#[track_caller]
pub(super) fn spawner(world: &World) -> &Spawner<World> {
    let spawner = world.get_resource::<WorldSpawner>();
    &spawner.expect("cannot spawn a fiber: this world has no scheduler; add `SinewPlugin`").0
}

/// The spawn is made later, so its line is noted now.
#[track_caller]
pub(super) fn sited(options: impl Into<Options>) -> Options {
    let mut options = options.into();
    options.site.get_or_insert(Location::caller());
    options
}

/// It cannot be named outside the crate, and so seals [`SpawnFiber`].
pub trait Host {
    /// Calls `spawn`, now or when the command is applied.
    fn request(
        &mut self,
        options: Options,
        spawn: impl FnOnce(&SchedulerRef<World>, Options) + Send + 'static,
    );
}

impl Host for World {
    #[track_caller]
    fn request(
        &mut self,
        options: Options,
        spawn: impl FnOnce(&SchedulerRef<World>, Options) + Send + 'static,
    ) {
        spawner(self).send(options, spawn);
    }
}

impl Host for Commands<'_, '_> {
    fn request(
        &mut self,
        options: Options,
        spawn: impl FnOnce(&SchedulerRef<World>, Options) + Send + 'static,
    ) {
        self.queue(|world: &mut World| world.request(options, spawn));
    }
}

impl SpawnFiber for World {}
impl SpawnFiber for Commands<'_, '_> {}

/// Spawns free fibers from `Commands` or a `World`.
///
/// A fiber starts in the first run of its phase after the command is applied.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # #[derive(Component)] struct Goblin;
/// use sinew::bevy_0_20::SpawnFiber;
///
/// fn start_wave(mut commands: Commands) {
///     commands.spawn_fiber(|cx| {
///         for _ in 0..10 {
///             cx.world().spawn(Goblin);
///             cx.wait_seconds(0.5);
///         }
///     });
/// }
/// ```
///
/// # Panics
///
/// When the spawn is applied, if the app has no [`SinewPlugin`](super::SinewPlugin).
pub trait SpawnFiber: Host {
    /// Spawns a fiber in the root group and the `Update` phase.
    #[track_caller]
    fn spawn_fiber(&mut self, body: impl FnOnce(&mut Cx<'_, World>) + Send + 'static) {
        self.spawn_fiber_with(Options::new(), body);
    }

    /// Like [`spawn_fiber`](Self::spawn_fiber), with [`Options`].
    #[track_caller]
    fn spawn_fiber_with(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>) + Send + 'static,
    ) {
        self.request(sited(options).for_body(&body), |scheduler, options| {
            _ = scheduler.spawn_with(options, body)
        });
    }

    /// Spawns a fiber that returns Bevy's `Result`, as a fallible system does.
    #[track_caller]
    fn spawn_fallible_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>) -> Result + Send + 'static,
    ) {
        self.request(sited(options).for_body(&body), |scheduler, options| {
            scheduler.try_spawn(options, |cx| Ok(body(cx).map_err(Raised::new)?));
        });
    }

    /// See [`spawn_each_frame`](crate::SchedulerRef::spawn_each_frame).
    #[track_caller]
    fn spawn_each_frame(
        &mut self,
        call: impl FnMut(&mut World, f32) -> Option<()> + Send + 'static,
    ) {
        self.spawn_each_frame_with(Options::new(), call);
    }

    /// Like [`spawn_each_frame`](Self::spawn_each_frame), with [`Options`].
    #[track_caller]
    fn spawn_each_frame_with(
        &mut self,
        options: impl Into<Options>,
        call: impl FnMut(&mut World, f32) -> Option<()> + Send + 'static,
    ) {
        self.request(sited(options).for_body(&call), |scheduler, options| {
            scheduler.spawn_each_frame_with(options, call);
        });
    }

    /// See [`spawn_tween`](crate::SchedulerRef::spawn_tween).
    #[track_caller]
    fn spawn_tween(
        &mut self,
        length: impl Seconds,
        call: impl FnMut(&mut World, f32) + Send + 'static,
    ) {
        self.spawn_tween_with(Options::new(), length, call);
    }

    /// Like [`spawn_tween`](Self::spawn_tween), with [`Options`].
    #[track_caller]
    fn spawn_tween_with(
        &mut self,
        options: impl Into<Options>,
        length: impl Seconds,
        call: impl FnMut(&mut World, f32) + Send + 'static,
    ) {
        let length = Duration::from_nanos(wait_length(length));
        self.request(sited(options).for_body(&call), move |scheduler, options| {
            scheduler.spawn_tween_with(options, length, call);
        });
    }

    /// See [`spawn_after`](crate::SchedulerRef::spawn_after).
    #[track_caller]
    fn spawn_after(&mut self, delay: impl Seconds, call: impl FnOnce(&mut World) + Send + 'static) {
        self.spawn_after_with(Options::new(), delay, call);
    }

    /// Like [`spawn_after`](Self::spawn_after), with [`Options`].
    #[track_caller]
    fn spawn_after_with(
        &mut self,
        options: impl Into<Options>,
        delay: impl Seconds,
        call: impl FnOnce(&mut World) + Send + 'static,
    ) {
        let delay = Duration::from_nanos(wait_length(delay));
        self.request(sited(options).for_body(&call), move |scheduler, options| {
            scheduler.spawn_after_with(options, delay, call);
        });
    }

    /// Starts a [script that can be saved](crate::save). An error goes to the error handler.
    #[cfg(feature = "save")]
    #[track_caller]
    fn start_script(
        &mut self,
        name: impl Into<String>,
        argument: impl serde::Serialize + Send + 'static,
    ) {
        self.start_script_with(Options::new(), name, argument);
    }

    /// Like [`start_script`](Self::start_script), with [`Options`].
    #[cfg(feature = "save")]
    #[track_caller]
    fn start_script_with(
        &mut self,
        options: impl Into<Options>,
        name: impl Into<String>,
        argument: impl serde::Serialize + Send + 'static,
    ) {
        let name = name.into();
        self.request(sited(options), |scheduler, options| {
            scheduler.spawner().start_script_with(options, name, argument);
        });
    }
}
