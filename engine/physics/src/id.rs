//! The names of bodies and joints.

use serde::{Deserialize, Serialize};

/// Names a body until it is removed. Snapshots keep it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BodyId {
    pub(crate) slot: u32,
    pub(crate) generation: u32,
}

impl BodyId {
    /// A small number that no other living body has, for indexing side tables. It is reused after removal.
    #[inline]
    pub fn index(self) -> usize {
        self.slot as usize
    }
}

/// Names a joint until it is removed or breaks. Snapshots keep it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JointId {
    pub(crate) slot: u32,
    pub(crate) generation: u32,
}

impl JointId {
    /// A small number that no other living joint has, for indexing side tables. It is reused after removal.
    #[inline]
    pub fn index(self) -> usize {
        self.slot as usize
    }
}
