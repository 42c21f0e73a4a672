//! What sources report.

use glam::{Quat, Vec3};
use sinew_rig::{Bone, Side};

use crate::Error;
use crate::error::require;

/// MediaPipe's numbers for the landmarks on the left. [`of`] gives either side's.
pub(crate) mod point {
    pub const NOSE: usize = 0;
    pub const EYE: usize = 2;
    pub const EAR: usize = 7;
    pub const SHOULDER: usize = 11;
    pub const ELBOW: usize = 13;
    pub const WRIST: usize = 15;
    pub const LITTLE: usize = 17;
    pub const INDEX: usize = 19;
    pub const HIP: usize = 23;
    pub const KNEE: usize = 25;
    pub const ANKLE: usize = 27;
    pub const HEEL: usize = 29;
    pub const TOE: usize = 31;
}

pub(crate) const BODY_POINTS: usize = 33;
pub(crate) const HAND_POINTS: usize = 21;
pub(crate) const ALL_POINTS: usize = BODY_POINTS + 2 * HAND_POINTS;
/// Where each of COCO's keypoints lies among MediaPipe's.
const COCO: [usize; 17] = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28];
/// No coordinate is further than this from the origin, in metres.
pub(crate) const FURTHEST: f32 = 1000.0;
const LONGEST_NAME: usize = 128;
/// In seconds. It leaves room for Unix time.
const LATEST_TIME: f64 = 1e11;
const LONGEST_DELAY: f32 = 10.0;

pub(crate) fn of(side: Side, left: usize) -> usize {
    match (side, left) {
        (Side::Left, _) => left,
        (Side::Right, point::EYE) => left + 3,
        (Side::Right, _) => left + 1,
    }
}

/// A hand's first landmark, which is its wrist.
pub(crate) fn hand(side: Side) -> usize {
    BODY_POINTS + side as usize * HAND_POINTS
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    require((1..=LONGEST_NAME).contains(&name.len()), "a name must have from 1 to 128 bytes")
}

pub(crate) fn check_confidence(confidence: f32) -> Result<(), Error> {
    require((0.0..=1.0).contains(&confidence), "a confidence must be from 0 to 1")
}

pub(crate) fn unit(rotation: Quat) -> Result<Quat, Error> {
    require(rotation.length_squared().is_normal(), "a rotation must be finite and not zero")?;
    Ok(rotation.normalize())
}

/// Who made a sample, and when.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stamp {
    /// The camera's or sensor's name.
    pub source: String,
    /// Counts up from sample to sample, and may wrap.
    pub sequence: i32,
    /// When it was captured, in seconds on any clock of the source's.
    pub time: f64,
    /// The seconds between capturing it and sending it, such as a model's inference time.
    pub delay: f32,
}

impl Stamp {
    /// A stamp with no delay.
    pub fn new(source: impl Into<String>, sequence: i32, time: f64) -> Self {
        Self { source: source.into(), sequence, time, delay: 0.0 }
    }

    /// Sets the delay.
    #[must_use]
    pub fn delayed(self, delay: f32) -> Self {
        Self { delay, ..self }
    }

    fn check(&self) -> Result<(), Error> {
        check_name(&self.source)?;
        require(self.time.abs() < LATEST_TIME, "a timestamp must be a finite number of seconds")?;
        require((0.0..=LONGEST_DELAY).contains(&self.delay), "a delay must be from 0 to 10 s")
    }
}

/// What landmarks are measured from. Both are in metres, right-handed, with +Y up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// A fixed origin on the floor.
    World,
    /// A point that moves with the body, as one camera gives them. Travel is then recovered from the feet.
    Body,
}

/// One point on a body.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Landmark {
    /// In metres.
    pub position: Vec3,
    /// From 0, for one that was not seen, to 1.
    pub confidence: f32,
}

/// One frame of a pose model's output.
#[derive(Debug, Clone, PartialEq)]
pub struct Landmarks {
    pub(crate) stamp: Stamp,
    pub(crate) space: Space,
    /// The body's, or those and both hands'.
    pub(crate) points: Vec<Landmark>,
}

impl Landmarks {
    /// Takes COCO's 17 points, MediaPipe's 33, or those and then 21 for the left hand and 21 for the right, each
    /// hand about any origin. A point that is not finite counts as unseen.
    pub fn new(stamp: Stamp, space: Space, mut points: Vec<Landmark>) -> Result<Self, Error> {
        stamp.check()?;
        let counts = [COCO.len(), BODY_POINTS, ALL_POINTS];
        require(counts.contains(&points.len()), "there must be 17, 33 or 75 landmarks")?;
        for point in &mut points {
            if !point.position.is_finite() || point.confidence == 0.0 {
                *point = Landmark::default();
            }
            check_confidence(point.confidence)?;
            require(point.position.length() < FURTHEST, "a landmark must lie within 1000 m of the origin")?;
        }
        if points.len() == COCO.len() {
            let found = |index| COCO.iter().position(|&known| known == index).map(|keypoint| points[keypoint]);
            points = (0..BODY_POINTS).map(|index| found(index).unwrap_or_default()).collect();
        }
        Ok(Self { stamp, space, points })
    }
}

/// One reading of an IMU.
#[derive(Debug, Clone, PartialEq)]
pub struct Orientation {
    pub(crate) stamp: Stamp,
    pub(crate) bone: Bone,
    pub(crate) turn: Quat,
    pub(crate) confidence: f32,
}

impl Orientation {
    /// `turn` is the bone's rotation from the T-pose, in the landmarks' axes.
    pub fn new(stamp: Stamp, bone: Bone, turn: Quat, confidence: f32) -> Result<Self, Error> {
        stamp.check()?;
        check_confidence(confidence)?;
        require(Bone::all().any(|known| known == bone), "the template has no such bone")?;
        Ok(Self { stamp, bone, turn: unit(turn)?, confidence })
    }
}
