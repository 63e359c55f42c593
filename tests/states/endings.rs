//! Force-stops, cancellation, shutdown and panics.

use crate::*;

/// A, B and C stacked, and D queued.
fn stacked(rig: &mut Rig, machine: Machine) -> (Control<Key>, Handle<()>) {
    let (control, fiber) = rig.start(machine);
    control.push(B);
    control.push(C);
    rig.update();
    control.push(D);
    (control, fiber)
}

#[test]
fn a_force_stop_exits_from_the_top_down_and_drops_the_queue() {
    let mut rig = Rig::new();
    let (control, fiber) = stacked(&mut rig, machine(&[A, B, C, D]));
    control.force_stop();
    assert_eq!(rig.update(), "-C -B -A");
    assert!(fiber.is_finished() && control.current().is_none());
}

#[test]
fn after_a_force_stop_a_deep_stack_works_again() {
    let (mut rig, mut machine) = (Rig::new(), StateMachine::<World, u32>::new(0));
    (0..500).for_each(|key| _ = machine.state(key).exit(move |visit| visit.world().say(key)));
    let control = machine.control();
    rig.spawn(move |cx| machine.run(cx));
    (1..500).for_each(|key| control.push(key));
    rig.step();
    control.force_stop();
    (0..500).for_each(|key| control.push(key));
    rig.step();
    assert!(control.stack().into_iter().eq(0..500));
    assert!(rig.world.log.iter().map(|key| key.parse::<u32>().unwrap()).eq((0..500).rev()));
}

#[test]
fn cancelling_the_owner_exits_from_the_top_down() {
    let mut rig = Rig::new();
    stacked(&mut rig, machine(&[A, B, C, D])).1.cancel();
    assert_eq!(rig.update(), "-C -B -A");
}

#[test]
fn shutdown_exits_from_the_top_down() {
    let mut rig = Rig::new();
    stacked(&mut rig, machine(&[A, B, C, D]));
    rig.shut_down();
    assert_eq!(rig.log(), "-C -B -A");
}

#[test]
fn dropping_the_scheduler_runs_no_hook_and_empties_the_stack() {
    let mut rig = Rig::new();
    let (control, _) = stacked(&mut rig, machine(&[A, B, C, D]));
    rig.scheduler = sinew::Scheduler::new();
    assert_eq!((rig.log(), control.stack()), (String::new(), vec![]));
}

/// One update of A, B and C, where B calls `end` in the background and on exit.
fn ended_from_a_hook(end: fn(&mut Visit<World, Key>)) -> String {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, C, D]));
    machine
        .state(B)
        .background_update(move |visit| _ = visit.world().flag.then(|| end(visit)))
        .exit(end)
        .exit(|visit| visit.world().say("-B"));
    let (_, fiber) = stacked(&mut rig, machine);
    rig.world.flag = true;
    let log = rig.update();
    assert!(fiber.is_finished());
    log
}

#[test]
fn a_force_stop_from_a_hook_exits_each_state_once() {
    assert_eq!(ended_from_a_hook(|visit| visit.force_stop()), "(A) -C -B -A");
}

#[test]
fn cancelling_the_owner_from_a_hook_exits_each_state_once() {
    assert_eq!(ended_from_a_hook(|visit| visit.cx().group().cancel()), "(A) -C -B -A");
}

#[test]
fn a_force_stop_from_an_exit_hook_keeps_the_target_from_entering() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).exit(|visit| visit.force_stop());
    let (control, fiber) = rig.start(machine);
    control.go_to(B);
    assert_eq!((rig.update().as_str(), fiber.is_finished()), ("", true));
}

#[test]
fn a_panic_in_enter_undoes_the_visit() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A]));
    machine.state(B).exit(|visit| visit.world().say("-B")).enter(|visit| {
        visit.spawn(|cx| cx.world().say("spawned"));
        panic!("no texture");
    });
    let (control, _) = rig.start(machine);
    control.push(B);
    assert_eq!([rig.update(), rig.update()], ["+A (+A) (A) (-A) A", "A"]);
    assert_eq!((rig.failure().as_str(), rig.len()), ("it panicked: no texture", 1));
}

#[test]
fn a_panic_in_update_is_reported_once_and_exits_the_state() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    machine.state(A).update(|_| panic!("oops")).exit(|visit| visit.world().say("-A"));
    rig.start(machine);
    rig.run_out();
    assert_eq!([rig.log(), rig.failure()], ["-A", "it panicked: oops"]);
}

#[test]
fn a_panic_in_a_predicate_is_reported_and_exits_the_state() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    machine.from(A).when(|_| panic!("oops")).go_to(B);
    rig.start(machine);
    rig.run_out();
    assert_eq!([rig.log(), rig.failure()], ["+A -A", "it panicked: oops"]);
}

#[test]
fn a_panic_in_exit_during_cancellation_spares_the_states_below() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, C, D]));
    machine.state(B).exit(|_| panic!("oops"));
    stacked(&mut rig, machine).1.cancel();
    assert_eq!([rig.update(), rig.failure()], ["-C -A", "it panicked: oops"]);
}
