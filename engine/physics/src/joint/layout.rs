//! Which rows a joint has. Joints of one layout share a block of lanes, so kernels need no masks.

use super::{Joint, JointAxis, JointKind};

/// A ball joint has the most: three for its point, three for its motor, its twist and its cone.
pub(crate) const MAX_ROWS: usize = 8;

/// What a row measures. Rows that are not locked are solved in this order, so limits overrule a rotation motor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Coordinate {
    X,
    Y,
    Z,
    /// Between the two anchors.
    Length,
    /// By how much a rotation motor is off target, about the axes of the frame on `b`.
    TurnX,
    TurnY,
    TurnZ,
    Twist,
    SwingY,
    SwingZ,
    /// The angle by which the axis lies outside its cone.
    Cone,
}

use Coordinate::{Cone, Length, SwingY, SwingZ, TurnX, TurnY, TurnZ, Twist, X, Y, Z};

const ALL: [Coordinate; 11] = [X, Y, Z, Length, TurnX, TurnY, TurnZ, Twist, SwingY, SwingZ, Cone];
const POINT: u16 = X.bit() | Y.bit() | Z.bit();
const TURNS: u16 = TurnX.bit() | TurnY.bit() | TurnZ.bit();
const SWINGS: u16 = SwingY.bit() | SwingZ.bit();

impl Coordinate {
    const fn bit(self) -> u16 {
        1 << self as u16
    }

    #[inline(always)]
    pub(crate) fn is_linear(self) -> bool {
        self as u8 <= Length as u8
    }

    #[inline(always)]
    pub(crate) fn is_turn(self) -> bool {
        self.bit() & TURNS != 0
    }

    /// The axis that holds its limits and motor.
    pub(crate) fn axis(self) -> Option<JointAxis> {
        match self {
            X | Length => Some(JointAxis::X),
            Y => Some(JointAxis::Y),
            Z => Some(JointAxis::Z),
            Twist => Some(JointAxis::Twist),
            SwingY => Some(JointAxis::SwingY),
            SwingZ => Some(JointAxis::SwingZ),
            TurnX | TurnY | TurnZ | Cone => None,
        }
    }
}

/// A layout in short, for storing and sorting. The sets have a bit for each [`Coordinate`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pattern {
    present: u16,
    locked: u16,
    driven: u16,
    /// The one that has friction, if any.
    rubbing: u16,
    /// Its limits are springs.
    pub(crate) springy: bool,
    /// The anchors coincide, so the first three rows run along the world's axes.
    pub(crate) pinned: bool,
    /// The frames' X axes coincide.
    pub(crate) axle: bool,
    /// The twist is followed through whole turns.
    pub(crate) counts_turns: bool,
}

impl Pattern {
    pub(crate) const BALL: Self = Self {
        present: POINT,
        locked: POINT,
        driven: 0,
        rubbing: 0,
        springy: false,
        pinned: true,
        axle: false,
        counts_turns: false,
    };
    pub(crate) const LIMITED_HINGE: Self = Self {
        present: POINT | SWINGS | Twist.bit(),
        locked: POINT | SWINGS,
        axle: true,
        counts_turns: true,
        ..Self::BALL
    };
    /// A ragdoll's joint.
    pub(crate) const LIMB: Self =
        Self { present: POINT | TURNS | Twist.bit() | Cone.bit(), driven: TURNS, counts_turns: true, ..Self::BALL };

