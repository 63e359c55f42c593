//! Too many fibers, and very deep chains of them.

use sinew::{Cx, Error, Options, stacks};

use crate::rig::{DropProbe, Rig, World};
use crate::{KIB, limit_text};

fn sleep(cx: &mut Cx<World>) {
    cx.wait_seconds(f64::INFINITY);
}

pub fn count_frames(cx: &mut Cx<World>) {
    loop {
        cx.world().count += 1;
        cx.next_frame();
    }
}

#[test]
fn the_fiber_past_the_limit_fails_and_the_rest_run_on() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(3);
    for name in ["a", "b", "c", "d"] {
        rig.spawn_with(name, count_frames);
    }
    rig.steps(2);
    let [refusal] = &rig.failures()[..] else { panic!("expected one failure") };
    assert_eq!(refusal.name(), Some("d"));
    assert_eq!(
        limit_text(refusal),
        "the limit of 3 fibers is reached; raise it with `Scheduler::set_fiber_limit`, or look \
         for a fiber that spawns without end"
    );
    assert_eq!((rig.len(), rig.world.count), (3, 6));
}

#[test]
fn a_fiber_that_ends_makes_room_for_another() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(1);
    for value in 0..3 {
        let fiber = rig.spawn(move |_| value);
        rig.step();
        assert_eq!(fiber.take(), Some(Ok(value)));
    }
}

#[test]
fn a_refusal_goes_to_the_waiter_and_drops_the_body() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(1);
    let probe = rig.drop_probe();
    let parent = rig.spawn(|cx| cx.wait_for(cx.spawn(|_| drop(probe))));
    rig.step();
    assert!(matches!(parent.take(), Some(Ok(Err(Error::Limit(_))))));
    assert_eq!(rig.drops(), 1);
}

#[test]
fn a_race_with_no_room_for_an_arm_fails_its_fiber_and_unwinds_the_other_arm() {
    let mut rig = Rig::new();
    rig.set_fiber_limit(2);
    rig.spawn(|cx| cx.race(sleep, sleep));
    rig.step();
    let [failure] = &rig.failures()[..] else { panic!("expected one failure") };
    assert!(failure.to_string().contains("the limit of 2 fibers is reached"), "{failure}");
    assert_eq!(rig.len(), 0);
}

fn spawn_two_of_itself(cx: &mut Cx<World>) {
    cx.spawn(spawn_two_of_itself);
    cx.spawn(spawn_two_of_itself);
}

/// Lets a fiber spawn two of itself for ever, beside one that counts frames, and
/// gives the number of failures in each of three frames.
fn spawn_without_end(mut rig: Rig) -> [usize; 3] {
    let swarm = rig.root().child("swarm");
    rig.spawn(count_frames);
    rig.spawn_with(&swarm, spawn_two_of_itself);
    let counts = [1, 2, 3].map(|frame| {
        rig.step();
        let failures = rig.failures();
        let saying = |text| failures.iter().filter(|f| limit_text(f).contains(text)).count();
        assert_eq!((saying("set_resume_limit"), rig.world.count), (1, frame));
        assert_eq!(saying("set_fiber_limit"), failures.len() - 1);
        failures.len()
    });
    swarm.cancel();
    rig.step();
    assert_eq!((rig.len(), rig.world.count), (1, 4));
    counts
}

/// 64 refusals, a note that the rest are left out, and the runaway phase.
const FULL_REPORT: usize = 66;

#[test]
fn a_fiber_that_spawns_two_of_itself_for_ever_stops_no_frame() {
    let rig = Rig::new();
    rig.set_fiber_limit(100);
    rig.set_resume_limit(1000);
    assert_eq!(spawn_without_end(rig), [FULL_REPORT; 3]);
}

#[test]
#[ignore = "takes 6 GB, and needs guard regions; run it with --release"]
fn heavy_endless_spawning_stops_no_frame_at_the_default_limits() {
    assert_eq!(spawn_without_end(Rig::new())[1..], [FULL_REPORT; 2]);
}

/// Spawns sleepers until one is refused, and prints how many there were.
fn print_capacity() {
    let mut rig = Rig::new();
    while !rig.spawn(sleep).is_finished() {}
    let admitted = rig.len();
    rig.step();
    println!("{admitted} fibers, then: {}", limit_text(&rig.failures()[0]));
    assert_eq!((rig.len(), rig.stats().resumed()), (admitted, admitted as u64));
}

#[test]
#[ignore = "takes 6 GB; run it alone, with --release and --nocapture"]
fn heavy_capacity_by_default() {
    print_capacity();
}

#[test]
#[ignore = "changes the whole process; run it alone, with --release and --nocapture"]
fn heavy_capacity_with_mprotect() {
    stacks::force_mprotect();
    print_capacity();
}

/// Chains 10,000 deep, on the smallest stacks and a small thread: 64 KiB cannot
/// hold even a return address for each link.
mod heavy_chains {
    use super::*;

    const DEPTH: usize = 10_000;

    type Link = fn(&mut Cx<World>, Vec<DropProbe>);

    fn small() -> Options {
        Options::new().stack_size(64 * KIB)
    }

    fn branches(cx: &mut Cx<World>, mut probes: Vec<DropProbe>) {
        let _held = probes.pop();
        if !probes.is_empty() {
            cx.branch_with(small(), |cx| branches(cx, probes));
        }
        sleep(cx);
    }

    fn arms(cx: &mut Cx<World>, mut probes: Vec<DropProbe>) {
        let _held = probes.pop();
        match probes.is_empty() {
            true => sleep(cx),
            false => drop(cx.race_each([probes], arms)),
        }
    }

    fn guards(cx: &mut Cx<World>, mut probes: Vec<DropProbe>) {
        let _held = probes.pop();
        let _next = (!probes.is_empty())
            .then(|| cx.spawn_with(small(), |cx| guards(cx, probes)).cancel_on_drop());
        sleep(cx);
    }

    fn groups(cx: &mut Cx<World>, mut probes: Vec<DropProbe>) {
        let _held = probes.pop();
        let inner = cx.group().child("inner").cancel_on_drop();
        if !probes.is_empty() {
            cx.spawn_with(small().group(&inner), |cx| groups(cx, probes));
        }
        sleep(cx);
    }

    fn assert_cancels_in_one_frame(link: Link) {
        let case = move || {
            let mut rig = Rig::new();
            let probes = (0..DEPTH).map(|_| rig.drop_probe()).collect();
            let first = rig.spawn_with(small(), move |cx| link(cx, probes));
            rig.step();
            assert_eq!((rig.len(), rig.drops()), (DEPTH, 0));
            first.cancel();
            rig.step();
            assert_eq!((rig.len(), rig.drops()), (0, DEPTH));
        };
        std::thread::Builder::new().stack_size(64 * KIB).spawn(case).unwrap().join().unwrap();
    }

    #[test]
    fn cancelling_branches_overflows_no_stack() {
        assert_cancels_in_one_frame(branches);
    }

    #[test]
    fn cancelling_arms_overflows_no_stack() {
        assert_cancels_in_one_frame(arms);
    }

    #[test]
    fn cancelling_through_guards_overflows_no_stack() {
        assert_cancels_in_one_frame(guards);
    }

    #[test]
    fn cancelling_nested_groups_overflows_no_stack() {
        assert_cancels_in_one_frame(groups);
    }
}
