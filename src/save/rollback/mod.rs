//! Checkpoints, and going back to one. `arch-notes/rollback.md` gives the reasons.
//!
//! 1. All that runs is a *family*: a script with its arms, or a fiber with no stack.
//! 2. An *image* of a family stays true until the family changes, since its times are absolute and
//!    the clocks go back too. So a checkpoint takes images only of those that have changed.
//! 3. A restore replaces only the families that have changed since the checkpoint. A script is
//!    replayed from its image, as in a load.
//!
//! | File | Has |
//! |---|---|
//! | `checkpoint` | what the game holds: a number, and fingerprints |
//! | `stackless`, `image` | copies of fibers with no stack; images |
//! | `families`, `history` | what is running and has changed; the checkpoints in the window |
//! | `take`, `restore` | a checkpoint; a restore |

mod checkpoint;
mod families;
mod history;
mod image;
mod restore;
mod stackless;
mod take;

use std::cell::RefCell;

pub use checkpoint::Checkpoint;
use families::Families;
use history::History;

use super::load::run_errands_of;
use super::registry::Registry;
use crate::error::Error;
use crate::scheduler::{Group, Scheduler};

#[derive(Default)]
struct Rollback {
    families: Families,
    history: History,
    /// The groups that the last restore left with a pause that has no guard, and its frame.
    orphaned: (Vec<Group>, u64),
}

type Shared = RefCell<Rollback>;

/// [Rollback](crate::manual::rollback).
impl<W: 'static> Scheduler<W> {
    /// A scheduler that can go back to any [checkpoint](Self::checkpoint) of the last `frames`
    /// frames. It runs only what can go back, and refuses the rest where that is started.
    ///
    /// ```
    /// let mut scheduler = sinew::Scheduler::<u32>::with_rollback(8);
    /// scheduler.register_script("punch", |s, damage: u32| {
    ///     s.wait_frames(3);
    ///     s.act("hit", |health| *health -= damage);
    /// });
    ///
    /// let mut health = 100;
    /// let before = (health, scheduler.checkpoint()?);
    /// scheduler.start_script("punch", 30)?; // A guess at the other player's input.
    /// (0..5).for_each(|_| scheduler.tick(&mut health, 0.016));
    /// assert_eq!(health, 70);
    ///
    /// health = before.0; // The guess was wrong.
    /// scheduler.restore(&mut health, &before.1)?;
    /// (0..5).for_each(|_| scheduler.tick(&mut health, 0.016));
    /// assert_eq!((health, scheduler.frame()), (100, 5));
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn with_rollback(frames: usize) -> Self {
        let scheduler = Self::new();
        let kernel = scheduler.runtime().kernel();
        kernel.make_rewindable();
        Registry::of(scheduler.runtime()).scripts.are_rewindable.set(true);
        kernel.extension::<Shared>().borrow_mut().history = History::new(frames as u64);
        scheduler
    }

    /// Notes this moment, between ticks, to [`restore`](Self::restore) it. Keep a copy of the world
    /// with it. It costs only what has changed since the last.
    ///
    /// # Errors
    ///
    /// [`Error::Script`], and nothing changes, if the scheduler was not made
    /// [`with_rollback`](Self::with_rollback), or serde cannot write a part's result and read it
    /// back. The same, once, if a copy of the world has kept a [`Pause`](crate::Pause) alive.
    #[track_caller]
    pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
        let refuse = |cause| Error::Script(format!("cannot take a checkpoint: {cause}"));
        let rollback = self.rollback().map_err(refuse)?;
        take::take(&mut rollback.borrow_mut(), self).map_err(refuse)
    }

    /// Goes back to a checkpoint, and forgets the later ones. Put the world back first.
    ///
    /// Nothing in the world changes. What was started since is unwound without it, so destructors
    /// run and cleanups do not.
    ///
    /// # Errors
    ///
    /// [`Error::Script`], and nothing changes, if the checkpoint is another scheduler's, is too old,
    /// or has been forgotten.
    ///
    /// The same if a script does not replay, because its code between parts depends on more than
    /// its argument and their results. Everything else has then gone back, and that script has ended.
    pub fn restore(&mut self, world: &mut W, checkpoint: &Checkpoint) -> Result<(), Error> {
        let refuse = |cause| Error::Script(format!("cannot restore the checkpoint: {cause}"));
        let rollback = self.rollback().map_err(refuse)?;
        let restored = restore::restore(&mut rollback.borrow_mut(), self, world, checkpoint);
        let registry = Registry::of(self.runtime());
        if registry.scripts.reloads.get() != registry.reloads.get() {
            run_errands_of(self);
        }
        restored.map_err(refuse)
    }

    fn rollback(&self) -> Result<std::rc::Rc<Shared>, String> {
        let kernel = self.runtime().kernel();
        if !kernel.is_rewindable() {
            return Err("this scheduler has no rollback; make it with `with_rollback`".into());
        }
        Ok(kernel.extension())
    }
}
