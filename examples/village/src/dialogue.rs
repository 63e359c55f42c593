//! Typewriter text.

use bevy::prelude::*;
use sinew::bevy_0_20::until;
use sinew::save::Script;
use sinew::wait;

use crate::village::Progress;

const LETTERS_A_SECOND: f32 = 30.0;

/// Types a line, and waits until it has been read. Space finishes the typing, and then goes on.
///
/// A save knows the line by `name`, so a patch can change its text.
pub fn say(s: &mut Script<World>, name: &str, line: &str) {
    let letters = line.chars().count() as f32;
    let show = |world: &mut World, share: f32| {
        let typed = line.chars().take((letters * share) as usize).collect();
        world.resource_mut::<Progress>().speech = Some(typed);
    };
    s.section(name, |s| {
        s.race(
            "type",
            |s| s.tween(letters / LETTERS_A_SECOND, show),
            |s| s.wait_for("hurry", until::pressed(KeyCode::Space)),
        );
        s.act("finish", |world| {
            info!("Elder: {line}");
            show(world, 1.0);
        });
        s.wait_for("read", wait::first(until::pressed(KeyCode::Space), wait::skipped()));
        s.act("close", |world| world.resource_mut::<Progress>().speech = None);
    });
}
