//! A backtrace enters a fiber's stack with no right to the world. So it must run
//! none of the fiber's code, and must refuse a stack that is in use.

use sinew::{Cx, Error};

use crate::props::{Log, sleep, sleep_holding};
use crate::rig::{OnDrop, Rig, World, note};

/// For each fiber, oldest first, whether it gives a backtrace.
fn probe_all(snapshot: &sinew::Snapshot) -> Vec<bool> {
    snapshot.fibers().map(|fiber| fiber.backtrace().is_some()).collect()
}

#[test]
fn a_probe_does_not_start_a_fiber() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| note(cx, "started"));
    assert!(fiber.backtrace().is_none());
    rig.step();
    assert_eq!(rig.log(), "started@1");
}

#[test]
fn probes_do_not_end_a_wait() {
    let mut rig = Rig::new();
    rig.spawn(|cx| (cx.next_frame(), note(cx, "frame")));
    rig.spawn(|cx| (cx.tween(0.0, |_, _| ()), note(cx, "tween")));
    rig.step();
    (0..3).for_each(|_| assert_eq!(probe_all(&rig.snapshot()), [true, true]));
    rig.step();
    assert_eq!(rig.log(), "frame@2 tween@2");
}

#[test]
fn a_probe_does_not_unwind_a_marked_fiber() {
    let (mut rig, log) = (Rig::new(), Log::default());
    let local = log.on_drop("dropped");
    let fiber = rig.spawn(|cx| sleep_holding(cx, local));
    rig.step();
    fiber.cancel();
    assert_eq!((fiber.backtrace().is_some(), log.take().as_str()), (true, ""));
    rig.step();
    assert_eq!((fiber.take(), log.take().as_str()), (Some(Err(Error::Cancelled)), "dropped"));
}

#[test]
fn an_arm_can_probe_its_parent_only_once_that_has_suspended() {
    let mut rig = Rig::new();
    let arm = |cx: &mut Cx<World>| {
        let at_start = probe_all(&cx.snapshot());
        cx.next_frame();
        [at_start, probe_all(&cx.snapshot())]
    };
    let fiber = rig.spawn(move |cx| cx.all(|cx| cx.wait_frames(2), arm).1);
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok([vec![false, true, false], vec![true, true, false]])));
}

#[test]
fn a_step_cannot_probe_its_own_fiber() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let snapshot = cx.snapshot();
        cx.tween(1.0, |world, _| world.say(probe_all(&snapshot)[0]));
    });
    rig.steps(2);
    assert_eq!(rig.log(), "false false");
}

#[test]
fn a_destructor_can_probe_a_bystander_during_an_unwind() {
    let mut rig = Rig::new();
    let (bystander, log) = (rig.spawn(|cx| (cx.next_frame(), note(cx, "on"))), Log::default());
    let seen = log.clone();
    rig.spawn(move |cx| {
        let _guard = OnDrop(|| seen.say(bystander.backtrace().is_some()));
        cx.exit()
    });
    rig.run_out();
    assert_eq!((log.take().as_str(), rig.log().as_str()), ("true", "on@2"));
}

#[test]
fn an_old_snapshot_does_not_probe_a_newer_fiber() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.next_frame());
    let snapshot = rig.snapshot();
    rig.run_out();
    rig.spawn(sleep);
    rig.step();
    assert_eq!(probe_all(&snapshot), [false]);
}
