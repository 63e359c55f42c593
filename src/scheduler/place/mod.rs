//! A suspended fiber's place in the order of things, in a form that outlasts its scheduler.
//!
//! Queues and timers keep fibers in the order in which they were listed. So listing new
//! fibers as the old ones were, oldest first, gives the same order.

mod loader;

use std::cmp::Reverse;

pub(crate) use loader::Loader;

pub(crate) use super::api::runtime::Runtime;
use super::current::Current;
use super::fiber_ref::FiberRef;
use super::group::Group;
pub(crate) use super::ids::{FiberKey, GroupId};
use super::kernel::Kernel;
use super::mail::Recipient;
use super::phase::Phase;
use super::record::{Cause, Fiber, Leftover, Reason, Request, Status};
use super::runner::Runner;
use crate::time::{Clock, Clocks, difference};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listing {
    /// Only a timer or a waker will list it.
    Parked,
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

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub home: Phase,
    pub listing: Listing,
    /// How long ago it was listed, in the scheduler's sequence.
    pub age: u64,
    /// How late its last wait for time ended, if it would carry that into the next.
    pub leftover: Option<(Clock, i64)>,
}

impl Place {
    /// Sorts places into the order in which to take them.
    pub fn rank(self) -> impl Ord {
        let is_held = matches!(self.listing, Listing::Held { .. });
        (is_held, !matches!(self.listing, Listing::Due(_)), Reverse(self.age))
    }
}

/// How a fiber stands that counts its waits.
pub(crate) struct Counting {
    pub place: Place,
    /// How long it is until its alarm, if it has one.
    pub left: Option<(Clock, u64)>,
}

/// A fiber that is about to wait, and the moment.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    fiber: FiberKey,
    began: u64,
}

impl FiberRef<'_> {
    #[inline]
    pub fn mark(self) -> Mark {
        Mark { fiber: self.key(), began: self.kernel.schedule.sequence.last() }
    }

    /// Has its clocks read so. A fiber that carries time looks back on them.
    pub fn set_readings(self, readings: [u64; 5]) {
        let timing = &self.kernel.schedule.timing;
        self.fiber.set_offsets([0; 5]);
        let offset = |it: Clock| difference(readings[it as usize], timing.now(self.fiber, it));
        self.fiber.set_offsets(Clock::ALL.map(offset));
    }

    /// Takes what a place says of the fiber itself.
    pub fn settle_in(self, place: Place) {
        self.fiber.set_home(place.home);
        if let Some((clock, late_by)) = place.leftover {
            let ended = self.now(clock);
            let due = ended.saturating_sub_signed(late_by);
            self.fiber.extras().leftover.set(Some(Leftover { ended, due, clock }));
        }
    }

    pub fn group_id(self) -> GroupId {
        self.fiber.group()
    }
}

/// What a save reads of a scheduler, between ticks.
#[derive(Clone, Copy)]
pub(crate) struct Survey<'a>(&'a Kernel);

