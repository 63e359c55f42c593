//! Timeouts, in game time and real time.

use sinew::{Emitter, Error, Phase};

use crate::rig::{DT, Rig, note};
use crate::script::*;

#[test]
fn a_timeout_ends_a_longer_wait_and_the_fiber_goes_on() {
    let log = play(|cx| {
        let result = cx.timeout(0.2, |cx| tidy(cx, "body", |cx| cx.wait_seconds(0.5)));
        show(cx, (result, cx.stats().timers()));
        note_after(cx, 30, "later");
    });
    assert_eq!(log, "~body (Err(TimedOut), 0)@13 later@43");
}

#[test]
fn a_body_that_returns_in_time_gives_its_value_and_leaves_no_timer() {
    let log = play(|cx| {
        let result = cx.timeout(0.1, |cx| after(cx, 2, 7));
        show(cx, (result, cx.stats().timers()));
        note_after(cx, 10, "later");
    });
    assert_eq!(log, "(Ok(7), 0)@3 later@13");
}

#[test]
fn every_kind_of_wait_times_out_in_the_same_frame() {
    let waits: [Script; 7] = [
        |cx| cx.wait_frames(99),
        |cx| (0..99).for_each(|_| cx.next_frame()),
        |cx| (0..99).for_each(|_| cx.wait_phase(Phase::Late)),
        |cx| cx.wait_until(|world| world.flag),
        |cx| cx.wait_for(Emitter::new()),
        |cx| cx.tween(9.0, |_, _| ()),
        |cx| _ = cx.all(forever, count_frames),
    ];
    for wait in waits {
        let log = play(move |cx| {
            let result = cx.timeout(0.1, wait);
            show(cx, result);
        });
        assert_eq!(log, "Err(TimedOut)@7");
    }
}

#[test]
fn timeouts_and_cancel_on_take_no_second_stack() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(1);
    let fiber = rig.spawn(|cx| cx.cancel_on(&Emitter::<()>::new(), |cx| cx.timeout(0.1, forever)));
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(Some(Err(Error::TimedOut)))));
}

#[test]
fn only_a_timeout_in_game_time_obeys_the_scale() {
    let log = play(|cx| {
        cx.root().set_time_scale(0.5);
        let game = cx.timeout(0.1, forever);
        show(cx, game);
        let real = cx.timeout_realtime(0.1, forever);
        show(cx, real);
    });
    assert_eq!(log, "Err(TimedOut)@13 Err(TimedOut)@19");
}

#[test]
fn a_timeout_of_zero_lasts_until_the_next_frame() {
    let log = play(|cx| {
        let results = (cx.timeout(0.0, |_| 7), cx.timeout(0.0, forever));
        show(cx, results);
    });
    assert_eq!(log, "(Ok(7), Err(TimedOut))@2");
}

#[test]
fn an_inner_timeout_leaves_the_outer_body_running() {
    let log = play(|cx| {
        let result = cx.timeout(1.0, |cx| {
            let inner = cx.timeout(0.1, forever);
            after(cx, 2, inner)
        });
        show(cx, result);
    });
    assert_eq!(log, "Ok(Err(TimedOut))@9");
}

#[test]
fn an_outer_timeout_passes_through_an_inner_one_even_in_a_tie() {
    for inner in [1.0, 0.1] {
        let log = play(move |cx| {
            let result = cx.timeout(0.1, |cx| {
                _ = cx.timeout(inner, |cx| hold(cx, "inner"));
                note(cx, "never");
            });
            show(cx, result);
        });
        assert_eq!(log, "~inner Err(TimedOut)@7");
    }
}

#[test]
fn a_timeout_in_an_arm_stops_that_arm_only() {
    let log = play(|cx| {
        let both = cx.all(|cx| cx.timeout(0.1, forever), |cx| after(cx, 9, 7));
        show(cx, both);
    });
    assert_eq!(log, "(Err(TimedOut), 7)@10");
}

#[test]
fn a_timeout_takes_the_branches_and_arms_of_its_body_only() {
    let log = play(|cx| {
        cx.branch(|cx| hold(cx, "older"));
        _ = cx.timeout(0.1, |cx| {
            cx.branch(|cx| hold(cx, "branch"));
            tidy(cx, "body", |cx| cx.race(|cx| hold(cx, "arm"), forever));
        });
        note_after(cx, 1, "caller");
    });
    assert_eq!(log, "~branch ~arm ~body caller@8 ~older");
}

