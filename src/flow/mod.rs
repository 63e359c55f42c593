//! The shapes of gameplay code: races, timeouts, cleanup, interrupts, skipping,
//! tweens, budgets, and fibers with no stack.

mod arms;
mod budget;
mod cleanup;
mod interrupt;
mod join;
mod membership;
mod race;
mod selector;
mod skip;
mod stackless;
mod stop;
pub(crate) mod tween;

pub use arms::Arms;
pub use cleanup::Defer;
pub use interrupt::Reaction;
#[cfg(feature = "save")]
pub(crate) use join::ARM_REFUSED;
pub use selector::Selector;
