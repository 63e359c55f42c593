//! Waits for frames and for seconds.

use std::time::Duration;

use sinew::{Cx, Phase, Seconds};

use crate::rig::{DT, Rig, World, note};

/// How many frames of `dt` a wait takes.
fn frames_taken(dt: impl Seconds, wait: impl FnOnce(&mut Cx<World>) + 'static) -> u64 {
    let mut rig = Rig::new();
    let waiter = rig.spawn(wait);
    while !waiter.is_finished() && rig.frame() < 10_000 {
        rig.step_by(dt);
    }
    rig.frame() - 1
}

#[test]
fn frames_count_from_one() {
    let mut rig = Rig::new();
    rig.spawn(|cx| note(cx, "first"));
    assert_eq!(rig.frame(), 0);
    rig.step();
    assert_eq!((rig.frame(), rig.log().as_str()), (1, "first@1"));
}

#[test]
fn waiting_n_frames_takes_n_frames() {
    for count in [0, 1, 2, 3, 255, 256, 2047, 2048, 2049, 5000] {
        assert_eq!(frames_taken(DT, move |cx| cx.wait_frames(count)), count);
    }
}

#[test]
fn waiting_no_frames_lets_nobody_else_run() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.wait_frames(0);
        note(cx, "a");
    });
    rig.spawn(|cx| note(cx, "b"));
    rig.step();
    assert_eq!(rig.log(), "a@1 b@1");
}

#[test]
fn a_negative_count_of_frames_panics() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_frames(-1));
    rig.step();
    let text = rig.failures()[0].error().to_string();
    assert_eq!(text, "it panicked: cannot wait for -1 frames: the count must be zero or more");
}

#[test]
fn a_one_frame_wait_in_frame_14_resumes_in_15_whatever_the_phase() {
    let once_a_frame = [Phase::Update, Phase::Late, Phase::EndOfFrame];
    for home in once_a_frame {
        for visited in once_a_frame.into_iter().chain([Phase::Fixed]) {
            let mut rig = Rig::new();
            let waiter = rig.spawn_with(home, move |cx| {
                while cx.frame() < 14 {
                    cx.wait_phase(visited);
                }
                cx.next_frame();
                (cx.frame(), cx.phase())
            });
            (0..15).for_each(|_| rig.step_by(0.02));
            assert_eq!(waiter.take(), Some(Ok((15, home))), "from {visited:?}");
        }
    }
}

#[test]
fn a_second_is_sixty_frames_however_a_sixtieth_was_rounded() {
    let second = |cx: &mut Cx<World>| cx.wait_seconds(1.0);
    assert_eq!(frames_taken(1.0_f32 / 60.0, second), 60);
    assert_eq!(frames_taken(1.0_f64 / 60.0, second), 60);
    assert_eq!(frames_taken(Duration::from_secs(1) / 60, second), 60);
    assert_eq!(frames_taken(Duration::from_nanos(16_666_667), second), 60);
}

#[test]
fn f32_f64_and_duration_lengths_give_the_same_frame() {
    for tenths in 1..=30_u16 {
        let taken = [
            frames_taken(DT, move |cx| cx.wait_seconds(f32::from(tenths) / 10.0)),
            frames_taken(DT, move |cx| cx.wait_seconds(f64::from(tenths) / 10.0)),
            frames_taken(DT, move |cx| cx.wait_seconds(Duration::from_millis(100) * tenths.into())),
        ];
        assert_eq!(taken, [u64::from(tenths) * 6; 3]);
    }
}

#[test]
fn a_wait_resumes_in_the_first_frame_that_reaches_its_deadline() {
    let taken = [0.001, 0.25, 0.26, 0.5].map(|s| frames_taken(0.25, move |cx| cx.wait_seconds(s)));
    assert_eq!(taken, [1, 1, 2, 2]);
}

#[test]
fn a_wait_is_over_within_a_millionth_of_its_length() {
    let second = |cx: &mut Cx<World>| cx.wait_seconds(1.0);
    assert_eq!(frames_taken(Duration::from_nanos(999_999_000), second), 1);
    assert_eq!(frames_taken(Duration::from_nanos(999_998_999), second), 2);
}

#[test]
fn no_wait_is_over_more_than_a_millisecond_early() {
    let hour = |cx: &mut Cx<World>| cx.wait_seconds(3600.0);
    assert_eq!(frames_taken(Duration::from_micros(3_599_999_000), hour), 1);
    assert_eq!(frames_taken(Duration::from_micros(3_599_998_999), hour), 2);
}

#[test]
fn zero_or_negative_seconds_mean_the_next_frame_even_if_no_time_passes() {
    for length in [0.0, -0.0, -1.0, 1e-12, f64::NEG_INFINITY] {
        assert_eq!(frames_taken(0.0, move |cx| cx.wait_seconds(length)), 1);
        assert_eq!(frames_taken(0.0, move |cx| cx.wait_realtime(length)), 1);
    }
}

#[test]
fn a_loop_of_zero_length_waits_makes_one_pass_a_frame() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        loop {
            cx.world().count += 1;
            cx.wait_seconds(Duration::ZERO);
        }
    });
    rig.steps(5);
    assert_eq!(rig.world.count, 5);
}

#[test]
fn an_infinite_or_too_large_wait_never_ends() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_seconds(f32::INFINITY));
    rig.spawn(|cx| cx.wait_seconds(f32::MAX));
    rig.spawn(|cx| cx.wait_realtime(1e30));
    rig.spawn(|cx| cx.wait_seconds(Duration::MAX));
    rig.spawn(|cx| cx.wait_frames(u64::MAX));
    // A century a frame, which is past the end of the clocks.
    (0..10).for_each(|_| rig.step_by(3.2e9));
    assert_eq!(rig.len(), 5);
}

#[test]
fn waiting_nan_seconds_panics() {
    let mut rig = Rig::new();
    let waiter = rig.spawn(|cx| cx.catch(|cx| cx.wait_seconds(f32::NAN)).unwrap_err().to_string());
    rig.step();
    assert!(waiter.take().unwrap().unwrap().contains("cannot wait for NaN seconds"));
}

#[test]
fn time_before_a_wait_began_does_not_count() {
    let mut rig = Rig::new();
    let timer = rig.spawn(|cx| cx.wait_seconds(1.0));
    rig.step_by(30.0);
    rig.steps(59);
    assert!(!timer.is_finished());
    rig.step();
    assert!(timer.is_finished());
}

#[test]
fn one_long_frame_ends_one_wait_of_each_fiber() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        loop {
            cx.wait_seconds(0.1);
            cx.world().count += 1;
        }
    });
    rig.step();
    rig.step_by(100.0);
    assert_eq!(rig.world.count, 1);
}

#[test]
fn a_short_timer_started_later_delays_no_other() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.wait_seconds(1.0);
        note(cx, "long");
    });
    rig.steps(10);
    rig.spawn(|cx| {
        cx.wait_seconds(0.1);
        note(cx, "short");
    });
    rig.run_out();
    assert_eq!(rig.log(), "short@17 long@61");
}

#[test]
fn a_wait_of_minutes_ends_on_its_frame() {
    assert_eq!(frames_taken(0.1, |cx| cx.wait_seconds(600.0)), 6000);
}

#[test]
fn a_sleeping_fiber_is_not_resumed() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_seconds(1.0));
    rig.spawn(|cx| cx.wait_frames(60));
    let resumes = (0..61).map(|_| {
        rig.step();
        rig.stats().resumed()
    });
    assert_eq!(resumes.sum::<u64>(), 4);
}
