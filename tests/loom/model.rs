//! What every model needs: a stack to run on, a scheduler, and counted drops.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use loom::thread::{Builder, JoinHandle};
use sinew::Scheduler;

/// Runs `model` in every order of its threads.
pub fn check(model: fn()) {
    outcomes(model);
}

/// Like [`check`], for a model that has too many orders: no more than `preemptions` in each.
pub fn check_bounded(preemptions: usize, model: fn()) {
    let mut search = loom::model::Builder::new();
    search.preemption_bound = Some(preemptions);
    search.check(move || thread(model).join().unwrap());
}

/// Like [`check`], and gives the distinct results, sorted. Asserting on them
/// also shows that the search has reached each side of a race.
pub fn outcomes<T: Ord + Debug + Send + 'static>(model: fn() -> T) -> Vec<T> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let sink = seen.clone();
    loom::model(move || {
        let outcome = thread(model).join().unwrap();
        sink.lock().unwrap().insert(outcome);
    });
    std::mem::take(&mut *seen.lock().unwrap()).into_iter().collect()
}

/// A loom thread. The default stack is too small for a debug build to panic on.
pub fn thread<T: Send + 'static>(code: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    // The unit is words.
    Builder::new().stack_size(32 * 1024).spawn(code).unwrap()
}

/// A scheduler whose world is a list of numbers. Any failure fails the model.
pub struct Game {
    scheduler: Scheduler<Vec<u32>>,
    pub log: Vec<u32>,
}

impl Game {
    pub fn new() -> Self {
        let scheduler = Scheduler::new();
        scheduler.on_error(|failure| panic!("{failure}"));
        // Loom has no clock, and a slow run must not look like a job that is left.
        scheduler.set_shutdown_timeout(f64::INFINITY);
        Self { scheduler, log: Vec::new() }
    }

    /// A frame of `Update` alone: each phase would multiply the orders to try.
    pub fn step(&mut self) {
        self.scheduler.advance(0.0);
        self.scheduler.run(&mut self.log, sinew::Phase::Update);
    }

    pub fn shut_down(&mut self) {
        self.scheduler.shutdown(&mut self.log);
    }

    /// Runs a frame against `threads`, and another once they have ended.
    pub fn race<const N: usize>(&mut self, threads: [JoinHandle<()>; N]) {
        self.step();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        self.step();
    }
}

impl Deref for Game {
    type Target = Scheduler<Vec<u32>>;

    fn deref(&self) -> &Self::Target {
        &self.scheduler
    }
}

/// Counts the drops of its probes. Loom does not see it, so it adds no orders.
#[derive(Default)]
pub struct Drops(Arc<AtomicUsize>);

pub struct Probe(Arc<AtomicUsize>);

impl Drops {
    pub fn probe(&self) -> Probe {
        Probe(self.0.clone())
    }

    pub fn count(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}
