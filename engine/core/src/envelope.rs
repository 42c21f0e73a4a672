//! The one outer form of binary files: a magic word, a version, a checksum and the contents, deflated.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::input::MAX_FILE_BYTES;
use crate::{StateHasher, codec};

/// Of deflate's levels from 1 to 10. Higher ones take twice as long for a few percent.
const COMPRESSION: u8 = 3;

/// A kind of binary file.
#[derive(Debug, Clone, Copy)]
pub struct Envelope {
    /// Its first bytes.
    pub magic: [u8; 8],
    /// What messages call it.
    pub noun: &'static str,
    /// The version that is written, and the latest that is read.
    pub version: u32,
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    StateHasher::new().add_slice(bytes).finish().to_le_bytes()
}

impl Envelope {
    /// The message for a file that is of this kind but cannot be read.
    pub fn damaged(&self, how: impl std::fmt::Display) -> String {
        format!("the {} is damaged: {how}", self.noun)
    }

    /// A whole file.
    pub fn seal(&self, contents: &impl Serialize) -> Result<Vec<u8>, codec::Error> {
        let mut plain = Vec::new();
        codec::write(contents, &mut plain)?;
        let body = miniz_oxide::deflate::compress_to_vec(&plain, COMPRESSION);
        Ok([&self.magic[..], &self.version.to_le_bytes(), &checksum(&body), &body].concat())
    }

    /// Checks a file, and gives its version and its body.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<(u32, &'a [u8]), String> {
        let Self { noun, version: latest, .. } = self;
        let cut_short = || self.damaged("it is cut short");
        let rest = bytes.strip_prefix(&self.magic).ok_or_else(|| format!("this is not a Sinew {noun}"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(*version);
        if !(1..=*latest).contains(&version) {
            return Err(format!("the {noun} has format version {version}, and this release reads up to {latest}"));
        }
        let (stated, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
        if *stated == checksum(body) { Ok((version, body)) } else { Err(self.damaged("its checksum does not match")) }
    }

    /// The contents of a body that [`open`](Self::open) gave.
    pub fn read<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T, String> {
        let limit = usize::try_from(MAX_FILE_BYTES).unwrap_or(usize::MAX);
        let plain = miniz_oxide::inflate::decompress_to_vec_with_limit(body, limit);
        codec::read(&plain.map_err(|error| self.damaged(error))?).map_err(|error| self.damaged(error))
    }
}
