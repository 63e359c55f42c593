//! The Bevy plugin, in a real headless app on a manual clock.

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
