//! The triangles of a surface that a piece may touch in the coming step.

use glam::{Mat3, Vec3};
use sinew_core::lanes::{BLOCK, Part, Simd, Wide, WideVec3};
use sinew_core::{Aabb, SimdLevel, dispatch};

use super::Surface;
use super::blocks::{Block, PROJECTION_ROUNDING};
use crate::geometry::Triangle;
use crate::lists::set_bits;

/// A box swept by a disc across its Y axis, which moves through a surface's frame.
pub(crate) struct Mover {
    pub(crate) centre: Vec3,
    pub(crate) axes: Mat3,
    pub(crate) half: Vec3,
    pub(crate) disc: f32,
    pub(crate) shift: Vec3,
    /// Triangles that come this near are wanted, in metres.
    pub(crate) margin: f32,
    /// It holds them all.
    pub(crate) region: Aabb,
}

impl Mover {
    /// Whether it stays clear of the front of a triangle's plane, as a car's body does of the road.
    #[inline(always)]
    fn is_above(&self, &[a, b, c]: &Triangle, margin: f32) -> bool {
        let normal = (b - a).cross(c - a);
        let local = self.axes.transpose() * normal;
        let gap = normal.dot(self.centre - a) + normal.dot(self.shift).min(0.0) - local.abs().dot(self.half);
        gap > (local.x * local.x + local.z * local.z).sqrt() * self.disc + normal.length() * margin
    }

    /// A bit for each triangle in the region that is not kept away along the line to its middle. That rules out most
    /// of the small ones under a body's bulge, which no plane of their own would.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, block: &Block, margin: f32) -> u32 {
        let splat = |vector: Vec3| WideVec3::splat(simd, vector);
        let (extent, mut bits) = (self.half + Vec3::new(self.disc, 0.0, self.disc), 0);
        for part in Part::all(simd) {
            let [a, b, c] = &block.corners;
            let (a, b, c) = (part.load_vec3(a), part.load_vec3(b), part.load_vec3(c));
            let outside = (a.min(b).min(c) - splat(self.region.max)).max(splat(self.region.min) - a.max(b).max(c));
            let is_in_region = outside.x.le(0.0) & outside.y.le(0.0) & outside.z.le(0.0);

            let (a, b, c) = (a - splat(self.centre), b - splat(self.centre), c - splat(self.centre));
            let (middle, [x, y, z]) = (
                (a + b + c) * (1.0 / 3.0),
                [splat(self.axes.x_axis), splat(self.axes.y_axis), splat(self.axes.z_axis)],
            );
            let local = WideVec3::new(middle.dot(x), middle.dot(y), middle.dot(z));
            let way = local - local.max(splat(-extent)).min(splat(extent));
            let axis = x * way.x + y * way.y + z * way.z;
            let across: Wide<S> = way.x * way.x + way.z * way.z;
            let reach = way.abs().dot(splat(self.half)) + across.sqrt() * self.disc + way.length() * margin;
            let is_near =
                a.dot(axis).min(b.dot(axis)).min(c.dot(axis)).le(reach + axis.dot(splat(self.shift)).max(0.0));
            bits |= (is_in_region & is_near).bits() << part.first();
        }
        bits
    }
}

impl Surface {
    /// Visits them with their corners, in an order that is the same at every level. `buffer` holds nothing of use.
    #[inline]
    pub(crate) fn triangles_near(
        &self,
        level: SimdLevel,
        mover: &Mover,
        buffer: &mut Vec<u32>,
        mut visit: impl FnMut(u32, &Triangle),
    ) {
        buffer.clear();
        let margin = mover.margin + PROJECTION_ROUNDING * mover.region.max.max(-mover.region.min).max_element();
        let Self::Mesh(mesh) = self else {
            return self.visit_triangles(
                level,
                &mover.region,
                buffer,
                #[inline(always)]
                |index, corners| {
                    if !mover.is_above(corners, margin) {
                        visit(index, corners);
                    }
                },
            );
        };
        let blocks = &mesh.blocks;
        dispatch!(level, simd => blocks.tree.meet(simd, &mover.region, |block| blocks.prefetch(block), #[inline(always)] |block| {
            let lanes = mover.candidates(simd, &blocks.list[block as usize], margin);
            buffer.extend(set_bits(lanes).map(|lane| block * BLOCK as u32 + lane as u32));
            true
        }));
        for &place in &*buffer {
            let (block, lane) = (&blocks.list[place as usize / BLOCK], place as usize % BLOCK);
            visit(block.triangles[lane], &block.triangle(lane));
        }
    }
}
