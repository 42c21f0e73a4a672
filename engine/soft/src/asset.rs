//! Immutable data that clones share, and that a hash of state takes by its content hash.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sinew_core::StateHasher;

#[derive(Debug)]
pub(crate) struct Asset<T> {
    value: Arc<T>,
    content_hash: u64,
}

impl<T: Serialize> Asset<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { content_hash: StateHasher::new().add_state(&value).finish(), value: Arc::new(value) }
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self { value: Arc::clone(&self.value), content_hash: self.content_hash }
    }
}

impl<T> PartialEq for Asset<T> {
    fn eq(&self, other: &Self) -> bool {
        self.content_hash == other.content_hash
    }
}

impl<T> Deref for Asset<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Serialize> Serialize for Asset<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StateHasher::serialize_asset(serializer, || self.content_hash, |serializer| self.value.serialize(serializer))
    }
}

impl<'de, T: Serialize + Deserialize<'de>> Deserialize<'de> for Asset<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::new)
    }
}
