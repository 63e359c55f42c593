//! Warm frames make no garbage.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use sinew::wait::{first, seconds};
use sinew::{Cx, Emitter, Phase, Scheduler, StateMachine};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

/// Counts for each thread, since tests run side by side.
struct Counting;

// SAFETY: `System` does the work. The count neither allocates nor unwinds.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const FIBERS: u64 = 20;
const FRAMES: u64 = 120;

#[derive(Default)]
struct World {
    passes: u64,
    frame: u64,
    inside: Emitter<u32>,
    between: Emitter<u32>,
    permits: Option<sinew::Permits>,
}

/// How often warm frames allocate while fibers repeat `pass`. A history must make no difference.
fn allocations(pass: impl Fn(&mut Cx<World>) + Copy + 'static) -> u64 {
    let [without, with] = [0, 256].map(|events| allocations_with_history(events, pass));
    assert_eq!(without, with);
    without
}

fn allocations_with_history(events: usize, pass: impl Fn(&mut Cx<World>) + Copy + 'static) -> u64 {
    let (mut scheduler, mut world) = (Scheduler::<World>::new(), World::default());
    scheduler.keep_history(events);
    for _ in 0..FIBERS {
        scheduler.spawn(move |cx| {
            loop {
                pass(cx);
                cx.world().passes += 1;
            }
        });
    }
    scheduler.spawn(|cx| {
        loop {
            cx.peek().inside.fire(1);
            cx.next_frame();
        }
    });
    let mut run = || {
        let before = (ALLOCATIONS.get(), world.passes);
        for _ in 0..FRAMES {
            world.frame += 1;
            world.between.fire(2);
            scheduler.spawn(|cx| cx.next_frame());
            scheduler.tick(&mut world, 1.0 / 60.0);
        }
        assert!(world.passes >= before.1 + FIBERS, "the fibers are stuck");
        ALLOCATIONS.get() - before.0
    };
    run();
    run();
    run()
}

#[test]
fn the_counter_sees_an_allocation() {
    let boxed = |cx: &mut Cx<World>| {
        std::hint::black_box(Box::new(1));
        cx.next_frame();
    };
    assert_eq!(allocations(boxed), FIBERS * FRAMES);
}

#[test]
fn frame_waits_allocate_nothing() {
    assert_eq!(allocations(|cx| cx.next_frame()), 0);
    assert_eq!(allocations(|cx| cx.wait_frames(7)), 0);
    assert_eq!(allocations(|cx| cx.wait_phase(Phase::Late)), 0);
}

#[test]
fn time_waits_allocate_nothing() {
    assert_eq!(allocations(|cx| cx.wait_seconds(0.3)), 0);
    assert_eq!(allocations(|cx| cx.wait_realtime(0.3)), 0);
    assert_eq!(allocations(|cx| _ = cx.wait_for(&mut cx.interval(0.1))), 0);
    assert_eq!(allocations(|cx| _ = cx.timeout(60.0, |cx| cx.wait_seconds(0.1))), 0);
}

#[test]
fn a_loop_that_hears_several_firings_a_frame_allocates_nothing() {
    let hear_and_echo = |cx: &mut Cx<World>| {
        if cx.wait_for(cx.peek().between.clone()) == 2 {
            cx.peek().between.fire(3);
        }
    };
    assert_eq!(allocations(hear_and_echo), 0);
}

#[test]
fn conditions_allocate_nothing() {
    let small = |cx: &mut Cx<World>| {
        let end = cx.peek().frame + 3;
        cx.wait_until(|world| world.frame == end);
    };
    let large = |cx: &mut Cx<World>| {
        let ends = [cx.peek().frame + 3; 32];
        cx.each_frame(move |world, _| ends.contains(&world.frame).then_some(()));
    };
    assert_eq!([small, large].map(allocations), [0, 0]);
}

#[test]
fn a_line_for_permits_allocates_nothing() {
    let take_turns = |cx: &mut Cx<World>| {
        let permits = cx.world().permits.get_or_insert_with(|| sinew::Permits::new(3)).clone();
        let _permit = cx.wait_for(permits);
        cx.next_frame();
    };
    assert_eq!(allocations(take_turns), 0);
}

#[test]
fn tweens_allocate_nothing() {
    assert_eq!(allocations(|cx| cx.tween(0.2, |_, _| ())), 0);
}

#[test]
fn emitter_waits_allocate_nothing_wherever_it_fires() {
    assert_eq!(allocations(|cx| _ = cx.wait_for(cx.peek().inside.clone())), 0);
    assert_eq!(allocations(|cx| _ = cx.wait_for(cx.peek().between.clone())), 0);
    assert_eq!(allocations(|cx| _ = cx.wait_for(first(cx.peek().inside.clone(), seconds(1.0)))), 0);
}

#[test]
fn spawning_a_small_closure_allocates_nothing() {
    let spawn = |cx: &mut Cx<World>| {
        let frames = cx.frame() % 4;
        cx.spawn_with("bullet", move |cx| cx.wait_frames(frames));
        cx.next_frame();
    };
    assert_eq!(allocations(spawn), 0);
}

#[test]
fn a_state_machine_at_rest_allocates_nothing() {
    let machine = |cx: &mut Cx<World>| {
        let mut machine = StateMachine::<World, _>::new(());
        machine.state(()).update(|visit| visit.world().passes += 1);
        machine.from(()).when(|_| false).pop();
        machine.run(cx);
    };
    assert_eq!(allocations(machine), 0);
}

