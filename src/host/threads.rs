//! The worker threads that every scheduler in the process shares.
//!
//! Jobs start in order, about one for each core at a time, so that a burst of them leaves the
//! game a core. But a job may be blocked on a socket or a device, and Sinew cannot see that. So a
//! job that has run for [`LONG`] gives up its place, and the pool grows by two to get past a row
//! of such jobs quickly. A thread ends when it finds no job and enough others are idle.
//!
//! While a job is queued, some thread is idle and watches the clock for it, unless the pool is at
//! its limit.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::Work;
use crate::error::{catch, discard};
use crate::sync::{Condvar, Mutex, spawn_thread};

/// The figures here are in the docs of `Cx::background`.
const LONG: Duration = Duration::from_millis(200);
const MAX_THREADS: usize = 256;

/// Keeps the pool open. Once the last share is gone, its threads finish the queue and end.
pub(super) struct Share(Arc<Pool>);

impl Share {
    /// A share in the pool that is open, or else in a new one.
    pub fn get() -> Arc<Self> {
        static OPEN: parking_lot::Mutex<Weak<Share>> = parking_lot::Mutex::new(Weak::new());
        let mut open = OPEN.lock();
        let share = open.upgrade().unwrap_or_else(|| Arc::new(Self(Pool::new(usual_threads()))));
        *open = Arc::downgrade(&share);
        share
    }

    pub fn submit(&self, job: Work) {
        self.0.state.lock().queue.push_back(job);
        self.0.call_a_thread();
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.0.state.lock().is_open = false;
        self.0.changed.notify_all();
    }
}

/// Leaves a core for the game, but lets one job block while another works.
fn usual_threads() -> usize {
    std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1).max(2)
}

struct Pool {
    state: Mutex<State>,
    changed: Condvar,
    /// How many jobs run at once while none is long, and how many threads may be idle.
    usual: usize,
}

struct State {
    queue: VecDeque<Work>,
    /// When each running job began, oldest first.
    running: Vec<Instant>,
    /// The threads that have no job, with those that are still starting.
    idle: usize,
    threads_started: u64,
    is_open: bool,
}

impl Pool {
    fn new(usual: usize) -> Arc<Self> {
        let state = State {
            queue: VecDeque::new(),
            running: Vec::new(),
            idle: 0,
            threads_started: 0,
            is_open: true,
        };
        Arc::new(Self { state: Mutex::new(state), changed: Condvar::new(), usual })
    }

    /// Has an idle thread look at the queue, and starts one if there is none.
    fn call_a_thread(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if state.queue.is_empty() || state.running.len() >= MAX_THREADS {
            return;
        }
        if state.idle > 0 {
            self.changed.notify_one();
            return;
        }
        state.idle += 1;
        state.threads_started += 1;
        let name = format!("sinew worker {}", state.threads_started);
        drop(state);

        let pool = self.clone();
        if spawn_thread(name, move || pool.work()).is_err() {
            self.do_without_a_thread();
        }
    }

    /// With no thread at all, the queued jobs are dropped, and so their tasks are abandoned.
    #[cold]
    fn do_without_a_thread(&self) {
        let mut state = self.state.lock();
        state.idle -= 1;
        if state.idle == 0 && state.running.is_empty() {
            let jobs = std::mem::take(&mut state.queue);
            drop(state);
            jobs.into_iter().for_each(discard);
        }
    }

    fn work(self: Arc<Self>) {
        let mut last_began = None;
        while let Some((job, began)) = self.next_job(last_began) {
            self.call_a_thread();
            discard(catch(job));
            last_began = Some(began);
        }
    }

    /// Waits for a job that may start, and gives it with the time. `None` ends the thread.
    fn next_job(&self, last_began: Option<Instant>) -> Option<(Work, Instant)> {
        let mut state = self.state.lock();
        if let Some(began) = last_began {
            let position = state.running.partition_point(|&other| other < began);
            state.running.remove(position);
            state.idle += 1;
        }
        loop {
            let now = Instant::now();
            let delay = delay_before_next(&state.running, now, self.usual);
            if delay.is_zero()
                && let Some(job) = state.queue.pop_front()
            {
                state.idle -= 1;
                state.running.push(now);
                return Some((job, now));
            }
            let has_jobs = !state.queue.is_empty();
            if state.idle > self.usual || !(has_jobs || state.is_open) {
                state.idle -= 1;
                // Whoever stays must look for itself: it may have jobs to watch, or be done too.
                self.changed.notify_one();
                return None;
            }
            state = self.changed.wait(state, has_jobs.then_some(delay));
        }
    }
}

/// How long it is until another job may start, if none of those that are running ends.
fn delay_before_next(running: &[Instant], now: Instant, usual: usize) -> Duration {
    let Some(excess) = running.len().checked_sub(usual) else { return Duration::ZERO };
    // Each long job makes room for two, so this is the one that must become long.
    (running[excess / 2] + LONG).saturating_duration_since(now)
}

#[cfg(all(test, not(sinew_loom)))]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// How many jobs that never end have started after each `LONG`.
    fn growth(usual: usize) -> impl Iterator<Item = usize> {
        let start = Instant::now();
        let mut running = Vec::new();
        (0..).map(move |round| {
            let now = start + round * LONG;
            while delay_before_next(&running, now, usual).is_zero() {
                running.push(now);
            }
            assert_eq!(delay_before_next(&running, now, usual), LONG);
            running.len()
        })
    }

    #[test]
    fn the_pool_doubles_while_its_jobs_are_blocked() {
        assert!(growth(2).take(5).eq([2, 6, 14, 30, 62]));
        assert!(growth(7).take(3).eq([7, 21, 49]));
    }

    #[test]
    fn heavy_the_pool_grows_to_its_limit_and_shrinks_again() {
        // A large `usual` takes the waiting out of the growth.
        let share = Share(Pool::new(100));
        let gate = Arc::new(Barrier::new(MAX_THREADS + 1));
        for _ in 0..MAX_THREADS {
            let gate = gate.clone();
            share.submit(Box::new(move || _ = gate.wait()));
        }
        let wait_until = |holds: fn(&State) -> bool| {
            let began = Instant::now();
            while !holds(&share.0.state.lock()) {
                assert!(began.elapsed() < Duration::from_secs(120));
                std::thread::yield_now();
            }
        };
        wait_until(|state| state.running.len() == MAX_THREADS);
        share.submit(Box::new(|| ()));
        assert_eq!(share.0.state.lock().threads_started, MAX_THREADS as u64);

        gate.wait();
        wait_until(|state| state.running.is_empty() && state.queue.is_empty());
        assert_eq!(share.0.state.lock().idle, 100);
    }
}
