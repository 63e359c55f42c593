//! Reports of fibers that hold the frame.
//!
//! No test depends on the machine's speed: a limit is one nanosecond, which
//! `dawdle` is sure to pass, or a day, which nothing here does.

use std::sync::mpsc::channel;
use std::time::Duration;

use sinew::{Error, Options};

use crate::idle;
use crate::rig::{Instant, Rig, panic_text};

const INSTANT: Duration = Duration::from_nanos(1);

/// Returns once the system clock has moved on by more than [`INSTANT`].
fn dawdle() {
    let began = Instant::now();
    while began.elapsed() <= INSTANT {}
}

fn reported(rig: &Rig) -> Vec<String> {
    rig.failures().iter().map(|failure| failure.name().unwrap().to_owned()).collect()
}

#[test]
fn a_report_names_the_fiber_the_limit_and_the_remedy() {
    let mut rig = Rig::new();
    rig.report_slow_fibers(INSTANT);
    let (_, line) = (rig.spawn_with("baker", |_| dawdle()), line!());
    rig.step();
    let [failure] = &rig.failures()[..] else { panic!("one turn is slow") };
    assert_eq!((failure.name(), failure.spawn_site().line()), (Some("baker"), line));
    let Error::Limit(text) = failure.error() else { panic!("{failure}") };
    for part in ["held the frame", "1ns", "report_slow_fibers", "spend", "background"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn each_slow_turn_is_reported_and_the_fiber_goes_on_to_its_result() {
    let mut rig = Rig::new();
    rig.report_slow_fibers(INSTANT);
    let baker = rig.spawn_with("baker", |cx| (dawdle(), cx.wait_frames(5), dawdle(), 7).3);
    rig.run_out();
    assert_eq!(reported(&rig), ["baker"; 2]);
    assert_eq!(baker.take(), Some(Ok(7)));
}

#[test]
fn a_slow_condition_is_reported_though_its_fiber_sleeps() {
    let mut rig = Rig::new();
    rig.spawn_with("seer", |cx| cx.wait_until(|_| (dawdle(), false).1));
    rig.step();
    rig.report_slow_fibers(INSTANT);
    rig.step();
    assert_eq!(reported(&rig), ["seer"]);
}

#[test]
fn slow_cleanup_of_a_cancelled_fiber_is_reported() {
    let mut rig = Rig::new();
    let hoarder = rig.spawn_with("hoarder", |cx| idle(&mut cx.defer(|_| dawdle())));
    rig.step();
    rig.report_slow_fibers(INSTANT);
    hoarder.cancel();
    rig.step();
    assert_eq!(reported(&rig), ["hoarder"]);
}

#[test]
fn the_report_goes_to_the_groups_handler() {
    let (mut rig, (tell, told)) = (Rig::new(), channel());
    let bakery = rig.root().child("bakery");
    bakery.on_error(move |failure| tell.send(failure.name() == Some("baker")).unwrap());
    rig.report_slow_fibers(INSTANT);
    rig.spawn_with(Options::new().name("baker").group(&bakery), |_| dawdle());
    rig.step();
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [true]);
}

#[test]
fn nothing_is_reported_by_default_under_the_limit_or_once_it_is_infinite() {
    let settings: [&[f64]; 3] = [&[], &[86_400.0], &[1e-9, f64::INFINITY]];
    for limits in settings {
        let mut rig = Rig::new();
        limits.iter().for_each(|&limit| rig.report_slow_fibers(limit));
        rig.spawn_with("baker", |_| dawdle());
        rig.step();
        assert_eq!(reported(&rig), [""; 0]);
    }
}

#[test]
fn a_limit_that_is_not_positive_is_refused() {
    let rig = Rig::new();
    for limit in [0.0, -1.0, f64::NAN] {
        assert!(panic_text(|| rig.report_slow_fibers(limit)).contains("a limit on a turn"));
    }
}
