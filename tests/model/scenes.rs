//! Random scenes, skipped on Sinew and watched on the reference, must do the same
//! things in the same order and phases. Only the frames differ.

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::generate::programs;
use crate::program::*;
use crate::trace::{Event, Line};
use crate::{config, difference, for_all, reference, subject};

const FRAMES: usize = 60;
/// The local of the scene's own body.
const SCENE_ENDS: Event = Event::Dropped(2);

#[test]
fn a_hundred_skipped_scenes_match_the_watched_ones() {
    for_all(scenes(), ProptestConfig { cases: 100, ..config() }, compare);
}

#[test]
fn heavy_skipped_scenes_match_the_watched_ones() {
    for_all(scenes(), crate::heavy_config(), compare);
}

/// Each must do in every frame just what it does alone.
#[test]
fn heavy_scenes_that_are_skipped_together_leave_each_other_alone() {
    let config = ProptestConfig { cases: crate::heavy_config().cases / 10, ..config() };
    for_all(pairs_of_scenes(), config, |[first, second]| {
        let together = subject::run_side_by_side([&first, &second]);
        for (scene, together) in [first, second].iter().zip(together) {
            let together = story(&together);
            let alone = story(&subject::run(scene));
            prop_assert!(together == alone, "{}", difference(&together, &alone));
        }
        Ok(())
    });
}

#[test]
fn most_random_scenes_are_shortened_by_their_skip() {
    let shortened = std::cell::Cell::new(0);
    for_all(scenes(), ProptestConfig { cases: 100, ..config() }, |scene| {
        let last_frame = |lines: Vec<Line>| story(&lines).last().map(|&(frame, _)| frame);
        let is_shorter = last_frame(subject::run(&scene)) < last_frame(reference::run(&scene).0);
        shortened.update(|count| count + u32::from(is_shorter));
        Ok(())
    });
    assert!(shortened.get() > 50, "only {} of 100 were", shortened.get());
}

fn scenes() -> impl Strategy<Value = Program> {
    let scene = |(program, dt, skip_after, length)| scene(program, dt, skip_after, length);
    (programs(), 1..4u32, 1..5usize, 1..25u32).prop_map(scene)
}

/// Two that are skipped in one frame, and share nothing.
fn pairs_of_scenes() -> impl Strategy<Value = [Program; 2]> {
    let one = || (programs(), 1..25u32);
    (one(), one(), 1..4u32, 1..5usize).prop_map(|(first, second, dt, skip_after)| {
        let unit = first.0.unit;
        [first, second].map(|(program, length)| {
            let host = program.host.iter().map(without_the_root).collect();
            scene(Program { host, unit, ..program }, dt, skip_after, length)
        })
    })
}

/// A program's first fibers become the branches of one scene.
fn scene(program: Program, dt: u32, skip_after: usize, length: u32) -> Program {
    let branch = |step: &Host| match step {
        Host::Spawn(place, body) => Some(Op::Branch(*place, rewrite(body, confine))),
        _ => None,
    };
    let mut scene: Vec<_> = program.host.iter().filter_map(branch).collect();
    // It is never alone, so its tweens are called in every frame.
    scene.push(Op::All(vec![[Op::Wait(Wait::Time(Clock::Game, length))].into()]));
    let mut host = vec![Host::Tick(dt); FRAMES];
    host.insert(skip_after, Host::Act(Action::Skip));
    host.insert(0, Host::Spawn(Place::default(), [Op::Skippable(scene.into())].into()));
    Program { host, ..program }
}

fn without_the_root(step: &Host) -> Host {
    let keep_off = |op| match op {
        Op::Act(Action::Scale(0, _)) | Op::CancelNow(0) => Op::Act(Action::Skip),
        Op::Defer(Cleanup::Act(Action::Scale(0, _)), body) => Op::Repeat(1, body),
        op => op,
    };
    match step {
        Host::Spawn(place, body) => Host::Spawn(*place, rewrite(body, keep_off)),
        step => step.clone(),
    }
}

/// Replaces what a skip does not promise to keep: fibers outside the scene, timeouts,
/// and a game whose time stands still.
fn confine(op: Op) -> Op {
    let act = |action: Action| match action {
        Action::Scale(0, 0.0) | Action::Pause(0) | Action::CancelGroup(0) => Action::Skip,
        action => action,
    };
    match op {
        Op::Act(action) => Op::Act(act(action)),
        Op::Spawn(place, body) => Op::Branch(place, body),
        Op::Timeout(Clock::Game, _, body) => Op::Unskippable(body),
        Op::Timeout(Clock::Real, _, body) => Op::Skippable(body),
        Op::Defer(Cleanup::Act(action), body) => Op::Defer(Cleanup::Act(act(action)), body),
        op => op,
    }
}

/// Passes each op through `change`, at every depth.
fn rewrite(body: &Body, change: fn(Op) -> Op) -> Body {
    let rewrite_op = |op: &Op| {
        let mut op = op.clone();
        op.bodies().into_iter().for_each(|inner| *inner = rewrite(inner, change));
        change(op)
    };
    body.iter().map(rewrite_op).collect()
}

/// What the scene's fibers did, up to its end or the last tick.
fn story(lines: &[Line]) -> Vec<Line> {
    let last_tick = lines.iter().rposition(|(_, event)| matches!(event, Event::Alive(_)));
    let end = lines.iter().position(|&(_, event)| event == SCENE_ENDS).map(|end| end + 1);
    let lines = &lines[..end.unwrap_or(usize::MAX).min(last_tick.unwrap())];
    let is_told = |(_, event): &&Line| !matches!(event, Event::Alive(_) | Event::Reported(..));
    lines.iter().filter(is_told).copied().collect()
}

fn compare(scene: Program) -> TestCaseResult {
    // A group's own clock does not skip, so a fiber that enters one may read it differently.
    let without_readings = |event| match event {
        Event::Did { fiber: fiber @ 1.., gave, phase, .. } => {
            Event::Did { fiber, gave, phase, time: 0.0, real_time: 0.0 }
        }
        event => event,
    };
    let timeless = |lines: &[Line]| {
        story(lines).iter().map(|&(_, event)| (0, without_readings(event))).collect()
    };
    let mut skipped: Vec<Line> = timeless(&subject::run(&scene));
    let watched: Vec<Line> = timeless(&reference::run(&scene).0);
    if watched.last() != Some(&(0, SCENE_ENDS)) {
        skipped.truncate(watched.len());
    }
    prop_assert!(skipped == watched, "{}", difference(&skipped, &watched));
    Ok(())
}
