//! A quest that is saved in the middle. Each run plays six minutes of it and writes FILE,
//! and the next run goes on from there.
//!
//! `cargo run --example quest --features save -- FILE`

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use sinew::save::{Save, Script};
use sinew::{Emitter, Fallible, Scheduler};

const ABBEY: f32 = 300.0;

fn delivery(s: &mut Script<Game>, client: String) {
    // From here on no reply is missed, even one that comes before the script waits for it.
    let replies = s.inbox("replies", |game| &game.replied);
    s.act("offer", |game| game.ask(&client, "Will you take this to the abbey?"));
    s.wait_seconds(2.0);
    if !s.receive("reply", &replies) {
        return;
    }
    s.act("take parcel", |game| game.tell("You take the parcel, and wait for the ferry."));
    cross_the_water(s);

    s.act("set out", |game| game.tell("You go ashore. The abbey's gate shuts in five minutes."));
    let is_in_time = s.timeout("gate", 300.0, |s| walk_to(s, ABBEY)).is_ok();
    let fee = if is_in_time { 50 } else { 5 };
    s.act("pay", |game| {
        game.gold += fee;
        game.tell(format!("{client}'s sister pays you {fee} gold."));
    });
}

fn cross_the_water(s: &mut Script<Game>) {
    s.wait_until("board", |game| game.is_ferry_in);
    s.wait_for_event("land", |game| &game.ferry_landed);
}

/// Its progress is in the world, so it can be saved anywhere.
fn walk_to(s: &mut Script<Game>, goal: f32) {
    s.each_frame("walk", |game, dt| {
        game.place = goal.min(game.place + 1.5 * dt);
        (game.place == goal).then_some(())
    });
}

#[derive(Serialize, Deserialize)]
enum Ferry {
    Away,
    Boarding,
    Crossing,
}

fn ferry(s: &mut Script<Game>, (): ()) {
    s.machine("ferry", Ferry::Away, |s, state| match state {
        Ferry::Away => {
            s.wait_seconds(240.0);
            Ferry::Boarding
        }
        Ferry::Boarding => {
            s.act("moor", |game| {
                game.is_ferry_in = true;
                game.tell("The ferry is in.");
            });
            s.wait_seconds(60.0);
            s.act("cast off", |game| game.is_ferry_in = false);
            Ferry::Crossing
        }
        Ferry::Crossing => {
            s.wait_seconds(300.0);
            s.act("land", |game| {
                game.tell("The ferry lands on the far side.");
                game.ferry_landed.fire(());
            });
            Ferry::Away
        }
    });
}

#[derive(Default, Serialize, Deserialize)]
struct Game {
    frame: u32,
    place: f32,
    gold: u32,
    is_ferry_in: bool,
    #[serde(skip)]
    replied: Emitter<bool>,
    #[serde(skip)]
    ferry_landed: Emitter,
    #[serde(skip)]
    story: Vec<String>,
}

const FRAMES_A_SECOND: u32 = 50;

impl Game {
    /// This player takes every job, at once.
    fn ask(&mut self, who: &str, question: &str) {
        self.tell(format!("{who}: {question}"));
        self.replied.fire(true);
    }

    fn tell(&mut self, line: impl std::fmt::Display) {
        let seconds = self.frame / FRAMES_A_SECOND;
        self.story.push(format!("{:>2}:{:02} {line}", seconds / 60, seconds % 60));
    }
}

/// Plays six minutes, and returns what happened in them.
pub(crate) fn play(file: &Path) -> Fallible<Vec<String>> {
    let mut game = Game::default();
    let mut scheduler = Scheduler::new();
    scheduler.register_script("delivery", delivery);
    scheduler.register_script("ferry", ferry);
    match fs::read(file) {
        Ok(bytes) => {
            let (saved, scripts): (Game, Save) = postcard::from_bytes(&bytes)
                .map_err(|why| format!("it is not a save of this game ({why}); name a new file"))?;
            game = saved;
            scheduler.load_scripts(&mut game, &scripts)?;
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            scheduler.start_script("delivery", "Marta")?;
            scheduler.start_script("ferry", ())?;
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
