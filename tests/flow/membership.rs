//! Joining groups, running blocks in them, and emptying them.

use sinew::wait::empty;
use sinew::{Cx, Error, Group, Scheduler};

use crate::rig::{Rig, World, note};
use crate::script::*;

fn scaled(cx: &Cx<World>, scale: f64) -> Group {
    let group = cx.root().child("scaled");
    group.set_time_scale(scale);
    group
}

#[test]
fn a_fiber_that_joins_a_group_follows_it_and_keeps_its_time() {
    let log = play(|cx| {
        let fast = scaled(cx, 2.0);
        cx.wait_seconds(0.1);
        let before = cx.time();
        cx.join_group(&fast);
        show(cx, (cx.group() == fast, cx.time() == before));
        note_after_seconds(cx, 0.2, "end");
    });
    assert_eq!(log, "(true, true)@7 end@13");
}

#[test]
fn it_outlives_its_old_group_and_its_branches_do_not() {
    let mut rig = Rig::new();
    let thrower = rig.root().child("thrower");
    rig.spawn_with(&thrower, |cx| {
        cx.branch(|cx| hold(cx, "trail"));
        cx.join_group(&cx.root().clone());
        note_after(cx, 5, "lands");
    });
    rig.step();
    thrower.cancel();
    rig.run_out();
    assert_eq!(rig.log(), "~trail lands@6");
}

#[test]
fn a_timeout_goes_with_it() {
    let log = play(|cx| {
        let fast = scaled(cx, 2.0);
        let result = cx.timeout(0.3, |cx| {
            cx.wait_seconds(0.1);
            cx.join_group(&fast);
            forever(cx);
        });
        show(cx, result);
    });
    assert_eq!(log, "Err(TimedOut)@13");
}

#[test]
fn joining_a_paused_group_waits_and_a_cancelled_one_unwinds() {
    let mut rig = Rig::new();
    let [paused, cancelled] = ["paused", "cancelled"].map(|name| rig.root().child(name));
    let pause = paused.pause();
    cancelled.cancel();
    let fiber = rig.spawn(move |cx| {
        cx.join_group(&paused);
        note(cx, "joined");
        cx.join_group(&cancelled);
        note(cx, "never");
    });
    rig.steps(3);
    drop(pause);
    rig.step();
    assert_eq!((rig.log().as_str(), fiber.take()), ("joined@4", Some(Err(Error::Cancelled))));
}

#[test]
fn an_arm_is_told_to_use_a_block() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.all(|cx| cx.join_group(&scaled(cx, 2.0)), |_| ()));
    rig.step();
    assert!(reported(&rig)[0].ends_with("run the block with `Cx::in_group`"));
}

#[test]
fn a_block_runs_on_its_groups_clock_and_may_borrow() {
    let log = play(|cx| {
        let (fast, word) = (scaled(cx, 2.0), String::from("borrowed"));
        let length = cx.in_group(&fast, |cx| {
            cx.wait_seconds(0.2);
            word.len()
        });
        show(cx, length);
        note_after_seconds(cx, 0.1, "outside");
    });
    assert_eq!(log, "Some(8)@7 outside@13");
}

#[test]
fn cancelling_the_group_ends_only_the_block() {
    let log = play(|cx| {
        let group = cx.root().child("spell").cancel_on_drop();
        let inner = Group::clone(&group);
        cx.spawn(move |cx| drop(after(cx, 2, group)));
        for _ in 0..2 {
            let value = cx.in_group(&inner, |cx| hold(cx, "block"));
            show(cx, value);
        }
    });
    assert_eq!(log, "~block None@3 None@3");
}

#[test]
fn a_block_in_a_paused_group_starts_when_the_pause_ends() {
    let log = play(|cx| {
        let group = cx.root().child("paused");
        let pause = group.pause();
        cx.spawn(move |cx| drop(after(cx, 2, pause)));
        cx.in_group(&group, |cx| note(cx, "starts"));
    });
    assert_eq!(log, "starts@3");
}

#[test]
fn a_group_of_another_scheduler_is_refused() {
    let uses: [fn(&mut Cx<World>, &Group); 3] = [
        |cx, group| cx.join_group(group),
        |cx, group| _ = cx.in_group(group, |_| ()),
        |cx, group| cx.wait_for(empty(group)),
    ];
    for use_it in uses {
        let (mut rig, foreign) = (Rig::new(), Scheduler::<()>::new().root().clone());
        rig.spawn(move |cx| use_it(cx, &foreign));
        rig.step();
        assert!(reported(&rig)[0].contains("belongs to another scheduler"));
    }
}

#[test]
fn cancelling_a_groups_fibers_leaves_it_and_its_inner_groups_usable() {
    let mut rig = Rig::new();
    let outer = rig.root().child("outer");
    let inner = outer.child("inner");
    rig.spawn_with(&outer, |cx| hold(cx, "outer"));
    rig.spawn_with(&inner, |cx| hold(cx, "inner"));
    rig.step();
    outer.cancel_fibers();
    rig.spawn_with(&inner, |cx| note(cx, "new"));
    rig.step();
    assert_eq!((rig.log().as_str(), outer.is_cancelled()), ("~inner ~outer new@2", false));
}

#[test]
fn a_group_is_empty_when_its_last_fiber_at_any_depth_has_gone() {
    let log = play(|cx| {
        let wave = cx.root().child("wave");
        cx.wait_for(empty(&wave));
        note(cx, "before");
        cx.spawn_with(&wave, |cx| cx.wait_frames(2));
        cx.spawn_with(&wave.child("squad").child("orc"), |cx| {
            cx.wait_frames(4);
            cx.spawn(|cx| {
                cx.wait_frames(2);
                cx.join_group(&cx.root().clone());
                cx.wait_frames(9);
            });
        });
        cx.wait_for(empty(&wave));
        note(cx, "after");
    });
    assert_eq!(log, "before@1 after@7");
}

#[test]
fn a_held_skip_goes_with_its_fiber_to_another_group() {
    let mut rig = Rig::new();
    rig.set_skip_speed(f64::INFINITY);
    let [old, new] = ["old", "new"].map(|name| rig.root().child(name));
    let fiber = rig.spawn_with(&old, move |cx| {
        cx.skip_while(|world| world.flag, |cx| (cx.join_group(&new), cx.wait_seconds(99.0)).1);
    });
    rig.step();
    old.cancel();
    rig.world.flag = true;
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(())));
}

#[test]
fn waiting_for_ones_own_group_to_be_empty_fails_with_the_remedy() {
    let mut rig = Rig::new();
    let wave = rig.root().child("wave");
    rig.spawn_with(&wave.child("leader"), move |cx| cx.wait_for(sinew::wait::empty(&wave)));
    rig.step();
    let [failure] = &rig.failures()[..] else { panic!("the wait could never end") };
    assert!(failure.to_string().contains("this fiber is in it; make a group"), "{failure}");
}
