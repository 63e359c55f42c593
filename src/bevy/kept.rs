//! Emitters of messages and events that last as long as the app, since a script has only `&World`
//! in which to find one.

use std::any::type_name;

use bevy_ecs::prelude::*;

use super::messages;
use crate::Emitter;

#[derive(Resource)]
struct Kept<T: Send + 'static>(Emitter<T>);

/// The observer of each kind of event, and how to make it again if a level reset despawns it.
#[derive(Resource, Default)]
struct Observers(Vec<(Entity, Observe)>);

type Observe = fn(&mut World) -> Entity;

/// The emitter of a message or an event, for a script's [inbox](crate::save::Script::inbox), or
/// wherever else a script asks for one.
///
/// ```
/// # use {bevy_app::App, bevy_ecs::prelude::*, sinew::{bevy_0_20::*, save::Script}};
/// #[derive(Message, Clone, serde::Serialize, serde::Deserialize)]
/// struct Picked(Entity);
///
/// fn harvest(s: &mut Script<World>, apples: u32) {
///     let picked = s.inbox("picked", emitter::<Picked>);
///     for n in 0..apples {
///         s.receive(format!("apple {n}"), &picked);
///     }
/// }
///
/// App::new().add_plugins(SinewPlugin).add_script_message::<Picked>().add_script("harvest", harvest);
/// ```
///
/// # Panics
///
/// Unless the type has been given to [`add_script_message`](super::SinewApp::add_script_message)
/// or [`add_script_event`](super::SinewApp::add_script_event).
#[track_caller]
pub fn emitter<T: Send + 'static>(world: &World) -> &Emitter<T> {
    let Some(Kept(emitter)) = world.get_resource() else {
        panic!(
            "cannot listen for `{}` in a script; call `App::add_script_message` or \
             `App::add_script_event` for it",
            type_name::<T>()
        );
    };
    emitter
}

pub(super) fn keep_message<M: Message + Clone>(world: &mut World) {
    let emitter = messages::emitter::<M>(world);
    world.insert_resource(Kept(emitter));
}

pub(super) fn keep_event<E: Event + Clone>(world: &mut World) {
    fn observe<E: Event + Clone>(world: &mut World) -> Entity {
        let emitter = emitter::<E>(world).clone();
        world.spawn(Observer::new(move |on: On<E>| emitter.fire(on.event().clone()))).id()
    }

    if !world.contains_resource::<Kept<E>>() {
        world.insert_resource(Kept(Emitter::<E>::new()));
        let observer = observe::<E>(world);
        world.get_resource_or_init::<Observers>().0.push((observer, observe::<E>));
    }
}

pub(super) fn watch(world: &mut World) {
    for which in 0..world.get_resource().map_or(0, |Observers(all)| all.len()) {
        let (observer, observe) = world.resource::<Observers>().0[which];
        if !world.entities().contains_spawned(observer) {
            world.resource_mut::<Observers>().0[which].0 = observe(world);
        }
    }
}
