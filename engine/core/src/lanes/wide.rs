use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

use fearless_simd::prelude::*;

/// One `f32` in each lane of the level's native width.
#[derive(Debug, Clone, Copy)]
pub struct Wide<S: Simd>(pub S::f32s);

/// One truth value in each lane.
#[derive(Clone, Copy)]
pub struct Mask<S: Simd>(pub S::mask32s);

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident => $native:ident,)*) => {$(
        $(#[$doc])*
        #[cfg_attr(optimised, inline(always))]
        pub fn $name(self, other: impl Operand<S>) -> Mask<S> {
            Mask(self.0.$native(other.widen(self.simd()).0))
        }
    )*};
}

/// A [`Wide`], or an `f32` that stands for itself in every lane.
pub trait Operand<S: Simd>: Copy {
    /// The value in lanes.
    fn widen(self, simd: S) -> Wide<S>;
}

impl<S: Simd> Operand<S> for f32 {
    #[inline(always)]
    fn widen(self, simd: S) -> Wide<S> {
        Wide::splat(simd, self)
    }
}

impl<S: Simd> Operand<S> for Wide<S> {
    #[inline(always)]
    fn widen(self, _: S) -> Wide<S> {
        self
    }
}

impl<S: Simd> Wide<S> {
    /// The number of lanes: 4, 8 or 16.
    pub const LANES: usize = S::f32s::LEN;

    /// `value` in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(S::f32s::splat(simd, value))
    }

    /// Zero in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, 0.0)
    }

    /// The first [`LANES`](Self::LANES) values of a slice.
    #[cfg_attr(optimised, inline(always))]
    pub fn load(simd: S, values: &[f32]) -> Self {
        Self(S::f32s::from_slice(simd, &values[..Self::LANES]))
    }

    /// Overwrites the first [`LANES`](Self::LANES) values of a slice.
    #[cfg_attr(optimised, inline(always))]
    pub fn store(self, values: &mut [f32]) {
        self.0.store_slice(&mut values[..Self::LANES]);
    }

    /// The level's token.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.token()
    }

    /// The value in one lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn lane(&self, lane: usize) -> f32 {
        self.0.as_slice()[lane]
    }

    /// The square root, correctly rounded.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    /// One over the value, correctly rounded.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn recip(self) -> Self {
        Self::splat(self.simd(), 1.0) / self
    }

    /// One over the value where it is above `floor`, and zero elsewhere.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn recip_above(self, floor: f32) -> Self {
        self.gt(floor).select(self.recip(), 0.0)
    }

    /// The value without its sign.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// The value with the sign of `sign`.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    /// 1 or -1, by the sign bit.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn signum(self) -> Self {
        Self::splat(self.simd(), 1.0).copysign(self)
    }

    /// `self` where it is greater, and otherwise `other`, also for NaN and signed zeros.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn max(self, other: impl Operand<S>) -> Self {
        let other = other.widen(self.simd());
        // The x86 instruction follows that rule by itself.
        if cfg!(target_arch = "x86_64") { Self(self.0.max(other.0)) } else { self.gt(other).select(self, other) }
    }

    /// `self` where it is less, and otherwise `other`, also for NaN and signed zeros.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn min(self, other: impl Operand<S>) -> Self {
        let other = other.widen(self.simd());
        if cfg!(target_arch = "x86_64") { Self(self.0.min(other.0)) } else { self.lt(other).select(self, other) }
    }

    /// The nearest whole number, for values within ±2²².
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn round(self) -> Self {
        // Adding 1.5 × 2²³ pushes a smaller number's fraction off the end of an `f32`.
        const ROUNDER: f32 = 12_582_912.0;
        (self + ROUNDER) - ROUNDER
    }

    /// The value kept between `low` and `high`. NaN becomes `low`.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn clamp(self, low: impl Operand<S>, high: impl Operand<S>) -> Self {
        self.max(low).min(high)
    }

    comparisons! {
        /// Where the value is less than `other`.
        lt => simd_lt,
        /// Where the value is at most `other`.
        le => simd_le,
        /// Where the value is greater than `other`.
        gt => simd_gt,
        /// Where the value is at least `other`.
        ge => simd_ge,
        /// Where the value equals `other`.
        equals => simd_eq,
    }
}

macro_rules! arithmetic {
    ($($trait:ident::$method:ident $(, $assign_trait:ident::$assign:ident)?;)*) => {$(
        impl<S: Simd, T: Operand<S>> $trait<T> for Wide<S> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $method(self, other: T) -> Self {
                Self(self.0.$method(other.widen(self.simd()).0))
            }
        }

        impl<S: Simd> $trait<Wide<S>> for f32 {
            type Output = Wide<S>;

            #[cfg_attr(optimised, inline(always))]
            fn $method(self, other: Wide<S>) -> Wide<S> {
                Wide::splat(other.simd(), self).$method(other)
            }
        }

        $(impl<S: Simd, T: Operand<S>> $assign_trait<T> for Wide<S> {
            #[cfg_attr(optimised, inline(always))]
            fn $assign(&mut self, other: T) {
                *self = (*self).$method(other);
            }
        })?
    )*};
}

arithmetic! {
    Add::add, AddAssign::add_assign;
    Sub::sub, SubAssign::sub_assign;
    Mul::mul, MulAssign::mul_assign;
    Div::div;
}

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Mask<S> {
    /// `value` in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn splat(simd: S, value: bool) -> Self {
        Self(S::mask32s::splat(simd, value))
    }

    /// True in lane `n` where bit `n` is set.
    #[cfg_attr(optimised, inline(always))]
    pub fn from_bits(simd: S, bits: u32) -> Self {
        Self(S::mask32s::from_bitmask(simd, u64::from(bits)))
    }

    /// Bit `n` is set where lane `n` is true.
    #[cfg_attr(optimised, inline(always))]
    pub fn bits(self) -> u32 {
        self.0.to_bitmask() as u32
    }

    /// Whether any lane is true. Use it only to skip work that would change nothing, since lanes group differently
    /// at each level.
    #[cfg_attr(optimised, inline(always))]
    pub fn any(self) -> bool {
        self.0.any_true()
    }

    /// `if_true` in the true lanes and `if_false` in the others.
    #[cfg_attr(optimised, inline(always))]
    pub fn select(self, if_true: impl Operand<S>, if_false: impl Operand<S>) -> Wide<S> {
        let simd = self.0.token();
        Wide(self.0.select(if_true.widen(simd).0, if_false.widen(simd).0))
    }
}

impl<S: Simd> BitAnd for Mask<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl<S: Simd> BitOr for Mask<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
