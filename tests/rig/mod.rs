//! A scheduler on a manual clock, which checks on drop that nothing is left.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

use std::cell::{Cell, RefCell};
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[cfg(not(target_family = "wasm"))]
pub use std::time::Instant;

use sinew::{Cx, Failure, Scheduler};
#[cfg(target_family = "wasm")]
pub use web_harness::Instant;

pub const DEFAULT_STACK: usize = sinew::stacks::DEFAULT_SIZE;
pub const SMALLEST_STACK: usize = if cfg!(target_family = "wasm") { 16 } else { 64 } * 1024;

/// The length of a frame in [`Rig::step`].
pub const DT: f64 = 1.0 / 60.0;

#[derive(Default)]
pub struct World {
    pub log: Vec<String>,
    pub count: i64,
    pub flag: bool,
}

impl World {
    pub fn say(&mut self, text: impl ToString) {
        self.log.push(text.to_string());
    }
}

/// Logs `text@frame`.
pub fn note(cx: &mut Cx<World>, text: impl std::fmt::Display) {
    let line = format!("{text}@{}", cx.frame());
    cx.world().log.push(line);
}

/// Derefs to its scheduler.
pub struct Rig {
    pub scheduler: Scheduler<World>,
    pub world: World,
    failures: Rc<RefCell<Vec<Failure>>>,
    drops: Arc<AtomicUsize>,
    is_outlived: Cell<bool>,
}

impl Rig {
    pub fn new() -> Self {
        let (scheduler, failures) = (Scheduler::new(), Rc::<RefCell<Vec<_>>>::default());
        let sink = failures.clone();
        scheduler.on_error(move |failure| sink.borrow_mut().push(failure.clone()));
        let (world, drops, is_outlived) = Default::default();
        Self { scheduler, world, failures, drops, is_outlived }
    }

    /// One frame of [`DT`].
    pub fn step(&mut self) {
        self.step_by(DT);
    }

    pub fn steps(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.step());
    }

    pub fn step_by(&mut self, dt: impl sinew::Seconds) {
        self.scheduler.tick(&mut self.world, dt);
    }

    /// Steps until no fiber is left.
    #[track_caller]
    pub fn run_out(&mut self) {
        let last = self.frame() + 100_000;
        while !self.is_empty() {
            assert!(self.frame() < last, "these never ended:\n{}", self.snapshot());
            self.step();
        }
    }

    pub fn shut_down(&mut self) {
        self.scheduler.shutdown(&mut self.world);
    }

    /// Takes the log so far, joined by spaces.
    pub fn log(&mut self) -> String {
        std::mem::take(&mut self.world.log).join(" ")
    }

    /// Takes what the error handler has been told. Any left over fail the test.
    pub fn failures(&self) -> Vec<Failure> {
        self.failures.take()
    }

    /// For a test that keeps a group or a waker beyond the rig on purpose.
    pub fn expect_to_be_outlived(&self) {
        self.is_outlived.set(true);
    }

    /// A value whose drop [`drops`](Self::drops) counts.
    pub fn drop_probe(&self) -> DropProbe {
        DropProbe(self.drops.clone())
    }

    pub fn drops(&self) -> usize {
        self.drops.load(SeqCst)
    }
}

impl Deref for Rig {
    type Target = Scheduler<World>;

    fn deref(&self) -> &Self::Target {
        &self.scheduler
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.scheduler
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.shut_down();
        let unexpected = self.failures();
        assert!(unexpected.is_empty(), "unexpected failures: {unexpected:#?}");
        let stats = self.stats();
        let left = [stats.live(), stats.timers(), stats.queue_entries()];
        assert_eq!(left, [0; 3], "something is left after shutdown: {stats:?}");
        // A waiter that is left on an emitter, a latch or a task is a sender.
        let held = [stats.groups(), stats.local_clocks(), stats.senders()];
        assert!(held == [0; 3] || self.is_outlived.get(), "something is still held: {stats:?}");
    }
}

pub struct DropProbe(Arc<AtomicUsize>);

impl Drop for DropProbe {
    fn drop(&mut self) {
        self.0.fetch_add(1, SeqCst);
    }
}

/// Runs a closure when dropped.
pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// The text of the panic that `code` must end in.
#[track_caller]
pub fn panic_text<T>(code: impl FnOnce() -> T) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(code)) else { panic!("it did not panic") };
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or_else(|| payload.downcast_ref::<String>().cloned()).expect("the payload is text")
}
