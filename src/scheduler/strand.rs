//! The fiber's side of a wait. Every wait is `begin`, then some way to get
//! listed, then `suspend`.

use std::backtrace::Backtrace;
use std::marker::PhantomData;
use std::panic::{Location, resume_unwind};
use std::thread::panicking;

use super::core::FiberRef;
use super::entry::Touches;
use super::phase::Phase;
use super::record::{Flags, Reason, State};
use crate::fiber::rules;
use crate::label::Site;
use crate::stack::{Bounds, stack_pointer};
use crate::time::{Clock, Deadline, NEVER};

/// The payload of the unwind that stops a fiber or a scope.
pub(crate) struct Stop;

/// What a wait that is not over asks for, apart from its wakers.
pub(crate) struct Parking {
    pub next_frame: bool,
    /// The earliest on each clock, in the fiber's time.
    deadlines: [u64; 5],
}

impl Parking {
    #[inline]
    pub fn new(fiber: FiberRef<'_>) -> Self {
        fiber.record.notified.set(false);
        Self { next_frame: false, deadlines: [NEVER; 5] }
    }

    /// Whether the fiber's clock has reached `deadline`. If not, asks to be
    /// resumed when it does.
    #[inline]
    pub fn reached(&mut self, fiber: FiberRef<'_>, deadline: Deadline) -> bool {
        if fiber.now(deadline.clock) >= deadline.at && !fiber.is_overtaken(deadline) {
            return true;
        }
        self.resume_at(deadline);
        false
    }

    #[inline]
    pub fn resume_at(&mut self, deadline: Deadline) {
        let earliest = &mut self.deadlines[deadline.clock as usize];
        *earliest = deadline.at.min(*earliest);
    }
}

pub(crate) struct Strand<'fiber> {
    pub(super) fiber: FiberRef<'fiber>,
    yielder: &'fiber crate::switch::Yielder<(), ()>,
    bounds: Bounds,
    /// Invariant, so that two contexts cannot be swapped.
    _brand: PhantomData<*mut &'fiber ()>,
}

impl<'fiber> Strand<'fiber> {
    #[inline]
    pub(super) fn new(
        fiber: FiberRef<'fiber>,
        yielder: &'fiber crate::switch::Yielder<(), ()>,
    ) -> Self {
        Self { fiber, yielder, bounds: fiber.record.bounds.get(), _brand: PhantomData }
    }

    /// Checks that the fiber may wait, and notes where and why it does.
    #[inline(always)]
    #[track_caller]
    pub fn begin(&mut self, reason: Reason) {
        if !self.bounds.contains(stack_pointer()) {
            rules::wrong_stack("wait", "Cx", self.bounds);
        }
        if panicking() && !self.fiber.core.run_by_cleanup.get() {
            rules::suspended_while_unwinding(self.bounds);
        }
        self.fiber.record.site.set(Some(Location::caller()));
        self.fiber.record.reason.set(reason);
        self.stop_if_asked();
    }

    /// Begins a wait that wakers can end, and makes all older wakers stale.
    #[inline(always)]
    #[track_caller]
    pub fn begin_wait(&mut self, awaited: &'static str) {
        self.begin(Reason::Wait);
        self.fiber.record.token.update(|token| token.wrapping_add(1));
        self.fiber.record.awaited.set(awaited);
    }

    /// Attributes the present wait to another line.
    pub fn set_site(&mut self, site: Site) {
        self.fiber.record.site.set(Some(site));
    }

