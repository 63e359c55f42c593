//! Long work under a frame budget.

use std::time::Duration;

use sinew::{Budget, Cx, Phase};

use crate::rig::{Instant, Rig, World, note};
use crate::script::*;

fn with_budget(units: u64) -> Rig {
    let rig = Rig::new();
    rig.set_budget(Budget::work(units));
    rig
}

/// Counts `pieces` of work that each cost `cost`.
fn work(cx: &mut Cx<World>, pieces: u32, cost: u64) {
    for _ in 0..pieces {
        cx.world().count += 1;
        cx.spend(cost);
    }
}

/// How many pieces each frame does.
fn pieces_by_frame(rig: &mut Rig) -> Vec<i64> {
    let frame = || {
        (!rig.is_empty()).then(|| {
            rig.step();
            std::mem::take(&mut rig.world.count)
        })
    };
    std::iter::from_fn(frame).collect()
}

#[test]
fn a_fiber_gives_up_the_frame_when_the_budget_is_spent() {
    let mut rig = with_budget(10);
    rig.spawn(|cx| work(cx, 25, 1));
    assert_eq!(pieces_by_frame(&mut rig), [10, 10, 5]);
}

#[test]
fn work_counts_by_its_cost_and_an_overrun_is_not_carried() {
    let mut rig = with_budget(10);
    rig.spawn(|cx| work(cx, 8, 4));
    assert_eq!(pieces_by_frame(&mut rig), [3, 3, 2]);
}

#[test]
fn fibers_in_all_phases_share_one_budget() {
    let mut rig = with_budget(10);
    rig.spawn(|cx| work(cx, 6, 1));
    rig.spawn_with(Phase::Late, |cx| work(cx, 9, 1));
    assert_eq!(pieces_by_frame(&mut rig), [10, 5]);
}

#[test]
fn every_fiber_advances_in_every_frame_even_with_no_budget() {
    let mut rig = with_budget(0);
    for _ in 0..3 {
        rig.spawn(|cx| work(cx, 2, 1));
    }
    assert_eq!(pieces_by_frame(&mut rig), [3, 3, 0]);
}

#[test]
fn it_works_deep_in_recursion() {
    fn visit(cx: &mut Cx<World>, depth: u32) {
        work(cx, 1, 1);
        (0..2).filter(|_| depth > 0).for_each(|_| visit(cx, depth - 1));
    }
    let mut rig = with_budget(100);
    rig.spawn(|cx| visit(cx, 7));
    assert_eq!(pieces_by_frame(&mut rig), [100, 100, 55]);
}

#[test]
fn it_works_in_another_librarys_callback() {
    let mut rig = with_budget(2);
    rig.spawn(|cx| {
        let mut numbers = [5, 3, 1, 4, 2];
        numbers.sort_by_cached_key(|&number| (cx.spend(1), number));
        show(cx, numbers);
    });
    rig.run_out();
    assert_eq!(rig.log(), "[1, 2, 3, 4, 5]@3");
}

#[test]
fn a_timeout_stops_budgeted_work() {
    let mut rig = with_budget(10);
    let worker = rig.spawn(|cx| cx.timeout(0.1, |cx| work(cx, 1000, 1)));
    rig.run_out();
    assert_eq!((worker.take(), rig.frame()), (Some(Ok(Err(sinew::Error::TimedOut))), 7));
}

#[test]
fn a_skip_does_not_lift_the_budget() {
    let mut rig = with_budget(10);
    rig.spawn(|cx| cx.skippable(&fires_in(cx, 0), |cx| work(cx, 25, 1)));
    assert_eq!(pieces_by_frame(&mut rig), [10, 10, 5]);
}

#[test]
fn a_budget_of_time_ignores_the_count_of_work() {
    let mut rig = Rig::new();
    rig.set_budget(Budget::time(3600.0));
    rig.spawn(|cx| work(cx, 100, u64::MAX));
    assert_eq!(pieces_by_frame(&mut rig), [100]);
}

#[test]
fn a_budget_of_time_is_spent_by_the_time_between_calls() {
    let mut rig = Rig::new();
    rig.set_budget(Budget::time(Duration::from_micros(1)));
    rig.spawn(|cx| {
        cx.spend(0);
        for _ in 0..3 {
            let start = Instant::now();
            while start.elapsed() < Duration::from_micros(2) {}
            cx.spend(0);
        }
        note(cx, "done");
    });
    rig.run_out();
    assert_eq!(rig.log(), "done@4");
}

#[test]
fn the_arms_that_a_piece_starts_do_not_reset_its_time() {
    let mut rig = Rig::new();
    rig.set_budget(Budget::time(Duration::from_millis(2)));
    rig.spawn(|cx| {
        for _ in 0..12 {
            let began = Instant::now();
            while began.elapsed() < Duration::from_millis(1) {}
            cx.world().count += 1;
            cx.all(|_| (), |_| ());
            cx.spend(1);
        }
    });
    // A busy machine can only make the pieces longer.
    let pieces = pieces_by_frame(&mut rig);
    assert!(pieces.iter().all(|&pieces| pieces <= 3), "{pieces:?}");
}
