//! The size of each fiber's stack.

use sinew::{Error, Fiber, Options, Status, Step, Yielder};

use crate::rig::{DEFAULT_STACK, Rig, SMALLEST_STACK, panic_text};
use crate::{KIB, MIB, limit_text, use_stack};

/// Room for the frames under a fiber's body, in a debug build.
const ROOT_FRAMES: usize = 4 * KIB;

fn sized(bytes: usize) -> Options {
    Options::new().stack_size(bytes)
}

fn size_given(options: Options) -> usize {
    let rig = Rig::new();
    rig.spawn_with(options, |_| ());
    rig.snapshot().fibers().next().unwrap().stack_size()
}

#[test]
fn a_fiber_that_asks_for_no_size_gets_the_default() {
    assert_eq!(size_given(Options::new()), DEFAULT_STACK);
}

/// Windows gives a main thread 1 MiB, and an unoptimised build has larger frames.
#[test]
#[cfg(any(target_pointer_width = "64", target_family = "wasm"))]
fn what_fits_on_a_main_thread_fits_on_a_fiber() {
    const NEEDED: usize = if cfg!(debug_assertions) { 1900 * KIB } else { 1000 * KIB };
    let ending = crate::child::run_this(|| {
        let mut rig = Rig::new();
        let fiber = rig.spawn(|cx| {
            use_stack(NEEDED);
            cx.all(|_| use_stack(NEEDED), |_| ());
        });
        rig.step();
        assert_eq!(fiber.take(), Some(Ok(())));
        assert_eq!(sinew::Generator::<()>::new(|_| use_stack(NEEDED)).count(), 0);
    });
    ending.assert_succeeded();
}

#[test]
fn a_size_is_rounded_up_to_a_power_of_two_from_64_kib() {
    let asked = [0, 1, 64 * KIB, 64 * KIB + 1, 3 * MIB, 1024 * MIB];
    let given = [SMALLEST_STACK, SMALLEST_STACK, 64 * KIB, 128 * KIB, 4 * MIB, 1024 * MIB];
    assert_eq!(asked.map(sized).map(size_given), given);
}

/// Tops are staggered over 32 offsets, and none may eat into the size.
#[test]
fn every_stack_can_be_used_to_its_end() {
    let mut rig = Rig::new();
    for _ in 0..70 {
        rig.spawn_with(sized(64 * KIB), |cx| {
            cx.next_frame();
            use_stack(64 * KIB - cx.peek().count as usize - 512);
        });
    }
    rig.step();
    rig.world.count = rig.snapshot().fibers().next().unwrap().stack_used() as i64;
    rig.step();
    assert_eq!(rig.len(), 0);
}

#[test]
fn fibers_of_different_sizes_keep_their_locals_side_by_side() {
    let mut rig = Rig::new();
    let fibers = [64 * KIB, 2 * MIB, 64 * KIB, 256 * KIB, 2 * MIB].map(|size| {
        rig.spawn_with(sized(size), move |cx| {
            let locals = std::hint::black_box([size; 16]);
            cx.next_frame();
            use_stack(size - ROOT_FRAMES);
            cx.next_frame();
            std::hint::black_box(&locals) == &[size; 16]
        })
    });
    rig.steps(3);
    assert_eq!(fibers.map(|fiber| fiber.take()), [const { Some(Ok(true)) }; 5]);
}

#[test]
fn a_small_idle_stack_is_not_given_to_a_fiber_that_asks_for_more() {
    assert_eq!(size_given(sized(64 * KIB)), 64 * KIB);
    assert_eq!(size_given(sized(MIB)), MIB);
}

#[test]
fn arms_get_the_size_of_their_parent() {
    let mut rig = Rig::new();
    let parent = rig.spawn_with(sized(MIB), |cx| {
        cx.all(|_| use_stack(900 * KIB), |_| use_stack(900 * KIB));
    });
    rig.step();
    assert_eq!(parent.take(), Some(Ok(())));
}

#[test]
fn a_fiber_with_no_scheduler_takes_a_size_too() {
    let builder = Fiber::builder().stack_size(MIB);
    let mut fiber = builder.build(|_: &mut Yielder<(), ()>, ()| use_stack(900 * KIB));
    assert_eq!(fiber.run(()), Step::Done(()));
}

#[test]
fn the_smallest_stack_has_room_for_a_panic_and_a_backtrace() {
    let mut rig = Rig::new();
    let fiber = rig.spawn_with(sized(0), |_| {
        panic!("{}", std::backtrace::Backtrace::force_capture().to_string().len())
    });
    rig.step();
    assert!(matches!(fiber.take(), Some(Err::<(), _>(Error::Panicked(_)))));
    assert_eq!(rig.failures().len(), 1);
}

#[test]
fn an_absurd_size_fails_that_fiber_alone() {
    for size in [1024 * MIB + 1, usize::MAX / 2 + 2, usize::MAX] {
        let mut rig = Rig::new();
        rig.spawn_with(sized(size).name("greedy"), |cx| cx.world().say("greedy"));
        rig.spawn(|cx| cx.world().say("modest"));
        rig.step();
        let [refusal] = &rig.failures()[..] else { panic!("expected one failure") };
        let text = format!(
            "a stack of {size} bytes is over the maximum of 1 GiB; ask for a smaller `stack_size`"
        );
        assert_eq!((refusal.name(), limit_text(refusal)), (Some("greedy"), &*text));
        assert_eq!(rig.log(), "modest");
    }
}

#[test]
fn an_absurd_size_fails_a_fiber_with_no_scheduler() {
    let greedy = || Fiber::builder().stack_size(usize::MAX).build(|_: &mut Yielder<_, ()>, ()| ());
    assert_eq!(greedy().status(), Status::Failed);
    assert!(matches!(greedy().try_run(()), Err(Error::Limit(_))));
    assert!(panic_text(|| greedy().run(())).contains("over the maximum of 1 GiB"));
}
