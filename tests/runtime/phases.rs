//! The phases of a frame, and a fiber's home among them.

use sinew::Phase::{self, EndOfFrame, Fixed, Late, Update};
use sinew::{Cx, Emitter};

use crate::rig::{Rig, World, note};

/// Logs `phase@frame`.
fn note_phase(cx: &mut Cx<World>) {
    note(cx, format!("{:?}", cx.phase()));
}

/// A rig with a fiber in each phase, spawned last phase first, that logs every run.
fn logging_phases() -> Rig {
    let rig = Rig::new();
    for phase in [EndOfFrame, Late, Update, Fixed] {
        rig.spawn_with(phase, |cx| {
            loop {
                note_phase(cx);
                cx.next_frame();
            }
        });
    }
    rig
}

/// The log of one fiber over four frames of two fixed steps each.
fn log_of(home: Phase, body: impl FnOnce(&mut Cx<World>) + 'static) -> String {
    let mut rig = Rig::new();
    rig.spawn_with(home, body);
    (0..4).for_each(|_| rig.step_by(0.04));
    rig.log()
}

fn run(rig: &mut Rig, phase: Phase) -> String {
    rig.scheduler.run(&mut rig.world, phase);
    rig.log()
}

#[test]
fn a_frame_is_fixed_steps_then_update_then_late_then_end_of_frame() {
    let mut rig = logging_phases();
    rig.step_by(0.04);
    assert_eq!(rig.log(), "Fixed@1 Fixed@1 Update@1 Late@1 EndOfFrame@1");
    rig.step_by(0.01);
    assert_eq!(rig.log(), "Update@2 Late@2 EndOfFrame@2");
}

#[test]
fn the_calls_one_by_one_do_what_tick_does() {
    let (mut ticked, mut driven) = (logging_phases(), logging_phases());
    for dt in [0.01, 0.05, 0.0, 1.0] {
        ticked.step_by(dt);
        let steps = std::iter::repeat_n(Fixed, driven.advance(dt) as usize);
        let logs = steps.chain([Update, Late, EndOfFrame]).map(|phase| run(&mut driven, phase));
        assert_eq!(logs.collect::<Vec<_>>().join(" "), ticked.log());
    }
}

#[test]
fn a_phase_that_the_host_leaves_out_holds_up_only_its_own_fibers() {
    let mut rig = logging_phases();
    for expected in ["Update@1", "Update@2", "Update@3"] {
        rig.advance(0.02);
        assert_eq!(run(&mut rig, Update), expected);
    }
    assert_eq!(run(&mut rig, Late), "Late@3");
}

#[test]
fn a_phase_run_twice_in_a_frame_ends_no_frame_wait() {
    let mut rig = logging_phases();
    rig.advance(0.02);
    assert_eq!([run(&mut rig, Update), run(&mut rig, Update)], ["Update@1", ""]);
}

#[test]
fn what_the_host_does_between_phases_is_taken_in_by_the_next() {
    let (mut rig, bell) = (Rig::new(), Emitter::new());
    let heard = bell.clone();
    rig.spawn_with(Late, move |cx| {
        cx.wait_for(heard);
        note(cx, "woken");
    });
    rig.step();
    rig.advance(0.0);
    run(&mut rig, Update);
    rig.spawn_with(Late, |cx| note(cx, "spawned"));
    bell.fire(());
    assert_eq!(run(&mut rig, Late), "spawned@2 woken@2");
}

#[test]
fn the_default_home_is_update() {
    let mut rig = Rig::new();
    rig.spawn(note_phase);
    rig.step_by(0.04);
    assert_eq!(rig.log(), "Update@1");
}

#[test]
fn every_kind_of_wait_resumes_in_the_home_phase() {
    for home in [Fixed, Update, Late, EndOfFrame] {
        let mut rig = Rig::new();
        let waits: [fn(&mut Cx<World>); 6] = [
            |cx| cx.next_frame(),
            |cx| cx.wait_frames(3),
            |cx| cx.wait_seconds(0.1),
            |cx| cx.wait_realtime(0.1),
            |cx| cx.wait_until(|world| world.flag),
            |cx| cx.wait_for(cx.spawn_with(Late, |cx| cx.next_frame())).unwrap(),
        ];
        let waiters = waits.map(|wait| rig.spawn_with(home, move |cx| (wait(cx), cx.phase()).1));
        rig.steps(3);
        rig.world.flag = true;
        rig.run_out();
        assert_eq!(waiters.map(|waiter| waiter.take().unwrap().unwrap()), [home; 6]);
    }
}

