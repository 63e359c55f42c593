//! Every behaviour in the game. Read `screens` first, and follow the calls.

pub mod autopilot;
mod boss;
mod bullets;
mod effects;
mod enemies;
mod gems;
pub mod inspector;
mod intro;
pub mod screens;
mod ship;
mod waves;
