#![doc = include_str!("manual/index.md")]

#[cfg(feature = "bevy_0_20")]
#[path = "bevy/mod.rs"]
pub mod bevy_0_20;
mod collections;
mod crowd;
mod cursors;
#[cfg(feature = "egui_0_38")]
#[path = "egui/mod.rs"]
pub mod egui_0_38;
mod emitter;
mod error;
mod fiber;
mod flow;
mod generator;
mod host;
mod inspect;
mod label;
mod library;
#[cfg(any(doc, doctest))]
pub mod manual;
mod names;
#[cfg(feature = "save")]
pub mod save;
mod scheduler;
mod skip;
mod stack;
mod state;
mod supported;
mod switch;
mod sync;
mod task;
pub mod testing;
mod time;
pub mod wait;

pub use crowd::Crowd;
pub use emitter::{Emitter, Latch, ListenerId, Permit, Permits, Subscription};
pub use error::{Error, Fallible, Panic};
pub use fiber::{Fiber, FiberBuilder, Status, Step, Yielder};
pub use flow::{Arms, Defer, Reaction, Selector};
pub use generator::{Generator, ScopedGenerator};
pub use inspect::{FiberInfo, Snapshot, SnapshotRow, Stats, history};
pub use scheduler::{
    Cx, Failure, FiberGuard, Group, GroupGuard, Handle, Options, Pause, Phase, Scheduler,
    SchedulerRef, Spawner, UsesContext, Waker, Watch,
};
pub use state::{
    Control, Event, Lock, State, StateBuilder, StateKey, StateMachine, Transition, TransitionFrom,
    Visit,
};
pub use task::{Completer, Job, Task};
pub use time::{Budget, Seconds};
pub use wait::items::{Either, Interval, Timer, Wait, Waiting};

/// The memory that fibers run on.
///
/// Each thread has a pool of stacks, and every stack has a guard. A size is
/// rounded up to a power of two, from 64 KiB (16 KiB on the web) to 1 GiB; a
/// larger one is refused with [`Error::Limit`]. On the web a stack begins small, and grows
/// to that size. A fiber that overflows its stack aborts the process, with a message that names
/// the fiber.
pub mod stacks {
    pub use crate::stack::controls::{
        DEFAULT_SIZE, disable_overflow_report, force_mprotect, trim, warm,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../arch-notes/migrating.md")]
struct PagesWithExamples;
