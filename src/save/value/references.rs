//! Ids of things in the world, which a load may have to change.
//!
//! Serde gives an id as a plain number, so only the name of its type tells it. It is stored with a
//! tag of its own and a fixed width, and so can be changed in place by one who knows no types.

#[cfg(feature = "bevy_0_20")]
use super::tag;

/// Whether a `u64` that such a value writes is an id. It may be behind a reference or in a box.
#[inline]
pub(super) fn is_reference<T: ?Sized>() -> bool {
    cfg!(feature = "bevy_0_20")
        && std::any::type_name::<T>().trim_end_matches('>').ends_with("bevy_ecs::entity::Entity")
}

/// Passes each id in an encoded value through `map`. It stops at any damage.
#[cfg(feature = "bevy_0_20")]
pub(in crate::save) fn map_references(mut rest: &mut [u8], map: &mut dyn FnMut(u64) -> u64) {
    while let Some(&mut tag) = rest.split_off_first_mut() {
        let digits =
            || rest.iter().position(|&byte| byte < 0x80).map_or(rest.len(), |last| last + 1);
        let length = match tag {
            tag::NATURAL | tag::NEGATIVE => digits(),
            tag::F32 => 4,
            tag::F64 | tag::REFERENCE => 8,
            tag::TEXT | tag::BYTES => {
                let add =
                    |count: usize, &byte: &u8| count.saturating_mul(128) | usize::from(byte & 0x7f);
                rest[..digits()].iter().rev().fold(0, add).saturating_add(digits())
            }
            _ => 0,
        };
        let Some(contents) = rest.split_off_mut(..length) else { return };
        if let Some(id) = contents.first_chunk_mut().filter(|_| tag == tag::REFERENCE) {
            *id = map(u64::from_le_bytes(*id)).to_le_bytes();
        }
    }
}
