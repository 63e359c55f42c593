//! Shuts the scheduler down when the app exits.

use bevy_app::{App, AppExit};
use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;

use super::loan::with_scheduler;

#[derive(Resource, Default)]
struct SeenExits(MessageCursor<AppExit>);

pub(super) fn shut_down_on_exit(world: &mut World) {
    world.init_resource::<SeenExits>();
    let is_exiting = world.resource_scope(|world, mut seen: Mut<SeenExits>| {
        world.get_resource().is_some_and(|exits| seen.0.read(exits).count() > 0)
    });
    if is_exiting {
        with_scheduler(world, |scheduler, world| {
            scheduler.shutdown(world);
            // Cleanup may have queued commands that spawn fibers.
            world.flush();
            if !scheduler.is_empty() {
                scheduler.shutdown(world);
            }
        });
    }
}

/// A sub-app has the main world only while it extracts, which is after every schedule. If it asks
/// to exit then, as the renderer does on an error, no system runs again.
pub(super) fn watch_sub_apps(app: &mut App) {
    for sub_app in app.sub_apps_mut().sub_apps.values_mut() {
        if let Some(mut extract) = sub_app.take_extract() {
            sub_app.set_extract(move |main, own| {
                extract(main, own);
                shut_down_on_exit(main);
            });
        }
    }
}
