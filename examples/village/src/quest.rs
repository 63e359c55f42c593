//! The quest. It is a script, so the player can quit at any line of it and come back.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use sinew::bevy_0_20::{SinewApp, emitter};
use sinew::save::Script;

use crate::dialogue::say;
use crate::village::{Picked, Progress, SkipPressed, distance, walk_to};

const APPLES: u32 = 3;

/// Whom the quest is about. A load gives it the new entities.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cast {
    pub player: Entity,
    pub elder: Entity,
}

pub fn plugin(app: &mut App) {
    app.add_script_message::<Picked>()
        .add_script_message::<SkipPressed>()
        .add_script("apples", apples);
}

fn apples(s: &mut Script<World>, cast: Cast) {
    let picked = s.inbox("picked", emitter::<Picked>);
    cutscene(s, "welcome", |s| {
        walk_to(s, "approach", cast.elder, Vec2::new(-330.0, 10.0), 90.0);
        say(s, "greeting", "A stranger! You have come on the day of our feast.");
        say(s, "trouble", "But the goose is loose, and nobody dares to go near the orchard.");
        say(s, "request", "Would you bring me three apples?");
    });

    for count in 0..APPLES {
        set_goal(s, format!("goal {count}"), format!("Pick apples: {count} of {APPLES}"));
        s.receive(format!("apple {count}"), &picked);
    }
    set_goal(s, "goal home", "Bring the apples to the elder");
    s.wait_until("home", |world| distance(world, cast.player, cast.elder) < 70.0);

    cutscene(s, "thanks", |s| {
        say(s, "relief", "Three of the best. There will be pie after all!");
        s.act("pay", |world| world.resource_mut::<Progress>().gold += 30);
        say(s, "farewell", "Take these coins, and stay for the feast.");
    });
    let gold = s.act("count gold", |world| world.resource::<Progress>().gold);
    set_goal(s, "ending", format!("The end. You have {gold} gold."));
}

/// The player stands still for it, and can skip it. What happens in it happens all the same.
fn cutscene(s: &mut Script<World>, name: &str, scene: impl Fn(&mut Script<World>) + Copy) {
    s.section(name, |s| {
        s.act("hold", |world| world.resource_mut::<Progress>().is_watching = true);
        s.skippable(emitter::<SkipPressed>, scene);
        s.act("release", |world| world.resource_mut::<Progress>().is_watching = false);
    });
}

fn set_goal(s: &mut Script<World>, name: impl AsRef<str>, goal: impl AsRef<str>) {
    let goal = goal.as_ref();
    s.act(name, |world| {
        info!("{goal}");
        world.resource_mut::<Progress>().goal = goal.into();
    });
}
