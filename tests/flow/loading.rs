//! The loading example.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/loading.rs"]
mod example;

use std::{fs, io, thread};

use example::{Game, LAYERS, Level, load};
use sinew::{Error, Handle, Scheduler};

const OLD_TILES: [u8; 2] = [9, 9];

struct Loading {
    scheduler: Scheduler<Game>,
    game: Game,
    loader: Handle<Result<(), Error>>,
}

impl Loading {
    fn start(level: Level) -> Self {
        let scheduler = example::scheduler();
        // Joined, so that the frames do not depend on the speed of the disk.
        scheduler.set_workers(|job| thread::spawn(job).join().unwrap());
        let loader = scheduler.spawn(move |cx| load(cx, &level.0));
        Self { scheduler, game: Game { tiles: OLD_TILES.into(), bar: None }, loader }
    }

    fn step(&mut self) -> Option<String> {
        self.scheduler.tick(&mut self.game, 0.02);
        self.game.draw()
    }

    /// Runs to the end, which must be a rollback. Gives the error and its frame.
    fn fail(&mut self) -> (Error, u64) {
        while self.step().is_some() {}
        assert_eq!((&self.game.tiles[..], self.scheduler.len()), (&OLD_TILES[..], 0));
        (self.loader.take().unwrap().flatten().unwrap_err(), self.scheduler.frame())
    }
}

/// A level with 200 tiles of floor.
fn level(name: &str, walls: &str) -> Level {
    Level::write(name, [&"1 ".repeat(200), walls]).unwrap()
}

#[test]
fn a_level_is_built_a_hundred_tiles_a_frame() {
    let mut loading = Loading::start(level("good", &"2 ".repeat(100)));
    let bars: Vec<_> = std::iter::from_fn(|| loading.step()).collect();
    assert_eq!(bars, ["[######    ]", "[########  ]", "[##########]"]);
    assert_eq!(loading.loader.take(), Some(Ok(Ok(()))));
    assert_eq!(loading.game.tiles, [[1; 100], [1; 100], [2; 100]].concat());
}

#[test]
fn the_files_are_read_at_once_and_each_moves_the_bar() {
    let mut loading = Loading::start(level("staged", "2"));
    let (sender, jobs) = std::sync::mpsc::channel();
    loading.scheduler.set_workers(move |job| sender.send(job).unwrap());
    assert_eq!(loading.step().unwrap(), "[          ]");
    let [_floor, walls] = [(); 2].map(|()| jobs.try_recv().unwrap());
    walls();
    assert_eq!(loading.step().unwrap(), "[##        ]");
}

#[test]
fn a_missing_file_rolls_back() {
    let level = level("missing", "2");
    fs::remove_file(level.0.join(LAYERS[1])).unwrap();
    let (Error::Failed(error), 1) = Loading::start(level).fail() else { panic!("another error") };
    assert_eq!(error.downcast_ref().map(io::Error::kind), Some(io::ErrorKind::NotFound));
}

#[test]
fn a_bad_tile_rolls_back_what_was_built() {
    let (error, frame) = Loading::start(level("corrupt", "2 oops")).fail();
    assert_eq!((&*error.to_string(), frame), ("invalid digit found in string", 3));
}

#[test]
fn a_disk_that_never_answers_times_out_even_with_the_game_stopped() {
    let mut loading = Loading::start(level("stalled", "2"));
    let (sender, _jobs) = std::sync::mpsc::channel();
    loading.scheduler.set_workers(move |job| sender.send(job).unwrap());
    loading.scheduler.root().set_time_scale(0.0);
    assert_eq!(loading.fail(), (Error::TimedOut, 51));
}

#[test]
fn a_level_too_large_to_build_in_time_rolls_back() {
    let mut loading = Loading::start(level("vast", &"2 ".repeat(20_000)));
    assert_eq!(loading.fail(), (Error::TimedOut, 51));
}

#[test]
fn cancelling_rolls_back() {
    let mut loading = Loading::start(level("cancelled", "2"));
    loading.step();
    loading.loader.cancel();
    assert_eq!(loading.fail(), (Error::Cancelled, 2));
}

#[test]
fn a_level_leaves_no_files_behind() {
    let folder = level("dropped", "2").0.clone();
    assert!(!folder.exists());
}
