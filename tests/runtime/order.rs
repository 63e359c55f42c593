//! The order in which fibers resume.

use sinew::{Cx, Emitter, Phase, wait};

use crate::rig::{Rig, World};

/// Spawns a fiber that logs its name when `wait` is over.
fn after(rig: &Rig, name: &'static str, wait: impl FnOnce(&mut Cx<World>) + 'static) {
    after_in(rig, Phase::Update, name, wait);
}

fn after_in(
    rig: &Rig,
    home: Phase,
    name: &'static str,
    wait: impl FnOnce(&mut Cx<World>) + 'static,
) {
    rig.spawn_with(home, move |cx| {
        wait(cx);
        cx.world().say(name);
    });
}

/// Spawns a fiber that logs its name when the emitter that is returned fires.
fn after_a_bell(rig: &Rig, home: Phase, name: &'static str) -> Emitter {
    let bell = Emitter::new();
    let heard = bell.clone();
    after_in(rig, home, name, move |cx| cx.wait_for(heard));
    bell
}

#[test]
fn fibers_start_in_the_order_they_were_spawned() {
    let mut rig = Rig::new();
    ["a", "b", "c"].into_iter().for_each(|name| after(&rig, name, |_| ()));
    rig.step();
    assert_eq!(rig.log(), "a b c");
}

#[test]
fn fibers_resume_in_the_order_they_were_woken() {
    let mut rig = Rig::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| after_a_bell(&rig, Phase::Update, name));
    rig.step();
    [c, a, b].iter().for_each(|bell| bell.fire(()));
    rig.step();
    assert_eq!(rig.log(), "c a b");
}

#[test]
fn a_fiber_woken_during_a_run_goes_after_those_ready_already() {
    let mut rig = Rig::new();
    let bell = after_a_bell(&rig, Phase::Update, "woken");
    after(&rig, "ringer", move |_| bell.fire(()));
    after(&rig, "ready", |_| ());
    rig.step();
    assert_eq!(rig.log(), "ringer ready woken");
}

#[test]
fn fibers_that_wait_a_frame_keep_their_order_as_others_come_and_go() {
    let mut rig = Rig::new();
    let chatter = |rig: &Rig, name, frames| {
        rig.spawn(move |cx| {
            for _ in 0..frames {
                cx.world().say(name);
                cx.next_frame();
            }
        });
    };
    [("a", 9), ("b", 1), ("c", 9)].into_iter().for_each(|(name, n)| chatter(&rig, name, n));
    rig.steps(2);
    chatter(&rig, "d", 9);
    rig.steps(2);
    assert_eq!(rig.log(), "a b c a c a c d a c d");
}

#[test]
fn frame_waits_and_conditions_share_one_order() {
    let mut rig = Rig::new();
    after(&rig, "a", |cx| cx.wait_until(|world| world.flag));
    after(&rig, "b", |cx| cx.next_frame());
    after(&rig, "c", |cx| cx.wait_frames(1));
    after(&rig, "d", |cx| cx.wait_for(wait::until(|world: &World| world.flag)));
    after(&rig, "e", |cx| cx.wait_seconds(0.0));
    after(&rig, "f", |cx| cx.each_frame(|world, _| world.flag.then_some(())));
    rig.step();
    rig.world.flag = true;
    rig.step();
    assert_eq!(rig.log(), "a b c d e f");
}

#[test]
fn a_one_frame_wait_given_as_a_value_keeps_its_place() {
    let mut rig = Rig::new();
    after(&rig, "a", |cx| cx.next_frame());
    after(&rig, "b", |cx| cx.wait_for(wait::frames(1)));
    after(&rig, "c", |cx| cx.wait_for(wait::seconds(0.0)));
    rig.run_out();
    assert_eq!(rig.log(), "a b c");
}

#[test]
fn frame_waits_that_end_together_resume_by_when_they_began() {
    let mut rig = Rig::new();
    for (name, first) in [("last", 2), ("middle", 1), ("first", 0)] {
        after(&rig, name, move |cx| [first, 3 - first].into_iter().for_each(|n| cx.wait_frames(n)));
    }
    rig.run_out();
    assert_eq!(rig.log(), "first middle last");
}

#[test]
fn timers_fire_by_deadline_then_by_when_they_began() {
    let mut rig = Rig::new();
    for (name, length) in [("e", 40.0), ("c", 0.5), ("b", 0.002), ("d", 0.5), ("a", 0.001)] {
        after(&rig, name, move |cx| cx.wait_seconds(length));
    }
    rig.step();
    rig.step_by(60.0);
    assert_eq!(rig.log(), "a b c d e");
}

#[test]
fn timers_with_one_deadline_and_different_lengths_fire_by_when_they_began() {
    let mut rig = Rig::new();
    after(&rig, "later", |cx| (0..2).for_each(|_| cx.wait_seconds(1.0)));
    after(&rig, "earlier", |cx| cx.wait_seconds(2.0));
    (0..3).for_each(|_| rig.step_by(1.0));
    assert_eq!(rig.log(), "earlier later");
}

/// Makes one fiber of each kind ready for the same run, in the opposite order.
fn order_between_kinds(home: Phase) -> String {
    let mut rig = Rig::new();
    let bells = ["woken", "woken-later"].map(|name| after_a_bell(&rig, home, name));
    after_in(&rig, home, "real", |cx| cx.wait_realtime(0.001));
    after_in(&rig, home, "game", |cx| cx.wait_seconds(0.01));
    after_in(&rig, home, "frame", |cx| cx.next_frame());
    rig.step_by(0.02);
    bells[0].fire(());
    after_in(&rig, home, "spawned", |_| ());
    bells[1].fire(());
    rig.step_by(0.02);
    rig.log()
}

#[test]
fn a_phase_resumes_frame_waits_then_game_timers_then_real_ones_then_the_rest() {
    for home in [Phase::Update, Phase::Late, Phase::EndOfFrame] {
        assert_eq!(order_between_kinds(home), "frame game real woken spawned woken-later");
    }
}

#[test]
fn in_fixed_a_real_timer_counts_as_woken_at_the_start_of_the_frame() {
    assert_eq!(order_between_kinds(Phase::Fixed), "frame game woken spawned woken-later real");
}

#[test]
fn the_same_inputs_give_the_same_order() {
    let play = || {
        let mut rig = Rig::new();
        for id in 0..200 {
            rig.spawner().spawn(move |cx| {
                cx.wait_seconds(f64::from(id % 7) / 50.0);
                cx.wait_for(cx.spawn(move |cx| cx.wait_frames(id % 3))).unwrap();
                cx.world().say(id);
            });
        }
        rig.run_out();
        rig.log()
    };
    assert_eq!(play(), std::thread::spawn(play).join().unwrap());
}
