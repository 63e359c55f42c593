//! What may and may not happen while a stack unwinds.

use std::sync::{Arc, Mutex};
use std::thread::panicking;

use sinew::{Cx, Error, Fiber, Generator, Scheduler};

use crate::child;
use crate::props::{Log, errors, sleep, sleep_holding, swallow};
use crate::rig::{DT, OnDrop, Rig, World, note, panic_text};

const REFUSAL: &str = "tried to wait or yield in a destructor while it was unwinding";

/// Checks that `body` aborts the process before another fiber has a turn in
/// which it sees `panicking()`.
#[track_caller]
fn aborts_unseen(body: fn(&mut Cx<World>)) {
    let ending = child::run_this(|| {
        let mut rig = Rig::new();
        rig.spawn_with("culprit", body);
        rig.spawn(|cx| {
            cx.wait_until(|_| panicking());
            eprintln!("a bystander saw it");
        });
        rig.steps(3);
    });
    ending.assert_aborted_saying("fiber `culprit`");
    ending.assert_aborted_saying(REFUSAL);
    assert!(!ending.stderr.contains("a bystander saw it"));
}

#[test]
fn a_destructor_that_waits_during_a_panic_aborts_unseen() {
    aborts_unseen(|cx| {
        let _guard = OnDrop(|| cx.next_frame());
        panic!("oops");
    });
}

#[test]
fn a_destructor_that_races_during_a_panic_aborts_unseen() {
    aborts_unseen(|cx| {
        let _guard = OnDrop(|| _ = cx.race(sleep, sleep));
        panic!("oops");
    });
}

/// Waits when dropped.
struct Lingering<'a, 'fiber>(&'a mut Cx<'fiber, World>);

impl Drop for Lingering<'_, '_> {
    fn drop(&mut self) {
        self.0.next_frame();
    }
}

#[test]
fn a_destructor_that_waits_during_cancellation_aborts_unseen() {
    aborts_unseen(|cx| Lingering(cx).0.exit());
}

#[test]
fn a_destructor_that_waits_during_a_timeout_aborts_unseen() {
    aborts_unseen(|cx| _ = cx.timeout(0.0, |cx| sleep(Lingering(cx).0)));
}

#[test]
fn a_destructor_that_waits_after_unwinding_other_fibers_aborts_unseen() {
    aborts_unseen(|cx| {
        let group = cx.root().child("others");
        cx.spawn_with(&group, sleep);
        let _guard = OnDrop(|| {
            cx.cancel_now(&group);
            cx.next_frame();
        });
        panic!("oops");
    });
}

#[test]
fn a_destructor_that_yields_during_a_panic_aborts() {
    let ending = child::run_this(|| {
        let mut fiber = Fiber::builder().name("culprit").build::<(), (), ()>(|y, ()| {
            let _guard = OnDrop(|| y.yield_(()));
            panic!("oops");
        });
        fiber.run(());
    });
    ending.assert_aborted_saying("fiber `culprit`");
    ending.assert_aborted_saying(REFUSAL);
}

#[test]
fn a_destructor_may_wait_on_a_plain_return() {
    let mut rig = Rig::new();
    rig.spawn(|cx| (drop(Lingering(cx)), note(cx, "on")));
    rig.run_out();
    assert_eq!(rig.log(), "on@2");
}

#[test]
fn a_panic_poisons_no_lock_of_another_fiber() {
    let (mut rig, lock) = (Rig::new(), Arc::new(Mutex::new(())));
    let held = lock.clone();
    rig.spawn(move |cx| {
        let _guard = held.lock();
        cx.next_frame();
    });
    rig.spawn(|cx| cx.race(sleep, |_| panic!("oops")));
    rig.run_out();
    assert_eq!(errors(&rig), ["it panicked: oops"]);
    assert!(!lock.is_poisoned());
}

#[test]
fn a_scheduler_dropped_while_the_host_panics_unwinds_its_fibers() {
    let (mut scheduler, log) = (Scheduler::<()>::new(), Log::default());
    let (of_arm, of_parent) = (log.on_drop("arm"), log.on_drop("parent"));
    let fiber = scheduler.spawn(|cx| {
        let _local = of_parent;
        cx.race(|cx| sleep_holding(cx, of_arm), sleep)
    });
    let text = panic_text(move || {
        scheduler.tick(&mut (), DT);
        panic!("host");
    });
    assert_eq!((text.as_str(), log.take().as_str()), ("host", "arm parent"));
    assert_eq!((fiber.take(), panicking()), (Some(Err(Error::Cancelled)), false));
}

#[test]
fn a_handler_that_panics_while_the_host_does_is_contained() {
    let scheduler = Scheduler::<()>::new();
    scheduler.on_error(|_| panic!("handler"));
    scheduler.set_fiber_limit(0);
    scheduler.spawn(sleep);
    let text = panic_text(move || {
        let _dropped = scheduler;
        panic!("host");
    });
    assert_eq!(text, "host");
}

#[test]
fn shutdown_runs_cleanup_while_the_host_panics() {
    let mut rig = Rig::new();
    rig.spawn(|cx| sleep(&mut cx.defer(|world| world.say("cleanup"))));
    rig.step();
    panic_text(|| {
        let _guard = OnDrop(|| rig.shut_down());
        panic!("host");
    });
    assert_eq!(rig.log(), "cleanup");
}

#[test]
fn a_generator_that_panics_as_the_panicking_host_drops_it_is_contained() {
    let mut items = Generator::new(|y| {
        swallow(|| y.yield_(()));
        panic!("generator");
    });
    let text = panic_text(move || {
        items.next();
        panic!("host");
    });
    assert_eq!((text.as_str(), panicking()), ("host", false));
}
