//! Stackable state machines.
//!
//! ```text
//!  game code, hooks, bodies ─► Control ─► Requests ◄─ events
//!                                            │ the top state's departure
//!                                            ▼
//!                                          decide ◄─ transitions
//!                                            │ a move
//!                                            ▼
//!            Running: the order of one update ─► Stack: visits and their hooks
//! ```
//!
//! Whatever asks a state to leave, from any thread, becomes that state's one *departure*. While
//! it has one, the state is *frozen*: its group is paused, so none of its fibers runs on. When the
//! machine next looks, `decide` weighs the departure against the transitions.

mod closures;
mod control;
mod departure;
mod diagram;
mod events;
mod hooks;
mod label;
mod machine;
mod requests;
mod running;
mod shared;
mod stack;
mod transitions;

pub use closures::StateBuilder;
pub use control::{Control, Lock};
pub use events::Event;
pub use hooks::{State, Visit};
pub use machine::StateMachine;
pub use transitions::{Transition, TransitionFrom};

/// What a state's key must be. Any plain enum with the usual derives is one.
pub trait StateKey: Copy + PartialEq + std::fmt::Debug + Send + 'static {}

impl<K: Copy + PartialEq + std::fmt::Debug + Send + 'static> StateKey for K {}
