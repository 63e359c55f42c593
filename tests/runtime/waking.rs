//! What a wake-up does, and when it is taken in.

use std::thread;

use sinew::{Emitter, Phase, Task};

use crate::rig::{Rig, note};

#[test]
fn firing_completing_and_cancelling_only_queue() {
    let (mut rig, bell, (task, completer)) = (Rig::new(), Emitter::new(), Task::pending());
    let heard = bell.clone();
    rig.spawn(|cx| cx.defer(|world| world.say("fired")).wait_for(heard));
    rig.spawn(|cx| cx.defer(|world| world.say("completed")).wait_for(task));
    let victim = rig.spawn(|cx| cx.defer(|world| world.say("cancelled")).wait_frames(9));
    rig.spawn(move |cx| {
        victim.cancel();
        bell.fire(());
        completer.complete(());
        cx.world().say("caller");
    });
    rig.step();
    assert_eq!(rig.log(), "caller cancelled fired completed");
}

#[test]
fn a_chain_of_wake_ups_runs_in_one_frame() {
    let mut rig = Rig::new();
    let mut last = rig.spawn(|cx| {
        cx.next_frame();
        0
    });
    for _ in 0..100 {
        last = rig.spawn(|cx| cx.wait_for(last).unwrap() + 1);
    }
    rig.steps(2);
    assert_eq!(last.take(), Some(Ok(100)));
}

#[test]
fn waiting_for_a_task_that_has_finished_returns_at_once() {
    let (mut rig, (task, completer)) = (Rig::new(), Task::pending());
    completer.complete("ready");
    rig.spawn(|cx| cx.wait_for(task).map(|word| note(cx, word)));
    rig.spawn(|cx| note(cx, "next"));
    rig.step();
    assert_eq!(rig.log(), "ready@1 next@1");
}

#[test]
fn what_another_thread_does_is_taken_in_in_order() {
    let (mut rig, bell, (task, completer)) = (Rig::new(), Emitter::new(), Task::pending());
    let (heard, spawner) = (bell.clone(), rig.spawner());
    rig.spawn(|cx| cx.defer(|world| world.say("fired")).wait_for(heard));
    rig.spawn(|cx| cx.defer(|world| world.say("completed")).wait_for(task));
    rig.step();
    let other = thread::spawn(move || {
        completer.complete(());
        spawner.spawn(|cx| cx.world().say("spawned"));
        bell.fire(());
    });
    other.join().unwrap();
    rig.spawn(|cx| cx.world().say("local"));
    rig.step();
    assert_eq!(rig.log(), "completed spawned fired local");
}

#[test]
fn what_another_thread_does_during_a_phase_waits_for_the_next() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let spawner = cx.spawner();
        let other = thread::spawn(move || {
            spawner.spawn(|cx| note(cx, "update"));
            spawner.spawn_with(Phase::Late, |cx| note(cx, "late"));
        });
        other.join().unwrap();
    });
    rig.steps(2);
    assert_eq!(rig.log(), "late@1 update@2");
}

#[test]
fn an_abandoned_wait_is_withdrawn() {
    let (mut rig, bell) = (Rig::new(), Emitter::<()>::new());
    let heard = bell.clone();
    let waiters = [rig.spawn(|cx| cx.wait_for(heard)), rig.spawn(|cx| cx.wait_seconds(9.0))];
    rig.step();
    assert_eq!((bell.has_listeners(), rig.stats().timers()), (true, 1));
    waiters.iter().for_each(|waiter| waiter.cancel());
    rig.step();
    assert_eq!((bell.has_listeners(), rig.stats().timers()), (false, 0));
}
