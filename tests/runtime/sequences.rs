//! Plain Rust in a fiber does what coroutine libraries need operators for.

use sinew::{Cx, Generator};

use crate::rig::{Rig, World, note};

#[test]
fn plain_steps_and_nested_calls_cost_no_frame() {
    fn descend(cx: &mut Cx<World>, depth: u32) -> u32 {
        cx.world().count += 1;
        if depth == 0 { 0 } else { 1 + descend(cx, depth - 1) }
    }
    let mut rig = Rig::new();
    let fiber = rig.spawn(|cx| descend(cx, 9));
    rig.step();
    assert_eq!((fiber.take(), rig.world.count), (Some(Ok(9)), 10));
}

#[test]
fn a_helper_that_waits_five_frames_called_five_times_takes_25() {
    fn helper(cx: &mut Cx<World>) {
        cx.wait_frames(5);
        cx.world().count += 1;
    }
    let mut rig = Rig::new();
    rig.spawn(|cx| (0..5).for_each(|_| helper(cx)));
    rig.run_out();
    assert_eq!((rig.world.count, rig.frame()), (5, 1 + 25));
}

#[test]
fn loops_branches_and_breaks_work_across_waits() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        for lap in 1.. {
            cx.next_frame();
            match lap {
                2 => continue,
                4 => break,
                _ => note(cx, lap),
            }
        }
        note(cx, "out");
    });
    rig.run_out();
    assert_eq!(rig.log(), "1@2 3@4 out@5");
}

#[test]
fn each_spawn_of_a_function_has_its_own_locals() {
    fn job(cx: &mut Cx<World>, mut total: u32) -> u32 {
        for _ in 0..6 {
            cx.wait_seconds(0.1);
            total += 1;
        }
        total
    }
    let mut rig = Rig::new();
    let jobs = [0, 12, 33].map(|start| rig.spawn(move |cx| job(cx, start)));
    rig.run_out();
    assert_eq!(jobs.map(|job| job.take().unwrap().unwrap()), [6, 18, 39]);
}

#[test]
fn a_fiber_can_step_a_generator_each_frame() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        for pose in Generator::new(|y| ["crouch", "leap"].into_iter().for_each(|p| y.yield_(p))) {
            note(cx, pose);
            cx.next_frame();
        }
    });
    rig.run_out();
    assert_eq!(rig.log(), "crouch@1 leap@2");
}

#[test]
fn cancelling_a_fiber_unwinds_the_scoped_generator_that_it_steps() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    let fiber = rig.spawn(|cx| {
        Generator::scoped(
            |y| drop((probe, y.yield_(9))),
            |waits| waits.for_each(|n| cx.wait_frames(n)),
        );
    });
    rig.step();
    assert_eq!(rig.drops(), 0);
    fiber.cancel();
    rig.step();
    assert_eq!(rig.drops(), 1);
}

#[test]
fn an_error_three_calls_deep_reaches_the_top_across_waits() {
    fn load(cx: &mut Cx<World>, depth: u32) -> Result<(), &'static str> {
        cx.next_frame();
        if depth == 3 { Err("no file") } else { load(cx, depth + 1) }?;
        note(cx, "loaded");
        Ok(())
    }
    let mut rig = Rig::new();
    let loader = rig.spawn(|cx| load(cx, 1));
    rig.run_out();
    assert_eq!((loader.take(), rig.frame(), rig.log().as_str()), (Some(Ok(Err("no file"))), 4, ""));
}

#[test]
fn a_panic_can_be_caught_across_a_wait() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        let caught = cx.catch(|cx| {
            cx.wait_frames(2);
            panic!("oops")
        });
        cx.next_frame();
        note(cx, caught.unwrap_err());
    });
    rig.run_out();
    assert_eq!(rig.log(), "it panicked: oops@4");
}
