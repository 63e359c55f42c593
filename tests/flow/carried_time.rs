//! Time that does not drift, unscaled groups, and the fraction of a step.

use sinew::{Cx, Options, StateMachine};

use crate::rig::{Rig, World, note};
use crate::script::*;

fn carrying(script: impl FnOnce(&mut Cx<World>) + 'static) -> Rig {
    let rig = Rig::new();
    rig.spawn_with(Options::new().carry_time(), script);
    rig
}

fn forty_tweens(cx: &mut Cx<World>) {
    (0..40).for_each(|_| cx.tween(0.125, |_, _| ()));
    note(cx, "end");
}

#[test]
fn forty_tweens_end_on_time_only_on_request() {
    let mut rig = carrying(forty_tweens);
    rig.run_out();
    assert_eq!([rig.log(), play(forty_tweens)], ["end@301", "end@321"]);
}

#[test]
fn loops_keep_their_beat_at_any_frame_rate() {
    for rate in [1, 7, 30, 60, 144] {
        for (period, laps) in [(0.125, 480), (0.25, 240)] {
            let mut rig = carrying(move |cx| {
                loop {
                    cx.wait_seconds(period);
                    cx.world().count += 1;
                }
            });
            // The last frame is a little long, to be sure of the minute.
            (0..rate * 60).for_each(|_| rig.step_by(1.0 / f64::from(rate)));
            rig.step_by(1.0 / f64::from(rate) + 0.001);
            assert_eq!(rig.world.count, laps, "at {rate} frames a second");
        }
    }
}

#[test]
fn a_long_frame_reaches_into_the_next_tween() {
    let mut rig = carrying(|cx| (0..2).for_each(|_| cx.tween(1.0, |world, t| world.say(t))));
    rig.step();
    rig.step_by(1.5);
    assert_eq!(rig.log(), "0 1 0.5");
}

#[test]
fn a_tween_of_no_length_shows_its_end_at_once() {
    let mut rig = carrying(|cx| cx.tween(0.0, |world, t| world.say(t)));
    rig.spawn_tween_with(Options::new().carry_time(), 0.0, |world, t| world.say(t));
    rig.step();
    assert_eq!((rig.log().as_str(), rig.len()), ("1 1", 0));
}

#[test]
fn another_wait_forgets_the_leftover() {
    let mut rig = carrying(|cx| {
        cx.wait_seconds(0.1);
        cx.next_frame();
        cx.tween(2.0, |world, t| world.say(t));
    });
    (0..3).for_each(|_| rig.step_by(1.0));
    assert_eq!(rig.log(), "0");
}

#[test]
fn arms_and_states_carry_time_too() {
    let in_arms: Script =
        |cx| (0..40).for_each(|_| _ = cx.all(|cx| cx.wait_seconds(0.125), |_| ()));
    let in_a_state: Script = |cx| {
        let mut machine = StateMachine::new(());
        machine.state(()).body(|cx, _| (0..40).for_each(|_| cx.wait_seconds(0.125)));
        machine.run(cx);
    };
    for script in [in_arms, in_a_state] {
        let mut rig = carrying(script);
        rig.run_out();
        assert_eq!(rig.frame(), 301);
    }
}

#[test]
fn a_loop_of_covered_waits_meets_the_resume_limit() {
    let mut rig = carrying(|cx| {
        loop {
            cx.tween(0.0, |_, _| ());
        }
    });
    rig.set_resume_limit(100);
    rig.step();
    assert!(reported(&rig)[0].contains("set_resume_limit"));
}

#[test]
fn an_unscaled_group_moves_while_the_game_stands_still() {
    let mut rig = Rig::new();
    let slow = rig.root().child("slow");
    let menu = slow.child("menu");
    slow.set_time_scale(0.5);
    menu.set_unscaled(true);
    rig.root().set_time_scale(0.0);
    rig.spawn_with(&menu.child("fade"), |cx| {
        cx.tween(0.5, |world, t| world.say(t));
        cx.wait_for(&mut cx.interval(0.25));
        show(cx, cx.delta());
    });
    (0..4).for_each(|_| rig.step_by(0.25));
    assert_eq!(rig.log(), "0 0.5 1 0.25@4");
}

#[test]
fn a_wait_in_progress_follows_its_group_in_and_out_of_unscaled_time() {
    let mut rig = Rig::new();
    let group = rig.root().child("menu");
    rig.root().set_time_scale(0.5);
    rig.spawn_with(&group, |cx| note_after_seconds(cx, 3.0, "end"));
    for is_unscaled in [false, false, true, true, false] {
        group.set_unscaled(is_unscaled);
        rig.step_by(1.0);
    }
    assert_eq!(rig.log(), "end@5");
}

#[test]
fn the_fraction_of_a_step_stays_below_one_after_dropped_steps() {
    let mut rig = Rig::new();
    rig.set_fixed_step(0.25);
    let fractions = [0.125, 0.125, 100.0625].map(|dt| {
        let seen = rig.spawn(|cx| cx.step_fraction());
        rig.step_by(dt);
        assert_eq!(seen.take(), Some(Ok(rig.step_fraction())));
        rig.step_fraction()
    });
    assert_eq!(fractions, [0.5, 0.0, 0.25]);
    assert!(rig.stats().dropped_steps() > 0);
}
