use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use glam::{Quat, Vec3};

use super::{Mask, Operand, Simd, Wide};

/// One 3D vector in each lane.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "coordinates")]
pub struct WideVec3<S: Simd> {
    pub x: Wide<S>,
    pub y: Wide<S>,
    pub z: Wide<S>,
}

impl<S: Simd> WideVec3<S> {
    /// A vector from its coordinates.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(x: Wide<S>, y: Wide<S>, z: Wide<S>) -> Self {
        Self { x, y, z }
    }

    /// `value` in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn splat(simd: S, value: Vec3) -> Self {
        Self::new(Wide::splat(simd, value.x), Wide::splat(simd, value.y), Wide::splat(simd, value.z))
    }

    /// The zero vector in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, Vec3::ZERO)
    }

    /// The vector in one lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.lane(lane), self.y.lane(lane), self.z.lane(lane))
    }

    /// The dot product.
    #[cfg_attr(optimised, inline(always))]
    pub fn dot(self, other: Self) -> Wide<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The product coordinate by coordinate.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn scale(self, factors: Self) -> Self {
        Self::new(self.x * factors.x, self.y * factors.y, self.z * factors.z)
    }

    /// The square of the length.
    #[cfg_attr(optimised, inline(always))]
    pub fn length_squared(self) -> Wide<S> {
        self.dot(self)
    }

    /// The length.
    #[cfg_attr(optimised, inline(always))]
    pub fn length(self) -> Wide<S> {
        self.length_squared().sqrt()
    }

    /// The vector at unit length, or `fallback` where it is too short to have a direction.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn normalize_or(self, fallback: Self) -> Self {
        const MIN_LENGTH_SQUARED: f32 = 1e-24;
        let length_squared = self.length_squared();
        Self::select(length_squared.gt(MIN_LENGTH_SQUARED), self * length_squared.sqrt().recip(), fallback)
    }

    /// Each coordinate without its sign.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn abs(self) -> Self {
        Self::new(self.x.abs(), self.y.abs(), self.z.abs())
    }

    /// The lesser of each coordinate.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        Self::new(self.x.min(other.x), self.y.min(other.y), self.z.min(other.z))
    }

    /// The greater of each coordinate.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y), self.z.max(other.z))
    }

    /// `if_true` in the mask's true lanes and `if_false` in the others.
    #[cfg_attr(optimised, inline(always))]
    pub fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Self::new(
            mask.select(if_true.x, if_false.x),
            mask.select(if_true.y, if_false.y),
            mask.select(if_true.z, if_false.z),
        )
    }

    /// Two unit vectors that make a right-handed frame with this unit vector (Duff and others, 2017).
    #[cfg_attr(optimised, inline(always))]
    pub fn tangents(self) -> (Self, Self) {
        let sign = self.z.signum();
        let a = -(sign + self.z).recip();
        let b = self.x * self.y * a;
        (
            Self::new(1.0 + sign * self.x * self.x * a, sign * b, -sign * self.x),
            Self::new(b, sign + self.y * self.y * a, -self.y),
        )
    }
}

macro_rules! by_coordinate {
    ($($trait:ident::$method:ident, $assign_trait:ident::$assign:ident;)*) => {$(
        impl<S: Simd> $trait for WideVec3<S> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y), self.z.$method(other.z))
            }
        }

        impl<S: Simd> $assign_trait for WideVec3<S> {
            #[cfg_attr(optimised, inline(always))]
            fn $assign(&mut self, other: Self) {
                *self = (*self).$method(other);
            }
        }
    )*};
}

by_coordinate! {
    Add::add, AddAssign::add_assign;
    Sub::sub, SubAssign::sub_assign;
}

impl<S: Simd, T: Operand<S>> Mul<T> for WideVec3<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn mul(self, factor: T) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl<S: Simd> Neg for WideVec3<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

/// One quaternion in each lane.
#[derive(Debug, Clone, Copy)]
pub struct WideQuat<S: Simd> {
    /// The vector part.
    pub v: WideVec3<S>,
    /// The scalar part.
    pub w: Wide<S>,
}

