//! Copying and hashing plain state without allocating, and easing that several features share.

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use sinew_core::StateHasher;

/// Implements `Clone` with a `clone_from` that reuses each field's memory, which the derived one does not.
macro_rules! clone_reusing_memory {
    ($name:ident { $($field:ident),* $(,)? }) => {
        impl Clone for $name {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}

pub(crate) use clone_reusing_memory;

/// Adds everything that `value` would save to a hash, so that no field can be forgotten.
pub(crate) fn hash_serialised(value: &impl Serialize, hasher: &mut StateHasher) {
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

/// Rises from 0 to 1, with no slope at either end, as `value` does.
pub(crate) fn smoothstep(value: f32) -> f32 {
    let t = value.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The share of a gap that a lag with this time constant closes in `seconds`.
pub(crate) fn closing(seconds: f32, time_constant: f32) -> f32 {
    seconds / (time_constant + 0.5 * seconds).max(seconds)
}
