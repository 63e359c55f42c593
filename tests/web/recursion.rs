//! Recursion goes as deep as `stack_size` allows, though the engine's own stack would not.

use std::cell::Cell;
use std::hint::black_box;
use std::panic::{catch_unwind, resume_unwind};

use sinew::{Cx, Options};

use crate::rig::{OnDrop, Rig, World};

/// Far more calls than any browser's stack holds.
const DEEP: u32 = 200_000;

thread_local! {
    static DROPPED: Cell<u32> = const { Cell::new(0) };
}

fn count_drop() {
    DROPPED.set(DROPPED.get() + 1);
}

struct List(Option<Box<List>>);

impl Drop for List {
    fn drop(&mut self) {
        count_drop();
    }
}

fn list(length: u32) -> List {
    black_box((1..length).fold(List(None), |rest, _| List(Some(Box::new(rest)))))
}

fn roomy() -> Options {
    Options::new().stack_size(64 << 20)
}

#[test]
fn a_fiber_with_the_default_stack_drops_a_list_of_10_000_boxes() {
    let mut rig = Rig::new();
    rig.spawn(|_| drop(list(10_000)));
    rig.step();
    assert_eq!(DROPPED.get(), 10_000);
}

#[test]
fn a_long_list_is_dropped_when_its_fiber_returns_and_when_it_is_cancelled() {
    let mut rig = Rig::new();
    let [_, cancelled] = [1, 9].map(|frames| {
        rig.spawn_with(roomy(), move |cx| {
            let _list = list(DEEP);
            cx.wait_frames(frames);
        })
    });
    rig.steps(2);
    assert_eq!(DROPPED.get(), DEEP);
    cancelled.cancel();
    rig.step();
    assert_eq!(DROPPED.get(), 2 * DEEP);
}

#[test]
fn so_is_a_long_chain_of_boxed_closures() {
    let mut rig = Rig::new();
    let fiber = rig.spawn_with(roomy(), |cx| {
        let mut chain: Box<dyn Fn() -> u32> = Box::new(|| 0);
        for _ in 0..DEEP {
            let guard = List(None);
            chain = Box::new(move || chain() + u32::from(black_box(&guard).0.is_none()));
        }
        let sum = chain();
        cx.next_frame();
        sum
    });
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok(DEEP)));
    assert_eq!(DROPPED.get(), DEEP);
}

#[test]
fn a_deep_recursion_keeps_its_locals_and_takes_no_frame_but_for_its_waits() {
    #[inline(never)]
    fn descend(cx: &mut Cx<World>, depth: u32) -> (u64, f32) {
        if depth == 0 {
            cx.next_frame();
            return (0, 0.0);
        }
        let local = black_box([depth; 2]);
        let (sum, halves) = descend(cx, depth - 1);
        (sum + u64::from(black_box(&local)[1]), halves + 0.5)
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn_with(roomy(), |cx| descend(cx, DEEP));
    rig.steps(2);
    assert_eq!(fiber.take(), Some(Ok((20_000_100_000, 100_000.0))));
}

#[test]
fn a_panic_at_the_bottom_of_a_deep_recursion_runs_every_destructor_and_is_caught() {
    #[inline(never)]
    fn descend(depth: u32) {
        let _guard = OnDrop(count_drop);
        if depth == 1 {
            resume_unwind(Box::new(()));
        }
        descend(depth - 1);
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn_with(roomy(), |_| catch_unwind(|| descend(black_box(30_000))).is_err());
    rig.step();
    assert_eq!(fiber.take(), Some(Ok(true)));
    assert_eq!(DROPPED.get(), 30_000);
}
