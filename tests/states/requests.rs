//! Hooks, bodies and game code that steer a machine directly.

use crate::*;

#[test]
fn a_hook_chooses_its_successor_ahead_of_the_wiring() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B, C, D]));
    machine.state(A).enter(|visit| {
        visit.go_to(B);
        visit.go_to(D);
    });
    machine.from(A).when(|_| true).go_to(C);
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["+B B", "B"]);
}

#[test]
fn game_code_is_obeyed_in_order_with_one_transition_an_update() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B, C, D]));
    control.go_to(B);
    control.go_to(C);
    control.push(D);
    let updates = [rig.update(), rig.update(), rig.update()];
    assert_eq!(updates, ["+A -A +B B", "-B +C C", "(+C) (C) +D D"]);
}

#[test]
fn game_code_is_not_lost_to_a_state_that_chose_first() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B, C]));
    machine.state(A).body(|_, control| control.go_to(B));
    let (control, _) = rig.start(machine);
    rig.step();
    control.go_to(C);
    assert_eq!([rig.update(), rig.update()], ["+B B", "-B +C C"]);
}

#[test]
fn a_covered_state_leaves_when_it_comes_to_the_front() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B, C]));
    machine.state(A).background_update(|visit| visit.go_to(C));
    let (control, _) = rig.start(machine);
    control.push(B);
    assert_eq!([rig.update(), rig.update()], ["+B B", "B"]);
    control.stop_state(B);
    assert_eq!([rig.update(), rig.update()], ["-B", "+C C"]);
}

#[test]
fn a_covered_state_whose_hook_asks_to_leave_runs_no_more_of_its_body() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B, C]));
    machine.state(A).background_update(|visit| visit.go_to(C)).body(|cx, _| {
        loop {
            cx.world().say("body");
            cx.next_frame();
        }
    });
    let (control, _) = rig.start(machine);
    assert_eq!(rig.update(), "body");
    control.push(B);
    assert_eq!([rig.update(), rig.update(), rig.update()], ["+B B", "B", "B"]);
}

#[test]
fn a_control_kept_from_an_old_visit_moves_nothing() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    let (keep, kept) = std::sync::mpsc::channel();
    machine.state(A).enter(move |visit| keep.send(Control::clone(visit)).unwrap());
    let (control, _) = rig.start(machine);
    control.go_to(A);
    rig.step();
    kept.recv().unwrap().go_to(B);
    rig.step();
    assert_eq!(control.stack(), [A]);
}

#[test]
fn another_thread_can_steer() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B]));
    std::thread::scope(|scope| drop(scope.spawn(|| control.go_to(B))));
    assert_eq!(rig.update(), "+A -A +B B");
}

#[test]
fn a_state_cannot_be_on_the_stack_twice() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B]));
    control.push(B);
    for request in [Control::push, Control::go_to] {
        request(&control, A);
        rig.step();
        assert_eq!(
            rig.failure(),
            "cannot enter state A: it is on the stack already; stop it first"
        );
        assert_eq!(control.stack(), [A, B]);
    }
}

#[test]
fn going_to_a_key_that_has_no_state_is_reported_and_changes_nothing() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A]));
    control.go_to(D);
    assert_eq!([rig.update(), rig.update()], ["+A A", "A"]);
    assert!(rig.failure().starts_with("cannot enter state D: the machine has no state D"));
}

#[test]
fn a_body_that_names_a_missing_successor_still_stops_its_state() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    machine.state(A).body(|_, control| control.go_to(D));
    rig.start(machine);
    rig.run_out();
    assert!(rig.failure().starts_with("cannot enter state D"));
}
