//! Turns a pattern into elements.

use std::collections::BTreeMap;

use glam::Vec3A;

use super::{Material, Mesh, Patch, Surface, Topology};
use crate::SoftKind;
use crate::elements::cell::{self, Elasticity};
use crate::elements::{Element, NO_PART, membrane, spring};
use crate::geometry::{doubled_area, sides};

/// A rope with no bending stiffness still keeps its length against this acceleration of a segment, in m/s².
const LEAST_PUSH: f32 = 100.0;
/// A sheet is pressed together by 1% under the load at which its triangles would buckle: this, times its bending stiffness
/// over the square of their size. With no bending stiffness, such a wave still goes at this speed in m/s.
const BUCKLING: f32 = 1000.0;
const WRINKLE_SPEED: f32 = 10.0;

/// After so many rounds, power iteration falls short of a sheet's stiffest mode by less than this factor.
const POWER_ROUNDS: usize = 48;
const UNCONVERGED: f32 = 1.04;
/// 2³² over the golden ratio, by which Knuth scatters integers.
const SCATTER: u32 = 0x9E37_79B9;

#[derive(Default)]
pub(super) struct Assembly {
    pub(super) links: Vec<Element<2, 3>>,
    pub(super) bends: Vec<Element<3, 4>>,
    pub(super) hinges: Vec<Element<4, 5>>,
    pub(super) triangles: Vec<Element<3, 4>>,
    pub(super) cells: Vec<Element<8, 23>>,
    /// Each node's part of the length, area or volume.
    shares: Vec<f32>,
    area_scales: Vec<f32>,
    /// No mode of the elements at a node is stiffer than this, by Gershgorin's theorem, in N/m.
    bounds: Vec<f32>,
    elasticity: Elasticity,
    most_push: f32,
}

/// The part of a triangle that is nearest to each corner, or halves and quarters of an obtuse one (Meyer and others 2003).
/// Thirds would leave a sheet's corners lighter than their stiffness, and those would set its rate.
fn voronoi_areas(corners @ [a, b, c]: [Vec3A; 3]) -> [f32; 3] {
    let (doubled, arms) = (doubled_area(corners).length(), [[b - a, c - a], [c - b, a - b], [a - c, b - c]]);
    let cotangents = arms.map(|[next, last]| next.dot(last) / doubled);
    if cotangents.iter().any(|&cotangent| cotangent < 0.0) {
        return cotangents.map(|cotangent| doubled * if cotangent < 0.0 { 0.25 } else { 0.125 });
    }
    std::array::from_fn(|own| {
        let [next, last] = arms[own].map(Vec3A::length_squared);
        (next * cotangents[(own + 2) % 3] + last * cotangents[(own + 1) % 3]) / 8.0
    })
}

impl Assembly {
    fn new(topology: &Topology) -> Self {
        let zeros = vec![0.0; topology.nodes.len()];
        Self { shares: zeros.clone(), bounds: zeros, most_push: f32::INFINITY, ..Self::default() }
    }

    pub(super) fn of(topology: &Topology, material: &Material) -> Self {
        let mut assembly = Self::new(topology);
        match material.kind {
            SoftKind::Rope => assembly.add_rope(topology, material),
            SoftKind::Cloth | SoftKind::Balloon => assembly.add_sheet(topology, material),
            SoftKind::Solid => assembly.add_solid(topology, material),
        }
        assembly
    }

    pub(super) fn of_springs(topology: &Topology, springs: &[([u32; 2], f32)]) -> Self {
        let mut assembly = Self::new(topology);
        assembly.shares.fill(1.0);
        for &(nodes, stiffness) in springs {
            let [from, to] = topology.at_rest(nodes);
            let law = (stiffness, from.distance(to));
            assembly.links.push(spring::element((nodes, [NO_PART; 2]), [-1.0, 1.0], law, &mut assembly.bounds));
        }
        assembly
    }

    fn share_out(&mut self, nodes: &[u32], size: f32) {
        nodes.iter().for_each(|&node| self.shares[node as usize] += size / nodes.len() as f32);
    }

    fn add_rope(&mut self, topology: &Topology, material: &Material) {
        let lengths = Vec::from_iter(topology.nodes.array_windows().map(|[from, to]| from.distance(*to)));
        for (index, &length) in (0..).zip(&lengths) {
            let (nodes, law) = ([index, index + 1], (material.stiffness / length, length));
            self.share_out(&nodes, length);
            self.links.push(spring::element((nodes, [index; 2]), [-1.0, 1.0], law, &mut self.bounds));
        }
        for (index, &[before, after]) in (0..).zip(lengths.array_windows()).filter(|_| material.bending > 0.0) {
            let weights = [before.recip(), -before.recip() - after.recip(), after.recip()];
            let (nodes, law) = ([index, index + 1, index + 2], (2.0 * material.bending / (before + after), 0.0));
            self.bends.push(spring::element((nodes, [index, index + 1]), weights, law, &mut self.bounds));
        }
        let (count, length) = (lengths.len() as f32, lengths[lengths.len() - 1]);
        let euler_load = std::f32::consts::PI * std::f32::consts::PI * material.bending / (length * length);
        self.most_push = euler_load + LEAST_PUSH * material.mass / count;
    }

