//! Catching the unwind that stops a body does not undo the stop.

use std::panic::resume_unwind;

use sinew::{Cx, Either, Emitter, Error, Generator};

use crate::child;
use crate::props::{Log, sleep, swallow};
use crate::rig::{Rig, World};

#[test]
fn a_body_that_catches_its_cancellation_and_returns_is_cancelled() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| swallow(|| sleep(cx)).is_some());
    rig.step();
    fiber.cancel();
    rig.step();
    assert_eq!(fiber.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn every_kind_of_wait_throws_again_in_a_cancelled_fiber() {
    let waits: [fn(&mut Cx<World>); 9] = [
        |cx| cx.next_frame(),
        |cx| cx.wait_frames(0),
        |cx| cx.wait_until(|_| true),
        |cx| cx.tween(1.0, |world, _| world.say("stepped")),
        |cx| cx.wait_phase(sinew::Phase::Late),
        |cx| cx.wait_future(async {}),
        |cx| _ = cx.race(|cx| cx.world().say("started"), sleep),
        |cx| _ = cx.timeout(1.0, sleep),
        |cx| _ = cx.catch(sleep),
    ];
    let mut rig = Rig::new();
    rig.spawn(move |cx| {
        swallow(|| cx.exit());
        cx.world().count = waits.iter().filter_map(|wait| swallow(|| wait(cx))).count() as i64;
    });
    rig.step();
    assert_eq!((rig.world.count, rig.log().as_str(), rig.len()), (9, "", 0));
}

#[test]
fn a_cancelled_fiber_can_start_no_branch() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        swallow(|| cx.exit());
        let refusal = cx.branch(sleep).take();
        cx.world().flag = refusal == Some(Err(Error::Cancelled));
    });
    rig.step();
    assert_eq!((rig.world.flag, rig.len()), (true, 0));
}

#[test]
fn a_body_that_catches_its_timeout_still_times_out() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let result = cx.timeout(0.0, |cx| swallow(|| sleep(cx)).is_some());
        cx.next_frame();
        result
    });
    rig.steps(3);
    assert_eq!(fiber.take(), Some(Ok(Err(Error::TimedOut))));
}

#[test]
fn a_body_that_catches_its_cancel_on_is_still_stopped() {
    let (mut rig, stop) = (Rig::new(), Emitter::new());
    let heard = stop.clone();
    let fiber = rig.spawn(move |cx| cx.cancel_on(&heard, |cx| swallow(|| sleep(cx)).is_some()));
    rig.step();
    stop.fire(());
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(None)));
}

#[test]
fn an_arm_that_catches_its_defeat_and_returns_still_loses() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| cx.race(|cx| swallow(|| sleep(cx)).is_some(), |_| 2));
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(Either::Right(2))));
}

#[test]
fn an_arm_that_catches_its_exit_still_ends_its_fiber() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| cx.race(|cx| drop(swallow(|| cx.exit())), sleep));
    rig.step();
    assert_eq!(fiber.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn a_stolen_payload_cancels_the_fiber_that_throws_it() {
    let (mut rig, (sender, receiver)) = (Rig::new(), std::sync::mpsc::channel());
    rig.spawn(move |cx| sender.send(swallow(|| cx.exit()).unwrap()));
    let thief = rig.spawn(move |cx| {
        cx.branch(sleep);
        cx.race(sleep, |cx| cx.timeout(1.0, |_| resume_unwind(receiver.recv().unwrap())).is_ok())
    });
    rig.step();
    assert_eq!((thief.take(), rig.len()), (Some(Err(Error::Cancelled)), 0));
}

#[test]
fn a_generator_that_catches_its_drop_a_few_times_is_unwound() {
    let log = Log::default();
    let local = log.on_drop("dropped");
    let mut stubborn = Generator::new(|y| {
        let _local = local;
        (0..5).for_each(|item| drop(swallow(|| y.yield_(item))));
        y.yield_(5);
        unreachable!("it was dropped");
    });
    assert_eq!(stubborn.next(), Some(0));
    drop(stubborn);
    assert_eq!(log.take(), "dropped");
}

#[test]
fn a_fiber_that_catches_its_cancellation_for_ever_aborts_with_its_name() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("mule", |cx| while swallow(|| sleep(cx)).is_some() {});
        rig.step();
    });
    ending.assert_aborted_saying("fiber `mule`");
    ending.assert_aborted_saying("caught its own cancellation 1000 times");
}

#[test]
fn fresh_timeouts_do_not_reset_the_count_of_catches() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn(|cx| (0..2000).for_each(|_| drop(swallow(|| cx.timeout(1.0, |cx| cx.exit())))));
        rig.step();
    });
    ending.assert_aborted_saying("caught its own cancellation 1000 times");
}

#[test]
fn a_generator_that_catches_its_drop_for_ever_aborts_with_its_name() {
    let ending = child::run_this(|| {
        let mut mule = sinew::Fiber::builder()
            .name("mule")
            .build(|y, ()| while swallow(|| y.yield_(())).is_some() {});
        mule.run(());
    });
    ending.assert_aborted_saying("fiber `mule`");
    ending.assert_aborted_saying("caught its own cancellation 1000 times");
}
