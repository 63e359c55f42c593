//! A save as the game stores it: a version, and bytes with a checksum.
//!
//! This shape never changes, so that any release can at least say why it cannot load one.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Error;

const VERSION: u32 = 2;
pub(super) const MAX_BYTES: usize = 256 << 20;

/// Every script of a scheduler, as it was between two ticks.
///
/// Put it in the game's own save file, in any format that serde has. It is checked when it
/// is [loaded](crate::Scheduler::load_scripts). Every later release of Sinew can load it.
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
            _ => Err(Error::Limit(format!("cannot save the scripts: {}", too_large()))),
        }
    }

    pub(super) fn open(&self) -> Result<&[u8], String> {
        match (self.version, self.data.0.split_last_chunk()) {
            (1..=VERSION, Some((bytes, &sum))) if crc32fast::hash(bytes).to_le_bytes() == sum => {
                Ok(bytes)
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

pub(super) fn too_large() -> String {
    format!(
        "a save holds at most {} MiB and 2^30 finished waits; put long loops in `repeat`, and \
         keep large values in the world",
        MAX_BYTES >> 20
    )
}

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
        match serializer.is_human_readable() {
            true => serializer.serialize_str(&BASE64_STANDARD.encode(&self.0)),
            false => serializer.serialize_bytes(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_str(DataVisitor),
            false => deserializer.deserialize_byte_buf(DataVisitor),
        }
    }
}

struct DataVisitor;

fn check_size<E: de::Error>(bytes: usize) -> Result<(), E> {
    if bytes > MAX_BYTES { Err(E::custom(too_large())) } else { Ok(()) }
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
