//! Two players who mash buttons.

use fastrand::Rng;

use crate::game::Player;
use crate::moves::{Attack, Input};

/// What they press depends only on the seed and the frame, so every run has the same true inputs.
#[derive(Clone, Copy)]
pub struct Bots {
    /// Each gives another match.
    pub seed: u64,
}

impl Bots {
    /// What the player holds in that frame.
    pub fn input(self, player: Player, frame: u64) -> Input {
        let press = frame / 6 * 2 + player as u64;
        match Rng::with_seed(self.seed << 32 | press).u32(..20) {
            0..7 => Input::Forward,
            7..10 => Input::Back,
            10..14 => Input::Attack(Attack::Jab),
            14..17 => Input::Attack(Attack::Kick),
            17..19 => Input::Attack(Attack::Fireball),
            _ => Input::Nothing,
        }
    }
}
