//! A loading screen: files read on workers, a bar in two stages, work spread
//! over frames, a timeout, and a rollback if any of it fails.
//!
//! It writes three small levels to the temporary directory, and loads each.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io, mem, process, thread};

use sinew::{Budget, Cx, Error, Fallible, Scheduler};

const FRAME: Duration = Duration::from_millis(20);
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// How much of the bar is for reading. The rest is for building.
const READING: f32 = 0.4;

/// The files of a level. Each holds tile numbers, with spaces between.
pub const LAYERS: [&str; 2] = ["floor.txt", "walls.txt"];

/// Replaces the level. If it fails, times out or is cancelled, the old one is back.
pub fn load(cx: &mut Cx<Game>, level: &Path) -> Result<(), Error> {
    cx.world().show_progress(0.0);
    let cx = &mut cx.defer(|game| game.bar = None);

    let old_tiles = mem::take(&mut cx.world().tiles);
    let cx = &mut cx.defer(|game| game.tiles = old_tiles);
    cx.try_timeout_realtime(TIME_LIMIT, |cx| {
        let layers = read(cx, level)?;
        build(cx, &layers.join(" "))
    })?;
    cx.dismiss();
    Ok(())
}

/// Reads all the files at once. The first to fail ends the wait for the rest.
fn read(cx: &mut Cx<Game>, level: &Path) -> Result<Vec<String>, Error> {
    cx.try_all_each(LAYERS, |cx, layer| {
        let path = level.join(layer);
        let text = cx.wait_for(cx.try_background(|_| Ok(fs::read_to_string(path)?)))?;
        let so_far = cx.peek().bar.unwrap_or_default();
        cx.world().show_progress(so_far + READING / LAYERS.len() as f32);
        Ok(text)
    })
}

/// Needs the world, so it runs on the update thread, a budget's worth a frame.
fn build(cx: &mut Cx<Game>, text: &str) -> Fallible {
    let count = text.split_whitespace().count();
    for word in text.split_whitespace() {
        let game = cx.world();
        game.tiles.push(word.parse()?);
        game.show_progress(READING + (1.0 - READING) * game.tiles.len() as f32 / count as f32);
        cx.spend(1);
    }
    Ok(())
}

/// The world.
#[derive(Default)]
pub struct Game {
    /// The level.
    pub tiles: Vec<u8>,
    /// How full the bar is, while it is shown.
    pub bar: Option<f32>,
}

impl Game {
    fn show_progress(&mut self, fraction: f32) {
        self.bar = Some(fraction);
    }

    /// The bar as text, or nothing if it is hidden.
    pub fn draw(&self) -> Option<String> {
        self.bar.map(|bar| format!("[{:10}]", "#".repeat((bar * 10.0).round() as usize)))
    }
}

/// A scheduler that builds 100 tiles a frame. A game that need not be
/// deterministic would give it `Budget::time` instead.
pub fn scheduler() -> Scheduler<Game> {
    let scheduler = Scheduler::new();
    scheduler.set_budget(Budget::work(100));
    scheduler
}

/// A level on disk, which is deleted when this is dropped.
pub struct Level(pub PathBuf);

impl Level {
    /// Writes the text of each of the [`LAYERS`].
    pub fn write(name: &str, layers: [&str; 2]) -> io::Result<Self> {
        let folder = env::temp_dir().join(format!("sinew-{}-{name}", process::id()));
        fs::create_dir(&folder)?;
        let level = Self(folder);
        for (file, text) in LAYERS.into_iter().zip(layers) {
            fs::write(level.0.join(file), text)?;
        }
        Ok(level)
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn main() -> io::Result<()> {
    let (mut scheduler, mut game) = (scheduler(), Game::default());
    let floor = "1 ".repeat(200);
    let levels =
        [("meadow", "2 ".repeat(100)), ("corrupt", "2 oops".into()), ("vast", "2 ".repeat(20_000))];

    for (name, walls) in levels {
        println!("loading {name}");
        let level = Level::write(name, [&floor, &walls])?;
        let loader = scheduler.spawn(move |cx| load(cx, &level.0));
        let (start, mut drawn) = (scheduler.frame(), None);
        let result = loop {
            scheduler.tick(&mut game, FRAME);
            if let Some(result) = loader.take() {
                break result.flatten();
            }
            if let Some(bar) = game.draw().filter(|bar| drawn.as_ref() != Some(bar)) {
                println!("  frame {:2}  {}", scheduler.frame() - start, drawn.insert(bar));
            }
            thread::sleep(FRAME);
        };
        let outcome =
            result.map_or_else(|error| format!("rolled back: {error}"), |()| "done".into());
        println!("  frame {:2}  {outcome}; {} tiles", scheduler.frame() - start, game.tiles.len());
    }
    Ok(())
}
