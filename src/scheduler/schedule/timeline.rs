//! A succession of frames: its clocks, and a queue for each phase.
//!
//! The game's real frames are the first timeline. A layer above can make others.

use std::cell::{Cell, RefCell};

use super::queue::Queue;
use crate::scheduler::ids::ClocksId;
use crate::scheduler::phase::Phase;
use crate::time::{Clock, Clocks, FrameLength, NEVER, Timer, TimerId, Wheel};

/// One clock of one set of local clocks.
pub(super) type Hand = (ClocksId, Clock);

pub(crate) struct Timeline {
    /// No other has it.
    id: u64,
    clocks: Clocks,
    queues: [Queue; 4],
    /// For each local clock that runs, when its first timer may be due. So a
    /// group that sleeps costs a frame nothing.
    checks: [RefCell<Wheel<Hand>>; 5],
    /// How many timers are counting down.
    timers: Cell<usize>,
    /// How many fibers are on it. The real timeline keeps no count.
    population: Cell<usize>,
    /// Whether nothing outside it sees its frames go by.
    is_unseen: Cell<bool>,
}

impl Timeline {
    pub fn new(id: u64, clocks: Clocks) -> Self {
        Self {
            id,
            clocks,
            queues: Default::default(),
            checks: Clock::ALL.map(|clock| Wheel::new(clock.wheel_shift()).into()),
            timers: Cell::new(0),
            population: Cell::new(0),
            is_unseen: Cell::new(false),
        }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub fn clocks(&self) -> &Clocks {
        &self.clocks
    }

    #[inline(always)]
    pub fn queue(&self, phase: Phase) -> &Queue {
        &self.queues[phase as usize]
    }

    pub fn queues(&self) -> &[Queue] {
        &self.queues
    }

    /// Enough of the number of the frame to tell it from the next.
    #[inline(always)]
    pub fn stamp(&self, phase: Phase) -> u8 {
        self.clocks.now(phase.frame_clock()) as u8
    }

    pub fn timers(&self) -> usize {
        self.timers.get()
    }

    pub fn set_unseen(&self, is_unseen: bool) {
        self.is_unseen.set(is_unseen);
    }

    /// Whether a fiber on it has nobody to show its frames to.
    pub(super) fn has_no_audience(&self) -> bool {
        self.is_unseen.get() && self.population() == 1
    }

    pub fn population(&self) -> usize {
        self.population.get()
    }

    /// How many frames of this length can pass with no timer due. `None` if all can.
    pub fn idle_frames(&self, length: FrameLength) -> Option<u64> {
        let before_first = |clock: Clock| {
            let first = self.checks[clock as usize].borrow().earliest()?;
            Some(self.clocks.frames_before(clock, first, length))
        };
        Clock::ALL.into_iter().filter_map(before_first).min().filter(|&frames| frames != NEVER)
    }

    pub fn has_timer_on(&self, clock: Clock) -> bool {
        self.checks[clock as usize].borrow().len() > 0
    }

    /// It must have no checks.
    pub(super) fn rewind(&self, to: &Clocks) {
        self.clocks.copy_from(to);
        for clock in Clock::ALL {
            self.checks[clock as usize].borrow_mut().rewind(to.now(clock));
        }
    }

    #[inline]
    pub(super) fn count_timers(&self, change: isize) {
        self.timers.update(|count| count.wrapping_add_signed(change));
    }

    pub(super) fn count_fibers(&self, change: isize) {
        self.population.update(|count| count.wrapping_add_signed(change));
    }

    pub(super) fn add_check(&self, clock: Clock, deadline: u64, value: Hand) -> TimerId {
        self.checks[clock as usize].borrow_mut().insert(Timer { deadline, began: 0, value })
    }

    pub(super) fn remove_check(&self, clock: Clock, check: TimerId) {
        self.checks[clock as usize].borrow_mut().remove(check);
    }

    #[inline]
    pub(super) fn take_due_checks(&self, clock: Clock, due: &mut Vec<Timer<Hand>>) {
        self.checks[clock as usize].borrow_mut().expire(self.clocks.now(clock), due);
    }
}
