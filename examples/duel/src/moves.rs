//! What a player can press, and each attack's frame data.

use serde::{Deserialize, Serialize};

/// What a player holds in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Input {
    #[default]
    Nothing,
    Forward,
    /// It also blocks.
    Back,
    Attack(Attack),
}

/// Weakest first. One that hits can be cancelled into any stronger one.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Attack {
    Jab,
    Kick,
    Fireball,
}

pub struct FrameData {
    pub start_up: u32,
    pub recovery: u32,
    pub reach: i32,
    pub hit: Hit,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hit {
    pub damage: u32,
    /// How many frames the whole fight stands still, and then how many the victim reels.
    pub stop: u32,
    pub stun: u32,
}

impl Attack {
    pub fn data(self) -> FrameData {
        let (start_up, recovery, reach, damage, stop, stun) = match self {
            Self::Jab => (4, 9, 70, 4, 5, 14),
            Self::Kick => (9, 18, 100, 9, 8, 22),
            Self::Fireball => (13, 30, 30, 7, 6, 16),
        };
        FrameData { start_up, recovery, reach, hit: Hit { damage, stop, stun } }
    }
}
