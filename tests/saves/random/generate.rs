//! Makes a program from a seed.

use fastrand::Rng;
use sinew::Phase;

use super::{Action, Block, Host, Line, Op, Program};

const PHASES: [Phase; 5] =
    [Phase::Fixed, Phase::Update, Phase::Update, Phase::Late, Phase::EndOfFrame];
const SCRIPTS: u32 = 4;

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

pub struct Generator {
    pub rng: Rng,
    /// Whether the same name comes up in many places.
    pub has_few_names: bool,
    /// Whether no two pauses are alike, so that a test can say which is which after a patch.
    pub has_distinct_pauses: bool,
    /// Whether it makes what only rollback can keep, in place of what only a save can.
    is_for_rollback: bool,
    lines: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            has_few_names: false,
            has_distinct_pauses: false,
            is_for_rollback: false,
            lines: 0,
        }
    }

    pub fn for_rollback(seed: u64) -> Self {
        Self { is_for_rollback: true, ..Self::new(seed) }
    }

    pub fn program(&mut self) -> Program {
        let scripts = (0..SCRIPTS).map(|script| self.body(script, 3)).collect();
        Program { scripts, host: (0..60).map(|step| self.host(step)).collect() }
    }

    pub fn line(&mut self, op: Op) -> Line {
        self.lines += 1;
        let id = self.lines;
        let name = format!("n{}", if self.has_few_names { self.rng.u32(..3) } else { id });
        Line { id, name, op, is_patched: false }
    }

    pub fn length(&mut self) -> f64 {
        let length = pick(&mut self.rng, &[0.0, 0.02, 0.05, 0.05, 0.125]);
        length + if self.has_distinct_pauses { self.rng.f64() / 100.0 } else { 0.0 }
    }

    pub fn host(&mut self, step: u32) -> Host {
        let rng = &mut self.rng;
        let groups: &[usize] = if self.is_for_rollback { &[0, 1, 2, 2, 3] } else { &[0, 1, 2, 2] };
        match if step < 4 { 0 } else { rng.u32(..40) } {
            0 | 1 => {
                let script = rng.u32(..SCRIPTS);
                // The first script may pause the inner group.
                let is_allowed = |&group: &usize| script > 0 || group != 1;
                let group = Some(pick(rng, groups)).filter(is_allowed).unwrap_or(0);
                Host::Start {
                    script,
                    group,
                    phase: pick(rng, &PHASES),
                    carries_time: rng.u32(..4) == 0,
                }
            }
            2 => Host::CancelOldest,
            3..15 => Host::Act(self.action()),
            // Each is whole nanoseconds at any of the scales.
            _ => Host::Tick(pick(rng, &[0.016_666_672, 0.016_666_672, 0.033_333_328, 0.1])),
        }
    }

    fn action(&mut self) -> Action {
        let rng = &mut self.rng;
        let which = pick(rng, &[0, 1]);
        match rng.u32(..14) {
            0..5 => Action::Fire(which),
            5..8 => Action::Toggle(which),
            8 => Action::TogglePause(1),
            9 => Action::Scale(which, pick(rng, &[0.0, 0.25, 0.5, 1.0, 1.0, 2.0])),
            10..12 => Action::Skip,
            _ if !self.is_for_rollback => Action::Nothing,
            _ => match rng.u32(..9) {
                0..4 => Action::Spark(rng.u32(1..6)),
                4 => Action::ClearSparks,
                5 | 6 => Action::NewRoom,
                7 => Action::CancelRoom,
                _ => Action::CancelFibers(which),
            },
        }
    }

    /// With rollback, a pause that a script begins must not be left for the host to end.
    fn scripted_action(&mut self) -> Action {
        match self.action() {
            Action::TogglePause(_) if self.is_for_rollback => Action::Spark(2),
            action => action,
        }
    }

    fn body(&mut self, script: u32, depth: u32) -> Vec<Line> {
        let mut lines = Vec::new();
        for _ in 0..self.rng.u32(1..5) {
            let is_block = depth > 0 && self.rng.u32(..5) < 2;
            let op = if is_block { self.block(script, depth) } else { self.leaf(script) };
            lines.push(self.line(op));
        }
        lines
    }

    fn leaf(&mut self, script: u32) -> Op {
        let which = pick(&mut self.rng, &[0, 1]);
        let length = self.length();
        match self.rng.u32(..20) {
            0..4 => Op::Act(self.scripted_action()),
            4..6 => Op::Ask(self.scripted_action()),
            6 | 8 if self.is_for_rollback => Op::Stackless(self.rng.u32(..3), length),
            6 => Op::Walk(self.rng.u32(..4)),
            7 => Op::EachFrame(self.rng.u32(..4)),
            8 => Op::MoveTo(pick(&mut self.rng, &PHASES)),
            9 if !self.has_distinct_pauses => Op::Frames(self.rng.u32(..4)),
            10 if !self.has_distinct_pauses => {
                let pause = [Op::Frames(1), Op::Frames(2), Op::Seconds(length)];
                let line = self.line(pause[which + self.lines as usize % 2].clone());
                Op::Block(Block::Loop(7), vec![vec![line]])
            }
            9..12 => Op::Seconds(length),
            12 => Op::Realtime(length),
            13 => Op::Tween(length),
            14 | 15 => Op::Until(which),
            16 => Op::Event(which),
            17 if script + 1 < SCRIPTS => {
                let then = pick(&mut self.rng, &[None, Some(false), Some(true)]);
                Op::Start(self.rng.u32(script + 1..SCRIPTS), then)
            }
            18 => Op::CatchUp,
            _ => Op::Receive,
        }
    }

    fn block(&mut self, script: u32, depth: u32) -> Op {
        let which = pick(&mut self.rng, &[0, 1]);
        let (block, bodies) = match self.rng.u32(..22) {
            0..3 => (Block::Race, 2),
            3 => (Block::All, 2),
            4 => (Block::RaceEach, 3),
            5 => (Block::AllEach, self.rng.u32(..4)),
            6 => (Block::Timeout(self.length()), 1),
            7 => (Block::Section, 1),
            8 => (Block::Group, 1),
            9 => (Block::Repeat(self.rng.u32(1..4)), 1),
            10 if !self.has_distinct_pauses => (Block::Loop(self.rng.u32(2..4)), 1),
            10 | 11 => (Block::Cleanup, 1),
            12 => (Block::Inbox(which), 1),
            13 => (Block::Machine, 2),
            14 => (Block::Select(which), 2),
            15 => (Block::Interrupt(which), 2),
            16 => (Block::RestartingInterrupt(which), 2),
            17 | 18 => (Block::Skippable, 1),
            19 => (Block::SkipWhile(which), 1),
            20 if script == 0 => (Block::Pause, 1),
            _ => (Block::Unskippable, 1),
        };
        Op::Block(block, (0..bodies).map(|_| self.body(script, depth - 1)).collect())
    }
}
