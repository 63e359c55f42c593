//! Where errors go: waiters, the handlers of groups, and the scheduler's.

use std::sync::mpsc::{Receiver, channel};

use sinew::{Cx, Error, Failure, Fallible, Group, Task};

use crate::rig::{Rig, World};
use crate::script::*;

/// Gives the group a handler, and returns what that hears.
fn listen(group: &Group) -> Receiver<String> {
    let (sender, receiver) = channel();
    group.on_error(move |failure| sender.send(failure.error().to_string()).unwrap());
    receiver
}

fn heard(handler: &Receiver<String>) -> Vec<String> {
    handler.try_iter().collect()
}

#[test]
fn the_nearest_handler_wins() {
    let mut rig = Rig::new();
    let outer = rig.root().child("outer");
    let inner = outer.child("inner");
    let (outer_handler, inner_handler) = (listen(&outer), listen(&inner));
    for group in [rig.root(), &outer, &outer.child("bare"), &inner] {
        rig.try_spawn(group, |cx| fail_after(cx, 1, cx.group().name()));
    }
    rig.run_out();
    assert_eq!(heard(&inner_handler), ["inner"]);
    assert_eq!(heard(&outer_handler), ["outer", "bare"]);
    assert_eq!(reported(&rig), ["root"]);
}

#[test]
fn a_groups_handler_gets_the_panic_of_a_fiber_spawned_two_deep() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let handler = listen(&group);
    rig.spawn_with(&group, |cx| cx.spawn(|cx| cx.spawn(|cx| panic_after(cx, 1, "deep"))));
    drop(group);
    rig.run_out();
    assert_eq!(heard(&handler), ["it panicked: deep"]);
}

#[test]
fn a_handler_can_cancel_its_group() {
    let mut rig = Rig::new();
    rig.expect_to_be_outlived();
    let squad = rig.root().child("squad");
    let failed = squad.clone();
    squad.on_error(move |_| failed.cancel());
    rig.spawn_with(&squad, |cx| hold(cx, "peer"));
    rig.spawn_with(&squad, |cx| cx.report("lost"));
    rig.step();
    assert_eq!(rig.log(), "~peer");
}

#[test]
fn a_fiber_can_report_a_failure_and_go_on() {
    let mut rig = Rig::new();
    rig.spawn_with("scout", |cx| {
        cx.report("no path");
        note_after(cx, 1, "went on");
    });
    rig.step();
    let [failure] = &rig.failures()[..] else { panic!("not one failure") };
    assert_eq!((failure.name(), &*failure.error().to_string()), (Some("scout"), "no path"));
    rig.step();
    assert_eq!(rig.log(), "went on@2");
}

#[test]
fn a_report_bears_the_name_that_the_fiber_had_at_the_time() {
    let mut rig = Rig::new();
    rig.spawn_with("scout", |cx| {
        cx.report("no path");
        cx.set_name("deserter");
        cx.report("no orders");
    });
    rig.step();
    let failures = rig.failures();
    let names: Vec<_> = failures.iter().map(Failure::name).collect();
    assert_eq!(names, [Some("scout"), Some("deserter")]);
}

#[test]
fn a_report_from_an_arm_of_an_interruptible_body_reaches_the_groups_handler() {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    let handler = listen(&group);
    rig.spawn_with(&group, |cx| {
        let body = |cx: &mut Cx<World>| cx.race(forever, |cx| cx.report("deep"));
        cx.interruptible(&fires_in(cx, 9), body, |_, ()| unreachable!());
    });
    rig.step();
    assert_eq!(heard(&handler), ["deep"]);
}

#[test]
fn a_branchs_panic_is_reported_and_spares_its_parent() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.branch(|cx| panic_after(cx, 1, "branch"));
        note_after(cx, 3, "parent");
    });
    rig.run_out();
    assert_eq!(rig.log(), "parent@4");
    assert_eq!(reported(&rig), ["it panicked: branch"]);
}

#[test]
fn an_err_that_nobody_receives_is_reported_once_with_its_origin() {
    let mut rig = Rig::new();
    let (_kept, line) = (rig.try_spawn("loader", |cx| fail_after(cx, 1, "missing")), line!());
    rig.steps(5);
    let [failure] = &rig.failures()[..] else { panic!("not one failure") };
    assert_eq!((failure.name(), failure.spawn_site().line()), (Some("loader"), line));
    assert_eq!(failure.error().to_string(), "missing");
}

#[test]
fn an_err_that_is_waited_for_keeps_its_type_and_is_not_reported() {
    play(|cx| {
        let parser = cx.try_spawn("parser", |cx| Ok(after(cx, 1, "x").parse::<u32>()?));
        let Err(Error::Failed(error)) = cx.wait_for(parser) else { panic!("it did not fail") };
        assert!(error.is::<std::num::ParseIntError>());
    });
}

#[test]
fn try_spawn_delivers_an_ok_value() {
    play(|cx| {
        let parser = cx.try_spawn("parser", |cx| Ok(after(cx, 1, "7").parse::<u32>()?));
        assert_eq!(cx.wait_for(parser), Ok(7));
    });
}

#[test]
fn one_question_mark_keeps_an_error_of_sinews_as_it_was() {
    let mut rig = Rig::new();
    rig.try_spawn("prompt", |cx| Ok(cx.timeout(0.1, forever)?));
    rig.run_out();
    assert_eq!(rig.failures()[0].error(), &Error::TimedOut);
}

/// Stands in for a callback API. It answers with `reply` two frames from now.
fn request(cx: &mut Cx<World>, reply: &'static str) -> Fallible<u32> {
    let (task, completer) = Task::pending();
    cx.spawn(move |cx| completer.complete(after(cx, 2, reply)));
    Ok(cx.wait_for(task)?.parse()?)
}

/// A promise chain of `then`, `then` and `finally`.
fn add_replies(cx: &mut Cx<World>, replies: [&'static str; 2]) -> Fallible<u32> {
    let cx = &mut cx.defer(|world| world.say("~finally"));
    let first = request(cx, replies[0])?;
    Ok(first + request(cx, replies[1])?)
}

#[test]
fn then_is_the_next_line_and_finally_is_defer() {
    let log = play(|cx| {
        let sum = add_replies(cx, ["3", "4"]);
        show(cx, sum);
    });
    assert_eq!(log, "~finally Ok(7)@5");
}

#[test]
fn a_rejection_skips_later_steps_and_catch_is_a_match() {
    let log = play(|cx| {
        let sum = add_replies(cx, ["x", "4"]).unwrap_or(0);
        show(cx, sum);
    });
    assert_eq!(log, "~finally 0@3");
}

#[test]
fn sequence_is_a_loop_that_stops_at_the_first_error() {
    let mut rig = Rig::new();
    rig.try_spawn("sequence", |cx| {
        for reply in ["1", "2", "x", "4"] {
            let number = request(cx, reply)?;
            show(cx, number);
        }
        Ok(())
    });
    rig.run_out();
    assert_eq!(rig.log(), "1@3 2@5");
    assert_eq!(reported(&rig), ["invalid digit found in string"]);
}
