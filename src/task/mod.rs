//! Values that arrive from elsewhere: completers, background jobs and futures.

mod background;
mod future;
mod job;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::error::Error;
use crate::names::Origin;
use crate::scheduler::{Monitor, Reporter, Sleeper, Watcher};
use crate::wait::items::{Wait, Waiting};
pub use job::Job;

struct Slot<T> {
    finished: bool,
    /// Empty before it is finished, and once it is taken.
    result: Option<Result<T, Error>>,
    /// Where an error goes if nobody takes it.
    reporter: Option<Reporter>,
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        if let (Some(reporter), Some(Err(error))) = (self.reporter.take(), self.result.take()) {
            reporter.report(error);
        }
    }
}

/// A value that another thread, or later code, will supply.
///
/// [`Cx::background`](crate::Cx::background) makes one for a job, and
/// [`pending`](Self::pending) for a callback. A fiber waits for it with
/// `cx.wait_for(task)`, and resumes on its own thread and in its own phase.
/// Nothing polls it meanwhile. Async code can `.await` it.
///
/// Dropping it tells the other side that [nobody wants](Job::is_abandoned) the
/// value. Wait for `&task` to keep it through a lost race or a timeout.
pub struct Task<T> {
    slot: Arc<Monitor<Slot<T>>>,
    job: Job,
    origin: Origin,
    /// The wait of whoever polls this as a future.
    polled: Watcher<Slot<T>>,
}

impl<T: Send> Task<T> {
    /// A task, and the means to finish it from any thread.
    ///
    /// ```
    /// # fn fetch(_: &str, _: impl FnOnce(u32) + Send + 'static) {}
    /// use sinew::{Cx, Error, Task};
    ///
    /// fn high_score(cx: &mut Cx<()>) -> Result<u32, Error> {
    ///     let (task, completer) = Task::pending();
    ///     fetch("/score", move |score| completer.complete(score));
    ///     cx.wait_for(task)
    /// }
    /// ```
    #[track_caller]
    pub fn pending() -> (Self, Completer<T>) {
        Self::reported_by(None)
    }

    #[track_caller]
    fn reported_by(reporter: Option<Reporter>) -> (Self, Completer<T>) {
        let slot = Monitor::new(Slot { finished: false, result: None, reporter });
        let job = Job::new();
        let completer = Completer { slot: Some(slot.clone()), job: job.share() };
        (Self { polled: Watcher::new(slot.clone()), slot, job, origin: Origin::here() }, completer)
    }
}

impl<T> Task<T> {
    /// Gives it a name, which snapshots and the history show in place of the line that made it.
    pub fn named(mut self, name: impl Into<Arc<str>>) -> Self {
        self.origin.name = Some(name.into());
        self
    }

    /// Whether its value or error has come.
    pub fn is_finished(&self) -> bool {
        self.slot.with(|slot| slot.finished)
    }

    /// The result, once: `None` before it comes and after it is taken.
    pub fn take(&self) -> Option<Result<T, Error>> {
        self.slot.with(|slot| slot.result.take())
    }

    /// What the other side has [reported](Job::report), from 0 to 1. It is 1
    /// once the value has come.
    pub fn progress(&self) -> f32 {
        self.job.progress()
    }

    fn check(watcher: &mut Watcher<Slot<T>>, sleeper: Sleeper) -> Option<Result<T, Error>> {
        watcher.check(sleeper, |slot| {
            slot.finished.then(|| slot.result.take().unwrap_or(Err(Error::Taken)))
        })
    }
}

impl<W, T> Wait<W> for Task<T> {
    type Output = Result<T, Error>;

    fn begin(mut self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Self::Output> {
        move |waiting| {
            let task = &mut self;
            task.job.note_as_subject(waiting.fiber, &task.origin);
            Self::check(&mut task.polled, waiting.sleeper())
        }
    }

    fn describe(&self) -> &'static str {
        "a task"
    }
}

impl<W, T> Wait<W> for &Task<T> {
    type Output = Result<T, Error>;

    fn begin(self) -> impl FnMut(&mut Waiting<'_, W>) -> Option<Self::Output> {
        let mut watcher = Watcher::new(self.slot.clone());
        move |waiting| {
            self.job.note_as_subject(waiting.fiber, &self.origin);
            Task::check(&mut watcher, waiting.sleeper())
        }
    }

    fn describe(&self) -> &'static str {
        "a task"
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        // Its fiber is being cancelled, so what the job makes of that is no news. But at shutdown,
        // a job that fails may have been writing the player's save.
        if std::thread::panicking() {
            drop(self.slot.with(|slot| slot.reporter.take_if(|it| !it.is_shutting_down())));
        }
        self.job.abandon();
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("finished", &self.is_finished()).finish()
    }
}

/// Finishes a [`Task`], from any thread. It derefs to the task's [`Job`].
///
/// Dropping it unused finishes the task with [`Error::Abandoned`].
pub struct Completer<T> {
    /// `None` once used.
    slot: Option<Arc<Monitor<Slot<T>>>>,
    job: Job,
}

impl<T> Completer<T> {
    /// Supplies the value, and queues the fiber that waits for it.
    pub fn complete(mut self, value: T) {
        self.finish(Ok(value));
    }

    /// Finishes the task with [`Error::Failed`].
    pub fn fail(mut self, error: impl Into<Box<dyn std::error::Error + Send + Sync>>) {
        self.finish(Err(error.into().into()));
    }

    fn finish(&mut self, result: Result<T, Error>) {
        let Some(slot) = self.slot.take() else { return };
        if result.is_ok() {
            self.job.complete();
        }
        if self.job.was_told() {
            drop(slot.with(|slot| slot.reporter.take()));
        }
        slot.update(|slot| (slot.finished, slot.result) = (true, Some(result)));
    }
}

impl<T> Deref for Completer<T> {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.job
    }
}

impl<T> Drop for Completer<T> {
    fn drop(&mut self) {
        self.finish(Err(Error::Abandoned));
    }
}

impl<T> fmt::Debug for Completer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Completer").field(&self.job).finish()
    }
}
