//! What the board waits and hands over with. `loom-check` puts a model in the place of this file.

pub(super) use std::sync::Mutex;
pub(super) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

/// About 20 µs of spinning, which covers the gap between two passes.
const SPINS_BEFORE_YIELDING: u32 = 1000;

/// Waits a moment, after so many fruitless tries.
#[inline]
pub(super) fn pause(tries: u32) {
    if tries < SPINS_BEFORE_YIELDING { std::hint::spin_loop() } else { std::thread::yield_now() }
}
