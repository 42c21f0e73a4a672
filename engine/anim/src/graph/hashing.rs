//! The hash that names a graph in stored files. It must never change.

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use sinew_core::StateHasher;

/// Adds everything that `value` would save to a hash, so that no field can be forgotten.
pub(super) fn hash_serialised(value: &impl Serialize, hasher: &mut StateHasher) {
    postcard::serialize_with_flavor(value, Hashing(hasher)).expect("plain data of known length always encodes");
}

struct Hashing<'a>(&'a mut StateHasher);

impl Flavor for Hashing<'_> {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.add(&byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.add_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
