//! The shapes of gameplay code: races, timeouts, cleanup, interrupts, skipping,
//! tweens, budgets, and fibers with no stack.

mod arms;
mod budget;
mod cleanup;
mod interrupt;
pub(crate) mod join;
mod membership;
mod race;
mod selector;
mod skip;
pub(crate) mod stackless;
mod stop;
pub(crate) mod tween;

pub use arms::Arms;
pub use cleanup::Defer;
pub use interrupt::Reaction;
pub use selector::Selector;
