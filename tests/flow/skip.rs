//! Skippable regions.

use sinew::wait::{self, first};
use sinew::{Cx, Emitter, Phase, Task};

use crate::rig::{Rig, World, note};
use crate::script::*;

/// Runs `scene` in a region that is skipped in frame 3, and logs its end.
fn skipped(scene: impl FnOnce(&mut Cx<World>) + 'static) -> String {
    play(|cx| {
        cx.skippable(&fires_in(cx, 2), |cx| scene(cx));
        note(cx, "end");
    })
}

#[test]
fn a_region_that_is_not_skipped_takes_its_time_and_gives_its_value() {
    let log = play(|cx| {
        let skip = Emitter::new();
        skip.fire(());
        let value = cx.skippable(&skip, |cx| after(cx, 5, 7));
        show(cx, (value, skip.has_listeners()));
    });
    assert_eq!(log, "(7, false)@6");
}

#[test]
fn waits_for_time_and_frames_cost_no_frames_and_every_effect_happens() {
    let log = skipped(|cx| {
        note_after_seconds(cx, 5.0, "a");
        note_after(cx, 100, "b");
        cx.wait_realtime(5.0);
        cx.next_frame();
        cx.wait_seconds(0.0);
        cx.wait_for(&mut cx.interval(1.0));
    });
    assert_eq!(log, "a@3 b@3 end@3");
}

#[test]
fn tweens_land_on_their_end() {
    let log = skipped(|cx| {
        cx.tween(0.1, |world, t| world.say(format!("{t:.1}")));
        cx.tween(9.0, |world, t| world.say(t));
    });
    assert_eq!(log, "0.0 0.2 1.0 0 1 end@3");
}

#[test]
fn skipping_ends_with_the_region() {
    let log = play(|cx| {
        cx.skippable(&fires_in(cx, 2), |cx| cx.wait_seconds(5.0));
        assert!(!cx.is_skipping());
        note_after_seconds(cx, 0.1, "seconds");
        note_after(cx, 2, "frames");
    });
    assert_eq!(log, "seconds@9 frames@11");
}

#[test]
fn skipped_time_passes_on_the_fibers_clock() {
    let log = skipped(|cx| {
        let start = cx.time();
        cx.all(|cx| cx.wait_seconds(5.0), |cx| cx.tween(2.0, |_, _| ()));
        note(cx, format!("{:.3}", cx.time() - start));
    });
    assert_eq!(log, "5.000@3 end@3");
}

#[test]
fn arms_keep_the_order_of_their_deadlines() {
    let log = skipped(|cx| {
        cx.arm(|cx| note_after_seconds(cx, 3.0, "3.0"))
            .arm(|cx| ["1.0", "2.0"].into_iter().for_each(|at| note_after_seconds(cx, 1.0, at)))
            .arm(|cx| note_after(cx, 90, "1.5"))
            .arm(|cx| cx.tween(2.5, |world, t| world.log.extend((t == 1.0).then(|| "2.5".into()))))
            .all();
    });
    assert_eq!(log, "1.0@3 1.5@3 2.0@3 2.5 3.0@3 end@3");
}

/// Arms that wait in different ways, and often end a frame or less apart.
fn medley(cx: &mut Cx<World>) {
    let waits: [(&str, Script); 4] = [
        ("seconds", |cx| cx.wait_seconds(0.1)),
        ("frames", |cx| cx.wait_frames(4)),
        ("tween", |cx| cx.tween(0.15, |_, _| ())),
        ("steps", |cx| (0..5).for_each(|_| cx.next_frame())),
    ];
    cx.all_each(waits, |cx, (name, wait)| {
        for _ in 0..4 {
            wait(cx);
            cx.world().say(name);
        }
    });
}

#[test]
fn a_skip_in_any_frame_keeps_the_order_that_watching_gives() {
    let watched = play(medley);
    for frame in 0..40 {
        let log = play(move |cx| cx.skippable(&fires_in(cx, frame), medley));
        assert_eq!(log, watched, "skipped after {frame} frames");
    }
}

#[test]
fn a_skipped_race_has_the_same_winner() {
    let log = skipped(|cx| {
        let winner = cx.race(|cx| cx.wait_seconds(5.0), |cx| cx.wait_seconds(2.0));
        show(cx, winner);
    });
    assert_eq!(log, "Right(())@3 end@3");
}

#[test]
fn a_looping_arm_runs_as_often_as_when_watched() {
    let log = skipped(|cx| {
        let pulse = |cx: &mut Cx<World>| (1..9).for_each(|n| note_after(cx, 60, &n.to_string()));
        cx.race(pulse, |cx| cx.wait_seconds(3.5));
    });
    assert_eq!(log, "1@3 2@3 3@3 end@3");
}

#[test]
fn branches_are_skipped_but_not_spawned_fibers_or_older_branches() {
    let log = play(|cx| {
        cx.branch(|cx| note_after(cx, 5, "older"));
        cx.skippable(&fires_in(cx, 2), |cx| {
            cx.spawn(|cx| note_after(cx, 6, "spawned"));
            cx.branch(|cx| note_after(cx, 7, "branch"));
            cx.wait_frames(8);
        });
        cx.wait_frames(9);
    });
    assert_eq!(log, "branch@3 older@6 spawned@7");
}

#[test]
fn a_branch_that_outlives_the_region_waits_out_the_rest_of_its_time() {
    let log = play(|cx| {
        cx.skippable(&fires_in(cx, 2), |cx| {
            cx.branch(|cx| note_after(cx, 70, "branch"));
            cx.wait_frames(60);
        });
        cx.wait_frames(99);
    });
    assert_eq!(log, "branch@13");
}

