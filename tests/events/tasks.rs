//! Tasks and their completers.

use std::rc::Rc;
use std::thread;

use sinew::wait::{first, frames};
use sinew::{Emitter, Error, Phase, Scheduler, Task};

use crate::fixture::elsewhere;
use crate::rig::{Rig, note};

#[test]
fn the_waiter_gets_the_value_on_the_update_thread_in_its_own_phase() {
    for phase in [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame] {
        let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
        let waiter = rig.spawn_with(phase, move |cx| {
            (cx.wait_for(task), thread::current().id(), cx.phase(), cx.frame())
        });
        rig.step_by(0.02);
        elsewhere(|| completer.complete(7));
        rig.step_by(0.02);
        assert_eq!(waiter.take(), Some(Ok((Ok(7), thread::current().id(), phase, 2))));
    }
}

#[test]
fn a_task_that_ends_before_anyone_waits_returns_at_once() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    elsewhere(|| completer.complete(7));
    rig.waiter("a", task);
    rig.spawn(|cx| note(cx, "bystander"));
    rig.step();
    assert_eq!(rig.log(), "a:Ok(7)@1 bystander@1");
}

#[test]
fn completing_runs_no_fiber_code_and_the_waiter_resumes_in_the_same_run() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    rig.waiter("a", task);
    rig.spawn(move |cx| {
        completer.complete(7);
        note(cx, "completed");
    });
    rig.step();
    assert_eq!(rig.log(), "completed@1 a:Ok(7)@1");
}

#[test]
fn a_pending_task_is_not_polled_even_when_it_reports_progress() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::<()>::pending());
    rig.waiter("a", task);
    rig.step();
    completer.report(0.5);
    rig.step();
    assert_eq!((rig.len(), rig.stats().resumed()), (1, 0));
}

#[test]
fn a_dropped_completer_gives_abandoned() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::<()>::pending());
    rig.waiter("a", task);
    rig.step();
    elsewhere(|| drop(completer));
    rig.step();
    assert_eq!(rig.log(), "a:Err(Abandoned)@2");
}

#[test]
fn a_completer_lost_in_a_cancelled_fiber_gives_abandoned() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    rig.waiter("a", task);
    let supplier = rig.spawn(move |cx| {
        cx.wait_frames(9);
        completer.complete(7);
    });
    rig.step();
    supplier.cancel();
    rig.step();
    assert_eq!(rig.log(), "a:Err(Abandoned)@2");
}

#[test]
fn a_failure_keeps_its_type() {
    let (task, completer) = Task::<()>::pending();
    completer.fail(std::fmt::Error);
    assert!(
        matches!(task.take(), Some(Err(Error::Failed(error))) if error.is::<std::fmt::Error>())
    );
}

#[test]
fn failing_with_one_of_sinews_errors_does_not_wrap_it() {
    let (task, completer) = Task::<()>::pending();
    completer.fail(Error::TimedOut);
    assert_eq!(task.take(), Some(Err(Error::TimedOut)));
}

#[test]
fn an_abandonment_that_is_passed_up_is_reported_once_and_a_handled_one_is_not() {
    let mut rig = Rig::new();
    let abandoned = || Task::<u32>::pending().0;
    rig.try_spawn("careless", move |cx| Ok(cx.wait_for(abandoned())?));
    rig.try_spawn("careful", move |cx| Ok(cx.wait_for(abandoned()).unwrap_or(0)));
    rig.steps(3);
    let [failure] = &rig.failures()[..] else { panic!("one fiber fails") };
    assert_eq!((failure.name(), failure.error()), (Some("careless"), &Error::Abandoned));
}

#[test]
fn the_result_can_be_taken_once_without_a_fiber() {
    let (task, completer) = Task::pending();
    assert_eq!((task.is_finished(), task.take()), (false, None));
    completer.complete(7);
    assert_eq!((task.is_finished(), task.take()), (true, Some(Ok(7))));
    assert_eq!((task.is_finished(), task.take()), (true, None));
    assert_eq!(format!("{task:?}"), "Task { finished: true }");
}

#[test]
fn of_two_waiters_the_older_gets_the_value_and_the_other_is_told() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    let task = Rc::new(task);
    let waiters = [task.clone(), task].map(|task| rig.spawn(move |cx| cx.wait_for(&*task)));
    rig.step();
    completer.complete(7);
    rig.step();
    assert_eq!(waiters.map(|waiter| waiter.take().unwrap().unwrap()), [Ok(7), Err(Error::Taken)]);
}

#[test]
fn a_borrowed_task_outlasts_a_lost_wait_and_still_delivers() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    let waiter = rig.spawn(move |cx| {
        cx.wait_for(first(&task, frames(1)));
        cx.wait_for(&task)
    });
    rig.steps(3);
    assert!(!completer.is_abandoned());
    completer.complete(7);
    rig.step();
    assert_eq!(waiter.take(), Some(Ok(Ok(7))));
}

#[test]
fn an_owned_task_that_loses_is_abandoned() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::<()>::pending());
    rig.waiter("a", first(task, frames(1)));
    rig.step();
    assert!(!completer.is_abandoned());
    rig.step();
    assert!(completer.is_abandoned());
}

#[test]
fn cancelling_the_waiter_abandons_the_task_and_a_late_value_is_dropped() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    let waiter = rig.spawn(move |cx| cx.wait_for(task).is_ok());
    rig.step();
    waiter.cancel();
    rig.step();
    assert!(completer.is_abandoned());
    completer.complete(rig.drop_probe());
    assert_eq!(rig.drops(), 1);
}

#[test]
fn a_value_that_came_for_a_cancelled_waiter_is_dropped_once_unread() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    let waiter = rig.spawn(move |cx| cx.wait_for(task).is_ok());
    rig.step();
    completer.complete(rig.drop_probe());
    waiter.cancel();
    rig.step();
    assert_eq!((waiter.take(), rig.drops()), (Some(Err(Error::Cancelled)), 1));
}

#[test]
fn a_completion_on_its_way_does_not_wake_the_fiber_that_took_the_waiters_place() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    let waiter = rig.waiter("old", task).cancel_on_drop();
    rig.step();
    rig.spawn(move |cx| {
        elsewhere(|| completer.complete(7));
        drop(waiter);
        cx.spawn(|cx| _ = cx.spawn(|cx| cx.wait_for(Emitter::<()>::new())));
    });
    rig.steps(2);
    assert_eq!((rig.len(), rig.stats().resumed(), rig.log()), (1, 0, String::new()));
}

#[test]
fn a_completer_outlives_the_scheduler() {
    let (mut scheduler, (task, completer)) = (Scheduler::<()>::new(), Task::pending());
    let waiter = scheduler.spawn(move |cx| cx.wait_for(task));
    scheduler.tick(&mut (), 0.1);
    drop(scheduler);
    assert!(completer.is_abandoned());
    elsewhere(|| completer.complete(7));
    assert_eq!(waiter.take(), Some(Err(Error::Cancelled)));
}
