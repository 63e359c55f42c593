//! The first of several plain waits.

use sinew::wait::{first, first_of, frames, realtime, seconds, until};
use sinew::{Emitter, Task};

use crate::rig::{OnDrop, Rig, World, panic_text};
use crate::script::*;

#[test]
fn an_event_wins_and_the_timer_is_withdrawn() {
    let log = play(|cx| {
        let winner = cx.wait_for(first(fires(cx, [(2, 'k')]), seconds(9.0)));
        show(cx, (winner, cx.stats().timers()));
    });
    assert_eq!(log, "(Left('k'), 0)@3");
}

#[test]
fn a_timer_wins_and_the_event_is_withdrawn() {
    let log = play(|cx| {
        let key = Emitter::<char>::new();
        let winner = cx.wait_for(first(&key, seconds(0.1)));
        show(cx, (winner, key.has_listeners()));
    });
    assert_eq!(log, "(Right(()), false)@7");
}

#[test]
fn it_takes_no_stack() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(1);
    rig.spawn(|cx| {
        let winner = cx.wait_for(first(frames(9), first(realtime(0.1), seconds(0.2))));
        show(cx, winner);
    });
    rig.run_out();
    assert_eq!(rig.log(), "Right(Left(()))@7");
}

#[test]
fn a_loser_is_dropped_without_an_unwind() {
    play(|cx| {
        let witness = OnDrop(|| assert!(!std::thread::panicking()));
        let never = until(move |_: &World| {
            let _owned = &witness;
            false
        });
        cx.wait_for(first(never, frames(2)));
    });
}

#[test]
fn if_both_are_over_the_left_wins() {
    let log = play(|cx| {
        let winner = cx.wait_for(first(seconds(0.1), frames(6)));
        show(cx, winner);
        let winner = cx.wait_for(first(frames(6), seconds(0.1)));
        show(cx, winner);
    });
    assert_eq!(log, "Left(())@7 Left(())@13");
}

#[test]
fn an_event_and_a_timer_in_one_frame_resume_the_fiber_once() {
    let mut rig = Rig::new();
    let key = Emitter::new();
    let heard = key.clone();
    rig.spawn(move |cx| {
        let winner = cx.wait_for(first(&heard, frames(2)));
        show(cx, winner);
        note_after(cx, 3, "next");
    });
    rig.steps(2);
    key.fire('k');
    rig.step();
    assert_eq!(rig.stats().resumed(), 1);
    rig.run_out();
    assert_eq!(rig.log(), "Left('k')@3 next@6");
}

#[test]
fn a_task_that_loses_can_be_waited_for_again() {
    let log = play(|cx| {
        let (task, completer) = Task::pending();
        cx.spawn(|cx| completer.complete(after(cx, 3, 7)));
        for _ in 0..2 {
            let winner = cx.wait_for(first(&task, frames(2)));
            show(cx, winner);
        }
    });
    assert_eq!(log, "Right(())@3 Left(Ok(7))@4");
}

#[test]
fn a_finished_task_that_loses_a_tie_keeps_its_value() {
    play(|cx| {
        let (task, completer) = Task::pending();
        completer.complete(7);
        cx.wait_for(first(frames(0), &task));
        assert_eq!(task.take(), Some(Ok(7)));
    });
}

#[test]
fn a_condition_is_tested_each_frame_and_does_not_restart_the_timer() {
    let log = play(|cx| {
        let mut tests = 0;
        let never = until(|_: &World| {
            tests += 1;
            false
        });
        let winner = cx.wait_for(first(never, seconds(0.1)));
        show(cx, (winner, tests));
    });
    assert_eq!(log, "(Right(()), 7)@7");
}

#[test]
fn first_of_gives_the_position_and_leaves_the_losers_running() {
    let log = play(|cx| {
        let runners = [4, 2, 3].map(|frames| cx.spawn(move |cx| after(cx, frames, frames)));
        let winner = cx.wait_for(first_of(&runners));
        show(cx, winner);
        let last = cx.wait_for(&runners[0]);
        show(cx, last);
    });
    assert_eq!(log, "(1, Ok(2))@3 Ok(4)@5");
}

#[test]
fn first_of_no_waits_panics_clearly() {
    let text = panic_text(|| first_of::<World, Emitter>([]));
    assert_eq!(text, "cannot wait for the first of no waits; check for an empty list");
}
