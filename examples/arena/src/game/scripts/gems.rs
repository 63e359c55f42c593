//! What enemies leave behind.

use sinew::Cx;

use super::effects::burst;
use crate::game::geometry::around;
use crate::game::{Hue, Vec2, World};

pub fn scatter(cx: &Cx<World>, wreck: Vec2, count: u32) {
    for angle in around(count, wreck.angle()) {
        let at = (wreck + Vec2::polar(angle, 18.0)).confined(20.0);
        cx.spawn_with("gem", move |cx| gem(cx, at));
    }
}

/// Lies there for a while, and flies to the ship if it comes near.
fn gem(cx: &mut Cx<World>, at: Vec2) {
    let me = cx.world().gems.add(at);
    let cx = &mut cx.defer(|world| world.gems.remove(me));

    let found = cx.timeout(7.0, |cx| cx.wait_until(|world| world.ship.at.distance(at) < 110.0));
    if found.is_ok() {
        cx.tween(0.25, |world, t| world.gems[me] = at.lerp(world.ship.at, t * t));
        cx.world().ship.gems += 1;
        cx.world().tally.score += 100;
    }
    burst(cx, cx.peek().gems[me], 30.0, Hue::Green);
}
