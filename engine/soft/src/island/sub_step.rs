//! The loop of sub-steps.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::Vec3A;
use sinew_core::lanes::{BLOCK, Column};
use sinew_core::{Team, dispatch, zone};

use super::nodes::{largest, top_speed};
use super::{Island, Member, Run};
use crate::mesh::Load;
use crate::{MAX_RATE, SoftKind};

/// Of the air, in Pa.
const ATMOSPHERE: f32 = 101_325.0;
/// Gas is squeezed to no less than this share of its volume.
const LEAST_VOLUME: f32 = 0.1;
/// There are at least so many sub-steps a second.
const LEAST_RATE: f32 = 240.0;
/// Nothing comes nearer to anything by more than this share of an element in a sub-step, up to so many of those a second.
const MOST_APPROACH: f32 = 0.5;
const MOST_RATE_FOR_SPEED: f32 = 30_000.0;

pub(super) fn in_parallel<T: Send>(team: &Team<'_>, items: impl Iterator<Item = T>, task: impl Fn(&mut T) + Sync) {
    if team.threads() == 1 {
        items.for_each(|mut item| task(&mut item));
    } else {
        team.for_each_chunk(&mut Vec::from_iter(items), 1, |_, items, _| items.iter_mut().for_each(&task));
    }
}

/// Takes the first `count` items off a slice.
fn take<'a, T>(items: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    items.split_off_mut(..count).expect("the patches cover the nodes")
}

impl Member {
    /// A balloon's pressure at a volume by Boyle's law, and the square of the angular frequency that its gas adds.
    fn gas_at(&self, volume: f32) -> (f32, f32) {
        let (material, surface) = (&self.mesh.material, &self.mesh.surface);
        let volume = volume.max(LEAST_VOLUME * material.volume);
        let pressure = material.pressure + (ATMOSPHERE + material.pressure) * (material.volume - volume) / volume;
        // Pressure turns with the triangles, which stiffens them as a tension of that times their size would.
        let turning = self.mesh.stiffest * pressure.abs() * surface.longest / material.stiffness;
        (pressure, self.mesh.gas_mobility * (ATMOSPHERE + pressure) / volume + turning)
    }

    /// One that is torn has none left.
    fn has_gas(&self) -> bool {
        self.mesh.material.kind == SoftKind::Balloon && self.torn.is_empty()
    }
}

impl Island {
    /// Of the fastest node against the island, in m/s.
    pub(super) fn speed(&self) -> f32 {
        self.runs[..self.run_count()].iter().map(|run| run.speed).fold(0.0, f32::max)
    }

    /// The sub-steps a second that it needs now.
    pub(super) fn rate(&self) -> f32 {
        let needed = |run: &Run| {
            let member = &self.members[run.member];
            let at_rest = if member.has_gas() { member.gas_at(member.mesh.material.volume).1 } else { 0.0 };
            member.mesh.rate(run.stiffest.max(member.mesh.stiffest + at_rest) + member.place.bobbing)
        };
        let for_speed = self.rigid.clock.speed.max(self.pairs.clock.speed) / (MOST_APPROACH * self.spacing);
        let least = LEAST_RATE.max(for_speed.min(MOST_RATE_FOR_SPEED));
        // Squeezing may ask for several times the rate at rest.
        self.runs[..self.run_count()].iter().map(needed).fold(least, f32::max).min(10.0 * MAX_RATE)
    }

    /// Forces may have brought a node to the speed `unchecked`, in m/s.
    pub(super) fn find_contacts(&mut self, team: &Team<'_>, unchecked: f32, seconds: f32) {
        let speeds = [self.speed(), self.speed().max(unchecked)];
        self.find_rigid_contacts(team, speeds, seconds);
        self.find_pair_contacts(team, speeds, seconds);
    }

    /// Takes `seconds` of the step.
    pub(crate) fn advance(&mut self, team: &Team<'_>, seconds: f32) {
        zone!("soft_island");
        let mut left = f64::from(seconds);
        while left > 0.0 {
            self.hold_back_ropes();
            self.find_forces(team);
            // Rounding must not add a sub-step.
            let count = (left * f64::from(self.rate()) - 1e-3).ceil().max(1.0);
            let seconds = (left / count) as f32;
            let unchecked = self.feel_forces(team, seconds);
            self.find_contacts(team, unchecked, seconds);
            self.apply_limits(seconds);
            self.solve_contacts(seconds);
            let before = self.speed();
            self.move_nodes(team, seconds);
            self.proxies.iter_mut().for_each(|proxy| proxy.advance(seconds));
            let gain = (self.speed() - before).max(0.0);
            self.rigid.clock.advance(gain, seconds);
            self.pairs.clock.advance(2.0 * gain, seconds);
            (left, self.left) = (left - left / count, (self.left - seconds).max(0.0));
        }
    }

