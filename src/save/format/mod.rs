//! The way from running scripts to bytes, and back. `arch-notes/saves.md` describes the format.

mod describe;
mod envelope;
mod fingerprint;
mod items;
mod limits;
mod read;
mod write;

pub use envelope::Save;
pub(super) use fingerprint::{Fingerprint, fingerprint_parts};
pub(super) use items::{Group as SavedGroup, Script as SavedScript};
pub(super) use limits::MAX_DEPTH;
pub(super) use read::{Reader, Section, script_wait_name};
pub(super) use write::{GroupTable, Records, write, write_records};
