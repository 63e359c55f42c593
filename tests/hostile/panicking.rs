//! A panic in a callback or a destructor goes where the contract says, and the
//! scheduler works afterwards.

use std::fmt;
use std::panic::panic_any;

use sinew::{Cx, Emitter, Error, Fiber, Generator, Scheduler, Yielder};

use crate::props::{Bomb, Log, errors, poll_with, sleep, swallow};
use crate::rig::{Rig, World, panic_text};

/// Checks that `body` fails with "bang", runs its cleanup, and harms no other fiber.
#[track_caller]
fn ends_only_its_fiber(body: fn(&mut Cx<World>)) {
    let mut rig = Rig::new();
    rig.spawn(move |cx| body(&mut cx.defer(|world| world.say("cleanup"))));
    let bystander = rig.spawn(|cx| cx.wait_frames(3));
    rig.run_out();
    assert_eq!(errors(&rig), ["it panicked: bang"]);
    assert_eq!((rig.log().as_str(), bystander.take()), ("cleanup", Some(Ok(()))));
}

/// Panics on its second call, which is the first that the run loop makes.
fn fuse(world: &mut World) {
    world.count += 1;
    assert!(world.count < 2, "bang");
}

#[test]
fn a_panic_in_a_predicate_ends_only_its_fiber() {
    ends_only_its_fiber(|cx| {
        let mut first = true;
        cx.wait_while(|_| std::mem::take(&mut first) || panic!("bang"));
    });
}

#[test]
fn a_panic_in_a_step_ends_only_its_fiber() {
    ends_only_its_fiber(|cx| {
        cx.each_frame(|world, _| {
            fuse(world);
            None
        })
    });
}

#[test]
fn a_panic_in_a_tween_step_ends_only_its_fiber() {
    ends_only_its_fiber(|cx| cx.tween(1.0, |world, _| fuse(world)));
}

#[test]
fn a_panic_in_the_destructor_of_a_step_ends_only_its_fiber() {
    ends_only_its_fiber(|cx| {
        let (bomb, mut first) = (Bomb, true);
        cx.wait_while(move |_| {
            let _held = &bomb;
            std::mem::take(&mut first)
        });
    });
}

#[test]
fn a_panic_in_a_listener_ends_only_the_fiber_that_fired() {
    ends_only_its_fiber(|_| {
        let emitter = Emitter::new();
        emitter.listen(|()| panic!("bang"));
        emitter.fire(());
    });
}

#[test]
fn a_panic_in_the_items_of_a_race_ends_only_its_fiber() {
    ends_only_its_fiber(|cx| {
        let items = (0..3).inspect(|&item| assert!(item < 2, "bang"));
        cx.race_each(items, |cx, _| sleep(cx)).unwrap();
    });
}

#[test]
fn a_panic_in_the_destructor_of_an_arm_that_never_starts_ends_only_its_fiber() {
    ends_only_its_fiber(|cx| {
        let bomb = Bomb;
        cx.race(|_| (), |_| drop(bomb));
    });
}

#[test]
fn a_panic_in_the_destructor_of_an_unwanted_result_is_reported() {
    let mut rig = Rig::new();
    rig.spawn(|_| Bomb);
    rig.step();
    assert_eq!(errors(&rig), ["it panicked: bang"]);
}

#[test]
fn a_body_that_never_starts_is_dropped_once_though_that_panics() {
    let mut rig = Rig::new();
    let held = (rig.drop_probe(), Bomb);
    let fiber = rig.spawn(|_| drop(held));
    fiber.cancel();
    rig.step();
    assert_eq!((fiber.take(), rig.drops()), (Some(Err(Error::Cancelled)), 1));
}

#[test]
fn a_generator_that_never_starts_is_dropped_once_though_that_panics() {
    let rig = Rig::new();
    let held = (rig.drop_probe(), Bomb);
    drop(Generator::<()>::new(|_| drop(held)));
    assert_eq!(rig.drops(), 1);
}

#[test]
fn a_panic_in_a_fiber_that_is_being_dropped_continues_in_its_owner() {
    let mut fiber = Fiber::new(|y: &mut Yielder<(), ()>, ()| {
        swallow(|| y.yield_(()));
        panic!("bang");
    });
    fiber.run(());
    assert_eq!(panic_text(|| drop(fiber)), "bang");
}

#[test]
fn a_payload_whose_destructor_panics_does_not_reach_the_host() {
    let mut rig = Rig::new();
    rig.on_error(|_| ());
    let fiber = rig.spawn(|_| panic_any(Bomb));
    rig.step();
    assert!(fiber.is_finished());
    drop(fiber);
}

impl fmt::Display for Bomb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a bomb")
    }
}

impl std::error::Error for Bomb {}

#[test]
fn an_error_whose_destructor_panics_does_not_reach_the_host() {
    let mut rig = Rig::new();
    rig.on_error(|_| ());
    rig.try_spawn("bomber", |_| Err::<(), _>(Bomb.into()));
    rig.step();
    assert_eq!(rig.len(), 0);
}

#[test]
fn a_waker_that_panics_costs_later_waiters_nothing() {
    let mut rig = Rig::new();
    let mut awaited = rig.spawn(|cx| cx.next_frame());
    poll_with(&mut awaited, || panic!("bang"));
    let watch = awaited.watch();
    let waiter = rig.spawn(move |cx| cx.wait_for(watch));
    rig.steps(2);
    assert_eq!(waiter.take(), Some(Ok(Ok(()))));
}

#[test]
fn a_panic_in_the_error_handler_reaches_the_host_and_loses_no_failure() {
    let mut rig = Rig::new();
    rig.on_error(|failure| panic!("{}", failure.error()));
    rig.spawn(|cx| ["first", "second"].map(|text| cx.report(text)));
    let bystander = rig.spawn(|cx| cx.wait_frames(2));
    assert_eq!(panic_text(|| rig.step()), "first");
    assert_eq!(panic_text(|| rig.step()), "second");
    rig.step();
    assert_eq!(bystander.take(), Some(Ok(())));
}

#[test]
fn a_panic_out_of_a_tick_takes_the_world_back() {
    let (mut scheduler, log) = (Scheduler::<Box<u8>>::new(), Log::default());
    let seen = log.clone();
    scheduler.on_error(|_| panic!("bang"));
    scheduler.spawn(move |cx| {
        cx.report("oops");
        let _dropped = seen.on_drop("dropped");
        sleep(&mut cx.defer(|world| seen.say(world)));
    });
    assert_eq!(panic_text(|| scheduler.tick(&mut Box::new(7), 0.0)), "bang");
    drop(scheduler);
    assert_eq!(log.take(), "dropped");
}
