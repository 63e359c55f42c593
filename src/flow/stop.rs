//! Bodies that a deadline or an event can stop, on the caller's own stack.

use crate::emitter::Emitter;
use crate::error::{Error, Fallible, catch};
use crate::scheduler::Cx;
use crate::time::{Seconds, wait_length};
use crate::wait::Timed;

impl<W> Cx<'_, W> {
    /// Runs `body`, and unwinds it if it is still waiting after `length` of
    /// game time. Its branches are then cancelled too.
    ///
    /// A wait that is over by the time the fiber resumes still returns, so an
    /// event in the same frame as the deadline wins; the next wait would not.
    /// The exception is the body's own wait for a longer time, which loses.
    /// Timeouts nest, and an outer one passes through the inner ones.
    ///
    /// ```
    /// # fn prompt(cx: &mut sinew::Cx<()>, key: &sinew::Emitter<char>) {
    /// let answer = cx.timeout(3.0, |cx| cx.wait_for(key)).unwrap_or('n');
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TimedOut`].
    ///
    /// # Panics
    ///
    /// If `length` is NaN.
    #[track_caller]
    pub fn timeout<T>(
        &mut self,
        length: impl Seconds,
        body: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Error> {
        self.limit(Timed::Game(wait_length(length)), body)
    }

    /// Like [`timeout`](Self::timeout), in real time.
    #[track_caller]
    pub fn timeout_realtime<T>(
        &mut self,
        length: impl Seconds,
        body: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Error> {
        self.limit(Timed::Real(wait_length(length)), body)
    }

    /// Like [`timeout`](Self::timeout), for a body that uses `?`. Its error and
    /// the timeout come out as one [`Error`].
    #[track_caller]
    pub fn try_timeout<T>(
        &mut self,
        length: impl Seconds,
        body: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Result<T, Error> {
        Ok(self.timeout(length, body)??)
    }

    /// Like [`try_timeout`](Self::try_timeout), in real time.
    #[track_caller]
    pub fn try_timeout_realtime<T>(
        &mut self,
        length: impl Seconds,
        body: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Result<T, Error> {
        Ok(self.timeout_realtime(length, body)??)
    }

    /// Runs `body`, and gives `None` if `emitter` fires first.
    ///
    /// The firing acts on the body as cancellation does on a fiber: it and its
    /// branches are unwound, and no closure of theirs is called again. To learn the payload,
    /// [`race`](Self::race) the body against `wait_for(emitter)`.
    pub fn cancel_on<Payload, T>(
        &mut self,
        emitter: &Emitter<Payload>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let trigger = self.current.open_cancel_scope();
        let result = catch(|| {
            let _hook = emitter.hook_once(move |_| trigger.fire());
            body(self)
        });
        self.current.close_scope(result)
    }

    fn limit<T>(&mut self, length: Timed, body: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        let (clock, length) = length.resolve(self.fiber().home());
        self.current.open_timeout(clock, length);
        let result = catch(|| body(self));
        self.current.close_scope(result).ok_or(Error::TimedOut)
    }
}
