//! Sixteen joints of one layout, as the kernels keep them from step to step.

use bytemuck::{Pod, Zeroable};
use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3, prefetch};

use crate::joint::layout::{Layout, MAX_ROWS};
use crate::solver::Symmetric;
use crate::wide::{Slots, with_repeats};

/// Stands for a limit that is not there. It stays finite when it is divided by a sub-step.
pub(in crate::solver::joints) const UNLIMITED: f32 = 1e20;
const ROW_PAIRS: usize = MAX_ROWS * (MAX_ROWS + 1) / 2;

/// One of the joints' two bodies.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::solver::joints) struct Side {
    /// Along each of the world's axes.
    pub(in crate::solver::joints) inverse_mass: [Column; 3],
    /// xx, yy, zz, xy, xz and yz, in the world's axes.
    pub(in crate::solver::joints) inverse_inertia: [Column; 6],
    /// From the centre of mass to where the joint's force acts.
    pub(in crate::solver::joints) lever: [Column; 3],
    /// The change in spin that corrects a replayed impulse for the rows having moved.
    pub(super) replay_spin: [Column; 3],
    /// From the centre of mass, in the body's axes.
    pub(super) anchor: [Column; 3],
    /// The centre of mass in the body's frame.
    pub(super) centre: [Column; 3],
}

/// The motor of a row. It asks that speed + softness × impulse = goal.
#[derive(Clone, Default)]
pub(in crate::solver::joints) struct Drive {
    pub(in crate::solver::joints) target: Column,
    pub(super) speed: Column,
    pub(super) stiffness: Column,
    pub(super) damping: Column,
    /// 1 where stiffness and damping are for each unit of inertia.
    pub(super) per_inertia: Column,
    pub(in crate::solver::joints) max_force: Column,
    /// For the step: goal = pull × (target - position) + drift.
    pub(in crate::solver::joints) pull: Column,
    pub(in crate::solver::joints) drift: Column,
    pub(in crate::solver::joints) softness: Column,
    pub(in crate::solver::joints) max_impulse: Column,
    /// For the sub-step.
    pub(super) goal: Column,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::solver::joints) struct RowState {
    pub(in crate::solver::joints) position: Column,
    /// In this sub-step.
    pub(in crate::solver::joints) impulse: Column,
    /// In the sub-steps of this step that are over.
    pub(in crate::solver::joints) total: Column,
    /// One over its own coupling, or zero where the bodies cannot move along it.
    pub(in crate::solver::joints) mass: Column,
}

/// The speed along one row that a unit impulse along another gives, while the locked rows before both hold.
#[derive(Clone)]
struct Couplings([Column; ROW_PAIRS]);

impl Default for Couplings {
    fn default() -> Self {
        Self([Column::default(); ROW_PAIRS])
    }
}

