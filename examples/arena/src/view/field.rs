//! The arena and what is in it.

use macroquad::prelude::{Color, WHITE, draw_line, draw_poly, draw_rectangle};

use super::neon::{Neon, colour, dot, line, path, polygon, streak};
use crate::game::{ARENA, Effect, Enemy, Hue, Kind, Look, Ship, Vec2, World};

const CELL: f32 = 40.0;

pub fn draw(neon: &Neon, world: &World) {
    floor(world);
    neon.shine(|| {
        for &gem in world.gems.iter() {
            polygon(gem, 4, 7.0, 0.0, 5.0, colour(Hue::Green));
        }
        for shot in world.shots.iter() {
            streak(shot.at, shot.velocity.angle(), 34.0, 6.0, colour(shot.hue).with_alpha(0.7));
        }
        for bullet in world.bullets.iter() {
            dot(bullet.at, 14.0, colour(bullet.hue).with_alpha(0.85));
        }
        for wave in world.shockwaves.iter() {
            let strength = (1.0 - wave.radius / wave.reach).sqrt();
            polygon(wave.at, 96, wave.radius, 0.0, 14.0, colour(Hue::Cyan).with_alpha(strength));
        }
    });
    world.enemies.iter().for_each(hull);
    neon.shine(|| {
        world.enemies.iter().for_each(enemy);
        world.effects.iter().for_each(effect);
        if world.ship.visible {
            ship(&world.ship);
        }
    });
}

/// A grid that shockwaves bend, and that slow motion turns blue.
fn floor(world: &World) {
    let slowness = world.ship.slowness;
    let ground = Color::new(0.03, 0.025 + 0.05 * slowness, 0.07 + 0.09 * slowness, 1.0);
    draw_rectangle(-ARENA.x, -ARENA.y, 2.0 * ARENA.x, 2.0 * ARENA.y, ground);

    let ink = Color::new(0.09, 0.09 + 0.12 * slowness, 0.2 + 0.16 * slowness, 1.0);
    let (columns, rows) = ((ARENA.x / CELL) as i32, (ARENA.y / CELL) as i32);
    let node = |x: i32, y: i32| bend(world, (Vec2::new(x as f32, y as f32) * CELL).confined(0.0));
    for (x, y) in (-columns..=columns).flat_map(|x| (-rows..=rows).map(move |y| (x, y))) {
        let from = node(x, y);
        for to in [node(x + 1, y), node(x, y + 1)] {
            draw_line(from.x, from.y, to.x, to.y, 1.0, ink);
        }
    }
}

fn bend(world: &World, at: Vec2) -> Vec2 {
    world.shockwaves.iter().fold(at, |at, wave| {
        let nearness = (1.0 - (wave.at.distance(at) - wave.radius).abs() / 90.0).max(0.0);
        at + Vec2::polar(wave.at.angle_to(at), 40.0 * nearness * (1.0 - wave.radius / wave.reach))
    })
}

fn ship(ship: &Ship) {
    let outline = [(0.0, 19.0), (2.4, 16.0), (3.15, 7.0), (-2.4, 16.0), (0.0, 19.0)];
    let corner = |(angle, length)| ship.at + Vec2::polar(ship.facing + angle, length);
    path(outline.map(corner), 6.0, colour(Hue::Cyan));
    dot(ship.at, 11.0, WHITE);
    if ship.charge == 1.0 {
        polygon(ship.at, 32, 28.0, 0.0, 4.0, colour(Hue::Cyan).with_alpha(0.35));
    }
}

/// Hides the bullets that have yet to leave the enemy.
fn hull(&Enemy { kind, at, facing, .. }: &Enemy) {
    let dark = Color::new(0.05, 0.02, 0.07, 1.0);
    draw_poly(at.x, at.y, kind.sides, kind.radius, facing.to_degrees(), dark);
}

fn enemy(enemy: &Enemy) {
    let &Enemy { kind, at, facing, .. } = enemy;
    let ink = colour(if enemy.stunned { Hue::Cyan } else { kind.hue });
    polygon(at, kind.sides, kind.radius, facing, 7.0, ink);
    dot(at, kind.radius * (0.4 + 0.6 * enemy.vigour()), ink);
    if kind == Kind::BOSS {
        polygon(at, 4, 0.75 * kind.radius, -2.0 * facing, 5.0, ink);
        polygon(at, 4, 0.75 * kind.radius, 0.785 - 2.0 * facing, 5.0, ink);
    }
}

fn effect(&Effect { look, age }: &Effect) {
    match look {
        Look::Burst { at, size, hue } => burst(at, size, colour(hue).with_alpha(1.0 - age), age),
        Look::Warp { at, kind } => {
            let (radius, ink) = (kind.radius * (4.0 - 3.0 * age), colour(kind.hue).with_alpha(age));
            polygon(at, kind.sides, radius, 3.0 * (1.0 - age), 5.0, ink);
        }
        Look::Sightline { from, to } => {
            line(from, to, 4.0, colour(Hue::Amber).with_alpha(0.6 * age))
        }
        Look::Quake { .. } | Look::Banner(_) | Look::Speech(_) => {}
    }
}

fn burst(at: Vec2, size: f32, ink: Color, age: f32) {
    let spread = size * (1.0 - (1.0 - age).powi(3));
    dot(at, 0.6 * size * (1.0 - age).powi(4), ink);
    for spark in 0..(size / 3.5) as u32 {
        // Irrational steps scatter the sparks the same way in every frame.
        let (angle, pace) = (at.x + 2.4 * spark as f32, 0.3 + 0.7 * (0.755 * spark as f32).fract());
        streak(at + Vec2::polar(angle, spread * pace), angle, 4.0 + 22.0 * (1.0 - age), 4.5, ink);
    }
}