#[test]
fn frames_in_fixed_are_steps() {
    let log = log_of(Fixed, |cx| {
        for count in [1, 2, 3] {
            cx.wait_frames(count);
            note(cx, cx.time());
        }
    });
    assert_eq!(log, "0.04@1 0.08@2 0.14@4");
}

#[test]
fn waiting_for_a_phase_resumes_there_once_and_leaves_the_home() {
    let log = log_of(Update, |cx| {
        cx.wait_phase(EndOfFrame);
        note_phase(cx);
        cx.next_frame();
        note_phase(cx);
    });
    assert_eq!(log, "EndOfFrame@1 Update@2");
}

#[test]
fn waiting_for_a_phase_takes_its_next_run() {
    let log = log_of(Update, |cx| {
        for phase in [Late, Late, Update, Fixed, Fixed] {
            cx.wait_phase(phase);
            note_phase(cx);
        }
    });
    assert_eq!(log, "Late@1 Late@2 Update@3 Fixed@4 Fixed@4");
}

#[test]
fn after_a_move_that_step_and_later_ones_run_in_the_new_phase() {
    let moved_to = |phase| {
        log_of(Update, move |cx| {
            cx.move_to(phase);
            for _ in 0..3 {
                note_phase(cx);
                cx.next_frame();
            }
        })
    };
    assert_eq!(moved_to(Update), "Update@1 Update@2 Update@3");
    assert_eq!(moved_to(Late), "Late@1 Late@2 Late@3");
    assert_eq!(moved_to(Fixed), "Fixed@2 Fixed@2 Fixed@3");
}

#[test]
fn a_visit_to_fixed_keeps_the_homes_delta() {
    let log = log_of(Update, |cx| {
        cx.wait_phase(Fixed);
        note(cx, cx.delta());
    });
    assert_eq!(log, "0.04@2");
}

#[test]
fn a_move_out_of_fixed_changes_the_fibers_clock() {
    let log = log_of(Fixed, |cx| {
        note(cx, cx.delta());
        cx.move_to(Update);
        note(cx, cx.delta());
    });
    assert_eq!(log, "0.02@1 0.04@1");
}

#[test]
fn a_fiber_woken_in_another_phase_resumes_in_the_next_run_of_its_own() {
    let log = log_of(Late, |cx| {
        let watch = cx.spawn(|cx| cx.next_frame()).watch();
        for home in [Fixed, Update, Late, EndOfFrame] {
            let watch = watch.clone();
            cx.spawn_with(home, |cx| cx.wait_for(watch).map(|()| note_phase(cx)));
        }
    });
    assert_eq!(log, "Late@2 EndOfFrame@2 Fixed@3 Update@3");
}

#[test]
fn a_fixed_fiber_that_stops_time_for_some_real_time_goes_on() {
    let waits: [fn(&mut Cx<World>); 4] = [
        |cx| cx.wait_realtime(0.1),
        |cx| cx.wait_for(sinew::wait::realtime(0.1)),
        |cx| _ = cx.timeout_realtime(0.1, |cx| cx.wait_seconds(9.0)),
        |cx| _ = cx.race(|cx| cx.wait_realtime(0.1), |cx| cx.wait_seconds(9.0)),
    ];
    for wait in waits {
        let mut rig = Rig::new();
        rig.spawn_with(Phase::Fixed, move |cx| {
            cx.root().set_time_scale(0.0);
            note(cx, "stop");
            wait(cx);
            cx.root().set_time_scale(1.0);
            note(cx, format!("{:?}", cx.phase()));
            cx.next_frame();
            note(cx, format!("{:?}", cx.phase()));
        });
        rig.run_out();
        assert_eq!(rig.log(), "stop@2 Update@8 Fixed@9");
    }
}

#[test]
fn an_event_for_a_fixed_fiber_is_kept_until_a_step_comes() {
    let (mut rig, hit) = (Rig::new(), sinew::Emitter::new());
    let heard = hit.clone();
    rig.spawn_with(Phase::Fixed, move |cx| {
        cx.wait_for(heard);
        note(cx, "hit");
    });
    rig.steps(2);
    rig.root().set_time_scale(0.0);
    hit.fire(());
    rig.steps(50);
    rig.root().set_time_scale(1.0);
    rig.run_out();
    assert_eq!(rig.log(), "hit@53");
}
