//! Spawning fibers that belong to an entity.

use std::time::Duration;

use bevy_ecs::prelude::*;

use super::entity::{group_of, surroundings};
use super::failures::Raised;
use super::spawn::{sited, spawner};
use crate::time::wait_length;
use crate::{Cx, Options, SchedulerRef, Seconds};

/// It cannot be named outside the crate, and so seals [`SpawnEntityFiber`].
pub trait EntityHost {
    /// Calls `spawn` with the entity's group in the options, unless the entity is gone.
    fn request(
        &mut self,
        options: Options,
        spawn: impl FnOnce(&SchedulerRef<World>, Options, Entity) + Send + 'static,
    ) -> &mut Self;
}

impl EntityHost for EntityWorldMut<'_> {
    #[track_caller]
    fn request(
        &mut self,
        options: Options,
        spawn: impl FnOnce(&SchedulerRef<World>, Options, Entity) + Send + 'static,
    ) -> &mut Self {
        let spawner = spawner(self.world()).clone();
        if let Some(own) = group_of(self, spawner.root()) {
            let asked = options.group.clone().or_else(|| surroundings(&spawner));
            let group = asked.map_or(own.clone(), |asked| own.shared_with(&asked));
            let entity = self.id();
            spawner.send(options.group(&group), move |scheduler, options| {
                spawn(scheduler, options, entity);
            });
        }
        self
    }
}

impl EntityHost for EntityCommands<'_> {
    fn request(
        &mut self,
        options: Options,
        spawn: impl FnOnce(&SchedulerRef<World>, Options, Entity) + Send + 'static,
    ) -> &mut Self {
        self.queue_silenced(|mut entity: EntityWorldMut| {
            entity.request(options, spawn);
        })
    }
}

impl SpawnEntityFiber for EntityWorldMut<'_> {}
impl SpawnEntityFiber for EntityCommands<'_> {}

/// Spawns fibers on an entity, from `EntityCommands` or an `EntityWorldMut`.
///
/// The body is given its entity. Despawning that cancels the fiber before it
/// next runs, and disabling it pauses the fiber; see [`Fibers`](super::Fibers).
/// If the entity is gone already, the body is dropped and nothing is reported.
///
/// If a fiber makes the call and names no group, the new one also obeys the group that the caller
/// is in, or the one around the caller's entity. So a bullet is paused along with the game that
/// its shooter is in, and outlives the shooter.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # #[derive(Component)] struct Spark;
/// use sinew::bevy_0_20::SpawnEntityFiber;
///
/// fn strike(mut commands: Commands) {
///     commands.spawn(Spark).spawn_fiber(|cx, spark| {
///         cx.wait_seconds(0.3);
///         cx.world().despawn(spark);
///     });
/// }
/// ```
///
/// # Panics
///
/// When the spawn is applied, if the app has no [`SinewPlugin`](super::SinewPlugin).
pub trait SpawnEntityFiber: EntityHost {
    /// Spawns a fiber in the entity's group and the `Update` phase.
    #[track_caller]
    fn spawn_fiber(
        &mut self,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) + Send + 'static,
    ) -> &mut Self {
        self.spawn_fiber_with(Options::new(), body)
    }

    /// Like [`spawn_fiber`](Self::spawn_fiber), with [`Options`].
    ///
    /// If they name a group, the fiber obeys both that and the entity's.
    #[track_caller]
    fn spawn_fiber_with(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) + Send + 'static,
    ) -> &mut Self {
        self.request(sited(options).for_body(&body), |scheduler, options, entity| {
            scheduler.spawn_with(options, move |cx| body(cx, entity));
        })
    }

    /// Spawns a fiber that returns Bevy's `Result`, as a fallible system does.
    #[track_caller]
    fn spawn_fallible_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) -> Result + Send + 'static,
    ) -> &mut Self {
        self.request(sited(options).for_body(&body), |scheduler, options, entity| {
            scheduler.try_spawn(options, move |cx| Ok(body(cx, entity).map_err(Raised::new)?));
        })
    }

    /// See [`spawn_each_frame`](crate::SchedulerRef::spawn_each_frame).
    #[track_caller]
    fn spawn_each_frame(
        &mut self,
        call: impl FnMut(&mut World, Entity, f32) -> Option<()> + Send + 'static,
    ) -> &mut Self {
        self.spawn_each_frame_with(Options::new(), call)
    }

    /// Like [`spawn_each_frame`](Self::spawn_each_frame), with [`Options`].
    #[track_caller]
    fn spawn_each_frame_with(
        &mut self,
        options: impl Into<Options>,
        mut call: impl FnMut(&mut World, Entity, f32) -> Option<()> + Send + 'static,
    ) -> &mut Self {
        self.request(sited(options).for_body(&call), |scheduler, options, entity| {
            scheduler.spawn_each_frame_with(options, move |world, dt| call(world, entity, dt));
        })
    }

    /// See [`spawn_tween`](crate::SchedulerRef::spawn_tween).
    #[track_caller]
    fn spawn_tween(
        &mut self,
        length: impl Seconds,
        call: impl FnMut(&mut World, Entity, f32) + Send + 'static,
    ) -> &mut Self {
        self.spawn_tween_with(Options::new(), length, call)
    }

    /// Like [`spawn_tween`](Self::spawn_tween), with [`Options`].
    #[track_caller]
    fn spawn_tween_with(
        &mut self,
        options: impl Into<Options>,
        length: impl Seconds,
        mut call: impl FnMut(&mut World, Entity, f32) + Send + 'static,
    ) -> &mut Self {
        let length = Duration::from_nanos(wait_length(length));
        self.request(sited(options).for_body(&call), move |scheduler, options, entity| {
            scheduler.spawn_tween_with(options, length, move |world, t| call(world, entity, t));
        })
    }

    /// See [`spawn_after`](crate::SchedulerRef::spawn_after).
    #[track_caller]
    fn spawn_after(
        &mut self,
        delay: impl Seconds,
        call: impl FnOnce(&mut World, Entity) + Send + 'static,
    ) -> &mut Self {
        self.spawn_after_with(Options::new(), delay, call)
    }

    /// Like [`spawn_after`](Self::spawn_after), with [`Options`].
    #[track_caller]
    fn spawn_after_with(
        &mut self,
        options: impl Into<Options>,
        delay: impl Seconds,
        call: impl FnOnce(&mut World, Entity) + Send + 'static,
    ) -> &mut Self {
        let delay = Duration::from_nanos(wait_length(delay));
        self.request(sited(options).for_body(&call), move |scheduler, options, entity| {
            scheduler.spawn_after_with(options, delay, move |world| call(world, entity));
        })
    }

    /// Starts a [script that can be saved](crate::save), whose argument is the pair of the entity
    /// and `argument`. It ends with the entity, after a [load](super::SaveScripts::load_scripts) too.
    #[cfg(feature = "save")]
    #[track_caller]
    fn start_script(
        &mut self,
        name: impl Into<String>,
        argument: impl serde::Serialize + Send + 'static,
    ) -> &mut Self {
        self.start_script_with(Options::new(), name, argument)
    }

    /// Like [`start_script`](Self::start_script), with [`Options`].
    #[cfg(feature = "save")]
    #[track_caller]
    fn start_script_with(
        &mut self,
        options: impl Into<Options>,
        name: impl Into<String>,
        argument: impl serde::Serialize + Send + 'static,
    ) -> &mut Self {
        let name = name.into();
        self.request(sited(options), |scheduler, options, entity| {
            scheduler.spawner().start_script_with(options, name, (entity, argument));
        })
    }
}
