//! `race`, and what holds for the arms of every combinator.

use std::cell::Cell;

use sinew::{Cx, Either, Emitter, Error, Phase, Task};

use crate::rig::{Rig, World, note};
use crate::script::*;

#[test]
fn the_first_to_return_wins_and_costs_no_extra_frame() {
    let log = play(|cx| {
        let winner = cx.race(|cx| after(cx, 5, 'a'), |cx| after(cx, 2, 7));
        show(cx, winner);
        let winner = cx.race(|cx| after(cx, 1, 'a'), |cx| after(cx, 2, 7));
        show(cx, winner);
    });
    assert_eq!(log, "Right(7)@3 Left('a')@4");
}

#[test]
fn the_loser_and_its_branches_unwind_before_the_caller_goes_on() {
    let log = play(|cx| {
        cx.race(
            |cx| {
                cx.branch(|cx| hold(cx, "branch"));
                hold(cx, "loser");
            },
            |cx| note_after(cx, 2, "winner"),
        );
        note(cx, "caller");
    });
    assert_eq!(log, "winner@3 ~branch ~loser caller@3");
}

#[test]
fn a_race_spares_the_callers_branches_and_what_a_loser_spawned() {
    let log = play(|cx| {
        cx.branch(|cx| note_after(cx, 3, "branch"));
        cx.race(|cx| _ = cx.wait_for(cx.spawn(|cx| note_after(cx, 4, "spawned"))), |_| ());
        cx.wait_frames(5);
    });
    assert_eq!(log, "branch@4 spawned@5");
}

#[test]
fn arms_borrow_the_callers_locals() {
    let log = play(|cx| {
        let (mut steps, shared) = (Vec::new(), Cell::new(0));
        let walk = |cx: &mut Cx<World>| loop {
            steps.push(cx.frame());
            shared.update(|count| count + 1);
            cx.next_frame();
        };
        cx.race(walk, |cx| cx.wait_until(|_| shared.get() == 3));
        show(cx, steps);
    });
    assert_eq!(log, "[1, 2, 3]@3");
}

#[test]
fn an_arm_that_returns_at_once_keeps_later_ones_from_starting() {
    let log = play(|cx| {
        let winner = cx.arm(|cx| hold(cx, "a")).arm(|_| ()).arm(|cx| note(cx, "never")).race();
        show(cx, winner);
    });
    assert_eq!(log, "~a (1, ())@1");
}

#[test]
fn the_winner_stops_a_loser_that_is_due_in_the_same_frame() {
    let log = play(|cx| {
        cx.race(|cx| cx.wait_frames(2), count_frames);
        show(cx, cx.peek().count);
    });
    assert_eq!(log, "2@3");
}

#[test]
fn of_arms_woken_together_the_first_listed_resumes_first() {
    let log = play(|cx| {
        let bells = [(); 3].map(|()| Emitter::new());
        let rung = bells.clone();
        cx.spawn(move |_| rung.iter().rev().for_each(|bell| bell.fire(())));
        let winner = cx.race_each(&bells, |cx, bell| cx.wait_for(bell));
        show(cx, winner);
    });
    assert_eq!(log, "Ok((0, ()))@1");
}

#[test]
fn the_first_listed_wins_a_tie_whatever_the_kinds_of_wait() {
    let waits: [Script; 5] = [
        |cx| cx.wait_frames(6),
        |cx| cx.wait_seconds(0.1),
        |cx| cx.wait_realtime(0.1),
        |cx| cx.tween(0.1, |_, _| ()),
        |cx| (0..6).for_each(|_| cx.next_frame()),
    ];
    for (left, right) in waits.into_iter().flat_map(|left| waits.map(|right| (left, right))) {
        let log = play(move |cx| {
            let winner = cx.race(left, right);
            show(cx, winner);
        });
        assert_eq!(log, "Left(())@7");
    }
}

