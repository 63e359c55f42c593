//! The game, real and fixed clocks, and the time scale.

use std::time::Duration;

use sinew::{Handle, Phase, Seconds};

use crate::rig::{Rig, note, panic_text};

/// A rig whose world counts fixed steps.
fn counting_steps() -> Rig {
    let rig = Rig::new();
    rig.spawn_with(Phase::Fixed, |cx| {
        loop {
            cx.world().count += 1;
            cx.next_frame();
        }
    });
    rig
}

fn steps_in(rig: &mut Rig, dt: impl Seconds) -> i64 {
    rig.step_by(dt);
    std::mem::take(&mut rig.world.count)
}

/// Gives game time, real time and the delta, as a fiber sees them in the next frame.
fn read_clocks(rig: &Rig) -> Handle<(f64, f64, f32)> {
    rig.spawn(|cx| (cx.time(), cx.real_time(), cx.delta()))
}

#[test]
fn a_tick_advances_the_clocks_before_any_fiber_runs() {
    let mut rig = Rig::new();
    rig.step_by(0.5);
    let clocks = read_clocks(&rig);
    rig.step_by(0.25);
    assert_eq!(clocks.take(), Some(Ok((0.75, 0.75, 0.25))));
}

#[test]
fn f32_f64_and_duration_frames_give_the_same_time() {
    fn time_after_1000(dt: impl Seconds) -> f64 {
        let mut rig = Rig::new();
        (0..1000).for_each(|_| rig.step_by(dt));
        rig.time()
    }
    assert_eq!(time_after_1000(0.1_f32), 100.0);
    assert_eq!(time_after_1000(0.1_f64), 100.0);
    assert_eq!(time_after_1000(Duration::from_millis(100)), 100.0);
}

#[test]
fn after_a_year_a_second_is_still_sixty_frames() {
    let mut rig = Rig::new();
    (0..365).for_each(|_| rig.step_by(86_400.1));
    assert_eq!(rig.time(), 31_536_036.5);
    rig.spawn(|cx| cx.wait_seconds(1.0));
    rig.run_out();
    assert_eq!(rig.frame(), 365 + 1 + 60);
}

#[test]
fn a_bad_dt_panics_and_changes_nothing() {
    let mut rig = Rig::new();
    for dt in [-0.1, f64::NAN, f64::INFINITY] {
        assert!(panic_text(|| rig.step_by(dt)).ends_with("`dt` must be finite, and zero or more"));
    }
    rig.step_by(0.5);
    assert_eq!((rig.frame(), rig.time()), (1, 0.5));
}

#[test]
fn bad_settings_panic() {
    let rig = Rig::new();
    assert!(panic_text(|| rig.set_fixed_step(0.0)).starts_with("cannot use 0.0 as a fixed step"));
    assert!(panic_text(|| rig.set_max_delta(-1.0)).starts_with("cannot use -1.0 as a cap"));
    assert!(panic_text(|| rig.root().set_time_scale(-1)).starts_with("cannot set a time scale"));
}

#[test]
fn two_seconds_at_half_scale_take_four_real_seconds() {
    let mut rig = Rig::new();
    rig.root().set_time_scale(0.5);
    rig.spawn(|cx| cx.wait_seconds(2.0));
    rig.run_out();
    assert_eq!(rig.frame(), 1 + 4 * 60);
}

#[test]
fn ten_real_seconds_at_a_tenth_advance_game_time_by_one() {
    let mut rig = Rig::new();
    rig.root().set_time_scale(0.1);
    (0..99).for_each(|_| rig.step_by(0.1));
    let clocks = read_clocks(&rig);
    rig.step_by(0.1);
    assert_eq!(clocks.take(), Some(Ok((1.0, 10.0, 0.01))));
}

#[test]
fn at_scale_zero_update_runs_with_no_delta_and_no_fixed_steps() {
    let mut rig = counting_steps();
    rig.root().set_time_scale(0);
    let clocks = read_clocks(&rig);
    assert_eq!(steps_in(&mut rig, 1.0), 0);
    assert_eq!(clocks.take(), Some(Ok((0.0, 1.0, 0.0))));
}

#[test]
fn scale_zero_blocks_scaled_waits_and_no_others() {
    let mut rig = Rig::new();
    rig.root().set_time_scale(0);
    let waits = [
        rig.spawn(|cx| cx.wait_seconds(0.1)),
        rig.spawn(|cx| cx.wait_realtime(0.1)),
        rig.spawn(|cx| cx.wait_frames(6)),
    ];
    rig.steps(7);
    assert_eq!(waits.map(|wait| wait.is_finished()), [false, true, true]);
}

