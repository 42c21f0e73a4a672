//! A joint as rows of a Newton solve, read from the lane in which it is measured.

use glam::DVec3;
use sinew_core::lanes::Column;

use super::lanes::{Block, CORRECTION, UNLIMITED, correction_limit};
use crate::joint::layout::Coordinate;
use crate::solver::newton::spatial::{Vector, ZERO, add_scaled, join};
use crate::solver::newton::{Row, Stiffness};
use crate::solver::{GENTLE_SPEED, Phase, StepContext};

/// The most impulse that a joint and a motor give in a sub-step, as the speed in m/s at which the stiffness asks for
/// it. Contacts have no bound. So where they conflict, motors give way to joints, and joints to contacts.
pub(crate) const JOINT_YIELD: f64 = 0.1;
pub(crate) const MOTOR_YIELD: f64 = 0.003;
/// The share of its last impulse that a row starts from. With more, rounding would build up forces between joints
/// that hold the same thing.
const PRELOAD_KEPT: f64 = 0.9;
/// A limit with more room than this, in metres or radians, cannot have borne the last step's load.
const NEAR_LIMIT: f64 = 1e-3;
/// Links that lean on the rims of their cones rock one another, and need many times the rim's own stiffness.
const CONE_STEADYING: f64 = 16.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Lock,
    Motor,
    Friction,
    LowLimit,
    HighLimit,
}

/// One joint in its block.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(super) block: &'a Block,
    pub(super) lane: usize,
}

/// Calls `$body` for each of the joint's rows in a Newton solve, with the lane's row that it belongs to.
macro_rules! for_each_term {
    ($terms:expr, |$row:ident, $role:ident| $body:expr) => {{
        let (terms, layout) = ($terms, &$terms.block.layout);
        let mut visit = |$row: usize, $role: Role| $body;
        for row in 0..layout.rows {
            if row < layout.locked {
                visit(row, Role::Lock);
                continue;
            }
            if layout.is_driven(row) {
                visit(row, Role::Motor);
            }
            if layout.has_friction(row) {
                visit(row, Role::Friction);
            }
            for (limit, role) in terms.block.limits[row].iter().zip([Role::LowLimit, Role::HighLimit]) {
                if limit.0[terms.lane].abs() < UNLIMITED {
                    visit(row, role);
                }
            }
        }
    }};
}

