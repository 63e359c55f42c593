//! A suspended fiber's place in the order of things, in a form that outlasts its scheduler.
//!
//! Queues and timers keep fibers in the order in which they were listed. So listing new
//! fibers as the old ones were, oldest first, gives the same order.

mod groups;
mod loader;
mod rewind;
mod succession;

use std::cmp::Reverse;
use std::rc::Rc;

pub(crate) use groups::{UsableGroup, WeakGroup};
pub(crate) use loader::Loader;
pub(crate) use rewind::{FamilyAddress, FiberPlace, Moment, Rewind};
pub(crate) use succession::Queues;

pub(crate) use super::api::runtime::Runtime;
use super::current::Current;
use super::fiber_ref::FiberRef;
pub(crate) use super::groups::EarlierGroup;
pub(crate) use super::ids::{FiberKey, GroupId};
use super::kernel::Kernel;
use super::mail::Recipient;
use super::phase::Phase;
use super::record::{Cause, Fiber, Leftover, Reason, Request, Status};
use super::runner::Runner;
pub(crate) use super::schedule::Listing;
use super::timelines::Waits;
use crate::cursors::Cursors;
use crate::time::{Clock, Clocks, difference};

/// Which queue a suspended fiber is in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Queued {
    /// Only a timer or a waker will list it.
    No,
    NextFrame(Phase),
    /// Ready, ahead of the woken.
    Due(Phase),
    Woken(Phase),
    /// Its turn came during a pause.
    Held {
        phase: Phase,
        is_owed: bool,
    },
}

/// What decides when a suspended fiber runs next, apart from its wait.
#[derive(Clone, Copy)]
pub(crate) struct NextTurn {
    pub home: Phase,
    pub queued: Queued,
    /// How long ago it was listed, in the scheduler's sequence.
    pub age: u64,
    /// How late its last wait for time ended, if it would carry that into the next.
    pub leftover: Option<(Clock, i64)>,
}

pub(crate) type Rank = (bool, bool, Reverse<u64>);

impl NextTurn {
    /// Sorts turns into the order in which to take them.
    pub fn rank(self) -> Rank {
        let is_held = matches!(self.queued, Queued::Held { .. });
        (is_held, !matches!(self.queued, Queued::Due(_)), Reverse(self.age))
    }
}

/// A fiber that waits for time or frames.
pub(crate) struct Sleeping {
    pub turn: NextTurn,
    /// How long it is until its alarm, if it has one.
    pub left: Option<(Clock, u64)>,
}

/// A fiber that is about to wait, and the moment.
#[derive(Clone, Copy)]
pub(crate) struct WaitStart {
    fiber: FiberKey,
    began: u64,
}

impl FiberRef<'_> {
    #[inline]
    pub fn wait_start(self) -> WaitStart {
        WaitStart { fiber: self.key(), began: self.kernel.schedule.sequence.last() }
    }

    /// Has its clocks read so. A fiber that carries time looks back on them.
    pub fn set_readings(self, readings: [u64; 5]) {
        let timing = &self.kernel.schedule.timing;
        self.fiber.set_offsets([0; 5]);
        let offset = |it: Clock| difference(readings[it as usize], timing.now(self.fiber, it));
        self.fiber.set_offsets(Clock::ALL.map(offset));
    }

    /// Takes what a turn says of the fiber itself.
    pub fn restore(self, turn: NextTurn) {
        self.fiber.set_home(turn.home);
        if self.carries_time() {
            let leftover = turn.leftover.map(|(clock, late_by)| {
                let ended = self.now(clock);
                Leftover { ended, due: ended.saturating_sub_signed(late_by), clock }
            });
            self.fiber.extras().leftover.set(leftover);
        }
    }

    pub fn set_home(self, home: Phase) {
        self.fiber.set_home(home);
    }

    pub fn group_id(self) -> GroupId {
        self.fiber.group()
    }
}

impl Kernel {
    /// The last that `next_number` gave, or that a fiber took as it was born or queued.
    pub fn last_number(&self) -> u64 {
        self.schedule.sequence.last()
    }
}

/// What a save reads of a scheduler, between ticks.
#[derive(Clone, Copy)]
pub(crate) struct View<'a>(&'a Kernel);

