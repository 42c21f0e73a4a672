use std::ops::Range;

use serde::{Serialize, Serializer, ser};

use super::{Error, MAX_DEPTH, MORE, VARINT_BITS, tag};

type Done = Result<(), Error>;

pub(super) struct Encoder<'a> {
    bytes: &'a mut Vec<u8>,
    is_canonical: bool,
    depth: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(bytes: &'a mut Vec<u8>, is_canonical: bool) -> Self {
        Self { bytes, is_canonical, depth: 0 }
    }

    #[inline]
    fn put(&mut self, tag: u8, content: &[u8]) -> Done {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(content);
        Ok(())
    }

    #[inline]
    fn varint(&mut self, tag: u8, mut number: u128) -> Done {
        self.bytes.push(tag);
        while number >= u128::from(MORE) {
            self.bytes.push(number as u8 | MORE);
            number >>= VARINT_BITS;
        }
        self.put(number as u8, &[])
    }

    #[inline]
    fn sized(&mut self, tag: u8, content: &[u8]) -> Done {
        self.varint(tag, content.len() as u128)?;
        self.bytes.extend_from_slice(content);
        Ok(())
    }

    #[inline]
    fn descend(&mut self, tag: u8) -> Done {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Error::too_deep()) } else { self.put(tag, &[]) }
    }

    /// Begins a list or map. As in JSON, an enum's variant is the one key of a map around it.
    #[inline]
    fn open<'b>(&'b mut self, tag: u8, variant: Option<&str>) -> Result<Group<'a, 'b>, Error> {
        if let Some(name) = variant {
            self.descend(tag::MAP)?;
            self.serialize_str(name)?;
        }
        self.descend(tag)?;
        Ok(Group { encoder: self, levels: 1 + usize::from(variant.is_some()), unsorted: None })
    }
}

/// A list or map that is being written.
pub(super) struct Group<'a, 'b> {
    encoder: &'b mut Encoder<'a>,
    levels: usize,
    /// Where each item starts, if they are to be sorted.
    unsorted: Option<Vec<usize>>,
}

impl Group<'_, '_> {
    fn sorted(mut self, on: bool) -> Self {
        self.unsorted = (on && self.encoder.is_canonical).then(Vec::new);
        self
    }

    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, item: &T) -> Done {
        if let Some(starts) = &mut self.unsorted {
            starts.push(self.encoder.bytes.len());
        }
        item.serialize(&mut *self.encoder)
    }

    #[inline]
    fn close(self) -> Done {
        let bytes = &mut *self.encoder.bytes;
        if let Some(starts @ [first, _, ..]) = self.unsorted.as_deref() {
            let ends = starts[1..].iter().copied().chain([bytes.len()]);
            let mut items: Vec<Range<usize>> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
            items.sort_unstable_by_key(|item| &bytes[item.clone()]);
            let end = bytes.len();
            items.into_iter().for_each(|item| bytes.extend_from_within(item));
            bytes.drain(*first..end);
        }
        (0..self.levels).for_each(|_| bytes.push(tag::END));
        self.encoder.depth -= self.levels;
        Ok(())
    }
}

macro_rules! widen {
    ($($method:ident($type:ty) => $wide:ident;)*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Done {
            self.$wide(number.into())
        }
    )*};
}

impl<'a, 'b> Serializer for &'b mut Encoder<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Group<'a, 'b>;
    type SerializeTuple = Group<'a, 'b>;
    type SerializeTupleStruct = Group<'a, 'b>;
    type SerializeTupleVariant = Group<'a, 'b>;
    type SerializeMap = Group<'a, 'b>;
    type SerializeStruct = Group<'a, 'b>;
    type SerializeStructVariant = Group<'a, 'b>;

    widen! {
        serialize_u8(u8) => serialize_u128;
        serialize_u16(u16) => serialize_u128;
        serialize_u32(u32) => serialize_u128;
        serialize_u64(u64) => serialize_u128;
        serialize_i8(i8) => serialize_i128;
        serialize_i16(i16) => serialize_i128;
        serialize_i32(i32) => serialize_i128;
        serialize_i64(i64) => serialize_i128;
    }

    #[inline]
    fn serialize_u128(self, number: u128) -> Done {
        match u8::try_from(number).ok().and_then(|small| small.checked_add(tag::SMALL)) {
            Some(tag) => self.put(tag, &[]),
            None => self.varint(tag::WHOLE, number),
        }
    }

    #[inline]
    fn serialize_i128(self, number: i128) -> Done {
        match u128::try_from(number) {
            Ok(whole) => self.serialize_u128(whole),
            Err(_) => self.varint(tag::NEGATIVE, (-1 - number).cast_unsigned()),
        }
    }

    #[inline]
    fn serialize_bool(self, flag: bool) -> Done {
        self.put(if flag { tag::TRUE } else { tag::FALSE }, &[])
    }

    #[inline]
    fn serialize_f32(self, number: f32) -> Done {
        self.put(tag::F32, &number.to_le_bytes())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Done {
        self.put(tag::F64, &number.to_le_bytes())
    }

    fn serialize_char(self, letter: char) -> Done {
        self.serialize_str(letter.encode_utf8(&mut [0; size_of::<char>()]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Done {
        self.sized(tag::TEXT, text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.sized(tag::BYTES, bytes)
    }

    fn serialize_none(self) -> Done {
        self.put(tag::NONE, &[])
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.descend(tag::SOME)?;
        value.serialize(&mut *self)?;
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
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Done {
        let mut map = self.open(tag::MAP, None)?;
        map.item(variant)?;
        map.item(value)?;
        map.close()
    }

    /// Serde writes a set as a plain sequence, so only the name of its type tells that its order means nothing.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let is_unordered =
            self.is_canonical && std::any::type_name::<I>().split('<').next().is_some_and(|it| it.ends_with("HashSet"));
        let mut list = self.open(tag::LIST, None)?.sorted(is_unordered);
        items.into_iter().try_for_each(|item| list.item(&item))?;
        list.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Group<'a, 'b>, Error> {
        self.open(tag::LIST, None)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Group<'a, 'b>, Error> {
        self.open(tag::LIST, None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Group<'a, 'b>, Error> {
        self.open(tag::LIST, None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Group<'a, 'b>, Error> {
        self.open(tag::LIST, Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Group<'a, 'b>, Error> {
        Ok(self.open(tag::MAP, None)?.sorted(true))
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Group<'a, 'b>, Error> {
        self.open(tag::MAP, None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Group<'a, 'b>, Error> {
        self.open(tag::MAP, Some(variant))
    }
}

macro_rules! groups {
    ($($trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl ser::$trait for Group<'_, '_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Done {
                $(self.item($name)?;)?
                self.item(value)
            }

            #[inline]
            fn end(self) -> Done {
                self.close()
            }
        }
    )*};
}

groups! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}

impl ser::SerializeMap for Group<'_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.item(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(&mut *self.encoder)
    }

    fn end(self) -> Done {
        self.close()
    }
}
