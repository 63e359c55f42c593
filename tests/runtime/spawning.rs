//! When and where a fiber starts: spawns, options, branches and `Spawner`.

use std::thread;

use sinew::{Cx, Error, Options, Phase, Scheduler, Spawner};

use crate::rig::{Rig, World, note};

/// Logs `phase@frame` now and after one frame.
fn note_two_phases(cx: &mut Cx<World>) {
    note(cx, format!("{:?}", cx.phase()));
    cx.next_frame();
    note(cx, format!("{:?}", cx.phase()));
}

#[test]
fn spawning_runs_no_fiber_code() {
    let mut rig = Rig::new();
    let probe = rig.drop_probe();
    rig.spawn(|_| drop(probe));
    assert_eq!((rig.drops(), rig.len()), (0, 1));
    rig.step();
    assert_eq!((rig.drops(), rig.len()), (1, 0));
}

#[test]
fn a_fiber_spawned_by_a_fiber_starts_later_in_the_same_run() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.spawn(|cx| note(cx, "spawned"));
        note(cx, "spawner");
    });
    rig.spawn(|cx| note(cx, "ready"));
    rig.step();
    assert_eq!(rig.log(), "spawner@1 ready@1 spawned@1");
}

#[test]
fn a_spawned_fiber_outlives_a_spawner_that_returns_exits_or_panics() {
    let ends: [fn(&mut Cx<World>); 3] = [|_| (), |cx| cx.exit(), |_| panic!("oops")];
    let mut rig = Rig::new();
    for end in ends {
        rig.spawn(move |cx| {
            cx.spawn(|cx| cx.wait_frames(9));
            end(cx);
        });
    }
    rig.steps(2);
    assert_eq!((rig.len(), rig.failures().len()), (3, 1));
}

#[test]
fn a_spawned_fiber_has_its_spawners_home() {
    let mut rig = Rig::new();
    rig.spawn_with(Phase::Late, |cx| cx.spawn(note_two_phases));
    rig.run_out();
    assert_eq!(rig.log(), "Late@1 Late@2");
}

#[test]
fn a_fiber_spawned_on_a_visit_to_a_phase_starts_there_and_then_goes_home() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.wait_phase(Phase::Late);
        cx.spawn(note_two_phases);
    });
    rig.run_out();
    assert_eq!(rig.log(), "Late@1 Update@2");
}

#[test]
fn a_fiber_given_a_phase_starts_in_its_next_run() {
    let mut rig = Rig::new();
    rig.spawn_with(Phase::Late, |cx| {
        cx.spawn_with(Phase::Update, note_two_phases);
        cx.spawn_with(Phase::EndOfFrame, note_two_phases);
    });
    rig.run_out();
    assert_eq!(rig.log(), "EndOfFrame@1 Update@2 EndOfFrame@2 Update@3");
}

#[test]
fn options_set_the_name_the_phase_and_the_stack_size() {
    let mut rig = Rig::new();
    let options = Options::new().name("camera").phase(Phase::Late).stack_size(1 << 20);
    rig.spawn_with(options, note_two_phases);
    let snapshot = rig.snapshot();
    let fiber = snapshot.fibers().next().unwrap();
    assert_eq!((fiber.name(), fiber.stack_size()), (Some("camera"), 1 << 20));
    rig.step();
    assert_eq!(rig.log(), "Late@1");
}

#[test]
fn a_body_may_capture_more_than_a_kibibyte() {
    let (mut rig, table) = (Rig::new(), [3_u64; 1000]);
    let sum = rig.spawn(move |_| table.iter().sum::<u64>());
    rig.step();
    assert_eq!(sum.take(), Some(Ok(3000)));
}

#[test]
fn a_branch_runs_beside_its_parent_and_gives_a_result() {
    let mut rig = Rig::new();
    let parent = rig.spawn(|cx| {
        let branch = cx.branch(|cx| cx.frame());
        cx.wait_frames(2);
        cx.wait_for(branch)
    });
    rig.step();
    assert_eq!(rig.len(), 1);
    rig.run_out();
    assert_eq!(parent.take(), Some(Ok(Ok(1))));
}

#[test]
fn a_branch_is_cancelled_when_its_parent_returns_exits_or_panics() {
    let ends: [fn(&mut Cx<World>); 3] = [|_| (), |cx| cx.exit(), |_| panic!("oops")];
    let mut rig = Rig::new();
    for end in ends {
        rig.spawn(move |cx| {
            cx.branch(|cx| cx.defer(|world| world.count += 1).wait_frames(9));
            cx.next_frame();
            end(cx);
        });
    }
    rig.steps(2);
    assert_eq!((rig.len(), rig.world.count, rig.failures().len()), (0, 3, 1));
}

#[test]
fn a_branch_whose_parent_ends_first_never_starts() {
    let mut rig = Rig::new();
    let parent = rig.spawn(|cx| cx.branch(|cx| note(cx, "started")));
    rig.step();
    assert_eq!(parent.take().unwrap().unwrap().take(), Some(Err(Error::Cancelled)));
    assert_eq!(rig.log(), "");
}

#[test]
fn a_branch_in_another_phase_is_still_a_child() {
    let mut rig = Rig::new();
    rig.spawn(|cx| {
        cx.branch_with(Phase::Late, note_two_phases);
        cx.next_frame();
    });
    rig.run_out();
    assert_eq!(rig.log(), "Late@1");
}

#[test]
fn a_spawner_kept_in_the_world_spawns_into_the_same_run() {
    struct Nest(Spawner<Nest>, Vec<u64>);
    let mut scheduler = Scheduler::new();
    let mut nest = Nest(scheduler.spawner(), Vec::new());
    let hatch = |nest: &Nest| {
        nest.0.spawn(|cx| {
            let frame = cx.frame();
            cx.world().1.push(frame);
        });
    };
    scheduler.spawn(move |cx| hatch(cx.peek()));
    scheduler.tick(&mut nest, 0.0);
    assert_eq!(nest.1, [1]);
}

#[test]
fn a_spawner_on_another_thread_spawns_onto_the_schedulers_thread() {
    let (mut rig, home) = (Rig::new(), thread::current().id());
    let spawner = rig.spawner();
    let body = move |cx: &mut Cx<World>| note(cx, thread::current().id() == home);
    thread::spawn(move || spawner.clone().spawn(body)).join().unwrap();
    rig.step();
    assert_eq!(rig.log(), "true@1");
}

#[test]
fn a_spawner_takes_options_and_its_errors_go_to_the_handler() {
    let mut rig = Rig::new();
    let options = Options::new().name("saver").phase(Phase::Late);
    rig.spawner().spawn_with(options, |cx| cx.report(format!("{:?}", cx.phase())));
    rig.step();
    let failure = rig.failures().remove(0);
    assert_eq!((failure.name(), failure.error().to_string().as_str()), (Some("saver"), "Late"));
    assert_eq!(failure.spawn_site().file(), file!());
}

#[test]
fn two_schedulers_on_a_thread_keep_their_fibers_apart() {
    let (a, mut b) = (Rig::new(), Rig::new());
    a.spawner().spawn(|cx| note(cx, "a"));
    b.spawner().spawn(|cx| note(cx, "b"));
    b.step();
    assert_eq!((a.len(), b.log().as_str()), (1, "b@1"));
}
