//! Schedulers and generators inside fibers, steps and cleanup.

use sinew::{Either, Generator, Scheduler};

use crate::props::{Log, sleep, yield_holding};
use crate::rig::{DT, OnDrop, Rig, World, note};

#[test]
fn a_fiber_can_tick_another_scheduler_with_its_own_world() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let mut inner = Scheduler::<World>::new();
        inner.spawn(|cx| {
            for _ in 0..2 {
                note(cx, "inner");
                cx.next_frame();
            }
        });
        while !inner.is_empty() {
            inner.tick(cx.world(), DT);
            note(cx, "outer");
            cx.wait_frames(10);
        }
    });
    rig.run_out();
    assert_eq!(rig.log(), "inner@1 outer@1 inner@2 outer@11 outer@21");
}

#[test]
fn a_step_can_tick_another_scheduler() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let mut inner = Scheduler::<World>::new();
        let race = inner.spawn(|cx| cx.race(sleep, |cx| cx.wait_frames(2)));
        cx.each_frame(|world, dt| {
            inner.tick(world, dt);
            race.take()
        })
    });
    rig.steps(3);
    assert_eq!(fiber.take(), Some(Ok(Ok(Either::Right(())))));
}

#[test]
fn an_inner_fiber_that_cancels_the_outer_ones_only_marks_them() {
    let mut rig = Rig::new();
    rig.spawn(|cx| sleep(&mut cx.defer(|world| world.say("sleeper"))));
    rig.spawn(|cx| {
        let (mut inner, outer) = (Scheduler::<World>::new(), cx.root().clone());
        inner.spawn(move |cx| {
            let world = cx.world();
            outer.cancel();
            world.say("inner");
        });
        inner.tick(cx.world(), DT);
        cx.world().say("ticker");
    });
    rig.step();
    assert_eq!(rig.log(), "inner ticker sleeper");
}

#[test]
fn cancelling_a_fiber_drops_the_scheduler_and_generator_inside_it() {
    let (mut rig, log) = (Rig::new(), Log::default());
    let (of_generator, of_inner) = (log.on_drop("generator"), log.on_drop("inner"));
    rig.spawn(|cx| {
        let mut inner = Scheduler::<()>::new();
        inner.spawn(|cx| {
            let _local = of_inner;
            let mut items = Generator::new(|y| yield_holding(y, of_generator));
            items.next();
            sleep(cx);
        });
        inner.tick(&mut (), DT);
        sleep(cx);
    });
    rig.step();
    rig.shut_down();
    assert_eq!(log.take(), "generator inner");
}

#[test]
fn cleanup_can_tick_a_scheduler_while_its_fiber_unwinds() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let mut inner = Scheduler::<World>::new();
        inner.spawn(|cx| (cx.race(sleep, |cx| cx.next_frame()), note(cx, "inner")));
        cx.defer(|world| (0..2).for_each(|_| inner.tick(world, DT))).exit()
    });
    rig.step();
    assert_eq!(rig.log(), "inner@2");
}

fn counter() -> Generator<i64> {
    Generator::new(|y| (1..100).for_each(|item| y.yield_(item)))
}

#[test]
fn a_generator_keeps_its_place_while_its_fiber_waits() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        for item in counter().take(3) {
            note(cx, item);
            cx.next_frame();
        }
    });
    rig.run_out();
    assert_eq!(rig.log(), "1@1 2@2 3@3");
}

#[test]
fn cleanup_can_run_a_new_generator_while_its_fiber_unwinds() {
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.defer(|world| world.count = counter().take(3).sum()).exit());
    rig.step();
    assert_eq!(rig.world.count, 6);
}

#[test]
fn cleanup_can_go_on_with_a_generator_that_began_before_the_unwind() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let mut items = counter();
        items.next();
        cx.defer(|world| world.count = items.take(3).sum()).exit()
    });
    rig.step();
    assert_eq!(rig.world.count, 9);
}

#[test]
fn a_generator_can_run_another_while_it_is_dropped() {
    let log = Log::default();
    let sum = OnDrop(|| log.say(counter().take(3).sum::<i64>()));
    Generator::scoped(|y| yield_holding(y, sum), |mut items| items.next());
    assert_eq!(log.take(), "6");
}
