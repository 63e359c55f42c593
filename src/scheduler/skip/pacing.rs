//! One skip that is under way: when its timeline hurries, and when it stands.
//!
//! A wait for time or frames *drives*: the timeline hurries to end it. A condition,
//! an `each_frame` and a wait for a phase are served in whatever frames pass, and
//! ask for none. A wait in an unskippable part, or for the budget, must take real
//! frames: when it comes due, the timeline stands until they have passed.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::burst::{Burst, TURN};
use super::cursor::{Cursor, Position};
use crate::scheduler::ids::{FiberKey, SkipId};
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Cause, Fiber, LastTurn, Placement, Reason, Record, Region, Status};
use crate::scheduler::schedule::{Rate, Schedule, Timeline};
use crate::time::{Clock, FrameLength, Nanos};

/// What an imagined frame takes while the real clock stands still.
const STILL_FRAME: Nanos = 16_666_667;
/// A run hurries this many times at most, even if no fiber has a turn.
const HURRIES_PER_RUN: u32 = 1 << 20;

pub(crate) struct Skip {
    id: SkipId,
    timeline: Rc<Timeline>,
    cursor: Cursor,
    burst: Burst,
    /// The real frame in which it began.
    first_frame: u64,
    /// The fibers whose regions it skips, by when those opened.
    owners: RefCell<BTreeMap<u64, FiberKey>>,
    /// How often it has hurried in this run.
    hurries: Cell<u32>,
}

/// Regions.
impl Skip {
    pub(super) fn new(id: SkipId, position: Position, schedule: &Schedule) -> Self {
        let clocks = schedule.real().clocks();
        let (timeline, cursor) = (Timeline::new(clocks.clone()).into(), Cursor::new(position));
        let (burst, owners, hurries) = Default::default();
        Self {
            id,
            timeline,
            cursor,
            burst,
            first_frame: clocks.now(Clock::Frames),
            owners,
            hurries,
        }
    }

    pub(super) fn id(&self) -> SkipId {
        self.id
    }

    pub fn timeline(&self) -> &Rc<Timeline> {
        &self.timeline
    }

    /// Whether its timeline is still just where the real one is.
    pub(super) fn is_new(&self, schedule: &Schedule) -> bool {
        let (own, real) = (self.timeline.clocks(), schedule.real().clocks());
        real.now(Clock::Frames) == self.first_frame
            && [Clock::Frames, Clock::Steps].iter().all(|&it| own.now(it) == real.now(it))
    }

    pub(super) fn add_owner(&self, region: &Region) {
        self.owners.borrow_mut().insert(region.opened(), region.owner());
        self.burst.refill();
    }

    /// Says whether any are left.
    pub(super) fn remove_owner(&self, region: &Region) -> bool {
        let mut owners = self.owners.borrow_mut();
        owners.remove(&region.opened());
        !owners.is_empty()
    }

    fn any_owner(&self, schedule: &Schedule, test: impl FnMut(Fiber) -> bool) -> bool {
        self.owners.borrow().values().filter_map(|&key| schedule.fibers.find(key)).any(test)
    }
}

/// Runs. `real` is the real phase that is running.
impl Skip {
    /// Opens the timeline's next run, if it may have one now, and gives its phase.
    pub fn open_run(&self, real: Phase, schedule: &Schedule) -> Option<Phase> {
        self.cursor.open(&self.timeline, real, || self.prepare_frame(schedule), schedule)
    }

    pub fn close_run(&self) {
        self.cursor.close();
    }

    /// Whether the timeline is exactly as far as it may be.
    pub fn has_arrived(&self, real: Phase, schedule: &Schedule) -> bool {
        self.cursor.compare(&self.timeline, real, schedule) == Ordering::Equal
    }

    pub fn end_real_run(&self, real: Phase, schedule: &Schedule) {
        if self.has_arrived(real, schedule) {
            self.cursor.close();
        }
        self.hurries.set(0);
        self.burst.begin_run();
    }

    /// It hurries only in an owner's home phase, so that the owner leaves its region there.
    pub fn prepare_to_hurry(&self, real: Phase, schedule: &Schedule) -> bool {
        if self.any_owner(schedule, |owner| drives(&owner, schedule)) {
            self.burst.refill();
        }
        self.any_owner(schedule, |owner| owner.home() == real)
    }

    /// Lets the timeline go a frame or a step further, unless nothing asks for one.
    /// Frames in which nothing would happen pass at once.
    pub fn hurry(&self, real: Phase, schedule: &Schedule) -> bool {
        let timeline = &*self.timeline;
        let has_room =
            self.burst.has_room(timeline.population()) && self.hurries.get() < HURRIES_PER_RUN;
        if !has_room || !self.has_arrived(real, schedule) || !self.is_driven(schedule) {
            return false;
        }
        self.hurries.update(|hurries| hurries + 1);
        if real != Phase::Fixed || timeline.clocks().steps_left() == 0 {
            let length = self.prepare_frame(schedule);
            let is_idle = !timeline.queues().iter().any(|queue| queue.any(|_| true));
            let idle = if is_idle { timeline.idle_frames(length) } else { Some(0) };
            let Some(idle) = idle else { return false };
            if idle > 0 {
                schedule.pass_frames(timeline, idle, length);
            }
            self.cursor.set_lead(self.cursor.lead().saturating_add(idle).saturating_add(1));
        }
        self.cursor.close();
        true
    }

