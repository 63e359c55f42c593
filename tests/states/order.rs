//! The order of one update, and what game code can see of it.

use sinew::{Emitter, Phase};

use crate::rig::note;
use crate::*;

#[test]
fn hook_counts_follow_the_cyclops_table() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[A]));
    machine.state(B);
    machine.from(B).when(|_| true).pop();
    let control = machine.control();
    rig.spawn(move |cx| {
        loop {
            machine.run(cx);
        }
    });
    let mut counts_after = |updates| {
        rig.steps(updates);
        ["+A", "A", "-A", "(+A)", "(A)", "(-A)"]
            .map(|hook| rig.world.log.iter().filter(|line| *line == hook).count())
    };
    assert_eq!(counts_after(0), [0, 0, 0, 0, 0, 0]);
    assert_eq!(counts_after(3), [1, 3, 0, 0, 0, 0]);
    control.push(B);
    assert_eq!(counts_after(1), [1, 4, 0, 1, 1, 1]);
    assert_eq!(counts_after(1), [1, 5, 0, 1, 1, 1]);
    control.force_stop();
    assert_eq!(counts_after(1), [1, 5, 1, 1, 1, 1]);
    control.push(A);
    assert_eq!(counts_after(1), [2, 6, 1, 1, 1, 1]);
}

#[test]
fn covered_states_run_bottom_first_and_then_the_top() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B, C]));
    control.push(B);
    control.push(C);
    assert_eq!(rig.update(), "+A (+A) (A) +B (+B) (B) +C C");
    assert_eq!(rig.update(), "(A) (B) C");
}

#[test]
fn closures_get_the_hooks_that_a_trait_state_gets() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine
        .state(A)
        .enter(|visit| visit.world().say("+A"))
        .enter(|visit| visit.world().say("again"))
        .update(|visit| visit.world().say("A"))
        .exit(|visit| visit.world().say("-A"))
        .enter_background(|visit| visit.world().say("(+A)"))
        .background_update(|visit| visit.world().say("(A)"))
        .exit_background(|visit| visit.world().say("(-A)"));
    let (control, _) = rig.start(machine);
    control.push(B);
    control.stop();
    control.stop();
    rig.run_out();
    assert_eq!(rig.log(), "+A again (+A) (A) +B -B (-A) A -A");
}

#[test]
fn a_machine_is_never_idle_in_the_middle_of_a_transition() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    let look = |visit: &mut Visit<World, Key>| {
        let seen = format!("{:?}<{:?}", visit.stack(), visit.previous());
        visit.world().say(seen);
    };
    machine.state(A).exit(look);
    machine.state(B).enter(look);
    machine.from(A).when(|_| true).go_to(B);
    let (_, fiber) = rig.start(machine);
    assert_eq!(rig.update(), "[A]<None [B]<Some(A)");
    assert!(!fiber.is_finished());
}

#[test]
fn previous_is_the_state_that_was_last_on_top() {
    let mut rig = Rig::new();
    let (control, _) = rig.start(machine(&[A, B]));
    control.push(B);
    rig.step();
    assert_eq!((control.current(), control.previous()), (Some(B), Some(A)));
    control.stop();
    rig.step();
    assert_eq!((control.current(), control.previous()), (Some(A), Some(B)));
}

#[test]
fn a_machine_updates_in_the_phase_of_its_fiber() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[]));
    machine
        .state(A)
        .body(|cx, _| {
            let phase = cx.phase();
            note(cx, format!("{phase:?}"));
        })
        .update(|visit| {
            let phase = visit.cx().phase();
            visit.world().say(format!("{phase:?}"));
        });
    rig.spawn_with(Phase::Fixed, move |cx| machine.run(cx));
    rig.step_by(0.02);
    assert_eq!(rig.log(), "Fixed Fixed@1");
}

