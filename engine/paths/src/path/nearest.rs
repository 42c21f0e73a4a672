//! The point of a path that is nearest to another.

use glam::Vec3;

use crate::Path;

/// Each leaves two thirds of the range.
const NARROWINGS: usize = 40;

/// A point on a path.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Nearest {
    /// Along the path, in metres.
    pub distance: f32,
    /// Where it is.
    pub position: Vec3,
}

impl Path {
    /// The nearest point to `point`. No other is nearer by more than twice the [error bound](Self::error_bound).
    pub fn nearest(&self, point: impl Into<Vec3>) -> Nearest {
        let point = point.into();
        let (mut least, mut around, mut reach) = (f32::INFINITY, 0.0, 0.0);
        for leg in &self.baked().legs {
            for (cell, &[from, to]) in leg.table.positions.array_windows().enumerate() {
                let share =
                    ((point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
                let gap = point.distance_squared(from.lerp(to, share));
                if gap < least {
                    reach = leg.cells_per_metre.recip();
                    (least, around) = (gap, leg.start + (cell as f64 + f64::from(share)) * reach);
                }
            }
        }
        let gap = |distance: f64| self.exact(distance).0.distance_squared(point.as_dvec3());
        let (mut low, mut high) = (around - reach, around + reach);
        if !self.curve().is_closed() {
            (low, high) = (self.within(low), self.within(high));
        }
        for _ in 0..NARROWINGS {
            let third = (high - low) / 3.0;
            if gap(low + third) < gap(high - third) {
                high -= third;
            } else {
                low += third;
            }
        }
        let distance = if gap(low) <= gap(around) { self.within(low) } else { around };
        Nearest { distance: distance as f32, position: self.exact(distance).0.as_vec3() }
    }
}
