//! Reads users' files, with the limits and encodings that every format shares.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

/// The most bytes in a model, snapshot or input log.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// The most bytes in a scene.
pub const MAX_SCENE_BYTES: u64 = 512 << 20;
/// The most bytes in a file of settings, such as a graph or a bone map.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;

/// Reads an ordinary file of at most `limit` bytes. Devices and pipes are refused, since they may never end.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    read_stream(path, limit)
}

/// Reads at most `limit` bytes from a path that the user gave, which may be a pipe.
pub fn read_stream(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
    let file = std::fs::File::open(path)?;
    let stated = file.metadata()?.len();
    if stated > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(stated as usize)?;
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a file of settings as editors save it, with every line ending in `\n`.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode_lines(&read_file(path, MAX_TEXT_BYTES)?))
}

/// Like [`decode`], with every line ending in `\n`.
pub fn decode_lines(bytes: &[u8]) -> String {
    decode(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Bytes that mean nothing become replacement characters.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
