//! Random scripts, with random wrong guesses.

use std::collections::VecDeque;

use sinew::save::Checkpoint;

use super::{Snapshot, WINDOW};
use crate::game::Game;
use crate::random::{Generator, Host, Program, seeds};

fn program(seed: u64) -> Program {
    Generator::for_rollback(seed).program()
}

/// The log, and a checkpoint from before each step of the host.
fn straight(program: &Program) -> (Vec<String>, Vec<Checkpoint>) {
    let mut game = program.teach(Game::with_rollback());
    let mut checkpoints = Vec::new();
    for step in &program.host {
        checkpoints.push(game.scheduler.checkpoint().unwrap());
        step.act_on(&mut game);
    }
    checkpoints.push(game.scheduler.checkpoint().unwrap());
    (std::mem::take(&mut game.world.log), checkpoints)
}

struct Guesser<'a> {
    game: Game,
    generator: Generator,
    expected: &'a [Checkpoint],
    /// Each with how many true steps had been taken.
    snapshots: VecDeque<(usize, Snapshot)>,
    /// Whether the world that is put back has emitters of its own, as one from serde has.
    makes_new_emitters: bool,
    /// Whether it reloads its scripts now and then, in true steps and in wrong ones. A scene that is
    /// being skipped then has other numbers on its clocks, so only the effects are compared.
    reloads: bool,
}

impl Guesser<'_> {
    fn keep_snapshot(&mut self, position: usize) -> Result<(), String> {
        let mut snapshot = self.game.snapshot();
        let difference = snapshot.checkpoint.difference(&self.expected[position]);
        if let Some(difference) = difference.filter(|_| !self.reloads) {
            return Err(format!("before step {position}, the checkpoints differ in\n{difference}"));
        }
        if self.makes_new_emitters {
            snapshot.world.events = Default::default();
            snapshot.world.skip = Default::default();
        }
        self.snapshots.push_back((position, snapshot));
        if self.snapshots.len() > 4 {
            self.snapshots.pop_front();
        }
        Ok(())
    }

    fn take(&mut self, step: &Host) {
        if self.reloads && self.generator.rng.u32(..8) == 0 {
            self.game.reload().unwrap();
        }
        step.act_on(&mut self.game);
    }

    /// Takes some wrong steps, goes back, and gives the position of the next true one.
    fn guess(&mut self) -> Option<usize> {
        for _ in 0..self.generator.rng.u32(..7) {
            let step = self.generator.host(9);
            self.take(&step);
            if self.generator.rng.u32(..3) == 0 {
                self.game.scheduler.checkpoint().unwrap();
            }
        }
        let rng = &mut self.generator.rng;
        self.snapshots.truncate(rng.u32(1..=self.snapshots.len() as u32) as usize);
        let (position, snapshot) = self.snapshots.back()?;
        self.game.put_world_back(snapshot);
        if self.makes_new_emitters {
            self.game.world.events = Default::default();
            self.game.world.skip = Default::default();
        }
        let takes_pauses_first = rng.bool();
        if takes_pauses_first {
            self.game.put_pauses_back(snapshot);
        }
        self.game.restore(snapshot);
        self.game.put_pauses_back(snapshot);
        Some(*position)
    }
}

/// How the program plays differently with wrong guesses, if it does.
fn difference(program: &Program, seed: u64) -> Option<String> {
    let (log, expected) = straight(program);
    let mut guesser = Guesser {
        game: program.teach(Game::on(sinew::Scheduler::with_rollback(4 * WINDOW))),
        generator: Generator::for_rollback(!seed),
        expected: &expected,
        snapshots: VecDeque::new(),
        makes_new_emitters: seed.is_multiple_of(3),
        reloads: seed % 4 == 1,
    };
    let mut position = 0;
    let mut guesses_left = 25;
    while position < program.host.len() {
        let is_overdue = guesser.snapshots.back().is_none_or(|it| position > it.0 + 2);
        if (is_overdue || guesser.generator.rng.u32(..4) > 0)
            && let Err(difference) = guesser.keep_snapshot(position)
        {
            return Some(difference);
        }
        if guesses_left > 0 && guesser.generator.rng.u32(..5) == 0 {
            guesses_left -= 1;
            position = guesser.guess()?;
        } else {
            guesser.take(&program.host[position]);
            position += 1;
        }
    }
    let own = &guesser.game.world.log;
    let same = log.iter().zip(own).take_while(|(left, right)| left == right).count();
    let around = |log: &[String]| log[same.saturating_sub(3)..log.len().min(same + 4)].to_vec();
    let logs = (*own != log).then(|| format!("{:?}\nand not\n{:?}", around(own), around(&log)));
    logs.or_else(|| guesser.keep_snapshot(position).err())
}

fn compare(seeds: std::ops::Range<u64>) {
    let mut lines = 0;
    for seed in seeds.clone() {
        let program = program(seed);
        if difference(&program, seed).is_some() {
            let small = program.shrunk(|program| difference(program, seed).is_some());
            panic!("seed {seed}, {}{small}", difference(&small, seed).unwrap());
        }
        let mut plain = program.game();
        program.host.iter().for_each(|step: &Host| step.act_on(&mut plain));
        assert_eq!(straight(&program).0, plain.world.log, "seed {seed}, with no rollback{program}");
        lines += plain.world.log.len();
    }
    assert!(lines > 10 * seeds.count(), "the programs did too little: {lines} lines");
}

#[test]
fn wrong_guesses_leave_no_trace() {
    compare(0..3);
}

#[test]
fn heavy_wrong_guesses_leave_no_trace() {
    compare(seeds(3..60));
}

/// The number is what x86-64 gives, and the web's suite runs this too. It changes whenever the
/// programs or the fingerprints do.
#[test]
fn checksums_are_the_same_on_every_platform() {
    let checksums = (0..5).flat_map(|seed| straight(&program(seed)).1);
    let all = checksums.fold(0_u64, |all, it| all.rotate_left(7) ^ it.checksum());
    assert_eq!(all, 0x4474_423a_cb26_b7ec, "{all:#x}");
}
