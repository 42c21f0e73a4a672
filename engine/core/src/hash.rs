use bytemuck::NoUninit;
use xxhash_rust::xxh3::Xxh3Default;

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

    /// The hash of all that was added.
    pub fn finish(&self) -> u64 {
        self.0.digest()
    }
}
