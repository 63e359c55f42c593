//! Handles, emitters and groups used with the wrong scheduler, or with one that
//! is gone.

use std::cell::Cell;
use std::rc::Rc;

use sinew::{Cx, Emitter, Error, Scheduler, Task, Wait, Waiting, Waker};

use crate::props::{errors, sleep};
use crate::rig::{DT, Rig, World, panic_text};

#[test]
fn a_fiber_can_wait_for_one_of_another_scheduler() {
    let (mut here, mut there) = (Rig::new(), Rig::new());
    let far = there.spawn(|_| 7);
    let near = here.spawn(|cx| cx.wait_for(far));
    here.step();
    there.step();
    assert!(!near.is_finished());
    here.step();
    assert_eq!(near.take(), Some(Ok(Ok(7))));
}

#[test]
fn a_handle_cancels_in_its_own_scheduler_and_at_its_tick() {
    let (mut here, mut there) = (Rig::new(), Rig::new());
    let namesake = here.spawn(sleep);
    let far = there.spawn(|cx| sleep(&mut cx.defer(|world| world.say("cleanup"))));
    there.step();
    here.spawn(move |_| far.cancel());
    here.step();
    assert_eq!((namesake.is_finished(), there.len()), (false, 1));
    there.step();
    assert_eq!((here.log().as_str(), there.log().as_str()), ("", "cleanup"));
}

#[test]
fn one_emitter_wakes_the_fibers_of_two_schedulers_after_a_third_is_gone() {
    let emitter = Emitter::new();
    let [gone, first, second] = [(); 3].map(|()| {
        let (mut scheduler, heard) = (Scheduler::<()>::new(), emitter.clone());
        let fiber = scheduler.spawn(move |cx| cx.wait_for(heard));
        scheduler.tick(&mut (), DT);
        (scheduler, fiber)
    });
    drop(gone);
    emitter.fire(7);
    for (mut scheduler, fiber) in [first, second] {
        scheduler.tick(&mut (), DT);
        assert_eq!(fiber.take(), Some(Ok(7)));
    }
}

#[test]
fn a_group_of_another_scheduler_is_refused_everywhere() {
    let (mut here, there) = (Rig::new(), Rig::new());
    let group = there.root().child("theirs");
    let refusal = "cannot use group \"theirs\" here: it belongs to another scheduler";
    assert!(panic_text(|| here.spawn_with(&group, sleep)).starts_with(refusal));
    assert!(panic_text(|| here.spawner().spawn_with(&group, sleep)).starts_with(refusal));
    assert!(panic_text(|| here.snapshot_of(&group)).starts_with(refusal));
    here.spawn(move |cx| cx.cancel_now(&group));
    here.step();
    assert!(errors(&here)[0].contains(refusal));
}

#[test]
fn a_wait_for_a_fiber_ends_when_its_scheduler_is_dropped() {
    let (mut here, there) = (Rig::new(), Scheduler::<()>::new());
    let far = there.spawn(sleep);
    let near = here.spawn(|cx| cx.wait_for(far));
    here.step();
    drop(there);
    here.step();
    assert_eq!(near.take(), Some(Ok(Err(Error::Cancelled))));
}

#[test]
fn handles_outlive_their_scheduler() {
    let mut scheduler = Scheduler::<()>::new();
    let (done, asleep) = (scheduler.spawn(|_| String::from("kept")), scheduler.spawn(sleep));
    scheduler.tick(&mut (), DT);
    let snapshot = scheduler.snapshot();
    drop(scheduler);
    asleep.cancel();
    assert_eq!(
        (done.take(), asleep.take()),
        (Some(Ok("kept".into())), Some(Err(Error::Cancelled)))
    );
    assert!(snapshot.fibers().next().unwrap().backtrace().is_none());
    drop(asleep.cancel_on_drop());
}

#[test]
fn groups_and_spawners_outlive_their_scheduler() {
    let (rig, scheduler) = (Rig::new(), Scheduler::<()>::new());
    let (group, spawner, probe) =
        (scheduler.root().child("orphan"), scheduler.spawner(), rig.drop_probe());
    scheduler.spawn_with(&group, sleep);
    drop(scheduler);
    spawner.spawn_with(&group, |_| drop(probe));
    drop((group.pause(), group.clone().cancel_on_drop()));
    assert_eq!((rig.drops(), group.is_cancelled(), group.is_paused()), (1, true, false));
}

#[test]
fn a_completer_outlives_the_scheduler_that_waited_for_it() {
    let (mut scheduler, (task, completer)) = (Scheduler::<()>::new(), Task::pending());
    scheduler.spawn(|cx| cx.wait_for(task));
    scheduler.tick(&mut (), DT);
    drop(scheduler);
    assert!(completer.is_abandoned());
    completer.complete(7);
}

/// Never ends. It counts its checks, and gives its waker away.
struct Lure(Rc<Cell<Option<Waker>>>);

impl Wait<World> for Lure {
    type Output = ();

    fn begin(self) -> impl FnMut(&mut Waiting<World>) -> Option<()> {
        move |waiting| {
            waiting.world().count += 1;
            self.0.set(Some(waiting.waker()));
            None
        }
    }
}

/// Leaves a fiber waiting, and gives its waker.
fn lure(rig: &mut Rig) -> Waker {
    let place = Rc::new(Cell::new(None));
    let wait = Lure(place.clone());
    rig.spawn(|cx: &mut Cx<World>| cx.wait_for(wait));
    rig.step();
    place.take().unwrap()
}

#[test]
fn a_waker_does_not_wake_the_fiber_that_takes_its_place() {
    let mut rig = Rig::new();
    let stale = lure(&mut rig);
    rig.shut_down();
    lure(&mut rig);
    stale.wake();
    rig.step();
    assert_eq!(rig.world.count, 2);
}

#[test]
fn a_waker_does_not_wake_the_scheduler_that_takes_its_place() {
    let mut gone = Rig::new();
    gone.expect_to_be_outlived();
    let stale = lure(&mut gone);
    drop(gone);
    let mut rig = Rig::new();
    lure(&mut rig);
    stale.wake();
    rig.step();
    assert_eq!(rig.world.count, 1);
}
