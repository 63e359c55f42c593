//! Permits among fibers.

use sinew::wait::{first, frames};
use sinew::{Cx, Emitter, Group, Handle, Permits, Reaction};

use crate::rig::{Rig, World, note, panic_text};
use crate::script::*;

/// Logs its name when it gets a permit, and keeps that for so many frames.
fn speak(cx: &mut Cx<World>, permits: &Permits, name: &str, frames: u32) {
    let _permit = cx.wait_for(permits);
    note(cx, name);
    cx.wait_frames(frames);
}

fn speaker(rig: &Rig, group: &Group, permits: &Permits, name: &'static str) -> Handle<()> {
    let permits = permits.clone();
    rig.spawn_with(group, move |cx| speak(cx, &permits, name, 2))
}

#[test]
fn only_so_many_hold_one_at_a_time() {
    for (count, expected) in [(1, "a@1 b@3 c@5 d@7"), (3, "a@1 b@1 c@1 d@3")] {
        let mut rig = Rig::new();
        let permits = Permits::new(count);
        for name in ["a", "b", "c", "d"] {
            speaker(&rig, rig.root(), &permits, name);
        }
        rig.run_out();
        assert_eq!(rig.log(), expected);
    }
}

#[test]
fn one_who_asks_again_at_once_goes_to_the_back() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    for name in ["a", "b"] {
        let permits = permits.clone();
        rig.spawn(move |cx| (0..2).for_each(|_| speak(cx, &permits, name, 1)));
    }
    rig.run_out();
    assert_eq!(rig.log(), "a@1 b@2 a@3 b@4");
}

#[test]
fn a_cancel_gives_back_a_permit_that_is_held_or_on_its_way() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    let [a, b, _] = ["a", "b", "c"].map(|name| speaker(&rig, rig.root(), &permits, name));
    rig.step();
    a.cancel();
    b.cancel();
    rig.step();
    assert_eq!(rig.log(), "a@1 c@2");
}

#[test]
fn one_who_gives_up_leaves_the_line() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    speaker(&rig, rig.root(), &permits, "a");
    let impatient = permits.clone();
    rig.spawn(move |cx| drop(cx.wait_for(first(frames(2), impatient))));
    speaker(&rig, rig.root(), &permits, "b");
    rig.run_out();
    assert_eq!(rig.log(), "a@1 b@3");
}

#[test]
fn a_paused_fiber_holds_up_nobody_and_keeps_its_place() {
    for is_paused_after_the_grant in [false, true] {
        let mut rig = Rig::new();
        let permits = Permits::new(1);
        let own = rig.root().child("b");
        let holder = permits.clone();
        let holder = rig.spawn(move |cx| cx.wait_for(holder));
        speaker(&rig, &own, &permits, "b");
        speaker(&rig, rig.root(), &permits, "c");
        speaker(&rig, rig.root(), &permits, "d");
        rig.step();
        let permit = holder.take().filter(|_| !is_paused_after_the_grant);
        let pause = own.pause();
        drop(permit);
        rig.step();
        drop(pause);
        rig.run_out();
        assert_eq!(rig.log(), "c@2 b@4 d@6");
    }
}

#[test]
fn one_whose_pause_has_just_ended_comes_before_a_newcomer() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    let own = rig.root().child("b");
    speaker(&rig, rig.root(), &permits, "a");
    speaker(&rig, &own, &permits, "b");
    rig.step();
    let pause = own.pause();
    rig.steps(3);
    rig.spawn(move |cx| (drop(pause), speak(cx, &permits, "c", 2)));
    rig.run_out();
    assert_eq!(rig.log(), "a@1 b@5 c@7");
}

#[test]
fn one_who_gets_no_fixed_steps_holds_up_nobody() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    let [first, fixed] = [permits.clone(), permits.clone()];
    rig.spawn(move |cx| speak(cx, &first, "a", 5));
    rig.spawn_with(sinew::Phase::Fixed, move |cx| speak(cx, &fixed, "b", 1));
    rig.steps(3);
    rig.root().set_time_scale(0.0);
    speaker(&rig, rig.root(), &permits, "c");
    rig.steps(9);
    assert_eq!(rig.log(), "a@1 c@6");
    rig.root().set_time_scale(1.0);
    rig.run_out();
    assert!(rig.log().starts_with("b@"));
}

#[test]
fn an_interrupted_body_holds_up_nobody() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    let hit = Emitter::new();
    speaker(&rig, rig.root(), &permits, "a");
    let (own, hit_me) = (permits.clone(), hit.clone());
    let stun = |cx: &mut Cx<World>, ()| after(cx, 9, Reaction::Resume);
    rig.spawn(move |cx| cx.interruptible(&hit_me, |cx| speak(cx, &own, "b", 2), stun));
    speaker(&rig, rig.root(), &permits, "c");
    rig.step();
    hit.fire(());
    rig.run_out();
    assert_eq!(rig.log(), "a@1 c@3 b@11");
}

#[test]
fn a_skipped_scene_takes_its_turns_in_order_and_in_no_time() {
    let log = play(|cx| {
        let permits = Permits::new(1);
        cx.skippable(&fires_in(cx, 1), |cx| {
            cx.all_each(["a", "b", "c"], |cx, name| speak(cx, &permits, name, 100));
        });
    });
    assert_eq!(log, "a@1 b@2 c@2");
}

#[test]
fn heavy_a_long_paused_line_is_passed_over_on_a_small_stack() {
    let mut rig = Rig::new();
    let permits = Permits::new(1);
    let crowd = rig.root().child("crowd");
    speaker(&rig, rig.root(), &permits, "first");
    (0..10_000).for_each(|_| _ = speaker(&rig, &crowd, &permits, "paused"));
    speaker(&rig, rig.root(), &permits, "last");
    rig.step();
    let _pause = crowd.pause();
    rig.steps(2);
    assert_eq!(rig.log(), "first@1 last@3");
}

#[test]
fn no_permits_at_all_are_refused() {
    assert!(panic_text(|| Permits::new(0)).contains("would never end"));
}
