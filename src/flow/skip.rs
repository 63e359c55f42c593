//! Scenes that the player can skip without losing their effects.

use std::cell::RefCell;
use std::panic::resume_unwind;

use super::join::Join;
use crate::emitter::Emitter;
use crate::error::catch;
use crate::scheduler::{Cx, OpenRegion};

impl<W> Cx<'_, W> {
    /// Runs `body`, and hurries it to its end once `skip` fires.
    ///
    /// From then on, the body runs in imagined frames, with its arms, its branches and
    /// the states of its machines. They have every phase and obey every group, so all
    /// that watching would do is done, in the same order, and no real frame need pass.
    ///
    /// Only waits for time and frames ask for imagined frames. A wait for an emitter,
    /// a task, a phase or a condition (`each_frame` is one) still waits; add
    /// [`wait::skipped`](crate::wait::skipped) to end one early. Regions nest: skipping
    /// an outer one skips those inside.
    ///
    /// # What a skip cannot keep
    ///
    /// - Nothing outside the scene is hurried: not the game's systems, and not the
    ///   fibers that it [spawns](Self::spawn). A wait for seconds that is raced against
    ///   one of them wins. [`frame`](Self::frame) stays the real frame.
    /// - A [`timeout`](Self::timeout) takes its real length, so a skip never expires one.
    /// - A tween jumps to its end if its fiber is the only one in the scene.
    /// - A scale of zero counts as 1 where it would keep the scene from ending, unless
    ///   the scene is waiting for real time.
    /// - A group's own clock does not skip, so a fiber that enters a group in the middle
    ///   of a skip may read another [`time`](Self::time).
    ///
    /// A frame hurries about 65,536 waits at most, so an endless loop cannot hang it.
    /// If the scene is waiting for something else meanwhile, such as a menu, its loops go
    /// back to their watched pace until it moves on.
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
        let region = OpenRegion::skippable(self.fiber());
        let trigger = region.trigger();
        let hook = skip.hook_once(move |_| trigger.fire());
        let value = body(self);
        drop((hook, region));
        self.current.rejoin_real_phase();
        value
    }

    /// Runs `body`, and [skips](Self::skippable) it for as long as `is_held` holds, which
    /// is tested once a frame. The skip can end and begin again.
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
        let (was_held, owner) = (is_held(self.peek()), self.fiber());
        let (open, mut value) = (RefCell::new(None::<OpenRegion<'_>>), None);
        Join::new(self).run(self, |arms| {
            // It starts before the region opens, so that it is outside.
            arms.start(|cx| {
                cx.next_frame();
                cx.each_frame(|world, _| {
                    let is_held = is_held(world);
                    open.borrow().as_ref()?.set_skipped(is_held);
                    None
                })
            });
            let region = OpenRegion::skippable(owner);
            region.set_skipped(was_held);
            open.replace(Some(region));
            let result = catch(|| body(arms.cx));
            open.take();
            value = Some(result.unwrap_or_else(|payload| resume_unwind(payload)));
        });
        self.current.rejoin_real_phase();
        value.expect("the body returned")
    }

    /// Runs `body` at its own pace, even in a skipped region. Skipping goes on
    /// after it.
    pub fn unskippable<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let _region = OpenRegion::unskippable(self.fiber());
        body(self)
    }

    /// Whether the fiber is being skipped. A script that waits for something
    /// outside it, such as physics, asks this and applies the result itself.
    pub fn is_skipping(&self) -> bool {
        self.fiber().is_skipping()
    }
}
