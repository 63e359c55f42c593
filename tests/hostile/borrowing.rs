//! An arm, a step or a scoped generator never outlives what it borrows, and no
//! fiber runs under a borrow of the world.

use std::cell::RefCell;

use sinew::{Cx, Emitter, Generator, Reaction, Scheduler};

use crate::props::{Log, errors, never_holding, sleep, sleep_holding, swallow, yield_holding};
use crate::rig::{DT, OnDrop, Rig, World, panic_text};

/// Data on the heap, which logs its end and each use.
struct Data(Log, String);

impl Data {
    fn new(log: &Log) -> Self {
        Self(log.clone(), "used".into())
    }

    /// A value that uses the data when it is dropped.
    fn borrower(&self) -> OnDrop<impl FnMut()> {
        OnDrop(|| self.0.say(&self.1))
    }

    /// Sleeps, and uses the data on the way out.
    fn hold<W>(&self, cx: &mut Cx<W>) {
        sleep_holding(cx, self.borrower());
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        self.0.say("freed");
    }
}

/// Checks that `body`, or else shutdown, ends its borrower before the data.
/// Gives the failures.
#[track_caller]
fn ends_in_order(body: fn(&mut Cx<World>, &Data)) -> Vec<String> {
    let (mut rig, log) = (Rig::new(), Log::default());
    let data = Data::new(&log);
    rig.spawn(move |cx| body(cx, &data));
    rig.steps(3);
    rig.shut_down();
    assert_eq!(log.take(), "used freed");
    errors(&rig)
}

#[test]
fn an_arm_ends_first_when_it_loses() {
    ends_in_order(|cx, data| _ = cx.race(|cx| data.hold(cx), |cx| cx.next_frame()));
}

#[test]
fn an_arm_of_an_arm_ends_first_at_shutdown() {
    ends_in_order(|cx, data| _ = cx.all(sleep, |cx| cx.all(|cx| data.hold(cx), sleep)));
}

#[test]
fn an_arm_ends_first_on_a_timeout() {
    ends_in_order(|cx, data| _ = cx.timeout(0.0, |cx| cx.all(|cx| data.hold(cx), sleep)));
}

#[test]
fn an_arm_ends_first_when_its_sibling_panics() {
    let failures = ends_in_order(|cx, data| _ = cx.all(|cx| data.hold(cx), |_| panic!("oops")));
    assert_eq!(failures, ["it panicked: oops"]);
}

#[test]
fn an_arm_ends_first_when_its_parent_panics_between_starts() {
    let failures = ends_in_order(|cx, data| {
        let items = [true, false].into_iter().inspect(|&fine| assert!(fine, "oops"));
        cx.race_each(items, |cx, _| data.hold(cx)).unwrap();
    });
    assert_eq!(failures, ["it panicked: oops"]);
}

#[test]
fn an_arm_ends_first_when_it_unwinds_its_own_group() {
    ends_in_order(|cx, data| {
        let root = cx.root().clone();
        let arm = |cx: &mut Cx<World>| {
            let _borrower = data.borrower();
            cx.next_frame();
            cx.cancel_now(&root);
        };
        cx.all(sleep, arm);
    });
}

#[test]
fn an_arm_ends_first_when_the_cleanup_of_its_branch_unwinds_every_fiber() {
    /// Unwinds every fiber that it can, when dropped.
    struct Purge<'a, 'fiber>(&'a mut Cx<'fiber, World>);

    impl Drop for Purge<'_, '_> {
        fn drop(&mut self) {
            self.0.cancel_now(&self.0.root().clone());
        }
    }

    ends_in_order(|cx, data| {
        let arm = |cx: &mut Cx<World>| {
            cx.branch(|cx| sleep(Purge(cx).0));
            data.hold(cx);
        };
        cx.race(arm, |cx| cx.next_frame());
    });
}

#[test]
fn an_arm_that_will_not_lose_ends_first() {
    ends_in_order(|cx, data| {
        let stubborn = |cx: &mut Cx<World>| {
            (0..10).for_each(|_| drop(swallow(|| cx.race(sleep, sleep))));
            data.hold(cx);
        };
        cx.race(stubborn, |_| ());
    });
}

#[test]
fn a_frozen_arm_ends_first_when_its_handler_panics() {
    let failures = ends_in_order(|cx, data| {
        let hit = Emitter::new();
        let body = |cx: &mut Cx<World>| (hit.fire(()), data.hold(cx));
        cx.interruptible(&hit, body, |_, ()| -> Reaction { panic!("oops") });
    });
    assert_eq!(failures, ["it panicked: oops"]);
}

#[test]
fn an_arm_ends_first_when_the_scheduler_is_dropped() {
    let (mut scheduler, log) = (Scheduler::<()>::new(), Log::default());
    let data = Data::new(&log);
    scheduler.spawn(move |cx| cx.all(sleep, |cx| data.hold(cx)));
    scheduler.tick(&mut (), DT);
    drop(scheduler);
    assert_eq!(log.take(), "used freed");
}