#[test]
fn fibers_with_no_stack_allocate_nothing() {
    let spawn = |cx: &mut Cx<World>| {
        let end = cx.peek().frame + 3;
        cx.spawn_each_frame(move |world, _| (world.frame == end).then_some(()));
        cx.spawn_tween(0.1, |_, _| ());
        cx.spawn_after(0.1, |_| ());
        cx.spawn_after(9.0, |_| ()).cancel();
        cx.next_frame();
    };
    assert_eq!(allocations(spawn), 0);
}

#[test]
fn the_other_plain_waits_allocate_nothing() {
    let passes: [fn(&mut Cx<World>); 6] = [
        |cx| _ = cx.each_frame_for(0.1, |_, _| None::<()>),
        |cx| [Phase::Fixed, Phase::Update].into_iter().for_each(|phase| cx.move_to(phase)),
        |cx| cx.spend(u64::MAX),
        |cx| cx.defer(|world| world.passes += 1).next_frame(),
        |cx| _ = cx.catch(|cx| cx.next_frame()),
        |cx| cx.wait_for(sinew::wait::until(|world: &World| world.frame.is_multiple_of(2))),
    ];
    let paced = |pass: fn(&mut Cx<World>)| {
        allocations(move |cx| {
            pass(cx);
            cx.next_frame();
        })
    };
    assert_eq!(passes.map(paced), [0; 6]);
}

#[test]
fn arms_that_return_and_branches_allocate_nothing() {
    assert_eq!(allocations(|cx| _ = cx.all(|cx| cx.next_frame(), |cx| cx.wait_frames(2))), 0);
    let branch = |cx: &mut Cx<World>| {
        cx.branch(|cx| cx.next_frame());
        cx.wait_frames(3);
    };
    assert_eq!(allocations(branch), 0);
}

#[test]
fn a_subscription_and_a_latch_that_are_kept_allocate_nothing() {
    let subscriber = |cx: &mut Cx<World>| {
        let (hits, loaded) = (cx.peek().inside.subscribe(), sinew::Latch::new());
        loaded.fire(());
        while cx.wait_for(&hits).is_ok() {
            cx.wait_for(&loaded);
            cx.world().passes += 1;
        }
    };
    assert_eq!(allocations(subscriber), 0);
}

#[test]
fn a_group_that_is_paused_and_scaled_allocates_nothing() {
    let steer = |cx: &mut Cx<World>| {
        let group = cx.group().child("steered");
        cx.branch_with(&group, |cx| {
            loop {
                cx.wait_seconds(0.05);
            }
        });
        for scale in [0.5, 2.0].into_iter().cycle() {
            group.set_time_scale(scale);
            let _pause = (scale > 1.0).then(|| group.pause());
            cx.next_frame();
            cx.world().passes += 1;
        }
    };
    assert_eq!(allocations(steer), 0);
}

/// The list in `arch-notes/performance.md`. Each takes a few small blocks, however
/// many fibers there are.
#[test]
fn heavy_the_exceptions_allocate_a_little_each_time() {
    fn next(cx: &mut Cx<World>) {
        cx.next_frame();
    }
    type Pass = fn(&mut Cx<World>);
    let exceptions: [(&str, Pass); 12] = [
        ("a lost race", |cx| _ = cx.race(|cx| cx.wait_frames(9), next)),
        ("a timeout that runs out", |cx| _ = cx.timeout(0.0, |cx| cx.wait_frames(9))),
        ("a list of arms", |cx| _ = cx.all_each(0..2, |cx, _| next(cx))),
        ("a list of waits", |cx| _ = cx.wait_for(sinew::wait::first_of([seconds(0.0)]))),
        ("cancel_on", |cx| _ = cx.cancel_on(&Emitter::<()>::new(), next)),
        ("skippable", |cx| cx.skippable(&Emitter::<()>::new(), next)),
        ("interruptible", |cx| {
            cx.interruptible(&Emitter::<()>::new(), next, |_, ()| sinew::Reaction::Resume);
        }),
        ("a wait for a fiber", |cx| _ = cx.wait_for(cx.spawn(next))),
        ("a fiber with a value", |cx| (cx.spawn(|_| 1), next(cx)).1),
        ("a new group", |cx| (cx.group().child("new"), next(cx)).1),
        ("a task", |cx| (sinew::Task::<()>::pending(), next(cx)).1),
        ("a future", |cx| (cx.wait_future(std::future::ready(())), next(cx)).1),
    ];
    for (name, pass) in exceptions {
        let each = allocations(pass) as f64 / (FIBERS * FRAMES) as f64;
        assert!(each > 0.0 && each <= 16.0, "{name} takes {each}");
    }
}

#[test]
fn a_crowd_that_fills_and_empties_allocates_nothing() {
    let mut scheduler = Scheduler::<u64>::new();
    let crowd = scheduler.crowd_of("crowd", |calls, frames: &mut u32, _| {
        *calls += 1;
        *frames -= 1;
        (*frames == 0).then_some(())
    });
    let mut run = || {
        let before = ALLOCATIONS.get();
        let mut calls = 0;
        for frame in 0..FRAMES {
            if frame % 10 < 3 {
                (0..100).for_each(|_| crowd.add(4));
            }
            scheduler.tick(&mut calls, 1.0 / 60.0);
        }
        assert_eq!(calls, FRAMES / 10 * 3 * 100 * 4);
        ALLOCATIONS.get() - before
    };
    run();
    assert_eq!(run(), 0);
}
