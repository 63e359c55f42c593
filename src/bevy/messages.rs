//! Copies Bevy's messages, which expire, into emitters, whose subscriptions keep them.
//!
//! A type has one relay however many fibers listen, and none when nobody does.

use std::any::{Any, type_name};

use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;

use crate::Emitter;

/// The lock lets them advance while they read the world that holds them.
#[derive(Resource, Default)]
struct Relays(Mutex<Vec<Box<dyn AnyRelay>>>);

struct Relay<M: Message> {
    cursor: MessageCursor<M>,
    emitter: Emitter<M>,
}

trait AnyRelay: Any + Send {
    /// Passes on what is new, and says whether the relay is still of use.
    fn forward(&mut self, world: &World) -> bool;
}

impl<M: Message + Clone> AnyRelay for Relay<M> {
    fn forward(&mut self, world: &World) -> bool {
        let messages = world.get_resource::<Messages<M>>();
        let Some(messages) = messages.filter(|_| self.emitter.is_in_use(1)) else {
            return false;
        };
        self.cursor.read(messages).for_each(|message| self.emitter.fire(message.clone()));
        true
    }
}

pub(super) fn relay(world: &World) {
    if let Some(relays) = world.get_resource::<Relays>() {
        relays.0.lock().retain_mut(|relay| relay.forward(world));
    }
}

#[track_caller]
pub(super) fn emitter<M: Message + Clone>(world: &mut World) -> Emitter<M> {
    world.init_resource::<Relays>();
    let Some(messages) = world.get_resource::<Messages<M>>() else {
        panic!(
            "cannot subscribe to `{}`: it is not registered; call `App::add_message` for it",
            type_name::<M>()
        );
    };
    let cursor = messages.get_cursor_current();
    let mut relays = world.resource::<Relays>().0.lock();
    let known = relays.iter_mut().find_map(|relay| (&mut **relay as &mut dyn Any).downcast_mut());
    if let Some(relay @ Relay { .. }) = known {
        // What was written before now is for the earlier subscribers alone.
        relay.forward(world);
        relay.cursor = cursor;
        return relay.emitter.clone();
    }
    let emitter = Emitter::new();
    relays.push(Box::new(Relay { cursor, emitter: emitter.clone() }));
    emitter
}
