//! A fiber's moves between groups.

use super::join::{Join, Verdict};
use crate::names::Function;
use crate::scheduler::{Cx, Group};

impl<W: 'static> Cx<'_, W> {
    /// Moves this fiber to `group`, as a thrown spear leaves its thrower's. Its clocks go
    /// on from where they were, and the fibers that it has started stay where they are.
    ///
    /// If the group is paused this waits, and if it is cancelled this unwinds.
    ///
    /// # Panics
    ///
    /// In an arm, or if the group belongs to another scheduler.
    #[track_caller]
    pub fn join_group(&mut self, group: &Group) {
        self.fiber().expect_own(group);
        assert!(
            !self.fiber().is_arm(),
            "cannot join group {:?} from an arm, which must end with its caller; run the block \
             with `Cx::in_group`",
            group.name()
        );
        self.fiber().join(group);
        self.current.obey_pause();
    }

    /// Runs `body` as an [arm](Self::race) in `group`, under that group's pause and time
    /// scale. Gives `None` if the group's fibers are cancelled first; this fiber goes on.
    ///
    /// ```
    /// # fn die(cx: &mut sinew::Cx<f32>, unscaled: &sinew::Group) {
    /// cx.root().set_time_scale(0.0);
    /// cx.in_group(unscaled, |cx| cx.tween(0.5, |fade, t| *fade = t));
    /// cx.root().set_time_scale(1.0);
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If the group belongs to another scheduler.
    #[track_caller]
    pub fn in_group<T>(
        &mut self,
        group: &Group,
        body: impl FnOnce(&mut Cx<'_, W>) -> T,
    ) -> Option<T> {
        self.fiber().expect_own(group);
        let mut value = None;
        Join::new(self).run(self, |arms| {
            arms.start_in(Some(group), Function::of(&body), |cx| {
                cx.current.obey_pause();
                value = Some(body(cx));
                Verdict::Decided
            });
            arms.wait();
        });
        value
    }
}
