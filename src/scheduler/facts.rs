//! Read-only views of a scheduler, for snapshots.

use std::backtrace::Backtrace;

use super::fiber_ref::FiberRef;
use super::group::Group;
use super::groups::GroupFacts;
use super::ids::FiberId;
use super::kernel::Kernel;
use super::phase::Phase;
use super::record::{Fiber, Flags, Reason, Source, Status, Subject};
use super::runner::Runner;
use crate::label::{Label, Site};
use crate::names::Title;
use crate::time::{Clock, Deadline, NEVER, Nanos};

/// The stack that a capture needs.
const ROOM_FOR_BACKTRACE: usize = crate::stack::MIN_SIZE / 2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Totals {
    pub live: usize,
    pub resumed: u64,
    pub timers: usize,
    pub groups: usize,
    pub dropped_steps: u64,
    /// Entries in queues, stale ones included.
    pub queued: usize,
    /// Sets of local clocks, apart from the root's.
    pub clocks: usize,
    /// Wakers, triggers, guards and groups that can post to it, apart from the root.
    pub senders: usize,
}

impl Totals {
    pub fn of(kernel: &Kernel) -> Self {
        let schedule = &kernel.schedule;
        Self {
            live: kernel.live(),
            resumed: kernel.turns.switches_this_frame(),
            timers: schedule.timers(),
            groups: kernel.groups.len(),
            dropped_steps: schedule.real().clocks().dropped_steps(),
            queued: schedule.queued(),
            clocks: schedule.timing.local_clocks(),
            senders: kernel.inbox.senders().saturating_sub(1),
        }
    }
}

/// `top` and each group in it, parents first, with its fibers, oldest first.
#[track_caller]
pub(super) fn survey(kernel: &Kernel, top: &Group) -> Vec<(GroupFacts, Vec<Fiber>)> {
    let groups = &kernel.groups;
    let schedule = &kernel.schedule;
    top.expect_owner(kernel.inbox.address());
    let mut all = groups.facts(groups.id(top, schedule), schedule);
    let pauser = top.lineage().skip(1).find(|group| group.controls().pauses > 0);
    all[0].paused_by = pauser.map(Group::shared_name);
    all[0].scale = top.total_scale();
    let with_members = |facts: GroupFacts| {
        let members = groups.members(facts.id, schedule).collect();
        (facts, members)
    };
    all.into_iter().map(with_members).collect()
}

pub(crate) struct FiberFacts {
    pub id: FiberId,
    pub parent: Option<FiberId>,
    pub label: Label,
    pub title: Title,
    pub home: Phase,
    /// Completes "waits for ...". `None` if it is running.
    pub awaited: Option<&'static str>,
    /// The title and the spawn site of the fiber that it waits for.
    pub awaited_fiber: Option<(String, Site)>,
    pub awaited_id: Option<FiberId>,
    /// The other things that it waits for.
    pub sources: Vec<Source>,
    pub arms: Vec<FiberId>,
    /// How long ago its wait began, in real time.
    pub age: Nanos,
    /// Whether only a waker or a cancel of the whole fiber can end its wait.
    pub sleeps: bool,
    pub awaited_phase: Option<Phase>,
    /// How the job that it waits for stands.
    pub awaited_work: Option<&'static str>,
    /// How many things it runs, if it runs many.
    pub count: Option<usize>,
    /// Its wait has been woken, and it has not had its turn.
    pub woken: bool,
    pub site: Option<Site>,
    pub cancelled: bool,
    pub paused: bool,
    /// What is left of its wait.
    pub remaining: Option<(Clock, u64)>,
    /// What is left of its soonest timeout.
    pub timeout: Option<(Clock, u64)>,
    pub stack_used: usize,
    /// Zero if it has no stack.
    pub stack_size: usize,
}

impl FiberFacts {
    pub fn of(view: FiberRef<'_>) -> Self {
        let fiber = view.fiber;
        let schedule = &view.kernel.schedule;
        let reason = fiber.reason();
        let status = fiber.status.get();
        let title_of = |fiber: &Fiber| {
            let mut title = Title::default();
            view.kernel.write_title(fiber, &mut title);
            title
        };
        let wait = (reason == Reason::Wait).then(|| &fiber.extras().wait);
        let (awaited_fiber, awaited_work) = match wait.and_then(|wait| wait.subject()) {
            Some(Subject::Fiber(key)) => (schedule.fibers.find_or_successor(key), None),
            Some(Subject::Work(work, _)) => (None, work.describe()),
            _ => (None, None),
        };
        let mut sources = Vec::new();
        if wait.is_some() && !fiber.status.is_running() {
            fiber.visit_sources(|source| sources.push(source));
        }
        let owns_arms = fiber.flags().contains(Flags::OWNS_ARMS);
        let children = owns_arms.then(|| schedule.fibers.children_since(fiber, 0));
        let arms = children.into_iter().flatten().filter(|child| child.is_arm());
        let count = match fiber.extras_if_any().and_then(|extras| extras.wait.subject()) {
            Some(Subject::Count(things)) => things.upgrade().map(|things| things.count()),
            _ => None,
        };
        let listed_in = match status {
            Status::Ready(it, _) | Status::NextFrame(it, _) | Status::Held { phase: it, .. } => {
                Some(it)
            }
            _ => None,
        };
        let [alarm, timeout] = schedule.timing.remaining(fiber);
        let end = fiber.callback.end().filter(|end| end.at != NEVER);
        let left = |Deadline { clock, at }| (clock, at.saturating_sub(view.now(clock)));
        let is_suspended = !fiber.status.is_running();
        Self {
            id: fiber.id(),
            parent: fiber.parent(),
            home: fiber.home(),
            awaited: is_suspended.then(|| wait.map_or(reason.describe(), |it| it.description())),
            awaited_id: awaited_fiber.as_ref().map(Fiber::id),
            awaited_fiber: awaited_fiber.map(|it| (title_of(&it).to_string(), it.spawn_site())),
            sources,
            arms: arms.map(|arm| arm.id()).collect(),
            age: if is_suspended { schedule.history.age(fiber.waiting_since()) } else { 0 },
            sleeps: wait.is_some()
                && status == Status::Parked
                && !fiber.has_alarm()
                && !fiber.stops.any()
                && fiber.extras().scopes.depth() == 0,
            awaited_phase: listed_in.filter(|_| reason == Reason::Phase),
            awaited_work,
            count,
            label: fiber.label(),
            title: title_of(fiber),
            woken: reason.parks()
                && matches!(status, Status::Ready(..) | Status::Held { is_owed: true, .. }),
            site: fiber.site().filter(|_| is_suspended),
            cancelled: fiber.stops.is_cancelled(),
            paused: schedule.timing.is_paused(fiber.clocks()),
            remaining: end.map(left).or(alarm),
            timeout,
            stack_used: fiber.execution.stack_used(),
            stack_size: fiber.execution.stack_size(),
        }
    }
}

/// `None` unless the fiber is suspended in a wait, with room on its stack for the capture.
pub(crate) fn backtrace(FiberRef { kernel, fiber }: FiberRef<'_>) -> Option<Backtrace> {
    let is_suspended = !fiber.status.is_running() && !fiber.status.has_ended();
    let room = fiber.execution.stack_size().saturating_sub(fiber.execution.stack_used());
    if !is_suspended || fiber.reason() == Reason::Start || room < ROOM_FOR_BACKTRACE {
        return None;
    }
    Runner::probe(kernel, fiber)
}
