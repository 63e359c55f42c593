//! The small enemies, and the life that every enemy leads.

use sinew::{Cx, Reaction};

use super::bullets::fire;
use super::effects::{burst, show};
use super::gems;
use crate::game::geometry::{around, fan, smooth};
use crate::game::pool::Id;
use crate::game::{Bullet, Enemy, Hue, Kind, Look, Ship, Vec2, World};

/// Chases the ship, ever faster.
pub fn drone(cx: &mut Cx<World>, at: Vec2) {
    cx.set_name("drone");
    live(cx, Kind::DRONE, at, |cx, me| {
        let mut speed = 110.0;
        cx.each_frame(|world, dt| {
            let drone = &mut world.enemies[me];
            speed += 25.0 * dt;
            drone.facing = drone.at.angle_to(world.ship.at);
            drone.at += Vec2::polar(drone.facing, speed * dt);
            None
        })
    });
}

/// Shows its line, then charges along it.
pub fn dart(cx: &mut Cx<World>, at: Vec2) {
    cx.set_name("dart");
    live(cx, Kind::DART, at, |cx, me| {
        loop {
            let (from, angle) = aim(cx, me);
            let to = (from + Vec2::polar(angle, 560.0)).confined(30.0);
            cx.world().enemies[me].facing = from.angle_to(to);
            show(cx, Look::Sightline { from, to }, 0.6);
            glide(cx, me, to, 0.7);
            cx.wait_seconds(0.3);
        }
    });
}

/// Fires three volleys, and moves on.
pub fn gunner(cx: &mut Cx<World>, at: Vec2) {
    cx.set_name("gunner");
    live(cx, Kind::GUNNER, at, |cx, me| {
        loop {
            for _ in 0..3 {
                volley(cx, me, 5);
                cx.wait_seconds(0.25);
            }
            wander(cx, me, 70.0);
        }
    });
}

/// Stands still and turns out a spiral.
pub fn mill(cx: &mut Cx<World>, at: Vec2) {
    cx.set_name("mill");
    live(cx, Kind::MILL, at, |cx, me| {
        loop {
            cx.world().enemies[me].facing += 0.11;
            for angle in around(4, cx.peek().enemies[me].facing) {
                fire(cx, Bullet::new(at, angle, 135.0, Hue::Violet));
            }
            cx.wait_seconds(0.11);
        }
    });
}

/// Warps an enemy in, runs its behaviour until it is shot down, and blows it up.
/// Gives the place of the wreck.
///
/// A stun freezes the behaviour wherever it has got to, and it carries on afterwards.
pub fn live(
    cx: &mut Cx<World>,
    kind: Kind,
    at: Vec2,
    behave: impl FnOnce(&mut Cx<World>, Id),
) -> Vec2 {
    show(cx, Look::Warp { at, kind }, 0.8);
    let me = cx.world().enemies.add(Enemy::new(kind, at));
    let cx = &mut cx.defer(|world| world.enemies.remove(me));

    let stun = cx.peek().enemies[me].stun.clone();
    cx.race(
        |cx| cx.interruptible(&stun, |cx| behave(cx, me), |cx, ()| reel(cx, me)),
        |cx| ram_until_dead(cx, me),
    );

    let wreck = cx.peek().enemies[me].at;
    cx.world().tally.score += 10 * kind.health;
    burst(cx, wreck, 5.0 * kind.radius, kind.hue);
    gems::scatter(cx, wreck, kind.gems);
    wreck
}

fn reel(cx: &mut Cx<World>, me: Id) -> Reaction {
    cx.world().enemies[me].stunned = true;
    cx.wait_seconds(2.0);
    cx.world().enemies[me].stunned = false;
    Reaction::Resume
}

fn ram_until_dead(cx: &mut Cx<World>, me: Id) {
    cx.each_frame(|world, _| {
        let enemy = &world.enemies[me];
        if enemy.is_within(Ship::RADIUS, world.ship.at) {
            world.ship.hit.fire(());
        }
        (enemy.health == 0).then_some(())
    });
}

/// Where the enemy is, and the angle from there to the ship.
pub fn aim(cx: &Cx<World>, me: Id) -> (Vec2, f32) {
    let at = cx.peek().enemies[me].at;
    (at, at.angle_to(cx.peek().ship.at))
}

pub fn volley(cx: &mut Cx<World>, me: Id, count: u32) {
    let (at, at_ship) = aim(cx, me);
    for angle in fan(count, at_ship, 0.2) {
        fire(cx, Bullet::new(at, angle, 230.0, Hue::Red));
    }
}

pub fn glide(cx: &mut Cx<World>, me: Id, to: Vec2, seconds: f32) {
    let from = cx.peek().enemies[me].at;
    cx.tween(seconds, |world, t| world.enemies[me].at = from.lerp(to, smooth(t)));
}

/// Glides to somewhere that is at least `margin` from the walls.
pub fn wander(cx: &mut Cx<World>, me: Id, margin: f32) {
    let from = cx.peek().enemies[me].at;
    let step = Vec2::polar(cx.world().random.angle(), 220.0);
    glide(cx, me, (from + step).confined(margin), 1.2);
}
