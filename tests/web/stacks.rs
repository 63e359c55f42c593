//! Stacks come out of linear memory. They begin small, and grow.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use sinew::{Cx, Error, Generator, Options, stacks};

use crate::child;
use crate::page::call_export_with_a_large_frame;
use crate::rig::{Rig, World};

/// An unoptimised build has larger frames.
const SLACK: usize = if cfg!(debug_assertions) { 2 } else { 1 };

fn memory() -> usize {
    std::arch::wasm32::memory_size(0) << 16
}

fn run_guards(rig: &mut Rig, count: usize, options: &Options) {
    for _ in 0..count {
        rig.spawn_with(options.clone(), |cx| cx.wait_seconds(0.05));
    }
    rig.run_out();
}

/// Calls `inner` under a frame of `BYTES`, and sees that nothing else wrote there.
#[inline(never)]
fn under_a_frame<const BYTES: usize>(mark: u8, inner: impl FnOnce()) {
    let mut local = [mark; BYTES];
    black_box(&mut local);
    inner();
    assert!(black_box(&local).iter().all(|&byte| byte == mark));
}

/// Takes all of the heap but `spare` bytes.
fn fill_memory(spare: usize) {
    let kept = black_box(Vec::<u8>::with_capacity(spare));
    for size in (16..30).rev().map(|power| 1 << power) {
        loop {
            let mut block = Vec::<u8>::new();
            if block.try_reserve_exact(size).is_err() {
                break;
            }
            std::mem::forget(black_box(block));
        }
    }
    drop(kept);
}

#[test]
fn ten_thousand_fibers_fit_in_25_megabytes_and_the_next_take_no_more() {
    let mut rig = Rig::new();
    run_guards(&mut rig, 10_000, &Options::new());
    let first = memory();
    assert!(first < 25_000_000 * SLACK, "{first}");
    run_guards(&mut rig, 10_000, &Options::new());
    assert!(memory() - first < 1 << 20, "{first}, then {}", memory());
    for _ in 0..10 {
        stacks::trim();
        run_guards(&mut rig, 10_000, &Options::new().stack_size(1 << 30));
    }
    assert!(memory() < 25_000_000 * SLACK, "{}", memory());
}

#[test]
#[cfg(not(debug_assertions))]
fn heavy_a_million_fibers_fit_in_one_and_a_half_gigabytes() {
    run_guards(&mut Rig::new(), 1_000_000, &Options::new());
    assert!(memory() < 1_500_000_000, "{}", memory());
}

#[test]
fn a_fiber_gives_back_the_stack_that_it_needed_only_for_a_while() {
    let mut rig = Rig::new();
    for _ in 0..1000 {
        rig.spawn(|cx| {
            under_a_frame::<50_000>(1, || cx.wait_frames(black_box(0)));
            cx.wait_frames(2000);
        });
        rig.step();
    }
    assert!(memory() < 15_000_000, "{}", memory());
}

#[test]
fn a_large_local_costs_little_more_than_its_size() {
    let mut rig = Rig::new();
    for _ in 0..1000 {
        rig.spawn(|cx| under_a_frame::<40_000>(1, || under_a_frame::<64>(2, || cx.next_frame())));
    }
    rig.step();
    assert!(memory() < 60_000_000, "{}", memory());
}

#[test]
fn locals_stay_where_they_are_while_the_stack_grows_under_them() {
    fn descend(cx: &mut Cx<World>, depth: u64, total: &mut u64) {
        let mut own = depth;
        if depth.is_multiple_of(100) {
            cx.next_frame();
        }
        if depth > 0 {
            descend(cx, depth - 1, black_box(&mut own));
        }
        *total += own;
    }
    let mut rig = Rig::new();
    let fibers = [8000, 7000].map(|depth| {
        rig.spawn(move |cx| {
            let mut total = 0;
            descend(cx, depth, &mut total);
            total
        })
    });
    rig.run_out();
    assert_eq!(fibers.map(|fiber| fiber.take()), [Some(Ok(32_004_000)), Some(Ok(24_503_500))]);
}

