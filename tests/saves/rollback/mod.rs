//! Games that guess wrongly, go back, and play on.

mod checksums;
mod groups;
mod memory;
mod order;
mod random;
mod refusals;
mod scripts;
mod stackless;

use sinew::Scheduler;
use sinew::save::Checkpoint;

use crate::game::{Game, Quest, World};

pub const WINDOW: usize = 8;

/// A copy of the world, and the checkpoint that goes with it.
pub struct Snapshot {
    world: World,
    is_paused: [bool; 2],
    pub checkpoint: Checkpoint,
}

impl World {
    /// It shares the emitters, the groups and the crowd, and has no pauses.
    fn copy(&self) -> Self {
        Self {
            log: self.log.clone(),
            places: self.places.clone(),
            events: self.events.clone(),
            skip: self.skip.clone(),
            groups: self.groups.clone(),
            pauses: [None, None],
            room: self.room.clone(),
            sparks: self.sparks.clone(),
            ..*self
        }
    }
}

impl Game {
    pub fn with_rollback() -> Self {
        Self::on(Scheduler::with_rollback(WINDOW))
    }

    /// One that has started each of these, and has not ticked.
    pub fn starting(quests: &[Quest]) -> Self {
        let game = Self::with_rollback();
        for (number, &quest) in quests.iter().enumerate() {
            game.scheduler.register_script(format!("quest {number}"), move |s, ()| quest(s));
            game.scheduler.start_script(format!("quest {number}"), ()).unwrap();
        }
        game
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            world: self.world.copy(),
            is_paused: self.world.pauses.each_ref().map(Option::is_some),
            checkpoint: self.scheduler.checkpoint().unwrap(),
        }
    }

    pub fn checksum(&self) -> u64 {
        self.scheduler.checkpoint().unwrap().checksum()
    }

    pub fn go_back(&mut self, snapshot: &Snapshot) {
        self.put_world_back(snapshot);
        self.put_pauses_back(snapshot);
        self.restore(snapshot);
    }

    fn put_world_back(&mut self, snapshot: &Snapshot) {
        let pauses = std::mem::take(&mut self.world.pauses);
        self.world = World { pauses, ..snapshot.world.copy() };
    }

    fn put_pauses_back(&mut self, snapshot: &Snapshot) {
        for group in 0..2 {
            if self.world.pauses[group].is_some() != snapshot.is_paused[group] {
                self.world.toggle_pause(group);
            }
        }
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let log = self.world.log.clone();
        self.scheduler.restore(&mut self.world, &snapshot.checkpoint).unwrap();
        assert_eq!(self.world.log, log, "the restore touched the world");
    }
}

/// Plays `frames` frames in which `host` comes first, and gives the log. That must be the same, with
/// the same checksums, if before each frame the game plays three with `guess` and goes back.
pub fn either_way(
    start: impl Fn() -> Game,
    frames: u32,
    host: impl Fn(&mut Game),
    guess: impl Fn(&mut Game),
) -> String {
    let [straight, guessing] = [false, true].map(|guesses| {
        let mut game = start();
        let mut checksums = Vec::new();
        for _ in 0..frames {
            let snapshot = game.snapshot();
            if guesses {
                for _ in 0..3 {
                    guess(&mut game);
                    game.tick(0.1);
                }
                game.go_back(&snapshot);
            }
            host(&mut game);
            game.tick(0.1);
            checksums.push(snapshot.checkpoint.checksum());
        }
        (game.play(0), checksums)
    });
    assert_eq!(guessing, straight);
    straight.0
}