#[test]
fn skipping_never_expires_a_timeout() {
    let log = skipped(|cx| {
        let result = cx.timeout(1.0, |cx| cx.wait_seconds(5.0));
        show(cx, result);
    });
    assert_eq!(log, "Ok(())@3 end@3");
}

#[test]
fn a_timeout_around_a_real_wait_takes_its_real_length() {
    let log = skipped(|cx| {
        cx.wait_seconds(5.0);
        let (result, ()) = cx.all(|cx| cx.timeout(0.1, forever), |cx| cx.wait_seconds(5.0));
        show(cx, result);
    });
    assert_eq!(log, "Err(TimedOut)@9 end@9");
}

#[test]
fn waits_for_emitters_tasks_conditions_and_phases_still_wait() {
    let log = skipped(|cx| {
        cx.wait_for(fires_in(cx, 4));
        note(cx, "emitter");
        let (task, completer) = Task::pending();
        cx.spawn(|cx| completer.complete(after(cx, 2, 7)));
        cx.wait_for(task).unwrap();
        note(cx, "task");
        cx.spawn(|cx| cx.world().flag = after(cx, 2, true));
        cx.wait_until(|world| world.flag);
        cx.wait_phase(Phase::Update);
    });
    assert_eq!(log, "emitter@5 task@7 end@10");
}

#[test]
fn a_script_can_ask_whether_it_is_being_skipped() {
    let log = skipped(|cx| {
        for _ in 0..2 {
            show(cx, cx.is_skipping());
            cx.wait_frames(9);
        }
        cx.unskippable(|cx| show(cx, cx.is_skipping()));
    });
    assert_eq!(log, "false@1 true@3 false@3 end@3");
}

#[test]
fn a_wait_for_the_skip_cuts_another_short_but_not_in_an_unskippable_part() {
    let log = skipped(|cx| {
        let key = fires_in(cx, 5);
        let line = |cx: &mut Cx<World>| {
            let winner = cx.wait_for(first(&key, wait::skipped()));
            show(cx, winner);
        };
        line(cx);
        line(cx);
        cx.unskippable(|cx| line(cx));
    });
    assert_eq!(log, "Right(())@3 Right(())@3 Left(())@6 end@6");
}

#[test]
fn an_unskippable_part_and_its_arms_take_their_time_and_skipping_goes_on_after() {
    let log = skipped(|cx| {
        cx.wait_seconds(5.0);
        cx.unskippable(|cx| cx.race(forever, |cx| note_after_seconds(cx, 0.1, "kept")));
        cx.wait_seconds(5.0);
    });
    assert_eq!(log, "kept@9 end@9");
}

#[test]
fn a_skip_during_an_unskippable_part_is_remembered() {
    let log = skipped(|cx| {
        cx.unskippable(|cx| note_after(cx, 6, "kept"));
        cx.wait_seconds(5.0);
    });
    assert_eq!(log, "kept@7 end@7");
}

#[test]
fn skipping_an_outer_region_skips_the_inner() {
    let log = skipped(|cx| cx.skippable(&Emitter::<()>::new(), |cx| note_after(cx, 99, "inner")));
    assert_eq!(log, "inner@3 end@3");
}

#[test]
fn skipping_an_inner_region_leaves_the_outer() {
    let log = play(|cx| {
        cx.skippable(&Emitter::<()>::new(), |cx| {
            cx.skippable(&fires_in(cx, 2), |cx| note_after(cx, 99, "inner"));
            note_after(cx, 4, "outer");
        });
    });
    assert_eq!(log, "inner@3 outer@7");
}

#[test]
fn a_region_inside_an_unskippable_part_obeys_only_its_own_emitter() {
    let log = skipped(|cx| {
        cx.unskippable(|cx| cx.skippable(&fires_in(cx, 5), |cx| cx.wait_frames(99)));
    });
    assert_eq!(log, "end@6");
}

#[test]
fn an_endless_loop_cannot_hang_the_frame() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.skippable(&fires_in(cx, 0), |cx| {
            loop {
                cx.wait_seconds(1.0);
                cx.world().count += 1;
            }
        })
    });
    rig.step();
    assert_eq!(rig.world.count, 65_536);
}

#[test]
fn a_paused_region_is_skipped_when_the_pause_ends() {
    let mut rig = Rig::new();
    let group = rig.root().child("scene");
    rig.spawn_with(&group, |cx| cx.skippable(&fires_in(cx, 2), |cx| note_after(cx, 99, "end")));
    rig.step();
    let pause = group.pause();
    rig.steps(5);
    drop(pause);
    rig.step();
    assert_eq!(rig.log(), "end@7");
}

#[test]
fn a_skip_works_while_game_time_stands_still() {
    let log = skipped(|cx| {
        cx.root().set_time_scale(0.0);
        cx.all(|cx| note_after(cx, 90, "frames"), |cx| note_after_seconds(cx, 1.0, "seconds"));
    });
    assert_eq!(log, "seconds@3 frames@3 end@3");
}

#[test]
fn a_skip_works_in_the_fixed_phase() {
    let log = skipped(|cx| {
        cx.move_to(Phase::Fixed);
        cx.wait_seconds(5.0);
        cx.wait_frames(99);
    });
    assert_eq!(log, "end@4");
}

#[test]
fn leaving_a_skipped_region_by_a_panic_ends_the_skipping() {
    let log = play(|cx| {
        _ = cx.catch(|cx| cx.skippable(&fires_in(cx, 2), |cx| panic_after(cx, 99, "boom")));
        note_after(cx, 4, "later");
    });
    assert_eq!(log, "later@7");
}
