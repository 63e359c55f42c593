//! Crowds and fibers with no stack are cloned.

use std::cell::Cell;
use std::rc::Rc;

use super::either_way;
use crate::game::{Game, Spark, World};

#[test]
fn a_closure_gets_back_what_it_had_captured() {
    let start = || {
        let game = Game::with_rollback();
        let mut calls = 0;
        game.scheduler.spawn_each_frame_rewindable("count", move |world: &mut World, _| {
            calls += 1;
            (calls == 3).then(|| world.say("third"))
        });
        game.scheduler.spawn_tween_rewindable("fade", 0.2, |world, t| world.say(t));
        game.scheduler.spawn_after_rewindable("fuse", 0.4, |world| world.say("bang"));
        game
    };
    let guess =
        |game: &mut Game| game.scheduler.spawn_after_rewindable("dud", 0.3, |it| it.say("dud"));
    assert_eq!(either_way(start, 8, |_| (), guess), "0@1 0.5@2 third@3 1@3 bang@5");
}

#[test]
fn a_crowd_gets_its_members_back() {
    let spark = |game: &mut Game, id, life| game.world.sparks.add(Spark { id, life });
    let host = |game: &mut Game| _ = game.world.frame.is_multiple_of(4).then(|| spark(game, 1, 2));
    let guesses: [&dyn Fn(&mut Game); 3] =
        [&|game| spark(game, 666, 9), &|game| game.world.sparks.clear(), &|game| {
            game.world.groups[1].cancel()
        }];
    for guess in guesses {
        let log = either_way(Game::with_rollback, 8, host, guess);
        assert_eq!(log, "spark 1@1 spark 1@2 spark 1@5 spark 1@6");
    }
}

#[test]
fn a_member_that_was_added_to_a_paused_crowd_is_taken_back() {
    let mut game = Game::with_rollback();
    game.world.sparks.add(Spark { id: 1, life: 1 });
    game.world.toggle_pause(1);
    game.play(2);
    game.snapshot();
    let paused = game.snapshot();
    game.world.sparks.add(Spark { id: 666, life: 1 });
    game.go_back(&paused);
    game.world.toggle_pause(1);
    assert_eq!(game.play(1), "spark 1@3");
}

#[test]
fn a_sleeper_is_cloned_once_and_old_clones_are_dropped() {
    let token = Rc::new(());
    let mut game = Game::with_rollback();
    let held = token.clone();
    game.scheduler.spawn_after_rewindable("fuse", 2.0, move |_| drop(held));
    game.play(1);
    let mut clones = Vec::new();
    for _ in 0..40 {
        game.snapshot();
        clones.push(Rc::strong_count(&token) - 1);
        game.play(1);
    }
    assert_eq!((clones[0], clones[15], clones[39]), (2, 2, 0));
}

#[test]
fn a_clone_that_panics_fails_the_restore_and_spares_the_rest() {
    struct Fragile(Rc<Cell<bool>>);

    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!self.0.get(), "it is broken");
            Self(self.0.clone())
        }
    }

    let is_broken = Rc::new(Cell::new(false));
    let fragile = Fragile(is_broken.clone());
    let mut game = Game::starting(&[|s| s.wait_seconds(9.0)]);
    game.scheduler.spawn_each_frame_rewindable("fragile", move |_, _| (&fragile, None).1);
    let before = game.scheduler.checkpoint().unwrap();
    game.play(1);
    is_broken.set(true);
    let error = game.scheduler.restore(&mut game.world, &before).unwrap_err();
    assert!(error.to_string().contains("it is broken"), "{error}");
    assert_eq!(game.scheduler.len(), 1);
    assert!(game.scheduler.restore(&mut game.world, &before).is_err());
}
