//! The language of test programs.

use std::rc::Rc;
use std::time::Duration;

/// The parent of each group. Group 0 is the root.
pub const GROUPS: [Option<usize>; 4] = [None, Some(0), Some(1), Some(0)];
pub const EMITTERS: usize = 2;
pub const FLAGS: usize = 2;
/// The length of a fixed step.
pub const STEP: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Fixed,
    Update,
    Late,
    EndOfFrame,
}

pub const PHASES: [Phase; 4] = [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame];

/// Where a new fiber goes. What is left out comes from its maker.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub group: Option<usize>,
    pub phase: Option<Phase>,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// What a length of 1 stands for. It must not change the trace.
    pub unit: Duration,
    pub host: Vec<Host>,
    /// Whether the scheduler is shut down before it is dropped.
    pub shuts_down: bool,
}

/// What the game loop does.
#[derive(Clone, Debug)]
pub enum Host {
    Tick(u32),
    Spawn(Place, Body),
    Act(Action),
    Shutdown,
}

pub type Body = Rc<[Op]>;

/// What a fiber does.
#[derive(Clone, Debug)]
pub enum Op {
    Act(Action),
    Spawn(Place, Body),
    Branch(Place, Body),
    Wait(Wait),
    First(Wait, Wait),
    Until(usize),
    Tween(u32),
    WaitPhase(Phase),
    MoveTo(Phase),
    /// Each firing of the emitter freezes the body while the handler runs. The
    /// handler lets it go on so many times, and then abandons it.
    Interruptible {
        emitter: usize,
        body: Body,
        handler: Body,
        resumes: u32,
    },
    /// A state for each body. The body's end, or a firing, leads to the next.
    Machine(usize, Vec<Body>),
    /// The first body while the flag is set, and otherwise the second.
    Selector(usize, [Body; 2]),
    Repeat(u32, Body),
    Race(Vec<Body>),
    All(Vec<Body>),
    Timeout(Clock, u32, Body),
    CancelOn(usize, Body),
    Skippable(Body),
    Unskippable(Body),
    CancelNow(usize),
    Defer(Cleanup, Body),
    Catch(Body),
    Panic,
    Exit,
}

impl Op {
    pub fn bodies(&mut self) -> Vec<&mut Body> {
        match self {
            Self::Spawn(_, body)
            | Self::Branch(_, body)
            | Self::Repeat(_, body)
            | Self::Timeout(.., body)
            | Self::CancelOn(_, body)
            | Self::Skippable(body)
            | Self::Unskippable(body)
            | Self::Defer(_, body)
            | Self::Catch(body) => vec![body],
            Self::Interruptible { body, handler, .. } => vec![body, handler],
            Self::Machine(_, bodies) | Self::Race(bodies) | Self::All(bodies) => {
                bodies.iter_mut().collect()
            }
            Self::Selector(_, bodies) => bodies.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

/// What takes no `Cx`, so that the host and cleanup can do it too.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Fire(usize),
    /// Fires on another thread, and waits for that to end.
    FireElsewhere(usize),
    Toggle(usize),
    /// Finishes the oldest task: with a value, or by dropping its completer.
    Complete(bool),
    Cancel(Target),
    CancelGroup(usize),
    Pause(usize),
    /// Drops the oldest pause.
    Release,
    Scale(usize, f64),
    /// Skips every region that is open. The reference watches on.
    Skip,
}

#[derive(Clone, Copy, Debug)]
pub enum Cleanup {
    Act(Action),
    Panic,
}

#[derive(Clone, Copy, Debug)]
pub enum Wait {
    Frames(u32),
    Time(Clock, u32),
    Firing(usize),
    /// A new task.
    Task,
    End(Target),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    Game,
    Real,
}

/// One of the fibers spawned or branched so far, counted back from the newest.
#[derive(Clone, Copy, Debug)]
pub struct Target(pub usize);

impl Target {
    pub fn among<T>(self, fibers: &[T]) -> Option<&T> {
        fibers.iter().rev().cycle().nth(self.0)
    }
}
