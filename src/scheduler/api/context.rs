//! Lends an engine's context to fibers for the length of a tick.
//!
//! The context may borrow for any lifetime `'a`, which is forgotten here. That is sound because
//! a fiber reaches it only through a closure that works for every `'a`. Such a closure can
//! neither keep a borrow of it, nor put a shorter one in it.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Says which context an engine lends to a world's fibers, as ggez and Fyrox do for one frame.
///
/// ```
/// use sinew::{Cx, Scheduler, UsesContext};
///
/// struct Engine<'a> {
///     sounds: &'a mut Vec<&'static str>,
/// }
///
/// struct Game;
///
/// impl UsesContext for Game {
///     type Context<'a> = Engine<'a>;
/// }
///
/// fn bell(cx: &mut Cx<Game>) {
///     cx.with_context(|_game, engine| engine.sounds.push("ding"));
/// }
///
/// let (mut scheduler, mut sounds) = (Scheduler::new(), Vec::new());
/// scheduler.spawn(bell);
/// scheduler.tick_with(&mut Game, &mut Engine { sounds: &mut sounds }, 0.016);
/// assert_eq!(sounds, ["ding"]);
/// ```
///
/// If the engine's type has several lifetimes, lend a struct of the borrows that you need.
pub trait UsesContext {
    /// The context. It need not use the lifetime.
    type Context<'a>;
}

/// The pointer is to a `W::Context`.
pub(super) struct ContextSlot<W>(Cell<Option<NonNull<()>>>, PhantomData<fn(W) -> W>);

impl<W> Default for ContextSlot<W> {
    fn default() -> Self {
        Self(Cell::new(None), PhantomData)
    }
}

impl<W: UsesContext> ContextSlot<W> {
    pub fn lend(&self, context: &mut W::Context<'_>, during: impl FnOnce()) {
        struct Recall<'a>(&'a Cell<Option<NonNull<()>>>);

        impl Drop for Recall<'_> {
            fn drop(&mut self) {
                self.0.set(None);
            }
        }

        let _recall = Recall(&self.0);
        self.0.set(Some(NonNull::from(context).cast()));
        during();
    }

    /// `world` is the running fiber's borrow, which keeps it from any wait and from a second call.
    #[track_caller]
    pub fn with<R>(&self, world: &mut W, user: impl FnOnce(&mut W, &mut W::Context<'_>) -> R) -> R {
        let Some(context) = self.0.get() else {
            panic!("cannot reach the engine's context: none is lent; call `Scheduler::tick_with`")
        };
        // SAFETY: `lend` holds the only borrow of the context until its tick ends. While `world`
        // is borrowed, the tick cannot end and no other fiber can run. `user` takes the context
        // with any lifetime.
        user(world, unsafe { context.cast().as_mut() })
    }
}
