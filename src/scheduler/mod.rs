//! The frame-driven scheduler.
//!
//! [`Core`](core::Core) holds all of the state, and knows nothing of the
//! world's type. Most files here add one group of methods to it. The rules:
//!
//! 1. Fiber code is entered only by a caller that holds `&mut W` or `&mut Cx`,
//!    or while no world is lent. Everything else marks and queues.
//! 2. No `RefCell` is borrowed and no lock is held while user code runs, but
//!    for a running fiber's own coroutine. A destructor is user code.
//! 3. A fiber is unwound only when it has no children left, and never while it
//!    is running. So an arm never outlives the locals that it borrows.
//! 4. A marked fiber never suspends again.

mod cancel;
mod core;
mod cx;
mod entry;
mod failure;
mod frame;
mod group;
mod group_tree;
mod handle;
mod host;
mod inbox;
mod launch;
mod life;
mod monitor;
mod observe;
mod options;
mod order;
mod phase;
mod record;
mod run;
mod scope;
mod skip;
mod spawn;
mod spawner;
mod step;
mod strand;
mod timers;
mod world;

pub use cx::Cx;
pub use failure::Failure;
pub use group::{Group, GroupGuard, Pause};
pub use handle::{FiberGuard, Handle, Watch};
pub use host::Scheduler;
pub use inbox::Waker;
pub use options::Options;
pub use phase::Phase;
pub use spawner::Spawner;

pub(crate) use self::core::{Core, FiberRef};
pub(crate) use failure::Witness;
pub(crate) use launch::Nursery;
pub(crate) use monitor::{Monitor, Sleeper, Watcher};
pub(crate) use observe::{FiberFacts, GroupFacts, Totals};
pub(crate) use record::Reason;
pub(crate) use strand::{Parking, Stop};
