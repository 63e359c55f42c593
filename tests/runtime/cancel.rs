//! Cancellation and `exit`.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use sinew::{Cx, Error, Handle, Phase, Watch};

use crate::rig::{Rig, World, note};

/// Sleeps, and logs `name` when unwound.
fn sleep_as(cx: &mut Cx<World>, name: &str) {
    cx.defer(|world| world.say(name)).wait_seconds(99.0);
}

/// Spawns a fiber that is given a watch on itself.
fn spawn_knowing_itself(
    rig: &Rig,
    body: impl FnOnce(&mut Cx<World>, &Watch) + 'static,
) -> Handle<()> {
    let cell = Rc::new(OnceCell::new());
    let own = cell.clone();
    let handle = rig.spawn(move |cx| body(cx, own.get().unwrap()));
    cell.set(handle.watch()).unwrap();
    handle
}

#[test]
fn a_cancel_between_ticks_unwinds_in_the_next_with_the_world() {
    let mut rig = Rig::new();
    let sleeper = rig.spawn(|cx| sleep_as(cx, "unwound"));
    rig.step();
    sleeper.cancel();
    assert!(!sleeper.is_finished());
    rig.step();
    assert_eq!((rig.log().as_str(), sleeper.take()), ("unwound", Some(Err(Error::Cancelled))));
}

#[test]
fn a_cancel_during_a_tick_unwinds_within_it_whatever_the_phases() {
    let phases = [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame];
    for (home, cancelled_in) in phases.into_iter().flat_map(|a| phases.map(|b| (a, b))) {
        let mut rig = Rig::new();
        let sleeper = rig.spawn_with(home, |cx| sleep_as(cx, "unwound"));
        rig.step_by(0.02);
        rig.spawn_with(cancelled_in, move |_| sleeper.cancel());
        rig.step_by(0.02);
        assert_eq!(rig.log(), "unwound", "at home in {home:?}, cancelled in {cancelled_in:?}");
    }
}

#[test]
fn a_fiber_in_fixed_unwinds_in_a_tick_with_no_step() {
    let mut rig = Rig::new();
    let sleeper = rig.spawn_with(Phase::Fixed, |cx| sleep_as(cx, "unwound"));
    rig.step_by(0.02);
    sleeper.cancel();
    rig.step_by(0.0);
    assert_eq!(rig.log(), "unwound");
}

#[test]
fn a_fiber_cancelled_before_its_start_drops_its_captures_and_never_runs() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    rig.spawn(|cx| (note(cx, "ran"), probe)).cancel();
    rig.step();
    assert_eq!((rig.log().as_str(), rig.drops()), ("", 1));
}

#[test]
fn cancelling_twice_drops_locals_once() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    let sleeper = rig.spawn(|cx| (probe, cx.wait_frames(9)));
    rig.step();
    sleeper.cancel();
    sleeper.cancel();
    rig.step();
    assert_eq!(rig.drops(), 1);
}

#[test]
fn a_fiber_that_is_ready_does_not_resume_after_the_mark() {
    let mut rig = Rig::new();
    let victim = rig.spawn(|cx| {
        cx.wait_seconds(0.001);
        note(cx, "resumed");
    });
    rig.spawn(move |cx| {
        cx.next_frame();
        victim.cancel();
    });
    rig.steps(2);
    assert_eq!((rig.log().as_str(), rig.len()), ("", 0));
}

#[test]
fn no_step_runs_after_the_mark() {
    let mut rig = Rig::new();
    let stepper = rig.spawn(|cx| {
        cx.each_frame(|world, _| {
            world.count += 1;
            None::<()>
        })
    });
    rig.steps(2);
    stepper.cancel();
    rig.step();
    assert_eq!(rig.world.count, 2);
}

