//! Lift and drag in water. Both act in every sub-step, since a light skin reaches its terminal speed in far less than a step.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};
use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3};

use super::nodes::{bounds_of, lane_of, set_lane};
use super::{Island, Member};
use crate::SoftKind;

/// Water resists as if what moves in it were faster by this, in m/s, since that makes waves.
const WAVE_SPEED: f32 = 1.0;

/// The water at or below a point. Its up is +Y.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fluid {
    /// How far the point is under its surface, in metres. It is negative above.
    pub depth: f32,
    /// In m/s.
    pub velocity: Vec3,
    /// In kg/m³.
    pub density: f32,
    /// Scales its drag.
    pub drag: f32,
}

/// The water about a block of nodes.
#[derive(Clone, Default)]
pub(super) struct Wet {
    /// As the step began, in metres.
    depth: Column,
    /// The acceleration for each metre of depth, in 1/s².
    lift: Column,
    /// The depths down to which lift and drag grow.
    deepest: [f32; 2],
    flow: [Column; 3],
    /// A node's normal or a rope's tangent, and the drag along it and square to it, in 1/m.
    direction: [Column; 3],
    drag: [Column; 2],
}

impl Wet {
    /// From 0 to 1.
    pub(super) fn wetness(&self, lane: usize) -> f32 {
        (self.depth.0[lane] / self.deepest[1]).clamp(0.0, 1.0)
    }

    /// The velocity after `seconds` of nodes that have risen so far in the step.
    #[inline(always)]
    pub(super) fn act<S: Simd>(
        &self,
        part: Part<S>,
        mut velocity: WideVec3<S>,
        risen: Wide<S>,
        seconds: f32,
    ) -> WideVec3<S> {
        let (depth, direction) = (part.load(&self.depth) - risen, part.load_vec3(&self.direction));
        velocity.y += part.load(&self.lift) * depth.clamp(0.0, self.deepest[0]) * seconds;
        let (wetness, flow) = ((depth / self.deepest[1]).clamp(0.0, 1.0), part.load_vec3(&self.flow) - velocity);
        let parallel = direction * direction.dot(flow);
        for (flow, drag) in [parallel, flow - parallel].into_iter().zip(&self.drag) {
            let loss = part.load(drag) * wetness * (flow.length() + WAVE_SPEED) * seconds;
            velocity += flow * (loss / (loss + 1.0));
        }
        velocity
    }
}

impl Member {
    /// The volume in m³ that a closed one displaces, from each node's area along its normal and its depth.
    fn displaced(&self, nodes: impl Iterator<Item = (Vec3A, f32)> + Clone) -> f32 {
        let top = nodes.clone().map(|(_, depth)| depth.max(0.0)).fold(f32::INFINITY, f32::min);
        let (volume, mesh) = (nodes.map(|(area, depth)| -area.y * (depth.max(0.0) - top)).sum::<f32>(), &*self.mesh);
        volume.max(0.0) * mesh.volume_scale
    }
}

impl Island {
    /// Has the latest member feel the water at each place from its middle. Its areas must have been found.
    ///
    /// A solid or balloon gets the lift of what it displaces, shared out over its volume or its underside. The pressure itself would crush it,
    /// along normals that are a step old.
    pub(crate) fn add_water(&mut self, water: impl Fn(Vec3A) -> Option<Fluid>, gravity: f32) {
        let Some(member) = self.members.last_mut() else { return };
        let (mesh, blocks) = (&*member.mesh, &mut self.nodes.blocks[member.place.blocks.clone()]);
        let areas = &self.areas[member.first_node() as usize..][..mesh.node_count()];
        let (kind, spacing) = (mesh.material.kind, mesh.surface.spacing);
        let samples =
            Vec::from_iter((0..areas.len()).map(|node| water(lane_of(&blocks[node / BLOCK].start, node % BLOCK))));

        // A node displaces its section, in m², times its depth down to `deepest`, which is measured from `offset` below it.
        let has_inside = kind.is_closed() && member.torn.is_empty();
        let section = |node: usize| match kind {
            SoftKind::Rope => 0.5 * PI * member.radius * areas[node].length(),
            SoftKind::Solid => mesh.masses[node] / mesh.material.mass * mesh.material.volume / spacing,
            _ if has_inside => (-areas[node].y).max(0.0),
            _ => areas[node].length(),
        };
        let (deepest, offset) = match kind {
            SoftKind::Solid => (spacing, 0.5 * spacing),
            _ if has_inside => (2.0 * bounds_of(blocks).half().y.max(spacing), 0.0),
            _ => (2.0 * member.radius, member.radius),
        };
        let depths = samples.iter().map(|fluid| fluid.map_or(-offset, |it| it.depth));
        let whole: f32 =
            (0..).zip(depths.clone()).map(|(node, it)| section(node) * (it + offset).clamp(0.0, deepest)).sum();
        let share =
            if has_inside && whole > 0.0 { member.displaced(areas.iter().copied().zip(depths)) / whole } else { 1.0 };

        let (weight, mut bobbing) = (gravity * member.conditions.gravity_scale, 0.0_f32);
        for (node, fluid) in samples.into_iter().enumerate().filter_map(|(node, fluid)| Some((node, fluid?))) {
            let (wet, lane) = (blocks[node / BLOCK].wet.get_or_insert_default(), node % BLOCK);
            let (area, mass) = (areas[node], mesh.masses[node]);
            wet.deepest = [deepest, deepest.min(spacing)];
            wet.depth.0[lane] = fluid.depth + offset;
            wet.lift.0[lane] = share * section(node) * fluid.density * weight / mass;
            set_lane(&mut wet.flow, lane, fluid.velocity.into());
            set_lane(&mut wet.direction, lane, area.normalize_or_zero());
            for (column, drag) in wet.drag.iter_mut().zip(member.drag(area, mass)) {
                column.0[lane] = drag * fluid.density * fluid.drag;
            }
            bobbing = bobbing.max(wet.lift.0[lane].abs());
        }
        member.place.bobbing = bobbing;
    }
}
