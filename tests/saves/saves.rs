//! Scripts that are saved and loaded. In a log, `name@7` happened in the game's frame 7.

#[cfg(not(target_family = "wasm"))]
#[path = "../child/mod.rs"]
mod child;
#[path = "../held/mod.rs"]
mod held;

mod behaviours;
mod damage;
#[cfg(not(target_family = "wasm"))]
mod endings;
mod events;
mod game;
mod groups;
mod hosts;
mod invisible;
mod loading;
mod patches;
#[cfg(not(target_family = "wasm"))]
mod quest;
mod random;
mod random_patches;
mod reload;
mod rollback;
mod tools;
mod values;
mod version_1;
mod version_2;
