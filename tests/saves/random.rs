//! Random scripts, and the games in which they play.

use std::ops::ControlFlow::{Break, Continue};
use std::rc::Rc;

use fastrand::Rng;
use sinew::save::Script;
use sinew::{Either, Options, Phase};

use crate::game::{Game, World};

const PHASES: [Phase; 5] =
    [Phase::Fixed, Phase::Update, Phase::Update, Phase::Late, Phase::EndOfFrame];
/// Few, so that the same name comes up in many places.
const NAMES: [&str; 3] = ["a", "b", "c"];
const SCRIPTS: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Nothing,
    Fire(usize),
    Toggle(usize),
    TogglePause(usize),
    Scale(usize, f64),
}

#[derive(Clone, Debug)]
pub enum Op {
    Act(&'static str, Action),
    Walk(&'static str, u32),
    MoveTo(&'static str, Phase),
    Frames(u32),
    Seconds(f64),
    Realtime(f64),
    Tween(f64),
    Until(usize),
    Event(&'static str, usize),
    /// Starts a later script, and may wait for it.
    Start(u32, bool),
    Race(Vec<Op>, Vec<Op>),
    All(Vec<Op>, Vec<Op>),
    Timeout(f64, Vec<Op>),
    Section(&'static str, Vec<Op>),
    Repeat(&'static str, u32, Vec<Op>),
    Loop(u32, Vec<Op>),
    Cleanup(&'static str, Vec<Op>),
}

#[derive(Clone, Debug)]
pub enum Host {
    Tick(f64),
    Act(Action),
    Start { script: u32, group: usize, phase: Phase, carries_time: bool },
    CancelOldest,
}

#[derive(Debug)]
pub struct Program {
    scripts: Rc<[Vec<Op>]>,
    pub host: Vec<Host>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

fn action(rng: &mut Rng) -> Action {
    let which = pick(rng, &[0, 1]);
    match rng.u32(..12) {
        0..5 => Action::Fire(which),
        5..8 => Action::Toggle(which),
        8 => Action::TogglePause(1),
        9 => Action::Scale(which, pick(rng, &[0.0, 0.25, 0.5, 1.0, 1.0, 2.0])),
        _ => Action::Nothing,
    }
}

fn body(rng: &mut Rng, script: u32, depth: u32) -> Vec<Op> {
    let op = |rng: &mut Rng| {
        let (name, which) = (pick(rng, &NAMES), pick(rng, &[0, 1]));
        let length = pick(rng, &[0.0, 0.02, 0.05, 0.05, 0.125]);
        let inner = |rng: &mut Rng| body(rng, script, depth - 1);
        match rng.u32(..if depth == 0 { 16 } else { 25 }) {
            0..5 => Op::Act(name, action(rng)),
            5 => Op::Walk(name, rng.u32(..4)),
            6 => Op::MoveTo(name, pick(rng, &PHASES)),
            7 => Op::Frames(rng.u32(..4)),
            8 => Op::Loop(4, vec![Op::Frames(rng.u32(1..3))]),
            9 => Op::Seconds(length),
            10 => Op::Loop(3, vec![Op::Seconds(length)]),
            11 => Op::Realtime(length),
            12 => Op::Tween(length),
            13 => Op::Until(which),
            14 => Op::Event(name, which),
            15 if script + 1 < SCRIPTS => Op::Start(rng.u32(script + 1..SCRIPTS), rng.bool()),
            15 => Op::Frames(1),
            16..19 => Op::Race(inner(rng), inner(rng)),
            19 => Op::All(inner(rng), inner(rng)),
            20 => Op::Timeout(length, inner(rng)),
            21 => Op::Section(name, inner(rng)),
            22 => Op::Repeat(name, rng.u32(1..4), inner(rng)),
            23 => Op::Loop(rng.u32(2..4), inner(rng)),
            _ => Op::Cleanup(name, inner(rng)),
        }
    };
    (0..rng.u32(1..5)).map(|_| op(rng)).collect()
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let scripts = (0..SCRIPTS).map(|script| body(rng, script, 3)).collect();
        let host = |step| match if step < 4 { 0 } else { rng.u32(..40) } {
            0 | 1 => Host::Start {
                script: rng.u32(..SCRIPTS),
                group: pick(rng, &[0, 1, 2, 2]),
                phase: pick(rng, &PHASES),
                carries_time: rng.u32(..4) == 0,
            },
            2 => Host::CancelOldest,
            3..15 => Host::Act(action(rng)),
            // Each is whole nanoseconds at any of the scales.
            _ => Host::Tick(pick(rng, &[0.016_666_672, 0.016_666_672, 0.033_333_328, 0.1])),
        };
        Self { scripts, host: (0..60).map(host).collect() }
    }

    /// A game that knows its scripts.
    pub fn game(&self) -> Game {
        let (game, scripts) = (Game::new(), self.scripts.clone());
        game.scheduler.register_script("script", move |s, script: u32| {
            let me = s.act("number", new_place);
            let sum = run(s, me, &scripts[script as usize]);
            s.act("end", |world| world.say(format!("{me} ends with {sum}")));
        });
        game
    }
}

impl Host {
    pub fn act_on(&self, game: &mut Game) {
        match *self {
            Self::Tick(dt) => game.tick(dt),
            Self::Act(action) => _ = act(&mut game.world, action),
            Self::Start { script, group, phase, carries_time } => {
                let group = game.world.groups.get(group).unwrap_or(game.scheduler.root());
                let options = Options::from(group).phase(phase);
                let options = if carries_time { options.carry_time() } else { options };
                game.scheduler.start_script_with(options, "script", script).unwrap();
            }
            Self::CancelOldest => {
                if let Some(&oldest) = game.scheduler.scripts_named("script").first() {
                    game.scheduler.script(oldest).unwrap().cancel();
                }
            }
        }
    }
}

fn new_place(world: &mut World) -> usize {
    world.places.push(0);
    world.places.len() - 1
}

/// Gives a number that differs from moment to moment.
fn act(world: &mut World, action: Action) -> u32 {
    let now = world.log.len() as u32;
    match action {
        Action::Nothing => {}
        Action::Fire(event) => world.events[event].fire(now),
        Action::Toggle(flag) => world.flags[flag] ^= true,
        Action::TogglePause(group) => world.toggle_pause(group),
        Action::Scale(group, scale) => world.groups[group].set_time_scale(scale),
    }
    now
}

/// Gives a digest of every result, so that a wrong one shows.
fn run(s: &mut Script<World>, me: usize, ops: &[Op]) -> u32 {
    ops.iter().fold(0, |sum: u32, op| sum.wrapping_mul(31).wrapping_add(run_one(s, me, op)))
}

fn run_one(s: &mut Script<World>, me: usize, op: &Op) -> u32 {
    match *op {
        Op::Act(name, action) => {
            return s.act(name, |world| {
                world.say(format!("{me} {name} {action:?}"));
                act(world, action)
            });
        }
        Op::Walk(name, goal) => {
            let place = s.act(name, new_place);
            return s.step(name, |cx| {
                cx.each_frame(|world, _| {
                    world.say(format!("{me} walks"));
                    world.places[place] += 1;
                    (world.places[place] > goal).then_some(world.frame)
                })
            });
        }
        Op::MoveTo(name, phase) => s.step(name, |cx| cx.move_to(phase)),
        Op::Frames(count) => s.wait_frames(count),
        Op::Seconds(length) => s.wait_seconds(length),
        Op::Realtime(length) => s.wait_realtime(length),
        Op::Tween(length) => s.tween(length, |world, t| world.say(format!("{me} {t:.4}"))),
        Op::Until(flag) => s.wait_until(|world| world.flags[flag]),
        Op::Event(name, event) => return s.wait_for_event(name, |world| &world.events[event]),
        Op::Start(script, waits) => {
            let id = s.start_script("script", script);
            if waits {
                s.wait_for_script(id);
            }
        }
        Op::Race(ref left, ref right) => {
            return match s.race(|s| run(s, me, left), |s| run(s, me, right)) {
                Either::Left(sum) => sum,
                Either::Right(sum) => !sum,
            };
        }
        Op::All(ref left, ref right) => {
            let (left, right) = s.all(|s| run(s, me, left), |s| run(s, me, right));
            return left ^ right.rotate_left(7);
        }
        Op::Timeout(length, ref ops) => return s.timeout(length, |s| run(s, me, ops)).unwrap_or(7),
        Op::Section(name, ref ops) => return s.section(name, |s| run(s, me, ops)),
        Op::Repeat(name, laps, ref ops) => {
            return s.repeat(name, (1, 0), |s, (lap, sum): (u32, u32)| {
                let sum = sum.rotate_left(3) ^ run(s, me, ops);
                if lap == laps { Break(sum) } else { Continue((lap + 1, sum)) }
            });
        }
        Op::Loop(laps, ref ops) => {
            return (0..laps).fold(0, |sum, lap| sum ^ run(s, me, ops) << lap);
        }
        Op::Cleanup(name, ref ops) => {
            return s.with_cleanup(
                name,
                |world| world.say(format!("{me} ~{name}")),
                |s| run(s, me, ops),
            );
        }
    }
    0
}
