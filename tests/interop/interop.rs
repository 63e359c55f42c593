//! Sinew beside other libraries: an ECS, an async runtime, a channel and a JSON reader.

#[path = "../events/fixture.rs"]
#[expect(dead_code, reason = "these tests use a part")]
mod fixture;
#[path = "../rig/mod.rs"]
mod rig;

mod components;
#[cfg(not(target_family = "wasm"))]
mod runtimes;
mod traces;
