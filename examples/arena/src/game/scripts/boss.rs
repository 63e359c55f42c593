//! The Warden: three stages, each a loop of bullet patterns.
//!
//! No pattern knows about health, stuns, slow motion or the pause screen.

use sinew::Cx;

use super::bullets::{self, fire, guide};
use super::effects::{burst, quake, shockwave};
use super::enemies::{aim, glide, live, volley, wander};
use crate::game::geometry::around;
use crate::game::pool::Id;
use crate::game::{Bullet, Hue, Kind, Vec2, World};

pub fn warden(cx: &mut Cx<World>) {
    cx.set_name("warden");
    let wreck = live(cx, Kind::BOSS, Vec2::new(0.0, -160.0), |cx, me| {
        stage(cx, me, 0.72, |cx| {
            walls(cx, me);
            wander(cx, me, 200.0);
            seekers(cx, me);
        });
        stage(cx, me, 0.44, |cx| {
            petals(cx, me);
            wander(cx, me, 200.0);
            shells(cx, me);
        });
        glide(cx, me, Vec2::ZERO, 1.0);
        cx.all(|cx| galaxy(cx, me), |cx| snipe(cx, me));
    });
    death_throes(cx, wreck);
}

/// Repeats `attacks`, and breaks off the moment that health falls to `floor`.
fn stage(cx: &mut Cx<World>, me: Id, floor: f32, attacks: impl Fn(&mut Cx<World>)) {
    cx.race(
        |cx| loop {
            attacks(cx);
        },
        |cx| cx.wait_until(|world| world.enemies[me].vigour() <= floor),
    );
    quake(cx, 10.0);
    shockwave(cx, cx.peek().enemies[me].at, 1400.0, 1.0);
}

/// Solid rings, each with six doors.
fn walls(cx: &mut Cx<World>, me: Id) {
    for _ in 0..4 {
        let (at, first) = (cx.peek().enemies[me].at, cx.world().random.angle());
        for (_, angle) in around(180, first).enumerate().filter(|(i, _)| i % 30 >= 8) {
            fire(cx, Bullet::new(at, angle, 150.0, Hue::Pink));
        }
        cx.wait_seconds(0.9);
    }
}

/// A halo that gathers, and then falls on the ship.
fn seekers(cx: &mut Cx<World>, me: Id) {
    let (at, at_ship) = aim(cx, me);
    for angle in around(48, at_ship) {
        guide(cx, Bullet::new(at, angle, 420.0, Hue::Violet), bullets::seeker);
        cx.wait_seconds(0.03);
    }
    cx.wait_seconds(1.0);
}

/// Rings that curl through each other.
fn petals(cx: &mut Cx<World>, me: Id) {
    let (at, at_ship) = aim(cx, me);
    for _ in 0..3 {
        for _ in 0..6 {
            for angle in around(14, at_ship) {
                guide(cx, Bullet::new(at, angle, 160.0, Hue::Violet), bullets::left);
                guide(cx, Bullet::new(at, angle, 160.0, Hue::Pink), bullets::right);
            }
            cx.wait_seconds(0.07);
        }
        cx.wait_seconds(0.7);
    }
}

/// Bullets that burst into more bullets.
fn shells(cx: &mut Cx<World>, me: Id) {
    let (at, at_ship) = aim(cx, me);
    for angle in around(7, at_ship) {
        guide(cx, Bullet::new(at, angle, 480.0, Hue::Amber), bullets::shell);
        cx.wait_seconds(0.25);
    }
    cx.wait_seconds(1.2);
}

/// Eight swaying arms, of over two thousand bullets. The ship lives between two of them.
fn galaxy(cx: &mut Cx<World>, me: Id) {
    let at = cx.peek().enemies[me].at;
    let mut beat = cx.interval(0.06);
    for step in 0.. {
        let sway = 0.55 * (step as f32 * 0.05).sin();
        cx.world().enemies[me].facing = sway;
        for arm in around(8, sway) {
            for (offset, hue) in [(-0.07, Hue::Violet), (0.0, Hue::Pink), (0.07, Hue::Amber)] {
                fire(cx, Bullet::new(at, arm + offset, 95.0, hue));
            }
        }
        cx.wait_for(&mut beat);
    }
}

fn snipe(cx: &mut Cx<World>, me: Id) {
    loop {
        cx.wait_seconds(1.3);
        volley(cx, me, 3);
    }
}

fn death_throes(cx: &mut Cx<World>, wreck: Vec2) {
    quake(cx, 18.0);
    cx.all(
        |cx| shockwave(cx, wreck, 1400.0, 1.5),
        |cx| {
            for angle in around(12, 0.0) {
                burst(cx, wreck + Vec2::polar(5.0 * angle, 70.0), 260.0, Hue::Amber);
                cx.wait_seconds(0.1);
            }
        },
    );
}
