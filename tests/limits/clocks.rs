//! Absurd lengths and scales are refused, and long ones are exact.

use std::time::Duration;

use sinew::Phase;

use crate::crowds::count_frames;
use crate::rig::{Rig, note, panic_text};

const DAY: u64 = 24 * 60 * 60;
const YEAR: u64 = 365 * DAY;

/// A rig whose one fiber logs `woke` after a second, which is in frame 61.
fn sleeping() -> Rig {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.wait_seconds(1.0);
        note(cx, "woke");
    });
    rig.step();
    rig
}

#[track_caller]
fn assert_undisturbed(mut rig: Rig) {
    rig.run_out();
    assert_eq!(rig.log(), "woke@61");
}

#[test]
fn a_bad_dt_is_refused_before_anything_changes() {
    let mut rig = sleeping();
    for dt in [f64::NAN, -1e-12, f64::NEG_INFINITY, f64::INFINITY] {
        let text = panic_text(|| rig.step_by(dt));
        let rule = "`dt` must be finite, and zero or more";
        assert_eq!(text, format!("cannot advance the clocks by {dt:?}: {rule}"));
        assert!(panic_text(|| rig.step_by(dt as f32)).ends_with(rule));
        assert!(panic_text(|| rig.advance_with(0.5, dt)).ends_with(rule));
    }
    assert_undisturbed(rig);
}

#[test]
fn a_dt_that_no_clock_can_hold_is_refused() {
    let mut rig = sleeping();
    assert!(panic_text(|| rig.step_by(f64::MAX)).starts_with("cannot advance the clocks"));
    assert!(panic_text(|| rig.step_by(Duration::MAX)).starts_with("cannot advance the clocks"));
    assert_undisturbed(rig);
}

#[test]
fn a_dt_of_zero_is_a_frame_that_takes_no_time() {
    let mut rig = sleeping();
    rig.step_by(0.0);
    rig.step_by(-0.0);
    rig.run_out();
    assert_eq!(rig.log(), "woke@63");
}

#[test]
fn a_bad_scale_is_refused_and_the_old_one_stays() {
    let rig = sleeping();
    for scale in [f64::NAN, -1.0, f64::INFINITY] {
        assert_eq!(
            panic_text(|| rig.root().set_time_scale(scale)),
            format!("cannot set a time scale of {scale}: it must be finite, and zero or more")
        );
    }
    assert_undisturbed(rig);
}

#[test]
fn a_huge_scale_ends_every_finite_wait_and_no_endless_one() {
    let mut rig = sleeping();
    rig.spawn(|cx| cx.wait_seconds(f64::INFINITY));
    rig.root().set_time_scale(f64::MAX);
    rig.steps(3);
    assert_eq!((rig.log(), rig.len()), ("woke@2".into(), 1));
}

#[test]
fn scales_that_multiply_to_infinity_disturb_no_other_group() {
    let mut rig = sleeping();
    rig.expect_to_be_outlived();
    let outer = rig.root().child("outer");
    let inner = outer.child("inner");
    outer.set_time_scale(f64::MAX);
    inner.set_time_scale(f64::MAX);
    let hasty = rig.spawn_with(&inner, |cx| cx.wait_seconds(1.0));
    rig.steps(2);
    hasty.cancel();
    assert_undisturbed(rig);
}

#[test]
fn a_fixed_step_that_is_not_positive_is_refused() {
    let rig = sleeping();
    for step in [0.0, 1e-10, -0.02, f64::NAN] {
        assert_eq!(
            panic_text(|| rig.set_fixed_step(step)),
            format!("cannot use {step:?} as a fixed step: it must be at least a nanosecond")
        );
    }
    assert_undisturbed(rig);
}

#[test]
fn a_fixed_step_of_a_nanosecond_runs_sixteen_and_drops_the_rest() {
    let mut rig = Rig::new();
    rig.expect_to_be_outlived();
    rig.set_fixed_step(Duration::from_nanos(1));
    assert_eq!(rig.advance(1.0), 16);
    assert_eq!(rig.stats().dropped_steps(), 1_000_000_000 - 16);
}

#[test]
fn a_wait_of_nan_fails_that_fiber_alone() {
    let mut rig = sleeping();
    rig.spawn(|cx| cx.wait_seconds(f32::NAN));
    rig.step();
    assert!(rig.failures()[0].to_string().contains("cannot wait for NaN seconds"));
    assert_undisturbed(rig);
}

#[test]
fn a_year_in_one_frame_wakes_sleepers_in_order_and_runs_sixteen_steps() {
    let mut rig = Rig::new();
    for days in [366, 364, 1, 365] {
        rig.spawn(move |cx| {
            cx.wait_seconds(Duration::from_secs(days * DAY));
            note(cx, days);
        });
    }
    rig.step_by(0.0);
    rig.step_by(Duration::from_secs(YEAR));
    assert_eq!(rig.log(), "1@2 364@2 365@2");
    assert_eq!(rig.stats().dropped_steps(), YEAR * 50 - 16);
}

#[test]
fn after_a_year_a_second_is_still_sixty_frames_and_fifty_steps() {
    let mut rig = Rig::new();
    rig.step_by(Duration::from_secs(YEAR));
    rig.spawn(|cx| {
        cx.wait_seconds(1.0);
        note(cx, "woke");
    });
    rig.spawn_with(Phase::Fixed, count_frames);
    rig.steps(60);
    assert_eq!((rig.log(), rig.world.count), (String::new(), 50));
    rig.step();
    assert_eq!(rig.log(), "woke@62");
}

#[test]
fn a_daily_interval_does_not_drift_over_a_year_at_a_third_of_the_speed() {
    let mut rig = Rig::new();
    rig.root().set_time_scale(1.0 / 3.0);
    rig.spawn(|cx| {
        let mut daily = cx.interval(Duration::from_secs(DAY));
        for day in 1..=365 {
            assert_eq!((cx.wait_for(&mut daily), cx.frame()), (1, 1 + day * 3));
        }
    });
    rig.step_by(0.0);
    (0..365 * 3).for_each(|_| rig.step_by(Duration::from_secs(DAY)));
    assert_eq!((rig.len(), rig.time()), (0, YEAR as f64));
}
