//! Shutting a scheduler down, and dropping it.

use std::cell::Cell;
use std::rc::Rc;

use sinew::{Cx, Emitter, Error, Phase, Scheduler, Task};

use crate::rig::{OnDrop, Rig, World, note};

#[test]
fn shutdown_unwinds_every_kind_of_wait_with_the_world() {
    let waits: [fn(&mut Cx<World>); 6] = [
        |cx| cx.next_frame(),
        |cx| cx.wait_seconds(f64::INFINITY),
        |cx| cx.wait_realtime(9.0),
        |cx| cx.wait_until(|_| false),
        |cx| cx.wait_phase(Phase::Fixed),
        |cx| cx.wait_for(&Emitter::new()),
    ];
    let mut rig = Rig::new();
    let fibers = waits.map(|wait| rig.spawn(move |cx| wait(&mut cx.defer(|w| w.count += 1))));
    rig.step();
    rig.shut_down();
    assert_eq!((rig.world.count, rig.len()), (6, 0));
    assert!(fibers.iter().all(|fiber| fiber.take() == Some(Err(Error::Cancelled))));
}

#[test]
fn shutdown_starts_no_fiber() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let spawner = cx.spawner();
        cx.defer(|_| spawner.spawn(|cx| note(cx, "from cleanup"))).next_frame();
    });
    rig.step();
    rig.spawn(|cx| note(cx, "new"));
    let spawner = rig.spawner();
    std::thread::spawn(move || spawner.spawn(|cx| note(cx, "posted"))).join().unwrap();
    rig.shut_down();
    rig.step();
    assert_eq!(rig.log(), "");
}

#[test]
fn a_waiter_does_not_resume_when_shutdown_ends_what_it_waits_for() {
    let mut rig = Rig::new();
    let sleeper = rig.spawn(|cx| cx.wait_frames(9));
    rig.spawn(|cx| cx.wait_for(sleeper).map_err(|_| note(cx, "resumed")));
    rig.step();
    rig.shut_down();
    assert_eq!(rig.log(), "");
}

#[test]
fn shutdown_reports_a_panic_in_cleanup() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.defer(|_| panic!("gone")).next_frame());
    rig.step();
    rig.shut_down();
    assert_eq!(rig.failures().len(), 1);
}

#[test]
fn a_scheduler_works_again_after_shutdown() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.next_frame());
    rig.step();
    rig.shut_down();
    rig.spawn(|cx| {
        cx.wait_frames(2);
        note(cx, "again");
    });
    rig.run_out();
    assert_eq!(rig.log(), "again@4");
}

#[test]
fn dropping_the_scheduler_runs_destructors_and_skips_deferred_cleanup() {
    let (mut scheduler, ran) = (Scheduler::new(), Rc::new(Cell::new((false, false))));
    let seen = ran.clone();
    scheduler.spawn(move |cx| {
        let _local = OnDrop(|| seen.update(|(_, deferred)| (true, deferred)));
        cx.defer(|()| seen.update(|(dropped, _)| (dropped, true))).next_frame();
    });
    scheduler.tick(&mut (), 0.0);
    drop(scheduler);
    assert_eq!((ran.get(), Rc::strong_count(&ran)), ((true, false), 1));
}

#[test]
fn handles_outlive_the_scheduler() {
    let mut scheduler = Scheduler::new();
    let (done, asleep) = (scheduler.spawn(|_| 7), scheduler.spawn(|cx| cx.next_frame()));
    scheduler.tick(&mut (), 0.0);
    drop(scheduler);
    asleep.cancel();
    assert_eq!((done.take(), asleep.take()), (Some(Ok(7)), Some(Err(Error::Cancelled))));
}

#[test]
fn a_spawner_drops_its_closures_once_the_scheduler_is_gone() {
    let scheduler = Scheduler::<()>::new();
    let spawner = scheduler.spawner();
    let (task, completer) = Task::pending();
    drop(scheduler);
    spawner.spawn(|_| completer.complete(()));
    assert_eq!(task.take(), Some(Err(Error::Abandoned)));
}