impl<S: Simd> WideQuat<S> {
    /// A quaternion from its coordinates.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(x: Wide<S>, y: Wide<S>, z: Wide<S>, w: Wide<S>) -> Self {
        Self { v: WideVec3::new(x, y, z), w }
    }

    /// `value` in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn splat(simd: S, value: Quat) -> Self {
        Self { v: WideVec3::splat(simd, value.xyz()), w: Wide::splat(simd, value.w) }
    }

    /// The quaternion in one lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn lane(&self, lane: usize) -> Quat {
        Quat::from_vec4(self.v.lane(lane).extend(self.w.lane(lane)))
    }

    /// The inverse of a unit quaternion.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self { v: -self.v, w: self.w }
    }

    /// The dot product.
    #[cfg_attr(optimised, inline(always))]
    pub fn dot(self, other: Self) -> Wide<S> {
        self.v.dot(other.v) + self.w * other.w
    }

    /// Every coordinate times `factor`.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn scale(self, factor: Wide<S>) -> Self {
        Self { v: self.v * factor, w: self.w * factor }
    }

    /// The quaternion at unit length.
    #[cfg_attr(optimised, inline(always))]
    #[must_use]
    pub fn normalize(self) -> Self {
        self.scale(self.dot(self).sqrt().recip())
    }

    /// Turns a vector by a unit quaternion.
    #[cfg_attr(optimised, inline(always))]
    pub fn rotate(self, vector: WideVec3<S>) -> WideVec3<S> {
        let lever = self.v.cross(vector);
        let twice_lever = lever + lever;
        vector + twice_lever * self.w + self.v.cross(twice_lever)
    }

    /// `if_true` in the mask's true lanes and `if_false` in the others.
    #[cfg_attr(optimised, inline(always))]
    pub fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Self { v: WideVec3::select(mask, if_true.v, if_false.v), w: mask.select(if_true.w, if_false.w) }
    }

    /// The matrix of a unit quaternion.
    #[cfg_attr(optimised, inline(always))]
    pub fn to_matrix(self) -> WideMat3<S> {
        let WideVec3 { x, y, z } = self.v;
        let twice = self.v + self.v;
        let (xx, yy, zz) = (x * twice.x, y * twice.y, z * twice.z);
        let (xy, xz, yz) = (x * twice.y, x * twice.z, y * twice.z);
        let (wx, wy, wz) = (self.w * twice.x, self.w * twice.y, self.w * twice.z);
        WideMat3 {
            x_axis: WideVec3::new(1.0 - (yy + zz), xy + wz, xz - wy),
            y_axis: WideVec3::new(xy - wz, 1.0 - (xx + zz), yz + wx),
            z_axis: WideVec3::new(xz + wy, yz - wx, 1.0 - (xx + yy)),
        }
    }
}

impl<S: Simd> Add for WideQuat<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn add(self, other: Self) -> Self {
        Self { v: self.v + other.v, w: self.w + other.w }
    }
}

impl<S: Simd> Mul for WideQuat<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn mul(self, other: Self) -> Self {
        Self {
            v: other.v * self.w + self.v * other.w + self.v.cross(other.v),
            w: self.w * other.w - self.v.dot(other.v),
        }
    }
}

/// One 3×3 matrix in each lane, by columns.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "columns")]
pub struct WideMat3<S: Simd> {
    pub x_axis: WideVec3<S>,
    pub y_axis: WideVec3<S>,
    pub z_axis: WideVec3<S>,
}

impl<S: Simd> WideMat3<S> {
    /// The transpose times a vector: for a rotation, the vector in the rotated frame.
    #[cfg_attr(optimised, inline(always))]
    pub fn transpose_mul(self, vector: WideVec3<S>) -> WideVec3<S> {
        WideVec3::new(self.x_axis.dot(vector), self.y_axis.dot(vector), self.z_axis.dot(vector))
    }
}

impl<S: Simd> Mul<WideVec3<S>> for WideMat3<S> {
    type Output = WideVec3<S>;

    #[cfg_attr(optimised, inline(always))]
    fn mul(self, vector: WideVec3<S>) -> WideVec3<S> {
        self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z
    }
}

impl<S: Simd> Mul for WideMat3<S> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn mul(self, other: Self) -> Self {
        Self { x_axis: self * other.x_axis, y_axis: self * other.y_axis, z_axis: self * other.z_axis }
    }
}