#[test]
fn a_skip_does_not_hurry_a_machine() {
    let (mut rig, mut machine, skip) = (Rig::new(), machine(&[A]), Emitter::new());
    let key = skip.clone();
    rig.spawn(move |cx| cx.skippable(&key, |cx| machine.run(cx)));
    rig.step();
    skip.fire(());
    assert_eq!(rig.update(), "+A A A");
}

#[test]
fn a_snapshot_shows_each_state_with_its_fibers() {
    let (mut rig, mut machine) = (Rig::new(), machine(&[B]));
    machine.state(A).body(|cx, _| cx.wait_seconds(9.0)).pause_when_covered();
    let (control, _) = rig.start(machine);
    rig.step();
    control.push(B);
    rig.step();
    let snapshot = rig.snapshot().to_string();
    let lines: Vec<_> = snapshot.lines().filter_map(|line| line.split(" (").next()).collect();
    assert_eq!(lines, ["root", "  closure in start", "  state A [paused]", "    A", "  state B"]);
}

#[test]
fn heavy_ten_thousand_entities_each_have_a_machine() {
    let mut rig = Rig::new();
    for _ in 0..10_000 {
        let mut machine = machine(&[]);
        machine.state(A).update(|visit| visit.go_to(B));
        machine.state(B).enter(|visit| visit.world().count += 1).update(|visit| visit.go_to(A));
        rig.start(machine);
    }
    rig.steps(4);
    assert_eq!((rig.world.count, rig.stats().groups()), (20_000, 10_000));
}

/// Each way to change state, asked for before the update and after it.
#[test]
fn in_every_frame_one_top_state_has_its_update() {
    let ways: [fn(&mut Machine, &Control<Key>, u64); 6] = [
        |machine, _, frame| {
            if frame == 0 {
                machine.from(A).when(|world| world.flag).go_to(B);
                machine.from(B).when(|world| world.flag).go_to(A);
            }
        },
        |machine, _, frame| {
            if frame == 0 {
                machine.from(A).when(|world| world.flag).push(B);
                machine.from(B).when(|world| world.flag).pop();
            }
        },
        |machine, _, frame| {
            if frame == 0 {
                machine.from_any().when(|world| world.flag).reset_to(B);
                machine.from(B).when(|world| world.count % 2 == 0).go_to(A);
            }
        },
        |_, control, frame| control.go_to([A, B][frame as usize % 2]),
        |_, control, frame| control.reset_to([A, B][frame as usize % 2]),
        |_, control, frame| if frame % 2 == 0 { control.push(B) } else { control.stop() },
    ];
    for (way, change) in ways.into_iter().enumerate() {
        let (mut rig, mut machine) = (Rig::new(), Machine::new(A));
        for key in [A, B] {
            machine.state(key).update(|visit| visit.world().count += 1);
        }
        let control = machine.control();
        change(&mut machine, &control, 0);
        rig.start(machine);
        for frame in 1..=100 {
            rig.world.flag = frame % 5 == 0;
            if rig.world.flag {
                change(&mut Machine::new(A), &control, frame);
            }
            rig.step();
        }
        assert_eq!(rig.world.count, 100, "way {way}");
    }
}

#[test]
fn covering_and_uncovering_have_one_order_and_take_no_frame_whatever_the_cause() {
    let causes: [fn(&mut Machine); 2] = [
        |machine| machine.from(A).when(|world| world.flag).push(B),
        |machine| machine.from_any().when(|world| world.flag).push(B),
    ];
    for cause in causes {
        let mut rig = Rig::new();
        let mut machine = machine(&[A]);
        machine.state(B).enter(|visit| visit.world().say("+B")).body(|cx, _| cx.next_frame());
        cause(&mut machine);
        rig.start(machine);
        rig.update();
        rig.world.flag = true;
        assert_eq!(rig.update(), "(+A) (A) +B");
        rig.world.flag = false;
        assert!(rig.update().starts_with("(A) (-A)"));
    }
}
