//! Pausing groups, and scaling their time.

use sinew::{Cx, Emitter, Group, Phase, Task};

use crate::rig::{Rig, World, note, panic_text};
use crate::script::*;

/// Starts `body` in a group of its own, and runs frame 1.
fn start(body: impl FnOnce(&mut Cx<World>) + 'static) -> (Rig, Group) {
    let mut rig = Rig::new();
    let group = rig.root().child("group");
    rig.spawn_with(&group, body);
    rig.step();
    (rig, group)
}

/// The frame in which `wait` ends, if its group is paused for frames 2 to 101.
fn end_despite_pause(wait: Script) -> u64 {
    let (mut rig, group) = start(wait);
    let pause = group.pause();
    rig.steps(100);
    drop(pause);
    rig.run_out();
    rig.frame()
}

#[test]
fn a_pause_freezes_frames() {
    assert_eq!(end_despite_pause(|cx| cx.next_frame()), 102);
    assert_eq!(end_despite_pause(|cx| cx.wait_frames(6)), 107);
}

#[test]
fn a_pause_freezes_game_and_real_timers() {
    assert_eq!(end_despite_pause(|cx| cx.wait_seconds(0.1)), 107);
    assert_eq!(end_despite_pause(|cx| cx.wait_realtime(0.1)), 107);
}

#[test]
fn a_pause_freezes_tweens_timeouts_and_arms() {
    assert_eq!(end_despite_pause(|cx| cx.tween(0.1, |_, _| ())), 107);
    assert_eq!(end_despite_pause(|cx| _ = cx.timeout(0.1, forever)), 107);
    assert_eq!(end_despite_pause(|cx| _ = cx.timeout_realtime(0.1, forever)), 107);
    assert_eq!(end_despite_pause(|cx| _ = cx.race(forever, |cx| cx.wait_frames(6))), 107);
}

#[test]
fn a_pause_holds_a_wait_for_a_phase() {
    let late_twice = |cx: &mut Cx<World>| (0..2).for_each(|_| cx.wait_phase(Phase::Late));
    assert_eq!(end_despite_pause(late_twice), 102);
}

#[test]
fn a_paused_fiber_has_no_closure_called() {
    let (mut rig, group) = start(count_frames);
    let pause = group.pause();
    rig.steps(5);
    assert_eq!(rig.world.count, 1);
    drop(pause);
    rig.step();
    assert_eq!(rig.world.count, 2);
}

#[test]
fn two_pausers_do_not_undo_each_other() {
    let (mut rig, group) = start(|cx| note_after(cx, 1, "ran"));
    let (menu, dialogue) = (group.pause(), group.pause());
    drop(menu);
    rig.steps(3);
    assert!(group.is_paused());
    drop(dialogue);
    rig.step();
    assert_eq!((rig.log().as_str(), group.is_paused()), ("ran@5", false));
}

#[test]
fn an_inner_group_runs_only_when_neither_it_nor_an_outer_one_is_paused() {
    let (mut rig, group) = start(|cx| note_after(cx, 1, "ran"));
    let (own, outer) = (group.pause(), rig.root().pause());
    drop(own);
    rig.step();
    let own = group.pause();
    drop(outer);
    rig.step();
    drop(own);
    rig.step();
    assert_eq!(rig.log(), "ran@4");
}

#[test]
fn a_paused_fiber_keeps_its_wake_ups() {
    let (bell, (task, completer)) = (Emitter::new(), Task::pending());
    let heard = bell.clone();
    let (mut rig, group) = start(move |cx| {
        let both = cx.all(|cx| cx.wait_for(&heard), |cx| cx.wait_for(task));
        show(cx, both);
    });
    let pause = group.pause();
    bell.fire('a');
    bell.fire('b');
    completer.complete(7);
    rig.steps(3);
    drop(pause);
    rig.step();
    assert_eq!(rig.log(), "('a', Ok(7))@5");
}

#[test]
fn a_paused_fiber_still_unwinds() {
    let (mut rig, group) = start(|cx| hold(cx, "paused"));
    let _pause = group.pause();
    group.cancel();
    rig.step();
    assert_eq!(rig.log(), "~paused");
}

#[test]
fn a_fiber_spawned_into_a_paused_group_starts_after_the_pause() {
    let (mut rig, group) = start(|_| ());
    let pause = group.pause();
    rig.spawn_with(&group.child("inner"), |cx| note(cx, "started"));
    rig.steps(2);
    drop(pause);
    rig.step();
    assert_eq!(rig.log(), "started@4");
}

#[test]
fn a_fiber_that_pauses_its_own_group_runs_to_its_next_wait() {
    let (mut rig, _) = start(|cx| {
        let _pause = cx.group().pause();
        note(cx, "still here");
        note_after(cx, 1, "never");
    });
    rig.steps(3);
    assert_eq!(rig.log(), "still here@1");
}