/// The fields that every pass reads come first.
#[derive(Clone, Default)]
#[repr(C)]
pub(in crate::solver::joints) struct Block {
    pub(in crate::solver::joints) layout: Layout,
    pub(in crate::solver::joints) count: usize,
    /// The lanes whose first body is the world, as bits.
    pub(super) in_world: u32,
    /// The lanes whose second body is not dynamic, as bits.
    pub(super) second_is_fixed: u32,
    /// As bits, for this step: the lanes that are strained, that a cluster solves, and whose joints break.
    pub(in crate::solver::joints) strained: u32,
    pub(super) handed_over: u32,
    pub(in crate::solver::joints) broken: u32,
    /// As bits, the lanes whose joints the last round found about to open.
    pub(in crate::solver::joints) opening: u32,
    /// As bits, the lanes that this step has found to be in an island that catches up, and in one that does not.
    pub(in crate::solver::joints) catching_up: u32,
    pub(in crate::solver::joints) left_out: u32,
    pub(super) can_break: bool,
    /// Whether a joint's frames, limits or motors' values have changed since they were loaded.
    pub(in crate::solver::joints) has_old_values: bool,
    /// The bodies. The world is read from the other body's slot, and then masked.
    pub(super) reads: [Slots; 2],
    /// Likewise, with the other body's slot for each that is not dynamic.
    pub(super) writes: [Slots; 2],
    pub(in crate::solver::joints) sides: [Side; 2],
    /// From the first centre of mass to the second, at the start of the step.
    pub(super) start_offset: [Column; 3],
    pub(in crate::solver::joints) rows: [RowState; MAX_ROWS],
    couplings: Couplings,
    pub(in crate::solver::joints) joints: Slots,
    /// Like [`Side::replay_spin`], as an impulse on the second body. Rows along the world's axes need none.
    pub(super) replay_impulse: [Column; 3],
    /// With its whole turns.
    pub(super) twist: Column,
    /// For a joint with the world, the point from which its anchor there is measured.
    pub(super) world_origin: [Column; 3],
    /// The rotation of the joint's frame in each body.
    pub(super) frames: [[Column; 4]; 2],
    /// Along which each row pushes the second body, or about which it turns it.
    pub(in crate::solver::joints) directions: [[Column; 3]; MAX_ROWS],
    /// The low and high limit of each row.
    pub(in crate::solver::joints) limits: [[Column; 2]; MAX_ROWS],
    /// One over the square of each half angle.
    pub(in crate::solver::joints) cone: [Column; 2],
    /// The rotation motor's.
    pub(super) target: [Column; 4],
    pub(in crate::solver::joints) break_force: Column,
    pub(in crate::solver::joints) break_torque: Column,
    /// How many times too far each would give, and for how many more seconds it counts as strained.
    pub(in crate::solver::joints) strain: Column,
    pub(super) strain_seconds: Column,
    pub(in crate::solver::joints) drives: [Drive; MAX_ROWS],
    /// In N or N·m.
    pub(in crate::solver::joints) friction: Column,
    /// By row, if the limits are springs. Each acts as a motor whose target is the limit that has been passed.
    pub(in crate::solver::joints) limit_springs: Vec<Drive>,
}

/// Where two rows' coupling is kept.
#[inline(always)]
fn pair_index(one: usize, other: usize) -> usize {
    let (low, high) = (one.min(other), one.max(other));
    high * (high + 1) / 2 + low
}

/// A linear and an angular part: of a velocity, or of an impulse.
#[derive(Clone, Copy)]
pub(super) struct Spatial<S: Simd> {
    pub(super) linear: WideVec3<S>,
    pub(super) angular: WideVec3<S>,
}

impl<S: Simd> Spatial<S> {
    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        Self { linear: WideVec3::zero(simd), angular: WideVec3::zero(simd) }
    }
}

/// A number for each row.
pub(super) type PerRow<S> = [Wide<S>; MAX_ROWS];

impl Side {
    /// Its inverse mass along any axis that is not locked.
    #[inline(always)]
    pub(super) fn mobility<S: Simd>(&self, part: Part<S>) -> Wide<S> {
        let moving = part.load_vec3(&self.inverse_mass);
        moving.x.max(moving.y).max(moving.z)
    }

    /// The change in spin that an angular impulse makes.
    #[inline(always)]
    pub(super) fn spin_from<S: Simd>(&self, part: Part<S>, turn: WideVec3<S>) -> WideVec3<S> {
        Symmetric::load(part, &self.inverse_inertia).times(turn)
    }

    /// The angular impulse about the centre of mass, of an impulse at the lever's end.
    #[inline(always)]
    pub(super) fn moment<S: Simd>(&self, part: Part<S>, impulse: Spatial<S>) -> WideVec3<S> {
        part.load_vec3(&self.lever).cross(impulse.linear) + impulse.angular
    }

    /// The change in velocity that an impulse at the lever's end makes.
    #[inline(always)]
    pub(super) fn respond<S: Simd>(&self, part: Part<S>, impulse: Spatial<S>) -> Spatial<S> {
        let linear = part.load_vec3(&self.inverse_mass).scale(impulse.linear);
        Spatial { linear, angular: self.spin_from(part, self.moment(part, impulse)) }
    }

    /// A body's velocity at the lever's end.
    #[inline(always)]
    pub(super) fn at_lever<S: Simd>(&self, part: Part<S>, velocity: Spatial<S>) -> Spatial<S> {
        Spatial { linear: velocity.linear + velocity.angular.cross(part.load_vec3(&self.lever)), ..velocity }
    }
}

impl Block {
    /// Starts loading what a pass reads of any layout. Blocks lie too far apart for the processor to foresee.
    #[inline]
    pub(super) fn prefetch(&self) {
        const ROWS: usize = 3;
        prefetch(&self.layout);
        self.reads.iter().chain(&self.writes).for_each(prefetch);
        bytemuck::cast_slice::<_, Column>(&self.sides).iter().for_each(prefetch);
        bytemuck::cast_slice::<_, Column>(&self.rows[..ROWS]).iter().for_each(prefetch);
        self.couplings.0[..pair_index(0, ROWS)].iter().for_each(prefetch);
    }

