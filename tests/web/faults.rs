//! Each mistake that a page allows ends in a message, and never in a wrong run.

use std::cell::RefCell;
use std::fmt;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use sinew::{Cx, Fiber, Generator, Step, Yielder};

use crate::child::{self, Ending};
use crate::page::{
    from_careless_javascript, from_javascript, from_javascript_that_retries, throw_error,
};
use crate::rig::{OnDrop, Rig, World, note};

fn in_culprit(body: fn(&mut Cx<World>)) -> Ending {
    child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("culprit", body);
        rig.run_out();
    })
}

#[track_caller]
fn assert_blamed(ending: &Ending, cause: &str, remedy: &str) {
    for text in ["fiber `culprit`", cause, remedy] {
        ending.assert_aborted_saying(text);
    }
}

#[test]
fn a_wait_inside_a_javascript_callback_is_refused() {
    let ending = in_culprit(|cx| from_javascript(&mut || cx.next_frame()));
    assert_blamed(&ending, "inside a JavaScript callback", "complete a `Task`");
}

#[test]
fn a_fiber_does_not_go_on_when_javascript_hides_that_refusal() {
    let ending = in_culprit(|cx| {
        from_careless_javascript(&mut || cx.next_frame());
        web_harness::print("it went on");
    });
    assert_blamed(&ending, "inside a JavaScript callback", "complete a `Task`");
    assert!(!ending.stderr.contains("it went on"), "{ending:?}");
}

#[test]
fn a_callback_can_run_another_fiber_and_its_caller_can_wait_afterwards() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let (mut numbers, mut sum) = (Generator::new(|y| (1..=3).for_each(|n| y.yield_(n))), 0);
        for _ in 0..3 {
            from_javascript(&mut || sum += numbers.next().unwrap());
            cx.next_frame();
        }
        note(cx, sum);
    });
    rig.run_out();
    assert_eq!(rig.log(), "6@4");
}

#[test]
fn a_javascript_exception_is_stopped_before_it_unwinds_a_fiber() {
    let ending = in_culprit(|cx| {
        let _local = OnDrop(|| web_harness::print("a destructor ran"));
        cx.next_frame();
        let _ = cx.catch(|_| throw_error());
    });
    assert_blamed(&ending, "JavaScript that threw an exception", "catch it in JavaScript");
    assert!(!ending.stderr.contains("a destructor ran"), "{ending:?}");
}

#[test]
fn a_javascript_exception_outside_any_fiber_is_left_alone() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_frames(2));
    rig.step();
    from_careless_javascript(&mut || throw_error());
    rig.run_out();
    assert_eq!(rig.frame(), 3);
}

/// Sinew's own check lets this by, since the thread was `panicking()` before the fiber ran.
#[test]
fn a_yield_in_the_message_of_a_panic_is_refused() {
    let ending = child::run_this(|| {
        let _cleanup = OnDrop(|| {
            let builder = Fiber::builder().name("culprit");
            let mut fiber = builder.build(|yielder: &mut Yielder<(), ()>, ()| {
                let yielder = RefCell::new(yielder);
                let message = fmt::from_fn(|formatter| {
                    yielder.borrow_mut().yield_(());
                    formatter.write_str("done")
                });
                panic!("{message}")
            });
            let _: Step<(), ()> = fiber.run(());
        });
        std::panic::resume_unwind(Box::new(()));
    });
    assert_blamed(&ending, "while a panic was being reported", "take the wait out");
}

#[test]
fn a_wait_passes_through_the_games_own_dyn_calls_and_function_pointers() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        black_box::<Box<dyn FnOnce() + '_>>(Box::new(|| cx.next_frame()))();
        black_box::<&mut dyn FnMut()>(&mut || cx.next_frame())();
        black_box::<fn(&mut Cx<World>)>(|cx| cx.next_frame())(cx);
        note(cx, "through");
    });
    rig.run_out();
    assert_eq!(rig.log(), "through@4");
}

#[test]
fn a_scheduler_whose_tick_trapped_says_so_when_it_is_ticked_again() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn(|_| throw_error());
        from_careless_javascript(&mut || rig.step());
        rig.step();
    });
    ending.assert_aborted_saying("an earlier tick was cut short");
}

#[test]
fn a_scheduler_whose_frame_callback_threw_says_so_when_it_is_ticked_again() {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn(|cx| {
            let mut calls = 0;
            cx.each_frame(|_, _| {
                calls += 1;
                (calls == 2).then(|| throw_error())
            });
        });
        rig.step();
        from_careless_javascript(&mut || rig.step());
        rig.step();
    });
    ending.assert_aborted_saying("an earlier tick was cut short");
}

#[test]
fn recursion_that_keeps_nothing_in_linear_memory_still_overflows_by_name() {
    #[inline(never)]
    extern "C" fn descend(depth: u32) -> u32 {
        if depth == u32::MAX {
            0
        } else {
            descend(depth.wrapping_add(1)).wrapping_mul(depth) ^ depth
        }
    }
    let ending = in_culprit(|_| _ = black_box(descend(black_box(0))));
    assert_blamed(&ending, "stack overflow", "`stack_size`");
}

#[test]
fn recursion_through_dyn_overflows_by_name() {
    #[inline(never)]
    fn descend(depth: u32) -> u32 {
        black_box::<&dyn Fn(u32) -> u32>(&descend)(depth.wrapping_add(1)) ^ depth
    }
    let ending = in_culprit(|_| _ = black_box(descend(0)));
    assert_blamed(&ending, "stack overflow", "`stack_size`");
}

