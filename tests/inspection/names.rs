//! Names that nobody had to give, and the ages of waits.

use std::time::Duration;

use sinew::wait::{first, seconds, until};
use sinew::{Cx, Emitter, Latch, Permits, Selector, StateMachine, Task, Timer};

use crate::printing::lines;
use crate::rig::{Rig, World};
use crate::{idle, oldest};

type Body = fn(&mut Cx<World>);

fn patrol(cx: &mut Cx<World>) {
    cx.wait_frames(9);
}

fn spin(_: &mut World, _: f32) -> Option<()> {
    None
}

/// What each fiber but the first is shown as.
fn children_of(body: Body) -> Vec<String> {
    let mut rig = Rig::new();
    rig.spawn_with("parent", body);
    rig.step();
    let title = |line: &String| line.trim().split(" waits").next().unwrap().to_owned();
    lines(&rig.snapshot())[2..].iter().map(title).collect()
}

#[test]
fn a_fiber_an_arm_or_a_behaviour_is_shown_by_its_function() {
    let cases: [(Body, &[&str]); 8] = [
        (|cx| _ = (cx.spawn(patrol), cx.spawn_each_frame(spin), idle(cx)), &["patrol", "spin"]),
        (|cx| _ = (cx.branch(patrol), cx.spawner().spawn(idle), idle(cx)), &["patrol", "idle"]),
        (|cx| _ = (cx.spawn_with("named", patrol), idle(cx)), &["named"]),
        (|cx| _ = cx.race(patrol, idle), &["patrol", "idle"]),
        (|cx| _ = cx.all(idle, patrol), &["idle", "patrol"]),
        (|cx| _ = cx.arm(idle).arm(patrol).all(), &["idle", "patrol"]),
        (|cx| _ = cx.in_group(&cx.group(), patrol), &["patrol"]),
        (
            |cx| Selector::new().when(|_| false, idle).otherwise(patrol).run(cx),
            &["conditions", "patrol"],
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(children_of(body), expected);
    }
}

#[test]
fn a_closure_is_shown_by_the_function_around_it() {
    fn guard(cx: &mut Cx<World>) {
        cx.all_each([1], |cx, _| patrol(cx));
    }
    assert_eq!(children_of(guard), ["closure in guard"]);
}

fn line_of(body: impl FnOnce(&mut Cx<World>) + 'static) -> String {
    let mut rig = Rig::new();
    rig.spawn(body);
    rig.step();
    rig.snapshot().rows().nth(1).unwrap().to_string()
}

#[track_caller]
fn is_shown_by_this_line(body: impl FnOnce(&mut Cx<World>) + 'static) {
    let expected = format!(" (made at {}:{}) ", file!(), std::panic::Location::caller().line());
    let line = line_of(body);
    assert!(line.replace(",", "").contains(&expected), "{line}");
}

#[test]
fn what_is_waited_for_is_shown_by_the_line_that_made_it() {
    let taken = |cx: &mut Cx<World>, it: Permits| drop((cx.wait_for(&it), cx.wait_for(&it)));
    is_shown_by_this_line(|cx| cx.wait_for(Emitter::new()));
    is_shown_by_this_line(|cx| cx.wait_for(Emitter::default()));
    is_shown_by_this_line(|cx| _ = cx.wait_for(Emitter::<()>::new().subscribe()));
    is_shown_by_this_line(|cx| cx.wait_for(Latch::new()));
    is_shown_by_this_line(|cx| _ = cx.wait_for(&Task::<()>::pending().0));
    is_shown_by_this_line(|cx| cx.wait_for(Timer::new().run(9.0)));
    is_shown_by_this_line(move |cx| taken(cx, Permits::new(1)));
}

#[test]
fn or_by_its_name_which_stays_text() {
    let (task, _completer) = Task::<()>::pending();
    let lines = [
        line_of(|cx| cx.wait_for(Emitter::named("a\nb"))),
        line_of(|cx| cx.wait_for(Latch::named("a\nb"))),
        line_of(|cx| _ = cx.wait_for(task.named("a\nb"))),
        line_of(|cx| _ = cx.wait_for(first(seconds(1.0), Emitter::<()>::named("a\nb")))),
    ];
    assert!(lines.iter().all(|line| line.contains(r" (a\nb)")), "{lines:#?}");
}

#[test]
fn a_wait_knows_its_age_however_often_it_looks() {
    let bodies: [Body; 7] = [
        idle,
        |cx| cx.wait_seconds(9.0),
        |cx| cx.wait_until(|_| false),
        |cx| cx.wait_for(until(|_| false)),
        |cx| cx.tween(9.0, |_, _| ()),
        |cx| {
            loop {
                cx.next_frame();
            }
        },
        |cx| {
            let mut machine = StateMachine::new(());
            machine.state(()).update(|_| ());
            machine.run(cx);
        },
    ];
    for body in bodies {
        let mut rig = Rig::new();
        rig.spawn(move |cx| (cx.next_frame(), body(cx)));
        (0..5).for_each(|_| rig.step_by(0.5));
        assert_eq!(oldest(&rig, |fiber| fiber.time_waited()), Duration::from_millis(1500));
        assert!(rig.snapshot().to_string().contains(", 1.5 s so far;"));
    }
}
