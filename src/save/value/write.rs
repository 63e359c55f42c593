//! Encodes a value.

use serde::ser::{self, Serialize};
use smallvec::SmallVec;

use super::references::is_reference;
use super::{Bytes, MAX_DEPTH, Misfit, tag};

type Done = Result<(), Misfit>;

#[derive(Default)]
pub(super) struct Writer {
    bytes: SmallVec<[u8; 32]>,
    depth: u32,
    /// Of the innermost value that is being written.
    is_reference: bool,
}

impl Writer {
    #[inline]
    pub fn into_bytes(self) -> Bytes {
        if self.bytes.spilled() {
            Bytes::Long(self.bytes.into_boxed_slice())
        } else {
            Bytes::from_slice(&self.bytes)
        }
    }

    #[inline]
    pub fn put_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.is_reference = is_reference::<T>();
        value.serialize(self)
    }

    fn put(&mut self, tag: u8, bytes: &[u8]) -> Done {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn put_number(&mut self, tag: u8, mut number: u128) -> Done {
        self.bytes.push(tag);
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
        Ok(())
    }

    fn put_counted(&mut self, tag: u8, bytes: &[u8]) -> Done {
        self.put_number(tag, bytes.len() as u128)?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn open(&mut self, tag: u8) -> Result<&mut Self, Misfit> {
        self.depth += 1;
        self.bytes.push(tag);
        if self.depth > MAX_DEPTH { Err(Misfit::too_deep()) } else { Ok(self) }
    }

    fn open_variant(&mut self, name: &str) -> Result<&mut Self, Misfit> {
        self.open(tag::MAP)?.put_counted(tag::TEXT, name.as_bytes())?;
        Ok(self)
    }

    fn close(&mut self, levels: u32) -> Done {
        self.depth -= levels;
        self.bytes.extend((0..levels).map(|_| tag::END));
        Ok(())
    }
}

macro_rules! widened {
    ($wide:ident: $($method:ident($type:ty)),*) => {$(
        fn $method(self, number: $type) -> Done {
            self.$wide(number.into())
        }
    )*};
}

impl ser::Serializer for &mut Writer {
    type Ok = ();
    type Error = Misfit;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    widened!(serialize_i128: serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64));
    widened!(serialize_u128: serialize_u8(u8), serialize_u16(u16), serialize_u32(u32));

    fn serialize_u64(self, number: u64) -> Done {
        if self.is_reference {
            self.put(tag::REFERENCE, &number.to_le_bytes())
        } else {
            self.serialize_u128(number.into())
        }
    }

    fn serialize_i128(self, number: i128) -> Done {
        match u128::try_from(number) {
            Ok(natural) => self.serialize_u128(natural),
            Err(_) => self.put_number(tag::NEGATIVE, (!number).cast_unsigned()),
        }
    }

    fn serialize_u128(self, number: u128) -> Done {
        self.put_number(tag::NATURAL, number)
    }

    fn serialize_bool(self, value: bool) -> Done {
        self.put(if value { tag::TRUE } else { tag::FALSE }, &[])
    }

    fn serialize_f32(self, number: f32) -> Done {
        self.put(tag::F32, &number.to_le_bytes())
    }

    fn serialize_f64(self, number: f64) -> Done {
        self.put(tag::F64, &number.to_le_bytes())
    }

    fn serialize_char(self, letter: char) -> Done {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Done {
        self.put_counted(tag::TEXT, text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.put_counted(tag::BYTES, bytes)
    }

    fn serialize_none(self) -> Done {
        self.put(tag::NONE, &[])
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.open(tag::SOME)?.put_value(value)?;
        self.depth -= 1;
        Ok(())
    }

    fn serialize_unit(self) -> Done {
        self.put(tag::UNIT, &[])
    }

    fn serialize_unit_struct(self, _: &str) -> Done {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        self.put_value(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Done {
        self.open_variant(variant)?.put_value(value)?;
        self.close(1)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Misfit> {
        self.open(tag::LIST)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Misfit> {
        self.open(tag::LIST)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Misfit> {
        self.open(tag::LIST)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self, Misfit> {
        self.open_variant(name)?.open(tag::LIST)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Misfit> {
        self.open(tag::MAP)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Misfit> {
        self.open(tag::MAP)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self, Misfit> {
        self.open_variant(name)?.open(tag::MAP)
    }
}

/// Each of serde's compound types: the methods that write an item, and how deep it opened.
macro_rules! compound {
    ($($kind:ident { $($method:ident($($name:ident)?)),+ } closes $levels:literal;)*) => {$(
        impl ser::$kind for &mut Writer {
            type Ok = ();
            type Error = Misfit;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? item: &T) -> Done {
                $($name.serialize(&mut **self)?;)?
                self.put_value(item)
            })+

            fn end(self) -> Done {
                self.close($levels)
            }
        }
    )*};
}

compound! {
    SerializeSeq { serialize_element() } closes 1;
    SerializeTuple { serialize_element() } closes 1;
    SerializeTupleStruct { serialize_field() } closes 1;
    SerializeTupleVariant { serialize_field() } closes 2;
    SerializeMap { serialize_key(), serialize_value() } closes 1;
    SerializeStruct { serialize_field(name) } closes 1;
    SerializeStructVariant { serialize_field(name) } closes 2;
}
