//! Memory stays flat however many fibers, timeouts and races come and go.

use sinew::{Cx, Either, Emitter, Error, Options, Pause, Phase, Task, stacks};

use crate::held;
use crate::rig::{Rig, World};

const WORKERS: i64 = 10;
const HOUR: f64 = 3600.0;

/// One round of a worker's loop. The emitter lasts, and never fires.
type Round = fn(&mut Cx<World>, &Emitter);

/// Heap bytes, live fibers, timers, groups and stacks.
fn footprint(rig: &Rig) -> [usize; 5] {
    let stats = rig.stats();
    [held::bytes(), stats.live(), stats.timers(), stats.groups(), stats.pooled_stacks()]
}

/// Warms up, then checks that `rounds` more rounds leave the footprint as it was.
///
/// Frames take a microsecond, so a timer that was not withdrawn never expires.
#[track_caller]
fn assert_flat(rounds: i64, round: Round) {
    let (mut rig, silent) = (Rig::new(), Emitter::new());
    for _ in 0..WORKERS {
        let silent = silent.clone();
        rig.spawn(move |cx| {
            loop {
                round(cx, &silent);
                cx.world().count += 1;
            }
        });
    }
    let mut run = |rounds| {
        rig.world.count = 0;
        while rig.world.count < rounds {
            rig.step_by(1e-6);
        }
        footprint(&rig)
    };
    let warm = run(rounds.min(2000));
    assert_eq!(run(rounds), warm);
}

fn spawn(cx: &mut Cx<World>, _: &Emitter) {
    let child = cx.spawn_with(String::from("child"), |cx| {
        cx.next_frame();
        vec![1u8; 100]
    });
    assert_eq!(cx.wait_for(child).unwrap().len(), 100);
}

fn cancel_a_group(cx: &mut Cx<World>, silent: &Emitter) {
    let (group, silent) = (cx.group().child("level").cancel_on_drop(), silent.clone());
    cx.spawn_with(&group, move |cx| cx.timeout(HOUR, |cx| cx.wait_for(&silent)));
    cx.next_frame();
}

fn time_out(cx: &mut Cx<World>, silent: &Emitter) {
    assert_eq!(cx.timeout(0.0, |cx| cx.wait_for(silent)), Err(Error::TimedOut));
}

fn beat_a_timeout(cx: &mut Cx<World>, _: &Emitter) {
    assert_eq!(cx.timeout(HOUR, |cx| cx.next_frame()), Ok(()));
}

fn lose_to_a_frame(cx: &mut Cx<World>, loser: impl FnOnce(&mut Cx<World>)) {
    assert!(matches!(cx.race(loser, |cx| cx.next_frame()), Either::Right(())));
}

fn lose_races(cx: &mut Cx<World>, silent: &Emitter) {
    let (task, _completer) = Task::<()>::pending();
    lose_to_a_frame(cx, |cx| cx.wait_for(silent));
    lose_to_a_frame(cx, |cx| cx.wait_seconds(HOUR));
    lose_to_a_frame(cx, |cx| cx.wait_until(|world| world.flag));
    lose_to_a_frame(cx, |cx| drop(cx.wait_for(task)));
}

/// Each claim three times: briefly, at a size for a debug run, and in full.
macro_rules! claims {
    ($($name:ident: $round:ident / $events:literal,)*) => {
        $(#[test] fn $name() { assert_flat(400 / $events, $round) })*

        mod heavy {
            use super::*;
            $(#[test] fn $name() { assert_flat(50_000 / $events, $round) })*
        }

        mod heavy_ten_million {
            use super::*;
            $(
                #[test]
                #[ignore = "takes minutes; run it with --release"]
                fn $name() { assert_flat(10_000_000 / $events, $round) }
            )*
        }
    };
}

claims! {
    spawns_leave_nothing: spawn / 1,
    cancelled_groups_leave_nothing: cancel_a_group / 1,
    timeouts_that_run_out_leave_nothing: time_out / 1,
    timeouts_that_are_beaten_leave_nothing: beat_a_timeout / 1,
    lost_races_leave_nothing: lose_races / 4,
}

#[test]
fn a_spike_leaves_nothing_on_the_heap_once_its_scheduler_and_stacks_are_gone() {
    let spike = |fibers| {
        let mut rig = Rig::new();
        (0..fibers).for_each(|n| drop(rig.spawn_with(n.to_string(), |cx| cx.wait_seconds(HOUR))));
        rig.step();
        drop(rig);
        stacks::trim();
        held::bytes()
    };
    assert_eq!(spike(1), spike(300));
}

#[test]
fn fibers_that_come_and_go_where_nothing_runs_leave_nothing() {
    type Stoppage = fn(&Rig) -> (Options, Option<Pause>);
    let stoppages: [Stoppage; 2] = [
        |rig| {
            rig.root().set_time_scale(0.0);
            (Phase::Fixed.into(), None)
        },
        |rig| {
            let group = rig.root().child("paused");
            ((&group).into(), Some(group.pause()))
        },
    ];
    for stop in stoppages {
        let mut rig = Rig::new();
        let (options, _pause) = stop(&rig);
        let mut run = |rounds| {
            for _ in 0..rounds {
                let fiber = rig.spawn_with(options.clone(), |cx| cx.next_frame());
                rig.step();
                fiber.cancel();
            }
            footprint(&rig)
        };
        let warm = run(700);
        assert_eq!(run(2_100), warm);
    }
}

#[test]
fn the_records_of_a_spike_are_given_back_while_the_scheduler_lives() {
    let mut rig = Rig::new();
    let before = held::bytes();
    (0..20_000).for_each(|_| drop(rig.spawn_after(0.1, |_| ())));
    rig.step();
    let peak = held::bytes().wrapping_sub(before);
    rig.steps(700);
    let kept = held::bytes().wrapping_sub(before);
    assert!(kept < peak / 50, "{kept} bytes of {peak} are kept");
}

#[test]
fn a_crowd_takes_little_more_than_its_members_and_gives_a_spike_back() {
    const MEMBERS: usize = 100_000;
    for survivors in [0, 10] {
        let mut rig = Rig::new();
        let crowd = rig.crowd_of("crowd", |_, frames: &mut [u32; 8], _| {
            frames[0] -= 1;
            (frames[0] == 0).then_some(())
        });
        let before = held::bytes();
        (0..survivors).for_each(|_| crowd.add([99; 8]));
        rig.step();
        (0..MEMBERS).for_each(|_| crowd.add([4; 8]));
        rig.steps(2);
        let each = held::bytes().wrapping_sub(before) / MEMBERS;
        assert!((32..=32 + 16).contains(&each), "{each} bytes for each member");
        rig.steps(2);
        let kept = held::bytes().wrapping_sub(before);
        assert!(kept < 160 * crate::KIB, "{kept} bytes are kept");
    }
}

#[test]
fn a_scheduler_with_ten_sleepers_is_small() {
    let before = held::bytes();
    let mut rig = Rig::new();
    (0..10).for_each(|_| drop(rig.spawn_after(9.0, |_| ())));
    rig.step();
    // With a page of stack for each, that keeps it under 90 KiB.
    assert!(held::bytes().wrapping_sub(before) < 30 * crate::KIB);
}
