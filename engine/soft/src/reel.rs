//! Pays a rope out and reels it in, at its first node.

use glam::Vec3A;

use crate::asset::Asset;
use crate::mesh::{Material, Mesh, Pattern};
use crate::meshing::rope;
use crate::{MAX_NODES, SoftState};

/// The first segment is between these shares of the usual length.
const SHORTEST: f32 = 0.5;
const LONGEST: f32 = 1.5;

impl SoftState {
    /// Changes its first segment's length, and splits that or joins it to the next when it is too long or too short.
    /// It stops at one short segment, and at a pinned node. Gives the velocity with which rope leaves the first node.
    pub(crate) fn pay_out(&mut self, seconds: f32) -> Vec3A {
        let Some([speed, spacing]) = self.reel.filter(|[speed, _]| *speed != 0.0 && !self.is_torn(0)) else {
            return Vec3A::ZERO;
        };
        let (mut topology, material) = (self.mesh.topology.clone(), self.mesh.material);
        let (mut start, before) = (topology.start().to_vec(), rope::length(&topology));
        let mut first = topology.nodes[1].x - topology.nodes[0].x + speed * seconds;
        let is_pinned = |state: &Self, node: u32| state.pins.iter().any(|pin| pin.nodes.contains(&node));
        while first < SHORTEST * spacing && topology.nodes.len() > 2 && !is_pinned(self, 1) && !self.is_torn(1) {
            first += topology.nodes[2].x - topology.nodes[1].x;
            for list in [&mut topology.nodes, &mut start, &mut self.positions, &mut self.velocities, &mut self.leads] {
                list.remove(1);
            }
            self.torn.drain(..self.torn.len().min(1));
            self.pins.iter_mut().flat_map(|pin| &mut pin.nodes).for_each(|node| *node -= u32::from(*node > 0));
        }
        let along = (self.positions[1] - self.positions[0]).normalize_or_zero();
        while first > LONGEST * spacing && topology.nodes.len() < MAX_NODES {
            // What this step pays out is still behind the first node, and already moves.
            let (share, behind) =
                (1.0 - spacing / first, [Vec3A::ZERO, -along * speed * seconds, along * speed, Vec3A::ZERO]);
            for (list, behind) in
                [&mut start, &mut self.positions, &mut self.velocities, &mut self.leads].into_iter().zip(behind)
            {
                list.insert(1, (list[0] + behind).lerp(list[1], share));
            }
            topology.nodes.insert(1, topology.nodes[1] - Vec3A::X * spacing);
            self.torn.splice(..0, self.torn.first().copied());
            self.pins.iter_mut().flat_map(|pin| &mut pin.nodes).for_each(|node| *node += u32::from(*node > 0));
            first -= spacing;
        }
        topology.nodes[0].x = topology.nodes[1].x - first.clamp(SHORTEST * spacing, LONGEST * spacing);
        if topology.nodes == self.mesh.topology.nodes {
            return Vec3A::ZERO;
        }
        let after = rope::length(&topology);
        let material = Material { mass: material.mass * after / before, ..material };
        topology.start = Some(start);
        self.set_mesh(Asset::new(Mesh::assembled(Pattern { topology, material })));
        self.wake();
        along * ((after - before) / seconds)
    }
}
