//! A visual novel's scene, played from a script of key presses.
//!
//! `cargo run --example dialogue`

use std::ops::Range;

use sinew::wait::{first, skipped, until};
use sinew::{Cx, Options, Scheduler};

fn scene(cx: &mut Cx<Game>) {
    say(cx, "The ferry leaves at dawn.");
    say(cx, "There is room for one more.");
    say(cx, "The river is kind in spring, they say.");
    say(cx, "I have never found it so.");
    cx.tween(2.0, |game, t| game.dawn = t);
    say(cx, "Well? The sun is up.");
    match choose(cx, &["Board the ferry", "Stay"]) {
        0 => {
            cx.world().coins -= 2;
            say(cx, "Two coins. Mind the step.");
        }
        _ => say(cx, "Another year, then."),
    }
    say(cx, "The bell rings.");
}

fn say(cx: &mut Cx<Game>, line: &str) {
    cx.race(|cx| type_out(cx, line), wait_for_press);
    cx.world().text = line.into();
    cx.world().show(format!("reads {line:?}"));
    cx.race(wait_for_press, read_automatically);
}

fn type_out(cx: &mut Cx<Game>, line: &str) {
    cx.world().text.clear();
    for letter in line.chars() {
        cx.world().text.push(letter);
        cx.wait_seconds(1.0 / 40.0);
    }
}

/// It takes the press, so one press does one thing.
fn wait_for_press(cx: &mut Cx<Game>) {
    cx.each_frame(|game, _| game.pressed.take_if(|key| *key == Key::Confirm));
}

/// A skip does not end a wait for the player, unless it is asked to.
fn read_automatically(cx: &mut Cx<Game>) {
    cx.wait_for(first(until(|game: &Game| game.is_auto), skipped()));
    cx.wait_seconds(1.0);
}

/// This is a wait for the player alone, so a skip stops here.
fn choose(cx: &mut Cx<Game>, options: &[&str]) -> usize {
    cx.world().show(format!("is asked {options:?}"));
    let choice = cx.each_frame(|game, _| match game.pressed.take() {
        Some(Key::Option(choice)) if choice < options.len() => Some(choice),
        _ => None,
    });
    cx.world().show(format!("chooses {:?}", options[choice]));
    choice
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Key {
    Confirm,
    Auto,
    Option(usize),
}

/// What the player presses in which frame, and when the skip key is held.
pub(crate) struct Player<'a> {
    pub presses: &'a [(u64, Key)],
    pub skips: &'a [Range<u64>],
}

pub(crate) const PLAYER: Player = Player {
    presses: &[(10, Key::Confirm), (20, Key::Confirm), (70, Key::Auto), (250, Key::Option(0))],
    skips: &[200..240, 300..340],
};

#[derive(Default)]
pub(crate) struct Game {
    frame: u64,
    pressed: Option<Key>,
    is_auto: bool,
    is_skip_held: bool,
    text: String,
    pub dawn: f32,
    pub coins: u32,
    pub timeline: Vec<String>,
}

impl Game {
    fn show(&mut self, text: impl std::fmt::Display) {
        self.timeline.push(format!("{:>3} {text}", self.frame));
    }
}

impl Player<'_> {
    /// Plays the scene to its end, or for a minute.
    pub fn play(&self) -> Game {
        let (mut game, mut scheduler) = (Game { coins: 5, ..Game::default() }, Scheduler::new());
        // A letter takes a frame and a half, so the leftover matters.
        scheduler.spawn_with(Options::new().carry_time(), |cx| {
            cx.skip_while(|game: &Game| game.is_skip_held, scene);
            cx.world().show("is done");
        });

        while !scheduler.is_empty() && game.frame < 3600 {
            game.frame += 1;
            game.pressed = self.presses.iter().find(|it| it.0 == game.frame).map(|it| it.1);
            game.is_auto ^= game.pressed == Some(Key::Auto);
            game.is_skip_held = self.skips.iter().any(|held| held.contains(&game.frame));
            scheduler.tick(&mut game, 1.0 / 60.0);
        }
        game
    }
}

fn main() {
    println!("{}", PLAYER.play().timeline.join("\n"));
}
