use std::cell::Cell;

use bytemuck::NoUninit;
use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::Xxh3Default;

use crate::codec;

thread_local! {
    /// Whether serde is writing to a hasher.
    static IS_HASHING: Cell<bool> = const { Cell::new(false) };
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Puts [`IS_HASHING`] back, even if the game's `Serialize` panics.
struct Hashing(bool);

impl Drop for Hashing {
    fn drop(&mut self) {
        IS_HASHING.set(self.0);
    }
}

/// A 64-bit hash of plain data with no seed, for content names, checksums and the hash of a simulation's state.
#[derive(Clone, Default)]
pub struct StateHasher(Xxh3Default);

impl StateHasher {
    /// A hasher that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the bits of one value. Avoid `usize`, whose size differs between platforms.
    pub fn add<T: NoUninit>(&mut self, value: &T) -> &mut Self {
        self.0.update(bytemuck::bytes_of(value));
        self
    }

    /// Adds a slice's length and the bits of its values.
    pub fn add_slice<T: NoUninit>(&mut self, values: &[T]) -> &mut Self {
        self.add(&(values.len() as u64));
        self.0.update(bytemuck::cast_slice(values));
        self
    }

    /// Adds all that serde writes of a value. The order of a map or a hash set does not count.
    #[doc(hidden)]
    pub fn try_add_state<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<&mut Self, codec::Error> {
        let (mut bytes, _hashing) = (BUFFER.take(), Hashing(IS_HASHING.replace(true)));
        bytes.clear();
        codec::write_canonical(value, &mut bytes)?;
        self.0.update(&bytes);
        BUFFER.set(bytes);
        Ok(self)
    }

    /// The same for one of Sinew's own types, which can always be written.
    #[doc(hidden)]
    pub fn add_state<T: Serialize + ?Sized>(&mut self, value: &T) -> &mut Self {
        self.try_add_state(value).expect("state is plain data")
    }

    /// Serialises an asset by `in_full`, except that a hash of state takes its content hash alone.
    #[doc(hidden)]
    pub fn serialize_asset<S: Serializer>(
        serializer: S,
        content_hash: impl FnOnce() -> u64,
        in_full: impl FnOnce(S) -> Result<S::Ok, S::Error>,
    ) -> Result<S::Ok, S::Error> {
        let was_hashing = Hashing(IS_HASHING.replace(false));
        if was_hashing.0 { serializer.serialize_u64(content_hash()) } else { in_full(serializer) }
    }

    /// The hash of all that was added.
    pub fn finish(&self) -> u64 {
        self.0.digest()
    }
}
