//! A checkpoint outlasts new code.

use super::{NEW, OLD};
use crate::game::{Game, Quest, say};

fn playing_old() -> Game {
    let mut game = Game::with_rollback();
    game.register(OLD);
    game.scheduler.start_script("quest", ()).unwrap();
    game.play(1);
    game
}

#[test]
fn a_restore_replays_the_code_that_a_script_was_in() {
    let mut game = playing_old();
    let before = game.snapshot();
    game.register(NEW);
    assert_eq!(game.play(5), "old@5");
    game.go_back(&before);
    assert_eq!(game.play(5), "old@5");
}

#[test]
fn after_a_restore_to_before_a_reload_the_next_tick_reloads_again() {
    let patched: Quest = |s| {
        s.catch_up("map", |world| world.say("map"));
        NEW(s);
    };
    let mut game = playing_old();
    let before = game.snapshot();
    game.play(1);
    game.patch(patched).unwrap();
    assert_eq!(game.play(4), "map@3 new@5");
    for _ in 0..2 {
        game.go_back(&before);
        assert_eq!(game.checksum(), before.checkpoint.checksum());
        assert_eq!(game.play(1), "map@2");
        let after = game.snapshot();
        assert_eq!(game.play(4), "new@5");
        game.go_back(&after);
        assert_eq!(game.play(4), "new@5");
    }
}

#[test]
fn if_that_reload_is_refused_the_handler_is_told_once_and_the_old_code_goes_on() {
    let mut game = playing_old();
    let before = game.snapshot();
    game.play(5);
    let misfit: Quest = |s| {
        s.act("roll", |_| 6);
        say(s, "hello");
        s.wait_frames(4);
    };
    game.patch(misfit).unwrap();
    game.go_back(&before);
    assert_eq!(game.play(5), "old@5");
    let failures = game.failures();
    assert!(matches!(&failures[..], [only] if only.contains("part `roll`")), "{failures:?}");
}
