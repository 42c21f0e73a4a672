//! Weights by the length of the shortest way from each bone through the mesh's voxels.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec3, Vec3};
use sinew_core::rayon::prelude::*;

use super::distance::falloff;
use super::{Bones, Surface, Weights};

/// Voxels along the mesh's longest side.
const RESOLUTION: f32 = 96.0;
/// Crossing empty space costs this many times as much, so that loose pieces are reached, and only by the shortest jump.
const EMPTY_COST: f32 = 12.0;
/// Samples to a voxel's side, when triangles and bones are drawn.
const SAMPLES: f32 = 2.0;
/// Ways are followed up to this many sides of the grid.
const LONGEST_WAY: f32 = 2.0;

struct Grid {
    origin: Vec3,
    side: f32,
    counts: IVec3,
    is_solid: Vec<bool>,
}

impl Grid {
    fn cell(&self, point: Vec3) -> IVec3 {
        ((point - self.origin) / self.side).floor().as_ivec3().clamp(IVec3::ZERO, self.counts - 1)
    }

    fn index(&self, cell: IVec3) -> usize {
        ((cell.z * self.counts.y + cell.y) * self.counts.x + cell.x) as usize
    }

    fn centre(&self, cell: IVec3) -> Vec3 {
        self.origin + (cell.as_vec3() + 0.5) * self.side
    }

    fn cells(&self) -> impl Iterator<Item = IVec3> + use<> {
        let IVec3 { x, y, z } = self.counts;
        (0..x * y * z).map(move |index| IVec3::new(index % x, index / x % y, index / (x * y)))
    }

    fn new(surface: &Surface) -> Self {
        let side = surface.size() / RESOLUTION;
        let bounds = surface.bounds.grown(side);
        let counts = ((bounds.max - bounds.min) / side).ceil().as_ivec3();
        let mut grid =
            Self { origin: bounds.min, side, counts, is_solid: vec![false; counts.element_product() as usize] };
        let mut facing = vec![Vec3::ZERO; grid.is_solid.len()];
        for triangle in &surface.triangles {
            let [a, b, c] = triangle.map(|corner| surface.points[corner as usize]);
            let steps = (SAMPLES * a.distance(b).max(a.distance(c)) / side).ceil().max(1.0) as u32;
            let area = (b - a).cross(c - a) / (steps * steps) as f32;
            for (along, across) in (0..=steps).flat_map(|along| (0..=steps - along).map(move |across| (along, across)))
            {
                let index =
                    grid.index(grid.cell(a + ((b - a) * along as f32 + (c - a) * across as f32) / steps as f32));
                grid.is_solid[index] = true;
                facing[index] += area;
            }
        }
        grid.fill(&facing);
        grid
    }

    /// A voxel is inside if the first surface that it sees is a back face in most of the six directions. Holes in the
    /// mesh spoil only some of those votes.
    fn fill(&mut self, facing: &[Vec3]) {
        const MAJORITY: u8 = 4;
        let mut votes = vec![0_u8; facing.len()];
        for direction in IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let is_within = |cell: &IVec3| cell.cmpge(IVec3::ZERO).all() && cell.cmplt(self.counts).all();
            for start in self.cells().filter(|&cell| !is_within(&(cell - direction))) {
                let mut is_inside = false;
                for cell in std::iter::successors(Some(start), |cell| Some(cell + direction)).take_while(is_within) {
                    let index = self.index(cell);
                    if self.is_solid[index] {
                        is_inside = facing[index].dot(direction.as_vec3()) < 0.0;
                    }
                    votes[index] += u8::from(is_inside);
                }
            }
        }
        self.is_solid.iter_mut().zip(votes).for_each(|(is_solid, votes)| *is_solid |= votes >= MAJORITY);
    }

    /// The length of the way from a bone to each point.
    fn ways(&self, bones: &Bones, bone: usize, points: &[Vec3]) -> Vec<f32> {
        let (mut ways, mut queue) = (vec![f32::INFINITY; self.is_solid.len()], BinaryHeap::new());
        let start = bones.start(bone);
        for &end in &bones.ends[bone] {
            let steps = (SAMPLES * start.distance(end) / self.side).ceil().clamp(1.0, SAMPLES * RESOLUTION);
            for cell in (0..=steps as u32).map(|step| self.cell(start.lerp(end, step as f32 / steps))) {
                let way = bones.closest(bone, self.centre(cell)).distance(self.centre(cell));
                ways[self.index(cell)] = way;
                queue.push(Reverse((way.to_bits(), cell.to_array())));
            }
        }
        let around = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        let steps: Vec<(IVec3, f32)> = around.map(|step| (step, step.as_vec3().length() * self.side)).collect();
        // The bits of lengths sort as the lengths do.
        while let Some(Reverse((bits, cell))) = queue.pop() {
            let (way, cell) = (f32::from_bits(bits), IVec3::from(cell));
            if way > ways[self.index(cell)] || way > LONGEST_WAY * RESOLUTION * self.side {
                continue;
            }
            for &(step, length) in &steps {
                let next = (cell + step).clamp(IVec3::ZERO, self.counts - 1);
                let index = self.index(next);
                let longer = way + if self.is_solid[index] { length } else { EMPTY_COST * length };
                if longer < ways[index] {
                    ways[index] = longer;
                    queue.push(Reverse((longer.to_bits(), next.to_array())));
                }
            }
        }
        // The grid gives the detour, and the point its own exact distance, so that no voxel shows in the weights.
        let way_to = |&point: &Vec3| {
            let straight = |point| bones.closest(bone, point).distance(point);
            let cell = self.cell(point);
            straight(point) + (ways[self.index(cell)] - straight(self.centre(cell))).max(0.0)
        };
        points.iter().map(way_to).collect()
    }
}

pub(super) fn weights(surface: &Surface, bones: &Bones) -> Weights {
    let grid = Grid::new(surface);
    let ways: Vec<Vec<f32>> =
        (0..bones.joints.len()).into_par_iter().map(|bone| grid.ways(bones, bone, &surface.points)).collect();
    let of_point = |index: usize| {
        let nearest = ways.iter().map(|ways| ways[index]).fold(f32::INFINITY, f32::min);
        let straight = bones.nearest(surface.points[index], |_, _| !nearest.is_finite());
        let own = ways.iter().position(|ways| ways[index] == nearest).unwrap_or(0);
        let by_way = |bone: usize| {
            let weight = falloff(nearest, ways[bone][index]);
            if bones.are_neighbours(own, bone) { weight } else { weight * weight * weight }
        };
        let weight = |bone: usize| straight.map_or_else(|| by_way(bone), |it| f32::from(it == bone));
        (0..ways.len()).map(weight).collect()
    };
    (0..surface.points.len()).map(of_point).collect()
}
