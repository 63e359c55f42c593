//! Fibers that are one closure, and so need no stack.

use crate::scheduler::{Again, Frames, Handle, Launch, Moment, Options, Reason, SchedulerRef};
use crate::time::{Deadline, Nanos, Ramp, Seconds, Span, wait_length};
use crate::wait::Timed;

fn each_frame<W: 'static, T: 'static>(
    launch: Launch<'_, W>,
    mut update: impl FnMut(&mut W, f32) -> Option<T> + 'static,
) -> Handle<T> {
    launch.without_stack(Reason::EachFrame, |mailbox| {
        move |world: &mut W, moment: &Moment| {
            let Some(value) = update(world, moment.delta) else { return Again::NextFrame };
            mailbox.put(value);
            Again::Never
        }
    })
}

/// A length that begins at the first call.
#[derive(Clone)]
enum Timing<Begun> {
    NotBegun(Nanos),
    Begun(Begun),
}

fn span_from(moment: &Moment, length: Nanos) -> Span {
    let (clock, length) = Timed::Game(length).resolve(moment.home);
    Span { clock, start: moment.now(clock), length }
}

#[derive(Clone)]
pub(crate) struct Tween<F> {
    /// `None` if it takes no frame.
    timing: Option<Timing<Ramp>>,
    update: F,
}

impl<F> Tween<F> {
    pub fn new(length: Nanos, carries_time: bool, update: F) -> Self {
        Self { timing: (length > 0 || !carries_time).then_some(Timing::NotBegun(length)), update }
    }
}

impl<W, F: FnMut(&mut W, f32)> Frames<W> for Tween<F> {
    #[inline(always)]
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        let progress = match &self.timing {
            Some(Timing::Begun(ramp)) => ramp.at(moment.now(ramp.end().clock)),
            &Some(Timing::NotBegun(length)) => {
                self.timing = Some(Timing::Begun(Ramp::new(span_from(moment, length))));
                Some(0.0)
            }
            None => None,
        };
        (self.update)(world, progress.unwrap_or(1.0));
        if progress.is_some() { Again::NextFrame } else { Again::Never }
    }

    fn end(&self) -> Option<Deadline> {
        let Some(Timing::Begun(ramp)) = &self.timing else { return None };
        Some(ramp.end())
    }
}

fn tween<W: 'static>(
    launch: Launch<'_, W>,
    length: Nanos,
    update: impl FnMut(&mut W, f32) + 'static,
) -> Handle<()> {
    let tween = Tween::new(length, launch.carries_time(), update);
    launch.without_stack(Reason::Tween, |_| tween)
}

#[derive(Clone)]
pub(crate) struct Delay<F> {
    timing: Timing<Deadline>,
    update: Option<F>,
}

impl<F> Delay<F> {
    pub fn new(length: Nanos, update: F) -> Self {
        Self { timing: Timing::NotBegun(length), update: Some(update) }
    }
}

impl<W, F: FnOnce(&mut W)> Frames<W> for Delay<F> {
    fn call(&mut self, world: &mut W, moment: &Moment) -> Again {
        if let Timing::NotBegun(length) = self.timing {
            self.timing = Timing::Begun(span_from(moment, length).end());
            return if length == 0 { Again::NextFrame } else { Again::AtItsEnd };
        }
        self.update.take().expect("it is called once at its end")(world);
        Again::Never
    }

    fn end(&self) -> Option<Deadline> {
        let Timing::Begun(end) = self.timing else { return None };
        Some(end)
    }
}

fn after<W: 'static, T: 'static>(
    launch: Launch<'_, W>,
    length: Nanos,
    update: impl FnOnce(&mut W) -> T + 'static,
) -> Handle<T> {
    launch.without_stack(Timed::Game(length).reason(), |mailbox| {
        Delay::new(length, move |world: &mut W| mailbox.put(update(world)))
    })
}

/// Fibers with no stack.
impl<W: 'static> SchedulerRef<W> {
    /// Spawns a fiber that only does [`each_frame(update)`](crate::Cx::each_frame).
    ///
    /// It has no stack, so it takes a twentieth of the memory and has nothing to
    /// unwind: cancelling it drops `update`. In every other way it is a fiber. A closure
    /// of over 56 bytes is boxed.
    ///
    /// ```
    /// # let scheduler = sinew::Scheduler::<Vec<f32>>::new();
    /// # let (bullet, speed) = (0, 30.0);
    /// scheduler.spawn_each_frame(move |positions, dt| {
    ///     positions[bullet] += speed * dt;
    ///     (positions[bullet] > 100.0).then_some(())
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn spawn_each_frame<T: 'static>(
        &self,
        update: impl FnMut(&mut W, f32) -> Option<T> + 'static,
    ) -> Handle<T> {
        self.spawn_each_frame_with(Options::new(), update)
    }

    /// Like [`spawn_each_frame`](Self::spawn_each_frame), with [`Options`].
    #[inline]
    #[track_caller]
    pub fn spawn_each_frame_with<T: 'static>(
        &self,
        options: impl Into<Options>,
        update: impl FnMut(&mut W, f32) -> Option<T> + 'static,
    ) -> Handle<T> {
        each_frame(self.launch(options.into().for_body(&update)), update)
    }

    /// Spawns a fiber with [no stack](Self::spawn_each_frame) that only does
    /// [`tween(length, update)`](crate::Cx::tween).
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[track_caller]
    pub fn spawn_tween(
        &self,
        length: impl Seconds,
        update: impl FnMut(&mut W, f32) + 'static,
    ) -> Handle<()> {
        self.spawn_tween_with(Options::new(), length, update)
    }

    /// Like [`spawn_tween`](Self::spawn_tween), with [`Options`].
    #[track_caller]
    pub fn spawn_tween_with(
        &self,
        options: impl Into<Options>,
        length: impl Seconds,
        update: impl FnMut(&mut W, f32) + 'static,
    ) -> Handle<()> {
        let length = wait_length(length);
        tween(self.launch(options.into().for_body(&update)), length, update)
    }

    /// Spawns a fiber with [no stack](Self::spawn_each_frame) that does
    /// [`wait_seconds(delay)`](crate::Cx::wait_seconds), and then calls `update`.
    ///
    /// # Panics
    ///
    /// If `delay` is NaN.
    #[track_caller]
    pub fn spawn_after<T: 'static>(
        &self,
        delay: impl Seconds,
        update: impl FnOnce(&mut W) -> T + 'static,
    ) -> Handle<T> {
        self.spawn_after_with(Options::new(), delay, update)
    }

    /// Like [`spawn_after`](Self::spawn_after), with [`Options`].
    #[track_caller]
    pub fn spawn_after_with<T: 'static>(
        &self,
        options: impl Into<Options>,
        delay: impl Seconds,
        update: impl FnOnce(&mut W) -> T + 'static,
    ) -> Handle<T> {
        let delay = wait_length(delay);
        after(self.launch(options.into().for_body(&update)), delay, update)
    }
}
