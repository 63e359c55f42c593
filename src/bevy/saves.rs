//! Saving and loading scripts from commands, with their entities mapped.

use bevy_ecs::entity::{EntityHashMap, EntityMapper, SceneEntityMapper};
use bevy_ecs::error::ErrorContext;
use bevy_ecs::prelude::*;

use super::entity::group_of;
use super::loan::{when_no_fiber_runs, with_scheduler};
use super::messages;
use crate::save::{LoadReport, Save, load_mapped};
use crate::{Error, Group, Scheduler};

/// It cannot be named outside the crate, and so seals [`SaveScripts`].
pub trait SaveHost {
    /// Calls `errand`, now or when the command is applied, once no fiber is running.
    fn with_no_fiber_running(&mut self, errand: impl FnOnce(&mut World) + Send + 'static);
}

impl SaveHost for World {
    fn with_no_fiber_running(&mut self, errand: impl FnOnce(&mut World) + Send + 'static) {
        when_no_fiber_runs(self, errand);
    }
}

impl SaveHost for Commands<'_, '_> {
    fn with_no_fiber_running(&mut self, errand: impl FnOnce(&mut World) + Send + 'static) {
        self.queue(|world: &mut World| when_no_fiber_runs(world, errand));
    }
}

impl SaveScripts for World {}
impl SaveScripts for Commands<'_, '_> {}

/// Saves and loads [scripts](crate::save), from `Commands` or a `World`. See the
/// [recipe](super::recipes#a-scene-that-is-saved).
///
/// Any system, observer or fiber may call these. If fibers are running, it happens when their
/// phase is over. An error that `then` returns goes to Bevy's error handler.
pub trait SaveScripts: SaveHost {
    /// Saves every script, and calls `then` before anything else has run. Save the rest of the
    /// world there, so that the two agree.
    fn save_scripts(
        &mut self,
        then: impl FnOnce(&mut World, Result<Save, Error>) -> Result + Send + 'static,
    ) {
        self.with_no_fiber_running(|world| {
            // A message on its way to an inbox is saved in it.
            messages::relay(world);
            let save = world.non_send::<Scheduler<World>>().save_scripts();
            let result = then(world, save);
            handle(world, result);
        });
    }

    /// Replaces every script with those of a save, and then calls `then`. Put the saved world in
    /// place first.
    ///
    /// `entities` maps each entity of the saved game to its new self, as for a scene. That is done
    /// to every `Entity` in a script's argument, results, states and events, and a script that was
    /// on an entity is on the new one. Any other entity becomes a dead one, and its scripts end.
    ///
    /// An `Entity` is not found in a part's name, nor in a type that is `#[serde(transparent)]` or
    /// writes itself as something else.
    fn load_scripts(
        &mut self,
        save: Save,
        mut entities: EntityHashMap<Entity>,
        then: impl FnOnce(&mut World, Result<LoadReport, Error>) -> Result + Send + 'static,
    ) {
        self.with_no_fiber_running(move |world| {
            // Those written so far are for the scripts that are about to go.
            messages::relay(world);
            let loaded = SceneEntityMapper::world_scope(&mut entities, world, |world, mapper| {
                let map = &mut |bits| {
                    Entity::try_from_bits(bits).map_or(bits, |old| mapper.get_mapped(old).to_bits())
                };
                with_scheduler(world, |scheduler, world| {
                    load_mapped(scheduler, world, &save, map, group_inside)
                })
            });
            let result = then(world, loaded.expect("no fiber is running"));
            handle(world, result);
        });
    }
}

/// A group that obeys both `outer` and the entity's own.
fn group_inside(world: &mut World, entity: u64, outer: &Group) -> Option<Group> {
    let root = outer.lineage().last()?;
    let mut entity = world.get_entity_mut(Entity::try_from_bits(entity)?).ok()?;
    Some(group_of(&mut entity, root)?.shared_with(outer))
}

fn handle(world: &World, result: Result) {
    if let Err(error) = result {
        world.fallback_error_handler()(error, ErrorContext::Command { name: "scripts".into() });
    }
}
