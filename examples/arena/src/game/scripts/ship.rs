//! The player's ship. Each of its systems is a branch, so all end when it does.

use sinew::{Cx, Group};

use super::effects::{burst, quake, shockwave};
use crate::game::geometry::fan;
use crate::game::{Bullet, Hue, Ship, World};

pub fn fly_until_destroyed(cx: &mut Cx<World>, hostiles: &Group) {
    let hostiles = hostiles.clone();
    cx.branch_with("engines", engines);
    cx.branch_with("guns", guns);
    cx.branch_with("pulse", pulse);
    cx.branch_with("slow motion", move |cx| slow_motion(cx, &hostiles));

    // A hit counts only while this fiber waits for one, so a blinking ship is safe.
    let hit = cx.peek().ship.hit.clone();
    loop {
        cx.wait_for(&hit);
        cx.world().ship.shields -= 1;
        let at = cx.peek().ship.at;
        quake(cx, 12.0);
        if cx.peek().ship.shields == 0 {
            cx.world().ship.visible = false;
            return burst(cx, at, 320.0, Hue::Cyan);
        }
        burst(cx, at, 110.0, Hue::Cyan);
        cx.all(blink, |cx| shockwave(cx, at, 150.0, 0.4));
    }
}

fn blink(cx: &mut Cx<World>) {
    let cx = &mut cx.defer(|world| world.ship.visible = true);
    for _ in 0..20 {
        cx.world().ship.visible ^= true;
        cx.wait_seconds(0.1);
    }
}

fn engines(cx: &mut Cx<World>) {
    loop {
        let step = cx.peek().controls.steer.capped(1.0) * Ship::SPEED * cx.delta();
        let ship = &mut cx.world().ship;
        ship.at = (ship.at + step).confined(16.0);
        cx.next_frame();
    }
}

fn guns(cx: &mut Cx<World>) {
    loop {
        let target = cx.each_frame(|world, _| world.nearest_enemy().map(|enemy| enemy.at));
        let ship = &mut cx.world().ship;
        ship.facing = ship.at.angle_to(target);
        let muzzle = ship.at;
        for angle in fan(ship.barrels(), ship.facing, 0.06) {
            cx.spawn_with("shot", move |cx| shot(cx, Bullet::new(muzzle, angle, 820.0, Hue::Cyan)));
        }
        cx.wait_seconds(0.13);
    }
}

/// A stunned enemy takes double damage.
fn shot(cx: &mut Cx<World>, shot: Bullet) {
    let me = cx.world().shots.add(shot);
    let cx = &mut cx.defer(|world| world.shots.remove(me));
    let at = cx.each_frame(|world, dt| {
        world.shots[me].at += shot.velocity * dt;
        let at = world.shots[me].at;
        let Some(enemy) = world.enemies.iter_mut().find(|enemy| enemy.is_within(5.0, at)) else {
            return at.is_outside().then_some(at);
        };
        enemy.health = enemy.health.saturating_sub(if enemy.stunned { 2 } else { 1 });
        Some(at)
    });
    burst(cx, at, 20.0, Hue::Cyan);
}

fn pulse(cx: &mut Cx<World>) {
    loop {
        cx.wait_until(|world| world.controls.pulse);
        let at = cx.peek().ship.at;
        for enemy in cx.peek().enemies.iter() {
            if enemy.is_within(Ship::PULSE_REACH, at) {
                enemy.stun.fire(());
            }
        }
        cx.all(
            |cx| shockwave(cx, at, Ship::PULSE_REACH, 0.5),
            |cx| cx.tween(12.0, |world, t| world.ship.charge = t),
        );
    }
}

/// Slows the hostiles' clock. The ship is not in their group, and keeps its speed.
fn slow_motion(cx: &mut Cx<World>, hostiles: &Group) {
    let slow = |world: &mut World, slowness: f32| {
        world.ship.slowness = slowness;
        hostiles.set_time_scale(1.0 - 0.75 * slowness);
    };
    let cx = &mut cx.defer(|world| slow(world, 0.0));
    loop {
        cx.each_frame(|world, dt| {
            world.ship.focus = (world.ship.focus + dt / 9.0).min(1.0);
            (world.controls.slow && world.ship.focus > 0.25).then_some(())
        });
        cx.tween(0.1, slow);
        cx.each_frame(|world, dt| {
            world.ship.focus = (world.ship.focus - dt / 3.0).max(0.0);
            (!world.controls.slow || world.ship.focus == 0.0).then_some(())
        });
        cx.tween(0.3, |world, t| slow(world, 1.0 - t));
    }
}
