use std::f32::consts::PI;

use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, SimState};

/// The points within a radius of a line segment.
#[derive(Debug, Copy, Default, PartialEq, Serialize, Deserialize, SimState)]
pub struct Capsule {
    /// The centre of one cap.
    #[state(shift)]
    pub from: Vec3,
    /// The centre of the other.
    #[state(shift)]
    pub to: Vec3,
    /// How far its surface is from the segment.
    pub radius: f32,
}

impl Capsule {
    /// The middle of its segment.
    #[inline]
    pub fn centre(&self) -> Vec3 {
        self.from.midpoint(self.to)
    }

    /// The space that it encloses.
    pub fn volume(&self) -> f32 {
        PI * self.radius * self.radius * (self.from.distance(self.to) + 4.0 / 3.0 * self.radius)
    }

    /// The capsule in the space that `frame` leads to.
    #[inline]
    #[must_use]
    pub fn moved(&self, frame: &Isometry) -> Self {
        Self { from: frame.transform_point(self.from), to: frame.transform_point(self.to), radius: self.radius }
    }

    /// The capsule enlarged about the origin.
    #[inline]
    #[must_use]
    pub fn scaled(&self, scale: f32) -> Self {
        Self { from: self.from * scale, to: self.to * scale, radius: self.radius * scale }
    }

    /// The point of its segment that is nearest to `point`.
    #[inline]
    pub(crate) fn nearest_on_axis(&self, point: Vec3) -> Vec3 {
        let axis = self.to - self.from;
        let share = (point - self.from).dot(axis) / axis.length_squared().max(f32::MIN_POSITIVE);
        self.from + axis * share.clamp(0.0, 1.0)
    }

    /// How far a point is outside it, which is negative inside.
    #[inline]
    pub fn distance_to(&self, point: Vec3) -> f32 {
        point.distance(self.nearest_on_axis(point)) - self.radius
    }

    /// The capsule in world space.
    #[inline]
    #[must_use]
    pub fn placed(&self, placement: &sinew_core::Transform) -> Self {
        let radius = self.radius * placement.scale.abs().max_element();
        Self { from: placement.transform_point(self.from), to: placement.transform_point(self.to), radius }
    }

    /// The nearest point that is at least `margin` outside it.
    #[inline]
    pub(crate) fn outside(&self, point: Vec3, margin: f32) -> Vec3 {
        let (axis, radius) = (self.nearest_on_axis(point), self.radius + margin);
        if point.distance_squared(axis) < radius * radius {
            axis + (point - axis).normalize_or(Vec3::Y) * radius
        } else {
            point
        }
    }

    /// How far along a ray, whose direction is a unit vector, it is entered. From inside, that is zero.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        if self.distance_to(origin) <= 0.0 {
            return Some(0.0);
        }
        // From the ray's nearest point, so that a far origin loses no precision.
        let entry = |offset: Vec3, direction: Vec3| {
            let nearest = -offset.dot(direction) / direction.length_squared();
            let chord = (self.radius * self.radius - (offset + direction * nearest).length_squared())
                / direction.length_squared();
            Some(nearest - chord.sqrt()).filter(|&distance| distance >= 0.0)
        };
        let (axis, length) = (self.to - self.from).normalize_and_length();
        let side = entry((origin - self.from).reject_from_normalized(axis), direction.reject_from_normalized(axis));
        let side =
            side.filter(|&distance| (0.0..=length).contains(&(origin + direction * distance - self.from).dot(axis)));
        [side, entry(origin - self.from, direction), entry(origin - self.to, direction)]
            .into_iter()
            .flatten()
            .reduce(f32::min)
    }

    /// The gap to another capsule, which is negative for an overlap.
    pub fn gap(&self, other: &Self) -> f32 {
        let (own_axis, other_axis) = (self.to - self.from, other.to - other.from);
        let across = own_axis.cross(other_axis);
        // Where the two lines pass closest; for parallel ones, any point is as good a start.
        let share =
            (other.from - self.from).cross(other_axis).dot(across) / across.length_squared().max(f32::MIN_POSITIVE);
        let on_other = other.nearest_on_axis(self.from + own_axis * share.clamp(0.0, 1.0));
        other.distance_to(self.nearest_on_axis(on_other)) - self.radius
    }
}

#[cfg(test)]
mod tests {
    use sinew_core::Random;

    use super::*;

    #[test]
    fn the_gap_is_the_least_that_a_search_along_the_axis_finds() {
        let mut random = Random::new(1);
        for case in 0..200 {
            let mut point = || random.point(Vec3::NEG_ONE, Vec3::ONE);
            let a = Capsule { from: point(), to: point(), radius: 0.1 };
            let from = point();
            let to = [point(), from, from + a.to - a.from][case % 3];
            let b = Capsule { from, to, radius: 0.2 };
            let along = (0..=1000).map(|step| b.distance_to(a.from.lerp(a.to, step as f32 / 1000.0)) - a.radius);
            assert!((a.gap(&b) - along.fold(f32::MAX, f32::min)).abs() < 0.002, "case {case}");
        }
    }
}
