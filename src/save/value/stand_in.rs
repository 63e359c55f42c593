//! Makes up a value of any type, so that a trial replay can look past a part that has no record.
//! No script that goes on to play ever sees one.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};

use super::{MAX_DEPTH, Misfit};

/// Two values of a type that are likely to send a script different ways.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum StandIn {
    /// `true`, 1, `Some`, one item, the first variant.
    Yes,
    /// `false`, 0, `None`, no items, the last variant.
    No,
}

impl StandIn {
    pub fn make<T: DeserializeOwned>(self) -> Option<T> {
        T::deserialize(Maker { stand_in: self, depth: 0 }).ok()
    }
}

/// From this depth on, every choice is `No`, so that a recursive type ends.
const DEEP: u32 = 6;

#[derive(Clone, Copy)]
struct Maker {
    stand_in: StandIn,
    depth: u32,
}

impl Maker {
    fn is_yes(self) -> bool {
        self.stand_in == StandIn::Yes && self.depth < DEEP
    }

    fn inner(self) -> Result<Self, Misfit> {
        let inner = Self { depth: self.depth + 1, ..self };
        if inner.depth < MAX_DEPTH { Ok(inner) } else { Err(Misfit::too_deep()) }
    }
}

impl IntoDeserializer<'_, Misfit> for Maker {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Maker {
    type Error = Misfit;

    /// Every type of number takes this.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_u64(self.is_yes().into())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_bool(self.is_yes())
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_str(if self.is_yes() { "1" } else { "0" })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_yes() { visitor.visit_some(self.inner()?) } else { visitor.visit_none() }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self.inner()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(self.is_yes().into(), visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.inner()?, length)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let inner = self.inner()?;
        let entry = (inner, inner);
        visitor.visit_map(MapDeserializer::new(std::iter::repeat_n(entry, self.is_yes().into())))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let variant = if self.is_yes() { variants.first() } else { variants.last() };
        let contents = self.inner()?;
        let entries = variant.map(|&name| (name, contents)).into_iter();
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries)))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 bytes byte_buf identifier ignored_any
    }
}
