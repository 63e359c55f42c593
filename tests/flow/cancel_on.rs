//! Bodies that an event stops.

use sinew::Emitter;

use crate::rig::{Rig, note};
use crate::script::*;

#[test]
fn a_firing_unwinds_the_body_in_that_frame_and_the_fiber_goes_on() {
    let log = play(|cx| {
        let result = cx.cancel_on(&fires_in(cx, 2), |cx| hold(cx, "body"));
        show(cx, result);
        note_after(cx, 1, "later");
    });
    assert_eq!(log, "~body None@3 later@4");
}

#[test]
fn a_body_that_returns_gives_its_value_and_stops_listening() {
    let log = play(|cx| {
        let stop = fires_in(cx, 3);
        let result = cx.cancel_on(&stop, |cx| after(cx, 1, 7));
        show(cx, (result, stop.has_listeners()));
        note_after(cx, 5, "later");
    });
    assert_eq!(log, "(Some(7), false)@2 later@7");
}

#[test]
fn an_earlier_firing_does_not_count() {
    play(|cx| {
        let stop = Emitter::new();
        stop.fire(());
        assert_eq!(cx.cancel_on(&stop, |cx| after(cx, 1, 7)), Some(7));
    });
}

#[test]
fn no_step_of_the_body_its_arms_or_its_branches_runs_after_a_firing() {
    let mut rig = Rig::new();
    let stop = Emitter::new();
    let heard = stop.clone();
    rig.spawn(move |cx| {
        cx.cancel_on(&heard, |cx| {
            cx.branch(count_frames);
            cx.all(count_frames, count_frames)
        });
        cx.cancel_on(&heard, count_frames);
    });
    let counts = [(); 3].map(|()| (rig.step(), stop.fire(()), rig.world.count).2);
    assert_eq!((counts, rig.len()), ([3, 4, 4], 0));
}

#[test]
fn a_firing_beats_a_wait_that_is_over_in_the_same_frame() {
    let log = play(|cx| {
        let stop = fires_in(cx, 2);
        let result = cx.cancel_on(&stop, |cx| cx.wait_for(&stop));
        show(cx, result);
    });
    assert_eq!(log, "None@3");
}

#[test]
fn a_body_that_fires_its_own_emitter_runs_to_its_next_wait() {
    let log = play(|cx| {
        let stop = Emitter::new();
        let result = cx.cancel_on(&stop, |cx| {
            stop.fire(());
            note(cx, "still here");
            note_after(cx, 1, "never");
        });
        show(cx, result);
    });
    assert_eq!(log, "still here@1 None@1");
}

#[test]
fn each_firing_stops_its_own_level() {
    for (outer, inner, expected) in [(9, 2, "Some(None)@3"), (2, 9, "None@3")] {
        let log = play(move |cx| {
            let (outer, inner) = (fires_in(cx, outer), fires_in(cx, inner));
            let result = cx.cancel_on(&outer, |cx| cx.cancel_on(&inner, forever));
            show(cx, result);
        });
        assert_eq!(log, expected);
    }
}

#[test]
fn one_firing_for_two_levels_stops_the_outer() {
    let log = play(|cx| {
        let stop = fires_in(cx, 1);
        let result = cx.cancel_on(&stop, |cx| cx.cancel_on(&stop, forever));
        show(cx, result);
    });
    assert_eq!(log, "None@2");
}

#[test]
fn it_and_a_timeout_pass_through_each_other() {
    let log = play(|cx| {
        let result = cx.cancel_on(&fires_in(cx, 2), |cx| cx.timeout(0.1, forever));
        show(cx, result);
        let result = cx.timeout(0.1, |cx| cx.cancel_on(&fires_in(cx, 9), forever));
        show(cx, result);
    });
    assert_eq!(log, "None@3 Err(TimedOut)@9");
}

#[test]
fn a_paused_fiber_goes_on_only_after_the_pause() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    rig.spawn_with(&group, |cx| {
        let result = cx.cancel_on(&fires_in(cx, 2), |cx| cx.all(forever, forever));
        show(cx, result);
    });
    rig.step();
    let pause = group.pause();
    rig.steps(5);
    drop(pause);
    rig.step();
    assert_eq!(rig.log(), "None@7");
}

#[test]
fn a_firing_from_another_thread_acts_in_the_next_frame() {
    let mut rig = Rig::new();
    let stop = Emitter::new();
    let heard = stop.clone();
    let fiber = rig.spawn(move |cx| cx.cancel_on(&heard, count_frames));
    rig.step();
    std::thread::spawn(move || stop.fire(())).join().unwrap();
    rig.step();
    assert_eq!((fiber.take(), rig.world.count), (Some(Ok(None)), 1));
}

#[test]
fn clearing_an_emitters_listeners_does_not_disarm_it() {
    play(|cx| {
        let stop = fires_in(cx, 1);
        let result = cx.cancel_on(&stop, |cx| {
            stop.clear_listeners();
            cx.wait_frames(5);
        });
        assert_eq!(result, None);
    });
}