#[test]
fn a_recursion_that_waits_only_at_the_bottom_goes_3000_deep() {
    fn descend(cx: &mut Cx<World>, depth: u64) -> u64 {
        if depth == 0 {
            cx.next_frame();
            return 0;
        }
        black_box(descend(cx, depth - 1)) + depth
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| descend(cx, 3000));
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(4_501_500)));
}

#[test]
fn a_larger_stack_size_serves_code_that_waits_and_code_that_does_not() {
    const BYTES: usize = 3 << 20;
    let mut rig = Rig::new();
    let fibers = [1, 2].map(|mark| {
        rig.spawn_with(Options::new().stack_size(16 << 20), move |cx| {
            under_a_frame::<BYTES>(mark, || {
                under_a_frame::<BYTES>(3, || under_a_frame::<BYTES>(4, || ()));
                cx.next_frame();
            });
        })
    });
    rig.run_out();
    assert_eq!(fibers.map(|fiber| fiber.take()), [Some(Ok(())), Some(Ok(()))]);
}

/// Some glue adds to the pointer after the call, to give back what it took before.
#[test]
fn an_export_leaves_the_stack_pointer_as_it_was_though_its_frame_was_in_another_segment() {
    #[inline(never)]
    fn address_of_a_local() -> usize {
        std::ptr::from_ref(black_box(&black_box(0_u8))).addr()
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn_with(Options::new().stack_size(16 << 20), |_| {
        let before = address_of_a_local();
        call_export_with_a_large_frame();
        address_of_a_local().abs_diff(before)
    });
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(0)));
}

#[test]
fn the_inspector_counts_the_stack_in_every_segment() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        under_a_frame::<5000>(1, || {
            under_a_frame::<20_000>(2, || cx.next_frame());
            cx.next_frame();
        });
        cx.next_frame();
    });
    for locals in [25_000, 5000, 0] {
        rig.step();
        let used = rig.snapshot().fibers().next().unwrap().stack_used();
        assert!((locals + 1..locals + 1000 * SLACK).contains(&used), "{used} for {locals}");
    }
}

#[test]
fn a_closure_that_is_larger_than_the_first_segment_keeps_its_alignment() {
    #[repr(align(64))]
    struct Aligned([u8; 448]);

    let captured = Aligned([7; 448]);
    let sums = Generator::new(move |yielder| {
        let captured = black_box(&captured);
        assert!(std::ptr::from_ref(captured).addr().is_multiple_of(64));
        yielder.yield_(captured.0.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    });
    assert_eq!(sums.collect::<Vec<_>>(), [7 * 448]);
}

/// The thrower has frames on both stacks, and is recursive.
#[test]
fn a_loop_that_catches_panics_loses_no_stack() {
    #[inline(never)]
    fn throw(cx: &mut Cx<World>, depth: u32) {
        under_a_frame::<2000>(1, || match depth {
            0 => under_a_frame::<2000>(2, || resume_unwind(Box::new(()))),
            1000 => cx.next_frame(),
            _ => throw(cx, depth - 1),
        });
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let mut attempt = || catch_unwind(AssertUnwindSafe(|| throw(cx, black_box(8))));
        (0..3000).filter(|_| attempt().is_err()).count()
    });
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(3000)));
}

#[test]
fn when_memory_runs_out_a_fiber_is_refused_and_the_rest_go_on() {
    let mut rig = Rig::new();
    let first = rig.spawn(|cx| cx.wait_frames(2));
    rig.step();
    fill_memory(1 << 20);
    let last = rig.spawn(|cx| cx.next_frame());
    rig.run_out();
    assert_eq!(first.take(), Some(Ok(())));
    assert!(matches!(last.take(), Some(Err(Error::Limit(text))) if text.contains("fewer fibers")));
    rig.failures();
}

#[test]
fn a_stack_that_has_no_memory_to_grow_into_is_reported_by_name() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("culprit", |cx| {
            fill_memory(100_000);
            under_a_frame::<500_000>(1, || cx.next_frame());
        });
        rig.step();
    });
    ending.assert_aborted_saying("fiber `culprit`");
    ending.assert_aborted_saying("the page's memory has no room");
}
