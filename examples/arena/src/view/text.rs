//! Words, in macroquad's own font. It has a fixed pitch, and is sharp at multiples of 16.

use macroquad::prelude::*;

pub const BRIGHT: Color = Color::new(0.92, 0.95, 1.0, 1.0);
pub const DIM: Color = Color::new(0.55, 0.6, 0.76, 1.0);
pub const PANEL: Color = Color::new(0.01, 0.01, 0.04, 0.85);

pub fn width(text: &str, size: f32) -> f32 {
    measure_text(text, None, size as u16, 1.0).width
}

pub fn left(text: &str, x: f32, y: f32, size: f32, colour: Color) {
    draw_text(text, x.round(), y, size, colour);
}

pub fn right(text: &str, x: f32, y: f32, size: f32, colour: Color) {
    left(text, x - width(text, size), y, size, colour);
}

pub fn centred(text: &str, y: f32, size: f32, colour: Color) {
    left(text, -width(text, size) / 2.0, y, size, colour);
}
