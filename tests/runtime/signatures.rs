//! The shapes and auto traits that programs are written against.

use std::iter::FusedIterator;
use std::rc::Rc;
use std::time::Duration;

use sinew::*;

use crate::rig::{Rig, World};

/// Whether a type has a trait. An inherent constant hides the blanket one.
macro_rules! is {
    ($type:ty: $($bound:tt)+) => {{
        struct Probe<T>(std::marker::PhantomData<T>);
        #[allow(dead_code)]
        trait Otherwise {
            const HOLDS: bool = false;
        }
        impl<T> Otherwise for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $($bound)+> Probe<T> {
            const HOLDS: bool = true;
        }
        <Probe<$type>>::HOLDS
    }};
}

macro_rules! assert_send_and_sync_are {
    ($expected:literal: $($type:ty),+) => {$(
        assert_eq!([is!($type: Send), is!($type: Sync)], [$expected; 2], stringify!($type));
    )+};
}

/// `Send`, but not `Sync`.
type Payload = std::cell::Cell<u8>;

#[test]
fn what_an_entity_may_hold_is_send_and_sync() {
    assert_send_and_sync_are!(true: Emitter, Emitter<Payload>, Latch<Payload>, Waker, Error);
    assert_send_and_sync_are!(true: Group, GroupGuard, FiberGuard, Spawner<Rc<()>>);
}

#[test]
fn what_owns_or_runs_on_a_stack_stays_on_its_thread() {
    assert_send_and_sync_are!(false: Scheduler<()>, Cx<'static, ()>, Fiber<(), (), ()>);
    assert_send_and_sync_are!(false: Generator<()>, Yielder<'static, (), ()>);
}

#[test]
fn values_have_the_traits_that_programs_rely_on() {
    let traits = [
        is!(Error: std::error::Error + 'static),
        is!(Step<u8, u8>: std::fmt::Debug + PartialEq),
        is!(Generator<u8>: FusedIterator<Item = u8>),
        is!(Spawner<Rc<()>>: Clone),
        is!(Completer<Payload>: Send),
    ];
    assert_eq!(traits, [true; 5]);
}

#[test]
fn a_wait_can_take_its_argument_from_a_shared_method() {
    let mut rig = Rig::new();
    rig.world.count = 2;
    rig.set_workers(|job| job());
    let fiber = rig.spawn(|cx| {
        cx.wait_frames(cx.peek().count);
        cx.wait_frames(cx.frame());
        let a: Result<u8, Error> = cx.wait_for(cx.background(|| 1));
        let b: Result<u8, Error> = cx.wait_for(cx.spawn(|_| 2));
        let c: Result<u8, Error> = cx.wait_for(cx.branch(|_| 3));
        (cx.frame(), [a, b, c])
    });
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok((6, [Ok(1), Ok(2), Ok(3)]))));
}

#[test]
fn closures_need_no_annotation_and_may_borrow_locals_that_are_not_send() {
    fn behave(cx: &mut Cx<World>) -> (Either<i64, ()>, (i64, i64), Result<i64, Error>) {
        let local = Rc::new(7);
        let cx = &mut cx.defer(|world| world.count += *local);
        cx.wait_until(|world| world.count < *local);
        cx.each_frame(|world, _dt| (world.count < *local).then_some(()));
        (
            cx.race(|_| *local, |cx| cx.next_frame()),
            cx.all(|_| *local, |cx| cx.peek().count),
            cx.timeout(Duration::from_secs(1), |_| *local),
        )
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn(behave);
    rig.step();
    assert_eq!((fiber.take(), rig.world.count), (Some(Ok((Either::Left(7), (7, 0), Ok(7)))), 7));
}
