//! What has happened, in words.

use sinew::history::Kind;
use sinew::{Cx, Emitter, Fallible, Options, Selector, StateMachine};

use crate::idle;
use crate::rig::{Rig, World, panic_text};

type Body = fn(&mut Cx<World>);

fn recording() -> Rig {
    let rig = Rig::new();
    rig.keep_history(1000);
    rig
}

/// The events of these kinds, with `HERE` for any line of the tests.
fn events(rig: &Rig, kinds: &[Kind]) -> Vec<String> {
    let history = rig.history();
    let chosen = history.events().iter().filter(|event| kinds.contains(&event.kind()));
    let hide = |word: &str| match word.rsplit_once(".rs:") {
        Some((_, line)) => format!("HERE{}", line.trim_start_matches(char::is_numeric)),
        None => word.to_owned(),
    };
    chosen
        .map(|event| event.to_string().split(' ').map(hide).collect::<Vec<_>>().join(" "))
        .collect()
}

fn events_of(body: Body, kinds: &[Kind]) -> Vec<String> {
    let mut rig = recording();
    rig.spawn_with("a", body);
    rig.steps(4);
    rig.failures();
    events(&rig, kinds)
}

fn patrol(cx: &mut Cx<World>) {
    cx.wait_seconds(60.0);
}

fn hears_player(cx: &mut Cx<World>) {
    cx.wait_frames(2);
}

#[test]
fn a_lost_race_has_its_frame_its_line_and_its_winner() {
    let mut rig = recording();
    let orc = rig.root().child("level").child("orc 7");
    let line = line!() + 1;
    rig.spawn_with(&orc, |cx| cx.race(patrol, hears_player));
    rig.run_out();
    let expected = format!(
        "frame 3: level / orc 7: `patrol` is cancelled: lost the race at {}:{line} to `hears_player`\n",
        file!()
    );
    assert!(rig.history().to_string().contains(&expected), "{}", rig.history());
}

#[test]
fn each_spawn_wait_wake_and_end_is_told_with_its_cause() {
    let mut rig = recording();
    let alarm = Emitter::named("alarm");
    let heard = alarm.clone();
    let raised = alarm.clone();
    rig.spawn_with("guard", move |cx| {
        cx.spawn_after_with("thief", 0.03, move |_| raised.fire(()));
        cx.wait_for(&heard);
        cx.wait_for(&heard);
        cx.wait_until(|world| world.flag);
    });
    rig.steps(3);
    alarm.fire(());
    rig.step();
    rig.world.flag = true;
    rig.step();
    let expected = [
        "frame 0: `guard` is spawned at HERE",
        "frame 1: `thief` is spawned at HERE by `guard`",
        "frame 1: `thief` waits for time at HERE",
        "frame 1: `guard` waits for an emitter (alarm) at HERE",
        "frame 3: `thief` is woken at HERE: its time is up",
        "frame 3: `guard` is woken at HERE by `thief`",
        "frame 3: `thief` returns",
        "frame 3: `guard` waits for an emitter (alarm) at HERE",
        "frame 3: `guard` is woken at HERE by the game loop or another thread",
        "frame 4: `guard` waits for a condition at HERE",
        "frame 5: `guard` is woken at HERE: its closure is done",
        "frame 5: `guard` returns",
    ];
    assert_eq!(events(&rig, &[Kind::Spawn, Kind::Wait, Kind::Wake, Kind::End]), expected);
}

#[test]
fn a_fiber_in_a_loop_of_frames_has_one_wait_and_is_still_known_as_a_waker() {
    let mut rig = recording();
    let alarm = Emitter::named("alarm");
    let heard = alarm.clone();
    rig.spawn_with("guard", move |cx| cx.wait_for(heard));
    rig.spawn_with(Options::from("thief").group(&rig.root().child("gang")), move |cx| {
        loop {
            cx.next_frame();
            (cx.frame() == 50).then(|| alarm.fire(()));
        }
    });
    rig.steps(99);
    let expected = [
        "frame 1: `guard` waits for an emitter (alarm) at HERE",
        "frame 1: gang: `thief` waits for the next frame at HERE",
        "frame 50: `guard` is woken at HERE by `thief` in gang",
    ];
    assert_eq!(events(&rig, &[Kind::Wait, Kind::Wake]), expected);
}

