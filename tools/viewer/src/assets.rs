//! What never changes, such as meshes. Each is written once, when it is first seen.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::page::Record;

/// The page's typed arrays need their starts aligned.
const ALIGNMENT: usize = 4;

#[derive(Default)]
pub(crate) struct Assets {
    /// By kind and content hash.
    numbers: HashMap<(&'static str, u64), u32>,
    /// Those not yet written, each with its number.
    waiting: Vec<(u32, Value)>,
    bytes: Vec<u8>,
}

impl Assets {
    /// The number by which tables name an asset. `describe` runs only the first time.
    pub fn number(&mut self, kind: &'static str, hash: u64, describe: impl FnOnce(&mut Self) -> Value) -> u32 {
        if let Some(&number) = self.numbers.get(&(kind, hash)) {
            return number;
        }
        let description = describe(self);
        let number = self.numbers.len() as u32;
        self.numbers.insert((kind, hash), number);
        self.waiting.push((number, description));
        number
    }

    /// What a description holds for a list that the page gets as a `Float32Array`.
    pub fn floats(&mut self, values: impl IntoIterator<Item = f32>) -> Value {
        self.buffer("f32", values.into_iter().flat_map(f32::to_le_bytes))
    }

    /// Likewise for a `Uint32Array`.
    pub fn indices(&mut self, values: &[u32]) -> Value {
        self.buffer("u32", values.iter().flat_map(|value| value.to_le_bytes()))
    }

    /// Likewise for a `Uint8Array`.
    pub fn file(&mut self, bytes: &[u8]) -> Value {
        self.buffer("u8", bytes.iter().copied())
    }

    fn buffer(&mut self, kind: &str, bytes: impl Iterator<Item = u8>) -> Value {
        let start = self.bytes.len().next_multiple_of(ALIGNMENT);
        self.bytes.resize(start, 0);
        self.bytes.extend(bytes);
        json!({ "buffer": kind, "start": start, "end": self.bytes.len() })
    }

    /// The assets that are new since the last call.
    pub fn take(&mut self) -> Option<Record> {
        let (waiting, bytes) = (std::mem::take(&mut self.waiting), std::mem::take(&mut self.bytes));
        (!waiting.is_empty()).then(|| Record { kind: "assets", steps: 0..0, header: json!(waiting), bytes })
    }
}
