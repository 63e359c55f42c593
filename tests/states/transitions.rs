//! Transitions that are wired from outside a state.

use sinew::Emitter;

use crate::rig::panic_text;
use crate::*;

#[test]
fn a_target_is_entered_and_updated_in_the_same_update() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    machine.from(A).when(|world| world.flag).go_to(B);
    rig.start(machine);
    assert_eq!(rig.update(), "+A A");
    rig.world.flag = true;
    assert_eq!([rig.update(), rig.update()], ["-A +B B", "B"]);
}

#[test]
fn transitions_are_tested_again_after_the_update() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    machine.from(A).when(|world| world.log.len() == 2).go_to(B);
    rig.start(machine);
    assert_eq!(rig.update(), "+A A -A +B");
}

#[test]
fn of_two_true_transitions_the_first_added_wins() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B, C]));
    machine.from(A).when(|_| true).go_to(B);
    machine.from(A).when(|_| true).go_to(C);
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["+A -A +B B", "B"]);
}

#[test]
fn an_update_makes_at_most_one_transition() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    machine.from(A).when(|_| true).go_to(B);
    machine.from(B).when(|_| true).go_to(A);
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["+A -A +B B", "-B +A A"]);
}

#[test]
fn a_state_that_stops_itself_takes_its_exit_transition() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).update(|visit| visit.stop());
    machine.from(A).on_stop().go_to(B);
    let (control, _) = rig.start(machine);
    assert_eq!((rig.update().as_str(), control.stack()), ("+B", vec![B]));
}

#[test]
fn a_stopped_state_leaves_even_if_its_exit_transition_pushes() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    machine.from(A).on_stop().push(B);
    let (control, _) = rig.start(machine);
    control.stop();
    assert_eq!(rig.update(), "+A -A +B B");
}

#[test]
fn with_no_exit_transition_the_state_below_comes_to_the_front() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A]));
    machine.state(B).update(|visit| visit.stop());
    rig.start(machine).0.push(B);
    assert_eq!([rig.update(), rig.update()], ["+A (+A) (A) (-A)", "A"]);
}

#[test]
fn an_event_from_before_a_visit_triggers_nothing() {
    let (mut rig, mut machine, event) = (Rig::new(), machine(&[A, B]), Emitter::new());
    machine.from(A).on(&event).go_to(B);
    rig.start(machine);
    event.fire(());
    assert_eq!(rig.update(), "+A A");
    event.fire(());
    assert_eq!(rig.update(), "-A +B B");
}

#[test]
fn an_event_from_the_last_visit_triggers_nothing() {
    let (mut rig, mut machine, event) = (Rig::new(), machine(&[A, B]), Emitter::new());
    machine.from(A).on(&event).go_to(B);
    let (control, _) = rig.start(machine);
    rig.step();
    event.fire(());
    control.go_to(A);
    assert_eq!([rig.update(), rig.update()], ["+A A -A +A A", "A"]);
}

#[test]
fn one_event_opens_and_closes_a_dialog_on_consecutive_frames() {
    let (mut rig, mut machine, escape) = (Rig::new(), machine(&[A, B]), Emitter::new());
    machine.from(A).on(&escape).push(B);
    machine.from(B).on(&escape).pop();
    let (control, _) = rig.start(machine);
    rig.step();
    let tops = [true, true, true, true, false].map(|pressed| {
        pressed.then(|| escape.fire(()));
        rig.step();
        control.current().unwrap()
    });
    assert_eq!(tops, [B, A, B, A, A]);
}

#[test]
fn wiring_a_key_that_has_no_state_panics_with_the_remedy() {
    let mut machine = machine(&[A]);
    assert_eq!(
        panic_text(|| machine.from(A).on_stop().go_to(D)),
        "cannot wire a transition: the machine has no state D; first give it one with `state` or \
         `add`"
    );
    assert!(panic_text(|| drop(machine.from(C))).contains("no state C"));
}

#[test]
fn a_key_has_one_state() {
    let mut machine = machine(&[A]);
    assert!(panic_text(|| machine.add(A, Logged(A))).starts_with("cannot add state A"));
}
