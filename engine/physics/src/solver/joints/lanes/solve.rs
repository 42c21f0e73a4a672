//! The passes that change velocities.

use sinew_core::lanes::{Part, Simd, Wide};

use super::block::{Block, PerRow, Spatial};
use super::bodies::lanes;
use super::timing::{CORRECTION, Pass, Timing, correction_limit};
use crate::joint::layout::{Coordinate, Layout, MAX_ROWS};
use crate::solver::SharedRows;

#[inline(always)]
pub(super) fn warm_start<S: Simd>(part: Part<S>, block: &Block, layout: &Layout, shared: &SharedRows<'_>) {
    let bodies = block.read_velocities(part, shared);
    block.write_velocities(part, shared, struck(part, block, layout, bodies, &block.impulses(part, layout)));
}

#[inline(always)]
pub(super) fn solve<S: Simd>(
    part: Part<S>,
    block: &mut Block,
    layout: &Layout,
    shared: &SharedRows<'_>,
    timing: &Timing,
    pass: Pass,
) {
    let mut bodies = block.read_velocities(part, shared);
    if pass.follows_replay && pass.round == 0 {
        correct_replay(part, block, layout, &mut bodies);
    }
    let (relative, zeros) = (block.relative(part, bodies), [Wide::zero(part.simd); MAX_ROWS]);
    let mut rows = Rows { speeds: zeros, impulses: block.impulses(part, layout), changes: zeros };
    for row in 0..layout.rows {
        rows.speeds[row] = block.project(part, layout, row, relative);
    }

    for row in 0..layout.locked {
        rows.hold(part, block, layout, row, timing, pass);
    }
    for row in layout.locked..layout.rows {
        rows.drive_and_limit(part, block, layout, row, timing, pass);
        if layout.coordinates[row] == Coordinate::TurnZ {
            rows.cap_torque(part, block, layout, row - 2);
        }
    }
    // The locked rows hold against what the rows after them did.
    for row in (0..layout.locked).rev() {
        let pushed = sum_after(part, block, layout, row, &rows.changes);
        rows.changes[row] -= part.load(&block.rows[row].mass) * pushed;
        rows.impulses[row] += rows.changes[row];
    }

    if block.can_break || block.handed_over != 0 {
        rows.scale_to_strength(part, block, layout, timing, pass);
    }
    let is_last = timing.ends_sub_step(pass);
    for index in 0..layout.rows {
        let (row, impulse) = (&mut block.rows[index], rows.impulses[index]);
        part.store(&mut row.impulse, impulse);
        if is_last {
            let total = part.load(&row.total) + impulse;
            part.store(&mut row.total, total);
        }
    }
    block.write_velocities(part, shared, struck(part, block, layout, bodies, &rows.changes));
}

/// The bodies' velocities after these impulses along the rows.
#[inline(always)]
pub(super) fn struck<S: Simd>(
    part: Part<S>,
    block: &Block,
    layout: &Layout,
    [a, b]: [Spatial<S>; 2],
    impulses: &PerRow<S>,
) -> [Spatial<S>; 2] {
    let impulse = block.combine(part, layout, impulses);
    let (on_a, on_b) = (block.sides[0].respond(part, impulse), block.sides[1].respond(part, impulse));
    [
        Spatial { linear: a.linear - on_a.linear, angular: a.angular - on_a.angular },
        Spatial { linear: b.linear + on_b.linear, angular: b.angular + on_b.angular },
    ]
}

#[inline(always)]
fn correct_replay<S: Simd>(part: Part<S>, block: &Block, layout: &Layout, [a, b]: &mut [Spatial<S>; 2]) {
    let [side_a, side_b] = &block.sides;
    a.angular -= part.load_vec3(&side_a.replay_spin);
    b.angular += part.load_vec3(&side_b.replay_spin);
    if !layout.pattern.pinned {
        let impulse = part.load_vec3(&block.replay_impulse);
        a.linear -= part.load_vec3(&side_a.inverse_mass).scale(impulse);
        b.linear += part.load_vec3(&side_b.inverse_mass).scale(impulse);
    }
}

/// The speed along a row that impulses along the rows after it give.
#[inline(always)]
pub(super) fn sum_after<S: Simd>(
    part: Part<S>,
    block: &Block,
    layout: &Layout,
    row: usize,
    impulses: &PerRow<S>,
) -> Wide<S> {
    let mut sum = Wide::zero(part.simd);
    for later in row + 1..layout.rows {
        sum += block.coupling(part, row, later) * impulses[later];
    }
    sum
}

