//! SIMD kernels written once, for any lane width.
//!
//! A kernel is an `#[inline(always)]` function that is generic over [`Simd`] and entered through
//! [`dispatch!`](crate::dispatch). Every function and closure between the two must be `#[inline(always)]` too, or it
//! is compiled for the baseline and runs many times slower. Each operation on [`Wide`] rounds as the same operation
//! on `f32` does, so results do not depend on the level.
//!
//! ```
//! use sinew_core::lanes::{Column, Part, Simd};
//! use sinew_core::{SimdLevel, dispatch};
//!
//! #[inline(always)]
//! fn halve<S: Simd>(simd: S, column: &mut Column) {
//!     for part in Part::all(simd) {
//!         part.store(column, part.load(column) * 0.5);
//!     }
//! }
//!
//! let mut column = Column::splat(3.0);
//! dispatch!(SimdLevel::widest(), simd => halve(simd, &mut column));
//! assert_eq!(column, Column::splat(1.5));
//! ```

mod column;
mod level;
mod transpose;
mod vector;
mod wide;

pub use column::{BLOCK, Column, Part};
pub use fearless_simd::{self, Simd};
pub use level::SimdLevel;
#[doc(hidden)]
pub use level::Token;
pub use transpose::{Row, load_points, load_rows, store_points, store_rows};
pub use vector::{WideMat3, WideQuat, WideVec3};
pub use wide::{Mask, Operand, Wide};

/// Asks the processor to start loading `value`, because it will be needed soon.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).cast());
}

#[inline(always)]
fn prefetch_at(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "an intrinsic")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch touches no memory that the program can observe.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// [`prefetch`] for a value that spans several cache lines. It reads nothing, so it never waits.
#[inline(always)]
pub fn prefetch_all<T>(value: &T) {
    const LINE: usize = 64;
    let start = std::ptr::from_ref(value).cast::<u8>();
    (0..size_of::<T>()).step_by(LINE).for_each(|offset| prefetch_at(start.wrapping_add(offset)));
    if align_of::<T>() < LINE {
        prefetch_at(start.wrapping_add(size_of::<T>().saturating_sub(1)));
    }
}
