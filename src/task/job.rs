//! What a task and its worker tell each other on the way.

use std::fmt;
use std::sync::Arc;

use crate::names::Origin;
use crate::scheduler::{FiberRef, Progress, Subject};
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicBool, Ordering};

/// The working side of a [`Task`](crate::Task): progress goes out, and word
/// comes back when nobody wants the value any more.
pub struct Job(Arc<JobState>);

struct JobState {
    abandoned: AtomicBool,
    /// Whether the working side has seen that it is abandoned.
    told: AtomicBool,
    progress: Mutex<Fraction>,
}

#[derive(Default)]
struct Fraction {
    /// The weight of the stages before this one.
    before: f64,
    /// `None` until a stage begins, when the job is one stage.
    weight: Option<f64>,
    total: f64,
    /// `None` unless it is a background job.
    place: Option<Place>,
}

/// Where a background job is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Queue,
    Worker,
}

impl Progress for JobState {
    fn describe(&self) -> Option<&'static str> {
        self.progress.lock().place.map(|place| match place {
            Place::Queue => "queued for a worker",
            Place::Worker => "running",
        })
    }
}

/// NaN, as from 0 of 0 files, counts as 0.
fn unit(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

impl Job {
    pub(super) fn new() -> Self {
        let abandoned = AtomicBool::new(false);
        let told = AtomicBool::new(false);
        Self(Arc::new(JobState { abandoned, told, progress: Mutex::default() }))
    }

    pub(super) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    /// Whether the task has been dropped, as it is when its fiber is cancelled.
    /// A long job should look now and then, and stop early. Once this has been
    /// true, an error from the job is not reported.
    pub fn is_abandoned(&self) -> bool {
        let abandoned = self.0.abandoned.load(Ordering::Acquire);
        if abandoned {
            self.0.told.store(true, Ordering::Relaxed);
        }
        abandoned
    }

    pub(super) fn set_place(&self, place: Place) {
        self.0.progress.lock().place = Some(place);
    }

    /// Has snapshots of a fiber that waits for it say where it is.
    pub(super) fn note_as_subject(&self, fiber: FiberRef<'_>, origin: &Origin) {
        fiber.note_subject(Subject::Work(self.0.clone(), origin.clone()));
    }

    pub(super) fn was_told(&self) -> bool {
        self.0.told.load(Ordering::Relaxed)
    }

    /// Ends the present stage, and begins one that is `weight` of the whole job.
    pub fn stage(&self, weight: impl Into<f64>) {
        let weight = unit(weight.into());
        let mut progress = self.0.progress.lock();
        progress.before += progress.weight.replace(weight).unwrap_or(0.0);
        progress.total = progress.before;
    }

    /// Says how much of the present stage is done, from 0 to 1. With no stages,
    /// that is how much of the job.
    pub fn report(&self, fraction: impl Into<f64>) {
        let fraction = unit(fraction.into());
        let mut progress = self.0.progress.lock();
        progress.total = progress.before + fraction * progress.weight.unwrap_or(1.0);
    }

    pub(super) fn progress(&self) -> f32 {
        unit(self.0.progress.lock().total) as f32
    }

    pub(super) fn complete(&self) {
        self.0.progress.lock().total = 1.0;
    }

    pub(super) fn abandon(&self) {
        self.0.abandoned.store(true, Ordering::Release);
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Job").field("progress", &self.progress()))
            .field("abandoned", &self.0.abandoned.load(Ordering::Acquire))
            .finish()
    }
}
