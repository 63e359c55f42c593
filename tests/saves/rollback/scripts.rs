//! What a restore does to scripts and clocks.

use std::cell::Cell;
use std::rc::Rc;

use sinew::{Reaction, Scheduler};

use super::{WINDOW, either_way};
use crate::game::{Game, Quest, say, wait};

#[test]
fn the_clocks_and_the_ids_go_back() {
    let mut game = Game::starting(&[|s| s.wait_seconds(9.0)]);
    game.tick(0.03);
    let before = game.snapshot();
    let readings = |it: &Scheduler<_>| (it.frame(), it.time(), it.step_fraction(), it.len());
    let expected = readings(&game.scheduler);
    let guessed = game.scheduler.start_script("quest 0", ()).unwrap();
    game.tick(0.007);
    game.go_back(&before);
    assert_eq!(readings(&game.scheduler), expected);
    assert!(game.scheduler.script(guessed).is_none());
    assert_eq!(game.scheduler.start_script("quest 0", ()), Ok(guessed));
}

#[test]
fn no_cleanup_of_a_discarded_future_runs() {
    let shield: Quest = |s| {
        wait(s, "raised");
        s.with_cleanup("drop", |world| world.say("dropped"), |s| s.wait_frames(5));
    };
    let raise = |game: &mut Game| game.world.flags[0] = true;
    let late = |game: &mut Game| game.world.flags[0] = game.world.frame >= 3;
    assert_eq!(either_way(|| Game::starting(&[shield]), 12, late, raise), "dropped@9");
}

#[test]
fn a_script_that_was_cancelled_still_cleans_up_once() {
    let shield: Quest = |s| s.with_cleanup("drop", |world| world.say("dropped"), |s| wait(s, "x"));
    let mut game = Game::starting(&[shield]);
    game.play(1);
    game.scheduler.root().cancel();
    let cancelled = game.snapshot();
    assert_eq!(game.play(2), "dropped@2");
    game.go_back(&cancelled);
    assert_eq!(game.play(2), "dropped@2");
}

#[test]
fn a_guessed_firing_is_forgotten_and_an_unread_one_is_kept() {
    let reader: Quest = |s| {
        let inbox = s.inbox("inbox", |world| &world.events[0]);
        s.wait_frames(6);
        s.forever("reading", |s| {
            let payload = s.receive("next", &inbox);
            say(s, &payload.to_string());
        });
    };
    let host = |game: &mut Game| _ = (game.world.frame == 2).then(|| game.world.events[0].fire(7));
    let guess = |game: &mut Game| game.world.events[0].fire(666);
    assert_eq!(either_way(|| Game::starting(&[reader]), 10, host, guess), "7@7");
}

#[test]
fn a_frozen_body_goes_on_with_the_time_that_it_had_left() {
    let fighter: Quest = |s| {
        let attack = |s: &mut sinew::save::Script<_>| s.wait_seconds(0.5);
        s.interruptible(
            "hit",
            |world| &world.events[0],
            attack,
            |s, _| {
                s.wait_frames(3);
                Reaction::Resume
            },
        );
        say(s, "done");
    };
    let host = |game: &mut Game| _ = (game.world.frame == 2).then(|| game.world.events[0].fire(0));
    let guess = |game: &mut Game| game.world.events[0].fire(0);
    assert_eq!(either_way(|| Game::starting(&[fighter]), 12, host, guess), "done@9");
}

#[test]
fn a_script_keeps_its_emitter_though_the_world_has_moved_it() {
    let listener: Quest = |s| {
        let inbox = s.inbox("inbox", |world| &world.events[0]);
        s.act("swap", |world| world.events.reverse());
        s.wait_frames(2);
        let payload = s.receive("next", &inbox);
        say(s, &payload.to_string());
    };
    let host = |game: &mut Game| {
        if game.world.frame == 4 {
            game.world.events[0].fire(10);
            game.world.events[1].fire(11);
        }
    };
    assert_eq!(either_way(|| Game::starting(&[listener]), 6, host, |_| ()), "11@5");
}