#[test]
fn a_nested_race_that_is_listed_first_wins_a_tie() {
    let log = play(|cx| {
        let winner = cx.race(|cx| cx.race(forever, |cx| cx.wait_frames(2)), |cx| cx.wait_frames(2));
        show(cx, winner);
    });
    assert_eq!(log, "Left(Right(()))@3");
}

#[test]
fn among_tasks_that_have_ended_the_first_listed_wins() {
    let log = play(|cx| {
        let [(a, _unfinished), (b, second), (c, third)] = [(); 3].map(|()| Task::pending());
        third.complete('c');
        second.complete('b');
        let winner = cx.race_each([a, b, c], |cx, task| cx.wait_for(task));
        show(cx, winner);
    });
    assert_eq!(log, "Ok((1, Ok('b')))@1");
}

#[test]
fn a_task_that_loses_a_race_still_delivers() {
    let log = play(|cx| {
        let (task, completer) = Task::pending();
        cx.spawn(|cx| completer.complete(after(cx, 4, 7)));
        cx.race(|cx| cx.wait_for(&task), |cx| note_after(cx, 1, "lost"));
        let value = cx.wait_for(task);
        show(cx, value);
    });
    assert_eq!(log, "lost@2 Ok(7)@5");
}

#[test]
fn a_race_over_a_list_gives_the_winners_position() {
    let log = play(|cx| {
        let winner = cx.race_each([5, 2, 9, 2], |cx, frames| after(cx, frames, frames * 10));
        show(cx, (winner, cx.stats().live(), cx.stats().timers()));
    });
    assert_eq!(log, "(Ok((1, 20)), 1, 0)@3");
}

#[test]
fn a_race_over_an_empty_list_fails() {
    play(|cx| assert_eq!(cx.race_each(0..0, |_, _| ()), Err(Error::EmptyRace)));
}

#[test]
fn a_panic_in_an_arm_unwinds_the_others_and_continues_in_the_caller() {
    let log = play(|cx| {
        let caught =
            cx.catch(|cx| cx.race(|cx| hold(cx, "other"), |cx| panic_after(cx, 1, "boom")));
        show(cx, caught);
    });
    assert_eq!(log, r#"~other Err(Panicked(Panic("boom")))@2"#);
}

#[test]
fn a_panic_in_a_losers_cleanup_is_reported_and_the_winner_stands() {
    let mut rig = Rig::new();
    let racer = rig
        .spawn(|cx| cx.race(|cx| forever(&mut cx.defer(|_| panic!("gone"))), |cx| after(cx, 1, 7)));
    rig.run_out();
    assert_eq!(racer.take(), Some(Ok(Either::Right(7))));
    assert_eq!(reported(&rig), ["it panicked: gone"]);
}

#[test]
fn exit_in_an_arm_ends_the_caller() {
    let mut rig = Rig::new();
    let caller = rig.spawn(|cx| {
        tidy(cx, "caller", |cx| cx.race(|cx| hold(cx, "other"), |cx| cx.exit()));
        note(cx, "never");
    });
    rig.step();
    assert_eq!(rig.log(), "~other ~caller");
    assert_eq!(caller.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn arms_share_their_callers_group_and_phase() {
    let mut rig = Rig::new();
    rig.spawn_with(&rig.root().child("camera"), |cx| {
        cx.move_to(Phase::Late);
        cx.race(forever, |cx| {
            cx.next_frame();
            show(cx, (cx.group(), cx.phase()));
        });
    });
    rig.run_out();
    assert_eq!(rig.log(), r#"(Group("camera"), Late)@2"#);
}

#[test]
fn an_arm_past_the_fiber_limit_fails_its_caller_with_the_remedy() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(2);
    rig.spawn(|cx| cx.race(|cx| hold(cx, "first"), forever));
    rig.step();
    let reported = reported(&rig);
    assert!(matches!(&reported[..], [only] if only.contains("set_fiber_limit")), "{reported:?}");
    assert_eq!((rig.log().as_str(), rig.len()), ("~first", 0));
}
