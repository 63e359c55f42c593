//! A quest that is saved in the middle. Each run plays six minutes of it and writes FILE,
//! and the next run goes on from there.
//!
//! `cargo run --example quest --features save -- FILE`

use std::io::{ErrorKind, Write};
use std::ops::ControlFlow::Continue;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use sinew::save::{Save, Script};
use sinew::{Cx, Either, Fallible, Scheduler};

const TOWN: f32 = 0.0;
const ABBEY: f32 = 300.0;

fn delivery(s: &mut Script<Game>, client: String) {
    if !s.step("offer", |cx| ask(cx, &client, "Will you take this to the abbey?")) {
        return;
    }
    s.act("take parcel", |game| game.tell("You take the parcel, and wait for the ferry."));
    s.wait_seconds(600.0);

    s.act("set out", |game| game.tell("The ferry lands. The abbey's gate shuts in five minutes."));
    let race = s.race(|s| s.step("walk", |cx| walk_to(cx, ABBEY)), |s| s.wait_seconds(300.0));
    let fee = if race == Either::Left(()) { 50 } else { 5 };
    s.act("pay", |game| {
        game.gold += fee;
        game.tell(format!("{client}'s sister pays you {fee} gold."));
    });
}

fn bells(s: &mut Script<Game>, (): ()) {
    s.repeat("bells", 1, |s, count: u32| {
        s.wait_seconds(240.0);
        s.act("ring", |game| game.tell(format!("The bell rings {count}.")));
        Continue::<(), _>(count + 1)
    });
}

/// This player takes every job.
fn ask(cx: &mut Cx<Game>, who: &str, question: &str) -> bool {
    cx.world().tell(format!("{who}: {question}"));
    cx.wait_seconds(2.0);
    cx.peek().place == TOWN
}

/// It takes its progress from the world, so it can start again anywhere.
fn walk_to(cx: &mut Cx<Game>, goal: f32) {
    cx.each_frame(|game, dt| {
        game.place = goal.min(game.place + 1.5 * dt);
        (game.place == goal).then_some(())
    });
}

#[derive(Default, Serialize, Deserialize)]
struct Game {
    frame: u32,
    place: f32,
    gold: u32,
    #[serde(skip)]
    story: Vec<String>,
}

const FRAMES_A_SECOND: u32 = 50;

impl Game {
    fn tell(&mut self, line: impl std::fmt::Display) {
        let seconds = self.frame / FRAMES_A_SECOND;
        self.story.push(format!("{:>2}:{:02} {line}", seconds / 60, seconds % 60));
    }
}

/// Plays six minutes, and returns what happened in them.
pub(crate) fn play(file: &Path) -> Fallible<Vec<String>> {
    let (mut game, mut scheduler) = (Game::default(), Scheduler::new());
    scheduler.register_script("delivery", delivery);
    scheduler.register_script("bells", bells);
    match fs::read(file) {
        Ok(bytes) => {
            let (saved, scripts): (Game, Save) = postcard::from_bytes(&bytes)
                .map_err(|why| format!("it is not a save of this game ({why}); name a new file"))?;
            game = saved;
            scheduler.load_scripts(&mut game, &scripts)?;
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            scheduler.start_script("delivery", "Marta")?;
            scheduler.start_script("bells", ())?;
        }
        Err(error) => return Err(error.into()),
    }

    for _ in 0..360 * FRAMES_A_SECOND {
        game.frame += 1;
        scheduler.tick(&mut game, 1.0 / f64::from(FRAMES_A_SECOND));
    }
    replace(file, &postcard::to_allocvec(&(&game, scheduler.save_scripts()?))?)?;
    game.tell(format!("Saved, with {} gold.", game.gold));
    Ok(game.story)
}

/// The old save stays whole until the new one is on the disk.
fn replace(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let draft = file.with_added_extension(format!("{}.draft", std::process::id()));
    let mut output = fs::File::create_new(&draft)?;
    let written = output.write_all(bytes).and_then(|()| output.sync_all());
    drop(output);
    written.and_then(|()| fs::rename(&draft, file)).inspect_err(|_| _ = fs::remove_file(&draft))
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [file] = &arguments[..] else {
        eprintln!("usage: quest FILE");
        return ExitCode::from(2);
    };
    match play(file.as_ref()) {
        Ok(story) => {
            println!("{}", story.join("\n"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("cannot play from {file:?}: {error}");
            ExitCode::FAILURE
        }
    }
}