    fn add_sheet(&mut self, topology: &Topology, material: &Material) {
        let (mut wings, mut thirds) = (BTreeMap::new(), vec![0.0; topology.nodes.len()]);
        for (index, &nodes) in (0..).zip(&topology.triangles) {
            let rest = topology.at_rest(nodes);
            nodes.into_iter().zip(voronoi_areas(rest)).for_each(|(node, area)| self.shares[node as usize] += area);
            nodes.into_iter().for_each(|node| thirds[node as usize] += doubled_area(rest).length() / 6.0);
            self.triangles.push(membrane::element((nodes, index), rest, material.stiffness, &mut self.bounds));
            for ([from, to], apex) in sides(nodes).into_iter().zip([nodes[2], nodes[0], nodes[1]]) {
                let ends = [from.min(to), from.max(to)];
                if let Some((other, far)) = wings.insert(ends, (index, apex)).filter(|_| material.bending > 0.0) {
                    self.add_hinge(topology, ([ends[0], ends[1], far, apex], [other, index]), material.bending);
                }
            }
        }
        if material.kind == SoftKind::Cloth {
            self.area_scales = self.shares.iter().zip(thirds).map(|(share, thirds)| share / thirds).collect();
        }
    }

    /// Its nodes are an edge's ends and the two apexes. Its weighted sum is as long as the edge times the angle of the fold.
    fn add_hinge(&mut self, topology: &Topology, (nodes, parts): ([u32; 4], [u32; 2]), bending: f32) {
        let rest @ [from, to, ..] = topology.at_rest(nodes);
        let (mut weights, mut area) = ([0.0; 4], 0.0);
        for apex in [2, 3] {
            let doubled = doubled_area([from, to, rest[apex]]).length();
            let cotangents = [(rest[apex] - to).dot(from - to) / doubled, (rest[apex] - from).dot(to - from) / doubled];
            (weights[0], weights[1]) = (weights[0] + cotangents[0], weights[1] + cotangents[1]);
            (weights[apex], area) = (-cotangents[0] - cotangents[1], area + 0.5 * doubled);
        }
        let fold = rest.iter().zip(weights).map(|(node, weight)| (*node - from) * weight).sum::<Vec3A>().length();
        self.hinges.push(spring::element((nodes, parts), weights, (bending / area, fold), &mut self.bounds));
    }

    fn add_solid(&mut self, topology: &Topology, material: &Material) {
        self.elasticity = Elasticity::new(material.stiffness, material.poisson_ratio, material.yield_strain);
        for (index, &nodes) in (0..).zip(&topology.cells) {
            let rest = topology.at_rest(nodes);
            self.share_out(&nodes, cell::edges(rest).determinant());
            self.cells.push(cell::element(
                (nodes, index),
                rest,
                (material.stiffness, self.elasticity),
                &mut self.bounds,
            ));
        }
    }

    /// The square of a sheet's highest angular frequency as a share of `bound`, by power iteration. No stretch or fold
    /// makes it stiffer than its energy's quadratic part, which is the same along each axis.
    fn stiffest_of_sheet(&self, masses: &[f32], bound: f32) -> f32 {
        let scattered =
            |node: u32| node.wrapping_mul(node).wrapping_mul(SCATTER).cast_signed() as f32 / i32::MAX as f32;
        let (mut shape, mut forces) =
            (Vec::from_iter((1..).take(masses.len()).map(scattered)), vec![0.0; masses.len()]);
        let mut growth = 1.0;
        for _ in 0..POWER_ROUNDS {
            let norm = |shape: &[f32]| {
                shape.iter().zip(masses).map(|(&it, &mass)| f64::from(it * it) * f64::from(mass)).sum::<f64>()
            };
            self.triangles.iter().for_each(|it| membrane::add_quadratic_forces(it, &shape, &mut forces));
            self.hinges.iter().for_each(|it| spring::add_quadratic_forces(it, &shape, &mut forces));
            forces.iter_mut().zip(masses).for_each(|(force, mass)| *force /= mass * bound);
            growth = (norm(&forces) / norm(&shape)).sqrt() as f32;
            shape.iter_mut().zip(&mut forces).for_each(|(own, force)| *own = std::mem::take(force) / growth);
        }
        growth
    }

    pub(super) fn into_mesh(mut self, topology: Topology, material: Material, surface: Surface) -> Mesh {
        let total = self.shares.iter().map(|&share| f64::from(share)).sum::<f64>() as f32;
        let masses = Vec::from_iter(self.shares.iter().map(|share| share * (material.mass / total)));
        // A node with no mass, or a sum that is no number, needs an infinite rate.
        let stiffness = |(bound, &mass): (&f32, &f32)| if bound / mass >= 0.0 { bound / mass } else { f32::INFINITY };
        let bound = self.bounds.iter().zip(&masses).map(stiffness).fold(0.0, f32::max);
        let stiffest = match self.triangles.is_empty() || !bound.is_finite() {
            true => bound,
            false => bound * (UNCONVERGED * self.stiffest_of_sheet(&masses, bound)).min(1.0),
        };
        let buckling = BUCKLING * material.bending / (surface.spacing * surface.spacing);
        Mesh {
            wrinkling: ((buckling + WRINKLE_SPEED * WRINKLE_SPEED * material.mass / total) / material.stiffness)
                .min(1.0),
            surface,
            area_scales: std::mem::take(&mut self.area_scales),
            volume_scale: if self.cells.is_empty() { 1.0 } else { material.volume / topology.volume(&topology.nodes) },
            thickness: if material.kind.is_closed() { 2.0 * material.volume / topology.area() } else { 0.0 },
            elasticity: self.elasticity,
            most_push: self.most_push,
            gas_mobility: total * total / material.mass,
            // The gas acts on all of a skin at once.
            patches: Patch::cut(self, masses.len(), material.kind == SoftKind::Balloon),
            topology,
            material,
            masses,
            stiffest,
        }
    }
}
