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

/// A program's first fibers become the branches of one scene.
fn scenes() -> impl Strategy<Value = Program> {
    (programs(), 1..4u32, 1..5usize, 1..25u32).prop_map(|(program, dt, skip_after, length)| {
        let branch = |step: &Host| match step {
            Host::Spawn(place, body) => Some(Op::Branch(*place, confine(body))),
            _ => None,
        };
        let mut scene: Vec<_> = program.host.iter().filter_map(branch).collect();
        // It is never alone, so its tweens are called in every frame.
        scene.push(Op::All(vec![[Op::Wait(Wait::Time(Clock::Game, length))].into()]));
        let mut host = vec![Host::Tick(dt); FRAMES];
        host.insert(skip_after, Host::Act(Action::Skip));
        host.insert(0, Host::Spawn(Place::default(), [Op::Skippable(scene.into())].into()));
        Program { host, ..program }
    })
}

/// Replaces what a skip does not promise to keep: fibers outside the scene, timeouts,
/// and a game whose time stands still.
fn confine(body: &Body) -> Body {
    let act = |action: Action| match action {
        Action::Scale(0, 0.0) | Action::Pause(0) | Action::CancelGroup(0) => Action::Skip,
        action => action,
    };
    let all = |bodies: &[Body]| bodies.iter().map(confine).collect();
    let op = |op: &Op| match op {
        Op::Act(action) => Op::Act(act(*action)),
        Op::Spawn(place, body) | Op::Branch(place, body) => Op::Branch(*place, confine(body)),
        Op::Timeout(Clock::Game, _, body) => Op::Unskippable(confine(body)),
        Op::Timeout(Clock::Real, _, body) => Op::Skippable(confine(body)),
        &Op::Interruptible { emitter, ref body, ref handler, resumes } => {
            Op::Interruptible { emitter, body: confine(body), handler: confine(handler), resumes }
        }
        Op::Machine(emitter, bodies) => Op::Machine(*emitter, all(bodies)),
        Op::Repeat(times, body) => Op::Repeat(*times, confine(body)),
        Op::Race(arms) => Op::Race(all(arms)),
        Op::All(arms) => Op::All(all(arms)),
        Op::CancelOn(emitter, body) => Op::CancelOn(*emitter, confine(body)),
        Op::Defer(Cleanup::Act(action), body) => {
            Op::Defer(Cleanup::Act(act(*action)), confine(body))
        }
        Op::Defer(cleanup, body) => Op::Defer(*cleanup, confine(body)),
        Op::Catch(body) => Op::Catch(confine(body)),
        simple => simple.clone(),
    };
    body.iter().map(op).collect()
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
