//! What comes when. An enemy is a call that returns when it is dead, so a wave
//! is over when its function returns.

use sinew::Cx;

use super::boss::warden;
use super::effects::show;
use super::enemies::{dart, drone, gunner, mill};
use crate::game::{Look, Ship, Vec2, World};

pub fn campaign(cx: &mut Cx<World>) {
    cx.set_name("waves");
    announce(cx, "WAVE 1");
    squad(cx, 10, 0.4, drone);
    squad(cx, 3, 0.5, gunner);

    announce(cx, "WAVE 2");
    cx.all(|cx| squad(cx, 6, 1.2, dart), |cx| squad(cx, 4, 2.0, gunner));

    announce(cx, "WAVE 3");
    cx.arm(|cx| squad(cx, 4, 2.5, mill))
        .arm(|cx| squad(cx, 24, 0.45, drone))
        .arm(|cx| squad(cx, 4, 3.0, dart))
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
fn squad(cx: &mut Cx<World>, count: u32, gap: f32, enemy: fn(&mut Cx<World>, Vec2)) {
    cx.all_each(0..count, |cx, position| {
        cx.wait_seconds(gap * position as f32);
        let at = away_from_ship(cx.world());
        enemy(cx, at);
    });
}

fn away_from_ship(world: &mut World) -> Vec2 {
    loop {
        let at = world.random.place(70.0);
        if at.distance(world.ship.at) > 330.0 {
            return at;
        }
    }
}
