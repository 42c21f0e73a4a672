//! The description of one constraint row.

use glam::Vec3;

use crate::error::check;
use crate::{Error, Spring};

/// As many as two bodies have freedoms against each other.
pub(crate) const MOST_ROWS: usize = 6;

/// What limits a row's force.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bound {
    Between([f32; 2]),
    Friction { coefficient: f32, shares_ellipse: bool },
}

/// One speed of two bodies, `a` and `b`, and the law that it follows. By default the speed is held at zero by any
/// force.
///
/// Units are metres and newtons, or radians and newton-metres. Values are checked by
/// [`Physics::apply_constraint`](crate::Physics::apply_constraint).
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
#[doc(alias("jacobian", "custom joint"))]
pub struct ConstraintRow {
    /// For each body, the factors of its velocity and of its angular velocity.
    pub(crate) jacobian: [[Vec3; 2]; 2],
    pub(crate) error: Option<f32>,
    pub(crate) speed: f32,
    pub(crate) centripetal: f32,
    pub(crate) spring: Option<Spring>,
    pub(crate) bound: Bound,
    pub(crate) warm_start: f32,
}

/// What a row did in a step.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct RowImpulse {
    /// Over the whole step, in N·s or N·m·s.
    pub impulse: f32,
    /// The force or torque at the step's end, for the next step's [`ConstraintRow::warm_start`].
    pub warm_start: f32,
}

impl ConstraintRow {
    /// A row with any Jacobian. Each body's two vectors are in world axes, and are multiplied by the velocity of its
    /// centre of mass and by its angular velocity; the row's speed is the sum. A positive force adds to that speed.
    pub fn new(a: [Vec3; 2], b: [Vec3; 2]) -> Self {
        let bound = Bound::Between([f32::NEG_INFINITY, f32::INFINITY]);
        Self { jacobian: [a, b], error: None, speed: 0.0, centripetal: 0.0, spring: None, bound, warm_start: 0.0 }
    }

    /// The speed along a unit `direction` of a point of `b` against a point of `a`. Each lever leads from that body's
    /// centre of mass to its point, in world axes.
    pub fn linear(direction: impl Into<Vec3>, [a, b]: [Vec3; 2]) -> Self {
        let direction = direction.into();
        Self::new([-direction, direction.cross(a)], [direction, b.cross(direction)])
    }

    /// The spin of `b` against `a` about a unit `axis`.
    pub fn angular(axis: impl Into<Vec3>) -> Self {
        let axis = axis.into();
        Self::new([Vec3::ZERO, -axis], [Vec3::ZERO, axis])
    }

    /// Has it hold a position too, which it is now past by `error`. If its [bounds](Self::bounds) let it push only
    /// further that way, the error is slack, which the bodies may use up freely.
    pub fn error(self, error: f32) -> Self {
        Self { error: Some(error), ..self }
    }

    /// Sets the speed to hold, at which any position that it holds moves too.
    pub fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// For one that is [remeasured](crate::Physics::remeasure_constraint): the acceleration along it that keeps the bodies
    /// on their curve, such as v²/r. They then move along chords, and lose no energy as the row turns.
    pub fn centripetal(self, acceleration: f32) -> Self {
        Self { centripetal: acceleration, ..self }
    }

    /// Makes it a spring on its error and a damper on its speed, in place of rigid. It is stable at any stiffness.
    pub fn spring(self, spring: Spring) -> Self {
        Self { spring: Some(spring), ..self }
    }

    /// Keeps its force from `low` to `high`, which may be infinite. Divide bounds on a step's impulse by its length.
    pub fn bounds(self, low: f32, high: f32) -> Self {
        Self { bound: Bound::Between([low, high]), ..self }
    }

    /// Bounds its force either way by `coefficient` times the load: the sum of the forces of its constraint's other
    /// kinds of row. Those come first, and must only push.
    pub fn friction(self, coefficient: f32) -> Self {
        Self { bound: Bound::Friction { coefficient, shares_ellipse: false }, ..self }
    }

    /// As [`friction`](Self::friction), but it shares one ellipse with the friction row before it, as a tyre's grip
    /// along and across do.
    pub fn friction_with_previous(self, coefficient: f32) -> Self {
        Self { bound: Bound::Friction { coefficient, shares_ellipse: true }, ..self }
    }

    /// Sets the force that the solve starts from: the last step's [`RowImpulse::warm_start`].
    pub fn warm_start(self, force: f32) -> Self {
        Self { warm_start: force, ..self }
    }

    /// Whether its bounds keep it from working against this error.
    #[inline]
    pub(crate) fn is_slack(&self, error: f32) -> bool {
        matches!(self.bound, Bound::Between([low, high]) if error > 0.0 && low >= 0.0 || error < 0.0 && high <= 0.0)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.jacobian.as_flattened().iter().try_for_each(|&part| check::vector("a row's Jacobian", part).map(drop))?;
        check::finite("a row's error", self.error.unwrap_or(0.0))?;
        check::finite("a row's speed", self.speed)?;
        check::finite("a row's centripetal acceleration", self.centripetal)?;
        check::finite("a row's warm start", self.warm_start)?;
        self.spring.map(Spring::validate).transpose()?;
        match self.bound {
            Bound::Between(bounds @ [low, high]) => {
                check::that(low <= high, "a row's bounds", "in rising order", bounds)?;
                check::finite("a row's least force", 0f32.clamp(low, high)).map(drop)
            }
            Bound::Friction { coefficient, .. } => check::non_negative("a row's friction", coefficient).map(drop),
        }
    }

    /// Checks the rows of one constraint.
    pub(super) fn validate_all(rows: &[Self]) -> Result<(), Error> {
        check::that((1..=MOST_ROWS).contains(&rows.len()), "a constraint's rows", "from 1 to 6", rows.len())?;
        rows.iter().try_for_each(Self::validate)?;
        let Some(first) = rows.iter().position(|row| matches!(row.bound, Bound::Friction { .. })) else {
            return Ok(());
        };
        let only_pushes = |row: &Self| matches!(row.bound, Bound::Between([low, _]) if low >= 0.0);
        let is_in_order = |pair: &[Self]| match (pair[0].bound, pair[1].bound) {
            (Bound::Friction { shares_ellipse: false, .. }, Bound::Friction { .. }) => true,
            (_, bound) => matches!(bound, Bound::Friction { shares_ellipse: false, .. }),
        };
        let is_sound =
            first > 0 && rows[..first].iter().all(only_pushes) && rows[first - 1..].windows(2).all(is_in_order);
        if is_sound { Ok(()) } else { Err(Error::MisplacedFriction) }
    }
}
