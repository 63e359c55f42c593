//! `defer` and `catch`.

use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};

use sinew::{Cx, Error, Scheduler};

use crate::rig::{Rig, World, note};
use crate::script::*;

/// Defers two cleanups, and then runs `body`.
fn with_two_cleanups(cx: &mut Cx<World>, body: Script) {
    let cx = &mut cx.defer(|world| world.say("~first"));
    let cx = &mut cx.defer(|world| world.say("~second"));
    body(cx);
}

#[test]
fn cleanups_run_last_first_on_return() {
    let log = play(|cx| {
        with_two_cleanups(cx, |cx| note_after(cx, 1, "body"));
        note(cx, "caller");
    });
    assert_eq!(log, "body@2 ~second ~first caller@2");
}

#[test]
fn cleanups_run_last_first_on_a_panic() {
    let mut rig = Rig::new();
    rig.spawn(|cx| with_two_cleanups(cx, |cx| panic_after(cx, 1, "boom")));
    rig.run_out();
    assert_eq!(rig.log(), "~second ~first");
    assert_eq!(reported(&rig), ["it panicked: boom"]);
}

#[test]
fn cleanups_run_last_first_on_cancel_exit_and_shutdown() {
    let mut rig = Rig::new();
    let cancelled = rig.spawn(|cx| with_two_cleanups(cx, forever));
    rig.spawn(|cx| with_two_cleanups(cx, forever));
    rig.spawn(|cx| with_two_cleanups(cx, |cx| cx.exit()));
    rig.step();
    assert_eq!(rig.log(), "~second ~first");
    cancelled.cancel();
    rig.step();
    assert_eq!(rig.log(), "~second ~first");
    rig.shut_down();
    assert_eq!(rig.log(), "~second ~first");
}

#[test]
fn dropping_the_scheduler_drops_a_cleanup_without_running_it() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    rig.spawn(|cx| forever(&mut cx.defer(move |world| world.say(size_of_val(&probe)))));
    rig.step();
    rig.scheduler = Scheduler::new();
    assert_eq!((rig.log().as_str(), rig.drops()), ("", 1));
}

#[test]
fn a_dismissed_cleanup_does_not_run_and_the_others_do() {
    let log = play(|cx| {
        let cx = &mut cx.defer(|world| world.say("~kept"));
        let cx = &mut cx.defer(|world| world.say("~dismissed"));
        cx.next_frame();
        cx.dismiss();
    });
    assert_eq!(log, "~kept");
}

#[test]
fn a_cleanup_may_borrow_the_callers_locals() {
    play(|cx| {
        let mut seen = 0;
        cx.defer(|world| seen = world.count).world().count = 7;
        assert_eq!(seen, 7);
    });
}

#[test]
fn a_panic_in_a_cleanup_during_a_cancel_is_reported_and_later_ones_run() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| tidy(cx, "later", |cx| forever(&mut cx.defer(|_| panic!("gone")))));
    rig.step();
    fiber.cancel();
    rig.step();
    assert_eq!((rig.log().as_str(), fiber.take()), ("~later", Some(Err(Error::Cancelled))));
    assert_eq!(reported(&rig), ["it panicked: gone"]);
}

#[test]
fn a_panic_in_a_cleanup_during_a_panic_loses_neither() {
    let mut rig = Rig::new();
    rig.spawn(|cx| panic_after(&mut cx.defer(|_| panic!("cleanup")), 1, "body"));
    rig.run_out();
    assert_eq!(reported(&rig), ["it panicked: cleanup", "it panicked: body"]);
}

#[test]
fn catch_gives_the_value_of_a_body_that_returns() {
    play(|cx| assert_eq!(cx.catch(|cx| after(cx, 2, 7)), Ok(7)));
}

#[test]
fn catch_stops_a_panic_that_comes_after_waits_and_the_fiber_goes_on() {
    let log = play(|cx| {
        let caught = cx.catch(|cx| tidy(cx, "body", |cx| panic_after(cx, 2, "boom")));
        note(cx, caught.unwrap_err());
        note_after(cx, 1, "later");
    });
    assert_eq!(log, "~body it panicked: boom@3 later@4");
}

#[test]
fn catch_keeps_the_payload_of_a_panic_in_an_arm() {
    play(|cx| {
        let caught = cx.catch(|cx| cx.all(forever, |cx| panic_any(after(cx, 1, 7_u8))));
        let Err(Error::Panicked(panic)) = caught else { panic!("nothing was caught") };
        assert_eq!(panic.into_payload().downcast_ref(), Some(&7_u8));
    });
}

#[test]
fn catch_lets_cancellation_through() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        _ = cx.catch(forever);
        note(cx, "never");
    });
    rig.step();
    fiber.cancel();
    rig.step();
    assert_eq!((rig.log().as_str(), fiber.take()), ("", Some(Err(Error::Cancelled))));
}

#[test]
fn catch_lets_a_timeout_through() {
    let log = play(|cx| {
        let result = cx.timeout(0.1, |cx| cx.catch(forever));
        show(cx, result);
    });
    assert_eq!(log, "Err(TimedOut)@7");
}

#[test]
fn catch_unwind_does_not_undo_a_timeout() {
    let log = play(|cx| {
        let result = cx.timeout(0.1, |cx| catch_unwind(AssertUnwindSafe(|| forever(cx))).is_ok());
        show(cx, result);
    });
    assert_eq!(log, "Err(TimedOut)@7");
}
