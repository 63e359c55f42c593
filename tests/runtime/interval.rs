//! Beats that do not drift.

use sinew::Phase;

use crate::rig::{Rig, note};

/// Logs `beats@frame` for each wait on an interval.
fn beating(home: Phase, period: f64) -> Rig {
    let rig = Rig::new();
    rig.spawn_with(home, move |cx| {
        let mut pulse = cx.interval(period);
        loop {
            let beats = cx.wait_for(&mut pulse);
            note(cx, beats);
        }
    });
    rig
}

#[test]
fn eighty_beats_of_an_eighth_take_ten_seconds() {
    let mut rig = beating(Phase::Update, 0.125);
    rig.steps(1 + 600);
    assert_eq!((rig.world.log.len(), rig.world.log[79].as_str()), (80, "1@601"));
}

#[test]
fn a_late_beat_does_not_delay_the_next() {
    let mut rig = beating(Phase::Update, 1.0);
    (0..11).for_each(|_| rig.step_by(0.4));
    assert_eq!(rig.log(), "1@4 1@6 1@9 1@11");
}

#[test]
fn missed_beats_are_merged() {
    let mut rig = beating(Phase::Update, 1.0);
    [0.0, 3.5, 0.25, 0.25].into_iter().for_each(|dt| rig.step_by(dt));
    assert_eq!(rig.log(), "3@2 1@4");
}

#[test]
fn a_beat_that_fell_during_another_wait_is_given_at_once() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let mut pulse = cx.interval(0.1);
        cx.wait_frames(15);
        let beats = cx.wait_for(&mut pulse);
        note(cx, beats);
    });
    rig.run_out();
    assert_eq!(rig.log(), "2@16");
}

#[test]
fn an_interval_obeys_the_time_scale() {
    let mut rig = beating(Phase::Update, 0.1);
    rig.root().set_time_scale(0.5);
    rig.steps(25);
    assert_eq!(rig.log(), "1@13 1@25");
}

#[test]
fn an_interval_in_fixed_beats_on_steps() {
    let mut rig = beating(Phase::Fixed, 0.1);
    rig.step_by(0.32);
    assert_eq!(rig.log(), "1@1 1@1 1@1");
}

#[test]
fn a_period_of_zero_panics() {
    let mut rig = beating(Phase::Update, 0.0);
    rig.step();
    assert!(rig.failures()[0].to_string().contains("cannot use 0.0 as the period of an interval"));
}
