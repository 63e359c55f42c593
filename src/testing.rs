//! A rig for testing scripts, frame by frame.
//!
//! ```
//! use sinew::testing::Rig;
//!
//! let mut rig = Rig::new(false);
//! let door = rig.scheduler().spawn(|cx| {
//!     cx.wait_seconds(1.0);
//!     *cx.world() = true;
//! });
//!
//! rig.step(60);
//! assert!(!rig.world());
//! rig.finish(door, 10);
//! assert!(rig.world());
//! ```

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use crate::time::frame_length;
use crate::{Failure, Handle, Scheduler, Seconds};

/// A scheduler and its world, on a clock of 60 frames a second.
///
/// # Panics
///
/// A method that runs frames panics, with a [snapshot](crate::Snapshot), when it runs out
/// of them or a failure reaches the scheduler's error handler. Set a handler of your own to
/// test a failure. Dropping the rig shuts the scheduler down, and checks that in the same way.
pub struct Rig<W: 'static> {
    scheduler: Scheduler<W>,
    world: W,
    dt: Duration,
    failures: Rc<RefCell<Vec<Failure>>>,
}

impl<W: 'static> Rig<W> {
    /// A rig with no fibers, before its first frame.
    pub fn new(world: W) -> Self {
        let (scheduler, failures) = (Scheduler::new(), Rc::<RefCell<Vec<_>>>::default());
        let sink = failures.clone();
        scheduler.on_error(move |failure| sink.borrow_mut().push(failure.clone()));
        Self { scheduler, world, dt: Duration::from_secs_f64(1.0 / 60.0), failures }
    }

    /// Sets how long each frame takes from now on.
    ///
    /// # Panics
    ///
    /// If `dt` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_dt(&mut self, dt: impl Seconds) {
        self.dt = Duration::from_nanos(frame_length(dt));
    }

    /// The scheduler, to spawn on or to inspect.
    pub fn scheduler(&self) -> &Scheduler<W> {
        &self.scheduler
    }

    /// The world.
    pub fn world(&self) -> &W {
        &self.world
    }

    /// The world, to change between frames.
    pub fn world_mut(&mut self) -> &mut W {
        &mut self.world
    }

    /// Runs this many frames.
    #[track_caller]
    pub fn step(&mut self, frames: u64) {
        for _ in 0..frames {
            self.scheduler.tick(&mut self.world, self.dt);
            self.check();
        }
    }

    /// Runs frames until `condition` holds, and gives the number of the last one.
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(&W) -> bool, max_frames: u64) -> u64 {
        self.run("the condition did not hold", |rig| condition(&rig.world), max_frames);
        self.scheduler.frame()
    }

    /// Runs frames until the fiber returns, and gives its value.
    #[track_caller]
    pub fn finish<T: 'static>(&mut self, fiber: Handle<T>, max_frames: u64) -> T {
        self.run("the fiber did not end", |_| fiber.is_finished(), max_frames);
        match fiber.take() {
            Some(Ok(value)) => value,
            Some(Err(error)) => self.fail(format_args!("the fiber gave no value: {error}")),
            None => self.fail("the fiber's value has been taken already"),
        }
    }

    #[track_caller]
    fn run(&mut self, complaint: &str, mut is_done: impl FnMut(&Self) -> bool, max_frames: u64) {
        let last = self.scheduler.frame().saturating_add(max_frames);
        while !is_done(self) {
            if self.scheduler.frame() == last {
                self.fail(format_args!("{complaint} within {max_frames} frames"));
            }
            self.step(1);
        }
    }

    #[track_caller]
    fn check(&self) {
        let failures: Vec<_> = self.failures.take().iter().map(Failure::to_string).collect();
        if !failures.is_empty() {
            self.fail(failures.join("\n"));
        }
    }

    #[track_caller]
    fn fail(&self, cause: impl fmt::Display) -> ! {
        panic!("in frame {}, {cause}\n\n{}", self.scheduler.frame(), self.scheduler.snapshot())
    }
}

impl<W: 'static> Drop for Rig<W> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.scheduler.shutdown(&mut self.world);
            self.check();
        }
    }
}

impl<W: 'static> fmt::Debug for Rig<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rig").field(&self.scheduler).finish()
    }
}
