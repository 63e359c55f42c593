//! A body that freezes while a handler runs.

use std::sync::Arc;
use std::task::Wake;

use super::join::{Join, Verdict};
use crate::emitter::{Buffered, Emitter};
use crate::error::catch;
use crate::names::Function;
use crate::scheduler::{Cx, Pause, Trigger};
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

/// The firings that have yet to be handled, each with its freeze of the body.
type Firings<Payload> = Buffered<Payload, (Payload, Option<Pause>)>;

/// Stops a run of a handler.
struct Restart(parking_lot::Mutex<Option<Trigger>>);

impl Wake for Restart {
    fn wake(self: Arc<Self>) {
        let trigger = self.0.lock().take();
        trigger.into_iter().for_each(Trigger::fire);
    }
}

impl<W: 'static> Cx<'_, W> {
    /// Runs `body`. When `emitter` fires, the body, its branches and the states of its
    /// machines freeze in place, and `handler` runs. It may wait, and it chooses what becomes of
    /// the body, whose clocks stand still for as long as the handler takes.
    /// Gives `None` if the body is abandoned.
    ///
    /// A firing during the handler is queued: the handler runs once for each,
    /// in order, and the body stays frozen until the last has chosen
    /// [`Reaction::Resume`]. Abandoning it drops those still queued. So three stuns of a second last
    /// three; for one, use [`interruptible_restarting`](Self::interruptible_restarting).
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
        self.interrupt(emitter, body, |cx, payload, _| handler(cx, payload))
    }

    /// Like [`interruptible`](Self::interruptible), but a new firing unwinds the handler and starts
    /// it again. The body stays frozen until a run of the handler has returned.
    ///
    /// Until the body ends, the handler is called for each firing, and runs at least up to its first
    /// wait. Only a run that returns has a say, so to abandon the body whatever comes next, return
    /// before the first wait.
    ///
    /// ```
    /// # use sinew::{Cx, Emitter, Reaction};
    /// # struct Orc { health: u32 }
    /// # fn attack(_: &mut Cx<Orc>) {}
    /// # fn fight(cx: &mut Cx<Orc>, hit: &Emitter<u32>) {
    /// cx.interruptible_restarting(hit, attack, |cx, damage| {
    ///     cx.world().health -= damage; // Every hit hurts.
    ///     cx.wait_seconds(1.0); // The stun ends a second after the last.
    ///     Reaction::Resume
    /// });
    /// # }
    /// ```
    #[track_caller]
    pub fn interruptible_restarting<Payload: Clone + Send + 'static, T>(
        &mut self,
        emitter: &Emitter<Payload>,
        body: impl FnOnce(&mut Cx<'_, W>) -> T,
        mut handler: impl FnMut(&mut Self, Payload) -> Reaction,
    ) -> Option<T> {
        self.interrupt(emitter, body, |cx, payload, firings| {
            let restart = Restart(parking_lot::Mutex::new(Some(cx.current.open_cancel_scope())));
            let result = catch(|| {
                let _watcher = firings.wake_once_any_is_queued(Arc::new(restart).into());
                handler(cx, payload)
            });
            cx.current.close_scope(result).unwrap_or(Reaction::Resume)
        })
    }

    #[inline(always)]
    #[track_caller]
    fn interrupt<Payload: Clone + Send + 'static, T>(
        &mut self,
        emitter: &Emitter<Payload>,
        body: impl FnOnce(&mut Cx<'_, W>) -> T,
        mut handler: impl FnMut(&mut Self, Payload, &Firings<Payload>) -> Reaction,
    ) -> Option<T> {
        let site = std::panic::Location::caller();
        let freezer = self.fiber().own_group().hidden_child("interruptible");
        let firings = emitter.buffer_freezing(Some(freezer.clone()));

        let mut value = None;
        let mut abandoned = false;
        let join = Join::new(self);
        join.run(self, |arms| {
            arms.start_in(Some(&freezer), Function::of(&body), |cx| {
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
                abandoned = handler(arms.cx, payload, &firings) == Reaction::Abandon;
            }
        });
        value.filter(|_| !abandoned)
    }
}
