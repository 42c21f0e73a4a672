//! Gravity, wind and water.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};
use sinew_core::lanes::{BLOCK, Column};

use super::nodes::{lane_of, set_lane};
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
/// Water resists as if what moves in it were faster by this, in m/s, since that makes waves.
const WAVE_SPEED: f32 = 1.0;
/// Each node of a rope or sheet feels a fixed acceleration of up to this, in m/s², so that one which is exactly straight
/// still buckles. They sum to no force.
const IMPERFECTION: f32 = 1e-3;
/// Their multiples spread evenly through a cube.
const LOW_DISCREPANCY: Vec3A = Vec3A::new(0.819_172_5, 0.671_043_6, 0.549_700_5);

/// The water at or below a point. Its up is +Y.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fluid {
    /// How far the point is under its surface, in metres. It is negative above.
    pub depth: f32,
    /// In m/s.
    pub velocity: Vec3,
    /// In kg/m³.
    pub density: f32,
}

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
    /// `flow` is the fluid's velocity against a node, and `more_speed` is added to its size.
    fn drag(&self, (area, mass): (Vec3A, f32), (flow, density): (Vec3A, f32), more_speed: f32, seconds: f32) -> Vec3A {
        let ((direction, size), kind) = (area.normalize_and_length(), self.mesh.material.kind);
        let (parallel, is_rope) = (direction * direction.dot(flow), kind == SoftKind::Rope);
        let parts @ [across, along] = if is_rope { [flow - parallel, parallel] } else { [parallel, flow - parallel] };
        let rate = 0.5 * density * size * if is_rope { 2.0 * self.radius } else { 1.0 } / mass;
        let coefficient = if kind.is_closed() { CLOSED_DRAG } else { THIN_DRAG };
        let (across, along) = (coefficient * (across.length() + more_speed), SKIN_DRAG * (along.length() + more_speed));
        Drag { across: rate * across, along: rate * along }.acceleration(parts, seconds)
    }

    /// The lift on a node for each metre of depth in a fluid of unit weight, and the depth down to which that grows.
    fn lift(&self, area: Vec3A, cell_volume: f32) -> (Vec3A, f32) {
        match self.mesh.material.kind {
            SoftKind::Rope => (Vec3A::Y * (area.length() * 0.5 * PI * self.radius), 2.0 * self.radius),
            SoftKind::Solid => (area * (-self.mesh.material.volume / cell_volume), f32::INFINITY),
            SoftKind::Balloon if self.torn.is_empty() => (-area, f32::INFINITY),
            _ => (Vec3A::Y * area.length(), 2.0 * self.radius),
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
        add_areas(&member.mesh.topology, &member.torn, positions, &mut self.areas[member.first_node() as usize..]);
    }

    /// Has the latest member feel its wind, and the water at each place from its middle. Its areas must have been found.
    pub(crate) fn add_fluids(&mut self, water: Option<&dyn Fn(Vec3A) -> Option<Fluid>>, gravity: f32) {
        let Some(member) = self.members.last() else { return };
        let (mesh, first, mut place) = (&*member.mesh, member.first_node(), (None, 0.0_f32));
        let cell_volume = water.map_or(0.0, |_| mesh.topology.volume(&mesh.topology.nodes));
        for (node, &mass) in (first..).zip(&mesh.masses).filter(|&(node, _)| self.areas[node as usize] != Vec3A::ZERO) {
            let (area, velocity) = (self.areas[node as usize], self.nodes.velocity(node));
            let (block, lane) = (&mut self.nodes.blocks[node as usize / BLOCK], node as usize % BLOCK);
            let (mut wetness, mut drag) = (0.0, Vec3A::ZERO);
            if let Some(fluid) = water.and_then(|water| water(lane_of(&block.start, lane))) {
                let (lift, deepest) = member.lift(area, cell_volume);
                let lift = lift * (fluid.density * gravity * member.conditions.gravity_scale / mass);
                let depth = fluid.depth + if deepest.is_finite() { member.radius } else { 0.0 };
                set_lane(&mut block.lift, lane, lift);
                (block.depth.0[lane], place) = (depth, (Some(deepest), place.1.max(lift.length())));
                wetness = (depth / deepest.min(mesh.surface.spacing)).clamp(0.0, 1.0);
                let flow = (Vec3A::from(fluid.velocity) - velocity, fluid.density * wetness);
                drag = member.drag((area, mass), flow, WAVE_SPEED, self.seconds);
            }
            if let Some(wind) = member.conditions.wind {
                let flow = (Vec3A::from(wind) - velocity, AIR_DENSITY * (1.0 - wetness));
                drag += member.drag((area, mass), flow, 0.0, self.seconds);
            }
            self.nodes.accelerate(node, drag);
        }
        if let Some(member) = self.members.last_mut() {
            (member.place.wet_depth, member.place.bobbing) = place;
        }
    }
}
