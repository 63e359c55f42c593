//! A cutscene that ends in the same world whether it is watched or skipped.
//!
//! It has one script, and no second path that applies the outcome for those
//! who skip.

use sinew::wait::{first, skipped};
use sinew::{Cx, Emitter, Group, Scheduler};

const DT: f32 = 1.0 / 60.0;

fn audience(cx: &mut Cx<Stage>, input: &Input, gameplay: &Group) {
    let _pause = gameplay.pause();
    cx.skippable(&input.skip, |cx| {
        cx.tween(0.5, |stage, t| stage.letterbox = t);
        cx.arm(|cx| walk_to(cx, 6.0))
            .arm(descend)
            .arm(|cx| cx.tween(2.0, |stage, t| stage.camera = 7.0 * t * t))
            .all();

        say(cx, input, "Queen: You came.");
        say(cx, input, "Queen: The dragon is awake.");
        if cx.unskippable(|cx| ask(cx, input, "Queen: Will you ride?")) {
            say(cx, input, "Queen: Then take this.");
            cx.world().gold += 100;
        } else {
            say(cx, input, "Queen: Then go.");
        }

        cx.all(|cx| walk_to(cx, 3.0), |cx| cx.tween(0.5, |stage, t| stage.letterbox = 1.0 - t));
        cx.world().journal.push("(the audience is over)");
    });
}

/// The script moves the queen, so a skip needs no help.
fn descend(cx: &mut Cx<Stage>) {
    cx.tween(1.0, |stage, t| stage.queen = 10.0 - 2.0 * t);
    cx.world().journal.push("(the queen steps down)");
}

/// Physics moves the hero, and a skip cannot hurry that. So the script puts him
/// where physics would have.
fn walk_to(cx: &mut Cx<Stage>, goal: f32) {
    cx.world().hero_goal = goal;
    while cx.peek().hero != goal && !cx.is_skipping() {
        cx.next_frame();
    }
    cx.world().hero = goal;
}

/// A wait gets only a firing that comes after it began, so one press of the key
/// ends one line.
fn say(cx: &mut Cx<Stage>, input: &Input, line: &'static str) {
    cx.world().journal.push(line);
    cx.wait_for(first(&input.advance, skipped()));
}

fn ask(cx: &mut Cx<Stage>, input: &Input, question: &'static str) -> bool {
    say(cx, input, question);
    cx.world().menu_is_open = true;
    let cx = &mut cx.defer(|stage| stage.menu_is_open = false);
    cx.wait_for(&input.answer)
}

/// Gameplay, which stands still during the scene.
fn patrol(cx: &mut Cx<Stage>) {
    loop {
        cx.world().guard_steps += 1;
        cx.next_frame();
    }
}

/// The world. Positions are metres along the hall.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stage {
    /// Where the hero is.
    pub hero: f32,
    /// Where physics is taking him.
    pub hero_goal: f32,
    /// Where the queen is.
    pub queen: f32,
    /// Where the camera looks.
    pub camera: f32,
    /// How far the black bars are in, from 0 to 1.
    pub letterbox: f32,
    /// Whether the player is being asked.
    pub menu_is_open: bool,
    /// The hero's purse.
    pub gold: u32,
    /// How many frames of gameplay have run.
    pub guard_steps: u32,
    /// What has been said and done.
    pub journal: Vec<&'static str>,
}

impl Stage {
    fn physics(&mut self) {
        let reach = 4.0 * DT;
        self.hero = self.hero_goal.clamp(self.hero - reach, self.hero + reach);
    }
}

#[derive(Clone, Default)]
struct Input {
    advance: Emitter,
    answer: Emitter<bool>,
    skip: Emitter,
}

/// Stands in for the person at the controls, who presses a key twice a second.
#[derive(Clone, Copy, Debug)]
pub struct Player {
    /// The answer to the queen.
    pub rides: bool,
    /// The frame before which the skip key goes down.
    pub skips_at: Option<u64>,
}

impl Player {
    fn press_keys(self, frame: u64, stage: &Stage, input: &Input) {
        if self.skips_at == Some(frame) {
            input.skip.fire(());
        }
        match (frame % 30, stage.menu_is_open) {
            (0, true) => input.answer.fire(self.rides),
            (0, false) => input.advance.fire(()),
            _ => {}
        }
    }

    /// Plays the scene, with a little gameplay on either side. Gives the world
    /// at the end, and the frame of each entry in its journal.
    pub fn play(self) -> (Stage, Vec<u64>) {
        let (mut scheduler, input) = (Scheduler::new(), Input::default());
        let (gameplay, keys) = (scheduler.root().child("gameplay"), input.clone());
        scheduler.spawn_with(&gameplay, patrol);
        let story = scheduler.spawn(move |cx| {
            cx.wait_frames(10);
            audience(cx, &keys, &gameplay);
            cx.wait_frames(10);
        });

        let (mut stage, mut frames) = (Stage { queen: 10.0, ..Stage::default() }, Vec::new());
        while !story.is_finished() {
            self.press_keys(scheduler.frame() + 1, &stage, &input);
            scheduler.tick(&mut stage, DT);
            stage.physics();
            frames.resize(stage.journal.len(), scheduler.frame());
        }
        (stage, frames)
    }
}

fn main() {
    let endings =
        [("watched", None), ("skipped in frame 50", Some(50))].map(|(title, skips_at)| {
            let (stage, frames) = Player { rides: true, skips_at }.play();
            println!("{title}:");
            for (frame, entry) in frames.iter().zip(&stage.journal) {
                println!("  frame {frame:3}  {entry}");
            }
            stage
        });
    println!("the same world: {}", endings[0] == endings[1]);
}
