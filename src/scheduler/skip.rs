//! Skipped regions: time passes for their fibers, and no frames do.
//!
//! A skipped wait goes into a queue ordered by its deadline in imagined time.
//! Whenever nothing else is ready, the earliest is released, and its fiber's
//! clock gains a *lead* over its group's. Timeouts use the group's clock, so
//! skipping never expires one.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use super::core::{Core, FiberRef};
use super::cx::Cx;
use super::phase::Phase;
use super::record::Reason;
use super::scope::{Kind, Trigger};
use crate::collections::{Index, Tree};
use crate::time::{Clock, NEVER, Nanos};

/// Eighteen minutes of one fiber's frames at 60 Hz. The rest wait for the next
/// run, so an endless loop cannot hang the frame.
const SKIPS_PER_RUN: u32 = 1 << 16;

/// What a frame counts for while the clock stands still.
const STILL_FRAME: Nanos = 16_666_667;

/// A frame this long says nothing of how long the skipped ones would have been.
const HITCH: Nanos = 250_000_000;

pub(super) struct Region {
    mode: Cell<Mode>,
    outer: Option<Rc<Region>>,
}

#[derive(Clone, Copy)]
enum Mode {
    /// As the region around it is: not skipped yet, or ended.
    Inherit,
    Skipped,
    Unskippable,
}

/// How far a fiber's clocks are ahead of its group's.
#[derive(Clone, Copy, Default)]
pub(super) struct Lead {
    nanos: Nanos,
    frames: u64,
}

