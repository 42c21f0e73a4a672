//! The start and the end of a step.

use sinew_core::lanes::{Part, Row, Simd, Wide};

use super::block::{Block, Drive};
use super::timing::Timing;
use crate::joint::Joints;
use crate::joint::layout::{Coordinate, MAX_ROWS};
use crate::lists::set_bits;
use crate::settings::{LEAST_LOOK_AHEAD, MOST_LOOK_AHEAD};
use crate::solver::SharedRows;
use crate::wide::{Fields, used_lanes};

/// Bounds that keep a motor's numbers finite when its bodies cannot move or its spring is nil.
const MOST_INERTIA: f32 = 1e18;
const LEAST_DAMPING: f32 = 1e-24;
/// A motor that reaches less than this share of its speed has stalled, and its bodies may sleep.
const STALLED: f32 = 0.1;

/// The slots of the joints of which a step's end must take note.
#[derive(Default)]
pub(in crate::solver::joints) struct Outcome {
    pub(in crate::solver::joints) overloaded: Vec<u32>,
    /// Those whose motors run, however slowly.
    pub(in crate::solver::joints) running: Vec<u32>,
}

#[inline(always)]
pub(super) fn begin<S: Simd>(
    part: Part<S>,
    block: &mut Block,
    joints: &Joints,
    shared: &SharedRows<'_>,
    timing: &Timing,
) {
    let mut offset = block.read(part, 1, &shared.pose).front() - block.read(part, 0, &shared.pose).front();
    if shared.origins.is_some() || block.in_world != 0 {
        offset += block.origin_gaps(part, shared);
    }
    part.store_vec3(&mut block.start_offset, offset);

    let loads = block.joints.gather(part, &joints.loads).0;
    for (row, load) in block.rows[..block.layout.rows].iter_mut().zip(loads) {
        part.store(&mut row.impulse, load * timing.seconds);
        part.store(&mut row.total, Wide::zero(part.simd));
    }
    let reactions = block.joints.gather(part, &joints.reactions);
    part.store(&mut block.twist, reactions.fourth());
    part.store(&mut block.strain_seconds, reactions.eighth());
}

/// Turns each motor's spring and damper into a soft constraint on its speed.
#[inline(always)]
pub(super) fn tune_motors<S: Simd>(part: Part<S>, block: &mut Block, timing: &Timing) {
    let layout = block.layout;
    for row in layout.locked..layout.rows {
        if !layout.is_driven(row) && !layout.is_springy(row) {
            continue;
        }
        let inverse_inertia = block.coupling(part, row, row);
        // A rod's levers turn with its bodies. A stiffness that changed with them would pump energy in.
        let mobility = match layout.coordinates[row] {
            Coordinate::Length => block.sides[0].mobility(part) + block.sides[1].mobility(part),
            _ => Wide::zero(part.simd),
        };
        let inertia = mobility.gt(0.0).select(mobility, inverse_inertia).recip().min(MOST_INERTIA);
        if layout.is_driven(row) {
            tune(part, &mut block.drives[row], [inertia, inverse_inertia], timing);
        }
        if layout.is_springy(row) {
            tune(part, &mut block.limit_springs[row], [inertia, inverse_inertia], timing);
        }
    }
}

#[inline(always)]
fn tune<S: Simd>(part: Part<S>, drive: &mut Drive, [inertia, inverse_inertia]: [Wide<S>; 2], timing: &Timing) {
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
    let strain = part.load(&block.strain_seconds);
    store(part, block, Fields(loads), &mut joints.loads);
    store(part, block, Fields::new(reaction.linear, twist, reaction.angular, strain), &mut joints.reactions);

    let slots =
        |lanes: u32| set_bits(lanes & used_lanes(part, block.count)).map(|lane| block.joints.at(part, lane) as u32);
    outcome.overloaded.extend(slots(block.broken >> part.first()));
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

/// Writes a row for each joint. Clusters leave spare lanes behind, so they must not be stored.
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
