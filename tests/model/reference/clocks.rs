//! Groups, their clocks, and the start of a frame.

use std::iter::successors;

use super::state::{Awaited, State};
use crate::coverage::Case;
use crate::program::{Clock, PHASES, Phase, STEP};
use crate::trace::FiberId;

/// Positions in [`Group::now`].
pub const FRAMES: usize = 0;
pub const GAME: usize = 1;
pub const REAL: usize = 2;
pub const STEPS: usize = 3;
pub const FIXED: usize = 4;

pub fn frame_clock(home: Phase) -> usize {
    if home == Phase::Fixed { STEPS } else { FRAMES }
}

pub fn time_clock(home: Phase) -> usize {
    if home == Phase::Fixed { FIXED } else { GAME }
}

#[derive(Default)]
pub struct Group {
    parent: Option<usize>,
    pub is_cancelled: bool,
    /// Whether it freezes the body of an `interruptible`.
    is_hidden: bool,
    /// The firings that are not yet handled. Each is a pause in which time passes.
    pub interrupts: usize,
    /// Whether a handler is running, which stops time too.
    pub is_handling: bool,
    scale: f64,
    now: [f64; 5],
    /// How far each clock moved last.
    step: [f64; 5],
}

impl Group {
    pub fn new(parent: Option<usize>) -> Self {
        Self { parent, scale: 1.0, ..Self::default() }
    }

    pub fn has_moved(&self, clock: usize) -> bool {
        self.step[clock] > 0.0
    }
}

/// A reading of one of its fiber's clocks.
#[derive(Clone, Copy, PartialEq)]
pub struct Deadline {
    pub clock: usize,
    pub at: f64,
    length: f64,
    began: usize,
}

/// The clock and the length of a wait for time. No time at all is one frame.
pub fn span(home: Phase, clock: Clock, length: u32) -> (usize, u32) {
    match (clock, length) {
        (_, 0) => (frame_clock(home), 1),
        (Clock::Game, _) => (time_clock(home), length),
        (Clock::Real, _) => (REAL, length),
    }
}

/// Groups.
impl State {
    /// A group, then each around it.
    fn lineage(&self, group: usize) -> impl Iterator<Item = usize> {
        successors(Some(group), |&group| self.groups[group].parent)
    }

    pub fn add_group(&mut self, parent: usize, is_hidden: bool) -> usize {
        let now = self.groups[parent].now;
        self.groups.push(Group { is_hidden, now, ..Group::new(Some(parent)) });
        self.groups.len() - 1
    }

    pub fn visible_group(&self, id: FiberId) -> usize {
        self.lineage(self.fibers[id].group).find(|&group| !self.groups[group].is_hidden).unwrap()
    }

    pub fn is_paused(&self, group: usize) -> bool {
        let is_paused = |group| self.pauses.contains(&group) || self.groups[group].interrupts > 0;
        self.lineage(group).any(is_paused)
    }

    pub fn is_cancelled(&self, group: usize) -> bool {
        self.lineage(group).any(|group| self.groups[group].is_cancelled)
    }

    pub fn set_scale(&mut self, group: usize, scale: f64) {
        let members = self.members(group);
        let affected = |(id, timer): &(_, Deadline)| timer.clock == GAME && members.contains(id);
        self.reach_if(self.timers().iter().any(affected), Case::ScaledMidWait);
        self.groups[group].scale = scale;
    }

    /// The fibers in a group and below it: inner groups first. By choice, the
    /// younger of two sibling groups is first, and the older of two fibers.
    pub fn members(&self, top: usize) -> Vec<FiberId> {
        let inner = (0..self.groups.len()).rev().filter(|&it| self.groups[it].parent == Some(top));
        let own = self.alive().filter(|&id| self.fibers[id].group == top);
        inner.flat_map(|group| self.members(group)).chain(own).collect()
    }
}

/// Time.
impl State {
    pub fn now(&self, id: FiberId, clock: usize) -> f64 {
        self.groups[self.fibers[id].group].now[clock]
    }

