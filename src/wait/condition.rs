//! Waits for something to be true.

use super::protocol::{Described, Wait};
use super::timed::Timed;
use crate::scheduler::{Again, Cx, Frames, Moment, Reason};
use crate::skip::{SkipWatcher, Skips};
use crate::time::{Clock, Deadline, Nanos, Seconds, wait_length};

/// How long [`skipped`] takes in a held skip.
const HELD_LINE: Nanos = 500_000_000;

/// The wait of [`Cx::wait_until`], as a value. Its fiber is resumed each frame
/// to check it. Inside [`first`](super::first), the closure needs its type:
/// `until(|game: &Game| game.is_over)`.
pub fn until<W>(mut condition: impl FnMut(&W) -> bool) -> impl Wait<W, Output = ()> {
    Described::new("a condition", move |waiting| {
        waiting.check_next_frame();
        condition(waiting.world()).then_some(())
    })
}

/// Waits until the fiber [is being skipped](Cx::skippable). Use it to cut short
/// a wait that a skip would leave alone.
///
/// Under [`skip_while`](Cx::skip_while) it takes half a second of the scene's time, so that lines
/// go by at a speed at which the player can stop them.
///
/// ```
/// use sinew::wait::{first, skipped};
///
/// fn say(cx: &mut sinew::Cx<String>, line: &str, key_pressed: &sinew::Emitter) {
///     *cx.world() = line.into();
///     cx.wait_for(first(key_pressed, skipped()));
/// }
/// ```
pub fn skipped<W>() -> impl Wait<W, Output = ()> {
    let mut watcher = None;
    let mut end = None;
    Described::new("a skip", move |waiting| {
        let fiber = waiting.fiber;
        watcher = watcher.take().or_else(|| SkipWatcher::new(fiber));
        if !Skips::is_skipping(fiber) {
            end = None;
            return None;
        }
        let start_line = || Deadline::after(Clock::Real, fiber.now(Clock::Real), HELD_LINE);
        let is_over =
            !Skips::is_held(fiber) || waiting.reached(*end.get_or_insert_with(start_line));
        is_over.then_some(())
    })
}

impl<W> Cx<'_, W> {
    /// Calls `update` with the world and [`delta`](Self::delta), now and then once
    /// a frame, until it gives a value.
    ///
    /// This is cheaper than a loop around [`next_frame`](Self::next_frame),
    /// because the scheduler calls `update` without switching to the fiber's
    /// stack. It is cheapest for a `move` closure of up to 56 bytes. A panic in
    /// `update` continues in this fiber.
    ///
    /// When one `each_frame` follows another, both are called in the frame where
    /// they meet. So test for the end first, and move only if it has not come,
    /// as [`each_frame_for`](Self::each_frame_for) does.
    ///
    /// ```
    /// # struct Game { key: Option<char> }
    /// # fn menu(cx: &mut sinew::Cx<Game>) {
    /// let key = cx.each_frame(|game, _dt| game.key.take());
    /// # }
    /// ```
    #[inline]
    #[track_caller]
    pub fn each_frame<T>(&mut self, mut update: impl FnMut(&mut W, f32) -> Option<T>) -> T {
        self.every_frame(Reason::EachFrame, move |world, moment| update(world, moment.delta))
    }

    /// Like [`each_frame`](Self::each_frame), but gives `None` once `length` of
    /// game time has passed. `update` is not called in that frame, so one such
    /// call can follow another. Unlike a timeout, it unwinds nothing.
    ///
    /// ```
    /// # fn dash(cx: &mut sinew::Cx<f32>) {
    /// let hit_the_wall = cx.each_frame_for(0.3, |x, dt| {
    ///     *x += 20.0 * dt;
    ///     (*x > 100.0).then_some(())
    /// });
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[inline]
    #[track_caller]
    pub fn each_frame_for<T>(
        &mut self,
        length: impl Seconds,
        mut update: impl FnMut(&mut W, f32) -> Option<T>,
    ) -> Option<T> {
        let span = Timed::Game(wait_length(length)).span(self.fiber());
        let end = span.end();
        let value = self.every_frame(Reason::EachFrameFor, move |world, moment| {
            if moment.now(end.clock) < end.at {
                update(world, moment.delta).map(Some)
            } else {
                Some(None)
            }
        });
        if value.is_none() {
            self.fiber().end_span(span);
        }
        value
    }

    /// Tests `condition` now and then once a frame, until it holds. Nothing
    /// else runs between the test and this fiber, so it still holds on return.
    #[inline]
    #[track_caller]
    pub fn wait_until(&mut self, mut condition: impl FnMut(&W) -> bool) {
        self.look_each_frame(move |world| condition(world).then_some(()));
    }

    /// A condition that gives a value.
    #[inline]
    #[track_caller]
    pub(crate) fn look_each_frame<T>(&mut self, mut look: impl FnMut(&W) -> Option<T>) -> T {
        self.every_frame(Reason::Condition, move |world, _| look(world))
    }

    /// Like [`wait_until`](Self::wait_until), for a condition to stop holding.
    #[inline]
    #[track_caller]
    pub fn wait_while(&mut self, mut condition: impl FnMut(&W) -> bool) {
        self.wait_until(move |world| !condition(world));
    }

    #[inline]
    #[track_caller]
    fn every_frame<T>(
        &mut self,
        reason: Reason,
        mut call: impl FnMut(&mut W, &Moment) -> Option<T>,
    ) -> T {
        self.current.begin(reason);
        let moment = self.fiber().moment();
        let mut value = call(self.world(), &moment);
        if value.is_none() && size_of::<Option<T>>() <= size_of::<usize>() {
            value = self.wait_in_callback(UntilSome { call, value }).value;
        } else if value.is_none() {
            let place = &mut value;
            _ = self.wait_in_callback(move |world: &mut W, moment: &Moment| {
                // The place is on the cold stack, so leave it alone until the end.
                let Some(value) = call(world, moment) else { return Again::NextFrame };
                *place = Some(value);
                Again::Never
            });
        }
        value.expect("the callback was done")
    }
}

/// It keeps a small value itself, so that nothing touches the stack before that has been fetched.
struct UntilSome<Call, T> {
    call: Call,
    value: Option<T>,
}

impl<W, T, Call: FnMut(&mut W, &Moment) -> Option<T>> Frames<W> for UntilSome<Call, T> {
    #[inline(always)]
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        let Some(value) = (self.call)(world, moment) else { return Again::NextFrame };
        self.value = Some(value);
        Again::Never
    }
}
