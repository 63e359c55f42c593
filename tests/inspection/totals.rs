//! A scheduler's totals.

use std::thread;

use sinew::stacks;

use crate::idle;
use crate::rig::Rig;

#[test]
fn live_counts_fibers_branches_and_arms() {
    let mut rig = Rig::new();
    rig.spawn(|cx| (cx.branch(idle), cx.race(idle, idle)));
    assert_eq!(rig.stats().live(), 1);
    rig.step();
    assert_eq!(rig.stats().live(), 4);
}

#[test]
fn resumed_counts_this_frames_switches_and_not_its_steps_or_sleepers() {
    let mut rig = Rig::new();
    rig.spawn(idle);
    rig.spawn(|cx| cx.wait_until(|_| false));
    rig.spawn(|cx| cx.next_frame());
    let resumed = [(); 3].map(|()| {
        rig.step();
        rig.stats().resumed()
    });
    assert_eq!(resumed, [3, 1, 0]);
}

#[test]
fn a_fiber_reads_the_totals_so_far() {
    let mut rig = Rig::new();
    rig.spawn(idle);
    let reader = rig.spawn(|cx| (cx.stats().live(), cx.stats().resumed()));
    rig.spawn(idle);
    rig.step();
    assert_eq!(reader.take(), Some(Ok((3, 2))));
}

#[test]
fn timers_counts_waits_and_timeouts_until_they_end() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| cx.timeout(9.0, |cx| (cx.wait_seconds(1.0), idle(cx))));
    rig.step();
    assert_eq!(rig.stats().timers(), 2);
    rig.step_by(1.0);
    assert_eq!(rig.stats().timers(), 1);
    fiber.cancel();
    rig.step();
    assert_eq!(rig.stats().timers(), 0);
}

#[test]
fn a_group_is_counted_until_its_handles_and_its_fibers_are_gone() {
    let mut rig = Rig::new();
    rig.spawn_with(&rig.root().child("level").child("orc"), |cx| cx.next_frame());
    rig.step();
    assert_eq!(rig.stats().groups(), 2);
    rig.step();
    assert_eq!(rig.stats().groups(), 0);
}

#[test]
fn dropped_steps_add_up() {
    let mut rig = Rig::new();
    let dropped = [1.0, 0.32, 0.34].map(|dt| {
        rig.step_by(dt);
        rig.stats().dropped_steps()
    });
    assert_eq!(dropped, [34, 34, 35]);
}

/// Runs a test on a thread whose pool is sure to be empty.
fn with_new_pool(test: fn(Rig)) {
    thread::spawn(move || test(Rig::new())).join().unwrap();
}

#[test]
fn a_stack_leaves_the_pool_for_as_long_as_its_fiber_lives() {
    with_new_pool(|mut rig| {
        stacks::warm(10, stacks::DEFAULT_SIZE).unwrap();
        assert_eq!(rig.stats().pooled_stacks(), 10);
        (0..3).for_each(|_| _ = rig.spawn(|cx| cx.next_frame()));
        rig.step();
        assert_eq!(rig.stats().pooled_stacks(), 7);
        rig.step();
        assert_eq!(rig.stats().pooled_stacks(), 10);
    });
}

#[test]
fn the_totals_print_on_one_line() {
    with_new_pool(|mut rig| {
        stacks::warm(10, stacks::DEFAULT_SIZE).unwrap();
        rig.spawn(|_| ());
        rig.spawn(|cx| cx.wait_seconds(9.0));
        rig.spawn(|cx| cx.wait_seconds(9.0));
        rig.spawn(idle);
        rig.step_by(1.0);
        let expected = "3 live, 4 resumed, 2 timers, 0 groups, 7 pooled stacks, 34 dropped steps";
        assert_eq!(rig.stats().to_string(), expected);
    });
}
