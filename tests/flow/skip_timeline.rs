//! A skipped scene runs on one timeline, whatever its parts wait for.

use sinew::{Cx, Emitter, Options, Phase, StateMachine};

use crate::rig::{Rig, World, note};
use crate::script::*;

/// The gold that a scene's branch pays, watched and skipped.
fn gold(options: fn(&Cx<World>) -> Options, branch: Script, length: f64) -> [i64; 2] {
    [false, true].map(|is_skipped| {
        let mut rig = Rig::new();
        rig.spawn(move |cx| {
            let skip = if is_skipped { fires_in(cx, 2) } else { Emitter::new() };
            cx.skippable(&skip, |cx| {
                cx.branch_with(options(cx), move |cx| {
                    branch(cx);
                    cx.world().count += 100;
                });
                cx.wait_seconds(length);
            });
        });
        rig.run_out();
        rig.world.count
    })
}

#[test]
fn a_branch_pays_in_another_phase_group_or_clock() {
    let (second, plain): (Script, fn(&Cx<World>) -> _) =
        (|cx| cx.wait_seconds(1.0), |_| "pay".into());
    let fast = |cx: &Cx<World>| {
        let group = cx.group().child("fast");
        group.set_time_scale(4.0);
        Options::from(&group)
    };
    assert_eq!(gold(|_| Phase::Late.into(), second, 2.0), [100; 2]);
    assert_eq!(gold(|_| Phase::Fixed.into(), second, 2.0), [100; 2]);
    assert_eq!(gold(fast, second, 0.5), [100; 2]);
    assert_eq!(gold(plain, |cx| cx.unskippable(|cx| cx.wait_seconds(1.0)), 2.0), [100; 2]);
    assert_eq!(gold(plain, |cx| cx.wait_frames(60), 1.0), [100; 2]);
    assert_eq!(gold(plain, second, 0.5), [0; 2]);
}

#[test]
fn loops_keep_their_watched_pace_while_the_scene_waits_at_a_menu() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.skippable(&fires_in(cx, 1), |cx| {
            cx.branch(|cx| {
                loop {
                    cx.wait_seconds(0.5);
                    cx.world().count += 1;
                }
            });
            cx.wait_until(|world| world.flag);
            note_after_seconds(cx, 60.0, "end");
        });
    });
    rig.steps(2);
    let burst = rig.world.count;
    rig.steps(120);
    assert_eq!(rig.world.count - burst, 4);
    assert!(burst <= 65_536, "{burst}");
    rig.world.flag = true;
    rig.step();
    assert_eq!(rig.log(), "end@123");
}

#[test]
fn a_machines_bodies_are_skipped() {
    let log = play(|cx| {
        let mut machine = StateMachine::new(0);
        for key in 0..3 {
            machine.state(key).body(move |cx, _| note_after_seconds(cx, 9.0, &key.to_string()));
        }
        (0..2).for_each(|key| machine.from(key).on_stop().go_to(key + 1));
        cx.skippable(&fires_in(cx, 2), |cx| machine.run(cx));
        note(cx, "end");
    });
    assert_eq!(log, "0@3 1@3 2@3 end@3");
}

#[test]
fn a_held_skip_ends_when_let_go_and_can_begin_again() {
    let mut rig = Rig::new();
    let key = Emitter::new();
    let press = key.clone();
    rig.spawn(move |cx| {
        cx.skip_while(
            |world| world.flag,
            |cx| {
                note_after_seconds(cx, 9.0, "skipped");
                cx.wait_for(&press);
                note_after(cx, 3, "watched");
                note_after_seconds(cx, 9.0, "skipped");
            },
        );
        note(cx, "end");
    });
    for frame in 1..=12 {
        rig.world.flag = matches!(frame, 3 | 4 | 11..);
        (frame == 6).then(|| key.fire(()));
        rig.step();
    }
    assert_eq!(rig.log(), "skipped@3 watched@9 skipped@11 end@11");
}