#[test]
fn every_cancel_says_why() {
    fn fail(_: &mut Cx<World>) -> Fallible {
        Err("no".into())
    }
    fn wait(cx: &mut Cx<World>) -> Fallible {
        Ok(()).map(|()| idle(cx))
    }
    let cases: [(Body, &str); 11] = [
        (|cx| cx.spawn(idle).cancel(), "`idle` is cancelled: through its handle at HERE by `a`"),
        (
            |cx| drop(cx.spawn(idle).cancel_on_drop()),
            "`idle` is cancelled: its guard was dropped by `a`",
        ),
        (|cx| _ = cx.branch(idle), "`idle` is cancelled: its parent has ended"),
        (|cx| cx.exit(), "`a` is cancelled: `exit` was called at HERE"),
        (
            |cx| _ = cx.try_all(wait, fail),
            "`wait` is cancelled: given up at HERE after the failure of `fail`",
        ),
        (|cx| _ = cx.timeout(0.0, idle), "`a` is cut short at HERE: a timeout ran out"),
        (
            |cx| _ = (cx.branch(idle), cx.root().cancel_fibers()),
            "`idle` is cancelled: along with its parent",
        ),
        (
            |cx| {
                let orcs = cx.root().child("orcs");
                cx.spawn_with(&orcs, idle);
                orcs.cancel();
            },
            "orcs: `idle` is cancelled: with the group `orcs` at HERE by `a`",
        ),
        (
            |cx| {
                let orcs = cx.root().child("orcs");
                orcs.cancel();
                cx.spawn_with(&orcs, idle);
            },
            "orcs: `idle` is cancelled: its parent or its group was already",
        ),
        (
            |cx| {
                let hit = Emitter::new();
                let own = hit.clone();
                cx.spawn_with("b", move |_| own.fire(()));
                cx.cancel_on(&hit, idle);
            },
            "`a` is cut short at HERE: its event was fired by `b`",
        ),
        (
            |cx| {
                cx.spawn_after(0.0, |world| world.flag = true);
                Selector::<World>::new().when(|it| it.flag, idle).otherwise(patrol).run(cx)
            },
            "`patrol` is cancelled: lost the race at HERE to `idle`",
        ),
    ];
    for (body, expected) in cases {
        let events = events_of(body, &[Kind::Cancel]);
        assert!(events.last().unwrap().ends_with(expected), "{events:#?}");
    }
}

#[test]
fn transitions_and_failures_are_told() {
    fn is_ready(_: &World) -> bool {
        true
    }
    let machine: Body = |cx| {
        let mut machine = StateMachine::new(1);
        machine.state(1);
        machine.state(2).body(|_, states| states.go_to(3));
        machine.state(3).body(|_, _| panic!("two\nlines"));
        machine.from(1).when(is_ready).go_to(2);
        machine.run(cx);
        cx.report("oops");
    };
    let expected = [
        "frame 1: `a` enters 1",
        "frame 1: `a` goes from 1 to 2, when is_ready at HERE",
        "frame 2: `a` goes from 2 to 3",
        r"frame 2: state 3: `3` fails: it panicked: two\nlines",
        "frame 3: `a` leaves 3",
        "frame 3: `a` reports an error: oops",
    ];
    assert_eq!(events_of(machine, &[Kind::Transition, Kind::Failure]), expected);
}

#[test]
fn the_ring_keeps_the_latest_and_can_be_resized_at_any_time() {
    let mut rig = Rig::new();
    rig.spawn_with("a", |cx| (0..99).for_each(|_| cx.wait_frames(2)));
    rig.steps(3);
    assert!(rig.history().to_string().contains("call `keep_history`"));
    let frames = |rig: &Rig| rig.history().events().iter().map(|it| it.frame()).collect::<Vec<_>>();
    rig.keep_history(4);
    rig.steps(10);
    assert_eq!(frames(&rig), [11, 11, 13, 13]);
    rig.keep_history(1);
    assert_eq!(events(&rig, &[Kind::Wait]), ["frame 13: `a` waits for frames at HERE"]);
    rig.keep_history(0);
    rig.steps(2);
    assert!(frames(&rig).is_empty());
    assert!(panic_text(|| rig.keep_history(usize::MAX)).contains("the most is 16777216"));
}

#[test]
fn a_very_long_name_is_cut_between_letters() {
    let rig = recording();
    rig.spawn_with("龍".repeat(10_000), idle);
    assert_eq!(rig.history().tracks()[0].fiber, "龍".repeat(170));
}

#[test]
fn a_wait_that_is_older_than_the_ring_has_its_slice() {
    let mut rig = Rig::new();
    rig.spawn(idle);
    (0..3).for_each(|_| rig.step_by(1.0));
    rig.keep_history(9);
    let history = rig.history();
    let tracks = history.tracks();
    let [(span, _)] = &tracks[0].slices[..] else { panic!("{tracks:?}") };
    assert_eq!((&*tracks[0].fiber, span.start.as_secs(), span.end.as_secs()), ("idle", 1, 3));
}