#[test]
fn an_event_in_the_frame_of_the_deadline_wins_with_one_resume() {
    let mut rig = Rig::new();
    let key = Emitter::new();
    let heard = key.clone();
    let prompt = rig.spawn(move |cx| cx.timeout(0.1, |cx| cx.wait_for(&heard)));
    rig.steps(6);
    key.fire('y');
    rig.step();
    assert_eq!((prompt.take(), rig.stats().resumed()), (Some(Ok(Ok('y'))), 1));
}

#[test]
fn an_event_fired_after_the_deadline_but_before_the_resume_wins() {
    let mut rig = Rig::new();
    let key = Emitter::new();
    let heard = key.clone();
    let prompt = rig.spawn(move |cx| cx.timeout(0.1, |cx| cx.wait_for(&heard)));
    rig.steps(6);
    rig.advance(DT);
    key.fire('y');
    rig.scheduler.run(&mut rig.world, Phase::Update);
    assert_eq!(prompt.take(), Some(Ok(Ok('y'))));
}

#[test]
fn a_wait_as_long_as_its_timeout_returns_and_the_next_does_not() {
    let log = play(|cx| {
        let result = cx.timeout(0.1, |cx| {
            note_after_seconds(cx, 0.1, "in time");
            note_after(cx, 1, "never");
        });
        show(cx, result);
    });
    assert_eq!(log, "in time@7 Err(TimedOut)@7");
}

/// What a timeout of 0.2 s around `body` gives when one frame takes a second.
fn across_a_long_frame(body: Script) -> Result<(), Error> {
    let mut rig = Rig::new();
    let fiber = rig.spawn(move |cx| cx.timeout(0.2, body));
    rig.step();
    rig.step_by(1.0);
    fiber.take().unwrap().unwrap()
}

#[test]
fn in_a_long_frame_the_earlier_of_a_wait_and_its_timeout_wins() {
    assert_eq!(across_a_long_frame(|cx| cx.wait_seconds(0.1)), Ok(()));
    assert_eq!(across_a_long_frame(|cx| cx.wait_seconds(0.5)), Err(Error::TimedOut));
}

#[test]
fn in_a_long_frame_a_timeout_beats_a_longer_tween() {
    assert_eq!(across_a_long_frame(|cx| cx.tween(0.1, |_, _| ())), Ok(()));
    assert_eq!(across_a_long_frame(|cx| cx.tween(0.5, |_, _| ())), Err(Error::TimedOut));
}

#[test]
fn cancellation_passes_through_a_timeout_that_ends_in_the_same_frame() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        _ = cx.timeout(0.1, forever);
        note(cx, "never");
    });
    rig.steps(6);
    fiber.cancel();
    rig.step();
    assert_eq!((rig.log().as_str(), fiber.take()), ("", Some(Err(Error::Cancelled))));
}

#[test]
fn a_panic_passes_through_a_timeout_and_ends_it() {
    let log = play(|cx| {
        let caught = cx.catch(|cx| cx.timeout(0.1, |cx| panic_after(cx, 1, "boom")));
        note(cx, caught.unwrap_err());
        note_after(cx, 10, "later");
    });
    assert_eq!(log, "it panicked: boom@2 later@12");
}

#[test]
fn a_fiber_can_time_out_any_number_of_times() {
    let log = play(|cx| {
        let timeouts = (0..1500).filter(|_| cx.timeout(0.0, forever).is_err()).count();
        show(cx, timeouts);
    });
    assert_eq!(log, "1500@1501");
}

#[test]
fn try_timeout_gives_one_error_for_the_body_and_the_deadline() {
    let log = play(|cx| {
        for frames in [1, 99] {
            let result = cx.try_timeout(0.1, |cx| Ok(fail_after(cx, frames, "refused")? + 1));
            note(cx, result.unwrap_err());
        }
    });
    assert_eq!(log, "refused@2 it timed out@8");
}

#[test]
fn a_timeout_of_nan_panics() {
    play(|cx| {
        let error = cx.catch(|cx| cx.timeout(f32::NAN, forever)).unwrap_err();
        assert!(error.to_string().contains("cannot wait for NaN seconds"), "{error}");
    });
}
