//! Groups, their clocks, and the start of a frame.

use std::iter::successors;

use super::state::{Awaited, State};
use crate::coverage::Case;
use crate::program::{Clock, GROUPS};
use crate::trace::FiberId;

/// Positions in [`Group::now`].
pub const FRAMES: usize = 0;
pub const GAME: usize = 1;
pub const REAL: usize = 2;

pub struct Group {
    pub is_cancelled: bool,
    scale: f64,
    now: [f64; 3],
    /// How far each clock moved when this frame began.
    step: [f64; 3],
}

impl Default for Group {
    fn default() -> Self {
        Self { is_cancelled: false, scale: 1.0, now: [0.0; 3], step: [0.0; 3] }
    }
}

impl Group {
    pub fn had_frame(&self) -> bool {
        self.step[FRAMES] > 0.0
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
pub fn span(clock: Clock, length: u32) -> (usize, u32) {
    match (clock, length) {
        (_, 0) => (FRAMES, 1),
        (Clock::Game, _) => (GAME, length),
        (Clock::Real, _) => (REAL, length),
    }
}

/// A group, then each around it.
fn lineage(group: usize) -> impl Iterator<Item = usize> {
    successors(Some(group), |&group| GROUPS[group])
}

/// Groups.
impl State {
    pub fn is_paused(&self, group: usize) -> bool {
        lineage(group).any(|group| self.pauses.contains(&group))
    }

    pub fn is_cancelled(&self, group: usize) -> bool {
        lineage(group).any(|group| self.groups[group].is_cancelled)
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
        let groups = (0..GROUPS.len()).rev().filter(|&group| lineage(group).any(|g| g == top));
        groups.flat_map(|g| self.alive().filter(move |&id| self.fibers[id].group == g)).collect()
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
        self.waits.iter().any(|&(waiter, awaited)| {
            matches!(awaited, Awaited::Deadline(Deadline { clock: FRAMES, at, .. })
                if waiter == id && at == self.now(id, FRAMES) + 1.0)
        })
    }

    /// Moves the clocks, and queues frame waits, then timers on game time, then
    /// timers on real time, then the fibers that were woken between frames.
    pub fn begin_frame(&mut self, dt: f64) {
        self.trace.begin_frame();
        for index in 0..GROUPS.len() {
            let scale: f64 = lineage(index).map(|group| self.groups[group].scale).product();
            let step = if self.is_paused(index) { [0.0; 3] } else { [1.0, dt * scale, dt] };
            let group = &mut self.groups[index];
            group.step = step;
            group.now = [FRAMES, GAME, REAL].map(|clock| group.now[clock] + step[clock]);
        }

        let woken = self.ready.len();
        // Longer frame waits began earlier. By choice, a timeout of no length counts
        // as one of them, unless its fiber has a place among the one-frame waits.
        let mut counted = self.due(FRAMES);
        counted.retain(|id| !self.next_frame.contains(id));
        counted.into_iter().for_each(|id| self.wake(id));
        self.ready.extend(self.next_frame.drain(..));
        [self.due(GAME), self.due(REAL)].concat().into_iter().for_each(|id| self.wake(id));
        self.ready.rotate_left(woken);
    }

    /// The fibers with a deadline on `clock` that this frame has passed: by how far
    /// into the frame it lay, then by when it was set.
    fn due(&mut self, clock: usize) -> Vec<FiberId> {
        let mut due = Vec::new();
        for (id, timer) in self.timers().into_iter().filter(|(_, timer)| timer.clock == clock) {
            let group = &self.groups[self.fibers[id].group];
            let (now, step) = (group.now[clock], group.step[clock]);
            if now - step < timer.at && timer.at <= now {
                // A wait for time is over a millionth of its length early.
                let early = if clock == FRAMES { 0.0 } else { timer.length / step };
                due.push(((timer.at - now) / step, -early, timer.began, id));
            }
        }
        due.sort_by(|a, b| a.partial_cmp(b).unwrap());
        if clock != FRAMES {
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
