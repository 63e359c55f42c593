//! Fibers that run for as long as their entity has a component.
//!
//! Observers start and end them. An observer is an entity, which a level reset may despawn, so
//! before each phase any that are missing are made again, and what they missed is made up.

use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

use super::entity::group_of;
use super::spawn::spawner;
use crate::{Cx, GroupGuard, Options};

pub(super) type Body = Arc<dyn Fn(&mut Cx<'_, World>, Entity) + Send + Sync>;

#[derive(Resource, Default)]
struct Behaviours(Vec<Behaviour>);

struct Behaviour {
    component: ComponentId,
    options: Options,
    body: Body,
    observers: Option<[Entity; 2]>,
    running: EntityHashMap<GroupGuard>,
}

pub(super) fn add(world: &mut World, component: ComponentId, options: Options, body: Body) {
    let (observers, running) = Default::default();
    let behaviour = Behaviour { component, options, body, observers, running };
    world.get_resource_or_init::<Behaviours>().0.push(behaviour);
}

pub(super) fn watch(world: &mut World) {
    for which in 0..world.get_resource().map_or(0, |Behaviours(all)| all.len()) {
        let observers = world.resource::<Behaviours>().0[which].observers;
        let is_alive = |&it: &Entity| world.entities().contains_spawned(it);
        if !observers.is_some_and(|both| both.iter().all(is_alive)) {
            observers.into_iter().flatten().for_each(|stale| _ = world.try_despawn(stale));
            observe(world, which);
        }
    }
}

fn observe(world: &mut World, which: usize) {
    let component = world.resource::<Behaviours>().0[which].component;
    let inserted = Observer::new(move |on: On<Insert<()>>, mut commands: Commands| {
        let entity = on.entity;
        commands.queue(move |world: &mut World| start(world, which, entity));
    });
    let discarded = Observer::new(move |on: On<Discard<()>>, mut all: ResMut<Behaviours>| {
        all.0[which].running.remove(&on.entity);
    });
    let observers = [inserted, discarded].map(|it| world.spawn(it.with_component(component)).id());

    // A query would skip the disabled.
    let owners = world.iter_entities().filter(|entity| entity.contains_id(component));
    let owners: Vec<_> = owners.map(|entity| entity.id()).collect();
    let behaviour = &mut world.resource_mut::<Behaviours>().into_inner().0[which];
    let mut before = std::mem::take(&mut behaviour.running);
    behaviour.running.extend(owners.iter().filter_map(|entity| before.remove_entry(entity)));
    behaviour.observers = Some(observers);
    drop(before);
    owners.into_iter().for_each(|entity| start(world, which, entity));
}

fn start(world: &mut World, which: usize, entity: Entity) {
    let Behaviour { component, ref options, ref body, ref running, .. } =
        world.resource::<Behaviours>().0[which];
    let has_component = world.get_entity(entity).is_ok_and(|it| it.contains_id(component));
    if !has_component || running.contains_key(&entity) {
        return;
    }
    let options = options.clone();
    let body = body.clone();
    let spawner = spawner(world).clone();
    if let Some(own) = group_of(&mut world.entity_mut(entity), spawner.root()) {
        let outer = options.group.as_ref().map_or(own.clone(), |asked| own.shared_with(asked));
        let group = outer.child("behaviour").cancel_on_drop();
        spawner.spawn_with(options.group(&group), move |cx| body(cx, entity));
        world.resource_mut::<Behaviours>().0[which].running.insert(entity, group);
    }
}
