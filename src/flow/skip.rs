//! Scenes that the player can skip without losing their effects.

use std::cell::RefCell;
use std::panic::resume_unwind;

use super::join::{Join, Verdict};
use crate::emitter::Emitter;
use crate::error::catch;
use crate::names::Function;
use crate::scheduler::{Cx, Scheduler};
use crate::skip::{OpenRegion, Skips, Speed};

impl<W> Cx<'_, W> {
    /// Runs `body`, and hurries it to its end once `skip` fires.
    ///
    /// From then on, the body runs in imagined frames, with its arms, its branches and
    /// the states of its machines. They have every phase and obey every group, so all
    /// that watching would do is done, in the same order, and no real frame need pass.
    ///
    /// Waits for time and frames ask for imagined frames, and so does
    /// [`each_frame`](Self::each_frame). A wait for an emitter, a task, a phase or a condition
    /// still waits, and so does a state that has only hooks; add
    /// [`wait::skipped`](crate::wait::skipped) to end a wait early.
    /// Regions nest: skipping an outer one skips those inside.
    ///
    /// # What a skip cannot keep
    ///
    /// - Nothing outside the scene is hurried: not the game's systems, and not the
    ///   fibers that it [spawns](crate::SchedulerRef::spawn). A wait for seconds that is raced against
    ///   one of them wins. [`frame`](crate::SchedulerRef::frame) stays the real frame.
    /// - Each region that is skipped has frames of its own, so two of them keep no order between
    ///   them. Make actors that cue each other arms of one region, or cue with a
    ///   [`Latch`](crate::Latch).
    /// - A [`timeout`](Self::timeout) takes its real length, so a skip never expires one. The
    ///   limit of [`each_frame_for`](Self::each_frame_for) asks for no imagined frames either.
    /// - A tween jumps to its end if its fiber is the only one in the scene.
    /// - A scale of zero counts as 1 where it would keep the scene from ending, unless
    ///   the scene is waiting for real time.
    /// - A group's own clock does not skip, so a fiber that enters a group in the middle
    ///   of a skip may read another [`time`](Self::time).
    ///
    /// A frame hurries about 65,536 turns at most, so an endless loop cannot hang it. A scene that
    /// is still in the same loop after that many, as when it polls for a choice, goes back to its
    /// watched pace until it moves on.
    ///
    /// ```
    /// # struct Stage { fade: f32, gold: u32 }
    /// # fn intro(cx: &mut sinew::Cx<Stage>, escape: &sinew::Emitter) {
    /// cx.skippable(escape, |cx| {
    ///     cx.tween(2.0, |stage, t| stage.fade = t);
    ///     cx.wait_seconds(5.0);
    ///     cx.world().gold += 100;
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn skippable<Payload, T>(
        &mut self,
        skip: &Emitter<Payload>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let region = OpenRegion::skippable(self);
        let trigger = region.trigger();
        let hook = skip.hook_once(move |_| trigger());
        let value = body(self);
        drop((hook, region));
        self.current.rejoin_real_phase();
        value
    }

    /// Runs `body`, and [skips](Self::skippable) it for as long as `is_held` holds, which
    /// is tested once a frame. What a skip hurries goes at ten times its speed, or at
    /// [the one that you set](Scheduler::set_skip_speed), so letting go stops it.
    ///
    /// ```
    /// # struct Game { control_is_down: bool }
    /// # fn chapter(_: &mut sinew::Cx<Game>) {}
    /// # fn read(cx: &mut sinew::Cx<Game>) {
    /// cx.skip_while(|game| game.control_is_down, chapter);
    /// # }
    /// ```
    #[track_caller]
    pub fn skip_while<T>(
        &mut self,
        mut is_held: impl FnMut(&W) -> bool,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T
    where
        W: 'static,
    {
        let was_held = is_held(self.peek());
        let open = RefCell::new(None::<OpenRegion<'_>>);
        let mut value = None;
        Join::new(self).run(self, |arms| {
            // It starts before the region opens, so that it is outside.
            arms.start(Function::of(&is_held), |cx| {
                cx.next_frame();
                cx.wait_until(|world| {
                    let is_held = is_held(world);
                    open.borrow().as_ref().inspect(|region| region.set_held(is_held));
                    false
                });
                Verdict::GoOn
            });
            let region = OpenRegion::skippable(arms.cx);
            region.set_held(was_held);
            open.replace(Some(region));
            let result = catch(|| body(arms.cx));
            open.take();
            value = Some(result.unwrap_or_else(|payload| resume_unwind(payload)));
        });
        self.current.rejoin_real_phase();
        value.expect("the body returned")
    }

    /// Runs `body` at its own pace, even in a skipped region. The rest of its scene keeps pace
    /// with it, and skipping goes on after it.
    pub fn unskippable<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let _region = OpenRegion::unskippable(self);
        body(self)
    }

    /// Whether the fiber is being skipped. A fiber that waits for something
    /// outside it, such as physics, asks this and applies the result itself.
    pub fn is_skipping(&self) -> bool {
        Skips::is_skipping(self.fiber())
    }
}

impl<W> Scheduler<W> {
    /// Sets how many times faster a scene runs under [`skip_while`](Cx::skip_while). The default
    /// is 10. With infinity, it hurries as a [`skippable`](Cx::skippable) one does.
    ///
    /// # Panics
    ///
    /// Unless `speed` is 1 or more.
    #[track_caller]
    pub fn set_skip_speed(&self, speed: impl Into<f64>) {
        let speed = speed.into();
        assert!(speed >= 1.0, "cannot skip at a speed of {speed}: it must be 1 or more");
        Skips::set_speed(self.runtime().kernel(), Speed(speed));
    }
}
