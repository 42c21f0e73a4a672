use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Error, MAX_DEPTH, MORE, VARINT_BITS, tag};

pub(super) struct Decoder<'de> {
    rest: &'de [u8],
    depth: usize,
}

fn cut_short() -> Error {
    Error::new("the value is cut short")
}

impl<'de> Decoder<'de> {
    pub fn new(bytes: &'de [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    pub fn finish(self) -> Result<(), Error> {
        if self.rest.is_empty() { Ok(()) } else { Err(Error::new("more bytes follow the value")) }
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (first, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*first)
    }

    #[inline]
    fn is_at(&self, tag: u8) -> bool {
        self.rest.first() == Some(&tag)
    }

    #[inline]
    fn varint(&mut self) -> Result<u128, Error> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(VARINT_BITS as usize) {
            let [byte] = self.take()?;
            number |= u128::from(byte & !MORE) << shift;
            if byte & MORE == 0 {
                return Ok(number);
            }
        }
        Err(Error::new("a number is too long"))
    }

    fn sized(&mut self) -> Result<&'de [u8], Error> {
        let length = usize::try_from(self.varint()?).map_err(|_| cut_short())?;
        self.rest.split_off(..length).ok_or_else(cut_short)
    }

    fn text(&mut self) -> Result<&'de str, Error> {
        str::from_utf8(self.sized()?).map_err(Error::new)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH { Err(Error::too_deep()) } else { read(self) };
        self.depth -= 1;
        value
    }

    /// Reads a list or map, whose tag has been taken.
    fn group<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let value = self.nested(read)?;
        match self.take()? {
            [tag::END] => Ok(value),
            _ => Err(Error::new("a list has more items than its type")),
        }
    }
}

impl<'de> Deserializer<'de> for &mut Decoder<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.take::<1>()?[0] {
            tag::UNIT => visitor.visit_unit(),
            tag::FALSE => visitor.visit_bool(false),
            tag::TRUE => visitor.visit_bool(true),
            small @ tag::SMALL.. => visitor.visit_u64((small - tag::SMALL).into()),
            tag::WHOLE => {
                let number = self.varint()?;
                match u64::try_from(number) {
                    Ok(narrow) => visitor.visit_u64(narrow),
                    Err(_) => visitor.visit_u128(number),
                }
            }
            tag::NEGATIVE => {
                let number = -1 - i128::try_from(self.varint()?).map_err(Error::new)?;
                match i64::try_from(number) {
                    Ok(narrow) => visitor.visit_i64(narrow),
                    Err(_) => visitor.visit_i128(number),
                }
            }
            tag::F32 => visitor.visit_f32(f32::from_le_bytes(self.take()?)),
            tag::F64 => visitor.visit_f64(f64::from_le_bytes(self.take()?)),
            tag::TEXT => visitor.visit_borrowed_str(self.text()?),
            tag::BYTES => visitor.visit_borrowed_bytes(self.sized()?),
            tag::NONE => visitor.visit_none(),
            tag::SOME => self.nested(|decoder| visitor.visit_some(decoder)),
            tag::LIST => self.group(|decoder| visitor.visit_seq(decoder)),
            tag::MAP => self.group(|decoder| visitor.visit_map(decoder)),
            other => Err(Error::new(format_args!("no value begins with the byte {other}"))),
        }
    }

    /// A field may have become optional since it was written.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.is_at(tag::NONE) || self.is_at(tag::SOME) {
            true => self.deserialize_any(visitor),
            false => self.nested(|decoder| visitor.visit_some(decoder)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        match self.take()? {
            [tag::TEXT] => visitor.visit_enum(BorrowedStrDeserializer::new(self.text()?)),
            [tag::MAP] => self.group(|decoder| visitor.visit_enum(MapAccessDeserializer::new(decoder))),
            _ => Err(Error::new("a value is not one of an enum's variants")),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

impl<'de> SeqAccess<'de> for Decoder<'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if self.is_at(tag::END) { Ok(None) } else { seed.deserialize(self).map(Some) }
    }
}

impl<'de> MapAccess<'de> for Decoder<'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }
}
