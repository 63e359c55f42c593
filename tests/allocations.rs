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
}

/// How often warm frames allocate while fibers repeat `pass`.
fn allocations(pass: fn(&mut Cx<World>)) -> u64 {
    let (mut scheduler, mut world) = (Scheduler::<World>::new(), World::default());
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