#[test]
fn a_fiber_marked_while_running_stops_at_its_next_wait_even_one_that_is_over() {
    let waits: [fn(&mut Cx<World>); 3] =
        [|cx| cx.next_frame(), |cx| cx.wait_frames(0), |cx| cx.wait_until(|_| unreachable!())];
    for wait in waits {
        let mut rig = Rig::new();
        let fiber = spawn_knowing_itself(&rig, move |cx, own| {
            own.cancel();
            note(cx, "before");
            wait(cx);
            note(cx, "after");
        });
        rig.step();
        assert_eq!((rig.log().as_str(), fiber.take()), ("before@1", Some(Err(Error::Cancelled))));
    }
}

#[test]
fn exit_stops_the_fiber_on_the_spot_and_runs_its_cleanup() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let cx = &mut cx.defer(|world| world.say("cleanup"));
        for lap in 1..9 {
            if lap == 3 {
                cx.exit();
            }
            cx.world().say(lap);
        }
    });
    rig.step();
    assert_eq!((rig.log().as_str(), fiber.take()), ("1 2 cleanup", Some(Err(Error::Cancelled))));
}

#[test]
fn catching_the_unwind_does_not_undo_it() {
    let mut rig = Rig::new();
    let stubborn = rig.spawn(|cx| {
        for _ in 0..3 {
            let caught = catch_unwind(AssertUnwindSafe(|| cx.wait_seconds(9.0)));
            note(cx, caught.is_err());
        }
    });
    rig.step();
    stubborn.cancel();
    rig.step();
    assert_eq!(rig.log(), "true@2 true@2 true@2");
    assert_eq!(stubborn.take(), Some(Err(Error::Cancelled)));
}

#[test]
fn branches_unwind_before_their_parent() {
    let mut rig = Rig::new();
    let parent = rig.spawn(|cx| {
        cx.branch(|cx| {
            cx.branch(|cx| sleep_as(cx, "grandchild"));
            sleep_as(cx, "child");
        });
        sleep_as(cx, "parent");
    });
    rig.step();
    parent.cancel();
    rig.step();
    assert_eq!(rig.log(), "grandchild child parent");
}

#[test]
fn branches_unwind_before_a_parent_that_exits() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.branch(|cx| sleep_as(cx, "child"));
        cx.next_frame();
        cx.defer(|world| world.say("parent")).exit()
    });
    rig.steps(2);
    assert_eq!(rig.log(), "child parent");
}

#[test]
fn a_branch_is_marked_with_its_parent() {
    let mut rig = Rig::new();
    spawn_knowing_itself(&rig, |cx, parent| {
        let parent = parent.clone();
        cx.branch(move |cx| {
            parent.cancel();
            cx.wait_frames(0);
            note(cx, "went on");
        });
        sleep_as(cx, "parent");
    });
    rig.step();
    assert_eq!(rig.log(), "parent");
}

#[test]
fn cancelling_a_branch_leaves_its_parent() {
    let mut rig = Rig::new();
    let parent = rig.spawn(|cx| {
        let branch = cx.branch(|cx| sleep_as(cx, "branch"));
        cx.next_frame();
        branch.cancel();
        cx.wait_for(branch)
    });
    rig.steps(2);
    assert_eq!(parent.take(), Some(Ok(Err(Error::Cancelled))));
}

#[test]
fn the_end_of_a_child_whose_waiter_was_cancelled_wakes_nobody() {
    let mut rig = Rig::new();
    let parent = rig.spawn(|cx| {
        cx.wait_for(cx.spawn(|cx| cx.wait_frames(3))).unwrap();
        note(cx, "parent");
    });
    rig.step();
    parent.cancel();
    drop(parent);
    rig.step();
    // This one takes the parent's place in the scheduler.
    rig.spawn(|cx| sleep_as(cx, "stranger"));
    rig.steps(2);
    assert_eq!((rig.log().as_str(), rig.len(), rig.stats().resumed()), ("", 1, 1));
}

#[test]
fn a_panic_in_cleanup_is_reported_and_later_cleanup_still_runs() {
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| {
        let cx = &mut cx.defer(|world| world.say("outer"));
        cx.defer(|_| panic!("entity gone")).wait_frames(9);
    });
    rig.step();
    fiber.cancel();
    rig.step();
    assert_eq!(rig.log(), "outer");
    assert_eq!(rig.failures()[0].error().to_string(), "it panicked: entity gone");
}
