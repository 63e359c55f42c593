//! Plays the arena example with no window.

#[path = "../../src/arguments.rs"]
mod arguments;
#[expect(dead_code, reason = "some fields are only drawn")]
#[path = "../../src/game/mod.rs"]
mod game;

mod command_line;
mod heavy_playthrough;
mod inspector;
mod intro;
mod screens;
mod session;
mod ship;
