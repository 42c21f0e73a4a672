//! The start and the end of a step.

use sinew_core::lanes::{Part, Row, Simd, Wide};

use super::block::{Block, PerRow};
use super::bodies::lanes;
use super::timing::Timing;
use crate::joint::Joints;
use crate::joint::layout::MAX_ROWS;
use crate::solver::{SharedRows, Symmetric};
use crate::store::set_bits;
use crate::wide::{Fields, used_lanes};

/// How far ahead a spring looks, in sub-steps. Looking ahead damps it, so a slow spring hardly does; one that is too
/// stiff for the sub-step looks far enough to stay stable.
const LEAST_LOOK_AHEAD: f32 = 1e-3;
const MOST_LOOK_AHEAD: f32 = 4.0;
/// Bounds that keep a motor's numbers finite when its bodies cannot move or its spring is nil.
const MOST_INERTIA: f32 = 1e18;
const LEAST_DAMPING: f32 = 1e-24;
/// A joint is strained by a load under which single passes would let it sag or bend further, in metres and radians.
const MOST_SAG: f32 = 0.001;
const MOST_BEND: f32 = 0.003;
/// How long it counts as strained after that.
const STRAIN_SECONDS: f32 = 2.0;
/// A motor that reaches less than this share of its speed has stalled, and its bodies may sleep.
const STALLED: f32 = 0.1;

/// The slots of the joints of which a step's end must take note.
#[derive(Default)]
pub(in crate::joint) struct Outcome {
    pub(in crate::joint) overloaded: Vec<u32>,
    /// Those whose motors run, however slowly.
    pub(in crate::joint) running: Vec<u32>,
}

#[inline(always)]
pub(super) fn begin<S: Simd>(
    part: Part<S>,
    block: &mut Block,
    joints: &Joints,
    shared: &SharedRows<'_>,
    timing: &Timing,
) {
    for side in 0..2 {
        let (inverse_inertia, inverse_mass) = Symmetric::from_response(block.read(part, side, &shared.response));
        inverse_inertia.store(part, &mut block.sides[side].inverse_inertia);
        part.store_vec3(&mut block.sides[side].inverse_mass, inverse_mass);
    }
    let offset = block.read(part, 1, &shared.pose).front() - block.read(part, 0, &shared.pose).front();
    part.store_vec3(&mut block.start_offset, offset);

    let loads = block.joints.gather(part, &joints.loads).0;
    for (row, load) in block.rows[..block.layout.rows].iter_mut().zip(loads) {
        part.store(&mut row.impulse, load * timing.seconds);
        part.store(&mut row.total, Wide::zero(part.simd));
    }
    if block.layout.pattern.needs_frames() {
        let twist = block.joints.gather(part, &joints.reactions).fourth();
        part.store(&mut block.twist, twist);
    }
}

/// Turns each motor's spring and damper into a soft constraint on its speed.
#[inline(always)]
pub(super) fn tune_motors<S: Simd>(part: Part<S>, block: &mut Block, timing: &Timing) {
    let layout = block.layout;
    for row in layout.locked..layout.rows {
        if !layout.is_driven(row) {
            continue;
        }
        let inverse_inertia = block.coupling(part, row, row);
        let drive = &mut block.drives[row];
        let inertia = inverse_inertia.recip().min(MOST_INERTIA);
        let scale = part.load(&drive.per_inertia).gt(0.0).select(inertia, 1.0);
        let (stiffness, damping) = (part.load(&drive.stiffness) * scale, part.load(&drive.damping) * scale);

        let phase_squared = stiffness * inverse_inertia * (timing.seconds * timing.seconds);
        let look_ahead = phase_squared.clamp(LEAST_LOOK_AHEAD, MOST_LOOK_AHEAD) * timing.seconds;
        let compliance = (damping + stiffness * look_ahead).recip_above(LEAST_DAMPING);
        let drift = part.load(&drive.speed) * (damping * compliance);
        let max_impulse = compliance.gt(0.0).select(part.load(&drive.max_force) * timing.seconds, 0.0);
        part.store(&mut drive.pull, stiffness * compliance);
        part.store(&mut drive.drift, drift);
        part.store(&mut drive.softness, compliance * timing.rate);
        part.store(&mut drive.max_impulse, max_impulse);
    }
}

