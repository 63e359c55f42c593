//! The opening scene. It has no code for being skipped: `skippable` hurries it
//! to its end, so the ship is in place and charged either way.

use sinew::Cx;

use super::effects::show;
use crate::game::geometry::smooth;
use crate::game::{Kind, Look, Ship, Vec2, World};

pub fn launch(cx: &mut Cx<World>) {
    cx.arm(fly_in)
        .arm(|cx| show(cx, Look::Warp { at: Vec2::new(0.0, -210.0), kind: Kind::BOSS }, 3.0))
        .arm(|cx| say(cx, "The Warden holds the arena. Take it back."))
        .all();
    cx.all(power_up, |cx| say(cx, "Your guns aim themselves. Gems add barrels."));
    say(cx, "Hold SHIFT to slow time. SPACE clears bullets, and stuns.");
}

fn fly_in(cx: &mut Cx<World>) {
    let start = cx.peek().ship.at;
    cx.tween(2.0, |world, t| world.ship.at = start.lerp(Vec2::new(0.0, 60.0), smooth(t)));
}

fn power_up(cx: &mut Cx<World>) {
    for _ in 0..Ship::SHIELDS {
        cx.world().ship.shields += 1;
        cx.wait_seconds(0.2);
    }
    cx.tween(0.7, |world, t| world.ship.focus = t);
    cx.tween(0.7, |world, t| world.ship.charge = t);
}

fn say(cx: &mut Cx<World>, line: &'static str) {
    show(cx, Look::Speech(line), 3.0);
}
