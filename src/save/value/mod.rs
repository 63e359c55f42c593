//! The encoding of a script's arguments and results.
//!
//! It describes itself, so that a value outlives a change to its type, and it keeps what
//! JSON and CBOR lose: NaN, wide integers, keys of any type, and `Some(())`. A value is a
//! tag and what follows it. A struct is a map from its fields' names; an enum's variant is
//! its name, or a map from that to its contents.

mod read;
mod write;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

/// Most names and values are short.
pub(super) type Bytes = SmallVec<[u8; 24]>;

/// How deep a value may nest. Each level takes some of a fiber's stack.
const MAX_DEPTH: u32 = 64;

/// These numbers are part of the format.
mod tag {
    pub const UNIT: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    /// Then the number, seven bits to a byte, lowest first.
    pub const NATURAL: u8 = 3;
    /// Then the same for its complement.
    pub const NEGATIVE: u8 = 4;
    /// Then the bits, lowest byte first.
    pub const F32: u8 = 5;
    pub const F64: u8 = 6;
    /// Then the length, and the bytes.
    pub const TEXT: u8 = 7;
    pub const BYTES: u8 = 8;
    pub const NONE: u8 = 9;
    /// Then the value.
    pub const SOME: u8 = 10;
    /// Then the items, and `END`.
    pub const LIST: u8 = 11;
    /// Then each key and its value, and `END`.
    pub const MAP: u8 = 12;
    pub const END: u8 = 13;
}

pub(super) fn encode(value: &impl Serialize) -> Result<Bytes, Misfit> {
    let mut writer = write::Writer::default();
    value.serialize(&mut writer)?;
    Ok(writer.into_bytes())
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Misfit> {
    T::deserialize(&mut read::Reader::new(bytes))
}

/// Why a value cannot be written, or read as the type that is asked for.
#[derive(Clone, Debug)]
pub(super) struct Misfit(Box<str>);

impl Misfit {
    fn too_deep() -> Self {
        Self(format!("it nests more than {MAX_DEPTH} deep; keep it in the world instead").into())
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It may quote a save.
        crate::label::Excerpt(&self.0).fmt(f)
    }
}

impl std::error::Error for Misfit {}

impl serde::ser::Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string().into())
    }
}

impl serde::de::Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string().into())
    }
}
