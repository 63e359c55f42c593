//! Fibers, generators and the scheduler's frame contract, through the public API.

#[path = "../rig/mod.rs"]
mod rig;

mod cancel;
mod clocks;
mod conditions;
mod context;
mod custom_wait;
mod example_generator;
mod example_patrol;
mod failures;
mod fiber;
mod generator;
mod handles;
mod interval;
mod order;
mod phases;
mod printed;
mod runaway;
mod sequences;
mod shutdown;
mod signatures;
mod spawning;
mod timed;
mod waking;