#[test]
fn a_pause_ends_when_the_fiber_that_holds_it_is_cancelled() {
    let (mut rig, group) = start(|cx| note_after(cx, 3, "ran"));
    let pause = group.pause();
    let menu = rig.spawn(move |cx| {
        let _pause = pause;
        forever(cx);
    });
    rig.steps(9);
    menu.cancel();
    rig.run_out();
    assert_eq!(rig.log(), "ran@14");
}

#[test]
fn paused_fibers_come_back_in_their_order() {
    let (mut rig, group) = start(|cx| {
        cx.spawn(|cx| note_after(cx, 1, "a"));
        cx.spawn_with(&cx.group().child("inner"), |cx| note_after(cx, 1, "b"));
        cx.spawn(|cx| note_after(cx, 1, "c"));
    });
    let pause = group.pause();
    rig.steps(2);
    drop(pause);
    rig.step();
    assert_eq!(rig.log(), "a@4 b@4 c@4");
}

#[test]
fn scales_multiply_down_the_tree() {
    let (mut rig, outer) = start(|_| ());
    let inner = outer.child("inner");
    rig.root().set_time_scale(0.5);
    outer.set_time_scale(0.25);
    inner.set_time_scale(4.0);
    for group in [rig.root(), &outer, &inner] {
        rig.spawn_with(group, |cx| note_after_seconds(cx, 0.1, cx.group().name()));
    }
    rig.run_out();
    assert_eq!((rig.log().as_str(), inner.time_scale()), ("root@14 inner@14 group@50", 4.0));
}

#[test]
fn a_change_of_scale_applies_to_a_wait_in_progress() {
    let (mut rig, group) = start(|cx| note_after_seconds(cx, 1.0, "done"));
    rig.steps(30);
    group.set_time_scale(0.5);
    rig.steps(30);
    group.set_time_scale(3.0);
    rig.run_out();
    assert_eq!(rig.log(), "done@66");
}

#[test]
fn a_scale_of_zero_stops_game_time_only() {
    let (mut rig, group) = start(|cx| {
        cx.spawn(|cx| note_after(cx, 3, "frames"));
        cx.spawn(|cx| note_after_seconds(cx, 0.1, "game"));
        cx.wait_realtime(0.1);
        note(cx, format!("real,{}", cx.delta()));
    });
    group.set_time_scale(0.0);
    rig.steps(20);
    group.set_time_scale(1.0);
    rig.run_out();
    assert_eq!(rig.log(), "frames@4 real,0@7 game@27");
}

#[test]
fn a_scale_set_during_a_pause_applies_after_it() {
    let (mut rig, group) = start(|cx| note_after_seconds(cx, 0.1, "done"));
    let pause = group.pause();
    group.set_time_scale(2.0);
    rig.steps(10);
    drop(pause);
    rig.run_out();
    assert_eq!(rig.log(), "done@14");
}

#[test]
fn a_fibers_clocks_and_delta_follow_its_group() {
    let (mut rig, group) = start(|cx| {
        let (game, real) = (cx.time(), cx.real_time());
        cx.next_frame();
        note(cx, format!("{:.3} {:.3} {}", cx.time() - game, cx.real_time() - real, cx.delta()));
    });
    group.set_time_scale(0.25);
    let pause = group.pause();
    rig.step_by(5.0);
    drop(pause);
    rig.step_by(1.0);
    assert_eq!(rig.log(), "0.250 1.000 0.25@3");
}

#[test]
fn a_scale_that_is_negative_or_not_finite_is_refused() {
    let rig = Rig::new();
    for scale in [-1.0, f64::INFINITY, f64::NAN] {
        let text = panic_text(|| rig.root().set_time_scale(scale));
        assert!(text.starts_with(&format!("cannot set a time scale of {scale}")), "{text}");
    }
    assert_eq!(rig.root().time_scale(), 1.0);
}

#[test]
fn sleepers_in_groups_of_their_own_are_not_resumed() {
    let mut rig = Rig::new();
    for _ in 0..1000 {
        let group = rig.root().child("entity");
        group.set_time_scale(0.5);
        rig.spawn_with(&group, |cx| cx.wait_seconds(0.1));
    }
    let resumed: Vec<_> = (0..13).map(|_| (rig.step(), rig.stats().resumed()).1).collect();
    assert_eq!(resumed, [1000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1000]);
}

#[test]
fn a_pause_of_sleepers_resumes_and_queues_none_of_them() {
    let mut rig = Rig::new();
    let level = rig.root().child("level");
    (0..1_000).for_each(|_| drop(rig.spawn_with(&level, |cx| cx.wait_seconds(9.0))));
    rig.step();
    let pause = level.pause();
    rig.step();
    drop(pause);
    assert_eq!(rig.stats().queue_entries(), 0);
    rig.step();
    assert_eq!((rig.stats().resumed(), rig.stats().timers()), (0, 1_000));
}
