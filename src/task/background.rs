//! Jobs on other threads.

use super::job::Place;
use super::{Job, Task};
use crate::error::{Error, Fallible, catch};
use crate::scheduler::{Cx, Scheduler};

impl<W> Scheduler<W> {
    /// Sends background jobs to the engine's threads instead of Sinew's.
    ///
    /// [`shutdown`](Self::shutdown) still waits for them. A job that `run` drops gives
    /// [`Error::Abandoned`].
    ///
    /// ```
    /// # mod rayon { pub fn spawn(job: impl FnOnce() + Send + 'static) {} }
    /// # let scheduler = sinew::Scheduler::<()>::new();
    /// scheduler.set_workers(|job| rayon::spawn(job));
    /// ```
    pub fn set_workers(&self, run: impl Fn(Box<dyn FnOnce() + Send>) + 'static) {
        self.runtime().workers.replace(run);
    }
}

impl<W> Cx<'_, W> {
    /// Runs `work` on another thread. A panic in it arrives as
    /// [`Error::Panicked`]. The job runs even if its task is dropped. An error
    /// that nobody takes goes to the error handler, unless the task was dropped
    /// by a panic, or by a cancellation other than shutdown.
    ///
    /// Every scheduler in the process shares one pool of threads. Jobs start in order, one at a
    /// time for each core but one, and at least two. A job may block: once it has run for 0.2 s,
    /// the pool grows past it, up to 256 threads, and shrinks again afterwards. A web page has no
    /// threads, so there the job runs when the phase ends.
    ///
    /// ```
    /// # fn find_path() -> Vec<u32> { vec![] }
    /// # fn chase(cx: &mut sinew::Cx<()>) -> Result<(), sinew::Error> {
    /// let path = cx.wait_for(cx.background(find_path))?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn background<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Task<T> {
        self.try_background(|_| Ok(work()))
    }

    /// Like [`background`](Self::background), for work that uses `?`, reports
    /// its progress, or stops early when it is abandoned.
    ///
    /// ```
    /// # fn load(cx: &mut sinew::Cx<()>) -> Result<(), sinew::Error> {
    /// let level = cx.try_background(|job| {
    ///     let text = std::fs::read_to_string("level.txt")?;
    ///     job.report(0.5);
    ///     Ok(text.parse::<u32>()?)
    /// });
    /// let level = cx.wait_for(level)?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn try_background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job) -> Fallible<T> + Send + 'static,
    ) -> Task<T> {
        assert!(
            !self.fiber().kernel().is_rewindable(),
            "cannot start a job in a scheduler with rollback, since it could not be undone; start \
             it in a second scheduler, and give its result to the game as an input"
        );
        let (task, mut completer) = Task::reported_by(Some(self.fiber().reporter()));
        completer.set_place(Place::Queue);
        self.runtime().workers.submit(self.fiber().reporter(), move || {
            completer.set_place(Place::Worker);
            let result = catch(|| Ok(work(&completer)?));
            completer.finish(result.unwrap_or_else(|payload| Err(Error::panicked(payload))));
        });
        task
    }
}