impl<'a> View<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        kernel.catch_up();
        Self(kernel)
    }

    pub fn kernel(self) -> &'a Kernel {
        self.0
    }

    pub fn clocks(self) -> &'a Clocks {
        self.0.schedule.real().clocks()
    }

    pub fn last_number(self) -> u64 {
        self.0.last_number()
    }

    pub fn cancelled(self) -> Vec<FiberKey> {
        self.0.schedule.notices.cancelled()
    }

    /// `None` if the fiber has ended.
    pub fn now(self, start: WaitStart, clock: Clock) -> Option<u64> {
        Some(self.0.schedule.timing.now(&*self.0.schedule.fibers.find(start.fiber)?, clock))
    }

    /// `None` if the fiber has ended, or is sure to have none.
    pub fn cursors(self, start: WaitStart) -> Option<Rc<Cursors>> {
        let fiber = self.0.schedule.fibers.find(start.fiber)?;
        fiber.cursors_if_any().is_some().then(|| fiber.cursors().clone())
    }

    /// `None` if the fiber has ended.
    pub fn readings(self, start: WaitStart) -> Option<[u64; 5]> {
        self.0.with_fiber(start.fiber, |fiber| Clock::ALL.map(|clock| fiber.now(clock)))
    }

    /// `None` if the fiber has ended.
    pub fn next_turn(self, start: WaitStart) -> Option<NextTurn> {
        Some(self.next_turn_of(&self.0.schedule.fibers.find(start.fiber)?, start.began))
    }

    /// `None` if the fiber has ended.
    pub fn sleeping(self, start: WaitStart) -> Option<Sleeping> {
        let fiber = self.0.schedule.fibers.find(start.fiber)?;
        let alarm = self.0.schedule.timing.alarm(&fiber);
        // A wait starts at the number before the one that its alarm takes.
        let turn =
            self.next_turn_of(&fiber, alarm.map_or(start.began, |(_, timer)| timer.began - 1));
        let left = alarm.map(|(clock, timer)| (clock, timer.deadline));
        Some(Sleeping { turn, left })
    }

    /// Like `next_turn`, but a fiber that waits for its arms has the turn of the first of them.
    pub fn first_turn(self, start: WaitStart) -> Option<NextTurn> {
        let own = self.next_turn(start)?;
        let fibers = &self.0.schedule.fibers;
        let top = fibers.find(start.fiber)?;
        let mut first = None::<NextTurn>;
        fibers.walk(&top, |fiber| {
            let turn = self.next_turn_of(fiber, 0);
            let is_own = fiber.is_arm() || fiber.id() == top.id();
            if is_own && turn.queued != Queued::No && first.is_none_or(|it| it.age < turn.age) {
                first = Some(NextTurn { home: own.home, ..turn });
            }
            is_own
        });
        first.or(Some(own))
    }

    /// Whether it, or a fiber under it, would have a skip imagine frames.
    pub fn waits_for_time(self, start: WaitStart) -> bool {
        let mut is_waiting = false;
        let mut look = |fiber: FiberRef<'_>| is_waiting |= fiber.waits() == Waits::ForTime;
        self.0.with_fiber(start.fiber, |fiber| {
            look(fiber);
            fiber.visit_descendants(start.began, &mut look);
        });
        is_waiting
    }

    fn next_turn_of(self, fiber: &Fiber, began: u64) -> NextTurn {
        let schedule = &self.0.schedule;
        let queued = match fiber.status.get() {
            Status::NextFrame(phase, _) if schedule.is_due(fiber, phase) => Queued::Due(phase),
            Status::NextFrame(phase, _) => Queued::NextFrame(phase),
            Status::Ready(phase, Cause::Frames | Cause::Timer) => Queued::Due(phase),
            Status::Ready(phase, Cause::Wake | Cause::NoSteps) => Queued::Woken(phase),
            Status::Held { phase, is_owed } => Queued::Held { phase, is_owed },
            Status::Parked | Status::Running { .. } | Status::Ended(_) => Queued::No,
        };
        // A serial has only the low bits, and a fiber may be parked for hours.
        let since = match queued {
            Queued::No => began,
            _ => schedule.sequence.widen(fiber.status.serial()),
        };
        let leftover = (fiber.extras_if_any().and_then(|extras| extras.leftover.get()))
            .filter(|it| it.ended == schedule.timing.now(fiber, it.clock))
            .map(|it| (it.clock, difference(it.ended, it.due)));
        NextTurn { home: fiber.home(), queued, age: schedule.sequence.last() - since, leftover }
    }
}

/// Suspends the fiber, listed so. A parked one waits for the loader to resume it.
#[track_caller]
pub(crate) fn suspend_as(current: &mut Current<'_>, queued: Queued, reason: Reason) {
    current.begin(reason);
    let FiberRef { kernel: Kernel { schedule, .. }, fiber } = current.fiber();
    match queued {
        Queued::No => fiber.status.park(schedule.sequence.next() as u32),
        Queued::Held { phase, is_owed } if schedule.timing.is_paused(fiber.clocks()) => {
            schedule.make_ready(fiber, phase, Cause::Wake);
            schedule.hold_as(fiber.clone(), phase, is_owed);
        }
        Queued::NextFrame(phase) | Queued::Held { phase, is_owed: false } => {
            schedule.list_for_next_frame(fiber, phase);
        }
        Queued::Due(phase) | Queued::Woken(phase) | Queued::Held { phase, is_owed: true } => {
            schedule.make_ready(fiber, phase, Cause::Wake);
        }
    }
    current.suspend(Request::Nothing);
}

/// Unwinds the branches that the running fiber has started since `start`.
pub(crate) fn end_branches(current: &mut Current<'_>, start: WaitStart) {
    let FiberRef { kernel, fiber } = current.fiber();
    if fiber.first_child().is_some() {
        Runner(kernel).cancel_children_since(fiber, start.began, &super::Why::PARENT_WENT_ON);
    }
}
