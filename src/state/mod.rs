//! Stackable state machines.
//!
//! ```text
//!  game code, hooks, bodies ─► Control ─► Board ◄─ alerts ─ triggers
//!                                           │ requests
//!                                           ▼
//!       Running: the order of one update ─► Stack: visits and their hooks
//! ```
//!
//! A request is noted on the board, from any thread, and the machine acts on it when it
//! next looks. Meanwhile a state that has been asked to leave is *frozen*: its group is
//! paused, so none of its fibers runs on.

mod board;
mod closures;
mod control;
mod hooks;
mod machine;
mod running;
mod stack;
mod triggers;
mod wiring;

pub use closures::StateBuilder;
pub use control::{Control, Lock};
pub use hooks::{State, Visit};
pub use machine::StateMachine;
pub use triggers::Event;
pub use wiring::{Transition, TransitionFrom};

/// What a state's key must be. Any plain enum with the usual derives is one.
pub trait StateKey: Copy + PartialEq + std::fmt::Debug + Send + 'static {}

impl<K: Copy + PartialEq + std::fmt::Debug + Send + 'static> StateKey for K {}
