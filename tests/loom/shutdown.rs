//! Other threads that are still at work when the scheduler stops.

use std::sync::mpsc::channel;

use sinew::{Emitter, Error, Task};

use crate::model::{Drops, Game, check, check_bounded, outcomes, thread};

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

/// Models that ran side by side would share the process's pool.
static POOL: std::sync::Mutex<()> = std::sync::Mutex::new(());

#[test]
fn shutdown_waits_for_a_job_on_the_pool_and_delivers_its_error() {
    let _alone = POOL.lock();
    check(|| {
        let (mut game, (tell, told)) = (Game::new(), channel());
        game.on_error(move |failure| tell.send(failure.error().clone()).unwrap());
        game.spawn(|cx| drop(cx.try_background::<()>(|_| Err(Error::TimedOut.into()))));
        game.step();
        game.shut_down();
        assert_eq!(told.try_iter().collect::<Vec<_>>(), [Error::TimedOut]);
    });
}

/// Loom also fails a model in which a worker never ends.
#[test]
fn a_job_that_waits_for_the_next_does_not_keep_that_from_starting() {
    let _alone = POOL.lock();
    check_bounded(3, || {
        let (mut game, drops) = (Game::new(), Drops::default());
        let probes = [drops.probe(), drops.probe()];
        game.spawn(|cx| {
            let (go_on, gate) = loom::sync::mpsc::channel();
            let [first, second] = probes;
            cx.background(move || gate.recv().map(|()| drop(first)));
            cx.background(move || go_on.send(()).map(|()| drop(second)));
        });
        game.step();
        drop(game);
        assert_eq!(drops.count(), 2);
    });
}
