//! What freezes a machine's states, and when.

use sinew::{Cx, Emitter, Reaction};

use crate::*;

fn count_frames(cx: &mut Cx<World>, _: &Control<Key>) {
    loop {
        cx.world().count += 1;
        cx.next_frame();
    }
}

#[test]
fn an_interrupt_around_a_machine_freezes_its_states() {
    let (mut rig, stun) = (Rig::new(), Emitter::new());
    let stunned = stun.clone();
    rig.spawn(move |cx| {
        let mut outer = Machine::new(A);
        outer.state(A).spawn(count_frames).body(|cx, _| {
            let mut inner = Machine::new(B);
            inner.state(B).body(count_frames);
            inner.run(cx);
        });
        let handler = |cx: &mut Cx<World>, ()| {
            cx.wait_frames(50);
            Reaction::Resume
        };
        cx.interruptible(&stunned, |cx| outer.run(cx), handler);
    });
    rig.step();
    stun.fire(());
    rig.steps(50);
    assert_eq!(rig.world.count, 2);
    rig.step();
    assert_eq!(rig.world.count, 4);
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn an_event_from_another_thread_pauses_no_group_in_the_middle_of_a_phase() {
    let (mut rig, mut machine, hit) = (Rig::new(), machine(&[B]), Emitter::new());
    let fired = hit.clone();
    machine.state(A).spawn(move |cx, _| {
        cx.next_frame();
        std::thread::scope(|scope| _ = scope.spawn(|| fired.fire(())));
    });
    machine.from(A).on(&hit).go_to(B);
    let (control, _) = rig.start(machine);
    rig.step();
    let state = rig.snapshot().fibers().last().unwrap().group().clone();
    rig.spawn_with(&state, |cx| {
        let is_paused = cx.group().is_paused();
        cx.world().say(is_paused);
        cx.wait_phase(sinew::Phase::Late);
        cx.world().say("ran on");
    });
    drop(state);
    assert_eq!([rig.update(), rig.update()], ["false", "+B B"]);
    assert_eq!(control.current(), Some(B));
}

#[test]
fn requests_that_a_paused_machine_gets_in_every_frame_build_no_backlog() {
    let mut rig = Rig::new();
    let paused = rig.root().child("paused");
    let mut machine = machine(&[A, B, C]);
    let control = machine.control();
    rig.spawn_with(&paused, move |cx| machine.run(cx));
    rig.update();
    let pause = paused.pause();
    for _ in 0..1000 {
        control.ensure(B);
        control.stop_state(C);
        control.go_to(A);
    }
    drop(pause);
    rig.steps(10);
    let exits = rig.log().split(' ').filter(|hook| hook.starts_with('-')).count();
    assert!((1..=3).contains(&exits), "{exits} transitions");
    assert_eq!(control.current(), Some(A));
}