/// One pass over one joint, in terms of its rows.
struct Rows<S: Simd> {
    speeds: PerRow<S>,
    impulses: PerRow<S>,
    /// What this pass has added to the impulses.
    changes: PerRow<S>,
}

impl<S: Simd> Rows<S> {
    /// Stops a locked row.
    #[inline(always)]
    fn hold(&mut self, part: Part<S>, block: &Block, layout: &Layout, row: usize, timing: &Timing, pass: Pass) {
        let mass = part.load(&block.rows[row].mass);
        let change = if pass.biased {
            let mut error = part.load(&block.rows[row].position);
            if !layout.is_world_axis(row) {
                error -= part.load(&block.limits[row][0]);
            }
            let limit = correction_limit(layout.coordinates[row]);
            let correction = (error * CORRECTION).clamp(-limit, limit) * timing.rate;
            let rigid = -(mass * (self.speeds[row] + correction));
            // It gives way to the joint's whole load, so that rows which balance each other do not sag.
            let load = self.impulses[row] + rigid + mass * sum_after(part, block, layout, row, &self.impulses);
            rigid - load * timing.give()
        } else {
            -(mass * self.speeds[row])
        };
        self.changes[row] = change;
        for later in row + 1..layout.rows {
            self.speeds[later] += block.coupling(part, row, later) * change;
        }
    }

    /// Solves a row's friction, motor and limits as one, so that they never wind up against each other.
    #[inline(always)]
    fn drive_and_limit(
        &mut self,
        part: Part<S>,
        block: &mut Block,
        layout: &Layout,
        row: usize,
        timing: &Timing,
        pass: Pass,
    ) {
        let (coordinate, position) = (layout.coordinates[row], part.load(&block.rows[row].position));
        let (own, mass) = (block.coupling(part, row, row), part.load(&block.rows[row].mass));
        let mut speed = self.speeds[row] - own * self.impulses[row];
        let mut impulse = Wide::zero(part.simd);

        if layout.is_driven(row) && pass.biased {
            let drive = &mut block.drives[row];
            let goal = part.load(&drive.pull) * (part.load(&drive.target) - position) + part.load(&drive.drift);
            part.store(&mut drive.goal, goal);
        }
        if layout.is_springy(row) && pass.biased {
            let ([low, high], spring) = (&block.limits[row], &mut block.limit_springs[row]);
            let goal = part.load(&spring.pull) * (position.clamp(part.load(low), part.load(high)) - position);
            part.store(&mut spring.goal, goal);
        }
        if layout.has_friction(row) {
            // What it takes to stand still, against the bodies and against what else pushes then.
            let zero = Wide::zero(part.simd);
            let holding = -(mass * speed)
                - motor_impulse(part, block, layout, row, [zero; 2])
                - limit_spring_impulse(part, block, layout, row, [zero; 2]);
            let most = mass.gt(0.0).select(part.load(&block.friction) * timing.seconds, 0.0);
            impulse = holding.clamp(-most, most);
            speed += own * impulse;
        }
        if layout.is_springy(row) {
            // The spring's share comes first, as if the motor gave what it would at a standstill.
            let resting = motor_impulse(part, block, layout, row, [Wide::zero(part.simd); 2]);
            let pushed = limit_spring_impulse(part, block, layout, row, [speed + own * resting, own]);
            let driven = motor_impulse(part, block, layout, row, [speed + own * pushed, own]);
            let pushed = limit_spring_impulse(part, block, layout, row, [speed + own * driven, own]);
            return self.replace(part, block, layout, row, impulse + driven + pushed);
        }
        if layout.is_driven(row) {
            let driven = motor_impulse(part, block, layout, row, [speed, own]);
            impulse += driven;
            speed += own * driven;
        }
        if !coordinate.is_turn() {
            let [low, high] = &block.limits[row];
            let (below, above) = (position - part.load(low), part.load(high) - position);
            let mut lowest = -allowed_approach(below, coordinate, timing, pass);
            let mut highest = allowed_approach(above, coordinate, timing, pass);
            if pass.biased {
                // A limit that is passed gives way like a locked row, to the load that it would bear if it were rigid.
                let mut load = own * impulse + (speed.clamp(lowest, highest) - speed);
                for other in layout.locked..layout.rows {
                    if other != row {
                        load += block.coupling(part, row, other) * self.impulses[other];
                    }
                }
                lowest -= below.le(0.0).select(load * timing.give(), 0.0);
                highest -= above.le(0.0).select(load * timing.give(), 0.0);
            }
            impulse += mass * (speed.clamp(lowest, highest) - speed);
        }
        self.replace(part, block, layout, row, impulse);
    }

