//! Stops the joints that a blow would open in a sub-step's move.
//!
//! The passes are springs that solve one joint at a time, so a blow takes them several sub-steps to pass along. Rounds
//! of this pass it along at once, rigidly, where a joint would open by more than is allowed. Its impulses are not
//! replayed: the springs take up whatever load lasts.

use sinew_core::lanes::{Mask, Part, Simd, Wide, WideQuat, WideVec3};

use super::block::{Block, PerRow, Spatial};
use super::bodies::{lanes, select};
use super::timing::Timing;
use super::{geometry, solve};
use crate::joint::layout::{Coordinate, Layout, MAX_ROWS};
use crate::solver::SharedRows;

/// A joint opens if the move would leave it further out than this, in metres and in radians.
const MOST_GAP: f32 = 0.004;
const MOST_EXCESS: f32 = 0.03;
/// And if that would grow by this share of it. A steady load is left to the springs.
const LEAST_GROWTH: f32 = 0.03;
/// The share of its gap that a joint closes while it is stopped, so that blows do not open it by degrees.
const CLOSING: f32 = 0.25;
/// A gap counts as no more than this many times what is allowed. The springs close a wide one, and more gently.
const CLOSED: f32 = 2.0;
/// Over a smaller turn in a sub-step, in radians, the rim of a cone is as good as straight.
const STRAIGHT_TURN: f32 = 0.02;
/// A turn is followed only this far, in radians: by a cone, and by the anchors, whose swerve would feed on the spin that
/// stopping it gives.
const LONGEST_TURN: f32 = 0.7;
const LONGEST_SWERVE: f32 = 0.35;

/// Gives the lanes whose joints open, as bits. With `acts` it stops those that catch up.
#[inline(always)]
pub(super) fn catch_up<S: Simd>(
    part: Part<S>,
    (block, layout): (&mut Block, &Layout),
    shared: &SharedRows<'_>,
    timing: &Timing,
    acts: bool,
) -> u32 {
    // A joint that can break must give way instead.
    let mut is_own = !lanes(part, block.left_out);
    if block.can_break {
        is_own = is_own & part.load(&block.break_force).min(part.load(&block.break_torque)).equals(f32::INFINITY);
    }
    let before = block.read_velocities(part, shared);
    let (mut bodies, mut leaves) = (before, lanes(part, 0));
    if layout.pattern.has(Coordinate::Cone) {
        leaves = hold_in_cones(part, (block, layout), shared, timing, is_own, &mut bodies);
    }
    let mut relative = block.relative(part, bodies);
    if layout.pattern.pinned {
        let swerve = swerve(part, block, timing, &bodies);
        relative = Spatial { linear: relative.linear + swerve.linear, angular: relative.angular + swerve.angular };
    }
    let mut speeds = [Wide::zero(part.simd); MAX_ROWS];
    for row in 0..layout.rows {
        speeds[row] = block.project(part, layout, row, relative);
    }
    let opens = leaves | is_own & opens(part, block, layout, timing, &speeds);
    let stops = opens & lanes(part, if acts { block.catching_up } else { 0 });
    if stops.any() {
        // The other lanes keep their very bits, since even the sign of a zero must not depend on their neighbours.
        let impulses = stopping(part, block, layout, timing, speeds);
        for (row, impulse) in block.rows[..layout.rows].iter_mut().zip(impulses) {
            let total = part.load(&row.total);
            part.store(&mut row.total, stops.select(total + impulse, total));
        }
        let [a, b] = solve::struck(part, block, layout, bodies, &impulses);
        block.write_velocities(part, shared, [select(stops, a, before[0]), select(stops, b, before[1])]);
    }
    opens.bits() << part.first()
}

#[inline(always)]
fn allowed(coordinate: Coordinate) -> f32 {
    if coordinate.is_linear() { MOST_GAP } else { MOST_EXCESS }
}

/// Between the anchors, if they are pinned.
#[inline(always)]
fn gap<S: Simd>(part: Part<S>, block: &Block) -> WideVec3<S> {
    let [x, y, z, ..] = &block.rows;
    WideVec3::new(part.load(&x.position), part.load(&y.position), part.load(&z.position))
}

#[inline(always)]
fn grows<S: Simd>(now: Wide<S>, next: Wide<S>, most: f32) -> Mask<S> {
    next.gt((now + most * LEAST_GROWTH).max(most))
}

#[inline(always)]
fn opens<S: Simd>(part: Part<S>, block: &Block, layout: &Layout, timing: &Timing, speeds: &PerRow<S>) -> Mask<S> {
    let mut opens = lanes(part, 0);
    if layout.pattern.pinned {
        let gap = gap(part, block);
        let next = gap + WideVec3::new(speeds[0], speeds[1], speeds[2]) * timing.seconds;
        opens = grows(gap.length(), next.length(), MOST_GAP);
    }
    for row in 0..layout.rows {
        let coordinate = layout.coordinates[row];
        if !layout.is_world_axis(row) && !coordinate.is_turn() && !layout.is_springy(row) {
            let [low, high] = [part.load(&block.limits[row][0]), part.load(&block.limits[row][1])];
            let (now, most) = (part.load(&block.rows[row].position), allowed(coordinate));
            let next = now + speeds[row] * timing.seconds;
            opens = opens | grows((low - now).max(now - high), (low - next).max(next - high), most);
        }
    }
    opens
}

