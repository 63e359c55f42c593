//! Stackable state machines. This layer uses only what the crate root exports.

mod closures;
mod control;
mod hooks;
mod machine;
mod running;
mod wiring;

pub use closures::StateBuilder;
pub use control::Control;
pub use hooks::{State, Visit};
pub use machine::StateMachine;
pub use wiring::{Transition, TransitionFrom};

/// What a state's key must be. Any plain enum with the usual derives is one.
pub trait StateKey: Copy + PartialEq + std::fmt::Debug + Send + 'static {}

impl<K: Copy + PartialEq + std::fmt::Debug + Send + 'static> StateKey for K {}
