//! The Bevy plugin, in a real headless app on a manual clock.
#![cfg(feature = "bevy_0_20")]

mod background;
mod clocks;
mod despawn;
mod disabling;
mod events;
mod example;
mod exit;
mod game;
mod messages;
mod phases;
mod spawning;
