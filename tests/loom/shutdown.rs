//! Other threads that are still at work when the scheduler stops.

use sinew::{Emitter, Error, Task};

use crate::model::{Drops, Game, check, outcomes, thread};

#[test]
fn a_completion_that_races_with_the_drop_loses_no_value() {
    check(|| {
        let (mut game, drops, (task, completer)) = (Game::new(), Drops::default(), Task::pending());
        let waiter = game.spawn(|cx| cx.wait_for(task).is_ok());
        game.step();
        let value = drops.probe();
        let worker = thread(|| completer.complete(value));
        drop(game);
        worker.join().unwrap();
        assert_eq!((waiter.take(), drops.count()), (Some(Err(Error::Cancelled)), 1));
    });
}

#[test]
fn a_spawn_that_races_with_the_drop_is_dropped_though_a_spawner_lives_on() {
    check(|| {
        let (game, drops) = (Game::new(), Drops::default());
        let (spawner, probe) = (game.spawner(), drops.probe());
        let other = thread(move || {
            spawner.spawn(move |_| std::mem::forget(probe));
            spawner
        });
        drop(game);
        let _spawner = other.join().unwrap();
        assert_eq!(drops.count(), 1);
    });
}

#[test]
fn a_spawn_that_races_with_shutdown_is_dropped_or_runs_afterwards() {
    let logs = outcomes(|| {
        let (mut game, drops) = (Game::new(), Drops::default());
        let (spawner, probe) = (game.spawner(), drops.probe());
        let other = thread(move || spawner.spawn(move |cx| (drop(probe), cx.world().push(1)).1));
        game.shut_down();
        assert_eq!((game.len(), game.log.len()), (0, 0));
        game.race([other]);
        assert_eq!(drops.count(), 1);
        game.log
    });
    assert_eq!(logs, [vec![], vec![1]]);
}

#[test]
fn a_wake_up_that_races_with_shutdown_does_not_resume_a_fiber_spawned_afterwards() {
    check(|| {
        let (mut game, hit) = (Game::new(), Emitter::new());
        let hit_me = hit.clone();
        game.spawn(move |cx| cx.wait_for(hit_me));
        game.step();
        let other = thread(move || hit.fire(()));
        game.shut_down();
        game.spawn(|cx| cx.wait_for(Emitter::<()>::new()));
        game.race([other]);
        assert_eq!((game.len(), game.stats().resumed()), (1, 0));
    });
}

#[test]
fn a_group_changed_during_the_drop_is_not_kept_alive_by_its_message() {
    check(|| {
        let (game, drops) = (Game::new(), Drops::default());
        let (crew, probe) = (game.root().child("crew"), drops.probe());
        crew.on_error(move |_| _ = &probe);
        game.spawn_with(&crew, |_| ());
        let other = thread(move || crew.cancel());
        drop(game);
        other.join().unwrap();
        assert_eq!(drops.count(), 1);
    });
}