/// The impulses that stop the locked rows, and the others at their limits.
#[inline(always)]
fn stopping<S: Simd>(
    part: Part<S>,
    block: &Block,
    layout: &Layout,
    timing: &Timing,
    mut speeds: PerRow<S>,
) -> PerRow<S> {
    let (mut impulses, gap) = ([Wide::zero(part.simd); MAX_ROWS], gap(part, block).length());
    for row in 0..layout.rows {
        if layout.coordinates[row].is_turn() || layout.is_springy(row) {
            continue;
        }
        let (position, [low, high]) = (part.load(&block.rows[row].position), &block.limits[row]);
        let (below, above) = (position - part.load(low), part.load(high) - position);
        let most = CLOSED * allowed(layout.coordinates[row]);
        let excess = if layout.is_world_axis(row) {
            speeds[row] + position * (most / gap.max(most)) * (CLOSING * timing.rate)
        } else if row < layout.locked {
            speeds[row] + below.clamp(-most, most) * (CLOSING * timing.rate)
        } else {
            let [back, on] = [below.max(below.max(-most) * CLOSING), above.max(above.max(-most) * CLOSING)];
            speeds[row] - speeds[row].clamp(-back * timing.rate, on * timing.rate)
        };
        impulses[row] = -(part.load(&block.rows[row].mass) * excess);
        for later in row + 1..layout.rows {
            speeds[later] += block.coupling(part, row, later) * impulses[row];
        }
    }
    // The locked rows hold against what the rows after them did.
    for row in (0..layout.locked).rev() {
        let pushed = solve::sum_after(part, block, layout, row, &impulses);
        impulses[row] -= part.load(&block.rows[row].mass) * pushed;
    }
    impulses
}

/// What the square of the turns adds to the speed of one anchor against the other, as a mean over the move.
#[inline(always)]
fn swerve<S: Simd>(part: Part<S>, block: &Block, timing: &Timing, bodies: &[Spatial<S>; 2]) -> Spatial<S> {
    let [a, b] = turns(bodies, timing, LONGEST_SWERVE);
    let (lever_a, lever_b) = (part.load_vec3(&block.sides[0].lever), part.load_vec3(&block.sides[1].lever));
    let inwards = b.cross(b.cross(lever_b)) - a.cross(a.cross(lever_a));
    Spatial { linear: inwards * (0.5 * timing.rate), angular: b.cross(a) * (0.5 * timing.rate) }
}

/// Keeps a fast swing within its cone, and gives the lanes in which it would leave.
///
/// A cone's row faces the rim where the axis is now, so it lets a swing run out where the rim bends. This impulse faces
/// the rim where the move would end.
#[inline(always)]
fn hold_in_cones<S: Simd>(
    part: Part<S>,
    (block, layout): (&Block, &Layout),
    shared: &SharedRows<'_>,
    timing: &Timing,
    is_own: Mask<S>,
    bodies: &mut [Spatial<S>; 2],
) -> Mask<S> {
    let [turn_a, turn_b] = turns(bodies, timing, LONGEST_TURN);
    let curves = is_own & (turn_b - turn_a).length_squared().gt(STRAIGHT_TURN * STRAIGHT_TURN);
    if !curves.any() {
        return curves;
    }
    let [rotation_a, rotation_b] = block.read_rotations(part, shared);
    let frame = (turned(rotation_a, turn_a) * part.load_quat(&block.frames[0])).to_matrix();
    let axis = (turned(rotation_b, turn_b) * part.load_quat(&block.frames[1])).to_matrix().x_axis;
    let (end, outwards) = geometry::cone(part, block, frame, axis);
    let now = part.load(&block.rows[layout.row_of(Coordinate::Cone)].position);
    let speed = (bodies[1].angular - bodies[0].angular).dot(outwards);
    let leaves = curves & grows(now, end, MOST_EXCESS) & speed.gt(0.0);

    let [spin_a, spin_b] = [block.sides[0].spin_from(part, outwards), block.sides[1].spin_from(part, outwards)];
    let excess = ((end - now.max(0.0)) * timing.rate).min(speed);
    let impulse = excess * (spin_a + spin_b).dot(outwards).recip_above(f32::MIN_POSITIVE);
    bodies[0].angular = WideVec3::select(leaves, bodies[0].angular + spin_a * impulse, bodies[0].angular);
    bodies[1].angular = WideVec3::select(leaves, bodies[1].angular - spin_b * impulse, bodies[1].angular);
    leaves
}

/// The bodies' turns in the move, up to `most` radians.
#[inline(always)]
fn turns<S: Simd>([a, b]: &[Spatial<S>; 2], timing: &Timing, most: f32) -> [WideVec3<S>; 2] {
    let (first, second) = (a.angular.length().max(f32::MIN_POSITIVE), b.angular.length().max(f32::MIN_POSITIVE));
    [a.angular * (most / first).min(timing.seconds), b.angular * (most / second).min(timing.seconds)]
}

/// Right to the third order in the turn.
#[inline(always)]
fn turned<S: Simd>(rotation: WideQuat<S>, turn: WideVec3<S>) -> WideQuat<S> {
    let cotangent = 1.0 - turn.length_squared() * (1.0 / 12.0);
    WideQuat { v: turn * 0.5, w: cotangent }.normalize() * rotation
}
