//! What comes when. An enemy is a call that returns when it is dead, so a wave
//! is over when its function returns.

use sinew::Cx;

use super::boss::warden;
use super::effects::show;
use super::enemies::{dart, drone, gunner, mill};
use crate::game::{Look, Ship, Vec2, World};

type Script = fn(&mut Cx<World>, Vec2);

pub fn campaign(cx: &mut Cx<World>) {
    announce(cx, "WAVE 1");
    squad(cx, 10, "drone", drone, 0.4);
    squad(cx, 3, "gunner", gunner, 0.5);

    announce(cx, "WAVE 2");
    cx.all(|cx| squad(cx, 6, "dart", dart, 1.2), |cx| squad(cx, 4, "gunner", gunner, 2.0));

    announce(cx, "WAVE 3");
    cx.arm(|cx| squad(cx, 4, "mill", mill, 2.5))
        .arm(|cx| squad(cx, 24, "drone", drone, 0.45))
        .arm(|cx| squad(cx, 4, "dart", dart, 3.0))
        .all();

    announce(cx, "THE WARDEN");
    warden(cx);
    cx.world().tally.score += 2000 * cx.peek().ship.shields;
}

/// Each wave begins with a shield mended.
fn announce(cx: &mut Cx<World>, title: &'static str) {
    let world = cx.world();
    world.wave += 1;
    world.ship.shields = Ship::SHIELDS.min(world.ship.shields + 1);
    show(cx, Look::Banner(title), 1.6);
}

/// Sends in `count` enemies, `gap` seconds apart, and waits until all are dead.
fn squad(cx: &mut Cx<World>, count: u32, name: &'static str, enemy: Script, gap: f32) {
    let mut members = Vec::new();
    for _ in 0..count {
        let at = away_from_ship(cx.world());
        members.push(cx.branch_with(name, move |cx| enemy(cx, at)));
        cx.wait_seconds(gap);
    }
    for member in members {
        cx.wait_for(member).expect("an enemy's script should not fail");
    }
}

fn away_from_ship(world: &mut World) -> Vec2 {
    loop {
        let at = world.random.place(70.0);
        if at.distance(world.ship.at) > 330.0 {
            return at;
        }
    }
}
