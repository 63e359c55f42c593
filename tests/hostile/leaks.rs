//! `mem::forget` of anything may leak, and does nothing worse.
//!
//! These tests leak on purpose, so a leak checker must pass over them.

use std::mem::forget;
use std::sync::mpsc::channel;
use std::thread;

use sinew::{Emitter, Error, Generator, Scheduler, Task, stacks};

use crate::props::{Log, sleep_holding, yield_holding};
use crate::rig::{OnDrop, Rig};

#[test]
fn a_forgotten_defer_skips_its_cleanup_alone() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let cx = &mut cx.defer(|world| world.say("kept"));
        forget(cx.defer(|world| world.say("forgotten")));
        cx.next_frame();
    });
    rig.run_out();
    assert_eq!(rig.log(), "kept");
}

#[test]
fn forgotten_arms_never_start() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let name = String::from("arm");
        forget(cx.arm(|cx| cx.world().say(&name)));
        drop(name);
        cx.wait_frames(2);
    });
    rig.run_out();
    assert_eq!(rig.log(), "");
}

#[test]
fn a_fiber_runs_on_when_all_that_refers_to_it_is_forgotten() {
    let mut rig = Rig::new();
    rig.expect_to_be_outlived();
    let group = rig.root().child("guarded").cancel_on_drop();
    let fiber = rig.spawn_with(&group, |cx| cx.wait_frames(2));
    let watch = fiber.watch();
    forget((fiber.watch(), rig.snapshot(), rig.spawner(), fiber.cancel_on_drop(), group));
    forget(rig.spawn(|cx| cx.next_frame()));
    let waiter = rig.spawn(move |cx| (cx.wait_for(watch), cx.frame()));
    rig.run_out();
    assert_eq!(waiter.take(), Some(Ok((Ok(()), 3))));
}

#[test]
fn a_forgotten_pause_does_not_hold_up_shutdown() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.defer(|world| world.say("cleanup")).next_frame());
    rig.step();
    forget(rig.root().pause());
    rig.steps(3);
    assert_eq!(rig.log(), "");
    rig.shut_down();
    assert_eq!(rig.log(), "cleanup");
}

#[test]
fn a_wait_on_a_forgotten_completer_can_time_out() {
    let mut rig = Rig::new();
    let (task, completer) = Task::<u8>::pending();
    forget(completer);
    let fiber = rig.spawn(|cx| cx.timeout(0.0, |cx| cx.wait_for(task)));
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(Err(Error::TimedOut))));
}

#[test]
fn a_forgotten_task_or_subscription_still_takes_values() {
    let (rig, emitter) = (Rig::new(), Emitter::<u8>::new());
    let (task, completer) = Task::pending();
    forget((task, emitter.subscribe()));
    completer.complete(rig.drop_probe());
    emitter.fire(1);
    assert_eq!((rig.drops(), emitter.has_listeners()), (0, true));
}

#[test]
fn the_fibers_of_a_forgotten_scheduler_never_run_again() {
    let (mut scheduler, emitter, log) = (Scheduler::<()>::new(), Emitter::new(), Log::default());
    let (heard, local, spawner) = (emitter.clone(), log.on_drop("dropped"), scheduler.spawner());
    let fiber =
        scheduler.spawn(move |cx| cx.race(|cx| cx.wait_for(&heard), |cx| sleep_holding(cx, local)));
    scheduler.tick(&mut (), 0.0);
    forget(scheduler);
    emitter.fire(());
    fiber.cancel();
    spawner.spawn(|_| unreachable!("nothing ticks it"));
    Scheduler::new().tick(&mut (), 0.0);
    assert_eq!((fiber.take(), log.take().as_str()), (None, ""));
}

#[test]
fn a_forgotten_scoped_generator_is_unwound_with_its_scope() {
    let (log, name) = (Log::default(), String::from("borrowed"));
    Generator::scoped(
        |y| yield_holding(y, OnDrop(|| log.say(&name))),
        |mut items| {
            items.next();
            #[allow(clippy::forget_non_drop, reason = "the test is that nothing rests on a drop")]
            forget(items);
        },
    );
    assert_eq!(log.take(), "borrowed");
}

/// A scoped thread outlives the call that owns it if that call's stack is leaked.
#[test]
fn a_forgotten_stack_is_neither_reused_nor_unmapped() {
    let ((go, wait), (answer, answers)) = (channel(), channel());
    let owner = thread::spawn(|| {
        let mut lender = Generator::new(|y| {
            let local = [7_u8; 512];
            let borrowed = std::hint::black_box(&local);
            thread::scope(|scope| {
                scope.spawn(move || wait.iter().for_each(|()| answer.send(*borrowed).unwrap()));
                y.yield_(());
            });
        });
        lender.next();
        forget(lender);
        Generator::new(|y| y.yield_(std::hint::black_box([0_u8; 8192]))).next();
        stacks::trim();
    });
    owner.join().unwrap();
    go.send(()).unwrap();
    assert_eq!(answers.recv(), Ok([7; 512]));
}