#[inline(always)]
pub(super) fn finish<S: Simd>(
    part: Part<S>,
    block: &Block,
    joints: &mut Joints,
    shared: &SharedRows<'_>,
    timing: &Timing,
    outcome: &mut Outcome,
) {
    let (layout, zero) = (&block.layout, Wide::zero(part.simd));
    let (mut loads, mut means) = ([zero; MAX_ROWS], [zero; MAX_ROWS]);
    for (index, row) in block.rows[..layout.rows].iter().enumerate() {
        loads[index] = part.load(&row.impulse) * timing.rate;
        means[index] = part.load(&row.total) * timing.step_rate;
    }
    let reaction = block.combine(part, layout, &means);
    let twist = if layout.pattern.counts_turns { part.load(&block.twist) } else { zero };
    let strain = if block.watched == 0 { zero } else { watch_strain(part, block, &loads, joints, timing) };
    store(part, block, Fields(loads), &mut joints.loads);
    store(part, block, Fields::new(reaction.linear, twist, reaction.angular, strain), &mut joints.reactions);

    let slots =
        |lanes: u32| set_bits(lanes & used_lanes(part, block.count)).map(|lane| block.joints.at(part, lane) as u32);
    if block.can_break {
        let pulled = reaction.linear.length().gt(part.load(&block.break_force));
        let twisted = reaction.angular.length().gt(part.load(&block.break_torque));
        outcome.overloaded.extend(slots((pulled | twisted).bits()));
    }
    if layout.pattern.has_motor() {
        let relative = block.relative(part, block.read_velocities(part, shared));
        let mut running = 0;
        for row in layout.locked..layout.rows {
            if layout.is_driven(row) {
                let drive = &block.drives[row];
                let (speed, wanted) = (block.project(part, layout, row, relative), part.load(&drive.speed));
                running |=
                    ((speed * wanted).gt(wanted * wanted * STALLED) & part.load(&drive.max_impulse).gt(0.0)).bits();
            }
        }
        outcome.running.extend(slots(running));
    }
}

/// How many more seconds each joint counts as strained. The plan lapses when that begins or ends.
///
/// The plan weighs what hangs from a joint, but cannot foresee what will rest on it or strike it.
#[inline(always)]
fn watch_strain<S: Simd>(
    part: Part<S>,
    block: &Block,
    loads: &PerRow<S>,
    joints: &mut Joints,
    timing: &Timing,
) -> Wide<S> {
    let (parting, scale) =
        (block.parting(part, block.combine(part, &block.layout, loads)), timing.seconds * timing.sag_seconds());
    let sags = (parting.linear.length() * scale).gt(MOST_SAG) | (parting.angular.length() * scale).gt(MOST_BEND);
    let before = block.joints.gather(part, &joints.reactions).eighth();
    let after = sags.select(STRAIN_SECONDS, (before - timing.step_rate.recip()).max(0.0));
    let after = lanes(part, block.watched).select(after, 0.0);
    joints.plan.0 &= (before.gt(0.0).bits() ^ after.gt(0.0).bits()) & used_lanes(part, block.count) == 0;
    after
}

/// Writes a row for each joint. The direct solver leaves spare lanes behind, so they must not be stored.
#[inline(always)]
fn store<S: Simd>(part: Part<S>, block: &Block, fields: Fields<S>, column: &mut [Row]) {
    let used = block.count - part.first();
    fields.store(
        #[inline(always)]
        |lane, row| {
            if lane < used {
                column[block.joints.at(part, lane)] = row;
            }
        },
    );
}
