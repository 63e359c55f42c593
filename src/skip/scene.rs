//! One region that is being skipped: when its timeline hurries.
//!
//! A wait for time or frames asks for imagined frames. A wait that only looks at each frame, as a
//! condition does, is served in whatever frames pass, and asks for none. While a wait in an
//! unskippable part needs frames, or one for the budget does, the scene keeps its watched pace.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Continue};
use std::rc::Rc;

use super::burst::{Burst, Turn};
use super::lead::Lead;
use super::region::{Mode, Region, RegionId, SkipState};
use crate::scheduler::{
    FiberRef, FirstBatch, Kernel, Phase, Reason, Run, Runaway, Timeline, Waits,
};
use crate::time::{Clock, FrameLength, Nanos};

/// What an imagined frame takes while the real clock stands still.
const STILL_FRAME: Nanos = 16_666_667;
/// A run hurries this many times at most, even if no fiber has a turn.
const HURRIES_PER_RUN: u32 = 1 << 20;

/// How many of a scene's frames pass in a real one, while the player holds the key.
#[derive(Clone, Copy)]
pub(crate) struct Speed(pub f64);

impl Default for Speed {
    fn default() -> Self {
        Self(10.0)
    }
}

/// Gives the skip state of a fiber of a scene.
pub(super) type SkipStateOf<'a> = &'a dyn Fn(FiberRef<'_>) -> SkipState;

pub(super) struct Scene {
    region: Rc<Region>,
    timeline: Rc<Timeline>,
    pub(super) lead: Lead,
    pub(super) burst: Burst,
    /// The open regions inside it that are unskippable, and those that are skipped to their end.
    unskippable: RefCell<BTreeMap<RegionId, Rc<Region>>>,
    unbounded: RefCell<BTreeMap<RegionId, Rc<Region>>>,
    /// How often it has hurried in this run.
    hurries: Cell<u32>,
    /// For a held skip: the real frame, and how many more imagined ones may pass in it.
    pub(super) allowance: Cell<(u64, f64)>,
    /// Whether it runs its owner's clocks on real time, because a scale of zero had stopped them.
    pub(super) has_restarted_clocks: Cell<bool>,
}

/// Regions.
impl Scene {
    pub fn new(region: Rc<Region>, kernel: &Kernel) -> Self {
        Self {
            region,
            timeline: kernel.new_timeline(),
            lead: Lead::none(kernel),
            burst: Burst::default(),
            unskippable: RefCell::default(),
            unbounded: RefCell::default(),
            hurries: Cell::new(0),
            allowance: Cell::new((0, 0.0)),
            has_restarted_clocks: Cell::new(false),
        }
    }

    pub fn timeline(&self) -> &Rc<Timeline> {
        &self.timeline
    }

    /// For its own region, and for one inside it, whenever that comes in or changes its mode.
    pub fn note_mode(&self, region: &Rc<Region>) {
        let lists = [(&self.unskippable, Mode::Unskippable), (&self.unbounded, Mode::Skipped)];
        for (list, mode) in lists {
            if region.mode() == mode {
                list.borrow_mut().insert(region.id, region.clone());
            } else {
                list.borrow_mut().remove(&region.id);
            }
        }
        if region.mode() == Mode::Skipped {
            self.burst.move_on();
        }
        self.timeline.set_unseen(!self.is_held() && self.unskippable.borrow().is_empty());
    }

    /// Whether it is skipped only while the player holds a key.
    pub fn is_held(&self) -> bool {
        self.unbounded.borrow().is_empty()
    }

    fn is_owner(&self, kernel: &Kernel, test: impl FnOnce(FiberRef<'_>) -> bool) -> bool {
        kernel.with_fiber(self.region.owner, test) == Some(true)
    }
}

/// Runs.
impl Scene {
    /// Keeps up with the real frames, and then hurries for as long as it may.
    pub fn serve(
        &self,
        run: &Run<'_>,
        first: FirstBatch,
        speed: Speed,
        skip_state: SkipStateOf<'_>,
    ) -> ControlFlow<Runaway> {
        self.catch_up(run, first)?;
        // Only in the owner's home phase, so that the owner leaves its region there.
        if self.is_owner(run.kernel(), |owner| owner.home() == run.real_phase()) {
            while self.hurry(run, speed, skip_state) {
                self.catch_up(run, FirstBatch::Uncounted)?;
            }
        }
        Continue(())
    }

    pub fn end_run(&self, run: &Run<'_>) {
        if self.lead.has_arrived(&self.timeline, run) {
            self.lead.close_phase();
        }
        self.hurries.set(0);
        self.burst.begin_run();
    }

    /// Runs the timeline's phases for as far as it may go. `last` is for the phase at which it
    /// arrives, which may have had its uncounted batch already.
    fn catch_up(&self, run: &Run<'_>, last: FirstBatch) -> ControlFlow<Runaway> {
        let timeline = &*self.timeline;
        let next_length = || self.prepare_frame(run.kernel());
        while let Some(phase) = self.lead.open_phase(timeline, run, next_length) {
            let has_arrived = self.lead.has_arrived(timeline, run);
            let mut first = if has_arrived { last } else { FirstBatch::Uncounted };
            while timeline.queue(phase).has_ready() {
                run.serve(timeline, phase, first, &|fiber| self.count_turn(fiber))?;
                first = FirstBatch::Counted;
                // Fibers outside the scene answer it before it goes on.
                run.serve_real_queue(FirstBatch::Counted)?;
            }
            if has_arrived {
                break;
            }
            self.lead.close_phase();
        }
        Continue(())
    }

    fn count_turn(&self, fiber: FiberRef<'_>) {
        let turn = Turn {
            is_hurried: self.hurries.get() > 0,
            is_owners: fiber.key() == self.region.owner,
            next_wait: fiber.last_wait(),
        };
        self.burst.count(turn, self.timeline.population());
    }

    /// Lets the timeline go a frame or a fixed step further, and says whether it has. Frames in
    /// which nothing would happen pass at once.
    fn hurry(&self, run: &Run<'_>, speed: Speed, skip_state: SkipStateOf<'_>) -> bool {
        let kernel = run.kernel();
        let timeline = &*self.timeline;
        let is_owner_waiting = || self.is_owner(kernel, |owner| owner.waits() == Waits::ForTime);
        let may_hurry = self.burst.has_room(timeline.population(), is_owner_waiting)
            && self.hurries.get() < HURRIES_PER_RUN
            && self.lead.has_arrived(timeline, run)
            && !self.needs_real_frames(kernel, skip_state)
            && self.wants_frames(kernel);
        if !may_hurry {
            return false;
        }
        self.hurries.update(|hurries| hurries + 1);
        if run.real_phase() != Phase::Fixed || timeline.clocks().steps_left() == 0 {
            let length = self.prepare_frame(kernel);
            let is_busy = kernel.any_queued(timeline, |_| true);
            let idle = if is_busy { Some(0) } else { timeline.idle_frames(length) };
            let frames = idle.map_or(0, |idle| self.allow(idle.saturating_add(1), speed, kernel));
            if frames == 0 {
                return false;
            }
            if frames > 1 {
                kernel.pass_frames_on(timeline, frames - 1, length);
            }
            self.lead.raise(frames);
        }
        self.lead.close_phase();
        true
    }

    /// How many of the frames that it wants may pass in this real one.
    fn allow(&self, wanted: u64, Speed(speed): Speed, kernel: &Kernel) -> u64 {
        if !self.is_held() || speed == f64::INFINITY {
            return wanted;
        }
        let real_frame = kernel.real_clocks().now(Clock::Frames);
        let (last_frame, mut left) = self.allowance.get();
        if last_frame != real_frame {
            // One of its frames passes with the real one.
            left = left.fract() + speed - 1.0;
        }
        let allowed = wanted.min(left as u64);
        self.allowance.set((real_frame, left - allowed as f64));
        allowed
    }

    fn needs_real_frames(&self, kernel: &Kernel, skip_state: SkipStateOf<'_>) -> bool {
        let mut is_needed = kernel.any_queued(&self.timeline, |it| it.reason() == Reason::Budget);
        for region in self.unskippable.borrow().values() {
            region.visit_fibers(kernel, |fiber| {
                is_needed |= fiber.waits() != Waits::NotForTime
                    && matches!(skip_state(fiber), SkipState::Unskippable(_));
            });
            if is_needed {
                break;
            }
        }
        is_needed
    }

    fn wants_frames(&self, kernel: &Kernel) -> bool {
        let timeline = &*self.timeline;
        // A scene in a group whose scale is zero would never end, unless it waits for real time.
        let restart = || {
            let has_restarted = !timeline.has_timer_on(Clock::Real)
                && self.unskippable.borrow().values().all(|it| it.owner != self.region.owner)
                && self.restart_stopped_clocks(kernel);
            self.has_restarted_clocks.update(|before| before || has_restarted);
            has_restarted
        };
        // The alarm of one that is looking counts among the timers, unless its clock has stopped.
        let needs_frames = |it: FiberRef<'_>| it.waits() == Waits::ForTime && !it.is_looking();
        timeline.timers() > 0
            || kernel.any_queued(timeline, needs_frames)
            || (timeline.population() > 0 && restart() && timeline.timers() > 0)
    }

    /// Says whether any had stopped. The body of an interrupt may have clocks of its own.
    fn restart_stopped_clocks(&self, kernel: &Kernel) -> bool {
        let mut were_stopped = self.is_owner(kernel, |owner| owner.restart_stopped_clocks());
        if were_stopped || self.has_restarted_clocks.get() {
            self.visit_owners_group(kernel, |it| were_stopped |= it.restart_stopped_clocks());
        }
        were_stopped
    }

    /// Visits its fibers that the user has put in the same group as its owner.
    pub(super) fn visit_owners_group(&self, kernel: &Kernel, mut visit: impl FnMut(FiberRef<'_>)) {
        let group = kernel.with_fiber(self.region.owner, |owner| owner.visible_group());
        self.region.visit_fibers(kernel, |fiber| {
            if Some(fiber.visible_group()) == group {
                visit(fiber);
            }
        });
    }

    /// Sets the time scale of the timeline's next frame, and gives its length.
    fn prepare_frame(&self, kernel: &Kernel) -> FrameLength {
        let real = kernel.real_clocks();
        let recent = real.recent_frames();
        let is_hurried = self.hurries.get() > 0;
        // Time that has been stopped moves for a skip, unless it stops for some real time.
        let moves = is_hurried && real.scale() == 0.0 && !self.timeline.has_timer_on(Clock::Real);
        self.timeline.clocks().set_scale(if moves { 1.0 } else { real.scale() });
        if !is_hurried {
            return recent[0];
        }
        // The shorter of two, since a hitch says nothing of the frames to come.
        let usual = |lengths: [Nanos; 2]| {
            lengths.into_iter().filter(|&length| length > 0).min().unwrap_or(STILL_FRAME)
        };
        FrameLength { real: usual(recent.map(|it| it.real)), game: usual(recent.map(|it| it.game)) }
    }
}
