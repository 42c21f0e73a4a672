//! Mass scaling for nodes that a loose body presses against what cannot give way, as a crate does a sheet on the floor.
//!
//! A load would take thousands of passes to get through so light a node. So it takes on a share of the load's inertia, but
//! none of its weight. It could not move freely anyway.

use glam::Vec3A;
use sinew_core::lanes::BLOCK;

use super::Island;
use super::gap::Gap;

/// Of the load's mass.
const SHARE: f32 = 0.1;
/// A contact passes a load on if it is within this cosine of that.
const ALIGNED: f32 = 0.5;
const MOST_LAYERS: usize = 8;

/// A node that a load reaches.
#[derive(Clone, Copy, Default)]
struct Loaded {
    /// The way that it is pushed.
    direction: Vec3A,
    /// In kg. Zero if none reaches it.
    mass: f32,
    is_backed: bool,
}

#[derive(Default)]
pub(super) struct Squeeze {
    /// By node. They are all without load between sub-steps.
    loads: Vec<Loaded>,
    reached: Vec<u32>,
    /// Pairs that touch, and for each proxy how many of its contacts do.
    touching: Vec<Gap>,
    counts: Vec<f32>,
    /// Each that was scaled in the sub-step before, with the inverse mass that it had then.
    before: Vec<(u32, f32)>,
    /// Each node that is scaled, in order, with its own inverse mass and acceleration.
    pub(super) scaled: Vec<(u32, f32, Vec3A)>,
    /// The places of the pairs' contacts that a load reaches.
    pub(super) pairs: Vec<usize>,
}

impl Squeeze {
    fn reach(&mut self, node: u32, direction: Vec3A) -> &mut f32 {
        let own = &mut self.loads[node as usize];
        if own.mass == 0.0 {
            (own.direction, own.mass) = (direction, f32::MIN_POSITIVE);
            self.reached.push(node);
        }
        &mut own.mass
    }

    /// The greatest load that one side of a pair pushes the other with, and the sign of that side's weights, which
    /// those that are zero have too.
    fn sides(&self, gap: &Gap) -> Option<(f32, Loaded)> {
        let loaded = gap.blend.parts().map(|(node, weight)| (weight, self.loads[node as usize]));
        let pushing =
            loaded.filter(|(weight, it)| *weight != 0.0 && it.direction.dot(gap.normal) * weight.signum() < -ALIGNED);
        pushing.map(|(weight, it)| (weight.signum(), it)).max_by(|a, b| a.1.mass.total_cmp(&b.1.mass))
    }

    /// Takes the loads down through the pairs that touch.
    fn pass_loads_on(&mut self) {
        for _ in 0..MOST_LAYERS {
            let count = self.reached.len();
            for index in 0..self.touching.len() {
                let gap = self.touching[index];
                let Some((side, load)) = self.sides(&gap) else { continue };
                for (node, _) in gap.blend.parts().filter(|(_, weight)| weight.signum() != side) {
                    let mass = self.reach(node, load.direction);
                    *mass = mass.max(load.mass);
                }
            }
            if self.reached.len() == count {
                return;
            }
        }
    }

    /// Takes what backs the lowest nodes up again.
    fn pass_backing_on(&mut self) {
        for _ in 0..MOST_LAYERS {
            let mut is_done = true;
            for gap in &self.touching {
                let Some((side, _)) = self.sides(gap) else { continue };
                if gap
                    .blend
                    .parts()
                    .any(|(node, weight)| weight.signum() != side && self.loads[node as usize].is_backed)
                {
                    for (node, _) in gap.blend.parts().filter(|(_, weight)| weight.signum() == side) {
                        let own = &mut self.loads[node as usize];
                        is_done &= own.mass == 0.0 || std::mem::replace(&mut own.is_backed, true);
                    }
                }
            }
            if is_done {
                return;
            }
        }
    }
}