    /// Has the elements see a rope's first node further back by what has yet to be paid out, so that the rope comes evenly.
    fn hold_back_ropes(&mut self) {
        for member in self.members.iter().filter(|member| member.reeled != Vec3A::ZERO) {
            let (first, back) = (member.first_node() as usize, member.reeled * self.left);
            self.positions.iter_mut().zip(back.to_array()).for_each(|(list, back)| list[first] -= back);
        }
    }

    fn find_forces(&mut self, team: &Team<'_>) {
        let (count, level, members, [x, y, z]) = (self.run_count(), self.level, &self.members, &self.positions);
        in_parallel(team, self.runs[..count].iter_mut(), |run| {
            let member = &members[run.member];
            let (mesh, patch) = (&*member.mesh, &member.mesh.patches[run.patch]);
            let first = (member.place.blocks.start + patch.blocks.start) * BLOCK;
            let (positions, mut gas) = ([&x[first..], &y[first..], &z[first..]], (0.0, 0.0));
            let pressure = member.has_gas().then_some(|volume: f32| {
                gas = member.gas_at(volume);
                gas.0
            });
            let load = Load { pressure, scale: member.scale };
            dispatch!(level, simd => patch.find_forces(simd, (mesh, load), positions, &mut run.state));
            run.stiffest = run.stiffest.max(mesh.stiffest * run.state.stiffening + gas.1);
        });
    }

    /// Gives the speed of the fastest free node against the island, in m/s.
    fn feel_forces(&mut self, team: &Team<'_>, seconds: f32) -> f32 {
        let (count, level, members, mut blocks) =
            (self.run_count(), self.level, &self.members, &mut self.nodes.blocks[..]);
        // The bits of numbers that are not negative are in their order.
        let (runs, reference, fastest) = (&self.runs[..count], self.velocity, AtomicU32::new(0));
        let tasks = runs.iter().zip(&mut self.owed).map(|(run, owed)| {
            let member = &members[run.member];
            (run, member, owed, take(&mut blocks, member.mesh.patches[run.patch].blocks.len()))
        });
        in_parallel(team, tasks, |(run, member, owed, blocks)| {
            let (patches, own) = (&member.mesh.patches[..=run.patch], &member.mesh.patches[run.patch].blocks);
            dispatch!(level, simd => {
                for block in blocks.iter_mut() {
                    block.feel_surroundings(simd, member, seconds);
                }
                for (patch, run) in patches.iter().zip(&runs[member.place.runs.start..]) {
                    for (index, block) in (own.start..patch.reach).zip(blocks.iter_mut()) {
                        block.feel_forces(simd, (&run.state.forces, (index - patch.blocks.start) * BLOCK), seconds, owed);
                    }
                }
                fastest.fetch_max(top_speed(simd, blocks, reference).to_bits(), Ordering::Relaxed);
            });
        });
        f32::from_bits(fastest.into_inner())
    }

    fn apply_limits(&mut self, seconds: f32) {
        let share = 1.0 - (self.left - seconds) / self.seconds;
        dispatch!(self.level, simd => for limit in &self.limits {
            limit.apply(simd, &mut self.nodes.blocks[limit.block], seconds, share);
        });
    }

    /// [`move_nodes`](Self::move_nodes) does this too, but by then no other contact can answer.
    pub(super) fn meet_floors(&mut self, seconds: f32) {
        let (count, blocks) = (self.run_count(), &mut self.nodes.blocks);
        dispatch!(self.level, simd => for (run, near) in self.runs[..count].iter().zip(&mut self.rigid.patches) {
            let member = &self.members[run.member];
            let own = &mut blocks[member.place.blocks.clone()][member.mesh.patches[run.patch].blocks.clone()];
            for (block, floors) in own.iter_mut().zip(&mut near.floors) {
                floors.meet(simd, block, seconds, false);
            }
        });
    }

    fn move_nodes(&mut self, team: &Team<'_>, seconds: f32) {
        let (count, level, members, reference) = (self.run_count(), self.level, &self.members, self.velocity);
        let (mut blocks, mut lists) =
            (&mut self.nodes.blocks[..], self.positions.each_mut().map(|it| it.as_chunks_mut().0));
        let tasks = self.runs[..count].iter_mut().zip(&mut self.rigid.patches).map(|(run, near)| {
            let count = members[run.member].mesh.patches[run.patch].blocks.len();
            (run, &mut near.floors, take(&mut blocks, count), lists.each_mut().map(|list| take(list, count)))
        });
        in_parallel(team, tasks, |(run, floors, blocks, [x, y, z])| {
            let (member, mut fastest) = (&members[run.member], Column::default());
            dispatch!(level, simd => for (index, block) in blocks.iter_mut().enumerate() {
                floors[index].meet(simd, block, seconds, true);
                let seen = [&mut x[index], &mut y[index], &mut z[index]];
                block.advance(simd, (member, seconds), seen, (reference, &mut fastest));
            });
            run.speed = largest(&fastest).sqrt();
        });
    }
}