#[test]
fn recursion_in_a_javascript_callback_overflows_by_name() {
    #[inline(never)]
    fn descend(depth: u32) -> u32 {
        black_box::<fn(u32) -> u32>(descend)(depth.wrapping_add(1)) ^ depth
    }
    let ending = in_culprit(|_| from_javascript(&mut || _ = black_box(descend(0))));
    assert_blamed(&ending, "in a JavaScript callback", "prefer a loop");
}

#[test]
fn fibers_that_each_run_the_next_without_end_overflow_by_name() {
    fn nest() {
        let builder = Fiber::builder().name("culprit");
        builder.build(|_: &mut Yielder<(), ()>, ()| nest()).run(());
    }
    assert_blamed(&child::run_this(nest), "fibers that each run the next", "prefer a loop");
}

/// Sinew's own check lets this by, since the thread was `panicking()` before the fiber ran.
#[test]
fn a_yield_in_a_destructor_during_a_nested_unwind_is_refused() {
    let ending = child::run_this(|| {
        let _cleanup = OnDrop(|| {
            let builder = Fiber::builder().name("culprit");
            let mut fiber = builder.build(|yielder: &mut Yielder<(), ()>, ()| {
                let _guard = OnDrop(|| yielder.yield_(()));
                std::panic::resume_unwind(Box::new(()))
            });
            let _: Step<(), ()> = fiber.run(());
        });
        std::panic::resume_unwind(Box::new(()));
    });
    assert_blamed(&ending, "in a destructor while it was unwinding", "move that work out");
}

#[test]
fn recursion_through_the_formatter_overflows_by_name() {
    struct Bottomless;
    impl fmt::Debug for Bottomless {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.debug_tuple("Bottomless").field(&Some([Self])).finish()
        }
    }
    let ending = in_culprit(|_| drop(black_box(format!("{Bottomless:?}"))));
    assert_blamed(&ending, "stack overflow", "`stack_size`");
}

/// It takes nothing from the engine's stack, since each level suspends.
#[test]
fn recursion_that_waits_at_every_level_overflows_by_name() {
    #[inline(never)]
    fn descend(cx: &mut Cx<World>, depth: u64) -> u64 {
        cx.next_frame();
        if depth == u64::MAX { 0 } else { descend(cx, depth + 1).wrapping_mul(depth) ^ depth }
    }
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("culprit", |cx| descend(cx, black_box(0)));
        rig.steps(300_000);
    });
    assert_blamed(&ending, "stack overflow", "`stack_size`");
}

#[test]
fn a_frame_larger_than_all_the_memory_under_it_overflows_by_name() {
    #[inline(never)]
    fn leap() {
        black_box(&mut std::mem::MaybeUninit::<[u8; 512 << 20]>::uninit());
    }
    assert_blamed(&in_culprit(|_| leap()), "stack overflow", "`stack_size`");
}

#[test]
fn recursion_that_only_restores_the_stack_pointer_in_a_handler_overflows_by_name() {
    static CLEANUPS: AtomicU32 = AtomicU32::new(0);
    #[inline(never)]
    fn descend(depth: u32) -> u32 {
        let _cleanup = OnDrop(|| _ = CLEANUPS.fetch_add(1, Ordering::Relaxed));
        assert!(depth != u32::MAX);
        descend(depth.wrapping_add(1)).wrapping_mul(depth) ^ depth
    }
    let ending = in_culprit(|_| _ = black_box(descend(black_box(0))));
    assert_blamed(&ending, "stack overflow", "`stack_size`");
}

#[test]
fn a_panic_that_leaves_a_javascript_callback_is_named_as_one() {
    let ending = in_culprit(|_| from_javascript(&mut || panic!("in the callback")));
    assert_blamed(&ending, "Rust code that it called back panicked", "`catch_unwind`");
}

#[test]
fn a_call_after_a_trap_in_a_fiber_runs_on_the_main_stack() {
    call_after_a_trap("call_back");
}

#[test]
fn so_does_a_call_of_an_export_whose_name_begins_with_underscores() {
    call_after_a_trap("__call_back");
}

#[test]
fn so_does_the_caller_of_javascript_that_hid_the_trap() {
    from_careless_javascript(&mut trap_in_a_small_fiber);
    assert_eq!(use_more_than_the_fiber_has(), 1000 << 10);
}

#[test]
fn a_recursion_that_was_under_a_hidden_trap_returns_and_can_run_again() {
    #[inline(never)]
    fn descend(depth: u32, traps: bool) -> u32 {
        if depth > 0 {
            return black_box(descend(depth - 1, traps)) + 1;
        }
        if traps {
            from_careless_javascript(&mut || {
                Generator::<()>::new(|_| throw_error()).next();
            });
        }
        0
    }
    assert_eq!(descend(black_box(100), black_box(true)), 100);
    assert_eq!(descend(black_box(100), black_box(false)), 100);
}

fn trap_in_a_small_fiber() {
    let builder = Fiber::builder().stack_size(16 << 10);
    builder.build(|_: &mut Yielder<(), ()>, ()| std::arch::wasm32::unreachable()).run(());
}

/// Its indirect call has the signature of functions that wait, so it uses the fibers' kind of stack.
#[inline(never)]
fn use_more_than_the_fiber_has() -> usize {
    let mut bytes = [1_u8; 1000 << 10];
    black_box::<fn(&mut [u8; 1000 << 10])>(|bytes| bytes[0] = 2)(&mut bytes);
    bytes.len()
}

fn call_after_a_trap(export: &str) {
    let (mut calls, mut used) = (0, 0);
    from_javascript_that_retries(export, &mut || {
        calls += 1;
        if black_box(calls) == 1 {
            trap_in_a_small_fiber();
        }
        used = use_more_than_the_fiber_has();
    });
    assert_eq!(used, 1000 << 10);
}
