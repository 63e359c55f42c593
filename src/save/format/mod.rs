//! The way from running scripts to bytes, and back. `arch-notes/saves.md` describes the format.

mod describe;
mod envelope;
mod fingerprint;
mod items;
mod limits;
mod read;
#[cfg(feature = "bevy_0_20")]
mod references;
mod write;

pub use envelope::Save;
pub(super) use fingerprint::{Fingerprint, fingerprint_parts};
pub(super) use items::{Group as SavedGroup, GroupKind, Script as SavedScript};
pub(super) use limits::MAX_DEPTH;
pub(super) use read::{Reader, Section, script_wait_name};
#[cfg(feature = "bevy_0_20")]
pub(super) use references::with_mapped_references;
pub(super) use write::{GroupTable, Records, write, write_for_reload, write_records};
