//! A mesh's triangles again, sixteen to a block, so that a ray rules out all but one or two at once.

use std::hint::select_unpredictable;

use glam::Vec3;
use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, prefetch, prefetch_all};
use sinew_core::{Aabb, SimdLevel, dispatch};

use super::Mesh;
use crate::geometry::Triangle;
use crate::lists::{NONE, set_bits};
use crate::tree::Tree;

/// Bounds the rounding of a corner as a ray sees it, as a share of the largest coordinate involved.
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// The same for its projection on any axis.
pub(super) const PROJECTION_ROUNDING: f32 = 4.0 * ROUNDING;

/// The triangles of one of the tree's lowest nodes. Spare lanes hold NaN, which no ray meets.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) corners: [[Column; 3]; 3],
    pub(super) triangles: [u32; BLOCK],
}

impl Block {
    #[inline(always)]
    pub(super) fn triangle(&self, lane: usize) -> Triangle {
        let corner = |[x, y, z]: &[Column; 3]| Vec3::new(x.0[lane % BLOCK], y.0[lane % BLOCK], z.0[lane % BLOCK]);
        let [a, b, c] = &self.corners;
        [corner(a), corner(b), corner(c)]
    }
}

#[derive(Debug)]
pub(super) struct Blocks {
    pub(super) list: Vec<Block>,
    /// Its items are places in `list`.
    pub(super) tree: Tree,
}

impl Blocks {
    pub(super) fn new(tree: &Tree, corners_of: impl Fn(u32) -> Triangle) -> Self {
        let mut list = Vec::new();
        let tree = tree.over_blocks(|triangles| {
            let mut block = Block { corners: [[Column::splat(f32::NAN); 3]; 3], triangles: [NONE; BLOCK] };
            for (lane, &triangle) in triangles.iter().enumerate() {
                block.triangles[lane] = triangle;
                for (columns, corner) in block.corners.iter_mut().zip(corners_of(triangle)) {
                    (0..3).for_each(|axis| columns[axis].0[lane] = corner[axis]);
                }
            }
            list.push(block);
            list.len() as u32 - 1
        });
        list.shrink_to_fit();
        Self { list, tree }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, block: u32) {
        prefetch_all(&self.list[block as usize]);
    }
}

/// Space sheared so that a ray runs along its own largest axis.
struct Shear {
    /// The two axes across the ray, then that one.
    axes: [usize; 3],
    /// The ray's origin along those.
    origin: [f32; 3],
    /// The drift across for each metre of that axis, and then the ray's length for each.
    rates: [f32; 3],
    /// A corner as it is seen may be this far out, in metres.
    doubt: f32,
}

impl Shear {
    /// A corner's two coordinates across the ray, and its distance along it.
    #[inline(always)]
    fn see<S: Simd>(&self, part: Part<S>, corner: &[Column; 3]) -> [Wide<S>; 3] {
        let depth = part.load(&corner[self.axes[2].min(2)]) - self.origin[2];
        [
            part.load(&corner[self.axes[0].min(2)]) - self.origin[0] - depth * self.rates[0],
            part.load(&corner[self.axes[1].min(2)]) - self.origin[1] - depth * self.rates[1],
            depth * self.rates[2],
        ]
    }

    /// A bit for each triangle that the ray may cross by `limit`. Rounding only ever adds bits.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, block: &Block, limit: f32) -> u32 {
        let mut bits = 0;
        for part in Part::all(simd) {
            let [ax, ay, az] = self.see(part, &block.corners[0]);
            let [bx, by, bz] = self.see(part, &block.corners[1]);
            let [cx, cy, cz] = self.see(part, &block.corners[2]);
            let (u, v, w) = (bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx);
            let size = ax.abs().max(ay.abs()).max(bx.abs().max(by.abs())).max(cx.abs().max(cy.abs()));
            let slack = (size + self.doubt) * (4.0 * self.doubt);
            let is_inside = u.min(v).min(w).ge(-slack) | u.max(v).max(w).le(slack);
            let is_in_range = az.min(bz).min(cz).le(limit + self.doubt) & az.max(bz).max(cz).ge(-self.doubt);
            bits |= (is_inside & is_in_range).bits() << part.first();
        }
        bits
    }
}

impl Mesh {
    /// Calls `visit(index, corners)` for the triangles that a ray from anywhere in the small box `start` may cross
    /// within `limit` metres. It returns the new limit.
    pub(crate) fn along_ray(
        &self,
        level: SimdLevel,
        (start, direction, limit): (&Aabb, Vec3, f32),
        visit: &mut dyn FnMut(u32, &Triangle) -> f32,
    ) {
        let (origin, size) = (start.centre().to_array(), direction.abs());
        let main = select_unpredictable(size.z > size.x.max(size.y), 2, usize::from(size.y > size.x));
        let (axes, way) = ([(main + 1) % 3, (main + 2) % 3, main], direction.to_array());
        let largest = start.centre().abs().max_element() + self.bounds.max.max(-self.bounds.min).max_element();
        let shear = Shear {
            axes,
            origin: [origin[axes[0]], origin[axes[1]], origin[main]],
            rates: (Vec3::new(way[axes[0]], way[axes[1]], 1.0) / way[main]).into(),
            doubt: ROUNDING * largest + 2.0 * start.half_extents().max_element(),
        };
        let mut reach = limit;
        dispatch!(level, simd => self.blocks.tree.walk(
            simd,
            (start, direction, limit),
            |block| self.blocks.prefetch(block),
            #[inline(always)]
            |block| {
                let block = &self.blocks.list[block as usize];
                prefetch(&block.triangles);
                for lane in set_bits(shear.candidates(simd, block, reach)).map(|lane| lane % BLOCK) {
                    self.prefetch_names(block.triangles[lane]);
                    reach = reach.min(visit(block.triangles[lane], &block.triangle(lane)));
                }
                reach
            }
        ));
    }
}
