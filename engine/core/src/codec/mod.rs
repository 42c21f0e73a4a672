//! Any serde value as bytes that name its fields and variants.
//!
//! Formats in common use lose some of serde's data model: MessagePack, CBOR and JSON read `Some(None)` as `None`, and
//! those without names cannot read tagged enums. A saved game must lose nothing. `docs/formats.md` gives the layout.

mod decode;
mod encode;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Values nest no deeper than this, so that no file overflows the stack.
const MAX_DEPTH: usize = 512;

/// The first byte of each value.
mod tag {
    pub const UNIT: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    /// A varint follows.
    pub const WHOLE: u8 = 3;
    /// A varint `n` follows, for the value `-1 - n`.
    pub const NEGATIVE: u8 = 4;
    pub const F32: u8 = 5;
    pub const F64: u8 = 6;
    /// A length follows, and that many bytes.
    pub const TEXT: u8 = 7;
    pub const BYTES: u8 = 8;
    pub const NONE: u8 = 9;
    /// A value follows.
    pub const SOME: u8 = 10;
    /// Values follow, or keys and values, and then [`END`].
    pub const LIST: u8 = 11;
    pub const MAP: u8 = 12;
    pub const END: u8 = 13;
    /// This and each higher tag is a whole number by itself, from zero.
    pub const SMALL: u8 = 32;
}

/// A varint's byte holds this many bits of the number, lowest first, below a bit that says that more follow.
const VARINT_BITS: u32 = 7;
const MORE: u8 = 1 << VARINT_BITS;

/// Why a value could not be written or read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<str>);

impl Error {
    fn new(cause: impl Display) -> Self {
        Self(cause.to_string().into())
    }

    fn too_deep() -> Self {
        Self::new(format_args!("values are nested more than {MAX_DEPTH} deep"))
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

/// Appends a value to `bytes`.
pub fn write<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<(), Error> {
    value.serialize(&mut encode::Encoder::new(bytes, false))
}

/// Appends a value with its maps and hash sets sorted, so that equal values give equal bytes.
pub fn write_canonical<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<(), Error> {
    value.serialize(&mut encode::Encoder::new(bytes, true))
}

/// Reads the one value that fills `bytes`.
pub fn read<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    let mut decoder = decode::Decoder::new(bytes);
    let value = T::deserialize(&mut decoder)?;
    decoder.finish().map(|()| value)
}

#[cfg(test)]
mod tests;
