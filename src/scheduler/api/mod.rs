//! What users hold. Only this part of the scheduler knows the world's type.

mod context;
mod cx;
#[cfg(feature = "bevy_0_20")]
mod engine;
mod handle;
mod launch;
mod nursery;
mod options;
pub(super) mod runtime;
mod scheduler;
mod scheduler_ref;
mod spawner;
mod world;

pub use context::UsesContext;
pub use cx::Cx;
pub use handle::{FiberGuard, Handle, Watch};
pub use options::Options;
pub use scheduler::Scheduler;
pub use scheduler_ref::SchedulerRef;
pub use spawner::Spawner;

#[cfg(feature = "bevy_0_20")]
pub(crate) use engine::TurnWrapper;
pub(crate) use launch::Launch;
#[cfg(feature = "save")]
pub(crate) use launch::Launcher;
pub(crate) use nursery::Nursery;
pub(crate) use world::Frames;
