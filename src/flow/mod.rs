//! The shapes of gameplay code: races, timeouts, cleanup, interrupts, skipping,
//! tweens and budgets.

mod arms;
mod budget;
mod cleanup;
mod contest;
mod interrupt;
mod race;
mod skip;
mod stop;
mod tween;

pub use arms::Arms;
pub use cleanup::Defer;
pub use interrupt::Reaction;
