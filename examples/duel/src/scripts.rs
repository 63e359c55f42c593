//! Everything that takes time, as plain functions. Nothing here knows of rollback.

use std::ops::ControlFlow::{Break, Continue};

use serde::{Deserialize, Serialize};
use sinew::save::Script;
use sinew::{Either, Scheduler};

use crate::game::{Cue, Game, Player};
use crate::moves::Attack;

pub fn register(scheduler: &Scheduler<Game>) {
    scheduler.register_script("referee", referee);
    scheduler.register_script("fighter", fighter);
    scheduler.register_script("combo counter", combo_counter);
    scheduler.register_script("hit-stop", hit_stop);
}

fn referee(s: &mut Script<Game>, (): ()) {
    s.start_script("hit-stop", ());
    s.repeat("rounds", (), |s, ()| if round(s) { Break(()) } else { Continue(()) });
    s.act("the end", |game| game.state.is_over = true);
}

/// Says whether it decided the match.
fn round(s: &mut Script<Game>) -> bool {
    s.act("places", Game::begin_round);
    s.wait_seconds(1.0);
    for player in 0..2 {
        s.start_script_with(|game| (&game.fight).into(), "fighter", player);
        s.start_script_with(|game| (&game.fight).into(), "combo counter", player);
    }
    _ = s.timeout("clock", 60.0, |s| s.wait_until("knock-out", Game::is_anyone_down));
    s.act("verdict", Game::end_round)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Stance {
    Neutral,
    Attacking(Attack),
    Reeling { frames: u32 },
}

/// A hit cuts short whatever the fighter is doing.
fn fighter(s: &mut Script<Game>, me: Player) {
    let hits = s.inbox("hits", |game| &game.struck[me]);
    s.machine("stance", Stance::Neutral, |s, stance| {
        let carry_on = |s: &mut Script<Game>| match stance {
            Stance::Neutral => walk(s, me),
            Stance::Attacking(kind) => attack(s, me, kind),
            Stance::Reeling { frames } => reel(s, me, frames),
        };
        match s.race("exchange", |s| s.receive("struck", &hits), carry_on) {
            Either::Left(hit) => Stance::Reeling { frames: hit.stun },
            Either::Right(next) => next,
        }
    });
}

fn walk(s: &mut Script<Game>, me: Player) -> Stance {
    s.each_frame("walk", |game, _| {
        game.walk(me);
        game.attack_pressed(me).map(Stance::Attacking)
    })
}

fn attack(s: &mut Script<Game>, me: Player, kind: Attack) -> Stance {
    let data = kind.data();
    s.wait_frames(data.start_up);
    let has_hit = s.act("strike", |game| game.strike(me, kind));

    let cancel = |s: &mut Script<Game>| {
        s.each_frame("cancel", |game, _| {
            let next = game.attack_pressed(me).filter(|&next| has_hit && next > kind)?;
            game.state.cues.push(Cue::Cancel);
            Some(next)
        })
    };
    match s.race("recovery", cancel, |s| s.wait_frames(data.recovery)) {
        Either::Left(next) => Stance::Attacking(next),
        Either::Right(()) => Stance::Neutral,
    }
}

fn reel(s: &mut Script<Game>, me: Player, frames: u32) -> Stance {
    s.wait_frames(frames);
    s.act("recover", |game| game.state.fighters[me].is_reeling = false);
    Stance::Neutral
}

/// A combo is the hits that land before their victim has recovered.
fn combo_counter(s: &mut Script<Game>, victim: Player) {
    let struck = s.inbox("struck", |game| &game.struck[victim]);
    s.forever("combos", |s| {
        s.receive("opener", &struck);
        let hits = s.repeat("follow-ups", 1, |s, hits: u32| {
            let recovery = |s: &mut Script<Game>| {
                s.wait_until("recovered", |game| !game.state.fighters[victim].is_reeling);
            };
            match s.race("link", |s| s.receive("hit", &struck), recovery) {
                Either::Left(_) => Continue(hits + 1),
                Either::Right(()) => Break(hits),
            }
        });
        if hits > 1 {
            s.act("announce", |game| game.state.cues.push(Cue::Combo { by: 1 - victim, hits }));
        }
    });
}

fn hit_stop(s: &mut Script<Game>, (): ()) {
    s.forever("stops", |s| {
        let hit = s.wait_for_event("hit", |game| &game.hit_landed);
        s.with_pause(|game| &game.fight, |s| s.wait_frames(hit.stop));
    });
}