    /// Caps the length of a rotation motor's torque, whose three rows start at `first`.
    #[inline(always)]
    fn cap_torque(&mut self, part: Part<S>, block: &Block, layout: &Layout, first: usize) {
        let (x, y, z) = (self.impulses[first], self.impulses[first + 1], self.impulses[first + 2]);
        let (length, cap) = ((x * x + y * y + z * z).sqrt(), part.load(&block.drives[first].max_impulse));
        let scale = length.gt(cap).select(cap / length, 1.0);
        for row in first..first + 3 {
            self.replace(part, block, layout, row, self.impulses[row] * scale);
        }
    }

    /// Cuts the impulses to what is left of those that each joint can bear in a step. One that needed more breaks.
    #[inline(always)]
    fn scale_to_strength(&mut self, part: Part<S>, block: &mut Block, layout: &Layout, timing: &Timing, pass: Pass) {
        let (mut share, handed_over) = (Wide::splat(part.simd, 1.0), lanes(part, block.handed_over));
        if block.can_break {
            let mut totals = self.impulses;
            for row in 0..layout.rows {
                totals[row] = part.load(&block.rows[row].total);
            }
            let (borne, asked) = (block.combine(part, layout, &totals), block.combine(part, layout, &self.impulses));
            let loads = [(borne.linear, asked.linear), (borne.angular, asked.angular)];
            for ((borne, asked), strength) in loads.into_iter().zip([&block.break_force, &block.break_torque]) {
                let most = part.load(strength) * timing.step_rate.recip();
                let left = (most - borne.length()).max(0.0) / asked.length().max(f32::MIN_POSITIVE);
                share = share.min((borne + asked).length().gt(most).select(left, 1.0));
            }
            share = handed_over.select(1.0, share);
            block.broken |= if timing.ends_sub_step(pass) { share.lt(1.0).bits() << part.first() } else { 0 };
        }
        for row in 0..layout.rows {
            let cut = self.impulses[row] * share;
            self.changes[row] = handed_over
                .select(0.0, share.lt(1.0).select(self.changes[row] + (cut - self.impulses[row]), self.changes[row]));
            self.impulses[row] = handed_over.select(0.0, cut);
        }
    }

    /// Gives a row that is not locked a new impulse.
    #[inline(always)]
    fn replace(&mut self, part: Part<S>, block: &Block, layout: &Layout, row: usize, impulse: Wide<S>) {
        let change = impulse - std::mem::replace(&mut self.impulses[row], impulse);
        self.changes[row] += change;
        for other in layout.locked..layout.rows {
            self.speeds[other] += block.coupling(part, row, other) * change;
        }
    }
}

/// What a row's motor gives, if without it the row has `speed`, to which each unit of impulse adds `own`.
#[inline(always)]
fn motor_impulse<S: Simd>(
    part: Part<S>,
    block: &Block,
    layout: &Layout,
    row: usize,
    [speed, own]: [Wide<S>; 2],
) -> Wide<S> {
    if !layout.is_driven(row) {
        return Wide::zero(part.simd);
    }
    let drive = &block.drives[row];
    let (wanted, cap) =
        ((part.load(&drive.goal) - speed) / (own + part.load(&drive.softness)), part.load(&drive.max_impulse));
    let impulse = (part.load(&block.rows[row].mass).gt(0.0) & cap.gt(0.0)).select(wanted, 0.0);
    if layout.coordinates[row].is_turn() { impulse } else { impulse.clamp(-cap, cap) }
}

/// The same for the spring at a limit that it has passed, which never pulls.
#[inline(always)]
fn limit_spring_impulse<S: Simd>(
    part: Part<S>,
    block: &Block,
    layout: &Layout,
    row: usize,
    [speed, own]: [Wide<S>; 2],
) -> Wide<S> {
    if !layout.is_springy(row) {
        return Wide::zero(part.simd);
    }
    let (spring, goal) = (&block.limit_springs[row], part.load(&block.limit_springs[row].goal));
    let wanted = (goal - speed) / (own + part.load(&spring.softness));
    (part.load(&block.rows[row].mass).gt(0.0) & (wanted * goal).gt(0.0)).select(wanted, 0.0)
}

/// How fast a row may move towards a limit that is `room` away, or that it has passed if that is negative.
#[inline(always)]
fn allowed_approach<S: Simd>(room: Wide<S>, coordinate: Coordinate, timing: &Timing, pass: Pass) -> Wide<S> {
    if !pass.biased {
        return room.max(0.0) * timing.rate;
    }
    room.gt(0.0).select(room, (room * CORRECTION).max(-correction_limit(coordinate))) * timing.rate
}
