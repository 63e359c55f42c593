//! Decodes a value. The bytes may come from a damaged save, or from an older type.

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Error as _, IgnoredAny, Visitor};

use super::{MAX_DEPTH, Misfit, tag};

pub(super) struct Reader<'de> {
    rest: &'de [u8],
    depth: u32,
    refuses_hashes: bool,
}

fn damaged() -> Misfit {
    Misfit::custom("it is damaged")
}

impl<'de> Reader<'de> {
    pub fn new(bytes: &'de [u8]) -> Self {
        Self { rest: bytes, depth: 0, refuses_hashes: false }
    }

    pub fn refusing_hashes(bytes: &'de [u8]) -> Self {
        Self { refuses_hashes: true, ..Self::new(bytes) }
    }

    /// Only its name tells a hash table, whose order can match by chance.
    fn check_order<Collection>(&self) -> Result<(), Misfit> {
        if !self.refuses_hashes {
            return Ok(());
        }
        let path = std::any::type_name::<Collection>().split('<').next().unwrap_or_default();
        match ["HashMap", "HashSet"].into_iter().find(|name| path.ends_with(name)) {
            Some(name) => Err(Misfit::Unordered(format!("a `{name}` in it").into())),
            None => Ok(()),
        }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Misfit> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(damaged)?;
        self.rest = rest;
        Ok(*taken)
    }

    /// Takes the next tag if it is this one.
    fn skip(&mut self, tag: u8) -> bool {
        self.rest.strip_prefix(&[tag]).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Result<u128, Misfit> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let [byte] = self.array()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(damaged())
    }

    fn counted(&mut self) -> Result<&'de [u8], Misfit> {
        let length = usize::try_from(self.number()?).map_err(|_| damaged())?;
        self.rest.split_off(..length).ok_or_else(damaged)
    }

    fn text(&mut self) -> Result<&'de str, Misfit> {
        str::from_utf8(self.counted()?).map_err(|_| damaged())
    }

    fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Misfit>,
    ) -> Result<T, Misfit> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH { Err(Misfit::too_deep()) } else { read(self) };
        self.depth -= 1;
        value
    }

    /// Reads a list or a map, all of which must be wanted.
    fn items<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Misfit>) -> Result<T, Misfit> {
        let value = self.nested(read)?;
        self.skip(tag::END).then_some(value).ok_or_else(|| Misfit::custom("it has too many items"))
    }

    fn next_item<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        (self.rest.first() != Some(&tag::END)).then(|| seed.deserialize(self)).transpose()
    }
}

impl<'de> de::Deserializer<'de> for &mut Reader<'de> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let [tag] = self.array()?;
        match tag {
            tag::UNIT => visitor.visit_unit(),
            tag::FALSE | tag::TRUE => visitor.visit_bool(tag == tag::TRUE),
            tag::NATURAL => match self.number()? {
                number if number > u64::MAX.into() => visitor.visit_u128(number),
                number => visitor.visit_u64(number as u64),
            },
            tag::NEGATIVE => match !self.number()?.cast_signed() {
                number if i64::try_from(number).is_err() => visitor.visit_i128(number),
                number => visitor.visit_i64(number as i64),
            },
            tag::REFERENCE => visitor.visit_u64(u64::from_le_bytes(self.array()?)),
            tag::F32 => visitor.visit_f32(f32::from_le_bytes(self.array()?)),
            tag::F64 => visitor.visit_f64(f64::from_le_bytes(self.array()?)),
            tag::TEXT => visitor.visit_borrowed_str(self.text()?),
            tag::BYTES => visitor.visit_borrowed_bytes(self.counted()?),
            tag::NONE => visitor.visit_none(),
            tag::SOME => self.nested(|reader| visitor.visit_some(reader)),
            tag::LIST => self.items(|reader| visitor.visit_seq(reader)),
            tag::MAP => self.items(|reader| visitor.visit_map(reader)),
            _ => Err(damaged()),
        }
    }

    /// A value that was not optional when it was saved counts as `Some`, and `()` as `None`.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.rest.first() {
            Some(&(tag::NONE | tag::SOME)) => self.deserialize_any(visitor),
            _ if self.skip(tag::UNIT) => visitor.visit_none(),
            _ => self.nested(|reader| visitor.visit_some(reader)),
        }
    }

    /// A result that is no longer wanted can be anything.
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        IgnoredAny::deserialize(self)?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        if self.skip(tag::TEXT) {
            visitor.visit_enum(BorrowedStrDeserializer::new(self.text()?))
        } else if self.skip(tag::MAP) {
            self.items(|reader| visitor.visit_enum(MapAccessDeserializer::new(reader)))
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.check_order::<V::Value>()?;
        self.deserialize_any(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_seq(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit_struct tuple tuple_struct struct identifier ignored_any
    }
}

impl<'de> de::SeqAccess<'de> for Reader<'de> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        self.next_item(seed)
    }
}

impl<'de> de::MapAccess<'de> for Reader<'de> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        self.next_item(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        seed.deserialize(self)
    }
}
