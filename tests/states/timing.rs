//! In which frame a state leaves, and what runs after it has been asked to.

use sinew::{Cx, Emitter, Latch, Phase};

use crate::rig::note;
use crate::*;

const THREE_FRAMES: [fn(&mut Cx<World>); 5] = [
    |cx| cx.wait_frames(3),
    |cx| (0..3).for_each(|_| cx.next_frame()),
    |cx| cx.wait_seconds(0.05),
    |cx| cx.tween(0.05, |_, _| ()),
    |cx| _ = cx.all(|cx| cx.wait_frames(3), |cx| cx.next_frame()),
];

#[test]
fn a_body_leaves_in_the_frame_in_which_its_wait_ends() {
    for (wait, says_where) in THREE_FRAMES.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
        machine.state(A).body(move |cx, control| {
            wait(cx);
            if says_where {
                control.go_to(B);
            }
        });
        machine.from(A).on_stop().go_to(B);
        rig.start(machine);
        let entered = [(); 5].map(|()| rig.update().starts_with("+B"));
        assert_eq!(entered, [false, false, false, true, false]);
    }
}

#[test]
fn a_state_gets_one_update_in_the_frame_in_which_its_body_ends() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).update(|visit| visit.world().say("A")).body(|cx, _| cx.next_frame());
    machine.from(A).on_stop().go_to(B);
    rig.start(machine);
    assert_eq!([(); 3].map(|()| rig.update()), ["A", "A +B", "B"]);
}

#[test]
fn bodies_that_end_at_once_make_one_transition_a_frame() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    machine.state(A).body(|cx, _| note(cx, "a"));
    machine.from(A).on_stop().go_to(A);
    rig.start(machine);
    rig.steps(3);
    assert_eq!(rig.log(), "a@1 a@2 a@3");
}

/// A strikes in frame 6, unless what `wire` gives, called before that tick, stops it.
fn strike<F: FnOnce(&Control<Key>)>(wire: impl FnOnce(&mut Machine) -> F) -> String {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B, C]));
    machine.state(A).body(|cx, control| {
        cx.wait_frames(5);
        cx.world().say("strike");
        control.go_to(C);
    });
    let interrupt = wire(&mut machine);
    let (control, _) = rig.start(machine);
    rig.steps(5);
    interrupt(&control);
    rig.update()
}

#[test]
fn no_fiber_runs_on_once_its_state_is_asked_to_leave() {
    assert_eq!(strike(|_| |_| ()), "strike +C C");
    assert_eq!(strike(|_| |control| control.go_to(B)), "+B B");
    assert_eq!(strike(|_| |control| control.ensure(B)), "+B B");
    assert_eq!(strike(|_| |control| control.reset_to(B)), "+B B");
    assert_eq!(strike(|_| Control::stop), "");
    assert_eq!(strike(|_| Control::force_stop), "");
    assert_eq!(strike(|_| |control| control.stop_state(A)), "");
}

#[test]
fn nor_does_one_once_an_event_has_come_that_makes_it_leave() {
    let hit = Emitter::new();
    let on_emitter = strike(|machine| {
        machine.from(A).on(&hit).go_to(B);
        |_| hit.fire(())
    });
    let on_subscription = strike(|machine| {
        machine.from(A).on_event(&hit.subscribe()).go_to(B);
        |_| hit.fire(())
    });
    let from_any = strike(|machine| {
        machine.from_any().on(&hit).go_to(B);
        |_| hit.fire(())
    });
    let on_latch = strike(|machine| {
        let dead = Latch::new();
        machine.from(A).on_event(&dead).go_to(B);
        move |_| _ = dead.fire(())
    });
    assert_eq!([on_emitter, on_subscription, from_any, on_latch], ["+B B"; 4]);
    assert!(!hit.has_listeners());
}

#[test]
fn a_request_that_changes_nothing_costs_the_body_no_time() {
    assert_eq!(strike(|_| |control| control.ensure(A)), "strike +C C");
}

#[test]
fn a_body_that_asks_to_leave_stops_at_its_next_wait() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).body(|cx, control| {
        control.go_to(B);
        cx.wait_phase(Phase::Late);
        note(cx, "late");
    });
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["", "+B B"]);
}

#[test]
fn the_first_request_wins_whoever_makes_it() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B, C]));
    let game = machine.control();
    machine.state(A).update(move |visit| {
        game.go_to(B);
        visit.go_to(C);
    });
    rig.start(machine);
    assert_eq!([rig.update(), rig.update()], ["+B", "B"]);
}

#[test]
fn a_stop_wins_over_a_later_go_to() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).update(|visit| {
        visit.stop();
        visit.go_to(B);
    });
    let (control, _) = rig.start(machine);
    assert_eq!((rig.update().as_str(), control.is_finished()), ("", true));
}

#[test]
fn repeated_requests_build_no_backlog() {
    for (asked, frames) in [(&[B, B][..], 1), (&[B, C, B, C], 3)] {
        let mut rig = Rig::new();
        let (control, _) = rig.start(machine(&[A, B, C, D]));
        for _ in 0..600 {
            asked.iter().for_each(|&key| control.go_to(key));
            rig.step();
        }
        control.go_to(D);
        rig.steps(frames);
        assert_eq!(control.current(), Some(D));
    }
}

#[test]
fn a_refused_transition_changes_nothing_and_is_reported_once() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A, B, C]));
    machine.from(B).when(|_| true).push(A);
    machine.from(B).when(|world| world.flag).go_to(C);
    rig.start(machine).0.push(B);
    assert_eq!([rig.update(), rig.update()], ["+A (+A) (A) +B B", "(A) B"]);
    rig.world.flag = true;
    assert_eq!(rig.update(), "(A) -B +C C");
    assert!(rig.failure().contains("on the stack already"));
}

#[test]
fn a_caller_can_tell_that_the_machine_has_finished() {
    let (mut rig, machine) = (Rig::new(), machine(&[A]));
    let (control, fiber) = rig.start(machine);
    assert!(!control.is_finished());
    rig.step();
    assert!(!control.is_finished());
    fiber.cancel();
    rig.step();
    assert!(control.is_finished());
}