impl<'a> Survey<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        kernel.catch_up();
        Self(kernel)
    }

    pub fn clocks(self) -> &'a Clocks {
        self.0.schedule.real().clocks()
    }

    pub fn groups(self) -> Vec<(GroupId, Option<GroupId>, Group)> {
        self.0.groups.usable()
    }

    pub fn cancelled(self) -> Vec<FiberKey> {
        self.0.schedule.notices.cancelled()
    }

    /// `None` if the fiber has ended.
    pub fn now(self, mark: Mark, clock: Clock) -> Option<u64> {
        Some(self.0.schedule.timing.now(&*self.0.schedule.fibers.find(mark.fiber)?, clock))
    }

    /// `None` if the fiber has ended.
    pub fn place(self, mark: Mark) -> Option<Place> {
        Some(self.place_of(&self.0.schedule.fibers.find(mark.fiber)?, mark.began))
    }

    /// `None` if the fiber has ended.
    pub fn counting(self, mark: Mark) -> Option<Counting> {
        let (fiber, timing) = (self.0.schedule.fibers.find(mark.fiber)?, &self.0.schedule.timing);
        let alarm = timing.alarm(&fiber);
        // A mark is the number before the one that its wait's alarm takes.
        let place = self.place_of(&fiber, alarm.map_or(mark.began, |(_, timer)| timer.began - 1));
        let left = alarm.map(|(clock, timer)| (clock, timer.deadline));
        Some(Counting { place, left })
    }

    /// The same, but a fiber that waits for its arms has the place of the first of them.
    pub fn first_place(self, mark: Mark) -> Option<Place> {
        let (own, fibers) = (self.place(mark)?, &self.0.schedule.fibers);
        let (top, mut first) = (fibers.find(mark.fiber)?, None::<Place>);
        fibers.walk(&top, |fiber| {
            let (place, is_own) =
                (self.place_of(fiber, 0), fiber.is_arm() || fiber.id() == top.id());
            if is_own
                && place.listing != Listing::Parked
                && first.is_none_or(|it| it.age < place.age)
            {
                first = Some(Place { home: own.home, ..place });
            }
            is_own
        });
        first.or(Some(own))
    }

    fn place_of(self, fiber: &Fiber, began: u64) -> Place {
        let schedule = &self.0.schedule;
        let listing = match fiber.status.get() {
            Status::NextFrame(phase, _) if schedule.is_due(fiber, phase) => Listing::Due(phase),
            Status::NextFrame(phase, _) => Listing::NextFrame(phase),
            Status::Ready(phase, Cause::Frames | Cause::Timer) => Listing::Due(phase),
            Status::Ready(phase, Cause::Wake | Cause::NoSteps) => Listing::Woken(phase),
            Status::Held { phase, is_owed } => Listing::Held { phase, is_owed },
            Status::Parked | Status::Running { .. } | Status::Ended(_) => Listing::Parked,
        };
        // A serial has only the low bits, and a fiber may be parked for hours.
        let since = match listing {
            Listing::Parked => began,
            _ => schedule.sequence.widen(fiber.status.serial()),
        };
        let leftover = (fiber.extras_if_any().and_then(|extras| extras.leftover.get()))
            .filter(|it| it.ended == schedule.timing.now(fiber, it.clock))
            .map(|it| (it.clock, difference(it.ended, it.due)));
        Place { home: fiber.home(), listing, age: schedule.sequence.last() - since, leftover }
    }
}

/// Suspends the fiber, listed so. A parked one waits for the loader to resume it.
#[track_caller]
pub(crate) fn suspend_as(current: &mut Current<'_>, listing: Listing, reason: Reason) {
    current.begin(reason);
    let FiberRef { kernel: Kernel { schedule, .. }, fiber } = current.fiber();
    match listing {
        Listing::Parked => fiber.status.park(schedule.sequence.next() as u32),
        Listing::Held { phase, is_owed } if schedule.timing.is_paused(fiber.clocks()) => {
            schedule.make_ready(fiber, phase, Cause::Wake);
            schedule.hold_as(fiber.clone(), phase, is_owed);
        }
        Listing::NextFrame(phase) | Listing::Held { phase, is_owed: false } => {
            schedule.list_for_next_frame(fiber, phase);
        }
        Listing::Due(phase) | Listing::Woken(phase) | Listing::Held { phase, is_owed: true } => {
            schedule.make_ready(fiber, phase, Cause::Wake);
        }
    }
    current.suspend(Request::Nothing);
}

/// Unwinds the branches that the running fiber has started since `mark`.
pub(crate) fn end_branches(current: &mut Current<'_>, mark: Mark) {
    let FiberRef { kernel, fiber } = current.fiber();
    if fiber.first_child().is_some() {
        Runner(kernel).cancel_children_since(fiber, mark.began);
    }
}
