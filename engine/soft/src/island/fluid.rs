//! Gravity and wind.

use glam::Vec3A;
use sinew_core::lanes::{BLOCK, Column};

use super::nodes::lane_of;
use super::{Island, Member};
use crate::SoftKind;
use crate::geometry::doubled_area;
use crate::mesh::Topology;

/// In kg/m³.
const AIR_DENSITY: f32 = 1.2;
/// Drag coefficients across a sheet or rope, across one side of a closed surface, and along either.
const THIN_DRAG: f32 = 1.2;
const CLOSED_DRAG: f32 = 0.5;
const SKIN_DRAG: f32 = 0.02;
/// Each node of a rope or sheet feels a fixed acceleration of up to this, in m/s², so that one which is exactly straight
/// still buckles. They sum to no force.
const IMPERFECTION: f32 = 1e-5;
/// Their multiples spread evenly through a cube.
const LOW_DISCREPANCY: Vec3A = Vec3A::new(0.819_172_5, 0.671_043_6, 0.549_700_5);

/// The shares of its speed against a fluid that a node loses in a second.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Drag {
    pub(crate) across: f32,
    pub(crate) along: f32,
}

impl Drag {
    /// The mean over a step, from the parts of the fluid's velocity against the node. It never overshoots.
    #[inline]
    pub(crate) fn acceleration(self, [across, along]: [Vec3A; 2], seconds: f32) -> Vec3A {
        across * (self.across / (1.0 + self.across * seconds)) + along * (self.along / (1.0 + self.along * seconds))
    }
}

/// Adds to each node its share of the triangles' areas along their normals, or of a rope's length along itself.
fn add_areas(topology: &Topology, torn: &[bool], positions: &[Vec3A], areas: &mut [Vec3A]) {
    let is_whole = |part: usize| torn.get(part) != Some(&true);
    for (_, triangle) in topology.triangles.iter().enumerate().filter(|&(part, _)| is_whole(part)) {
        let third = doubled_area(triangle.map(|node| positions[node as usize])) / 6.0;
        triangle.iter().for_each(|&node| areas[node as usize] += third);
    }
    for first in (0..positions.len() - 1).filter(|&part| topology.triangles.is_empty() && is_whole(part)) {
        let half = 0.5 * (positions[first + 1] - positions[first]);
        areas[first..=first + 1].iter_mut().for_each(|area| *area += half);
    }
}

impl Member {
    /// A node's drag along the direction of its `area` and square to that, for each m/s in a fluid of 1 kg/m³.
    pub(super) fn drag(&self, area: Vec3A, mass: f32) -> [f32; 2] {
        let (kind, rate) = (self.mesh.material.kind, 0.5 * area.length() / mass);
        match kind {
            SoftKind::Rope => [SKIN_DRAG, THIN_DRAG].map(|it| it * rate * 2.0 * self.radius),
            _ => [if kind.is_closed() { CLOSED_DRAG } else { THIN_DRAG } * rate, SKIN_DRAG * rate],
        }
    }
}

impl Island {
    /// Has the latest member feel gravity, which is asked for at places from its middle.
    pub(crate) fn add_gravity(&mut self, gravity: impl Fn(Vec3A) -> Vec3A) {
        let Some(member) = self.members.last() else { return };
        for block in &mut self.nodes.blocks[member.place.blocks.clone()] {
            let middle = lane_of(&block.start, block.present.count_ones() as usize / 2);
            block.acceleration = (gravity(middle) * member.conditions.gravity_scale).to_array().map(Column::splat);
        }
    }

    pub(crate) fn add_imperfections(&mut self) {
        let Some(member) = self.members.last().filter(|member| !member.mesh.material.kind.is_closed()) else { return };
        // Neighbours in memory take turns in pairs, with equal and opposite forces.
        for (pair, &[own, other]) in (0..).zip(member.mesh.masses.as_chunks().0) {
            let force = ((LOW_DISCREPANCY * (pair % 251 + 1) as f32).fract() - 0.5) * (IMPERFECTION * own.min(other));
            self.nodes.accelerate(member.first_node() + 2 * pair, force / own);
            self.nodes.accelerate(member.first_node() + 2 * pair + 1, force / -other);
        }
    }

    /// Finds the latest member's areas, with its nodes at `positions`.
    pub(crate) fn find_areas(&mut self, positions: &[Vec3A]) {
        let Some(member) = self.members.last() else { return };
        self.areas.resize(self.nodes.blocks.len() * BLOCK, Vec3A::ZERO);
        let areas = &mut self.areas[member.first_node() as usize..];
        add_areas(&member.mesh.topology, &member.torn, positions, areas);
        areas.iter_mut().zip(&member.mesh.area_scales).for_each(|(area, &scale)| *area *= scale);
    }

    /// Has the latest member feel its wind, where it is not in water. Its areas must have been found.
    pub(crate) fn add_wind(&mut self) {
        let Some((member, wind)) = self.members.last().and_then(|it| Some((it, it.conditions.wind?))) else { return };
        for (node, &mass) in (member.first_node()..).zip(&member.mesh.masses) {
            let (area, flow) = (self.areas[node as usize], Vec3A::from(wind) - self.nodes.velocity(node));
            let wet = self.nodes.blocks[node as usize / BLOCK].wet.as_ref();
            let density = AIR_DENSITY * (1.0 - wet.map_or(0.0, |it| it.wetness(node as usize % BLOCK)));
            let (parallel, [own, square]) =
                (flow.project_onto_normalized(area.normalize_or(Vec3A::Y)), member.drag(area, mass));
            let drag =
                Drag { across: density * own * parallel.length(), along: density * square * flow.distance(parallel) };
            self.nodes.accelerate(node, drag.acceleration([parallel, flow - parallel], self.seconds));
        }
    }
}
