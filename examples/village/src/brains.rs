//! The villagers and the goose. Each is a script on an entity, and goes on after a load.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use sinew::bevy_0_20::SinewApp;
use sinew::save::Script;

use crate::village::{Remark, distance, walk_to};

/// What a villager knows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Life {
    pub home: Vec2,
    pub field: Vec2,
    pub player: Entity,
    pub goose: Entity,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Urge {
    Flee,
    Greet,
    Work,
}

pub fn plugin(app: &mut App) {
    app.add_script("villager", villager).add_script("goose", goose);
}

fn villager(s: &mut Script<World>, (me, life): (Entity, Life)) {
    let strongest_urge = |world: &World| {
        if distance(world, me, life.goose) < 130.0 {
            Urge::Flee
        } else if distance(world, me, life.player) < 100.0 {
            Urge::Greet
        } else {
            Urge::Work
        }
    };
    s.select("brain", strongest_urge, |s, urge| match urge {
        Urge::Flee => remark(s, me, "Eek!", |s| walk_to(s, "run home", me, life.home, 160.0)),
        Urge::Greet => remark(s, me, "Good day!", |s| s.wait_seconds(2.0)),
        Urge::Work => work(s, me, life),
    });
}

fn work(s: &mut Script<World>, me: Entity, life: Life) {
    s.wait_seconds(1.0);
    walk_to(s, "go out", me, life.field, 50.0);
    remark(s, me, "Dig, dig", |s| s.wait_seconds(3.0));
    walk_to(s, "go home", me, life.home, 50.0);
}

fn goose(s: &mut Script<World>, (me, ()): (Entity, ())) {
    s.forever("rounds", |s| {
        for (name, x) in [("west", -150.0), ("east", 400.0)] {
            s.section(name, |s| {
                walk_to(s, "waddle", me, Vec2::new(x, -50.0), 70.0);
                remark(s, me, "HONK", |s| s.wait_seconds(1.5));
            });
        }
    });
}

/// Shows words over a head for as long as `during` runs, however that ends.
fn remark(s: &mut Script<World>, me: Entity, words: &str, during: impl FnOnce(&mut Script<World>)) {
    let set = |world: &mut World, words: &str| {
        if let Some(mut remark) = world.get_mut::<Remark>(me) {
            remark.0 = words.into();
        }
    };
    s.act("speak", |world| set(world, words));
    s.with_cleanup("fall silent", |world| set(world, ""), during);
}
