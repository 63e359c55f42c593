//! Observers that feed subscriptions.
//!
//! A topic has one observer however many fibers listen. Only the observer's entity
//! holds the emitter, so when Bevy despawns it with its target, waiters are told.
//!
//! Dropping a subscription cannot reach the world. So observers are checked in
//! rotation, a few at a time, which keeps ten thousand idle ones free.

use std::any::TypeId;
use std::collections::{HashMap, VecDeque};

use bevy_ecs::event::EventPattern;
use bevy_ecs::prelude::*;

use crate::Emitter;

const CHECKS_PER_FRAME: usize = 64;
/// More than one, so that retirement keeps up with any rate of subscribing.
const CHECKS_PER_NEW_OBSERVER: usize = 2;

/// An event pattern, the entity that it is watched on, and who for.
type Topic = (TypeId, Option<Entity>, Audience);

/// Whoever keeps an emitter must not keep subscribers from hearing that its target is gone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Audience {
    Subscribers,
    Holders,
}

#[derive(Component)]
struct Outlet<E: Event>(Emitter<E>);

#[derive(Resource, Default)]
struct Outlets {
    by_topic: HashMap<Topic, Entity>,
    rotation: VecDeque<Entry>,
}

struct Entry {
    topic: Topic,
    observer: Entity,
    is_heard: fn(&World, Entity) -> bool,
}

pub(super) fn emitter<E: EventPattern<Event: Clone>>(
    world: &mut World,
    target: Option<Entity>,
    audience: Audience,
) -> Emitter<E::Event> {
    let topic = (TypeId::of::<E>(), target, audience);
    let known = world.get_resource_or_init::<Outlets>().by_topic.get(&topic).copied();
    if let Some(Outlet(emitter)) = known.and_then(|observer| world.get(observer)) {
        return emitter.clone();
    }
    retire(world, CHECKS_PER_NEW_OBSERVER);

    let emitter = Emitter::new();
    if target.is_none_or(|target| world.entities().contains_spawned(target)) {
        let outlet = Outlet(emitter.clone());
        let inlet = emitter.clone();
        let observer = Observer::new(move |on: On<E>| inlet.fire(on.event().clone()));
        let observer = world.spawn((observer.with_entities(target), outlet)).id();
        let mut outlets = world.resource_mut::<Outlets>();
        outlets.by_topic.insert(topic, observer);
        outlets.rotation.push_back(Entry { topic, observer, is_heard: is_heard::<E::Event> });
    }
    emitter
}

fn is_heard<E: Event>(world: &World, observer: Entity) -> bool {
    world.get::<Outlet<E>>(observer).is_some_and(|outlet| outlet.0.is_in_use(2))
}

/// Makes a frame's checks.
pub(super) fn retire_unheard(world: &mut World) {
    retire(world, CHECKS_PER_FRAME);
}

/// Checks the next few observers, and despawns those that nobody listens to.
fn retire(world: &mut World, checks: usize) {
    let count = world.get_resource::<Outlets>().map_or(0, |outlets| outlets.rotation.len());
    for _ in 0..checks.min(count) {
        let Some(entry) = world.resource_mut::<Outlets>().rotation.pop_front() else { return };
        let heard = (entry.is_heard)(world, entry.observer);
        let mut outlets = world.resource_mut::<Outlets>();
        if heard {
            outlets.rotation.push_back(entry);
            continue;
        }
        // If the user despawned the observer, its topic may have a new one.
        if outlets.by_topic.get(&entry.topic) == Some(&entry.observer) {
            outlets.by_topic.remove(&entry.topic);
        }
        world.try_despawn(entry.observer).ok();
    }
}
