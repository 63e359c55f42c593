//! The frame-driven scheduler. Each part imports only from the rows above it.
//!
//! | Part | Owns or does |
//! |---|---|
//! | `ids`, `phase`, `failure`, `extensions` | names for things; what the layers above keep here |
//! | `mail`, `pause_guards`, `group`, `monitor` | what other threads may hold |
//! | `record`, `fibers` | what is known of each fiber |
//! | `history` | a ring of notes on what has happened |
//! | `schedule` | queues, clocks and timers: when each fiber runs next |
//! | `groups`, `reports` | the tree of groups; failures on their way to a handler |
//! | `resume_limit`, `observer`, `turns` | what bounds, watches and counts turns |
//! | `kernel`, `chronicle` | all of those; births, ends and messages, and the notes of them |
//! | `fiber_ref`, `runner`, `run` | a fiber to the layers above; a turn and an unwind; a phase |
//! | `current`, `timelines`, `facts` | a fiber to itself; other timelines; snapshots |
//! | `api` | `Scheduler`, `Cx`, `SchedulerRef`, `Handle`, `Options`, `Spawner` |
//! | `place` | reads a suspended fiber's place in the order of things, and restores it; rewinds the scheduler |
//!
//! The rules:
//!
//! 1. Only a `Runner` enters fiber code. Everything else marks and queues.
//! 2. No `RefCell` is borrowed and no lock is held while user code runs, but
//!    for a running fiber's own coroutine, and a payload while it is cloned.
//!    A destructor is user code.
//! 3. A fiber is unwound only when it has no children left, and never while it
//!    is running. So an arm never outlives the locals that it borrows.
//! 4. A cancelled fiber never suspends again.
#![cfg_attr(not(feature = "save"), allow(dead_code, reason = "only `place` uses some primitives"))]

mod api;
mod chronicle;
mod current;
mod extensions;
mod facts;
mod failure;
mod fiber_ref;
mod fibers;
mod group;
mod groups;
mod history;
mod ids;
mod kernel;
mod mail;
mod monitor;
mod observer;
mod pause_guards;
mod phase;
#[cfg(feature = "save")]
pub(crate) mod place;
mod record;
mod reports;
mod resume_limit;
mod run;
mod runner;
mod schedule;
mod timelines;
mod turns;

pub use api::{
    Cx, FiberGuard, Handle, Options, Scheduler, SchedulerRef, Spawner, UsesContext, Watch,
};
pub use failure::Failure;
pub use group::{Group, GroupGuard, Pause};
pub use mail::Waker;
pub use phase::Phase;

#[cfg(feature = "save")]
pub(crate) use api::Launcher;
#[cfg(feature = "bevy_0_20")]
pub(crate) use api::TurnWrapper;
pub(crate) use api::{Frames, Launch, Nursery};
pub(crate) use current::Stop;
pub(crate) use facts::{FiberFacts, Totals, backtrace};
pub(crate) use fiber_ref::FiberRef;
pub(crate) use groups::GroupFacts;
pub(crate) use history::{Note, Waking, What, Why};
pub(crate) use ids::FiberKey;
pub(crate) use kernel::Kernel;
pub(crate) use mail::{Reporter, Trigger};
pub(crate) use monitor::{Monitor, Sleeper, WaiterId, Watcher};
pub(crate) use record::{Again, Card, Count, Ending, Moment, Progress, Reason, Subject};
pub(crate) use run::{Driver, FirstBatch, Run, Runaway};
pub(crate) use schedule::{Parking, Timeline};
pub(crate) use timelines::Waits;
