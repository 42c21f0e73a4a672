//! The binary chunk, with the views and accessors that describe it. Equal data is stored once.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};
use sinew_core::StateHasher;

pub(super) const ALIGNMENT: usize = 4;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// What an accessor is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    /// A vertex attribute that has to state its bounds.
    Positions,
    Attribute,
    Indices,
    /// Key times, which have to state their bounds.
    Times,
    Other,
}

type Key = (u64, u32, usize, Usage);

#[derive(Default)]
pub(super) struct Buffer {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
    /// Each accessor and its bytes, by their hash, its component type, its width and its usage.
    stored: BTreeMap<Key, (usize, Range<usize>)>,
}

impl Buffer {
    pub(super) fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = json!(target);
        }
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
        self.views.push(view);
        self.views.len() - 1
    }

    /// An accessor of `width` numbers an item. The format forbids those that are not finite, so they become zero.
    pub(super) fn floats(&mut self, values: &[f32], width: usize, usage: Usage) -> usize {
        let values: Vec<f32> = values.iter().map(|&value| if value.is_finite() { value } else { 0.0 }).collect();
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let accessor = self.accessor(&bytes, FLOAT, width, values.len() / width, usage);
        if matches!(usage, Usage::Positions | Usage::Times) {
            let bound = |pick: fn(f32, f32) -> f32| -> Value {
                (0..width).map(|field| values[field..].iter().step_by(width).copied().reduce(pick)).collect()
            };
            self.accessors[accessor]["min"] = bound(f32::min);
            self.accessors[accessor]["max"] = bound(f32::max);
        }
        accessor
    }

    pub(super) fn shorts(&mut self, values: &[u16], width: usize, usage: Usage) -> usize {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.accessor(&bytes, UNSIGNED_SHORT, width, values.len() / width, usage)
    }

    pub(super) fn indices(&mut self, indices: &[u32]) -> usize {
        // The highest number of a type restarts a strip, and is no index.
        if indices.iter().all(|&index| index < u16::MAX.into()) {
            return self.shorts(&indices.iter().map(|&index| index as u16).collect::<Vec<_>>(), 1, Usage::Indices);
        }
        let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_le_bytes()).collect();
        self.accessor(&bytes, UNSIGNED_INT, 1, indices.len(), Usage::Indices)
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, width: usize, count: usize, usage: Usage) -> usize {
        let key = (StateHasher::new().add_slice(bytes).finish(), component, width, usage);
        if let Some((accessor, _)) = self.stored.get(&key).filter(|(_, range)| self.bytes[range.clone()] == *bytes) {
            return *accessor;
        }
        let target = match usage {
            Usage::Positions | Usage::Attribute => Some(ARRAY_BUFFER),
            Usage::Indices => Some(ELEMENT_ARRAY_BUFFER),
            Usage::Times | Usage::Other => None,
        };
        let shape = match width {
            1 => "SCALAR",
            2 => "VEC2",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        self.stored.insert(key, (self.accessors.len(), self.bytes.len()..self.bytes.len() + bytes.len()));
        let view = self.view(bytes, target);
        self.accessors.push(json!({ "bufferView": view, "componentType": component, "count": count, "type": shape }));
        self.accessors.len() - 1
    }
}
