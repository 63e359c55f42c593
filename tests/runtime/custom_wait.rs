//! A `Wait` written in safe code, as a user would.

use std::sync::{Arc, Mutex};

use sinew::{Handle, Wait, Waiting, Waker, wait};

use crate::rig::{OnDrop, Rig, World, note};

/// A place where one fiber at a time waits for a parcel.
#[derive(Clone, Default)]
struct Hatch(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    parcel: Option<u32>,
    waker: Option<Waker>,
    checks: u32,
}

impl Hatch {
    fn deliver(&self, parcel: u32) {
        self.0.lock().unwrap().parcel = Some(parcel);
        self.waker().unwrap().wake();
    }

    fn waker(&self) -> Option<Waker> {
        self.0.lock().unwrap().waker.clone()
    }

    fn checks(&self) -> u32 {
        self.0.lock().unwrap().checks
    }
}

impl<W> Wait<W> for &Hatch {
    type Output = u32;

    fn begin(self) -> impl FnMut(&mut Waiting<W>) -> Option<u32> {
        let withdraw = OnDrop(|| self.0.lock().unwrap().waker = None);
        move |waiting| {
            let _owned = &withdraw;
            let mut state = self.0.lock().unwrap();
            state.checks += 1;
            state.waker = Some(waiting.waker());
            state.parcel.take()
        }
    }
}

/// A rig, one frame in, with a fiber that logs each parcel.
fn waiting_at_a_hatch() -> (Rig, Hatch, Handle<()>) {
    let (mut rig, hatch) = (Rig::new(), Hatch::default());
    let own = hatch.clone();
    let fiber = rig.spawn(move |cx| {
        loop {
            let parcel = cx.wait_for(&own);
            note(cx, parcel);
        }
    });
    rig.step();
    (rig, hatch, fiber)
}

#[test]
fn it_is_checked_at_once_and_then_only_when_woken() {
    let (mut rig, hatch, _) = waiting_at_a_hatch();
    rig.steps(5);
    assert_eq!(hatch.checks(), 1);
    hatch.deliver(7);
    rig.step();
    assert_eq!(rig.log(), "7@7");
}

#[test]
fn its_waker_works_from_another_thread() {
    let (mut rig, hatch, _) = waiting_at_a_hatch();
    std::thread::spawn(move || hatch.deliver(7)).join().unwrap();
    rig.step();
    assert_eq!(rig.log(), "7@2");
}

#[test]
fn cancelling_the_fiber_runs_its_cleanup_and_no_further_check() {
    let (mut rig, hatch, fiber) = waiting_at_a_hatch();
    hatch.deliver(7);
    fiber.cancel();
    rig.step();
    assert_eq!((hatch.waker().is_some(), hatch.checks()), (false, 1));
}

#[test]
fn many_wake_ups_make_one_check_and_do_not_end_the_wait() {
    let (mut rig, hatch, _) = waiting_at_a_hatch();
    (0..5).for_each(|_| hatch.waker().unwrap().wake());
    rig.steps(3);
    assert_eq!((hatch.checks(), rig.log().as_str()), (2, ""));
}

#[test]
fn a_waker_from_an_earlier_wait_is_ignored() {
    let (mut rig, hatch, _) = waiting_at_a_hatch();
    let stale = hatch.waker().unwrap();
    hatch.deliver(7);
    rig.step();
    stale.wake();
    rig.step();
    assert_eq!(rig.stats().resumed(), 0);
}

#[test]
fn a_waker_from_a_fiber_that_has_ended_is_ignored_by_its_successor() {
    let (mut rig, hatch, fiber) = waiting_at_a_hatch();
    let stale = hatch.waker().unwrap();
    drop(fiber.cancel_on_drop());
    rig.step();
    rig.spawn(move |cx| cx.wait_for(&hatch));
    rig.step();
    stale.wake();
    rig.step();
    assert_eq!(rig.stats().resumed(), 0);
}

#[test]
fn it_can_change_the_world_and_ask_for_a_check_each_frame() {
    struct CountTo(i64);
    impl Wait<World> for CountTo {
        type Output = ();

        fn begin(self) -> impl FnMut(&mut Waiting<World>) -> Option<()> {
            move |waiting| {
                waiting.check_next_frame();
                waiting.world().count += 1;
                (waiting.world().count == self.0).then_some(())
            }
        }
    }
    let mut rig = Rig::new();
    rig.spawn(|cx| cx.wait_for(CountTo(4)));
    rig.run_out();
    assert_eq!(rig.frame(), 4);
}

#[test]
fn it_can_be_built_from_other_waits() {
    struct Patiently(Hatch);
    impl<W> Wait<W> for &Patiently {
        type Output = Option<u32>;

        fn begin(self) -> impl FnMut(&mut Waiting<W>) -> Option<Option<u32>> {
            let (mut parcel, mut time) = (self.0.begin(), wait::seconds(0.1).begin());
            move |waiting| parcel(waiting).map(Some).or_else(|| time(waiting).map(|()| None))
        }
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| (cx.wait_for(&Patiently(Hatch::default())), cx.frame()));
    rig.run_out();
    assert_eq!(fiber.take(), Some(Ok((None, 7))));
}
