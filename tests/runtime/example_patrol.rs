//! The `patrol` example.

#[path = "../../examples/patrol.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod example;

use std::time::Duration;

use example::{Game, Tally};
use sinew::Scheduler;

/// Plays with twelve guards in two halls, and gives the game and each frame's
/// picture. Each path is found on another thread within the frame.
fn play() -> (Game, Vec<String>) {
    let (mut scheduler, mut pictures) = (Scheduler::new(), Vec::new());
    scheduler.on_error(|failure| panic!("{failure}"));
    scheduler.set_workers(|job| std::thread::spawn(job).join().unwrap());
    let mut game = Game::new(&scheduler, 2, 6);
    let shown = example::play(&mut scheduler, &mut game, |game, _| {
        pictures.push(example::picture(game));
        Ok(())
    });
    assert_eq!(shown.unwrap().len(), 600);
    (game, pictures)
}

/// How often `mark` is in a picture, leaving out its key.
fn count(picture: &str, mark: char) -> usize {
    picture.lines().take(9).map(|row| row.matches(mark).count()).sum()
}

#[test]
fn every_guard_sleeps_answers_the_alarm_and_goes_back() {
    let expected = Tally { naps: 32, alerted: 12, paths: 24, searches: 12, returns: 12 };
    assert_eq!(play().0.tally, expected);
}

#[test]
fn the_picture_shows_guards_patrol_then_sleep_then_run() {
    let pictures = play().1;
    let marks = |frame: usize| ['G', 'z', '!'].map(|mark| count(&pictures[frame - 1], mark));
    assert_eq!([marks(1), marks(110), marks(181)], [[6, 0, 0], [0, 6, 0], [0, 0, 6]]);
}

#[test]
fn no_guard_goes_through_a_wall() {
    let pictures = play().1;
    assert!(pictures.iter().all(|picture| count(picture, '#') == count(&pictures[0], '#')));
}

#[test]
fn a_path_is_a_shortest_way_around_the_walls() {
    let path = [(12, 3), (13, 3), (14, 3), (14, 2)];
    assert_eq!(example::find_path((12, 2), (14, 2)), Some(path.to_vec()));
    assert_eq!(example::find_path((1, 1), (1, 1)), Some(vec![]));
}

#[test]
fn the_summary_gives_the_cost_of_a_frame_apart_from_the_first() {
    let costs = [9, 3, 1, 2].map(Duration::from_millis).to_vec();
    let summary = example::summary(&play().0, costs);
    let last = "A frame cost 2.00ms (median) and 3.00ms at worst, after 9.00ms for the first.\n";
    assert!(summary.ends_with(last), "{summary}");
}

#[test]
fn heavy_piped_it_runs_10_000_guards_and_prints_only_the_summary() {
    let mut out = Vec::new();
    example::run(&mut out, false).unwrap();
    let out = String::from_utf8(out).unwrap();
    assert!(out.starts_with("10000 guards patrolled for 600 frames"), "{out}");
    assert!(out.contains("\n40 alarms alerted 10000 guards"), "{out}");
    assert_eq!(out.lines().count(), 4);
}