    /// Leaves a lane without impulses for this step, and with it the spare lanes that repeat it. If its
    /// cluster is a whole island, nothing can strike it from outside, so it need not catch up either.
    pub(in crate::solver::joints) fn hand_over(&mut self, lane: usize, is_whole: bool) {
        for lane in with_repeats(lane, self.count) {
            self.handed_over |= 1 << lane;
            self.left_out |= u32::from(is_whole) << lane;
            self.rows.iter_mut().for_each(|row| row.impulse.0[lane] = 0.0);
        }
    }

    /// For a lane, and the spare lanes that repeat it.
    pub(in crate::solver::joints) fn set_totals(&mut self, lane: usize, totals: [f32; MAX_ROWS]) {
        for lane in with_repeats(lane, self.count) {
            self.rows.iter_mut().zip(totals).for_each(|(row, total)| row.total.0[lane] = total);
        }
    }

    pub(super) fn is_all_handed_over(&self) -> bool {
        self.handed_over.count_ones() as usize == BLOCK
    }

    #[inline(always)]
    pub(super) fn coupling<S: Simd>(&self, part: Part<S>, one: usize, other: usize) -> Wide<S> {
        part.load(&self.couplings.0[pair_index(one, other)])
    }

    #[inline(always)]
    pub(super) fn set_coupling<S: Simd>(&mut self, part: Part<S>, one: usize, other: usize, value: Wide<S>) {
        part.store(&mut self.couplings.0[pair_index(one, other)], value);
    }

    #[inline(always)]
    pub(super) fn impulses<S: Simd>(&self, part: Part<S>, layout: &Layout) -> PerRow<S> {
        let mut impulses = [Wide::zero(part.simd); MAX_ROWS];
        for row in 0..layout.rows {
            impulses[row] = part.load(&self.rows[row].impulse);
        }
        impulses
    }

    /// The impulse on the second body that these along the rows add up to.
    #[inline(always)]
    pub(super) fn combine<S: Simd>(&self, part: Part<S>, layout: &Layout, amounts: &PerRow<S>) -> Spatial<S> {
        let (mut sum, mut first) = (Spatial::zero(part.simd), 0);
        if layout.pattern.pinned {
            (sum.linear, first) = (WideVec3::new(amounts[0], amounts[1], amounts[2]), 3);
        }
        for row in first..layout.rows {
            let impulse = part.load_vec3(&self.directions[row]) * amounts[row];
            if layout.coordinates[row].is_linear() {
                sum.linear += impulse;
            } else {
                sum.angular += impulse;
            }
        }
        sum
    }

    /// How much of a relative velocity lies along a row.
    #[inline(always)]
    pub(super) fn project<S: Simd>(&self, part: Part<S>, layout: &Layout, row: usize, velocity: Spatial<S>) -> Wide<S> {
        if layout.is_world_axis(row) {
            return [velocity.linear.x, velocity.linear.y, velocity.linear.z][row];
        }
        let along = if layout.coordinates[row].is_linear() { velocity.linear } else { velocity.angular };
        part.load_vec3(&self.directions[row]).dot(along)
    }

    /// The change in the bodies' relative velocity that an impulse between them makes.
    #[inline(always)]
    pub(super) fn parting<S: Simd>(&self, part: Part<S>, impulse: Spatial<S>) -> Spatial<S> {
        let [side_a, side_b] = &self.sides;
        let a = side_a.at_lever(part, side_a.respond(part, impulse));
        let b = side_b.at_lever(part, side_b.respond(part, impulse));
        Spatial { linear: a.linear + b.linear, angular: a.angular + b.angular }
    }

    /// The second body's velocity relative to the first, at the joint.
    #[inline(always)]
    pub(super) fn relative<S: Simd>(&self, part: Part<S>, [a, b]: [Spatial<S>; 2]) -> Spatial<S> {
        let (a, b) = (self.sides[0].at_lever(part, a), self.sides[1].at_lever(part, b));
        Spatial { linear: b.linear - a.linear, angular: b.angular - a.angular }
    }
}
