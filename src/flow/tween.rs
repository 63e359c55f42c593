//! A value that goes from 0 to 1 over time.

use crate::scheduler::{Again, Cx, FiberRef, Frames, Moment, Reason};
use crate::time::{Deadline, Nanos, Ramp, Seconds, Span, wait_length};
use crate::wait::Timed;

/// The calls between the first and the last.
struct Middle<F> {
    ramp: Ramp,
    update: F,
}

impl<W, F: FnMut(&mut W, f32)> Frames<W> for Middle<F> {
    #[inline(always)]
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        match self.ramp.at(moment.now(self.ramp.end().clock)) {
            None => Again::Never,
            Some(_) if moment.may_jump => Again::AtItsEnd,
            Some(progress) => {
                (self.update)(world, progress);
                Again::NextFrame
            }
        }
    }

    fn end(&self) -> Option<Deadline> {
        Some(self.ramp.end())
    }
}

impl<W> Cx<'_, W> {
    /// Calls `update` with `t` = 0 now, then once a frame as `t` rises with the
    /// fiber's clock. The last call has exactly 1.0, in the frame in which
    /// [`wait_seconds(length)`](Self::wait_seconds) would return.
    ///
    /// For easing, pass `t` through any function.
    ///
    /// ```
    /// # fn open(cx: &mut sinew::Cx<f32>) {
    /// cx.tween(0.5, |door_angle, t| *door_angle = 90.0 * t * t);
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[inline]
    #[track_caller]
    pub fn tween(&mut self, length: impl Seconds, update: impl FnMut(&mut W, f32)) {
        let length = wait_length(length);
        let fiber = self.fiber();
        self.current.begin(Reason::Tween);
        let span = tween_span(fiber, length);
        self.follow_ramp(Ramp::new(span), span, update);
    }

    /// The rest of a tween whose wait has begun. `span` is what is left of it, or all.
    #[inline(always)]
    pub(crate) fn follow_ramp(
        &mut self,
        ramp: Ramp,
        span: Span,
        mut update: impl FnMut(&mut W, f32),
    ) {
        let fiber = self.fiber();
        let end = ramp.end();
        match ramp.at(fiber.now(end.clock)) {
            Some(progress) => {
                update(self.world(), progress);
                update = self.wait_in_callback(Middle { ramp, update }).update;
                self.current.stop_unless_reached(end);
            }
            None => self.current.pass_without_a_frame(),
        }
        fiber.end_span(span);
        update(self.world(), 1.0);
    }
}

#[inline]
pub(crate) fn tween_span(fiber: FiberRef<'_>, length: Nanos) -> Span {
    match length {
        0 if fiber.carries_time() => fiber.begin_span(fiber.home().time_clock(), 0),
        _ => Timed::Game(length).span(fiber),
    }
}