#[test]
fn a_step_ends_first_at_shutdown() {
    ends_in_order(|cx, data| cx.wait_until(never_holding(data.borrower())));
}

#[test]
fn a_step_too_large_for_its_slot_ends_first_on_a_timeout() {
    ends_in_order(|cx, data| {
        let held = (data.borrower(), [0_u64; 32]);
        _ = cx.timeout(0.0, |cx| cx.wait_until(never_holding(held)));
    });
}

#[test]
fn a_step_is_not_called_after_its_wait_is_stopped() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let name = String::from("step");
        _ = cx.timeout(0.0, |cx| cx.tween(9.0, |world, _| world.say(&name)));
        drop(name);
        cx.wait_frames(3);
    });
    rig.run_out();
    assert_eq!(rig.log(), "step step");
}

#[test]
fn closures_keep_their_size_and_alignment() {
    #[derive(Clone, Copy)]
    #[repr(align(16))]
    struct Narrow(u8);
    #[derive(Clone, Copy)]
    #[repr(align(4096))]
    struct Wide([u8; 4096]);

    fn aligned<T>(value: &T) -> bool {
        std::hint::black_box(std::ptr::from_ref(value)).is_aligned()
    }

    let (mut rig, narrow, wide) = (Rig::new(), Narrow(1), Wide([2; 4096]));
    let fiber = rig.spawn_with(sinew::Options::new().stack_size(256 * 1024), move |cx| {
        cx.wait_until(move |world| aligned(&narrow) && world.flag);
        (aligned(&wide), narrow.0, wide.0[4095])
    });
    rig.steps(2);
    rig.world.flag = true;
    rig.step();
    assert_eq!(fiber.take(), Some(Ok((true, 1, 2))));
    assert_eq!(Generator::new(move |y| y.yield_(aligned(&wide))).next(), Some(true));
}

#[test]
fn a_scoped_generator_ends_first_when_its_user_is_cancelled() {
    ends_in_order(|cx, data| {
        Generator::scoped(|y| yield_holding(y, data.borrower()), |mut g| (g.next(), sleep(cx)));
    });
}

#[test]
fn arms_and_steps_can_share_a_scoped_generator() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let words = ["a", "b", "c", "d"].map(String::from);
        let body = |y: &mut sinew::Yielder<(), _>| words.iter().for_each(|word| y.yield_(word));
        Generator::scoped(body, |items| {
            let items = RefCell::new(items);
            let say = |world: &mut World| items.borrow_mut().next().map(|word| world.say(word));
            cx.all_each(0..2, |cx, _| cx.each_frame(|world, _| say(world).xor(Some(()))));
        });
    });
    rig.run_out();
    assert_eq!(rig.log(), "a b c d");
}

#[test]
fn nothing_that_a_shared_cx_can_do_runs_a_fiber_under_a_borrow_of_the_world() {
    let mut rig = Rig::new();
    let victim = rig.spawn(|cx| sleep(&mut cx.defer(|world| world.log.clear())));
    let reader = rig.spawn(move |cx| {
        cx.world().say("intact");
        let borrowed = &cx.peek().log[0];
        cx.spawn(|cx| cx.world().log.clear());
        cx.branch(|cx| cx.world().log.clear());
        victim.cancel();
        drop((victim.backtrace(), victim.cancel_on_drop(), cx.root().pause()));
        cx.root().cancel();
        borrowed.clone()
    });
    rig.step();
    assert_eq!((reader.take(), rig.log().as_str()), (Some(Ok("intact".into())), ""));
}

#[test]
fn a_fiber_sees_the_world_of_the_present_tick() {
    let mut scheduler = Scheduler::<Box<u8>>::new();
    let fiber = scheduler.spawn(|cx| {
        let first = **cx.peek();
        let second = cx.each_frame(|world, _| Some(**world).filter(|&value| value != first));
        (first, second, **cx.world())
    });
    let mut worlds = vec![Box::new(2), Box::new(1)];
    scheduler.tick(&mut worlds[1], DT);
    worlds.pop();
    scheduler.tick(&mut worlds[0], DT);
    assert_eq!(fiber.take(), Some(Ok((1, 2, 2))));
}

#[test]
fn a_destructor_gets_no_world_once_the_scheduler_is_dropped() {
    let (mut scheduler, log) = (Scheduler::<Box<u8>>::new(), Log::default());
    let seen = log.clone();
    scheduler.spawn(move |cx| {
        swallow(|| sleep(cx));
        seen.say(cx.try_world().is_some());
        seen.say(panic_text(|| **cx.peek()));
    });
    scheduler.tick(&mut Box::new(7), DT);
    drop(scheduler);
    assert!(log.take().starts_with("false cannot reach the world: the scheduler was dropped"));
}
