//! Scenes that the player can skip without losing their effects.

use crate::emitter::Emitter;
use crate::scheduler::{Cx, OpenRegion};

impl<W> Cx<'_, W> {
    /// Runs `body`, and hurries it to its end once `skip` fires.
    ///
    /// From then on, waits for time and frames cost no frames and tweens land
    /// on their end, so every effect that the script applies still happens.
    /// Arms and branches are skipped too, in the order of their deadlines.
    /// Waits for emitters, tasks, phases and conditions (`each_frame` is one)
    /// still wait; add [`wait::skipped`](crate::wait::skipped) to end one early.
    /// Skipping never expires a [`timeout`](Self::timeout), though it does end
    /// a wait for seconds that is raced against something else.
    ///
    /// No frames pass between skipped steps. So arms should signal each other
    /// with an emitter or a latch: a condition can miss a state that one sets
    /// and then clears. A tween that loses a race stays where the skip found it.
    ///
    /// Regions nest: skipping an outer one skips those inside. One run of a
    /// phase skips at most 65,536 waits, so an endless loop cannot hang it.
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
