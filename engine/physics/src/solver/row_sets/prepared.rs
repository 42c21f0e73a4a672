//! A caller's row in the terms of one sub-step, which the passes and the clusters share.

use std::f32::consts::TAU;

use glam::{Mat3, Vec3};
use sinew_core::lanes::Row;

use crate::constraint::Bound;
use crate::settings::{LEAST_LOOK_AHEAD, MOST_LOOK_AHEAD};
use crate::{ConstraintRow, Spring};

/// A linear and an angular part for each of two bodies.
pub(crate) type Motions = [[Vec3; 2]; 2];

#[inline]
pub(super) fn halves(row: Row) -> [Vec3; 2] {
    [row.front().truncate(), row.back().truncate()]
}

#[inline]
pub(super) fn dot([a, b]: &Motions, [c, d]: &Motions) -> f32 {
    (a[0].dot(c[0]) + a[1].dot(c[1])) + (b[0].dot(d[0]) + b[1].dot(d[1]))
}

/// From a body's `response` row: its inverse mass along each axis, and its inverse inertia.
#[inline]
pub(crate) fn mobility_of(Row([xx, yy, zz, xy, xz, yz, inverse_mass, free]): Row) -> (Vec3, Mat3) {
    let along = Vec3::from([0, 1, 2].map(|axis| f32::from(free as u8 >> axis & 1) * inverse_mass));
    (along, Mat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz]))
}

/// Two bodies' inverse masses along each axis, and inverse inertias.
pub(super) struct Mobility([(Vec3, Mat3); 2]);

impl Mobility {
    /// From their `response` rows.
    #[inline]
    pub(super) fn new(responses: [Row; 2]) -> Self {
        Self(responses.map(mobility_of))
    }

    /// What a unit impulse along a row adds to their velocities.
    #[inline]
    pub(super) fn effect(&self, jacobian: &Motions) -> Motions {
        [0, 1].map(|side| [self.0[side].0 * jacobian[side][0], self.0[side].1 * jacobian[side][1]])
    }
}

/// A spring asks for a speed of `pull` a second against its error, and falls short by `softness` for each unit of
/// impulse.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Springiness {
    pub(crate) pull: f32,
    pub(crate) softness: f32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct PreparedRow {
    /// Its error is taken back to the start of this slice of the step, along its Jacobian.
    pub(crate) row: ConstraintRow,
    pub(crate) spring: Option<Springiness>,
    /// The speed that a unit impulse gives it.
    pub(crate) mobility: f32,
    /// On its impulse in a sub-step, unless it has friction. Both are zero if it can do nothing.
    pub(crate) bounds: [f32; 2],
    /// If it is not zero, the bounds are this many times the load.
    pub(crate) friction: f32,
    /// Whether the next row shares its ellipse.
    pub(crate) leads: bool,
}

impl PreparedRow {
    pub(super) fn new(row: &ConstraintRow, bodies: &Mobility, seconds: f32) -> Self {
        let mobility = dot(&row.jacobian, &bodies.effect(&row.jacobian));
        let spring = row.spring.map(|spring| {
            let (stiffness, damping) = match spring {
                Spring::Stiffness { stiffness, damping } => (stiffness, damping),
                Spring::Frequency { hertz, damping_ratio } => {
                    let rate = TAU * hertz;
                    (rate * rate / mobility, 2.0 * damping_ratio * rate / mobility)
                }
            };
            let ahead = (stiffness * mobility * seconds * seconds).clamp(LEAST_LOOK_AHEAD, MOST_LOOK_AHEAD) * seconds;
            let compliance = (damping + stiffness * ahead).recip();
            Springiness { pull: stiffness * compliance, softness: compliance / seconds }
        });
        let can_act =
            mobility.is_normal() && mobility > 0.0 && spring.is_none_or(|it| (it.pull + it.softness).is_finite());
        let (bounds, friction) = match row.bound {
            _ if !can_act => ([0.0; 2], 0.0),
            Bound::Between(forces) => (forces.map(|force| force * seconds), 0.0),
            Bound::Friction { coefficient, .. } => ([0.0; 2], coefficient),
        };
        let row = row.speed(row.speed + 0.5 * row.centripetal * seconds);
        Self { row, spring: spring.filter(|_| can_act), mobility, bounds, friction, leads: false }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.bounds == [0.0; 2] && self.friction == 0.0
    }

    /// Whether it counts towards the load that friction follows.
    pub(crate) fn is_load(&self) -> bool {
        matches!(self.row.bound, Bound::Between(_))
    }

    /// Its error once its speed has added up to `moved` in so many seconds, if it holds a position.
    #[inline]
    pub(crate) fn error_after(&self, moved: f32, seconds: f32) -> Option<f32> {
        let first = self.row.error.or(self.spring.map(|_| 0.0))?;
        Some(first + (moved - self.row.speed * seconds))
    }
}