impl Island {
    /// Gives the nodes that are squeezed now their inertia, and the others their own back. Says whether any was or is.
    pub(super) fn scale_masses(&mut self) -> bool {
        let was_any = !self.squeeze.scaled.is_empty();
        self.squeeze.before.clear();
        for (node, inverse_mass, acceleration) in self.squeeze.scaled.drain(..) {
            self.squeeze.before.push((node, self.nodes.inverse_mass(node)));
            self.nodes.set_inertia(node, (inverse_mass, acceleration));
        }
        let [loose, fixed] = &self.rigid.contacts;
        if loose.is_empty() {
            return was_any;
        }
        let (mut squeeze, near) = (std::mem::take(&mut self.squeeze), self.radius);
        let touches = |contact: &&super::Contact| contact.width(&self.nodes, &self.proxies) < near;
        squeeze.loads.resize(self.nodes.blocks.len() * BLOCK, Loaded::default());
        squeeze.counts.clear();
        squeeze.counts.resize(self.proxies.len(), 0.0);
        let pressing = || loose.iter().filter(touches).filter_map(|contact| Some((contact.gap, contact.proxy?)));
        pressing().for_each(|(_, proxy)| squeeze.counts[proxy] += 1.0);
        for (gap, proxy) in pressing() {
            let mass = SHARE * self.proxies[proxy].mass() / squeeze.counts[proxy];
            gap.blend
                .parts()
                .filter(|it| it.1 > 0.0)
                .for_each(|(node, weight)| *squeeze.reach(node, gap.normal) += mass * weight);
        }
        squeeze.touching.clear();
        squeeze.touching.extend(self.pairs.contacts.iter().filter(touches).map(|contact| contact.gap));
        squeeze.pass_loads_on();

        for &node in &squeeze.reached {
            let own = &mut squeeze.loads[node as usize];
            own.is_backed =
                self.floor_gaps(node).any(|(normal, width)| width < near && normal.dot(own.direction) < -ALIGNED);
        }
        // A loose body may itself be held, as a plank on the ground is.
        let are_held = !self.supports.is_empty() && self.is_anchored();
        let backing = fixed.iter().chain(loose.iter().filter(|_| are_held));
        for Gap { blend, normal, .. } in backing.filter(touches).map(|contact| contact.gap) {
            for (node, _) in blend.parts() {
                let own = &mut squeeze.loads[node as usize];
                own.is_backed |= normal.dot(own.direction) < -ALIGNED;
            }
        }
        squeeze.pass_backing_on();
        let is_reached = |&index: &usize| {
            self.pairs.contacts[index].gap.blend.parts().any(|(node, _)| squeeze.loads[node as usize].mass > 0.0)
        };
        squeeze.pairs.clear();
        squeeze.pairs.extend((0..self.pairs.contacts.len()).filter(is_reached));

        squeeze.reached.sort_unstable();
        for node in squeeze.reached.drain(..) {
            let (Loaded { mass, is_backed, .. }, (inverse, acceleration)) =
                (std::mem::take(&mut squeeze.loads[node as usize]), self.nodes.inertia(node));
            let mass = mass.max(inverse.recip());
            if is_backed && mass.is_finite() {
                // The mass that it gains moves as its body does, or less. With the node's own vibration it would bring energy.
                let before =
                    squeeze.before.binary_search_by_key(&node, |it| it.0).map_or(inverse, |it| squeeze.before[it].1);
                let gained = (1.0 - (mass * before).recip()).max(0.0);
                let steady = self.owner(node).velocity.clamp_length_max(self.nodes.settled_velocity(node).length());
                self.nodes.add_velocity(node, (steady - self.nodes.velocity(node)) * gained);
                squeeze.scaled.push((node, inverse, acceleration));
                self.nodes.set_inertia(node, (mass.recip(), acceleration / (mass * inverse)));
            }
        }
        for &index in squeeze.pairs.iter().filter(|_| !squeeze.scaled.is_empty()) {
            self.pairs.contacts[index].stop_rolling();
        }
        self.squeeze = squeeze;
        was_any || !self.squeeze.scaled.is_empty()
    }
}
