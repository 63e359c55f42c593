//! Everything that is drawn or that two scripts share.
//!
//! There are no timers, phases or "current attack" fields here: how far a
//! behaviour has got is the line at which its fiber waits.

use std::f32::consts::FRAC_PI_2;

use sinew::{Crowd, Emitter};

use super::geometry::{ARENA, Vec2};
use super::pool::{Id, Pool};
use super::random::Random;

#[derive(Clone, Debug, Default)]
pub struct World {
    pub controls: Controls,
    pub buttons: Buttons,
    pub seed: u64,
    pub random: Random,

    pub ship: Ship,
    pub enemies: Pool<Enemy>,
    pub bullets: Pool<Bullet>,
    /// Those of `bullets` that fly straight. Each game has its own crowd.
    pub straight_bullets: Option<Crowd<Id>>,
    pub shots: Pool<Bullet>,
    pub gems: Pool<Vec2>,
    pub shockwaves: Pool<Shockwave>,
    pub effects: Pool<Effect>,

    /// The wave being fought: 0 until the intro is over.
    pub wave: u32,
    pub tally: Tally,
    /// The scheduler's snapshot, while the inspector is open.
    pub inspector: Option<String>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The pools need no clearing: each thing in them went with its fiber or its screen.
    pub fn reset(&mut self) {
        (self.ship, self.wave, self.tally) = Default::default();
        self.random = Random(self.seed);
    }

    pub fn nearest_enemy(&self) -> Option<&Enemy> {
        let distance = |enemy: &Enemy| enemy.at.distance(self.ship.at);
        self.enemies.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

/// What the player is holding. These are not emitters, because a paused fiber
/// keeps its wake-ups, and a key pressed during a pause should do nothing.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    pub steer: Vec2,
    pub slow: bool,
    pub pulse: bool,
}

/// Each fires when its key goes down.
#[derive(Clone, Debug, Default)]
pub struct Buttons {
    pub confirm: Emitter,
    pub pause: Emitter,
    pub quit: Emitter,
    pub inspect: Emitter,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub score: u32,
    pub bullets_fired: u32,
    /// Bullets that have ended their flight, or been cleared.
    pub bullets_spent: u32,
}

#[derive(Clone, Debug)]
pub struct Ship {
    pub at: Vec2,
    pub facing: f32,
    pub visible: bool,
    pub shields: u32,
    pub gems: u32,
    /// From 0 to 1, when the pulse is ready.
    pub charge: f32,
    /// From 0 to 1: how much slow motion is left.
    pub focus: f32,
    /// From 0 to 1: how far slow motion has taken hold.
    pub slowness: f32,
    pub hit: Emitter,
}

impl Ship {
    pub const RADIUS: f32 = 3.0;
    pub const SPEED: f32 = 270.0;
    pub const SHIELDS: u32 = 5;
    pub const PULSE_REACH: f32 = 300.0;

    pub fn barrels(&self) -> u32 {
        (1 + self.gems / 14).min(4)
    }
}

impl Default for Ship {
    /// Switched off, below the arena.
    fn default() -> Self {
        Self {
            at: Vec2::new(0.0, ARENA.y + 60.0),
            facing: -FRAC_PI_2,
            visible: true,
            shields: 0,
            gems: 0,
            charge: 0.0,
            focus: 0.0,
            slowness: 0.0,
            hit: Emitter::new(),
        }
    }
}

/// What one kind of enemy is like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    pub sides: u8,
    pub radius: f32,
    pub hue: Hue,
    pub health: u32,
    pub gems: u32,
}

impl Kind {
    pub const DRONE: Self = Self { sides: 4, radius: 14.0, hue: Hue::Pink, health: 2, gems: 1 };
    pub const DART: Self = Self { sides: 3, radius: 17.0, hue: Hue::Amber, health: 7, gems: 1 };
    pub const GUNNER: Self = Self { sides: 5, radius: 21.0, hue: Hue::Red, health: 14, gems: 2 };
    pub const MILL: Self = Self { sides: 6, radius: 28.0, hue: Hue::Violet, health: 55, gems: 4 };
    pub const BOSS: Self = Self { sides: 8, radius: 54.0, hue: Hue::Red, health: 1800, gems: 0 };
}

#[derive(Clone, Debug)]
pub struct Enemy {
    pub kind: Kind,
    pub at: Vec2,
    pub facing: f32,
    pub health: u32,
    pub stunned: bool,
    pub stun: Emitter,
}

impl Enemy {
    pub fn new(kind: Kind, at: Vec2) -> Self {
        Self { kind, at, facing: 0.0, health: kind.health, stunned: false, stun: Emitter::new() }
    }

    pub fn is_within(&self, range: f32, of: Vec2) -> bool {
        self.at.distance(of) < self.kind.radius + range
    }

    /// From 1 down to 0.
    pub fn vigour(&self) -> f32 {
        self.health as f32 / self.kind.health as f32
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bullet {
    pub at: Vec2,
    pub velocity: Vec2,
    pub hue: Hue,
}

impl Bullet {
    pub const RADIUS: f32 = 4.0;

    pub fn new(at: Vec2, angle: f32, speed: f32, hue: Hue) -> Self {
        Self { at, velocity: Vec2::polar(angle, speed), hue }
    }
}

/// A growing circle that destroys the bullets inside it.
#[derive(Clone, Copy, Debug)]
pub struct Shockwave {
    pub at: Vec2,
    pub radius: f32,
    pub reach: f32,
}

/// Something to see, which changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub look: Look,
    /// From 0 to 1.
    pub age: f32,
}

#[derive(Clone, Copy, Debug)]
pub enum Look {
    Burst { at: Vec2, size: f32, hue: Hue },
    Warp { at: Vec2, kind: Kind },
    Sightline { from: Vec2, to: Vec2 },
    Quake { strength: f32 },
    Banner(&'static str),
    Speech(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hue {
    Cyan,
    Green,
    Amber,
    Red,
    Pink,
    Violet,
}