#[test]
fn only_the_scripts_that_have_changed_are_replayed() {
    let starts = Rc::new(Cell::new(0));
    let counter = starts.clone();
    let mut game = Game::with_rollback();
    game.scheduler.register_script("script", move |s, kind: u32| {
        counter.update(|starts| starts + 1);
        let _inbox = s.inbox("inbox", |world| &world.events[0]);
        match kind {
            0 => s.wait_seconds(60.0),
            1 => wait(s, "flag"),
            2 => _ = s.wait_for_event("event", |world| &world.events[1]),
            3 => s.tween(60.0, |_, _| ()),
            _ => s.forever("laps", |s| s.wait_frames(2)),
        }
    });
    (0..5).for_each(|kind| _ = game.scheduler.start_script("script", kind).unwrap());
    game.play(1);
    let before = game.snapshot();
    game.play(4);
    game.go_back(&before);
    assert_eq!(starts.get(), 5 + 1);
}

#[test]
fn a_checkpoint_can_be_restored_again_and_again() {
    let mut game = Game::starting(&[|s| {
        s.wait_frames(3);
        say(s, "end");
    }]);
    let unstarted = game.snapshot();
    for _ in 0..3 {
        assert_eq!(game.play(WINDOW as u32), "end@4");
        game.go_back(&unstarted);
    }
}

#[test]
fn a_game_goes_back_after_a_load_and_after_a_shutdown() {
    let quest: Quest = |s| {
        s.wait_frames(5);
        say(s, "end");
    };
    let mut game = Game::with_rollback();
    game.scheduler.register_script("quest", move |s, ()| quest(s));
    game.load(&Game::playing(quest, 2).save()).unwrap();
    let loaded = game.snapshot();
    game.scheduler.shutdown(&mut game.world);
    game.go_back(&loaded);
    assert_eq!(game.play(5), "end@4");
}

#[test]
fn a_script_that_does_not_replay_is_named() {
    let detour = Rc::new(Cell::new(false));
    let secret = detour.clone();
    let mut game = Game::with_rollback();
    game.scheduler.register_script("sly", move |s, ()| {
        s.section(if secret.get() { "left" } else { "right" }, |s| s.wait_frames(2));
    });
    game.scheduler.start_script("sly", ()).unwrap();
    game.play(1);
    let before = game.scheduler.checkpoint().unwrap();
    game.play(3);
    detour.set(true);
    let error = game.scheduler.restore(&mut game.world, &before).unwrap_err().to_string();
    assert!(error.contains("script `sly` (id 0) did not replay"), "{error}");
    assert_eq!((game.scheduler.frame(), game.scheduler.len()), (1, 0));
    assert_ne!(game.checksum(), before.checksum());
}

#[test]
fn a_script_whose_emitter_is_gone_hears_no_other() {
    let listener: Quest = |s| {
        let beat = |s: &mut sinew::save::Script<_>| s.forever("beat", |s| s.next_frame());
        s.race("race", |s| s.wait_for_event("hit", |world| &world.events[0]), beat);
        say(s, "ouch");
    };
    let mut game = Game::starting(&[listener]);
    game.play(1);
    let old_world = game.snapshot();
    game.world.events[0] = game.world.events[1].clone();
    let before = game.snapshot();
    drop(old_world);
    for _ in 0..2 {
        game.play(2);
        let _unrelated = sinew::Emitter::<u32>::new();
        game.go_back(&before);
        game.world.events[0].fire(1);
        assert_eq!(game.play(1), "");
    }
}

#[test]
fn a_field_that_serde_skips_is_the_same_for_both_players() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Hit(u32, #[serde(skip)] u32);
    let roller: Quest = |s| {
        let roll = s.act("roll", |_| Hit(1, 7));
        s.machine("laps", Hit(2, 7), |s, lap| {
            s.wait_frames(2);
            say(s, &format!("{}{}{}{}", roll.0, roll.1, lap.0, lap.1));
            Hit(3, 7)
        });
    };
    assert_eq!(either_way(|| Game::starting(&[roller]), 5, |_| (), |_| ()), "1020@3 1030@5");
}

#[test]
fn failures_that_are_on_their_way_go_back_too() {
    let mut game = Game::with_rollback();
    let clean = game.snapshot();
    game.scheduler.spawner().start_script("misspelt", ());
    let failing = game.snapshot();
    for _ in 0..2 {
        game.play(1);
        assert!(game.failures().concat().contains("there is no script `misspelt`"));
        game.go_back(&failing);
    }
    game.go_back(&clean);
    game.play(1);
    assert_eq!(game.failures(), [""; 0]);
}
