//! A scheduler's totals.

use std::fmt;

use crate::scheduler::{Kernel, SchedulerRef, Totals};

/// A scheduler's totals, cheap enough to read every frame. It prints on one line.
#[derive(Clone, Copy, Debug)]
pub struct Stats {
    totals: Totals,
    pooled_stacks: usize,
}

impl Stats {
    fn of(kernel: &Kernel) -> Self {
        Self { totals: Totals::of(kernel), pooled_stacks: crate::stack::pooled() }
    }

    /// Fibers that are alive.
    pub fn live(&self) -> usize {
        self.totals.live
    }

    /// Switches to a fiber's stack since this frame began. A call to the closure
    /// of a tween, an `each_frame` or a condition is not one.
    pub fn resumed(&self) -> u64 {
        self.totals.resumed
    }

    /// Timers and timeouts that are counting down.
    pub fn timers(&self) -> usize {
        self.totals.timers
    }

    /// Groups in use, apart from the root.
    pub fn groups(&self) -> usize {
        self.totals.groups
    }

    /// Idle stacks in this thread's pool.
    pub fn pooled_stacks(&self) -> usize {
        self.pooled_stacks
    }

    /// Fixed steps dropped so far because a frame was due too many.
    pub fn dropped_steps(&self) -> u64 {
        self.totals.dropped_steps
    }
}

/// For Sinew's own tests, which check that nothing is left.
#[doc(hidden)]
impl Stats {
    pub fn queue_entries(&self) -> usize {
        self.totals.queued
    }

    pub fn local_clocks(&self) -> usize {
        self.totals.clocks
    }

    pub fn senders(&self) -> usize {
        self.totals.senders
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Totals { live, resumed, timers, groups, dropped_steps, .. } = self.totals;
        write!(
            f,
            "{live} live, {resumed} resumed, {timers} timers, {groups} groups, {} pooled stacks, \
             {dropped_steps} dropped steps",
            self.pooled_stacks
        )
    }
}

impl<W> SchedulerRef<W> {
    /// The scheduler's totals.
    pub fn stats(&self) -> Stats {
        Stats::of(self.runtime().kernel())
    }
}
