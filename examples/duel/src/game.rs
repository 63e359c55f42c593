//! The world. It is `Clone`, and uses only integers, so that every machine computes the same.

use serde::Serialize;
use sinew::{Crowd, Emitter, Group, Scheduler};

use crate::moves::{Attack, Hit, Input};

/// 0 is on the left, and 1 on the right.
pub type Player = usize;

const WALL: i32 = 400;
const CLOSEST: i32 = 50;

/// A clone shares its emitters, its group and its crowd. The scheduler puts those back.
#[derive(Clone)]
pub struct Game {
    pub state: State,
    pub inputs: [Input; 2],
    pub struck: [Emitter<Hit>; 2],
    pub hit_landed: Emitter<Hit>,
    /// All that stands still in a hit-stop.
    pub fight: Group,
    fireballs: Crowd<Fireball>,
}

#[derive(Clone, Default, Serialize)]
pub struct State {
    pub fighters: [Fighter; 2],
    pub wins: [u32; 2],
    pub is_over: bool,
    /// What this frame has to show: where fireballs are, and what has happened.
    pub flames: Vec<i32>,
    pub cues: Vec<Cue>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Fighter {
    pub x: i32,
    pub health: u32,
    pub is_guarding: bool,
    pub is_reeling: bool,
}

/// Something for the players to see or hear, which has no bearing on the game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Cue {
    Blocked,
    Cancel,
    FireballHit,
    Combo { by: Player, hits: u32 },
    RoundWon { by: Player, health: u32 },
}

#[derive(Clone)]
struct Fireball {
    x: i32,
    thrower: Player,
}

fn fly(game: &mut Game, fireball: &mut Fireball, _: f32) -> Option<()> {
    let Fireball { x, thrower } = fireball;
    *x += 8 * facing(*thrower);
    game.state.flames.push(*x);
    let data = Attack::Fireball.data();
    let has_arrived = (game.state.fighters[1 - *thrower].x - *x).abs() <= data.reach;
    if has_arrived && game.hit(1 - *thrower, data.hit) {
        game.state.cues.push(Cue::FireballHit);
    }
    (has_arrived || x.abs() > WALL).then_some(())
}

fn facing(player: Player) -> i32 {
    [1, -1][player]
}

impl Game {
    pub fn new(scheduler: &Scheduler<Self>) -> Self {
        let fight = scheduler.root().child("fight");
        Self {
            state: State::default(),
            inputs: Default::default(),
            struck: Default::default(),
            hit_landed: Emitter::new(),
            fireballs: scheduler.crowd_of(&fight, fly).rewindable(),
            fight,
        }
    }

    pub fn begin_frame(&mut self, inputs: [Input; 2]) {
        self.inputs = inputs;
        self.state.flames.clear();
        self.state.cues.clear();
    }

    pub fn begin_round(&mut self) {
        let fighter =
            |player| Fighter { x: -120 * facing(player), health: 100, ..Fighter::default() };
        self.state.fighters = [0, 1].map(fighter);
    }

    /// Says whether that was the last.
    pub fn end_round(&mut self) -> bool {
        self.fight.cancel_fibers();
        let State { fighters: [left, right], wins, cues, .. } = &mut self.state;
        let by = Player::from(right.health > left.health);
        wins[by] += 1;
        cues.push(Cue::RoundWon { by, health: left.health.max(right.health) });
        wins[by] == 2
    }

    pub fn is_anyone_down(&self) -> bool {
        self.state.fighters.iter().any(|fighter| fighter.health == 0)
    }

    pub fn attack_pressed(&self, me: Player) -> Option<Attack> {
        let Input::Attack(attack) = self.inputs[me] else { return None };
        Some(attack)
    }

    pub fn walk(&mut self, me: Player) {
        let room = self.gap() - CLOSEST;
        let fighter = &mut self.state.fighters[me];
        fighter.is_guarding = self.inputs[me] == Input::Back;
        let stride = match self.inputs[me] {
            Input::Forward => room.clamp(0, 4),
            Input::Back => -3,
            _ => 0,
        };
        fighter.x = (fighter.x + stride * facing(me)).clamp(-WALL, WALL);
    }

    /// Says whether it hit.
    pub fn strike(&mut self, me: Player, attack: Attack) -> bool {
        if attack == Attack::Fireball {
            self.fireballs.add(Fireball { x: self.state.fighters[me].x, thrower: me });
            return false;
        }
        let data = attack.data();
        self.gap() <= data.reach && self.hit(1 - me, data.hit)
    }

    /// Says whether it got through.
    fn hit(&mut self, victim: Player, hit: Hit) -> bool {
        let fighter = &mut self.state.fighters[victim];
        if fighter.is_guarding {
            self.state.cues.push(Cue::Blocked);
            return false;
        }
        fighter.health = fighter.health.saturating_sub(hit.damage);
        fighter.is_reeling = true;
        self.struck[victim].fire(hit);
        self.hit_landed.fire(hit);
        true
    }

    fn gap(&self) -> i32 {
        self.state.fighters[1].x - self.state.fighters[0].x
    }
}