    fn is_driven(&self, schedule: &Schedule) -> bool {
        let queues = self.timeline.queues();
        self.timeline.skipped_timers() > 0
            || queues.iter().any(|queue| queue.any(|entry| drives(entry, schedule)))
            || (self.unfreeze_an_owner(schedule) && self.timeline.skipped_timers() > 0)
    }

    /// A scene in a group whose scale is zero would never end. Says whether there was one.
    fn unfreeze_an_owner(&self, schedule: &Schedule) -> bool {
        self.any_owner(schedule, |owner| {
            let is_frozen = is_skipped(&owner, schedule)
                && schedule.timing.scales(owner.clocks()).1 == 0.0
                && !self.timeline.has_timer_on(Clock::Real);
            if is_frozen {
                schedule.set_rate(owner.clocks(), Rate { is_unscaled: true, ..Rate::default() });
            }
            is_frozen
        })
    }

    /// Sets the time scale of the timeline's next frame, and gives its length.
    fn prepare_frame(&self, schedule: &Schedule) -> FrameLength {
        let (real, is_hurried) = (schedule.real().clocks(), self.hurries.get() > 0);
        // Time that has been stopped moves for a skip, unless it stops for some real time.
        let moves = is_hurried && real.scale() == 0.0 && !self.timeline.has_timer_on(Clock::Real);
        self.timeline.clocks().set_scale(if moves { 1.0 } else { real.scale() });
        let recent = real.recent_frames();
        // The shorter of two, since a hitch says nothing of the frames to come.
        let usual = |lengths: [Nanos; 2]| {
            lengths.into_iter().filter(|&length| length > 0).min().unwrap_or(STILL_FRAME)
        };
        let (real, game) = (usual(recent.map(|it| it.real)), usual(recent.map(|it| it.game)));
        if is_hurried { FrameLength { real, game } } else { recent[0] }
    }
}

/// Turns.
impl Skip {
    /// Counts a fiber's turn. If it is too early for it, has the timeline stand instead.
    pub fn admit_turn(&self, fiber: &Record, schedule: &Schedule) -> bool {
        let is_woken = matches!(fiber.status.get(), Status::Ready(_, Cause::Wake));
        let takes_real_time = fiber.reason().needs_real_frame() || !is_skipped(fiber, schedule);
        let began_at = fiber.extras().skip.last_turn().lead;
        if takes_real_time && !is_woken && !fiber.stops.any() && began_at < self.cursor.lead() {
            self.cursor.set_lead(began_at);
            return false;
        }
        if self.hurries.get() > 0 {
            self.burst.spend(if fiber.reason().is_polling() { 1 } else { TURN });
        }
        true
    }

    /// A poll that starts a fiber has moved the scene on, as a state machine's does.
    pub fn note_new_fibers(&self) {
        if self.hurries.get() == 0 {
            self.burst.refill();
        }
    }

    pub(super) fn turn_of(&self, fiber: &Record) -> LastTurn {
        let wait = (fiber.reason(), fiber.extras().wait.token());
        LastTurn { lead: self.cursor.lead(), wait, since: self.burst.spent() }
    }

    pub(super) fn note_turn(&self, fiber: &Record, was_resumed: bool) {
        let (last, mut turn) = (fiber.extras().skip.last_turn(), self.turn_of(fiber));
        let goes_on = !fiber.status.is_running() && last.wait == turn.wait;
        let was_for_the_outside =
            matches!(last.wait.0, Reason::Wait | Reason::Condition | Reason::EachFrame);
        if !was_resumed || (goes_on && turn.wait.0 == Reason::Wait) {
            turn.since = last.since;
        } else if was_for_the_outside && self.burst.is_long(last.since, self.timeline.population())
        {
            self.burst.refill();
        }
        fiber.extras().skip.set_last_turn(turn);
    }
}

fn is_skipped(fiber: &Record, schedule: &Schedule) -> bool {
    matches!(schedule.timing.placement(fiber), Placement::Skipped(_))
}

fn drives(fiber: &Record, schedule: &Schedule) -> bool {
    let asks_for_frames = match (fiber.status.get(), fiber.reason()) {
        (_, reason) if reason.is_polling() => false,
        (Status::NextFrame(..), Reason::Wait) => fiber.extras().wait.counts_frame(),
        (Status::NextFrame(..) | Status::Ready(..), _) => true,
        _ => fiber.has_alarm(),
    };
    asks_for_frames && is_skipped(fiber, schedule) && !schedule.timing.is_paused(fiber.clocks())
}
