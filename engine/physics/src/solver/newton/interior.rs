//! Steps that keep every impulse within its bounds, and let it near them only by degrees. They need no guess, and
//! rows that all change at once cannot lead them round in circles.
//!
//! Plain bounds follow a primal-dual interior-point method. Round ones, as friction has, are smoothed as by Chan,
//! Golub and Mulet (1999).

use super::System;
use super::row::{BOUND_TOLERANCE, Mode, Row, TINY, for_each_group, length, sum};
use super::spatial::dot;

const MOST_STEPS: usize = 40;
/// After this many steps friction's bounds stay as they are. A wedge could otherwise tighten without end.
const STEPS_THAT_MOVE_BOUNDS: usize = 14;
/// The solve ends when no row is further from its law, in m/s or rad/s.
const TOLERANCE: f64 = 2e-4;
/// One that ends further than this from it has failed.
const FAILURE: f64 = 0.1;
/// The barrier's speed starts at this at least, in m/s. It falls to this share in each step, but not below the third
/// number's share of the error.
const FIRST_SPEED: f64 = 0.02;
const SPEED_KEPT: f64 = 0.25;
const SPEED_PER_ERROR: f64 = 0.01;
/// A step leaves each row at least this share of its room and of its parting speed.
const ROOM_KEPT: f64 = 0.05;
/// Keeps a round bound from being taken as perfectly flat along its radius.
const MOST_ALIGNMENT: f64 = 1.0 - 1e-9;

/// A row's place within its bounds.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Inner {
    /// The impulse, or for a round bound its share of that bound.
    value: f64,
    /// The speeds at which it parts from its low and its high bound. For a round bound, the first is its slip.
    speeds: [f64; 2],
}

/// How near the bounds a step aims: a row with this mass is held off them by this speed.
#[derive(Debug, Clone, Copy)]
struct Barrier {
    speed: f64,
    mass: f64,
}

impl Barrier {
    /// The product of room and parting speed that a row aims for.
    #[inline(always)]
    fn product(self, row: &Row) -> f64 {
        self.speed * (self.mass * self.speed).min(0.5 * (row.high - row.low))
    }
}

#[inline(always)]
fn is_round(group: &[Row]) -> bool {
    group.len() > 1 || group[0].friction > 0.0
}

/// How far an impulse is from the low and the high bound.
#[inline(always)]
fn rooms(row: &Row, value: f64) -> [f64; 2] {
    [(value - row.low).max(TINY), (row.high - value).max(TINY)]
}

/// How much faster a row moves than its present impulse calls for.
#[inline(always)]
fn slip(row: &Row) -> f64 {
    (row.impulse - row.trial) / row.stiffness.max(TINY)
}

/// Moves the impulse of an earlier solve off its bounds.
#[inline(always)]
fn begin_plain(row: &Row, barrier: Barrier) -> Inner {
    let (product, slip) = (barrier.product(row), slip(row));
    let margin = |speed: f64| product / speed.max(barrier.speed);
    let value = row.impulse.max(row.low + margin(slip)).min(row.high - margin(-slip));
    let speed = |room: f64, slip: f64| (product / room).max(slip * (barrier.mass * barrier.speed / room).min(1.0));
    let [below, above] = rooms(row, value);
    Inner { value, speeds: [speed(below, slip), speed(above, -slip)] }
}

#[inline(always)]
fn linearise_plain(row: &mut Row, Inner { value, speeds }: Inner, barrier: Barrier) {
    let ([below, above], product) = (rooms(row, value), barrier.product(row));
    row.share = (1.0 + row.stiffness * (speeds[0] / below + speeds[1] / above)).recip();
    row.assumed = value + row.share * (row.trial - value + row.stiffness * (product / below - product / above));
}