    pub(crate) fn of(joint: &Joint) -> Self {
        let at_zero = |axes: &[Option<[f32; 2]>]| axes.iter().all(|&limits| limits == Some([0.0; 2]));
        let twist = JointAxis::Twist as usize;
        let swivels = matches!(joint.kind, JointKind::Ball | JointKind::Distance);
        let mut pattern = Self {
            pinned: at_zero(&joint.limits[..twist]),
            axle: at_zero(&joint.limits[twist + 1..]),
            counts_turns: !joint.is_locked(twist) && (!swivels || joint.limits[twist].is_some()),
            springy: joint.limit_spring.is_some(),
            ..Self::default()
        };
        let first = if joint.kind == JointKind::Distance { Length } else { X };
        for (axis, coordinate) in [first, Y, Z, Twist, SwingY, SwingZ].into_iter().enumerate() {
            if joint.is_locked(axis) {
                pattern.locked |= coordinate.bit();
            } else if joint.motors[axis].is_some() {
                pattern.driven |= coordinate.bit();
            }
            if joint.friction > 0.0 && axis == joint.main_axis() as usize && !joint.is_locked(axis) {
                pattern.rubbing = coordinate.bit();
            }
            if joint.limits[axis].is_some() {
                pattern.present |= coordinate.bit();
            }
        }
        if joint.rotation_motor.is_some() {
            pattern.driven |= TURNS;
        }
        if joint.cone.is_some() {
            pattern.present |= Cone.bit();
        }
        pattern.present |= pattern.driven | pattern.rubbing;
        pattern
    }

    #[inline(always)]
    pub(crate) fn has(self, coordinate: Coordinate) -> bool {
        self.present & coordinate.bit() != 0
    }

    #[inline(always)]
    pub(crate) fn has_motor(self) -> bool {
        self.driven != 0
    }

    /// Whether any row needs the frames' rotations, and not only the anchors.
    #[inline(always)]
    pub(crate) fn needs_frames(self) -> bool {
        let anchors_alone = if self.pinned { POINT } else { Length.bit() };
        self.counts_turns || self.present & !anchors_alone != 0
    }
}

/// A joint's rows in order, the locked ones first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) pattern: Pattern,
    pub(crate) rows: usize,
    pub(crate) locked: usize,
    pub(crate) coordinates: [Coordinate; MAX_ROWS],
}

impl Layout {
    pub(crate) const fn new(pattern: Pattern) -> Self {
        let locked = pattern.locked.count_ones() as usize;
        let mut coordinates = [X; MAX_ROWS];
        let (mut next_locked, mut next_free, mut index) = (0, locked, 0);
        while index < ALL.len() {
            let coordinate = ALL[index];
            if pattern.present & coordinate.bit() != 0 {
                let next = if pattern.locked & coordinate.bit() != 0 { &mut next_locked } else { &mut next_free };
                coordinates[*next] = coordinate;
                *next += 1;
            }
            index += 1;
        }
        Self { pattern, rows: next_free, locked, coordinates }
    }

    /// The row of a coordinate that the joint has.
    #[inline(always)]
    pub(crate) fn row_of(&self, coordinate: Coordinate) -> usize {
        let Pattern { present, locked, .. } = self.pattern;
        let below = coordinate.bit() - 1;
        if locked & coordinate.bit() != 0 {
            (locked & below).count_ones() as usize
        } else {
            self.locked + (present & !locked & below).count_ones() as usize
        }
    }

    #[inline(always)]
    pub(crate) fn is_driven(&self, row: usize) -> bool {
        self.pattern.driven & self.coordinates[row].bit() != 0
    }

    #[inline(always)]
    pub(crate) fn has_friction(&self, row: usize) -> bool {
        self.pattern.rubbing & self.coordinates[row].bit() != 0
    }

    /// Whether the row's limits are springs.
    #[inline(always)]
    pub(crate) fn is_springy(&self, row: usize) -> bool {
        self.pattern.springy && row >= self.locked && !self.coordinates[row].is_turn()
    }

    /// Whether the row runs along the world's axis of the same number.
    #[inline(always)]
    pub(crate) fn is_world_axis(&self, row: usize) -> bool {
        self.pattern.pinned && row < 3
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self::new(Pattern::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patterns_with_kernels_of_their_own_are_those_of_real_joints() {
        assert_eq!(Pattern::of(&Joint::ball([0.0; 3])), Pattern::BALL);
        assert_eq!(Pattern::of(&Joint::hinge([0.0; 3], [0.0, 1.0, 0.0]).limits(-1.0, 1.0)), Pattern::LIMITED_HINGE);
        let limb = Joint::ball([0.0; 3]).limits(-1.0, 1.0).cone(1.0, 1.0);
        assert_eq!(Pattern::of(&limb.rotation_motor(crate::RotationMotor::speed([0.0; 3]))), Pattern::LIMB);
    }
}
