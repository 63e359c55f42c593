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

#[cfg(feature = "save")]
use crate::save::{self, LoadReport, Save};
use crate::time::frame_length;
use crate::{Failure, Handle, Scheduler, Seconds};

/// How many events the rig keeps, and how many of them a failure prints.
const HISTORY: usize = 1024;
const PRINTED: usize = 30;

/// A scheduler and its world, on a clock of 60 frames a second.
///
/// # Panics
///
/// A method that runs frames panics, with a [snapshot](crate::Snapshot) and the end of the
/// [history](crate::history), when it runs out of them or a failure reaches the scheduler's error handler. Set a handler of your own to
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
        let scheduler = Scheduler::new();
        #[cfg(feature = "save")]
        save::check_names(&scheduler);
        scheduler.keep_history(HISTORY);
        let failures = Rc::<RefCell<Vec<_>>>::default();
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
        let history = self.scheduler.history();
        let last = &history.events()[history.events().len().saturating_sub(PRINTED)..];
        let last = fmt::from_fn(|f| last.iter().try_for_each(|event| writeln!(f, "  {event}")));
        let snapshot = self.scheduler.snapshot();
        panic!(
            "in frame {}, {cause}\n\n{snapshot}\nThe last events:\n{last}",
            self.scheduler.frame()
        )
    }
}

/// Scripts that can be [saved](crate::save). In any build, the rig fails one that uses a name twice.
#[cfg(feature = "save")]
impl<W: 'static> Rig<W> {
    /// [Loads](Scheduler::load_scripts) a save, and panics if it is refused.
    #[track_caller]
    pub fn load(&mut self, save: &Save) -> LoadReport {
        let loaded = self.scheduler.load_scripts(&mut self.world, save);
        loaded.unwrap_or_else(|refusal| self.fail(refusal))
    }

    /// Plays a game twice: once straight through, and once with a save and a load before every
    /// frame. That catches what the compiler cannot, such as a step that pays and then waits.
    ///
    /// `new_game` makes a rig whose scripts have been started. `between_frames` is called before
    /// each frame and after the last, with the number of frames so far. It plays the player's part,
    /// and gives what must be the same in both games.
    ///
    /// ```
    /// # use sinew::{save::Script, testing::Rig};
    /// fn reward(s: &mut Script<u32>, (): ()) {
    ///     s.act("pay", |gold| *gold += 50);
    ///     s.wait_seconds(1.0);
    /// }
    ///
    /// let new_game = || {
    ///     let rig = Rig::new(0);
    ///     rig.scheduler().register_script("reward", reward);
    ///     rig.scheduler().start_script("reward", ()).unwrap();
    ///     rig
    /// };
    /// Rig::check_saves(100, new_game, |gold, _frame| *gold);
    /// ```
    ///
    /// # Panics
    ///
    /// At the first frame after which the games differ, with the parts that may be to blame; or if
    /// a save or a load is refused.
    #[track_caller]
    pub fn check_saves<Seen: PartialEq + fmt::Debug>(
        frames: u64,
        new_game: impl Fn() -> Self,
        between_frames: impl Fn(&mut W, u64) -> Seen,
    ) {
        let mut straight = new_game();
        let mut loaded = new_game();
        let mut last_save = None;
        for frame in 0..=frames {
            let expected = between_frames(&mut straight.world, frame);
            let found = between_frames(&mut loaded.world, frame);
            let parts = [&straight, &loaded].map(|rig| save::trace(&rig.scheduler));
            if found != expected {
                let Some(save) = last_save else {
                    panic!("the games differ before any save; `new_game` must always make the same")
                };
                panic!(
                    "in frame {frame}, a save and a load changed the game, at {}\n\n\
                     without them: {expected:?}\n   with them: {found:?}\n\n\
                     The save before that frame:\n{save}",
                    suspects(parts)
                );
            }
            if frame < frames {
                let save = loaded.scheduler.save_scripts().unwrap_or_else(|why| loaded.fail(why));
                loaded.load(last_save.insert(save));
                save::trace(&loaded.scheduler);
                straight.step(1);
                loaded.step(1);
            }
        }
    }
}

/// The parts that ran in one game and not in the other, or else all that ran.
#[cfg(feature = "save")]
fn suspects([straight, loaded]: [Vec<String>; 2]) -> String {
    let mut surplus = std::collections::BTreeMap::<&str, i64>::new();
    for (parts, count) in [(&straight, -1), (&loaded, 1)] {
        parts.iter().for_each(|part| *surplus.entry(part).or_default() += count);
    }
    if surplus.values().any(|&count| count != 0) {
        surplus.retain(|_, count| *count != 0);
    }
    let names: Vec<_> =
        surplus.keys().map(|it| format!("`{}`", crate::label::Excerpt(it))).collect();
    match &names[..] {
        [] => "one of the parts that the save was in".into(),
        [only] => format!("part {only}"),
        _ => format!("one of the parts {}", names.join(", ")),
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
