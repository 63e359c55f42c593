//! Transitions from any state, kept events, and payloads.

use sinew::{Emitter, Latch};

use crate::*;

#[test]
fn a_transition_from_any_state_outranks_wires_and_requests() {
    let (mut rig, mut machine, die) = (Rig::new(), machine(&[A, B, C, D]), Emitter::new());
    machine.from(A).when(|world| world.flag).go_to(B);
    machine.from_any().on(&die).go_to(D);
    let (control, _) = rig.start(machine);
    rig.update();
    rig.world.flag = true;
    control.go_to(C);
    control.go_to(B);
    die.fire(());
    assert_eq!([rig.update(), rig.update()], ["-A +D D", "D"]);
}

#[test]
fn its_event_is_not_lost_to_another_transition_in_that_frame() {
    let (mut rig, mut machine, die) = (Rig::new(), machine(&[B, D]), Emitter::new());
    machine.from_any().on(&die).go_to(D);
    machine.state(A).exit(move |_| die.fire(()));
    machine.from(A).when(|_| true).go_to(B);
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["+B B", "-B +D D"]);
}

#[test]
fn it_leaves_its_target_alone() {
    let (mut rig, mut machine, die) = (Rig::new(), machine(&[A]), Emitter::new());
    machine.state(D).body(|cx, _| cx.wait_frames(3));
    machine.from(D).on_stop().go_to(A);
    machine.from_any().on(&die).go_to(D);
    rig.start(machine);
    rig.update();
    let frames = [(); 4].map(|()| {
        die.fire(());
        rig.update()
    });
    assert_eq!((frames, rig.update().as_str()), (["-A", "", "", "+A A"].map(String::from), "A"));
}

#[test]
fn a_wired_reset_exits_the_whole_stack() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B, C]));
    machine.from_any().when(|world| world.flag).reset_to(C);
    rig.start(machine).0.push(B);
    rig.update();
    rig.world.flag = true;
    assert_eq!([rig.update(), rig.update()], ["(A) -B -A +C C", "C"]);
}

#[test]
fn a_subscription_keeps_events_from_before_the_start_and_from_one_frame() {
    let (mut rig, mut machine, next) = (Rig::new(), machine(&[A, B, C, D]), Emitter::new());
    let kept = next.subscribe();
    for (from, to) in [(A, B), (B, C), (C, D)] {
        machine.from(from).on_event(&kept).go_to(to);
    }
    (0..2).for_each(|_| next.fire(()));
    rig.start(machine);
    assert_eq!([(); 3].map(|()| rig.update()), ["+A -A +B B", "-B +C C", "C"]);
}

#[test]
fn an_event_from_a_parallel_machines_enter_is_kept() {
    let (mut rig, entered) = (Rig::new(), Emitter::new());
    let (mut first, mut second) = (machine(&[]), machine(&[A, B]));
    second.from(A).on_event(&entered.subscribe()).go_to(B);
    first.state(A).enter(move |_| entered.fire(()));
    rig.start(first);
    rig.start(second);
    assert_eq!(rig.update(), "+A -A +B B");
}

#[test]
fn a_latch_counts_once_on_each_visit() {
    let (mut rig, mut machine, loaded) = (Rig::new(), machine(&[A, B]), Latch::new());
    machine.from(A).on_event(&loaded).go_to(B);
    let (control, _) = rig.start(machine);
    assert_eq!(rig.update(), "+A A");
    loaded.fire(());
    assert_eq!(rig.update(), "-A +B B");
    control.go_to(A);
    assert_eq!([rig.update(), rig.update()], ["-B +A A", "-A +B B"]);
}

#[test]
fn the_first_payload_is_read_between_exit_and_enter() {
    let (mut rig, mut machine, hit) = (Rig::new(), machine(&[A, B]), Emitter::new());
    machine.from(A).on_event(&hit).with_payload(|world, damage| world.say(damage)).go_to(B);
    rig.start(machine);
    rig.update();
    hit.fire(7);
    hit.fire(8);
    assert_eq!(rig.update(), "-A 7 +B B");
}
