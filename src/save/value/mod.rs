//! The encoding of a script's arguments and results.
//!
//! It describes itself, so that a value outlives a change to its type, and it keeps what
//! JSON and CBOR lose: NaN, wide integers, keys of any type, and `Some(())`. A value is a
//! tag and what follows it. A struct is a map from its fields' names; an enum's variant is
//! its name, or a map from that to its contents.

mod bytes;
mod outcomes;
mod read;
mod references;
mod stand_in;
mod write;

use std::fmt;

pub(super) use bytes::Bytes;
#[cfg(feature = "bevy_0_20")]
pub(super) use references::map_references;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub(super) use stand_in::StandIn;

/// A value. One that could not be loaded again keeps its script from being saved.
pub(super) type Encoded = Result<Bytes, Misfit>;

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
    /// Then an id in eight bytes, lowest first. It is read as a number.
    pub const REFERENCE: u8 = 14;
}

pub(super) fn encode(value: &impl Serialize) -> Result<Bytes, Misfit> {
    let mut writer = write::Writer::default();
    writer.put_value(value)?;
    Ok(writer.into_bytes())
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Misfit> {
    T::deserialize(&mut read::Reader::new(bytes))
}

/// Decodes a value that has not been in a save yet, and refuses one whose order a load would change.
pub(super) fn decode_new<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Misfit> {
    T::deserialize(&mut read::Reader::refusing_hashes(bytes))
}

/// Encodes a value, and checks that a load would give it back.
#[inline]
pub(super) fn encode_checked<T: Serialize + DeserializeOwned>(value: &T) -> Encoded {
    let bytes = encode(value)?;
    let copy: T = decode_new(&bytes).map_err(Misfit::in_reading_back)?;
    // Serde reads a flattened or tagged type through a buffer, where no hash table shows.
    if bytes.first() >= Some(&tag::SOME) && encode(&copy)? != bytes {
        return Err(Misfit::Unordered("it".into()));
    }
    Ok(bytes)
}

/// Whether the type is `()`, as most results are. The compiler works it out.
#[inline(always)]
pub(super) fn is_unit<T>() -> bool {
    size_of::<T>() == 0 && std::any::type_name::<T>() == "()"
}

#[inline]
pub(super) fn unit() -> Bytes {
    Bytes::from_slice(&[tag::UNIT])
}

/// The one value of a type that says nothing, such as `()`.
pub(super) fn only_value<T: DeserializeOwned>() -> Option<T> {
    (size_of::<T>() == 0).then(|| decode(&[tag::UNIT]).ok()).flatten()
}

/// Why a value cannot be written, or read as the type that is asked for.
#[derive(Clone, Debug)]
pub(super) enum Misfit {
    /// This type would come back from a load in another order, or otherwise changed.
    Unordered(Box<str>),
    Other(Box<str>),
}

impl Misfit {
    fn too_deep() -> Self {
        let cause = format!("it nests more than {MAX_DEPTH} deep; keep it in the world instead");
        Self::Other(cause.into())
    }

    #[cold]
    fn in_reading_back(self) -> Self {
        let Self::Other(why) = self else { return self };
        let cause = format!(
            "serde cannot read back what it writes of the value ({why}); give a skipped field \
             `#[serde(default)]`, and keep 128-bit numbers out of tagged and flattened types"
        );
        Self::Other(cause.into())
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unordered(what) => write!(
                f,
                "{what} would not come back the same from a load, so a loop over it could repeat \
                 an effect; in place of a hash table, use a `BTreeMap`, a `BTreeSet` or a sorted \
                 `Vec`"
            ),
            // It may quote a save.
            Self::Other(cause) => crate::label::Excerpt(cause).fmt(f),
        }
    }
}

impl std::error::Error for Misfit {}

impl serde::ser::Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Other(message.to_string().into())
    }
}

impl serde::de::Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Other(message.to_string().into())
    }
}
