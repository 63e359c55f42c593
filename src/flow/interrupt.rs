//! A body that freezes while a handler runs.

use super::join::{Join, Verdict};
use crate::emitter::Emitter;
use crate::scheduler::Cx;
use crate::wait::items::{Either, Wait};
use crate::wait::{Described, first};

/// What becomes of an [interrupted](Cx::interruptible) body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reaction {
    /// It goes on from where it froze.
    Resume,
    /// It is unwound.
    Abandon,
}

impl<W: 'static> Cx<'_, W> {
    /// Runs `body`. When `emitter` fires, the body, its branches and the states of its
    /// machines freeze in place, and `handler` runs. It may wait, and it chooses what becomes of
    /// the body, whose clocks stand still for as long as the handler takes.
    /// Gives `None` if the body is abandoned.
    ///
    /// A firing during the handler is queued: the handler runs once for each,
    /// in order, and the body stays frozen until the last has chosen
    /// [`Reaction::Resume`]. Abandoning it drops those still queued.
    ///
    /// A branch that is given a group follows that group, and does not freeze.
    ///
    /// ```
    /// # use sinew::{Cx, Emitter, Reaction};
    /// # fn attack(_: &mut Cx<()>) {}
    /// # fn fight(cx: &mut Cx<()>, hit: &Emitter<u32>) {
    /// cx.interruptible(hit, attack, |cx, damage| {
    ///     cx.wait_seconds(0.5);
    ///     if damage > 20 { Reaction::Abandon } else { Reaction::Resume }
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn interruptible<Payload: Clone + Send + 'static, T>(
        &mut self,
        emitter: &Emitter<Payload>,
        body: impl FnOnce(&mut Cx<'_, W>) -> T,
        mut handler: impl FnMut(&mut Self, Payload) -> Reaction,
    ) -> Option<T> {
        let site = std::panic::Location::caller();
        let freezer = self.fiber().own_group().hidden_child("interruptible");
        let firings = emitter.buffer_freezing(Some(freezer.clone()));

        let mut value = None;
        let mut abandoned = false;
        let join = Join::new(self);
        join.run(self, |arms| {
            arms.start_in(Some(&freezer), |cx| {
                value = Some(body(cx));
                Verdict::Decided
            });
            let next = || {
                Described::new(
                    "its body or an interrupt",
                    first(join.over(), firings.next()).begin(),
                )
            };
            while !abandoned
                && let Either::Right(Ok((payload, _freeze))) = arms.cx.wait_at(site, next())
            {
                let _pause = freezer.pause();
                abandoned = handler(arms.cx, payload) == Reaction::Abandon;
            }
        });
        value.filter(|_| !abandoned)
    }
}
