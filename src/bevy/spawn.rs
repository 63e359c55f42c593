//! Spawning through Bevy's commands, worlds and entities.

use std::panic::Location;

use bevy_ecs::prelude::*;

use super::entity::group_of;
use super::sealed::Sealed;
use crate::{Cx, Fallible, Options, Spawner};

/// Stays in the world while the scheduler is out of it.
#[derive(Resource)]
pub(super) struct WorldSpawner(pub Spawner<World>);

#[track_caller]
fn spawner(world: &World) -> &Spawner<World> {
    let spawner = world.get_resource::<WorldSpawner>();
    &spawner.expect("cannot spawn a fiber: this world has no scheduler; add `SinewPlugin`").0
}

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
pub trait SpawnFiber: Sealed {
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
        self.try_spawn_fiber(options, |cx| {
            body(cx);
            Ok(())
        });
    }

    /// Spawns a fiber that can use `?`. Its error goes to the scheduler's handler.
    #[track_caller]
    fn try_spawn_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>) -> Fallible + Send + 'static,
    );
}

impl Sealed for World {}

impl SpawnFiber for World {
    fn try_spawn_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>) -> Fallible + Send + 'static,
    ) {
        spawner(self).try_spawn(options, body);
    }
}

impl Sealed for Commands<'_, '_> {}

impl SpawnFiber for Commands<'_, '_> {
    fn try_spawn_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>) -> Fallible + Send + 'static,
    ) {
        let options = options.into().spawn_site(Location::caller());
        self.queue(|world: &mut World| world.try_spawn_fiber(options, body));
    }
}

/// Spawns fibers on an entity, from `EntityCommands` or an `EntityWorldMut`.
///
/// The body is given its entity. Despawning that cancels the fiber before it
/// next runs, and disabling it pauses the fiber; see [`Fibers`](super::Fibers).
/// If the entity is gone already, the body is dropped and nothing is reported.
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
pub trait SpawnEntityFiber: Sealed {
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
    /// The entity's group replaces any in `options`. To put that inside another,
    /// use [`Fibers::new`](super::Fibers::new).
    #[track_caller]
    fn spawn_fiber_with(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) + Send + 'static,
    ) -> &mut Self {
        self.try_spawn_fiber(options, |cx, entity| {
            body(cx, entity);
            Ok(())
        })
    }

    /// Spawns a fiber that can use `?`. Its error goes to the scheduler's handler.
    #[track_caller]
    fn try_spawn_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) -> Fallible + Send + 'static,
    ) -> &mut Self;
}

impl Sealed for EntityWorldMut<'_> {}

impl SpawnEntityFiber for EntityWorldMut<'_> {
    fn try_spawn_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) -> Fallible + Send + 'static,
    ) -> &mut Self {
        let (entity, spawner) = (self.id(), spawner(self.world()).clone());
        if let Some(group) = group_of(self, spawner.root()) {
            spawner.try_spawn(options.into().group(&group), move |cx| body(cx, entity));
        }
        self
    }
}

impl Sealed for EntityCommands<'_> {}

impl SpawnEntityFiber for EntityCommands<'_> {
    fn try_spawn_fiber(
        &mut self,
        options: impl Into<Options>,
        body: impl FnOnce(&mut Cx<'_, World>, Entity) -> Fallible + Send + 'static,
    ) -> &mut Self {
        let options = options.into().spawn_site(Location::caller());
        self.queue_silenced(|mut entity: EntityWorldMut| {
            entity.try_spawn_fiber(options, body);
        })
    }
}