#[test]
fn a_change_of_scale_applies_to_a_wait_in_progress() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_seconds(1.0));
    rig.steps(1 + 30);
    rig.root().set_time_scale(0);
    rig.steps(100);
    rig.root().set_time_scale(2);
    rig.run_out();
    assert_eq!(rig.frame(), 1 + 30 + 100 + 15);
}

#[test]
fn a_scale_set_by_a_fiber_applies_from_the_next_frame() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.root().set_time_scale(0.5));
    let same_frame = read_clocks(&rig);
    rig.step_by(1.0);
    let next_frame = read_clocks(&rig);
    rig.step_by(1.0);
    assert_eq!(same_frame.take(), Some(Ok((1.0, 1.0, 1.0))));
    assert_eq!(next_frame.take(), Some(Ok((1.5, 2.0, 0.5))));
}

#[test]
fn dt_has_no_cap_by_default() {
    let mut rig = Rig::new();
    rig.step_by(1000.0);
    assert_eq!(rig.time(), 1000.0);
}

#[test]
fn a_cap_on_dt_limits_game_time_and_not_real_time() {
    let mut rig = Rig::new();
    rig.set_max_delta(1.0 / 3.0);
    let clocks = read_clocks(&rig);
    rig.step_by(1.016);
    assert_eq!(clocks.take(), Some(Ok((0.333_333_333, 1.016, 1.0 / 3.0))));
}

#[test]
fn with_a_cap_of_a_third_a_one_second_frame_gives_16_steps_and_drops_none() {
    let mut rig = counting_steps();
    rig.set_max_delta(1.0 / 3.0);
    assert_eq!((steps_in(&mut rig, 1.0), rig.stats().dropped_steps()), (16, 0));
}

#[test]
fn a_fixed_step_comes_every_20_ms_and_the_remainder_carries_over() {
    let mut rig = counting_steps();
    let steps = [0.01, 0.01, 0.05, 0.01, 0.0, 0.019].map(|dt| steps_in(&mut rig, dt));
    assert_eq!(steps, [0, 1, 2, 1, 0, 0]);
}

#[test]
fn steps_past_16_are_dropped_and_counted() {
    let mut rig = counting_steps();
    assert_eq!([steps_in(&mut rig, 1.0), steps_in(&mut rig, 0.02)], [16, 1]);
    assert_eq!(rig.stats().dropped_steps(), 34);
}

#[test]
fn the_fixed_step_and_the_most_steps_can_be_set() {
    let mut rig = counting_steps();
    rig.set_fixed_step(0.1);
    rig.set_max_fixed_steps(3);
    assert_eq!([steps_in(&mut rig, 0.2), steps_in(&mut rig, 0.5)], [2, 3]);
}

#[test]
fn a_step_as_long_as_the_frame_comes_once_a_frame_however_it_was_rounded() {
    let mut rig = counting_steps();
    rig.set_fixed_step(1.0 / 60.0);
    assert!((0..10_000).all(|_| steps_in(&mut rig, Duration::from_secs(1) / 60) == 1));
}

#[test]
fn the_time_scale_changes_how_often_steps_come_and_not_their_length() {
    let mut rig = counting_steps();
    rig.root().set_time_scale(0.5);
    let delta = rig.spawn_with(Phase::Fixed, |cx| cx.delta());
    assert_eq!((steps_in(&mut rig, 0.2), delta.take()), (5, Some(Ok(0.02))));
}

#[test]
fn a_timed_wait_in_fixed_counts_fixed_time() {
    let mut rig = Rig::new();
    let waiter = rig.spawn_with(Phase::Fixed, |cx| {
        let start = cx.time();
        cx.wait_seconds(0.1);
        (start, cx.time(), cx.frame())
    });
    rig.step_by(0.3);
    assert_eq!(waiter.take(), Some(Ok((0.02, 0.12, 1))));
}

#[test]
fn dropped_steps_do_not_count_towards_a_wait_in_fixed() {
    let mut rig = Rig::new();
    rig.spawn_with(Phase::Fixed, |cx| {
        cx.wait_seconds(0.5);
        note(cx, "over");
    });
    (0..2).for_each(|_| rig.step_by(10.0));
    assert_eq!(rig.log(), "over@2");
}

#[test]
fn an_engine_can_supply_real_and_game_time_itself() {
    let mut rig = Rig::new();
    let clocks = read_clocks(&rig);
    rig.advance_with(1.0, 0.25);
    rig.scheduler.run(&mut rig.world, Phase::Update);
    assert_eq!(clocks.take(), Some(Ok((0.25, 1.0, 0.25))));
    assert_eq!(rig.advance(0.02), 1, "no steps are owed for the engine's frame");
}
