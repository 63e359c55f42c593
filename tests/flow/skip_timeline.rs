//! A skipped scene runs on one timeline, whatever its parts wait for.

use sinew::wait::{first, skipped};
use sinew::{Cx, Emitter, Options, Phase, StateMachine, Task};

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
    rig.set_skip_speed(f64::INFINITY);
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

/// The log of some scenes that one firing skips, before frame 2.
fn skipped_together(scenes: &[Script]) -> String {
    let (mut rig, skip) = (Rig::new(), Emitter::new());
    for &scene in scenes {
        let skip = skip.clone();
        rig.spawn(move |cx| cx.skippable(&skip, scene));
    }
    rig.step();
    skip.fire(());
    rig.run_out();
    rig.log()
}

const CUTSCENE: Script = |cx| note_after_seconds(cx, 60.0, "cutscene");

#[test]
fn an_unskippable_part_holds_up_no_other_scene() {
    let logo: Script = |cx| cx.unskippable(|cx| note_after_seconds(cx, 5.0, "logo"));
    assert_eq!(skipped_together(&[logo, CUTSCENE]), "cutscene@2 logo@301");
}

#[test]
fn one_scene_does_not_hurry_anothers_menu_away() {
    let menu: Script = |cx| {
        cx.each_frame_for(5.0, |world, _| world.flag.then_some(()));
        note(cx, "menu");
    };
    assert_eq!(skipped_together(&[menu, CUTSCENE]), "cutscene@2 menu@301");
}

#[test]
fn a_walk_is_skipped_whether_it_is_a_loop_or_an_each_frame() {
    let in_a_loop: Script = |cx| {
        (0..550).for_each(|_| cx.next_frame());
        note(cx, "there");
    };
    let in_each_frame: Script = |cx| {
        let mut paces = 0..550;
        cx.each_frame(|_, _| paces.next().is_none().then_some(()));
        note(cx, "there");
    };
    assert_eq!([in_a_loop, in_each_frame].map(|walk| skipped_together(&[walk])), ["there@2"; 2]);
}

#[test]
fn heavy_a_scene_that_polls_for_a_choice_goes_back_to_its_watched_pace_until_it_moves_on() {
    fn look(world: &mut World) -> bool {
        world.count += 1;
        world.flag
    }
    let polls: [Script; 3] = [
        |cx| {
            while !look(cx.world()) {
                cx.next_frame();
            }
        },
        |cx| {
            while !look(cx.world()) {
                cx.wait_seconds(0.01);
            }
        },
        |cx| cx.each_frame(|world, _| look(world).then_some(())),
    ];
    for poll in polls {
        let mut rig = Rig::new();
        rig.spawn(move |cx| {
            cx.skippable(&fires_in(cx, 1), |cx| {
                poll(cx);
                note_after_seconds(cx, 60.0, "end");
            });
        });
        rig.steps(2);
        let burst = rig.world.count;
        rig.steps(100);
        assert_eq!(rig.world.count - burst, 100);
        rig.world.flag = true;
        rig.step();
        assert_eq!(rig.log(), "end@103");
    }
}

#[test]
fn heavy_other_loops_do_not_slow_a_long_story_down() {
    let story: Script = |cx| {
        for _ in 0..50 {
            cx.branch(|cx| cx.each_frame(|_, _| None::<()>));
        }
        (0..60).for_each(|_| cx.wait_seconds(1.0));
        note(cx, "end");
    };
    assert_eq!(skipped_together(&[story]), "end@4");
}

/// How many of 500 lines go by while the key is held for some frames.
fn lines_skipped(speed: Option<f64>, frames: usize, line: Script) -> i64 {
    let mut rig = Rig::new();
    speed.inspect(|&speed| rig.set_skip_speed(speed));
    rig.spawn(move |cx| {
        let dialogue = |cx: &mut Cx<World>| {
            for _ in 0..500 {
                line(cx);
                cx.world().count += 1;
            }
        };
        cx.skip_while(|world| world.flag, dialogue);
    });
    rig.step();
    rig.world.flag = true;
    rig.steps(frames);
    rig.world.flag = false;
    rig.step();
    rig.world.count
}

#[test]
fn a_held_skip_runs_at_its_speed() {
    let timed: Script = |cx| cx.wait_seconds(0.5);
    let by_key: Script = |cx| _ = cx.wait_for(first(Emitter::<()>::new(), skipped()));
    for line in [timed, by_key] {
        assert_eq!(lines_skipped(None, 1, line), 0);
        assert_eq!(lines_skipped(None, 61, line), 20);
        assert_eq!(lines_skipped(Some(2.5), 61, line), 5);
        assert_eq!(lines_skipped(Some(f64::INFINITY), 1, line), 500);
    }
}

#[test]
fn a_speed_below_one_is_refused() {
    for speed in [0.5, f64::NAN] {
        let text = crate::rig::panic_text(|| Rig::new().set_skip_speed(speed));
        assert!(text.ends_with("it must be 1 or more"), "{text}");
    }
}

#[test]
fn beside_an_unskippable_arm_a_task_and_a_timeout_come_on_time() {
    let scene: Script = |cx| {
        let (task, completer) = Task::pending();
        cx.spawn(|cx| {
            cx.wait_frames(10);
            completer.complete(());
        });
        cx.arm(|cx| cx.unskippable(|cx| note_after(cx, 60, "unskippable")))
            .arm(|cx| {
                cx.wait_for(task).unwrap();
                note(cx, "task");
            })
            .arm(|cx| {
                cx.wait_frames(20);
                let began = cx.real_time();
                _ = cx.timeout(0.5, forever);
                note(cx, format!("timeout after {:.2}", cx.real_time() - began));
            })
            .all();
    };
    assert_eq!(skipped_together(&[scene]), "task@11 timeout after 0.50@51 unskippable@61");
}

#[test]
fn a_scale_of_zero_does_not_stop_a_skipped_wait_that_also_looks() {
    use sinew::wait::{first, seconds, until};
    let log = play(|cx| {
        let stopped = cx.root().child("stopped");
        stopped.set_time_scale(0.0);
        let skip = fires_in(cx, 1);
        cx.join_group(&stopped);
        cx.skippable(&skip, |cx| cx.wait_for(first(seconds(5.0), until(|_| false))));
        note(cx, "end");
    });
    assert_eq!(log, "end@2");
}
