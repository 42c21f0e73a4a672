//! Limits on input, well above real use, so that a small file cannot ask for endless memory or time.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::path::Path;

use sinew_core::input::{self, MAX_FILE_BYTES};

use crate::error::{Outcome, ensure};

/// Any file may decode to this much: instancing and sparse accessors make small files large.
const BASE_DECODED_BYTES: usize = 512 << 20;
/// Compression and quantisation together expand real files by about 20.
const DECODED_BYTES_PER_INPUT_BYTE: usize = 64;

pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    input::read_file(path, MAX_FILE_BYTES)
}

/// The bytes that a file may still decode to.
pub(crate) struct Budget {
    left: Cell<usize>,
    input_bytes: Cell<u64>,
}

impl Budget {
    pub(crate) fn new(input_bytes: usize) -> Self {
        let left = BASE_DECODED_BYTES.saturating_add(input_bytes.saturating_mul(DECODED_BYTES_PER_INPUT_BYTE));
        Self { left: Cell::new(left), input_bytes: Cell::new(input_bytes as u64) }
    }

    pub(crate) fn left(&self) -> usize {
        self.left.get()
    }

    /// Counts a file that the model refers to as part of the input.
    pub(crate) fn add_external(&self, bytes: usize, place: impl Display) -> Outcome<()> {
        self.input_bytes.set(self.input_bytes.get() + bytes as u64);
        let limit = MAX_FILE_BYTES >> 30;
        ensure!(self.input_bytes.get() <= MAX_FILE_BYTES, place, "the model's files exceed the limit of {limit} GiB");
        self.left.set(self.left.get().saturating_add(bytes.saturating_mul(DECODED_BYTES_PER_INPUT_BYTE)));
        Ok(())
    }

    /// Call it before allocating `count` items of `size` bytes.
    pub(crate) fn spend(&self, count: usize, size: usize, place: impl Display) -> Outcome<()> {
        let bytes = count.saturating_mul(size);
        ensure!(
            bytes <= self.left.get(),
            place,
            "its {count} items take the decoded data past the limit of {} MiB plus {DECODED_BYTES_PER_INPUT_BYTE} \
             times the file's size",
            BASE_DECODED_BYTES >> 20
        );
        self.left.set(self.left.get() - bytes);
        Ok(())
    }
}
