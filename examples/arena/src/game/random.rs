//! Seeded random numbers, from a linear congruential generator.

use std::f32::consts::TAU;

use super::geometry::{ARENA, Vec2};

#[derive(Clone, Debug, Default)]
pub struct Random(pub u64);

impl Random {
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(0x9e37_79b9_7f4a_7c15);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub fn angle(&mut self) -> f32 {
        self.between(0.0, TAU)
    }

    /// A point that is at least `margin` inside the walls.
    pub fn place(&mut self, margin: f32) -> Vec2 {
        let (x, y) = (ARENA.x - margin, ARENA.y - margin);
        Vec2::new(self.between(-x, x), self.between(-y, y))
    }
}
