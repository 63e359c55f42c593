//! Points in the arena. The origin is its centre, y points down, and angles are radians.

use std::f32::consts::TAU;
use std::ops::{Add, AddAssign, Mul, Sub};

/// The arena's bottom right corner.
pub const ARENA: Vec2 = Vec2::new(640.0, 360.0);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec2 {
    pub x: f32,
    pub y: f32,
}

impl Vec2 {
    pub const ZERO: Self = Self::new(0.0, 0.0);

    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub fn polar(angle: f32, length: f32) -> Self {
        Self::new(angle.cos(), angle.sin()) * length
    }

    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn angle(self) -> f32 {
        self.y.atan2(self.x)
    }

    pub fn angle_to(self, other: Self) -> f32 {
        (other - self).angle()
    }

    pub fn distance(self, other: Self) -> f32 {
        (other - self).length()
    }

    pub fn lerp(self, other: Self, t: f32) -> Self {
        self + (other - self) * t
    }

    /// The same direction, at most `limit` long.
    pub fn capped(self, limit: f32) -> Self {
        if self.length() > limit { self * (limit / self.length()) } else { self }
    }

    /// The nearest point that is `margin` inside the walls.
    pub fn confined(self, margin: f32) -> Self {
        let (x, y) = (ARENA.x - margin, ARENA.y - margin);
        Self::new(self.x.clamp(-x, x), self.y.clamp(-y, y))
    }

    pub fn is_outside(self) -> bool {
        self.x.abs() > ARENA.x + 10.0 || self.y.abs() > ARENA.y + 10.0
    }
}

impl Add for Vec2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl AddAssign for Vec2 {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Vec2 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// `count` angles, evenly round a circle from `first`.
pub fn around(count: u32, first: f32) -> impl Iterator<Item = f32> {
    (0..count).map(move |i| first + TAU * i as f32 / count as f32)
}

/// `count` angles, `gap` apart, centred on `middle`.
pub fn fan(count: u32, middle: f32, gap: f32) -> impl Iterator<Item = f32> {
    (0..count).map(move |i| middle + gap * (i as f32 - (count - 1) as f32 / 2.0))
}

/// Eases a tween in and out.
pub fn smooth(t: f32) -> f32 {
    t * t * (3.0 - 2.0 * t)
}
