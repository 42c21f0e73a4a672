//! Two features of soft bodies that are near, and the gap between them.

use glam::{Vec3A, Vec4};
use sinew_core::lanes::{BLOCK, Column, Part, Simd, WideVec3, load_points, store_points};

use super::gap::{Blend, Gap};
use super::obstacle::DEEPEST;
use crate::geometry::{
    closest_between_segments, closest_on_triangle, doubled_area, way_between_segments, way_from_triangle,
};

/// An edge of a closed surface is not pushed further inwards than this cosine from its triangle's normal.
const INWARD_COSINE: f32 = -0.3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A node, then a triangle.
    NodeAndFace,
    Edges,
}

pub(super) const KINDS: [Kind; 2] = [Kind::NodeAndFace, Kind::Edges];

#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    /// As it was last measured.
    pub(super) normal: Vec3A,
    pub(super) nodes: [u32; 4],
    pub(super) members: [u32; 2],
    /// That own its two features.
    pub(super) facets: [u32; 2],
    /// How far apart their nodes keep, in metres. Within one body, that may be less once it `is_exact`.
    pub(super) thickness: f32,
    pub(super) is_exact: bool,
}

impl Kind {
    /// The direction and the distance from the second feature to the first, for a block of candidates.
    #[inline(always)]
    pub(super) fn ways<S: Simd>(self, simd: S, nodes: &[[u32; 4]; BLOCK], points: &[Vec4]) -> ([Vec4; BLOCK], Column) {
        let (mut normals, mut distances) = ([Vec4::ZERO; BLOCK], Column::default());
        for part in Part::all(simd) {
            let mut corners = [WideVec3::zero(simd); 4];
            for (index, corner) in corners.iter_mut().enumerate() {
                *corner = load_points(simd, |lane| points[nodes[part.first() + lane][index] as usize]);
            }
            let way = if self == Self::Edges { way_between_segments(corners) } else { way_from_triangle(corners) };
            let distance = way.length();
            store_points(way * distance.recip_above(0.0), &mut normals[part.first()..]);
            part.store(&mut distances, distance);
        }
        (normals, distances)
    }
}

impl Candidate {
    #[inline(always)]
    pub(super) fn points(&self, of: impl Fn(u32) -> Vec3A) -> [Vec3A; 4] {
        [of(self.nodes[0]), of(self.nodes[1]), of(self.nodes[2]), of(self.nodes[3])]
    }

    /// `None` for a part of a closed surface that is not the one to push. `outward` are the normals of its facets where
    /// those are of a closed surface, and otherwise zero.
    #[inline(always)]
    pub(super) fn gap(
        &self,
        (kind, outward): (Kind, [Vec3A; 2]),
        [a, b, c, d]: [Vec3A; 4],
        spacing: f32,
    ) -> Option<Gap> {
        let (weights, across) = match kind {
            Kind::NodeAndFace => {
                let (on, _) = closest_on_triangle([b, c, d], a);
                ([1.0, -on.x, -on.y, -on.z], (on.min_element() > 0.0).then(|| doubled_area([b, c, d])))
            }
            Kind::Edges => {
                let [own, other] = closest_between_segments([a, b], [c, d]);
                let is_inner = own.min(other) > 0.0 && own.max(other) < 1.0;
                ([1.0 - own, own, -(1.0 - other), -other], is_inner.then(|| (b - a).cross(d - c)))
            }
        };
        let arm = (b - a) * weights[1] + (c - a) * weights[2] + (d - a) * weights[3];
        let (mut normal, mut distance) = arm.try_normalize().map_or((self.normal, 0.0), |unit| (unit, unit.dot(arm)));
        let [own, others] = outward;
        if kind == Kind::NodeAndFace && others != Vec3A::ZERO {
            if normal.dot(others) < 0.0 {
                across.filter(|_| distance < DEEPEST * spacing && own.dot(others) <= 0.0)?;
                (normal, distance) = (-normal, -distance);
            }
        } else if across.is_some() && normal.dot(self.normal) < 0.0 && distance < DEEPEST * spacing {
            // They have passed through each other since they were last measured.
            (normal, distance) = (-normal, -distance);
        }
        let is_outside = kind == Kind::NodeAndFace || normal.dot(others).min(-normal.dot(own)) > INWARD_COSINE;
        let gap = Gap {
            blend: Blend::new(self.nodes, weights),
            normal,
            width: distance - self.thickness,
            lever: Vec3A::ZERO,
        };
        (is_outside && normal != Vec3A::ZERO).then_some(gap)
    }
}