    pub fn deadline(&mut self, id: FiberId, (clock, length): (usize, u32)) -> Awaited {
        self.deadlines += 1;
        let (length, began) = (length.into(), self.deadlines);
        Awaited::Deadline(Deadline { clock, at: self.now(id, clock) + length, length, began })
    }

    pub fn has_one_frame_left(&self, id: FiberId) -> bool {
        let frames = frame_clock(self.fibers[id].home);
        self.waits.iter().any(|&(waiter, awaited)| {
            matches!(awaited, Awaited::Deadline(Deadline { clock, at, .. })
                if (waiter, clock) == (id, frames) && at == self.now(id, frames) + 1.0)
        })
    }

    /// Gives the number of fixed steps that are due.
    pub fn begin_frame(&mut self, dt: f64) -> u32 {
        self.trace.begin_frame();
        self.advance(FRAMES, 1.0, |_| false);
        self.advance(GAME, dt, |_| true);
        self.advance(REAL, dt, |_| false);
        self.gather(&PHASES[1..], &[GAME, REAL]);

        self.stepless += dt;
        self.is_frozen = dt > 0.0 && self.groups[0].scale == 0.0;
        self.unstepped += dt * self.groups[0].scale;
        let steps = (self.unstepped / f64::from(STEP)) as u32;
        self.unstepped -= f64::from(steps * STEP);
        steps
    }

    pub fn have_steps_stopped(&self) -> bool {
        self.is_frozen || self.stepless > f64::from(16 * STEP)
    }

    pub fn begin_step(&mut self) {
        self.stepless = 0.0;
        let in_fixed = self.ready.iter_mut().filter(|listed| listed.phase == Phase::Fixed);
        in_fixed.for_each(|listed| listed.rang = None);
        self.advance(STEPS, 1.0, |_| false);
        // The root's scale has set how often steps come.
        self.advance(FIXED, STEP.into(), |group| group != 0);
        self.gather(&[Phase::Fixed], &[FIXED]);
    }

    fn advance(&mut self, clock: usize, amount: f64, scales: fn(usize) -> bool) {
        for index in 0..self.groups.len() {
            let scaling = self.lineage(index).filter(|&group| scales(group));
            let scale: f64 = scaling.map(|group| self.groups[group].scale).product();
            let stops = |it| self.pauses.contains(&it) || self.groups[it].is_handling;
            let step = if self.lineage(index).any(stops) { 0.0 } else { amount * scale };
            self.groups[index].step[clock] = step;
            self.groups[index].now[clock] += step;
        }
    }

    /// The fibers with a deadline on `clock` that this frame has passed: by how far
    /// into the frame it lay, then by when it was set.
    pub fn due(&mut self, clock: usize) -> Vec<FiberId> {
        let (mut due, counts) = (Vec::new(), matches!(clock, FRAMES | STEPS));
        for (id, timer) in self.timers().into_iter().filter(|(_, timer)| timer.clock == clock) {
            let group = &self.groups[self.fibers[id].group];
            let (now, step) = (group.now[clock], group.step[clock]);
            if now - step < timer.at && timer.at <= now {
                // A wait for time is over a millionth of its length early.
                let early = if counts { 0.0 } else { timer.length / step };
                due.push(((timer.at - now) / step, -early, timer.began, id));
            }
        }
        due.sort_by(|a, b| a.partial_cmp(b).unwrap());
        self.reach_if(clock == FIXED && !due.is_empty(), Case::TimerInFixed);
        if !counts {
            self.reach_if(due.windows(2).any(|two| two[0].0 == two[1].0), Case::TimersTied);
            self.reach_if(due.windows(2).any(|two| two[0].2 > two[1].2), Case::LaterTimerWentFirst);
        }
        due.into_iter().map(|(.., id)| id).collect()
    }

    /// The deadlines of waits and of timeouts.
    fn timers(&self) -> Vec<(FiberId, Deadline)> {
        let scopes = self.scopes.iter().map(|scope| (scope.fiber, scope.until));
        let timer = |(id, awaited)| match awaited {
            Awaited::Deadline(deadline) => Some((id, deadline)),
            _ => None,
        };
        self.waits.iter().copied().chain(scopes).filter_map(timer).collect()
    }
}
