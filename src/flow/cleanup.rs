//! Cleanup that has the world, and errors that a fiber survives.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::resume_unwind;

use crate::error::{Error, catch};
use crate::scheduler::{Cx, Stop};

/// Runs a closure with the world when dropped, and derefs to the [`Cx`] until
/// then. [`Cx::defer`] makes one.
#[must_use = "the cleanup runs when this guard is dropped; write `let cx = &mut *cx.defer(..);`"]
pub struct Defer<'a, 'fiber, W, F: FnOnce(&mut W)> {
    cx: &'a mut Cx<'fiber, W>,
    cleanup: Option<F>,
}

impl<W, F: FnOnce(&mut W)> Defer<'_, '_, W, F> {
    /// Drops the closure without running it.
    pub fn dismiss(&mut self) {
        self.cleanup = None;
    }
}

impl<'fiber, W, F: FnOnce(&mut W)> Deref for Defer<'_, 'fiber, W, F> {
    type Target = Cx<'fiber, W>;

    fn deref(&self) -> &Self::Target {
        self.cx
    }
}

impl<W, F: FnOnce(&mut W)> DerefMut for Defer<'_, '_, W, F> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.cx
    }
}

impl<W, F: FnOnce(&mut W)> Drop for Defer<'_, '_, W, F> {
    fn drop(&mut self) {
        let cleanup = self.cleanup.take();
        let world = self.cx.try_world();
        if let Err(payload) = catch(|| cleanup.zip(world).map(|(cleanup, world)| cleanup(world))) {
            self.cx.fiber().report(Error::panicked(payload));
        }
    }
}

impl<W, F: FnOnce(&mut W)> fmt::Debug for Defer<'_, '_, W, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Defer").field(&self.cx).finish()
    }
}

impl<'fiber, W> Cx<'fiber, W> {
    /// Runs `cleanup` with the world when the enclosing block ends: by a
    /// return, a panic or cancellation. The last deferred runs first.
    ///
    /// A panic in `cleanup` goes to the error handler, and later cleanups still
    /// run. If the scheduler is dropped, there is no world and none runs.
    ///
    /// ```
    /// # struct Boss { shielded: bool }
    /// # fn shield(cx: &mut sinew::Cx<Boss>) {
    /// cx.world().shielded = true;
    /// let cx = &mut *cx.defer(|boss| boss.shielded = false);
    /// cx.wait_seconds(3.0);
    /// # }
    /// ```
    ///
    /// The `*` makes `cx` a plain `&mut Cx` again. Leave it out to [dismiss](Defer::dismiss)
    /// the guard later; Rust then refuses a call that uses `cx` twice, such as
    /// `cx.wait_frames(cx.peek().delay)`.
    pub fn defer<F: FnOnce(&mut W)>(&mut self, cleanup: F) -> Defer<'_, 'fiber, W, F> {
        Defer { cx: self, cleanup: Some(cleanup) }
    }

    /// Runs `body`, which may wait, and catches a panic in it. Cancellation and
    /// timeouts pass through.
    ///
    /// # Errors
    ///
    /// [`Error::Panicked`].
    #[inline]
    pub fn catch<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        catch(|| body(self)).map_err(|payload| {
            if payload.is::<Stop>() { resume_unwind(payload) } else { Error::panicked(payload) }
        })
    }

    /// Sends `error` to the error handler at the end of the frame, and goes on.
    /// It takes any error type, or text.
    pub fn report(&self, error: impl Into<Box<dyn std::error::Error + Send + Sync>>) {
        self.fiber().report(error.into().into());
    }
}
