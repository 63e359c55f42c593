//! A name or an encoded value. Most are short, and need no allocation.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

/// As many as fit in three words, beside their count and the variant.
const INLINE: usize = 22;

#[derive(Clone)]
pub(in crate::save) enum Bytes {
    Short(u8, [u8; INLINE]),
    Long(Box<[u8]>),
}

impl Bytes {
    #[inline]
    pub fn from_slice(bytes: &[u8]) -> Self {
        let mut short = [0; INLINE];
        let Some(start) = short.get_mut(..bytes.len()) else { return Self::Long(bytes.into()) };
        start.copy_from_slice(bytes);
        Self::Short(bytes.len() as u8, short)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Short(length, bytes) => &bytes[..usize::from(*length)],
            Self::Long(bytes) => bytes,
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Bytes {}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (**self).hash(hasher);
    }
}
