//! A save as the game stores it: a version, and bytes with a checksum.
//!
//! This shape never changes, so that any release can at least say why it cannot load one.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::limits::{MAX_BYTES, too_many_bytes};
use crate::error::Error;

pub(super) const VERSION: u32 = 2;

/// Every script of a scheduler, as it was between two ticks.
///
/// Put it in the game's own save file, in any format that serde has. It is checked when it
/// is [loaded](crate::Scheduler::load_scripts). Every later release of Sinew can load it.
///
/// It prints as text: each script, its bookmarks, and what each waits for.
///
/// ```text
/// script `hunt` (id 0)
///   at `wolf 2`: waits for an event in an inbox
///   inbox `kills`: 0 unread
/// ```
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Save {
    version: u32,
    data: Data,
}

impl Save {
    pub(super) fn seal(mut bytes: Vec<u8>) -> Result<Self, Error> {
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        match bytes.len() {
            ..=MAX_BYTES => Ok(Self { version: VERSION, data: Data(bytes) }),
            _ => Err(Error::Limit(format!("cannot save the scripts: {}", too_many_bytes()))),
        }
    }

    /// Gives the version too.
    pub(super) fn open(&self) -> Result<(u32, &[u8]), String> {
        match (self.version, self.data.0.split_last_chunk()) {
            (1..=VERSION, Some((bytes, &sum))) if crc32fast::hash(bytes).to_le_bytes() == sum => {
                Ok((self.version, bytes))
            }
            (..=VERSION, _) => Err(DAMAGED.into()),
            (version, _) => Err(format!(
                "it has version {version} of the format, and this build knows only up to \
                 {VERSION}; load it in a newer build of the game"
            )),
        }
    }
}

pub(super) const DAMAGED: &str = "it is damaged or cut short; load an earlier save";

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Save(version {}, {} bytes)", self.version, self.data.0.len())
    }
}

/// Base64 in a format for people, and bytes in any other.
#[derive(Clone, PartialEq, Eq)]
struct Data(Vec<u8>);

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
        } else {
            serializer.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(DataVisitor)
        } else {
            deserializer.deserialize_byte_buf(DataVisitor)
        }
    }
}

struct DataVisitor;

fn check_size<E: de::Error>(bytes: usize) -> Result<(), E> {
    if bytes > MAX_BYTES { Err(E::custom(too_many_bytes())) } else { Ok(()) }
}

impl Visitor<'_> for DataVisitor {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the data of saved scripts")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Data, E> {
        check_size(text.trim_end_matches('=').len() / 4 * 3)?;
        let damaged = |_| E::custom(format_args!("cannot read the saved scripts: {DAMAGED}"));
        BASE64_STANDARD.decode(text).map(Data).map_err(damaged)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Data, E> {
        check_size(bytes.len()).map(|()| Data(bytes.into()))
    }
}
