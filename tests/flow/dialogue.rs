//! The dialogue example.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/dialogue.rs"]
mod example;

use example::{Key, PLAYER, Player};

#[test]
fn presses_auto_mode_and_two_skips_play_the_scene() {
    let expected = [
        r#" 10 reads "The ferry leaves at dawn.""#,
        r#" 61 reads "There is room for one more.""#,
        r#"187 reads "The river is kind in spring, they say.""#,
        r#"208 reads "I have never found it so.""#,
        r#"229 reads "Well? The sun is up.""#,
        r#"235 is asked ["Board the ferry", "Stay"]"#,
        r#"250 chooses "Board the ferry""#,
        r#"288 reads "Two coins. Mind the step.""#,
        r#"307 reads "The bell rings.""#,
        r#"313 is done"#,
    ];
    let game = PLAYER.play();
    assert_eq!(game.timeline, expected);
    assert_eq!((game.dawn, game.coins), (1.0, 3));
}

#[test]
fn a_line_waits_for_a_press() {
    let game = Player { presses: &[], skips: &[] }.play();
    assert_eq!(game.timeline, [r#" 39 reads "The ferry leaves at dawn.""#]);
}

#[test]
fn a_held_skip_stops_at_the_choice_and_goes_on_after_it() {
    let game = Player { presses: &[(100, Key::Option(1))], skips: &[1..9, 9..200] }.play();
    let frames: Vec<_> = game.timeline.iter().map(|line| line[..3].trim()).collect();
    assert_eq!(frames, ["4", "17", "32", "45", "69", "78", "100", "102", "114", "123"]);
    assert_eq!(game.coins, 5);
}
