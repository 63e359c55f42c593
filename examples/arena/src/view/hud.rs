//! Gauges, captions and menus.

use macroquad::prelude::{Color, draw_rectangle};

use super::neon::{Neon, colour, dot, path};
use super::text::{self, BRIGHT, DIM, PANEL};
use crate::game::{ARENA, Effect, Game, Hue, Kind, Look, Screen, Ship, Vec2, World};

pub fn draw(neon: &Neon, game: &Game) {
    let world = &game.world;
    match game.screen() {
        Screen::Title => title(neon),
        Screen::Play => {
            gauges(world);
            world.effects.iter().for_each(caption);
        }
        Screen::Pause => {
            gauges(world);
            menu("PAUSED", Hue::Cyan, world, "ESC resume    Q title");
        }
        Screen::GameOver => menu("GAME OVER", Hue::Red, world, "ENTER try again    Q title"),
        Screen::Victory => menu("VICTORY", Hue::Green, world, "ENTER play again    Q title"),
    }
}

fn title(neon: &Neon) {
    const A: &[(f32, f32)] = &[(0.0, 2.0), (1.0, 0.0), (2.0, 2.0), (0.8, 1.4)];
    const R: &[(f32, f32)] = &[(0.2, 2.0), (0.2, 0.0), (1.8, 0.55), (0.7, 1.1), (1.8, 2.0)];
    const E: &[(f32, f32)] =
        &[(1.8, 0.0), (0.2, 0.0), (0.2, 1.0), (1.4, 1.0), (0.2, 1.0), (0.2, 2.0), (1.8, 2.0)];
    const N: &[(f32, f32)] = &[(0.2, 2.0), (0.2, 0.0), (1.8, 2.0), (1.8, 0.0)];

    neon.shine(|| {
        for (position, letter) in [A, R, E, N, A].into_iter().enumerate() {
            let corner = Vec2::new(-196.0 + 80.0 * position as f32, -128.0);
            let points = letter.iter().map(|&(x, y)| corner + Vec2::new(36.0 * x, 42.0 * y));
            path(points.clone(), 10.0, colour(Hue::Cyan));
            points.for_each(|joint| dot(joint, 12.0, colour(Hue::Cyan)));
        }
    });
    text::centred("every behaviour is a fiber", -4.0, 32.0, DIM);
    text::centred("press ENTER", 56.0, 32.0, BRIGHT);
    let keys = [
        ("ARROWS, WASD", "move"),
        ("SHIFT", "slow motion"),
        ("SPACE", "stun pulse"),
        ("ESC", "pause"),
        ("TAB", "inspector"),
    ];
    for (row, (key, action)) in keys.into_iter().enumerate() {
        let y = 100.0 + 19.0 * row as f32;
        text::right(key, -8.0, y, 16.0, colour(Hue::Cyan));
        text::left(action, 8.0, y, 16.0, BRIGHT);
    }
}

fn gauges(world: &World) {
    let (ship, top) = (&world.ship, 12.0 - ARENA.y);
    let column = |index: f32| 16.0 - ARENA.x + 136.0 * index;
    draw_rectangle(-ARENA.x, -ARENA.y, 2.0 * ARENA.x, 44.0, PANEL.with_alpha(0.6));

    text::left("SHIELDS", column(0.0), top + 6.0, 16.0, DIM);
    for shield in 0..Ship::SHIELDS {
        let full = f32::from(shield < ship.shields);
        bar(column(0.0) + 25.0 * shield as f32, top + 13.0, 20.0, full, colour(Hue::Green));
    }
    text::left("SLOW [SHIFT]", column(1.0), top + 6.0, 16.0, DIM);
    bar(column(1.0), top + 13.0, 120.0, ship.focus, colour(Hue::Violet));
    text::left("PULSE [SPACE]", column(2.0), top + 6.0, 16.0, DIM);
    let pulse = if ship.charge == 1.0 { colour(Hue::Cyan) } else { DIM };
    bar(column(2.0), top + 13.0, 120.0, ship.charge, pulse);

    if let Some(boss) = world.enemies.iter().find(|enemy| enemy.kind == Kind::BOSS) {
        let name = if boss.stunned { "THE WARDEN: STUNNED" } else { "THE WARDEN" };
        text::left(name, column(3.3), top + 6.0, 16.0, BRIGHT);
        bar(column(3.3), top + 13.0, 640.0, boss.vigour(), colour(Hue::Red));
    }
    text::right(&format!("{:06}", world.tally.score), ARENA.x - 16.0, top + 19.0, 32.0, BRIGHT);
    if world.wave == 0 {
        text::right("ENTER skips", ARENA.x - 16.0, ARENA.y - 20.0, 32.0, DIM);
    }
}

fn bar(x: f32, y: f32, width: f32, full: f32, ink: Color) {
    draw_rectangle(x, y, width, 9.0, ink.with_alpha(0.2));
    draw_rectangle(x, y, width * full, 9.0, ink);
}

fn caption(&Effect { look, age }: &Effect) {
    let opacity = (8.0 * age.min(1.0 - age)).min(1.0);
    match look {
        Look::Banner(title) => text::centred(title, -100.0, 96.0, BRIGHT.with_alpha(opacity)),
        Look::Speech(line) => {
            let typed: String = line.chars().take((160.0 * age) as usize).collect();
            let x = -text::width(line, 32.0) / 2.0;
            text::left(&typed, x, -80.0, 32.0, BRIGHT.with_alpha(opacity));
        }
        _ => {}
    }
}

fn menu(heading: &str, hue: Hue, world: &World, keys: &str) {
    let (score, bullets) = (world.tally.score, world.tally.bullets_fired);
    draw_rectangle(-ARENA.x, -130.0, 2.0 * ARENA.x, 260.0, PANEL);
    text::centred(heading, -40.0, 96.0, colour(hue));
    text::centred(&format!("score {score}"), 10.0, 32.0, BRIGHT);
    text::centred(&format!("{bullets} bullets fired"), 44.0, 32.0, DIM);
    text::centred(keys, 100.0, 32.0, BRIGHT);
}