impl Lead {
    #[inline]
    pub fn on(self, clock: Clock) -> u64 {
        if clock.counts() { self.frames } else { self.nanos }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Skipped {
    due: u128,
    began: u64,
    index: Index,
    serial: u32,
}

#[derive(Default)]
pub(super) struct SkipQueue {
    now: Cell<u128>,
    left: Cell<u32>,
    waits: RefCell<BinaryHeap<Reverse<Skipped>>>,
}

impl SkipQueue {
    pub fn begin_run(&self) {
        self.left.set(SKIPS_PER_RUN);
    }
}

/// A skipped wait in progress.
pub(super) struct Leap {
    from: u128,
    length: Nanos,
    frame: Nanos,
}

impl Core {
    /// Readies the skipped waits that end first, and says whether there were any.
    pub(super) fn release_skipped(&self, phase: Phase) -> bool {
        let queue = &self.lane(phase).skipped;
        let mut waits = queue.waits.borrow_mut();
        let mut released = false;
        while let Some(Reverse(wait)) = waits.peek() {
            if if released { wait.due > queue.now.get() } else { queue.left.get() == 0 } {
                break;
            }
            let fiber = self.fiber(wait.index);
            if fiber.record.serial.get() == wait.serial {
                // A branch whose region has ended goes back to waiting in earnest.
                if fiber.is_skipping() {
                    queue.now.set(wait.due);
                }
                queue.left.update(|left| left.saturating_sub(1));
                fiber.make_ready(phase);
                released = true;
            }
            waits.pop();
        }
        released
    }
}

impl FiberRef<'_> {
    #[inline(always)]
    pub(crate) fn is_skipping(self) -> bool {
        self.record.in_region.get() && self.region_is_skipped()
    }

    fn region_is_skipped(self) -> bool {
        let region = self.record.region.borrow();
        let verdict = |region: &Region| match region.mode.get() {
            Mode::Inherit => None,
            Mode::Skipped => Some(true),
            Mode::Unskippable => Some(false),
        };
        std::iter::successors(region.as_deref(), |region| region.outer.as_deref())
            .find_map(verdict)
            .unwrap_or(false)
    }

    pub(super) fn set_region(self, region: Option<Rc<Region>>) {
        self.record.in_region.set(region.is_some());
        self.record.region.replace(region);
    }

    #[inline(always)]
    pub(super) fn lead(self) -> Lead {
        if self.record.has_lead.get() { self.record.lead.get() } else { Lead::default() }
    }

    fn set_lead(self, lead: Lead) {
        self.record.has_lead.set(lead.nanos > 0 || lead.frames > 0);
        self.record.lead.set(lead);
    }

    pub(super) fn inherit_skipping(self, parent: Self) {
        self.set_lead(parent.lead());
        self.set_region(parent.record.region.borrow().clone());
    }

    /// The time that an arm skipped has passed for its caller too.
    pub(super) fn bequeath_lead(self) {
        let Some(parent) = self.record.tree.parent().map(|index| self.core.fiber(index)) else {
            return;
        };
        let (own, lead) = (self.lead(), parent.lead());
        parent.set_lead(Lead {
            nanos: lead.nanos.max(own.nanos),
            frames: lead.frames.max(own.frames),
        });
    }

    /// Skips a region that this fiber opened, and rouses the waits that may care.
    pub(super) fn skip(self, region: &Region) {
        region.mode.set(Mode::Skipped);
        let rouse = |index| {
            let fiber = self.core.fiber(index);
            let reason = fiber.record.reason.get();
            if matches!(reason, Reason::Frame | Reason::Tween | Reason::Wait) && fiber.is_skipping()
            {
                fiber.rouse();
            }
            true
        };
        Tree::walk(self.index, |index| &self.core.records[index].tree, rouse);
    }

    /// Queues the fiber for the first of `deadlines`, one for each clock.
    #[cold]
    pub(super) fn begin_leap(self, deadlines: &[u64; 5]) -> Option<Leap> {
        let frame = Some((self.delta() * 1e9).round() as Nanos).filter(|&frame| frame > 0);
        let frame = frame.unwrap_or(STILL_FRAME);
        let length = |(clock, &at): (Clock, &u64)| {
            let left = at.saturating_sub(self.now(clock));
            (at != NEVER).then(|| left.saturating_mul(if clock.counts() { frame } else { 1 }))
        };
        let length = Clock::ALL.into_iter().zip(deadlines).filter_map(length).min()?;
        // A watched wait ends on a frame. Do the same, so that ties fall the same way.
        let length =
            if frame < HITCH { length.div_ceil(frame).saturating_mul(frame) } else { length };

        let queue = &self.core.lane(self.home()).skipped;
        let from = queue.now.get();
        queue.waits.borrow_mut().push(Reverse(Skipped {
            due: from + u128::from(length),
            began: self.core.next_id(),
            index: self.index,
            serial: self.record.serial.get(),
        }));
        Some(Leap { from, length, frame })
    }

    /// Adds to the lead as much of the leap as has passed.
    #[cold]
    pub(super) fn end_leap(self, leap: Leap) {
        let passed = self.core.lane(self.home()).skipped.now.get() - leap.from;
        let passed = passed.min(leap.length.into()) as Nanos;
        let lead = self.lead();
        self.set_lead(Lead {
            nanos: lead.nanos.saturating_add(passed),
            frames: lead.frames.saturating_add(passed / leap.frame),
        });
    }
}

/// Keeps a fiber in a region until dropped.
struct Inside<'a> {
    fiber: FiberRef<'a>,
    region: Rc<Region>,
}

impl<'a> Inside<'a> {
    fn enter(fiber: FiberRef<'a>, mode: Mode) -> (Self, Trigger) {
        let region = Rc::new(Region { mode: mode.into(), outer: fiber.record.region.take() });
        fiber.set_region(Some(region.clone()));
        let trigger = fiber.open_scope(Kind::Skip(region.clone()));
        (Self { fiber, region }, trigger)
    }
}

impl Drop for Inside<'_> {
    fn drop(&mut self) {
        self.fiber.close_scope();
        // For the branches that outlive the region.
        self.region.mode.set(Mode::Inherit);
        self.fiber.set_region(self.region.outer.clone());
    }
}

impl<W> Cx<'_, W> {
    /// Runs `body` in a region that its trigger skips.
    pub(crate) fn in_skippable<T>(&mut self, body: impl FnOnce(&mut Self, Trigger) -> T) -> T {
        let (_inside, trigger) = Inside::enter(self.fiber(), Mode::Inherit);
        body(self, trigger)
    }

    pub(crate) fn in_unskippable<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let _inside = Inside::enter(self.fiber(), Mode::Unskippable);
        body(self)
    }
}
