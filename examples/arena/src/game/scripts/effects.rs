//! Things that last a moment.

use sinew::Cx;

use crate::game::{Effect, Hue, Look, Shockwave, Vec2, World};

/// Shows something for a while. To go on meanwhile, call it in a fiber of its own.
pub fn show(cx: &mut Cx<World>, look: Look, seconds: f32) {
    let me = cx.world().effects.add(Effect { look, age: 0.0 });
    let cx = &mut cx.defer(|world| world.effects.remove(me));
    cx.tween(seconds, |world, t| world.effects[me].age = t);
}

pub fn burst(cx: &Cx<World>, at: Vec2, size: f32, hue: Hue) {
    let seconds = 0.07 * size.sqrt();
    cx.spawn_with("burst", move |cx| show(cx, Look::Burst { at, size, hue }, seconds));
}

pub fn quake(cx: &Cx<World>, strength: f32) {
    cx.spawn_with("quake", move |cx| show(cx, Look::Quake { strength }, 0.5));
}

/// Clears the bullets within `reach`, from the middle outwards.
pub fn shockwave(cx: &mut Cx<World>, at: Vec2, reach: f32, seconds: f32) {
    let me = cx.world().shockwaves.add(Shockwave { at, radius: 0.0, reach });
    let cx = &mut cx.defer(|world| world.shockwaves.remove(me));
    cx.tween(seconds, |world, t| world.shockwaves[me].radius = reach * t * (2.0 - t));
}
