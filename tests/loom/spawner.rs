//! Spawns, cancels and pauses from other threads.

use sinew::{Emitter, Error};

use crate::model::{Game, check, outcomes, thread};

#[test]
fn spawns_from_two_threads_each_run_once_in_their_threads_order() {
    let logs = outcomes(|| {
        let mut game = Game::new();
        let spawner = game.spawner();
        let other = thread(move || {
            spawner.spawn(|cx| cx.world().push(1));
            spawner.spawn(|cx| cx.world().push(2));
        });
        game.spawner().spawn(|cx| cx.world().push(9));
        game.race([other]);
        game.log
    });
    assert_eq!(logs, [[1, 2, 9], [1, 9, 2], [9, 1, 2]]);
}

#[test]
fn a_spawn_stays_ahead_of_the_firing_that_followed_it() {
    check(|| {
        let (mut game, hit) = (Game::new(), Emitter::new());
        let (spawner, hit_me) = (game.spawner(), hit.clone());
        game.spawn(move |cx| {
            cx.wait_for(hit_me);
            cx.world().push(2);
        });
        game.step();
        game.race([thread(move || {
            spawner.spawn(|cx| cx.world().push(1));
            hit.fire(());
        })]);
        assert_eq!(game.log, [1, 2]);
    });
}

#[test]
fn a_guard_dropped_as_its_fiber_ends_never_cancels_the_next() {
    let logs = outcomes(|| {
        let mut game = Game::new();
        let guard = game.spawn(|cx| cx.world().push(1)).cancel_on_drop();
        let owner = thread(|| drop(guard));
        game.step();
        game.spawn(|cx| {
            cx.next_frame();
            cx.world().push(2);
        });
        game.race([owner]);
        game.log
    });
    assert_eq!(logs, [vec![1, 2], vec![2]]);
}

#[test]
fn a_group_cancelled_as_it_gets_its_first_fiber_cancels_that_fiber() {
    check(|| {
        let mut game = Game::new();
        let crew = game.root().child("crew");
        let guard = crew.clone().cancel_on_drop();
        let owner = thread(|| drop(guard));
        let fiber = game.spawn_with(&crew, |cx| cx.wait_frames(9));
        game.race([owner]);
        assert_eq!(fiber.take(), Some(Err(Error::Cancelled)));
    });
}

#[test]
fn a_pause_that_ends_as_another_begins_leaves_the_group_paused() {
    check(|| {
        let mut game = Game::new();
        let crew = game.root().child("crew");
        let first = crew.pause();
        let owner = thread(|| drop(first));
        let second = crew.pause();
        let fiber = game.spawn_with(&crew, |_| ());
        game.race([owner]);
        assert!(!fiber.is_finished());
        drop(second);
        game.step();
        assert!(fiber.is_finished());
    });
}

#[test]
fn a_group_whose_last_handle_goes_on_another_thread_is_freed_with_its_fiber() {
    check(|| {
        let mut game = Game::new();
        let (crew, spawner) = (game.root().child("crew"), game.spawner());
        game.race([thread(move || spawner.spawn_with(&crew, |cx| cx.world().push(1)))]);
        assert_eq!((game.stats().groups(), game.log), (0, vec![1]));
    });
}
