//! Pauses, scales and cancels go back.

use std::sync::Arc;

use sinew::{Pause, Scheduler};

use super::either_way;
use crate::game::{Game, Quest, say};

const ERRAND: Quest = |s| {
    s.wait_seconds(0.5);
    say(s, "end");
};

fn errand_in_the_inner_group() -> Game {
    let game = Game::with_rollback();
    game.scheduler.register_script("errand", |s, ()| ERRAND(s));
    game.scheduler.start_script_with(&game.world.groups[1], "errand", ()).unwrap();
    game
}

#[test]
fn whatever_a_guess_does_to_a_group_is_undone() {
    let guesses: [fn(&mut Game); 6] = [
        |game| game.world.groups[0].cancel(),
        |game| game.world.groups[1].cancel_fibers(),
        |game| game.world.groups[0].set_time_scale(0.3),
        |game| game.world.toggle_pause(0),
        |game| game.scheduler.root().set_time_scale(7.0),
        |game| {
            game.world.groups[1].set_unscaled(true);
            game.world.groups[0].set_time_scale(0.0);
        },
    ];
    let host = |game: &mut Game| {
        let [outer, inner] = &game.world.groups;
        assert!(!inner.is_cancelled() && !inner.is_paused());
        assert_eq!([outer.time_scale(), game.scheduler.root().time_scale()], [1.0; 2]);
    };
    for guess in guesses {
        assert_eq!(either_way(errand_in_the_inner_group, 8, host, guess), "end@6");
    }
}

#[test]
fn a_hit_stop_lasts_as_long() {
    let start = || {
        let game = errand_in_the_inner_group();
        game.scheduler.register_script("stop", |s, frames: u32| {
            s.with_pause(|world| &world.groups[0], |s| s.wait_frames(frames));
        });
        game
    };
    let stop = |game: &mut Game, frames| _ = game.scheduler.start_script("stop", frames).unwrap();
    let host = |game: &mut Game| _ = (game.world.frame == 2).then(|| stop(game, 4));
    assert_eq!(either_way(start, 12, host, |game| stop(game, 1)), "end@10");
}

#[test]
fn a_pause_from_a_discarded_future_does_not_count_though_it_is_kept() {
    let mut game = errand_in_the_inner_group();
    let before = game.snapshot();
    let void = game.world.groups[1].pause();
    game.play(2);
    game.go_back(&before);
    assert_eq!(game.play(6), "end@6");
    let pause = game.world.groups[1].pause();
    drop(void);
    assert!(game.world.groups[1].is_paused());
    drop(pause);
    assert!(!game.world.groups[1].is_paused());
}

#[test]
fn a_pause_that_nothing_can_end_is_reported() {
    let mut game = errand_in_the_inner_group();
    let pause = game.world.groups[1].pause();
    let paused = game.snapshot();
    drop(pause);
    game.play(2);
    game.go_back(&paused);
    assert_eq!(game.play(7), "");
    game.snapshot();
    game.play(1);
    let failures = game.failures();
    assert!(failures.len() == 1 && failures[0].contains("`inner` is paused again"), "{failures:?}");

    drop(game.world.groups[1].pause());
    assert_eq!(game.play(6), "end@14");
}

#[test]
fn a_pause_that_copies_of_the_world_share_is_refused() {
    let mut scheduler = Scheduler::<Option<Arc<Pause>>>::with_rollback(8);
    let fight = scheduler.root().child("fight");
    scheduler.register_script("stop", move |s, ()| {
        s.act("pause", |world| *world = Some(fight.pause().into()));
        s.next_frame();
        s.act("resume", |world| *world = None);
    });
    scheduler.start_script("stop", ()).unwrap();
    let mut world = None;
    scheduler.tick(&mut world, 0.1);
    let copy = (world.clone(), scheduler.checkpoint().unwrap());
    scheduler.tick(&mut world, 0.1);
    drop(copy);
    let error = scheduler.checkpoint().unwrap_err().to_string();
    assert!(error.contains("`fight`") && error.contains("with_pause"), "{error}");
}

#[test]
fn a_group_from_a_discarded_future_can_still_be_used() {
    let mut game = errand_in_the_inner_group();
    let before = game.snapshot();
    game.play(5);
    let late = game.scheduler.root().child("late");
    late.set_time_scale(3.0);
    game.go_back(&before);
    assert_eq!(late.time_scale(), 1.0);
    late.set_time_scale(0.5);
    game.scheduler.start_script_with(&late, "errand", ()).unwrap();
    assert_eq!(game.play(11), "end@6 end@11");
}

#[test]
fn a_namesake_in_a_discarded_future_is_no_obstacle() {
    let mut game = errand_in_the_inner_group();
    let before = game.snapshot();
    let mut kept = Vec::new();
    for _ in 0..2 {
        game.go_back(&before);
        game.world.room = game.scheduler.root().child("round 2");
        game.scheduler.start_script_with(&game.world.room, "errand", ()).unwrap();
        kept.push(game.snapshot());
    }
    assert_eq!(game.play(6), "end@6 end@6");
}

#[test]
fn a_pause_stays_on_its_group_though_the_world_has_moved_that() {
    let stop: Quest = |s| {
        s.with_pause(|world| &world.groups[world.places[0] as usize], |s| s.next_frame());
        s.with_pause(
            |world| &world.groups[1],
            |s| {
                s.act("move", |world| (world.places.clear(), world.groups.reverse()));
                s.wait_frames(2);
                s.act("look", |world| world.say(world.groups[1].is_paused()));
            },
        );
        s.act("look again", |world| world.say(world.groups[0].is_paused()));
    };
    let start = || {
        let mut game = Game::starting(&[stop]);
        game.world.places.push(0);
        game
    };
    assert_eq!(either_way(start, 6, |_| (), |_| ()), "false@4 false@4");
}

#[test]
fn a_script_that_would_pause_itself_for_ever_fails() {
    let mut game = Game::with_rollback();
    game.scheduler.register_script("stop", |s, ()| {
        s.with_pause(|world| &world.groups[0], |s| s.next_frame());
    });
    game.scheduler.start_script_with(&game.world.groups[1], "stop", ()).unwrap();
    game.play(1);
    assert!(game.failures()[0].contains("the script is in group `outer`"));
    assert!(!game.world.groups[0].is_paused());
}

#[test]
fn a_script_that_has_joined_a_group_is_in_it_again() {
    let spear: Quest = |s| {
        s.wait_frames(2);
        s.step("join", |cx| cx.join_group(&cx.peek().groups[1].clone()));
        ERRAND(s);
    };
    let start = || {
        let game = Game::starting(&[spear]);
        game.world.groups[1].set_time_scale(0.5);
        game
    };
    assert_eq!(either_way(start, 14, |_| (), |_| ()), "end@13");
}

#[test]
#[should_panic = "call `cancel` where the entity is removed"]
fn a_guard_is_refused() {
    _ = Scheduler::<()>::with_rollback(8).root().child("entity").cancel_on_drop();
}
