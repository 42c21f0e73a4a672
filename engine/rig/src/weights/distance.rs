//! Weights by distance, which pass from one bone to the next along their length.

use super::{Bones, Surface, Weights};

/// The weight of a bone at a distance, against one at `nearest`: the ratio to the eighth power.
pub(super) fn falloff(nearest: f32, distance: f32) -> f32 {
    let ratio = if distance > nearest { nearest / distance } else { 1.0 };
    let cube = ratio * ratio * ratio;
    cube * cube * ratio * ratio
}

pub(super) fn weights(surface: &Surface, bones: &Bones) -> Weights {
    let of_point = |(&point, &normal): (&glam::Vec3, &glam::Vec3)| {
        // A bone lies behind its own skin, and in front of the skin of the limb beside it.
        let behind = bones.nearest(point, |_, closest| (point - closest).dot(normal) > 0.0);
        let own = behind.or_else(|| bones.nearest(point, |_, _| true)).unwrap_or(0);
        let distance = |bone| bones.closest(bone, point).distance(point);
        let weight = |bone| if bones.are_neighbours(own, bone) { falloff(distance(own), distance(bone)) } else { 0.0 };
        (0..bones.joints.len()).map(weight).collect()
    };
    surface.points.iter().zip(&surface.normals).map(of_point).collect()
}
