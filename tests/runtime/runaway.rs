//! The limit on resumes in one run of a phase.

use sinew::{Cx, Emitter, Error, Phase};

use crate::rig::{Rig, World, note};

/// Counts, and spawns its successor with no wait between them.
fn multiply(cx: &mut Cx<World>) {
    cx.world().count += 1;
    cx.spawn_with("rabbit", multiply);
}

#[test]
fn resumes_past_the_limit_carry_over_to_the_next_run() {
    let mut rig = Rig::new();
    rig.set_resume_limit(10);
    rig.spawn(multiply);
    rig.step();
    assert_eq!(rig.world.count, 1 + 10);
    rig.step();
    assert_eq!((rig.world.count, rig.failures().len()), (2 * (1 + 10), 2));
}

#[test]
fn fibers_that_are_ready_at_the_start_do_not_count() {
    let mut rig = Rig::new();
    rig.set_resume_limit(0);
    (0..100).for_each(|_| drop(rig.spawn(|cx| cx.next_frame())));
    rig.steps(2);
    assert_eq!(rig.len(), 0);
}

#[test]
fn reaching_the_limit_exactly_is_no_failure() {
    let mut rig = Rig::new();
    rig.set_resume_limit(3);
    rig.spawn(|cx| (0..3).for_each(|_| drop(cx.spawn(|_| ()))));
    rig.step();
    assert_eq!((rig.len(), rig.failures().len()), (0, 0));
}

#[test]
fn the_handler_is_told_which_fibers_were_involved() {
    let (mut rig, ping, pong) = (Rig::new(), Emitter::new(), Emitter::new());
    rig.set_resume_limit(100);
    rig.spawn_with("bystander", |cx| cx.next_frame());
    for (name, said, heard) in [("ping", ping.clone(), pong.clone()), ("pong", pong, ping)] {
        rig.spawn_with(name, move |cx| {
            loop {
                said.fire(());
                cx.wait_for(&heard);
            }
        });
    }
    rig.step();
    let Error::Limit(text) = rig.failures()[0].error().clone() else { panic!("not a limit") };
    let named = ["`ping`", "`pong`", "set_resume_limit", "`bystander`"].map(|x| text.contains(x));
    assert_eq!(named, [true, true, true, false], "{text}");
}

#[test]
fn a_runaway_starves_neither_frame_waits_nor_later_phases() {
    let mut rig = Rig::new();
    rig.set_resume_limit(10);
    rig.spawn(multiply);
    for phase in [Phase::Update, Phase::Late] {
        rig.spawn_with(phase, move |cx| {
            cx.next_frame();
            note(cx, format!("{phase:?}"));
        });
    }
    rig.steps(2);
    assert_eq!((rig.log().as_str(), rig.failures().len()), ("Update@2 Late@2", 2));
}

#[test]
fn heavy_the_default_limit_is_1_048_576() {
    let mut rig = Rig::new();
    rig.spawn(multiply);
    rig.step();
    assert_eq!((rig.world.count, rig.failures().len()), (1 + 1_048_576, 1));
}

#[test]
fn a_loop_of_arms_that_never_waits_is_ended_by_the_limit() {
    let loops: [fn(&mut Cx<World>); 4] = [
        |cx| _ = cx.race(|_| (), |cx| cx.next_frame()),
        |cx| _ = cx.all(|_| (), |_| ()),
        |cx| _ = cx.all_each(0..3, |_, _| ()),
        |cx| _ = cx.interruptible(&Emitter::<()>::new(), |_| (), |_, ()| sinew::Reaction::Resume),
    ];
    for lap in loops {
        let mut rig = Rig::new();
        rig.set_resume_limit(100);
        rig.spawn_with("spinner", move |cx| {
            loop {
                cx.world().count += 1;
                lap(cx);
            }
        });
        rig.step();
        assert!(rig.world.count <= 101, "{} laps", rig.world.count);
        let failures = rig.failures();
        assert!(failures.len() == 1 && failures[0].error().to_string().contains("`spinner`"));
    }
}
