//! The platformer example.

#[path = "../../examples/platformer.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

use example::Button::{Dash, Jump, Right};
use example::timeline;

#[test]
fn the_script_plays_every_move() {
    let expected = [
        " 31 runs off the edge",
        " 34 jumps from thin air",
        " 68 lands",
        " 69 jumps",
        " 90 freezes",
        " 93 dashes",
        "119 lands",
        "123 can dash again",
        "161 grabs the wall",
        "196 lands",
        "223 is killed by spikes",
        "253 respawns",
        "274 is led to the flag",
        "334 has the controls again",
    ];
    assert_eq!(timeline(example::INPUT), expected);
}

#[test]
fn coyote_time_is_a_tenth_of_a_second() {
    let jumps = |frame: u64| {
        let lines = timeline(&[(Right, 1..60), (Jump, frame..frame + 1)]);
        lines.contains(&format!(" {frame} jumps from thin air"))
    };
    assert_eq!([32, 37, 38].map(jumps), [true, true, false]);
}

#[test]
fn a_press_is_buffered_for_a_tenth_of_a_second() {
    assert_eq!(timeline(&[(Jump, 1..2)]), ["  1 jumps", " 36 lands"]);
    let jumps_again = |frame| timeline(&[(Jump, 1..2), (Jump, frame..frame + 1)]).len() > 2;
    assert_eq!([30, 32, 36].map(jumps_again), [false, true, true]);
}

#[test]
fn a_held_dash_waits_for_its_cooldown() {
    let mut dashes = timeline(&[(Dash, 1..40)]);
    dashes.retain(|line| line.ends_with("dashes"));
    assert_eq!(dashes, ["  4 dashes", " 38 dashes"]);
}
