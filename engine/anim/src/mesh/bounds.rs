//! Bounds of a posed mesh without skinning it.
//!
//! A linearly skinned vertex is a weighted mean of where each of its joints would take it. So it lies in the union's
//! bounds if every joint carries a box around all the vertices that it moves.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3, Vec3A};
use sinew_core::Aabb;

use super::layout::Method;
use super::{Model, Part};
use crate::ModelPose;

/// Covers rounding in skinning, as a share of the largest coordinate.
const ROUNDING: f32 = 16.0 * f32::EPSILON;

#[derive(Debug)]
pub(super) struct JointBounds(Vec<Cover>);

/// All the vertices that one joint moves, in its own space.
#[derive(Debug)]
struct Cover {
    joint: usize,
    extent: Aabb,
    /// How far from the joint the furthest vertex lies that it shares with another; zero if it shares none.
    shared_radius: f32,
    /// For each curve that morphs these vertices, the bounds of their offsets, which always hold zero.
    morphs: BTreeMap<usize, Aabb>,
}

impl JointBounds {
    pub(super) fn new(model: &Model) -> Self {
        let empty = |joint| Cover { joint, extent: Aabb::EMPTY, shared_radius: 0.0, morphs: BTreeMap::new() };
        let mut covers: Vec<Cover> = (0..model.skeleton().joint_count()).map(empty).collect();
        model.parts().iter().for_each(|part| add_part(&mut covers, part));
        covers.retain(|cover| cover.extent != Aabb::EMPTY);
        Self(covers)
    }

    pub(super) fn posed(&self, method: Method, placement: Affine3A, pose: &ModelPose, curves: &[f32]) -> Aabb {
        if self.0.is_empty() {
            let positions = pose.matrices().iter().map(|joint| placement.transform_point3a(joint.translation).into());
            return Aabb::of_points(positions);
        }
        let (mut min, mut max) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for cover in &self.0 {
            let matrix = placement * pose.matrices()[cover.joint];
            let (mut centre, mut half_extents) = (cover.extent.centre(), cover.extent.half_extents());
            let mut radius = cover.shared_radius;
            for (&curve, offsets) in &cover.morphs {
                let weight = curves.get(curve).copied().unwrap_or(0.0);
                centre += offsets.centre() * weight;
                half_extents += offsets.half_extents() * weight.abs();
                radius += offsets.min.abs().max(offsets.max).length() * weight.abs();
            }
            let centre = matrix.transform_point3a(centre.into());
            let reach = matrix.matrix3.abs() * Vec3A::from(half_extents);
            (min, max) = (min.min(centre - reach), max.max(centre + reach));
            if method == Method::DualQuaternion && cover.shared_radius > 0.0 {
                // Shared vertices swing on arcs about the joint, which bulge out of the boxes but not out of this ball.
                let axes = matrix.matrix3;
                let squares = axes.x_axis * axes.x_axis + axes.y_axis * axes.y_axis + axes.z_axis * axes.z_axis;
                let reach = squares.max_element().sqrt() * radius;
                (min, max) = (min.min(matrix.translation - reach), max.max(matrix.translation + reach));
            }
        }
        Aabb::new(min, max).grown(min.abs().max(max.abs()).max_element() * ROUNDING)
    }
}

fn add_part(covers: &mut [Cover], part: &Part) {
    let include = |bounds: &mut Aabb, point: Vec3| *bounds = bounds.union(&Aabb::new(point, point));
    let targets = if part.first_curve.is_some() { part.mesh.morph_targets() } else { &[] };
    for (vertex, &position) in part.mesh.positions().iter().enumerate() {
        for (bone, weight) in part.mesh.plain().influences_of(vertex) {
            let into_joint = &part.skin.inverse_binds()[usize::from(bone)];
            let cover = &mut covers[part.skin.joints()[usize::from(bone)]];
            let position = into_joint.transform_point3(position);
            include(&mut cover.extent, position);
            if weight < 1.0 {
                cover.shared_radius = cover.shared_radius.max(position.length());
            }
            for (curve, target) in (part.first_curve.unwrap_or(0)..).zip(targets) {
                if let Some(&offset) = target.positions().get(vertex).filter(|&&offset| offset != Vec3::ZERO) {
                    let offsets = cover.morphs.entry(curve).or_insert(Aabb::new(Vec3::ZERO, Vec3::ZERO));
                    include(offsets, into_joint.transform_vector3(offset));
                }
            }
        }
    }
}
