//! Read-only views of the core, and the hooks that watch a turn.

use std::backtrace::Backtrace;
use std::rc::Rc;
use std::time::Duration;

use super::core::{Core, FiberRef};
use super::group::Group;
use super::handle::Watch;
use super::phase::Phase;
use super::record::{Detail, Flags, Reason, State};
use crate::collections::{Index, Tree};
use crate::error::Error;
use crate::host::Instant;
use crate::label::{Label, Name, Site};
use crate::time::{Clock, Deadline, NEVER};

/// The stack that a capture needs.
const ROOM_FOR_BACKTRACE: usize = crate::stack::MIN_SIZE / 2;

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
    /// Whether it is Sinew's own.
    pub hidden: bool,
    pub cancelled: bool,
    pub paused: bool,
    /// For the top group of a survey: the group around it that is paused.
    pub paused_by: Option<Name>,
    /// Its own; for the top group, times those around it.
    pub scale: f64,
}

pub(crate) struct FiberFacts {
    pub index: Index,
    pub parent: Option<Index>,
    pub label: Label,
    pub home: Phase,
    pub reason: Reason,
    pub awaited: &'static str,
    pub awaited_fiber: Option<Label>,
    pub awaited_phase: Option<Phase>,
    /// An arm that has only its caller's name.
    pub is_nameless_arm: bool,
    /// Its wait has been woken, and it has not had its turn.
    pub woken: bool,
    pub site: Option<Site>,
    pub running: bool,
    pub marked: bool,
    pub paused: bool,
    /// What is left of its wait.
    pub remaining: Option<(Clock, u64)>,
    /// What is left of its soonest timeout.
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
        let top_node = self.node_of(top);
        let visit = |index| {
            let node = &self.groups[index];
            let mut facts = GroupFacts {
                name: node.name.borrow().clone(),
                parent: node.tree.parent(),
                hidden: node.hidden.get(),
                cancelled: node.is_cancelled(),
                paused: node.is_paused(),
                paused_by: None,
                scale: node.own.get().scale,
            };
            if index == top_node {
                let pauser = top.lineage().skip(1).find(|group| group.controls().pauses > 0);
                facts.paused_by = pauser.map(Group::shared_name);
                facts.scale = top.lineage().map(Group::time_scale).product();
            }
            visit(index, facts, &mut self.members(index).map(watch));
            true
        };
        Tree::walk(top_node, |index| &self.groups[index].tree, visit);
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
        let (reason, state) = (record.reason.get(), record.state.get());
        let soonest = |is_timeout| {
            let alarms = record.alarms.borrow();
            (alarms.iter().filter(|alarm| alarm.is_timeout == is_timeout && alarm.at != NEVER))
                .map(|alarm| (alarm.clock, alarm.at.saturating_sub(self.group_now(alarm.clock))))
                .min_by_key(|&(clock, left)| (clock.counts(), left))
        };
        let (mut remaining, mut awaited_fiber) = (soonest(false), None);
        match (reason, record.detail.get()) {
            (Reason::Tween, Detail::TweenEnd(Deadline { clock, at })) if at != NEVER => {
                remaining = Some((clock, at.saturating_sub(self.now(clock))));
            }
            (Reason::Wait, Detail::Fiber(token, id)) if token == record.token.get() => {
                awaited_fiber = self.core.find(id).map(FiberRef::label);
            }
            _ => {}
        }
        let has_same_name =
            |other| self.core.records[other].label.borrow().name == record.label.borrow().name;
        let listed_in = match state {
            State::Ready(phase) | State::HeldReady(phase) => Some(phase),
            State::Framed(phase) | State::HeldFramed(phase) => Some(phase),
            _ => None,
        };
        FiberFacts {
            index: self.index,
            parent: record.tree.parent(),
            label: self.label(),
            home: self.home(),
            reason,
            awaited: record.awaited.get(),
            awaited_fiber,
            awaited_phase: listed_in.filter(|_| reason == Reason::Phase),
            is_nameless_arm: record.flags.any(Flags::IS_ARM)
                && record.tree.parent().is_some_and(has_same_name),
            woken: reason == Reason::Wait && matches!(state, State::Ready(_) | State::HeldReady(_)),
            site: record.site.get(),
            running: state == State::Running,
            marked: record.flags.any(Flags::MARKED),
            paused: record.flags.any(Flags::PAUSED),
            remaining,
            timeout: soonest(true),
            stack_used: record.depth.get() as usize,
            stack_size: record.stack_size.get() as usize,
        }
    }

    #[inline]
    pub(crate) fn note_tween_end(self, end: Deadline) {
        self.record.detail.set(Detail::TweenEnd(end));
    }

    pub(crate) fn note_awaited(self, other: FiberRef<'_>) {
        if std::ptr::eq(self.core, other.core) {
            self.record.detail.set(Detail::Fiber(self.record.token.get(), other.id()));
        }
    }

    /// Has a suspended fiber capture its own backtrace and suspend again. None
    /// of the user's code runs, so this needs no right to the world.
    pub(crate) fn backtrace(self) -> Option<Backtrace> {
        let record = self.record;
        let suspended = !matches!(record.state.get(), State::Running | State::Done);
        let room = record.stack_size.get().saturating_sub(record.depth.get()) as usize;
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
        self.timed(|| self.in_span(|| self.take_turn()));
    }

    /// Reports the fiber if `turn` is slow and such reports are on. Shutdown is no frame.
    #[inline(always)]
    pub(super) fn timed(self, turn: impl FnOnce()) {
        let Some(limit) = self.core.slow_turn.get().filter(|_| !self.core.closing.get()) else {
            return turn();
        };
        // The fiber may end in this turn.
        let (label, group, began) = (self.label(), self.own_group(), Instant::now());
        turn();
        let held = Instant::now() - began;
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