/// Follows a step as far as it stays inside, notes the mode that it suggests, and gives the error as a speed.
#[inline(always)]
fn advance_plain(row: &mut Row, inner: &mut Inner, barrier: Barrier) -> f64 {
    let ([below, above], product, change) = (rooms(row, inner.value), barrier.product(row), row.impulse - inner.value);
    let next = |speed: f64, room: f64, gain: f64| ((product - speed * gain) / room).max(speed * ROOM_KEPT);
    inner.speeds = [next(inner.speeds[0], below, change), next(inner.speeds[1], above, -change)];
    inner.value += change.max(-below * (1.0 - ROOM_KEPT)).min(above * (1.0 - ROOM_KEPT));

    let (slip, below, above) =
        (slip(row), (row.impulse - row.low) / barrier.mass, (row.high - row.impulse) / barrier.mass);
    row.mode = match slip {
        _ if slip > below.max(0.0) => Mode::Low,
        _ if -slip > above.max(0.0) => Mode::High,
        _ => Mode::Holding,
    };
    slip.min(below).max(-above).abs()
}

/// Notes the impulses as shares of their bound, and the slips.
#[inline(always)]
fn note_round(group: &[Row], inner: &mut [Inner]) {
    let bound = length(group, |row| row.impulse).max(group[0].high).max(TINY);
    for (row, inner) in group.iter().zip(inner) {
        *inner = Inner { value: row.impulse / bound, speeds: [slip(row), 0.0] };
    }
}

/// The impulse is the bound times the slip over its smoothed length. It grows less along the slip as it nears the bound.
#[inline(always)]
fn linearise_round(group: &mut [Row], inner: &[Inner], barrier: Barrier) {
    let slip_squared = inner.iter().map(|it| it.speeds[0] * it.speeds[0]).sum::<f64>();
    let speed = (slip_squared + barrier.speed * barrier.speed).sqrt();
    let alignment = (-inner.iter().map(|it| it.value * it.speeds[0]).sum::<f64>() / speed).clamp(0.0, MOST_ALIGNMENT);
    let (softness, mut outwards) = (speed / group[0].high, 0.0);
    for (row, inner) in group.iter_mut().zip(inner) {
        let (slip, start) = (inner.speeds[0], -inner.speeds[0] / softness);
        (row.share, row.direction) = ((1.0 + row.stiffness * softness).recip(), slip / speed);
        let change = row.share * (row.trial - start + row.stiffness * slip);
        row.assumed = start + change;
        outwards += change * row.direction;
    }
    let weight = softness * alignment / (1.0 - alignment) * (speed * speed) / slip_squared.max(TINY);
    let rim = weight / (1.0 + weight * sum(group, |row| row.stiffness * row.share * row.direction * row.direction));
    group[0].rim = rim;
    group.iter_mut().for_each(|row| row.assumed -= row.stiffness * row.share * row.direction * outwards * rim);
}

/// Notes the mode that the impulses suggest, and gives the error as a speed.
#[inline(always)]
fn check_round(group: &mut [Row], mass: f64) -> f64 {
    let wanted = |row: &Row| row.impulse - slip(row) * mass.min(row.stiffness);
    let (size, bound) = (length(group, wanted), group[0].high);
    let share = (bound / size.max(TINY)).min(1.0);
    group[0].mode = match &*group {
        _ if share == 1.0 => Mode::Holding,
        [row] if wanted(row) < 0.0 => Mode::Low,
        _ => Mode::High,
    };
    (length(group, |row| wanted(row) * share - row.impulse) - BOUND_TOLERANCE * bound) / mass
}

