//! What a player's controller needs: switches on the spot, locks and resets.

use sinew::{Emitter, Phase};

use crate::rig::note;
use crate::*;

fn look(visit: &mut Visit<World, Key>, has_switched: bool) {
    let seen = format!("{has_switched}:{:?}", visit.stack());
    visit.world().say(seen);
}

#[test]
fn a_hook_switches_on_the_spot() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine
        .state(A)
        .spawn(|cx, _| cx.defer(|world| world.say("~")).wait_frames(9))
        .update(|visit| {
            if visit.peek().flag {
                let has_switched = visit.switch_to(B);
                look(visit, has_switched);
            }
        })
        .update(|visit| visit.world().say("A"))
        .exit(|visit| visit.world().say("-A"));
    rig.start(machine);
    rig.update();
    rig.world.flag = true;
    assert_eq!([rig.update(), rig.update()], ["~ -A +B true:[B]", "B"]);
}

struct Switching;

impl State<World, Key> for Switching {
    fn enter(&mut self, visit: &mut Visit<World, Key>) {
        let has_switched = visit.switch_to(B);
        look(visit, has_switched);
    }

    fn exit(&mut self, visit: &mut Visit<World, Key>) {
        visit.world().say("-A");
    }
}

#[test]
fn a_typed_state_switches_as_its_hook_returns() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.add(A, Switching);
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["false:[A] -A +B B", "B"]);
}

#[test]
fn states_that_switch_to_each_other_on_entry_do_not_recurse() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    for (from, to) in [(A, B), (B, A)] {
        machine.state(from).enter(move |visit| {
            let has_switched = visit.switch_to(to);
            look(visit, has_switched);
        });
    }
    rig.start(machine);
    assert_eq!(rig.update(), "false:[B] true:[B]");
}

#[test]
fn a_fiber_switches_with_nobody_running_in_between() {
    let in_order = |phase, is_before_the_machine: bool| {
        let (mut rig, machine) = (Rig::new(), machine(&[A, B]));
        let control = machine.control();
        let spawn_callers = |rig: &Rig| {
            let control = control.clone();
            rig.spawn_with(phase, move |cx| {
                cx.next_frame();
                let has_switched = control.switch_to(cx, B);
                note(cx, format!("{has_switched}:{:?}", control.stack()));
            });
            rig.spawn_with(phase, |cx| {
                cx.next_frame();
                note(cx, "other");
            });
        };
        is_before_the_machine.then(|| spawn_callers(&rig));
        rig.start(machine);
        (!is_before_the_machine).then(|| spawn_callers(&rig));
        rig.update();
        [rig.update(), rig.update()]
    };
    assert_eq!(in_order(Phase::Update, true), ["-A +B true:[B]@2 other@2 B", "B"]);
    assert_eq!(in_order(Phase::Update, false), ["A -A +B true:[B]@2 other@2", "B"]);
    assert_eq!(in_order(Phase::Late, false), ["A -A +B true:[B]@2 other@2", "B"]);
}

#[test]
fn an_arm_switches_the_machine_in_its_sibling() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    let control = machine.control();
    rig.spawn(move |cx| {
        let switch = |cx: &mut sinew::Cx<World>| {
            cx.next_frame();
            assert!(control.switch_to(cx, B));
            note(cx, "next line");
        };
        cx.race(switch, |cx| machine.run(cx));
    });
    rig.run_out();
    assert_eq!(rig.log(), "+A A -A +B next line@2 -B");
}

#[test]
fn a_body_that_switches_has_no_next_line() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).body(|cx, control| {
        control.switch_to(&mut cx.defer(|world| world.say("~")), B);
        note(cx, "next line");
    });
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["~ +B", "B"]);
}

#[test]
fn a_switch_of_a_paused_machine_is_queued() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B]));
    let (control, group) = (machine.control(), rig.root().child("player"));
    rig.spawn_with(&group, move |cx| machine.run(cx));
    rig.update();
    let pause = group.pause();
    let caller = rig.spawn(move |cx| control.switch_to(cx, B));
    assert_eq!((rig.update().as_str(), caller.take()), ("", Some(Ok(false))));
    drop(pause);
    assert_eq!(rig.update(), "-A +B B");
}

#[test]
fn a_loop_of_switches_meets_the_resume_limit() {
    let mut rig = Rig::new();
    rig.set_resume_limit(50);
    let (control, _) = rig.start(machine(&[A]));
    rig.spawn(move |cx| {
        loop {
            control.switch_to(cx, A);
        }
    });
    rig.step();
    assert!(rig.failure().contains("set_resume_limit"));
}

#[test]
fn ensure_goes_only_where_it_is_not() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B]));
    let frames = [A, B, B].map(|key| {
        control.ensure(key);
        rig.update()
    });
    assert_eq!(frames, ["+A A", "-A +B B", "B"]);
}

#[test]
fn a_lock_serves_earlier_requests_and_ignores_later_ones() {
    let (mut rig, mut machine, hit) = (Rig::new(), machine(&[A, B, C]), Emitter::new());
    machine.from(B).on(&hit).go_to(C);
    machine.from(B).when(|world| world.flag).go_to(C);
    let (control, _) = rig.start(machine);
    control.go_to(B);
    let locks = [control.lock(), control.lock()];
    assert_eq!(rig.update(), "+A -A +B B");
    control.go_to(C);
    control.push(C);
    control.stop();
    hit.fire(());
    rig.world.flag = true;
    let [first, second] = locks;
    drop(first);
    assert_eq!(rig.update(), "B");
    rig.world.flag = false;
    drop(second);
    assert_eq!(rig.update(), "B");
}

#[test]
fn a_lock_keeps_a_bodys_end_and_an_event_from_any_state() {
    for (dies, expected) in [(false, "+B B"), (true, "+D D")] {
        let (mut rig, mut machine, die) = (Rig::new(), machine(&[B, D]), Emitter::new());
        machine.state(A).body(|cx, _| cx.wait_frames(2));
        machine.from(A).on_stop().go_to(B);
        machine.from_any().on(&die).go_to(D);
        let (control, _) = rig.start(machine);
        rig.step();
        let lock = control.lock();
        dies.then(|| die.fire(()));
        rig.steps(5);
        assert_eq!(control.stack(), [A]);
        drop(lock);
        assert_eq!(rig.update(), expected);
    }
}

#[test]
fn a_reset_works_whatever_the_stack_holds_and_through_a_lock() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B, C]));
    control.push(B);
    rig.update();
    control.push(C);
    let _lock = control.lock();
    control.reset_to(A);
    assert_eq!((rig.update().as_str(), control.stack()), ("-B -A +A A", vec![A]));
}

#[test]
fn a_reset_from_a_hook_enters_its_state_in_that_update() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).update(|visit| visit.reset_to(B));
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["+B", "B"]);
}

#[test]
fn a_state_stays_when_a_fiber_that_it_spawned_ends() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    machine.state(A).spawn(|cx, _| note(cx, "done"));
    let (control, _) = rig.start(machine);
    rig.steps(5);
    assert_eq!((rig.log().as_str(), control.stack()), ("done@1", vec![A]));
}
