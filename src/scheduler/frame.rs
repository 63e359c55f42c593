//! The start of a frame or a fixed step: clocks move, and waits become ready.
//!
//! This fixes the order between kinds of wake-up. A phase resumes:
//!
//! 1. frame waits, by when they began;
//! 2. timers on game or fixed time, then on real time, each by deadline;
//! 3. fibers that were woken or spawned since its last run, in that order.
//!
//! Real time does not move between fixed steps, so in `Fixed` a timer on it
//! counts as woken at the start of the frame.

use super::core::Core;
use super::phase::Phase;
use crate::time::{Clock, Nanos};

impl Core {
    pub(super) fn begin_frame(&self, real: Nanos, game: Nanos) {
        self.report_if_frame_never_ended();
        self.take_in();
        self.resumes_before_frame.set(self.resumes.get());
        self.meter.borrow_mut().reset();
        self.clocks.begin_frame(real, game);
        self.gather(Phase::ONCE_A_FRAME, Clock::Frames, &[Clock::Game, Clock::Real]);
        crate::stack::age_pool();
    }

    pub(super) fn begin_step(&self) {
        self.take_in();
        self.clocks.begin_step();
        self.gather([Phase::Fixed], Clock::Steps, &[Clock::Fixed]);
    }

    fn gather<const N: usize>(&self, phases: [Phase; N], frames: Clock, times: &[Clock]) {
        let lanes = phases.map(|phase| self.lane(phase));
        let woken = lanes.map(|lane| lane.ready.borrow().len());
        self.expire(frames);
        for lane in lanes {
            let mut next = lane.next.borrow_mut();
            lane.ready.borrow_mut().extend(next.iter());
            next.clear();
        }
        times.iter().for_each(|&clock| self.expire(clock));
        for (lane, woken) in lanes.into_iter().zip(woken) {
            lane.ready.borrow_mut().rotate_left(woken);
        }
    }
}
