//! One fiber in a snapshot.

use std::backtrace::Backtrace;
use std::fmt;
use std::panic::Location;
use std::time::Duration;

use super::stuck::Stuck;
use crate::scheduler::{FiberFacts, Group, Watch, backtrace};

/// One fiber, as it was when its [`Snapshot`](crate::Snapshot) was taken.
pub struct FiberInfo {
    pub(super) facts: FiberFacts,
    pub(super) stuck: Option<Stuck>,
    group: Group,
    watch: Watch,
}

impl FiberInfo {
    pub(super) fn new(watch: Watch) -> Self {
        let facts = FiberFacts::of(watch.fiber());
        Self { facts, stuck: None, group: watch.fiber().visible_group(), watch }
    }

    /// Its name, if it has one. An arm starts with its caller's.
    pub fn name(&self) -> Option<&str> {
        self.facts.label.name.as_deref()
    }

    /// The group that it is in.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The line that spawned it.
    pub fn spawn_site(&self) -> &'static Location<'static> {
        self.facts.label.site
    }

    /// What it waits for, in words for people; `None` if it is running.
    pub fn waits_for(&self) -> Option<&'static str> {
        self.facts.awaited
    }

    /// The line at which it waits; `None` if it is running or has not started.
    pub fn wait_site(&self) -> Option<&'static Location<'static>> {
        self.facts.site
    }

    /// How long ago its wait began, in the scheduler's real time and to the millisecond. A loop
    /// that waits for the next frame at one line counts as one wait.
    pub fn time_waited(&self) -> Duration {
        Duration::from_nanos(self.facts.age)
    }

    /// Whether only a cancel could end its wait.
    ///
    /// That is so if it waits for an emitter or a latch of which there are no clones but those that
    /// are waited on, if fibers wait for each other's end, or if it waits for fibers or arms that are
    /// stuck. A clone that is lent to a scoped thread counts as not lent.
    ///
    /// Where Sinew cannot be sure, the answer is no: for a wait on a permit, a condition or several
    /// things; for a borrow of a clone that is not one of the fiber's own locals (on the web, for any
    /// borrow); and where fibers outside the snapshot are involved.
    pub fn is_stuck(&self) -> bool {
        self.stuck.is_some()
    }

    /// What is left of a tween or a wait for seconds, on the fiber's own clock,
    /// less the millionth by which it may end early. `None` if it never ends.
    pub fn time_remaining(&self) -> Option<Duration> {
        let (clock, left) = self.facts.remaining?;
        (!clock.counts()).then(|| Duration::from_nanos(left))
    }

    /// Whether its group is paused, or an interrupt has frozen it.
    pub fn is_paused(&self) -> bool {
        self.facts.paused
    }

    /// Bytes of stack in use at its last wait. Its deepest point may be deeper.
    pub fn stack_used(&self) -> usize {
        self.facts.stack_used
    }

    /// Bytes of stack that it has: zero if it has [none](crate::SchedulerRef::spawn_each_frame).
    pub fn stack_size(&self) -> usize {
        self.facts.stack_size
    }

    /// The native backtrace of the fiber where it is waiting now. The fiber is
    /// not disturbed. Its own frames come first, then those of this call.
    ///
    /// `None` if it is running, has not started, has ended, or has under 32 KiB
    /// of stack left. On the web the limit is 8 KiB, and every backtrace is
    /// [unsupported](std::backtrace::BacktraceStatus::Unsupported).
    pub fn backtrace(&self) -> Option<Backtrace> {
        backtrace(self.watch.fiber())
    }
}

impl fmt::Debug for FiberInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("FiberInfo").field("name", &self.name()))
            .field("spawn_site", &self.spawn_site())
            .field("waits_for", &self.waits_for())
            .finish_non_exhaustive()
    }
}
