//! Draws a game with macroquad. It changes nothing in it.

mod field;
mod hud;
mod inspector;
mod neon;
mod text;

use std::time::Duration;

use macroquad::prelude::*;

use crate::game::{self, ARENA, Game, Look, World};
use inspector::Inspector;
use neon::Neon;

pub struct View {
    neon: Neon,
    inspector: Inspector,
}

impl View {
    pub fn new() -> Self {
        Self { neon: Neon::new(), inspector: Inspector::default() }
    }

    pub fn record_tick(&mut self, cost: Duration) {
        self.inspector.record(cost);
    }

    pub fn draw(&self, game: &Game) {
        clear_background(BLACK);
        look_at(shake(&game.world));
        field::draw(&self.neon, &game.world);
        look_at(game::Vec2::ZERO);
        mask_margins();
        hud::draw(&self.neon, game);
        self.inspector.draw(game);
        set_default_camera();
    }
}

/// Call it before the frame is presented.
pub fn save_screenshot(path: &str) {
    let mut picture = get_screen_data();
    // Blending leaves alpha below 1, which a window ignores and a PNG would not.
    picture.get_image_data_mut().iter_mut().for_each(|[.., alpha]| *alpha = u8::MAX);
    picture.export_png(path);
}

/// Fits the arena into the window, whatever its shape.
fn look_at(centre: game::Vec2) {
    let scale = (screen_width() / ARENA.x).min(screen_height() / ARENA.y);
    set_camera(&Camera2D {
        target: vec2(centre.x, centre.y),
        zoom: vec2(scale / screen_width(), scale / screen_height()),
        ..Camera2D::default()
    });
}

/// Hides what is beyond the walls, in a window of another shape.
fn mask_margins() {
    const FAR: f32 = 10_000.0;
    draw_rectangle(-FAR, ARENA.y, 2.0 * FAR, FAR, BLACK);
    draw_rectangle(-FAR, -ARENA.y - FAR, 2.0 * FAR, FAR, BLACK);
    draw_rectangle(ARENA.x, -FAR, FAR, 2.0 * FAR, BLACK);
    draw_rectangle(-ARENA.x - FAR, -FAR, FAR, 2.0 * FAR, BLACK);
}

fn shake(world: &World) -> game::Vec2 {
    world.effects.iter().fold(game::Vec2::ZERO, |sum, effect| match effect.look {
        Look::Quake { strength } => {
            sum + game::Vec2::polar(70.0 * effect.age, strength * (1.0 - effect.age).powi(2))
        }
        _ => sum,
    })
}
