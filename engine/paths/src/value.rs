//! What can be interpolated.

use glam::{DVec2, DVec3, DVec4, Vec2, Vec3, Vec4};

/// A scalar or a vector of up to four parts. All arithmetic on it is done in `f64`.
pub trait Value: Copy {
    /// Its parts, and zeros after them.
    fn widen(self) -> DVec4;
    /// The value that has the first of these parts.
    fn narrow(parts: DVec4) -> Self;
}

macro_rules! values {
    ($($type:ty: |$value:ident| $widen:expr, |$parts:ident| $narrow:expr;)*) => {$(
        impl Value for $type {
            #[inline]
            fn widen(self) -> DVec4 {
                let $value = self;
                $widen
            }

            #[inline]
            fn narrow($parts: DVec4) -> Self {
                $narrow
            }
        }
    )*};
}

values! {
    f64: |value| DVec4::new(value, 0.0, 0.0, 0.0), |parts| parts.x;
    DVec2: |value| DVec4::new(value.x, value.y, 0.0, 0.0), |parts| DVec2::new(parts.x, parts.y);
    DVec3: |value| value.extend(0.0), |parts| parts.truncate();
    DVec4: |value| value, |parts| parts;
    f32: |value| f64::from(value).widen(), |parts| parts.x as f32;
    Vec2: |value| value.as_dvec2().widen(), |parts| DVec2::narrow(parts).as_vec2();
    Vec3: |value| value.as_dvec3().widen(), |parts| parts.truncate().as_vec3();
    Vec4: |value| value.as_dvec4(), |parts| parts.as_vec4();
}
