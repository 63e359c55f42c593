//! The cutscene example.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/cutscene.rs"]
mod example;

use example::{Player, Stage};

const WATCHER: Player = Player { rides: true, skips_at: None };

#[test]
fn watching_ends_with_everyone_in_place_and_no_gameplay_during_the_scene() {
    let journal = vec![
        "(the queen steps down)",
        "Queen: You came.",
        "Queen: The dragon is awake.",
        "Queen: Will you ride?",
        "Queen: Then take this.",
        "(the audience is over)",
    ];
    let expected = Stage {
        hero: 3.0,
        hero_goal: 3.0,
        queen: 8.0,
        camera: 7.0,
        letterbox: 0.0,
        menu_is_open: false,
        gold: 100,
        // Frames 1 to 11, in which the pause begins, and ten after the scene.
        guard_steps: 21,
        journal,
    };
    assert_eq!(WATCHER.play().0, expected);
}

#[test]
fn each_press_advances_one_line() {
    assert_eq!(WATCHER.play().1, [101, 161, 180, 210, 270, 346]);
}

#[test]
fn a_skip_takes_one_frame_to_the_question_and_one_from_the_answer() {
    assert_eq!(Player { skips_at: Some(50), ..WATCHER }.play().1, [50, 50, 50, 50, 90, 90]);
}

#[test]
fn refusing_earns_no_gold() {
    let (stage, _) = Player { rides: false, skips_at: Some(50) }.play();
    assert_eq!((stage.gold, stage.journal[4]), (0, "Queen: Then go."));
}

#[test]
fn heavy_skipping_in_any_frame_ends_in_the_same_world_as_watching() {
    for rides in [true, false] {
        let (watched, frames) = Player { rides, skips_at: None }.play();
        for frame in 1..=frames[frames.len() - 1] + 1 {
            let (skipped, _) = Player { rides, skips_at: Some(frame) }.play();
            assert_eq!(skipped, watched, "skipped in frame {frame}");
        }
    }
}
