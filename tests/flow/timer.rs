//! A wait for time that can be read and changed.

use std::time::Duration;

use sinew::{Handle, Options, Timer};

use crate::rig::{Rig, note, panic_text};

/// A timer of four seconds, of which one has passed.
fn running(rig: &mut Rig) -> (Timer, Handle<()>) {
    let timer = Timer::new();
    let own = timer.clone();
    let fiber = rig.spawn(move |cx| (cx.wait_for(own.run(4.0)), note(cx, "ready")).1);
    rig.step();
    rig.step_by(1.0);
    (timer, fiber)
}

fn reading(timer: &Timer) -> (f32, f32) {
    (timer.remaining(), timer.progress())
}

#[test]
fn left_alone_it_ends_when_a_wait_for_seconds_would() {
    for options in [Options::new(), Options::new().carry_time()] {
        let mut rig = Rig::new();
        let lengths = [0.0, 0.11, 1.0, -1.0, 0.005, 0.005, 0.3];
        let timed = rig.spawn_with(options.clone(), move |cx| {
            lengths.map(|length| (cx.wait_for(Timer::new().run(length)), cx.frame()))
        });
        let plain =
            rig.spawn_with(options, move |cx| lengths.map(|it| (cx.wait_seconds(it), cx.frame())));
        rig.run_out();
        assert_eq!(timed.take(), plain.take());
    }
}

#[test]
fn it_can_be_read_extended_and_shortened() {
    let mut rig = Rig::new();
    let (timer, _) = running(&mut rig);
    assert_eq!(reading(&timer), (3.0, 0.25));
    timer.extend(Duration::from_secs(4));
    assert_eq!(reading(&timer), (7.0, 0.125));
    timer.shorten(6.0_f32);
    assert_eq!(reading(&timer), (1.0, 0.5));
    rig.step_by(1.0);
    assert_eq!((rig.log(), reading(&timer)), ("ready@3".into(), (0.0, 1.0)));
}

#[test]
fn shortened_to_nothing_it_ends_in_that_frame() {
    let mut rig = Rig::new();
    let (timer, _) = running(&mut rig);
    rig.spawn(move |_| timer.shorten(f64::INFINITY));
    rig.step_by(0.0);
    assert_eq!(rig.log(), "ready@3");
}

#[test]
fn after_a_cancel_it_is_idle_and_stays_so() {
    let mut rig = Rig::new();
    let (timer, fiber) = running(&mut rig);
    fiber.cancel();
    rig.step();
    timer.extend(5.0);
    assert_eq!(reading(&timer), (0.0, 1.0));
}

#[test]
fn it_shows_the_later_of_two_waits_and_the_earlier_goes_on() {
    let mut rig = Rig::new();
    let (timer, _) = running(&mut rig);
    let own = timer.clone();
    rig.spawn(move |cx| cx.wait_for(own.run(10.0)));
    rig.step_by(0.0);
    timer.extend(1.0);
    rig.step_by(3.0);
    assert_eq!((rig.log(), timer.remaining()), ("ready@4".into(), 8.0));
}

#[test]
fn a_change_by_less_than_nothing_is_refused_and_changes_nothing() {
    let mut rig = Rig::new();
    let (timer, _) = running(&mut rig);
    assert!(panic_text(|| timer.extend(-1.0)).contains("zero or more"));
    assert!(panic_text(|| timer.shorten(f32::NAN)).contains("zero or more"));
    assert_eq!(timer.remaining(), 3.0);
}

#[test]
fn a_change_holds_though_another_wait_begins_straight_after_it() {
    let mut rig = Rig::new();
    let timer = Timer::new();
    let own = timer.clone();
    rig.spawn(move |cx| (cx.next_frame(), own.shorten(9.0), cx.wait_for(own.run(9.0))));
    rig.spawn(move |cx| (cx.wait_for(timer.run(4.0)), note(cx, "ready")));
    rig.steps(2);
    assert_eq!(rig.log(), "ready@2");
}

#[test]
fn an_hour_is_skipped_in_one_frame() {
    let log = crate::script::play(|cx| {
        let skip = crate::script::fires_in(cx, 1);
        cx.skippable(&skip, |cx| cx.wait_for(Timer::new().run(3600.0)));
        note(cx, "end");
    });
    assert_eq!(log, "end@2");
}
