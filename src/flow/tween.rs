//! A value that goes from 0 to 1 over time.

use crate::scheduler::{Cx, FiberRef, Reason};
use crate::time::{Seconds, wait_length};
use crate::wait::{Described, Timed};

impl<W> Cx<'_, W> {
    /// Calls `step` with `t` = 0 now, then once a frame as `t` rises with the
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
    pub fn tween(&mut self, length: impl Seconds, mut step: impl FnMut(&mut W, f32)) {
        let length = Timed::Game(wait_length(length));
        self.strand.begin(Reason::Tween);
        let fiber = self.fiber();
        let (end, (clock, span)) = (length.deadline(fiber), length.resolve(fiber));
        fiber.note_tween_end(end);
        step(self.world(), 0.0);

        // The closure takes `step` along, so that a frame touches no stack, and
        // hands it back for the last call.
        let (start, per_unit) = (fiber.now(clock), 1.0 / span as f32);
        let mut step = Some(step);
        let mut progress = move |world: &mut W, fiber: FiberRef<'_>| {
            let now = fiber.now(clock);
            if now >= end.at || fiber.is_skipping() {
                return step.take();
            }
            step.as_mut()?(world, ((now - start) as f32 * per_unit).min(1.0_f32.next_down()));
            None
        };
        let skipped = fiber.is_skipping().then(|| progress(self.world(), fiber)).flatten();
        let mut step = skipped.unwrap_or_else(|| self.run_steps(progress));
        if fiber.now(clock) < end.at || fiber.is_overtaken(end) {
            self.wait_for(Described::new("a tween", |waiting| waiting.reached(end).then_some(())));
        }
        step(self.world(), 1.0);
    }
}