impl Terms<'_> {
    #[inline(always)]
    fn number(&self, column: &Column) -> f64 {
        column.0[self.lane].into()
    }

    #[inline(always)]
    fn vector(&self, [x, y, z]: &[Column; 3]) -> DVec3 {
        DVec3::new(self.number(x), self.number(y), self.number(z))
    }

    #[inline(always)]
    fn direction(&self, row: usize) -> DVec3 {
        if self.block.layout.is_world_axis(row) { DVec3::AXES[row] } else { self.vector(&self.block.directions[row]) }
    }

    #[inline(always)]
    fn axis(&self, row: usize) -> Vector {
        if self.block.layout.coordinates[row].is_linear() {
            join(self.direction(row), DVec3::ZERO)
        } else {
            join(DVec3::ZERO, self.direction(row))
        }
    }

    /// The impulse that it gave in the step's earlier slices.
    pub(crate) fn borne(&self) -> Vector {
        let mut sum = ZERO;
        for row in 0..self.block.layout.rows {
            add_scaled(&mut sum, &self.axis(row), self.number(&self.block.rows[row].total));
        }
        sum
    }

    /// How far a row is from its low and from its high limit.
    #[inline(always)]
    fn room(&self, row: usize) -> [f64; 2] {
        let (position, [low, high]) = (self.number(&self.block.rows[row].position), &self.block.limits[row]);
        [position - self.number(low), self.number(high) - position]
    }

    /// Whether either body has a locked axis. A row that the locks hold already must bear nothing.
    fn has_locks(&self) -> bool {
        self.block.sides.iter().any(|side| {
            let free = side.inverse_mass.iter().chain(&side.inverse_inertia[..3]).filter(|it| it.0[self.lane] > 0.0);
            (1..6).contains(&free.count())
        })
    }

    pub(crate) fn levers(&self) -> [DVec3; 2] {
        [self.vector(&self.block.sides[0].lever), self.vector(&self.block.sides[1].lever)]
    }

    /// For a rod or a rope, the vector from its first end to its second.
    pub(crate) fn span(&self) -> Option<DVec3> {
        let is_rod = self.block.layout.pattern.has(Coordinate::Length);
        is_rod.then(|| self.direction(0) * self.number(&self.block.rows[0].position))
    }

    /// The force and the torque at which it breaks, if it can.
    pub(crate) fn strength(&self) -> Option<[f64; 2]> {
        let strength = [self.number(&self.block.break_force), self.number(&self.block.break_torque)];
        strength.iter().any(|value| value.is_finite()).then_some(strength)
    }

    /// The most impulse and angular impulse that a motor of limited force may give in a sub-step.
    pub(crate) fn motor_impulses(&self) -> [f64; 2] {
        let (mut most, layout) = ([0f64; 2], &self.block.layout);
        for row in (layout.locked..layout.rows).filter(|&row| layout.is_driven(row)) {
            let drive = &self.block.drives[row];
            if drive.max_force.0[self.lane] < UNLIMITED {
                let most = &mut most[usize::from(!layout.coordinates[row].is_linear())];
                *most = most.max(self.number(&drive.max_impulse));
            }
        }
        most
    }

    /// Appends its rows, with the last step's impulses.
    pub(crate) fn add_rows(&self, rows: &mut Vec<Row>) {
        for_each_term!(self, |row, role| {
            let load = self.number(&self.block.rows[row].impulse);
            let [below, above] = self.room(row).map(|room| room < NEAR_LIMIT);
            let is_limited = (below && load > 0.0) || (above && load < 0.0);
            let impulse = match role {
                Role::Lock => load,
                Role::Motor if !is_limited => load,
                Role::Friction if !is_limited && !self.block.layout.is_driven(row) => load,
                Role::LowLimit if below => load.max(0.0),
                Role::HighLimit if above => load.min(0.0),
                _ => 0.0,
            };
            rows.push(Row::with_impulse(impulse));
        });
    }

    /// Points the rows the way that they were last measured.
    pub(crate) fn aim(&self, rows: &mut [Row]) {
        let mut rows = rows.iter_mut();
        for_each_term!(self, |row, _role| {
            let Some(term) = rows.next() else { return };
            term.axis = self.axis(row);
        });
    }

    /// Says what the rows ask for, and whether an error is left for [`Phase::Part`].
    ///
    /// `held` are the impulses with which the last sub-step ended, `spins` the squares of the bodies' spins then, and
    /// `speed` the square of that of one anchor against the other.
    pub(crate) fn set_targets(
        &self,
        rows: &mut [Row],
        (held, spins, speed): (&[f64], [f64; 2], f64),
        stiffness: &Stiffness,
        phase: Phase,
        step: &StepContext,
    ) -> bool {
        let (layout, seconds) = (&self.block.layout, f64::from(step.sub_step_seconds));
        let (rate, levers, mut is_left) = (seconds.recip(), self.levers(), false);
        let has_locks = self.has_locks();
        // Turning opens a joint by up to this much a second. To close that is to give the centripetal force.
        let swerve = self.span().map_or(0.0, |span| speed / span.length().max(f64::MIN_POSITIVE));
        let turning = [
            spins[0] * levers[0].length() + spins[1] * levers[1].length() + swerve + 2.0 * (spins[0] * speed).sqrt(),
            spins[0] + spins[1],
        ];
        let mut rows = rows.iter_mut().zip(held);
        for_each_term!(self, |row, role| {
            let Some((term, &held)) = rows.next() else { return };
            let (coordinate, position) = (layout.coordinates[row], self.number(&self.block.rows[row].position));
            let (own, reach) =
                if coordinate.is_linear() { (stiffness.linear, 1.0) } else { (stiffness.angular, stiffness.reach) };
            let (most, limit) = (own * JOINT_YIELD / reach, f64::from(correction_limit(coordinate)));
            let gentle = GENTLE_SPEED + seconds * turning[usize::from(!coordinate.is_linear())];
            let mut correction = |error: f64| {
                let speed = -(error * f64::from(CORRECTION)).clamp(-limit, limit) * rate;
                is_left |= speed.abs() > gentle;
                match phase {
                    Phase::Correct => speed.max(-gentle).min(gentle),
                    Phase::Part => speed,
                    Phase::Relax | Phase::Impact => 0.0,
                }
            };
            let mut retreat = |room: f64| if room > 0.0 { -room * rate } else { correction(room) };
            term.hold(own, if phase == Phase::Impact { 0.0 } else { held * PRELOAD_KEPT });
            (term.target, term.low, term.high) = match role {
                _ if has_locks && self.number(&self.block.rows[row].mass) == 0.0 => (0.0, 0.0, 0.0),
                Role::Lock if layout.is_world_axis(row) => (correction(position), -most, most),
                Role::Lock => (correction(self.room(row)[0]), -most, most),
                Role::Friction if phase == Phase::Impact => (0.0, 0.0, 0.0),
                Role::Friction => {
                    let most = (self.number(&self.block.friction) * seconds).min(most);
                    (0.0, -most, most)
                }
                Role::LowLimit | Role::HighLimit if layout.is_springy(row) => {
                    let (spring, side) = (&self.block.limit_springs[row], usize::from(role == Role::HighLimit));
                    let (sign, depth) = ([1.0, -1.0][side], (-self.room(row)[side]).max(0.0));
                    term.soften(self.number(&spring.softness));
                    let goal =
                        if phase == Phase::Correct { sign * self.number(&spring.pull) * depth } else { term.target };
                    let most = if goal != 0.0 && phase != Phase::Impact { sign * most } else { 0.0 };
                    (goal, most.min(0.0), most.max(0.0))
                }
                Role::LowLimit => (retreat(self.room(row)[0]), 0.0, most),
                Role::HighLimit => (-retreat(self.room(row)[1]), -most, 0.0),
                Role::Motor => {
                    let drive = &self.block.drives[row];
                    term.soften(self.number(&drive.softness));
                    term.followers = if coordinate == Coordinate::TurnX { 2 } else { 0 };
                    let goal = self.number(&drive.pull) * (self.number(&drive.target) - position);
                    let most = self.number(&drive.max_impulse).min(own * MOTOR_YIELD / reach);
                    match phase {
                        Phase::Correct => (goal + self.number(&drive.drift), -most, most),
                        Phase::Part | Phase::Relax => (term.target, -most, most),
                        Phase::Impact => (0.0, 0.0, 0.0),
                    }
                }
            };
        });
        is_left
    }

    /// The force and the torque, as impulses, that pull the bodies into line.
    pub(crate) fn aligning(&self, rows: &[Row], impulses: impl Fn(usize) -> f64) -> (DVec3, DVec3) {
        let (mut pull, mut twisting, mut index) = (DVec3::ZERO, DVec3::ZERO, 0);
        for_each_term!(self, |row, _role| {
            let (axis, impulse) = (&rows[index].axis, impulses(index));
            let factor =
                if self.block.layout.coordinates[row] == Coordinate::Cone { self.cone_curvature() } else { 1.0 };
            pull += DVec3::from_slice(&axis[..3]) * impulse;
            twisting += DVec3::from_slice(&axis[3..]) * (impulse * factor);
            index += 1;
        });
        (pull, twisting)
    }

    /// How sharply the rim of a cone bends at most, per radian, with its allowance.
    fn cone_curvature(&self) -> f64 {
        let [y, z] = self.block.cone.each_ref().map(|tightness| self.number(tightness));
        (y.max(z) / y.min(z).sqrt()).max(1.0) * CONE_STEADYING
    }

    /// Sums numbers that go with its rows for each of the lane's rows.
    pub(super) fn gather(&self, values: &[f64]) -> [f32; crate::joint::layout::MAX_ROWS] {
        let (mut sums, mut values) = ([0.0; crate::joint::layout::MAX_ROWS], values.iter());
        for_each_term!(self, |row, _role| sums[row] += values.next().copied().unwrap_or(0.0) as f32);
        sums
    }
}
