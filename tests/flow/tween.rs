//! Tweens.

use sinew::{Cx, Phase};

use crate::rig::{Rig, World, note};
use crate::script::*;

/// Logs each `t` of a tween, then its end.
fn trace(cx: &mut Cx<World>, seconds: f64) {
    cx.tween(seconds, |world, t| world.say(t));
    note(cx, "end");
}

fn steps_of(rig: &mut Rig, dt: f64) -> String {
    while !rig.is_empty() {
        rig.step_by(dt);
    }
    rig.log()
}

#[test]
fn a_tween_starts_on_zero_and_rises_with_the_clock() {
    let mut rig = Rig::new();
    rig.spawn(|cx| trace(cx, 1.0));
    assert_eq!(steps_of(&mut rig, 0.25), "0 0.25 0.5 0.75 1 end@5");
}

#[test]
fn a_frame_that_overshoots_gives_exactly_one() {
    let mut rig = Rig::new();
    rig.spawn(|cx| trace(cx, 1.0));
    assert_eq!(steps_of(&mut rig, 0.75), "0 0.75 1 end@3");
}

#[test]
fn any_tween_reaches_one_once_in_the_frame_of_an_equal_wait() {
    for length in [-1.0, 0.0, 1e-9, 0.1, 1.0 / 3.0, 0.7, 1.0, 2.345] {
        play(move |cx| {
            let mut seen = Vec::new();
            let (tween, wait) = cx.all(
                |cx| (cx.tween(length, |_, t| seen.push(t)), cx.frame()),
                |cx| (cx.wait_seconds(length), cx.frame()),
            );
            assert_eq!((tween, seen[0], seen.last()), (wait, 0.0, Some(&1.0)));
            assert!(seen.is_sorted_by(|a, b| a < b), "{seen:?}");
        });
    }
}

#[test]
fn a_tween_follows_a_change_of_scale() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    rig.spawn_with(&group, |cx| trace(cx, 1.0));
    (0..2).for_each(|_| rig.step_by(0.5));
    group.set_time_scale(0.5);
    assert_eq!(steps_of(&mut rig, 0.5), "0 0.5 0.75 1 end@4");
}

#[test]
fn in_the_fixed_phase_a_tween_moves_once_a_step() {
    let mut rig = Rig::new();
    rig.set_fixed_step(0.25);
    rig.spawn_with(Phase::Fixed, |cx| trace(cx, 1.0));
    assert_eq!(steps_of(&mut rig, 1.0), "0 0.25 0.5 0.75 1 end@2");
}

#[test]
fn a_cancelled_tween_takes_no_further_step() {
    let mut rig = Rig::new();
    let mover = rig.spawn(|cx| cx.tween(1.0, |world, t| world.count = (t * 100.0) as i64));
    rig.steps(10);
    mover.cancel();
    rig.world.count = -1;
    rig.steps(2);
    assert_eq!(rig.world.count, -1);
}

#[test]
fn a_tween_cancelled_earlier_in_the_frame_takes_no_step_in_it() {
    let log = play(|cx| {
        let mover = cx.spawn(|cx| trace(cx, 1.0));
        cx.next_frame();
        mover.cancel();
        note(cx, "moved");
    });
    assert_eq!(log, "0 moved@2");
}

#[test]
fn a_panic_in_a_step_continues_in_the_fiber() {
    let log = play(|cx| {
        let caught = cx.catch(|cx| cx.tween(0.1, |_, t| assert!(t < 0.4, "too far")));
        note(cx, caught.unwrap_err());
    });
    assert_eq!(log, "it panicked: too far@4");
}
