//! The fibers that a visit owns.

use std::sync::mpsc::channel;

use sinew::Task;

use crate::rig::note;
use crate::*;

fn loader() -> Machine {
    let mut machine = machine(&[B]);
    machine.state(A).body(|cx, _| {
        for _ in 0..10 {
            cx.wait_seconds(1.0);
            cx.world().count += 1;
        }
    });
    machine.from(A).on_stop().go_to(B);
    machine
}

#[test]
fn a_loader_counts_to_ten_and_then_stops() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(loader());
    rig.steps(600);
    assert_eq!((rig.world.count, control.current()), (9, Some(A)));
    assert_eq!((rig.update().as_str(), rig.world.count), ("+B", 10));
}

#[test]
fn no_line_after_a_wait_runs_once_its_state_is_left() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(loader());
    rig.steps(210);
    control.go_to(B);
    rig.steps(600);
    assert_eq!((rig.world.count, rig.len()), (3, 1));
}

#[test]
fn fibers_unwind_before_the_exit_hook() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine
        .state(A)
        .enter(|visit| {
            visit.spawn(|cx| {
                cx.spawn(|cx| cx.defer(|world| world.say("inner")).wait_frames(9));
                cx.defer(|world| world.say("outer")).wait_frames(9);
            });
        })
        .exit(|visit| visit.world().say("-A"));
    let (control, _) = rig.start(machine);
    rig.step();
    control.go_to(B);
    assert_eq!(rig.update(), "outer inner -A +B B");
}

#[test]
fn jobs_are_abandoned_before_the_exit_hook() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    let (send, completers) = channel();
    machine
        .state(A)
        .body(move |cx, _| {
            let (task, completer) = Task::<()>::pending();
            send.send(completer).unwrap();
            cx.wait_for(task).unwrap();
        })
        .exit(move |visit| visit.world().say(completers.recv().unwrap().is_abandoned()));
    let (control, _) = rig.start(machine);
    rig.step();
    control.go_to(B);
    assert_eq!(rig.update(), "true +B B");
}

/// The frame in which a three-frame wait ends, if its state is covered for five.
fn end_of_a_covered_wait(pauses: bool) -> String {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    let state = machine.state(A).body(|cx, _| {
        cx.wait_frames(3);
        note(cx, "done");
    });
    pauses.then(|| state.pause_when_covered());
    machine.state(B).body(|cx, _| cx.wait_frames(3));
    let (control, _) = rig.start(machine);
    rig.step();
    control.push(B);
    rig.run_out();
    rig.log()
}

#[test]
fn a_covered_states_fibers_run_on_unless_it_asks() {
    assert_eq!([false, true].map(end_of_a_covered_wait), ["done@4", "done@7"]);
}

#[test]
fn a_nested_machine_exits_before_the_state_that_runs_it() {
    let (mut rig, mut outer) = (Rig::new(), Machine::new(D));
    outer.state(D).body(|cx, _| machine(&[A]).run(cx)).exit(|visit| visit.world().say("-D"));
    let (control, _) = rig.start(outer);
    assert_eq!(rig.update(), "+A A");
    control.stop();
    assert_eq!(rig.update(), "-A -D");
}

#[test]
fn the_end_of_a_nested_machine_stops_the_state_that_runs_it() {
    let (mut rig, mut outer) = (Rig::new(), Machine::new(D));
    outer.state(D).body(|cx, _| {
        let mut inner = machine(&[A]);
        inner.from(A).when(|_| true).pop();
        inner.run(cx);
    });
    outer.add(B, Logged(B));
    outer.from(D).on_stop().go_to(B);
    rig.start(outer);
    assert_eq!([rig.update(), rig.update()], ["+A -A", "+B B"]);
}

#[test]
fn a_body_that_panics_pops_its_state_and_takes_no_exit_transition() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).body(|_, _| panic!("no disk"));
    machine.from(A).on_stop().go_to(B);
    rig.start(machine);
    rig.run_out();
    assert_eq!((rig.log(), rig.failure()), (String::new(), "it panicked: no disk".into()));
}
