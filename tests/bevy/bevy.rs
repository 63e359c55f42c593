//! The Bevy plugin, in a real headless app on a manual clock.

mod background;
mod behaviours;
mod clocks;
mod despawn;
mod disabling;
mod events;
mod example;
mod exit;
mod failures;
mod game;
mod messages;
mod pausing;
mod phases;
mod presses;
mod saves;
mod settings;
mod spawning;
mod triggers;
mod until;
