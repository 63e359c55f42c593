//! A world with its scheduler. These three methods are all that rollback netcode asks of a game.

use sinew::Scheduler;
use sinew::save::Checkpoint;

use crate::bots::Bots;
use crate::game::{Cue, Game};
use crate::moves::Input;
use crate::scripts;

/// How many frames a player may have to guess.
pub const WINDOW: usize = 8;

/// One player's copy of the match.
pub struct Duel {
    game: Game,
    scheduler: Scheduler<Game>,
}

/// A moment to go back to.
#[derive(Clone)]
pub struct Snapshot {
    game: Game,
    checkpoint: Checkpoint,
}

/// The first moment at which the match was over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ending {
    /// How many frames had been played.
    pub frame: u64,
    /// Of the world and the scheduler together.
    pub checksum: u128,
}

impl Default for Duel {
    fn default() -> Self {
        let scheduler = Scheduler::with_rollback(WINDOW);
        scheduler.on_error(|failure| panic!("{failure}"));
        scripts::register(&scheduler);
        scheduler.start_script("referee", ()).expect("it is registered");
        Self { game: Game::new(&scheduler), scheduler }
    }
}

impl Duel {
    pub(crate) fn advance(&mut self, inputs: [Input; 2]) -> &[Cue] {
        self.game.begin_frame(inputs);
        self.scheduler.tick(&mut self.game, 1.0 / 60.0);
        &self.game.state.cues
    }

    pub(crate) fn save(&self) -> Snapshot {
        let checkpoint = self.scheduler.checkpoint().expect("every result can be saved");
        Snapshot { game: self.game.clone(), checkpoint }
    }

    pub(crate) fn load(&mut self, snapshot: Snapshot) {
        self.game = snapshot.game;
        let restored = self.scheduler.restore(&mut self.game, &snapshot.checkpoint);
        restored.expect("ggrs stays within the window");
    }

    pub(crate) fn frame(&self) -> u64 {
        self.scheduler.frame()
    }

    /// Plays the whole match on one machine, with no guesses.
    pub fn play_offline(mut self, bots: Bots) -> (Ending, Vec<Cue>) {
        let mut cues = Vec::new();
        while !self.game.state.is_over {
            let frame = self.frame();
            cues.extend(self.advance([0, 1].map(|player| bots.input(player, frame))));
        }
        (Ending { frame: self.frame(), checksum: self.save().checksum() }, cues)
    }
}

impl Snapshot {
    pub fn checksum(&self) -> u128 {
        let world = postcard::to_allocvec(&self.game.state).expect("it is plain data");
        u128::from(crc32fast::hash(&world)) << 64 | u128::from(self.checkpoint.checksum())
    }

    pub fn is_over(&self) -> bool {
        self.game.state.is_over
    }
}
