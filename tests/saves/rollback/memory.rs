//! Memory stays flat, however long the game goes on.

use std::collections::VecDeque;

use sinew::Reaction;
use sinew::save::Script;

use super::WINDOW;
use crate::game::{Game, Spark, World};
use crate::held;

fn fighter(s: &mut Script<World>, (): ()) {
    let attack = |s: &mut Script<World>| {
        s.act("room", |world| world.room = world.groups[0].child("room"));
        s.start_script_with(|world| (&world.room).into(), "shot", ());
        s.act("spark", |world| world.sparks.add(Spark { id: 0, life: 3 }));
        s.step("fuse", |cx| cx.spawn_after_rewindable("fuse", 0.2, |it| it.events[0].fire(0)));
        s.wait_frames(3);
    };
    let reel = |s: &mut Script<World>, _| {
        s.with_pause(|world| &world.groups[1], |s| s.next_frame());
        Reaction::Resume
    };
    s.forever("rounds", |s| _ = s.interruptible("hit", |world| &world.events[0], attack, reel));
}

/// `SINEW_FRAMES=1000000` plays longer.
fn assert_flat(mut frame: impl FnMut(&mut Game)) {
    let mut game = Game::with_rollback();
    game.scheduler.register_script("fighter", fighter);
    game.scheduler.register_script("shot", |s, ()| s.wait_frames(2));
    game.scheduler.start_script("fighter", ()).unwrap();
    game.snapshot();
    let mut most_held = |frames| {
        let held = |_| {
            frame(&mut game);
            game.world.log.clear();
            held::bytes().cast_signed()
        };
        (0..frames).map(held).max().unwrap()
    };
    let early = most_held(700);
    let late = most_held(std::env::var("SINEW_FRAMES").map_or(3000, |it| it.parse().unwrap()));
    // Numbers in names and records gain digits.
    assert!(late - early < 2000, "it grew by {} bytes", late - early);
}

#[test]
fn heavy_with_a_rollback_in_every_third_frame() {
    let mut snapshots = VecDeque::new();
    assert_flat(|game| {
        if game.world.frame % 3 == 0 && snapshots.len() == WINDOW {
            snapshots.truncate(WINDOW - 1);
            game.go_back(&snapshots.pop_back().unwrap());
            for _ in 0..2 {
                snapshots.push_back(game.snapshot());
                game.tick(0.1);
            }
        }
        snapshots.push_back(game.snapshot());
        snapshots.drain(..snapshots.len().saturating_sub(WINDOW));
        game.tick(0.1);
    });
}

#[test]
fn heavy_with_no_more_checkpoints() {
    assert_flat(|game| game.tick(0.1));
}

#[test]
fn heavy_with_checkpoints_and_no_ticks() {
    assert_flat(|game| _ = game.snapshot());
}
