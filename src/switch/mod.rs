//! The switch between stacks. Nothing outside this module knows how it is done.
//!
//! Natively it is corosensei's. wasm has no instruction for it, so there
//! `sinew-web` supplies one after linking, and `web` gives it the same interface.

#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
#[cfg_attr(target_family = "wasm", path = "web/mod.rs")]
mod platform;

pub(crate) use platform::{Coroutine, CoroutineResult, Yielder};