impl System {
    #[inline(always)]
    pub(super) fn solve_from_within<const MAPPED: bool>(&mut self) {
        self.begin::<MAPPED>();
        self.is_factored = false;
        self.inner.resize(self.rows.len(), Inner::default());
        // Half the speed at which the fastest point or limit closes.
        let one_sided = self.rows.iter().filter(|row| row.friction == 0.0 && (row.low == 0.0) != (row.high == 0.0));
        let closing = one_sided.map(|row| if row.low == 0.0 { -slip(row) } else { slip(row) });
        let (mut speed, mut error) = (closing.fold(FIRST_SPEED, |most, it| most.max(0.5 * it)), f64::INFINITY);
        for step in 0..MOST_STEPS {
            self.linearise_within(speed, step);
            self.factor::<MAPPED>();
            self.take_step::<MAPPED>();
            error = self.advance_within(speed, step);
            if error < TOLERANCE {
                return;
            }
            speed = (speed * SPEED_KEPT).max((error * SPEED_PER_ERROR).min(speed)).max(TOLERANCE * SPEED_KEPT);
        }
        if error > FAILURE {
            self.keep_what_slows();
        }
    }

    #[inline(always)]
    fn linearise_within(&mut self, speed: f64, step: usize) {
        for edge in &self.edges {
            let (rows, inner) = (&mut self.rows[edge.rows.clone()], &mut self.inner[edge.rows.clone()]);
            for_each_group!(rows, |group, first| {
                let (barrier, own) = (Barrier { speed, mass: edge.mass(&group[0]) }, first..first + group.len());
                match step {
                    0 if is_round(group) => note_round(group, &mut inner[own.clone()]),
                    0 => inner[first] = begin_plain(&group[0], barrier),
                    _ => {}
                }
                if group[0].friction > 0.0 && step < STEPS_THAT_MOVE_BOUNDS {
                    group[0].bound_by(inner[..edge.normals].iter().map(|it| it.value).sum());
                }
                let Row { low, high, .. } = group[0];
                group[0].rim = 0.0;
                if low == high {
                    group.iter_mut().for_each(|row| (row.share, row.assumed) = (0.0, high));
                } else if is_round(group) {
                    linearise_round(group, &inner[own], barrier);
                } else {
                    linearise_plain(&mut group[0], inner[first], barrier);
                }
            });
        }
    }

    /// Gives the greatest error.
    #[inline(always)]
    fn advance_within(&mut self, speed: f64, step: usize) -> f64 {
        let mut worst = 0f64;
        for edge in &self.edges {
            let (rows, inner) = (&mut self.rows[edge.rows.clone()], &mut self.inner[edge.rows.clone()]);
            let load = edge.load(rows);
            for_each_group!(rows, |group, first| {
                let barrier = Barrier { speed, mass: edge.mass(&group[0]) };
                let error = if is_round(group) {
                    note_round(group, &mut inner[first..first + group.len()]);
                    if step + 1 < STEPS_THAT_MOVE_BOUNDS {
                        group[0].bound_by(load);
                    }
                    check_round(group, barrier.mass)
                } else if group[0].low == group[0].high {
                    group[0].mode = Mode::Low;
                    0.0
                } else {
                    advance_plain(&mut group[0], &mut inner[first], barrier)
                };
                worst = if error.is_nan() { f64::INFINITY } else { worst.max(error) };
            });
        }
        worst
    }

    /// Keeps only the share of a failed solve's impulses that leaves the bodies slowest, so it adds no energy.
    #[cold]
    fn keep_what_slows(&mut self) {
        let (mut along, mut squared) = (0.0, 0.0);
        for node in &self.nodes {
            let (impulse, free) = (node.needed(), dot(&node.needed(), &node.free()));
            (along, squared) = (along + free, squared + dot(&impulse, &node.velocity) - free);
        }
        let share = if -along / squared > 0.0 { (-along / squared).min(1.0) } else { 0.0 };
        let scaled = |value: f64| if share > 0.0 { value * share } else { 0.0 };
        for node in &mut self.nodes {
            let free = node.free();
            node.velocity = std::array::from_fn(|axis| free[axis] + scaled(node.velocity[axis] - free[axis]));
        }
        self.rows.iter_mut().for_each(|row| row.impulse = scaled(row.impulse));
        self.guess_modes();
    }
}
