//! Completion and abandonment.

use std::sync::Arc;
use std::sync::mpsc::channel;

use loom::sync::atomic::{AtomicBool, Ordering::Relaxed};
use sinew::wait::{first, frames};
use sinew::{Either, Error, Task};

use crate::model::{Drops, Game, check, outcomes, thread};

#[test]
fn a_completion_is_delivered_before_during_or_after_the_start_of_the_wait() {
    let frames = outcomes(|| {
        let (mut game, (task, completer)) = (Game::new(), Task::pending());
        let waiter = game.spawn(|cx| (cx.wait_for(task), cx.frame()));
        game.race([thread(|| completer.complete(7))]);
        let (value, frame) = waiter.take().expect("it was woken").unwrap();
        assert_eq!(value, Ok(7));
        frame
    });
    assert_eq!(frames, [1, 2]);
}

#[test]
fn a_dropped_completer_always_reaches_the_waiter() {
    check(|| {
        let (mut game, (task, completer)) = (Game::new(), Task::<()>::pending());
        let waiter = game.spawn(|cx| cx.wait_for(task));
        game.race([thread(|| drop(completer))]);
        assert_eq!(waiter.take(), Some(Ok(Err(Error::Abandoned))));
    });
}

#[test]
fn two_threads_wake_their_own_waiters() {
    let orders = outcomes(|| {
        let mut game = Game::new();
        let threads = [1, 2].map(|number| {
            let (task, completer) = Task::pending();
            game.spawn(|cx| cx.wait_for(task).map(|number| cx.world().push(number)));
            game.step();
            move || completer.complete(number)
        });
        game.race(threads.map(thread));
        game.log
    });
    assert_eq!(orders, [[1, 2], [2, 1]]);
}

#[test]
fn a_value_that_races_with_a_cancel_is_dropped_once() {
    check(|| {
        let (mut game, drops, (task, completer)) = (Game::new(), Drops::default(), Task::pending());
        let waiter = game.spawn(|cx| cx.wait_for(task).is_ok());
        game.step();
        let value = drops.probe();
        let worker = thread(|| completer.complete(value));
        waiter.cancel();
        game.race([worker]);
        assert_eq!((waiter.take(), drops.count()), (Some(Err(Error::Cancelled)), 1));
    });
}

#[test]
fn a_completion_that_races_with_a_lost_wait_is_delivered_once() {
    let winners = outcomes(|| {
        let (mut game, (task, completer)) = (Game::new(), Task::pending());
        let waiter = game.spawn(move |cx| match cx.wait_for(first(&task, frames(1))) {
            Either::Left(value) => (value, "first wait"),
            Either::Right(()) => (cx.wait_for(&task), "second wait"),
        });
        game.step();
        game.race([thread(|| completer.complete(7))]);
        let (value, winner) = waiter.take().expect("it was woken").unwrap();
        assert_eq!(value, Ok(7));
        winner
    });
    assert_eq!(winners, ["first wait", "second wait"]);
}

#[test]
fn a_job_that_sees_its_abandonment_sees_what_came_before_it() {
    let sightings = outcomes(|| {
        let ((task, job), left) = (Task::<()>::pending(), Arc::new(AtomicBool::new(false)));
        let leaving = left.clone();
        let owner = thread(move || {
            leaving.store(true, Relaxed);
            drop(task);
        });
        let sighting = job.is_abandoned().then(|| left.load(Relaxed));
        owner.join().unwrap();
        sighting
    });
    assert_eq!(sightings, [None, Some(true)]);
}

#[test]
fn progress_is_one_as_soon_as_the_task_is_finished() {
    let readings = outcomes(|| {
        let (task, completer) = Task::pending();
        let worker = thread(|| completer.complete(()));
        let reading = task.is_finished().then(|| task.progress() == 1.0);
        worker.join().unwrap();
        reading
    });
    assert_eq!(readings, [None, Some(true)]);
}

#[test]
fn a_background_job_delivers_from_an_engines_thread() {
    check(|| {
        let (mut game, (started, workers)) = (Game::new(), channel());
        game.set_workers(move |job| started.send(thread(job)).unwrap());
        let waiter = game.spawn(|cx| cx.wait_for(cx.background(|| 7)));
        game.step();
        game.race([workers.try_recv().unwrap()]);
        assert_eq!(waiter.take(), Some(Ok(Ok(7))));
    });
}

#[test]
fn an_error_that_races_with_the_drop_of_its_task_is_reported_once() {
    check(|| {
        let (mut game, (started, workers)) = (Game::new(), channel());
        let (tell, told) = channel();
        game.on_error(move |failure| tell.send(failure.error().clone()).unwrap());
        game.set_workers(move |job| started.send(thread(job)).unwrap());
        game.spawn(|cx| drop(cx.try_background::<()>(|_| Err(Error::TimedOut.into()))));
        game.step();
        game.race([workers.try_recv().unwrap()]);
        game.shut_down();
        assert_eq!(told.try_iter().collect::<Vec<_>>(), [Error::TimedOut]);
    });
}
