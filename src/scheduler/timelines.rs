//! What a layer above needs to run fibers on a timeline of its own.
//!
//! It makes a timeline, moves fibers to it, and sets a [`Driver`](super::Driver) that begins its
//! frames and has its queues served. Their arms, branches and heirs are born on it. It must move
//! them all back before it drops the timeline.

use std::rc::Rc;

use super::fiber_ref::FiberRef;
use super::ids::FiberKey;
use super::kernel::Kernel;
use super::phase::Phase;
use super::record::{Reason, Status};
use super::schedule::{Rate, Timeline};
use crate::label::Site;
use crate::time::{Clocks, FrameLength};

/// Timelines.
impl Kernel {
    pub fn real_clocks(&self) -> &Clocks {
        self.schedule.real().clocks()
    }

    /// The real phase that began last in this frame, and whether it is still running.
    pub fn last_real_phase(&self) -> Option<(Phase, bool)> {
        Some((self.turns.last_real_phase()?, self.turns.real_phase().is_some()))
    }

    /// One whose clocks read as the real ones do now.
    pub fn new_timeline(&self) -> Rc<Timeline> {
        Rc::new(Timeline::new(self.next_number(), self.real_clocks().clone()))
    }

    pub fn begin_frame_on(&self, timeline: &Timeline, length: FrameLength) {
        self.schedule.begin_frame(timeline, length);
    }

    pub fn begin_step_on(&self, timeline: &Timeline) {
        self.schedule.begin_step(timeline);
    }

    /// Lets frames go by in which nothing is due.
    pub fn pass_frames_on(&self, timeline: &Timeline, count: u64, length: FrameLength) {
        self.schedule.pass_frames(timeline, count, length);
    }

    /// Moves each fiber to its timeline, where `None` is the real one, unless it is there.
    pub fn move_to_timelines(&self, moves: Vec<(FiberKey, Option<Rc<Timeline>>)>) {
        let id = |timeline: &Option<Rc<Timeline>>| timeline.as_ref().map(|it| it.id());
        let needed = moves.into_iter().filter_map(|(key, to)| {
            let fiber = self.schedule.fibers.find(key)?;
            (id(&self.schedule.timing.other_timeline(&fiber)) != id(&to)).then_some((fiber, to))
        });
        self.schedule.move_to_timelines(needed.collect());
    }

    /// Whether any fiber that is in one of the timeline's queues passes `test`.
    pub fn any_queued(&self, timeline: &Timeline, test: impl Fn(FiberRef<'_>) -> bool) -> bool {
        timeline.queues().iter().any(|queue| {
            queue.any(|entry| test(FiberRef { kernel: self, fiber: &entry.clone().with_tag(()) }))
        })
    }
}

/// Fibers.
impl Kernel {
    /// Later than every birth so far, and earlier than every one to come.
    pub fn next_number(&self) -> u64 {
        self.schedule.sequence.next()
    }

    /// Differs from turn to turn.
    pub fn turn(&self) -> u64 {
        self.turns.number()
    }

    /// `None` if the fiber has ended.
    pub fn with_fiber<R>(&self, key: FiberKey, user: impl FnOnce(FiberRef<'_>) -> R) -> Option<R> {
        let fiber = self.schedule.fibers.find(key)?;
        Some(user(FiberRef { kernel: self, fiber: &fiber }))
    }
}

/// How a fiber waits for time to pass.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Waits {
    /// It is ready, or waits for a time or a count of frames.
    ForTime,
    /// It looks in each frame whether something else has happened.
    ByLooking,
    /// It is running, is paused, or waits only for a waker.
    NotForTime,
}

impl FiberRef<'_> {
    pub fn is_on_real_timeline(self) -> bool {
        self.kernel.schedule.timing.other_timeline(self.fiber).is_none()
    }

    /// A number that its arms, branches and heirs inherit. It is zero until it is set.
    pub fn tag(self) -> u64 {
        self.fiber.extras_if_any().map_or(0, |extras| extras.tag.get())
    }

    pub fn set_tag(self, tag: u64) {
        self.fiber.extras().tag.set(tag);
    }

    /// Visits this fiber's children that were born after `since`, and their descendants.
    pub fn visit_descendants(self, since: u64, mut visit: impl FnMut(FiberRef<'_>)) {
        let Self { kernel, fiber } = self;
        for child in kernel.schedule.fibers.children_since(fiber, since) {
            kernel.schedule.fibers.walk(&child, |fiber| {
                visit(FiberRef { kernel, fiber });
                true
            });
        }
    }

    pub fn reason(self) -> Reason {
        self.fiber.reason()
    }

    /// The line of its last wait, and how deep in its stack that was.
    pub fn last_wait(self) -> (Option<Site>, usize) {
        (self.fiber.site(), self.fiber.execution.stack_used())
    }

    /// Whether it takes a turn in each frame only to see if something else has happened.
    pub fn is_looking(self) -> bool {
        match self.fiber.reason() {
            Reason::Phase | Reason::Condition | Reason::EachFrameFor | Reason::Budget => true,
            Reason::Wait => {
                matches!(self.fiber.status.get(), Status::NextFrame(..))
                    && !self.fiber.extras().wait.counts_frame()
            }
            _ => false,
        }
    }

    pub fn waits(self) -> Waits {
        let fiber = self.fiber;
        let is_listed = matches!(fiber.status.get(), Status::NextFrame(..) | Status::Ready(..));
        if self.kernel.schedule.timing.is_paused(fiber.clocks()) {
            Waits::NotForTime
        } else if fiber.has_alarm() || (is_listed && !self.is_looking()) {
            Waits::ForTime
        } else if is_listed {
            Waits::ByLooking
        } else {
            Waits::NotForTime
        }
    }

    /// If a scale of zero has stopped its clocks on another timeline, runs them on real time
    /// there. Says whether it had.
    pub fn restart_stopped_clocks(self) -> bool {
        let schedule = &self.kernel.schedule;
        let is_stopped = schedule.timing.scales(self.fiber.clocks()).1 == 0.0;
        if is_stopped {
            self.restart_clocks();
        }
        is_stopped
    }

    /// Runs its clocks on real time, on the other timeline that it is on.
    pub fn restart_clocks(self) {
        let rate = Rate { is_unscaled: true, ..Rate::default() };
        self.kernel.schedule.set_rate(self.fiber.clocks(), rate);
    }
}
