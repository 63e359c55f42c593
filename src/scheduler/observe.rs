//! Read-only views of the core, and the hooks that watch a turn.

use std::backtrace::Backtrace;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::core::{Core, FiberRef};
use super::group::Group;
use super::handle::Watch;
use super::phase::Phase;
use super::record::{Flags, Reason, State};
use crate::collections::{Index, Tree};
use crate::error::Error;
use crate::label::{Label, Name, Site};
use crate::time::Clock;

/// The stack that a capture needs, with the guard that lies below it.
const ROOM_FOR_BACKTRACE: usize = 48 * 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Totals {
    pub live: usize,
    pub resumed: u64,
    pub timers: usize,
    pub groups: usize,
    pub dropped_steps: u64,
}

pub(crate) struct GroupFacts {
    pub name: Name,
    pub parent: Option<Index>,
    pub paused: bool,
    pub scale: f64,
}

pub(crate) struct FiberFacts {
    pub index: Index,
    pub parent: Option<Index>,
    pub label: Label,
    pub home: Phase,
    pub reason: Reason,
    pub awaited: &'static str,
    pub site: Option<Site>,
    pub running: bool,
    pub marked: bool,
    pub paused: bool,
    /// What is left of its wait.
    pub remaining: Option<(Clock, u64)>,
    /// What is left of its innermost timeout.
    pub timeout: Option<(Clock, u64)>,
    pub stack_used: usize,
    pub stack_size: usize,
}

impl Core {
    pub(crate) fn totals(&self) -> Totals {
        Totals {
            live: self.live.get(),
            resumed: self.resumes.get() - self.resumes_before_frame.get(),
            timers: self.timers.len(),
            groups: self.groups.claimed() - 1,
            dropped_steps: self.clocks.dropped_steps.get(),
        }
    }

    /// Visits `top` and each group in it, parents first, with its fibers,
    /// oldest first.
    #[track_caller]
    pub(crate) fn survey(
        self: &Rc<Self>,
        top: &Group,
        mut visit: impl FnMut(Index, GroupFacts, &mut dyn Iterator<Item = Watch>),
    ) {
        top.expect_owner(&self.inbox.remote);
        let watch = |fiber: FiberRef<'_>| {
            fiber.hold();
            Watch::adopt(self.clone(), fiber.index)
        };
        let visit = |index| {
            let node = &self.groups[index];
            let facts = GroupFacts {
                name: node.name.borrow().clone(),
                parent: node.tree.parent(),
                paused: node.is_paused(),
                scale: node.own.get().scale,
            };
            visit(index, facts, &mut self.members(index).map(watch));
            true
        };
        Tree::walk(self.node_of(top), |index| &self.groups[index].tree, visit);
    }

    pub(crate) fn report_turns_over(&self, limit: Option<Duration>) {
        self.slow_turn.set(limit);
    }

    /// Whether this run's turns need `observe_turn`.
    pub(super) fn is_observed(&self) -> bool {
        #[cfg(feature = "tracing")]
        if tracing::level_filters::LevelFilter::current() >= tracing::Level::INFO {
            return true;
        }
        self.slow_turn.get().is_some()
    }
}

impl FiberRef<'_> {
    pub(crate) fn facts(self) -> FiberFacts {
        let record = self.record;
        let left = |is_timeout| {
            let alarm = *record.alarms.borrow().iter().rfind(|a| a.is_timeout == is_timeout)?;
            let left = alarm.at.saturating_sub(self.group_now(alarm.clock));
            (alarm.at != crate::time::NEVER).then_some((alarm.clock, left))
        };
        FiberFacts {
            index: self.index,
            parent: record.tree.parent(),
            label: self.label(),
            home: self.home(),
            reason: record.reason.get(),
            awaited: record.awaited.get(),
            site: record.site.get(),
            running: record.state.get() == State::Running,
            marked: record.flags.any(Flags::MARKED),
            paused: record.flags.any(Flags::PAUSED),
            remaining: left(false),
            timeout: left(true),
            stack_used: record.depth.get() as usize,
            stack_size: record.stack_size.get() as usize,
        }
    }

    /// Has a suspended fiber capture its own backtrace and suspend again. None
    /// of the user's code runs, so this needs no right to the world.
    pub(crate) fn backtrace(self) -> Option<Backtrace> {
        let record = self.record;
        let suspended = !matches!(record.state.get(), State::Running | State::Done);
        let room = record.bounds.get().len - record.depth.get() as usize;
        if !suspended || record.reason.get() == Reason::Start || room < ROOM_FOR_BACKTRACE {
            return None;
        }
        record.flags.set(Flags::PROBED, true);
        self.switch();
        record.flags.set(Flags::PROBED, false);
        self.core.probe.take()
    }

    #[inline(never)]
    pub(super) fn observe_turn(self) {
        let Some(limit) = self.core.slow_turn.get() else {
            return self.in_span(|| self.take_turn());
        };
        // The fiber may end in this turn.
        let (label, group, began) = (self.label(), self.own_group(), Instant::now());
        self.in_span(|| self.take_turn());
        let held = began.elapsed();
        if held > limit {
            let error = Error::Limit(format!(
                "it held the frame for {held:.1?}, over the {limit:?} given to \
                 `Scheduler::report_slow_fibers`; split the work with `Cx::spend`, or move it to \
                 `Cx::background`"
            ));
            self.core.reports.push(label, group, error, None);
        }
    }

    #[cfg(feature = "tracing")]
    pub(super) fn in_span(self, turn: impl FnOnce()) {
        // A subscriber is user code, and its panic must not cost the fiber its turn.
        let span = crate::error::catch(|| {
            let label = self.label();
            let name = crate::label::Escaped(label.name.as_deref().unwrap_or("unnamed"));
            tracing::info_span!("fiber", name = %name, spawned_at = %label.site).entered()
        });
        turn();
        crate::error::discard(span);
    }

    #[cfg(not(feature = "tracing"))]
    #[inline(always)]
    pub(super) fn in_span(self, turn: impl FnOnce()) {
        turn();
    }
}
