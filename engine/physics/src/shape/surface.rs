use std::sync::Arc;

use glam::Vec3;
use sinew_core::{Aabb, SimdLevel, StateHasher};

use super::{Heightfield, Mesh};
use crate::geometry::Triangle;

/// Triangles that know their neighbours.
#[derive(Debug, Clone)]
pub(crate) enum Surface {
    Mesh(Arc<Mesh>),
    Heightfield(Arc<Heightfield>),
}

impl Surface {
    pub(crate) fn bounds(&self) -> Aabb {
        match self {
            Self::Mesh(mesh) => mesh.bounds,
            Self::Heightfield(field) => field.bounds,
        }
    }

    /// Appends the triangles whose bounds meet `region`, in an order that is the same at every level.
    #[inline]
    pub(crate) fn triangles_in(&self, level: SimdLevel, region: &Aabb, found: &mut Vec<u32>) {
        match self {
            Self::Mesh(mesh) => mesh.tree.overlapping(level, region, found),
            Self::Heightfield(field) => field.visit_triangles(region, |index, _| found.push(index)),
        }
    }

    /// The same with their corners.
    #[inline(always)]
    pub(crate) fn visit_triangles(
        &self,
        level: SimdLevel,
        region: &Aabb,
        buffer: &mut Vec<u32>,
        mut visit: impl FnMut(u32, &Triangle),
    ) {
        match self {
            Self::Mesh(mesh) => {
                buffer.clear();
                mesh.tree.overlapping(level, region, buffer);
                buffer.iter().for_each(|&index| visit(index, &mesh.triangle(index)));
            }
            Self::Heightfield(field) => field.visit_triangles(region, visit),
        }
    }

    #[inline]
    pub(crate) fn triangle(&self, index: u32) -> Triangle {
        match self {
            Self::Mesh(mesh) => mesh.triangle(index),
            Self::Heightfield(field) => field.triangle(index),
        }
    }

    /// The far corner of the triangle across an edge, unless the edge is open.
    #[inline]
    pub(crate) fn wing(&self, index: u32, edge: usize, from_behind: bool) -> Option<Vec3> {
        match self {
            Self::Mesh(mesh) => mesh.wing(index, edge, from_behind),
            Self::Heightfield(field) => field.wing(index, edge),
        }
    }

    #[inline]
    pub(crate) fn material(&self, index: u32) -> u16 {
        match self {
            Self::Mesh(mesh) => mesh.materials[index as usize],
            Self::Heightfield(field) => field.material(index),
        }
    }

    pub(super) fn hash(&self, hasher: &mut StateHasher) {
        match self {
            Self::Mesh(mesh) => {
                hasher.add_slice(&mesh.vertices).add_slice(&mesh.triangles).add_slice(&mesh.materials);
            }
            Self::Heightfield(field) => field.hash(hasher),
        }
    }
}
