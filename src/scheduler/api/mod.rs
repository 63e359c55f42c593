//! What users hold. Only this part of the scheduler knows the world's type.

mod context;
mod cx;
mod handle;
mod launch;
#[cfg(feature = "save")]
mod loader;
mod nursery;
mod options;
mod requests;
mod runtime;
mod scheduler;
mod spawner;
mod world;

pub use context::UsesContext;
pub use cx::Cx;
pub use handle::{FiberGuard, Handle, Watch};
pub use options::Options;
pub use scheduler::Scheduler;
pub use spawner::Spawner;

pub(crate) use launch::Launch;
#[cfg(feature = "save")]
pub(crate) use loader::Loader;
pub(crate) use nursery::Nursery;
#[cfg(feature = "save")]
pub(crate) use runtime::Runtime;
pub(crate) use world::Frames;