    #[inline(always)]
    pub fn stop_if_asked(&mut self) {
        if self.fiber.record.flags.any(Flags::STOPPING) {
            self.stop();
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn next_frame(&mut self) {
        self.begin(Reason::Frame);
        if self.fiber.is_skipping() {
            return self.skip_frame();
        }
        self.fiber.make_framed(self.fiber.home(), self.stack());
        self.suspend();
    }

    /// Waits for the next frame, even in a skipped region.
    #[track_caller]
    pub fn real_next_frame(&mut self) {
        self.begin(Reason::Budget);
        self.fiber.make_framed(self.fiber.home(), self.stack());
        self.suspend();
    }

    #[cold]
    fn skip_frame(&mut self) {
        let clock = self.fiber.home().frame_clock();
        let mut parking = Parking::new(self.fiber);
        parking.resume_at(Deadline::after(clock, self.fiber.now(clock), 1));
        self.park(&parking);
    }

    /// Waits for the next run of `phase`.
    #[track_caller]
    pub fn wait_for_phase(&mut self, phase: Phase) {
        self.begin(Reason::Phase);
        if self.phase() == phase {
            self.fiber.make_framed(phase, self.stack());
        } else {
            self.fiber.make_ready(phase);
        }
        self.suspend();
        if self.phase() != phase {
            // Only a timeout resumes it anywhere else.
            self.stop();
        }
    }

    #[inline(always)]
    fn stack(&self) -> Touches {
        Touches { low: stack_pointer(), high: self.bounds.top() }
    }

    pub fn set_home(&mut self, phase: Phase) {
        self.fiber.record.home.set(phase);
    }

    /// The phase that is running. Shutdown counts as the fiber's home.
    pub fn phase(&self) -> Phase {
        self.fiber.core.phase.get().unwrap_or(self.fiber.home())
    }

    /// Suspends until a waker is used or something that `parking` asks for
    /// happens. It may return sooner.
    #[inline(always)]
    pub fn park(&mut self, parking: &Parking) {
        self.stop_if_asked();
        let fiber = self.fiber;
        let leap = Self::list(fiber, parking);
        self.suspend();
        while fiber.pop_alarm(false) {}
        if let Some(leap) = leap {
            fiber.end_leap(leap);
        }
    }

    fn list(fiber: FiberRef<'_>, parking: &Parking) -> Option<super::skip::Leap> {
        if fiber.record.notified.get() {
            fiber.make_ready(fiber.home());
            return None;
        }
        let frames = fiber.home().frame_clock();
        let last_frame = parking.deadlines[frames as usize];
        // A wait of one frame keeps its place among the others, however it was written.
        let one_frame =
            last_frame != NEVER && last_frame == fiber.now(frames) + 1 && !fiber.is_skipping();
        if parking.next_frame || one_frame {
            fiber.make_framed(fiber.home(), fiber.record.stack());
        } else {
            fiber.record.state.set(State::Parked);
            fiber.record.next_serial();
        }
        if fiber.is_skipping() {
            return fiber.begin_leap(&parking.deadlines);
        }
        for (clock, at) in Clock::ALL.into_iter().zip(parking.deadlines) {
            if at != NEVER && !(one_frame && clock == frames) {
                fiber.push_alarm(clock, at.saturating_sub(fiber.lead().on(clock)), false);
            }
        }
        None
    }

    /// Switches to whoever resumed the fiber, which must be listed by now.
    #[inline(always)]
    pub(super) fn suspend(&mut self) {
        let record = self.fiber.record;
        record.depth.set((self.bounds.top() - stack_pointer()) as u32);
        self.yielder.suspend(());
        if record.flags.any(Flags::MARKED | Flags::TRIPPED | Flags::PROBED) {
            if record.flags.any(Flags::PROBED) {
                self.answer_probes();
            }
            if record.flags.any(Flags::MARKED | Flags::TRIPPED) {
                self.stop();
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn answer_probes(&mut self) {
        while self.fiber.record.flags.any(Flags::PROBED) {
            self.fiber.core.probe.set(Some(Backtrace::force_capture()));
            self.yielder.suspend(());
        }
    }

    /// Cancels the fiber, or the one that this arm is part of, and unwinds from here.
    #[track_caller]
    pub fn exit(&mut self) -> ! {
        if !self.bounds.contains(stack_pointer()) {
            rules::wrong_stack("exit", "Cx", self.bounds);
        }
        let mut owner = self.fiber;
        while let Some(parent) = owner.record.tree.parent()
            && owner.record.flags.any(Flags::IS_ARM)
        {
            owner = owner.core.fiber(parent);
        }
        owner.mark();
        self.stop()
    }

    /// Inlined, because each frame between here and the catch slows the unwind.
    #[inline(always)]
    pub(super) fn stop(&mut self) -> ! {
        self.prepare_to_stop();
        resume_unwind(Box::new(Stop))
    }

    #[cold]
    #[inline(never)]
    fn prepare_to_stop(&mut self) {
        let fiber = self.fiber;
        while fiber.pop_alarm(false) {}
        fiber.record.throws.update(|throws| throws + 1);
        rules::limit_catches(fiber.record.throws.get(), self.bounds);
        fiber.unwind_stopped_children();
    }
}
