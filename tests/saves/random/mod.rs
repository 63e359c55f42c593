//! Random scripts, and the games in which they play.

mod generate;
mod play;

use std::fmt;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub use generate::{Generator, pick};
pub use play::Witness;
use sinew::{Options, Phase};

use crate::game::{Game, Spark, World};

/// `SINEW_PROGRAMS=10000` tries more than the usual, and `SINEW_FIRST_PROGRAM` says where to begin.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    number("SINEW_FIRST_PROGRAM", usual.start)..number("SINEW_PROGRAMS", usual.end)
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Nothing,
    Fire(usize),
    Skip,
    Toggle(usize),
    TogglePause(usize),
    Scale(usize, f64),
    /// The rest are only for rollback.
    Spark(u32),
    ClearSparks,
    NewRoom,
    CancelRoom,
    CancelFibers(usize),
}

/// A line of a script.
#[derive(Clone, Debug)]
pub struct Line {
    /// It stays the same through a patch.
    pub id: u32,
    pub name: String,
    pub op: Op,
    pub is_patched: bool,
}

#[derive(Clone, Debug)]
pub enum Op {
    Act(Action),
    /// The same, with a result.
    Ask(Action),
    CatchUp,
    /// Says that the line of its name had this one.
    Renamed(String),
    Removed,
    Walk(u32),
    EachFrame(u32),
    MoveTo(Phase),
    /// Spawns one of the three kinds of fiber with no stack.
    Stackless(u32, f64),
    Frames(u32),
    Seconds(f64),
    Realtime(f64),
    Tween(f64),
    Until(usize),
    Event(usize),
    Receive,
    /// Starts a later script, and may then wait for it or cancel it.
    Start(u32, Option<bool>),
    Block(Block, Vec<Vec<Line>>),
}

/// A line with bodies of lines.
#[derive(Clone, Copy, Debug)]
pub enum Block {
    Race,
    All,
    RaceEach,
    AllEach,
    Timeout(f64),
    Section,
    /// A section with no result.
    Group,
    Repeat(u32),
    Loop(u32),
    Cleanup,
    /// Of the inner group.
    Pause,
    Inbox(usize),
    Machine,
    Select(usize),
    Interrupt(usize),
    RestartingInterrupt(usize),
    Skippable,
    SkipWhile(usize),
    Unskippable,
}

#[derive(Clone, Debug)]
pub enum Host {
    Tick(f64),
    Act(Action),
    Start { script: u32, group: usize, phase: Phase, carries_time: bool },
    CancelOldest,
}

#[derive(Clone)]
pub struct Program {
    pub scripts: Vec<Vec<Line>>,
    pub host: Vec<Host>,
}

impl Program {
    /// An optimised build lets a name come twice, so there half of the programs have few names.
    pub fn new(seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        generator.has_few_names = !cfg!(debug_assertions) && seed % 2 == 1;
        generator.program()
    }

    /// A game that knows its scripts.
    pub fn game(&self) -> Game {
        self.witnessed_game(&Arc::default())
    }

    pub fn witnessed_game(&self, witness: &Arc<Witness>) -> Game {
        let game = Game::new();
        self.register(&game, witness);
        game
    }

    pub fn teach(&self, game: Game) -> Game {
        self.register(&game, &Arc::default());
        game
    }

    pub fn register(&self, game: &Game, witness: &Arc<Witness>) {
        let scripts = Rc::new(self.scripts.clone());
        let witness = witness.clone();
        game.scheduler.register_script("script", move |s, (script, _): (usize, u32)| {
            play::script(s, &scripts[script], &witness);
        });
    }

    /// Has a plain fiber play one of its scripts.
    pub fn spawn_unsaved(&self, game: &Game, options: Options, script: u32) {
        let lines = self.scripts[script as usize].clone();
        game.scheduler.spawn_with(options, move |cx| {
            cx.run_unsaved(|s| play::script(s, &lines, &Witness::default()));
        });
    }
}

impl Program {
    /// Without as many lines and steps of the host as can go while it still fails.
    pub fn shrunk(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        let mut ids = Vec::new();
        for script in &mut self.scripts {
            each_body(script, &mut |lines| ids.extend(lines.iter().map(|line| line.id)));
        }
        for _ in 0..2 {
            for step in (0..self.host.len()).rev() {
                let mut smaller = self.clone();
                smaller.host.remove(step);
                self = if fails(&smaller) { smaller } else { self };
            }
            for &id in ids.iter().rev() {
                let mut smaller = self.clone();
                for script in &mut smaller.scripts {
                    each_body(script, &mut |lines| lines.retain(|line| line.id != id));
                }
                self = if fails(&smaller) { smaller } else { self };
            }
        }
        self
    }
}

pub fn each_body(lines: &mut Vec<Line>, visit: &mut dyn FnMut(&mut Vec<Line>)) {
    for line in lines.iter_mut() {
        if let Op::Block(_, bodies) = &mut line.op {
            bodies.iter_mut().for_each(|body| each_body(body, visit));
        }
    }
    visit(lines);
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn print(f: &mut fmt::Formatter<'_>, lines: &[Line], depth: usize) -> fmt::Result {
            for Line { id, name, op, is_patched } in lines {
                let mark = if *is_patched { "*" } else { "" };
                write!(f, "\n{:1$}#{id}{mark} {name:?} ", "", 2 * depth)?;
                let Op::Block(block, bodies) = op else {
                    write!(f, "{op:?}")?;
                    continue;
                };
                write!(f, "{block:?}")?;
                for body in bodies {
                    write!(f, "\n{:1$}-", "", 2 * depth + 1)?;
                    print(f, body, depth + 1)?;
                }
            }
            Ok(())
        }
        for (number, script) in self.scripts.iter().enumerate() {
            write!(f, "\nscript {number}")?;
            print(f, script, 1)?;
        }
        write!(f, "\n{:?}", self.host)
    }
}

impl Host {
    pub fn act_on(&self, game: &mut Game) {
        match *self {
            Self::Tick(dt) => game.tick(dt),
            Self::Act(action) => _ = action.apply(&mut game.world),
            Self::Start { script, group, phase, carries_time } => {
                let [outer, inner] = &game.world.groups;
                let group = [outer, inner, game.scheduler.root(), &game.world.room][group];
                let options = Options::from(group).phase(phase);
                let options = if carries_time { options.carry_time() } else { options };
                game.scheduler.start_script_with(options, "script", (script, 0)).unwrap();
            }
            Self::CancelOldest => {
                if let Some(&oldest) = game.scheduler.scripts_named("script").first() {
                    game.scheduler.script(oldest).unwrap().cancel();
                }
            }
        }
    }
}

impl Action {
    /// Gives a number that differs from moment to moment.
    fn apply(self, world: &mut World) -> u32 {
        let now = world.log.len() as u32;
        match self {
            Self::Nothing => {}
            Self::Fire(event) => world.events[event].fire(now),
            Self::Skip => world.skip.fire(()),
            Self::Toggle(flag) => world.flags[flag] ^= true,
            Self::TogglePause(group) => world.toggle_pause(group),
            Self::Scale(group, scale) => world.groups[group].set_time_scale(scale),
            Self::Spark(life) => world.sparks.add(Spark { id: now, life }),
            Self::ClearSparks => world.sparks.clear(),
            Self::NewRoom => {
                world.places.push(0);
                world.room = world.groups[0].child(format!("room {}", world.places.len()));
            }
            Self::CancelRoom if world.room == world.groups[0] => {}
            Self::CancelRoom => world.room.cancel(),
            Self::CancelFibers(group) => world.groups[group].cancel_fibers(),
        }
        now
    }
}
