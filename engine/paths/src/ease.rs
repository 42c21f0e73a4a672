//! How the share of the way covered follows the share of the time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::check;

/// Enough to invert an ease to the last bit.
const BISECTIONS: usize = 53;

/// How speed varies through one pass along a path. No ease goes backwards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ease {
    /// Constant speed.
    #[default]
    Linear,
    /// From rest, at constant acceleration.
    In,
    /// To rest, at constant deceleration.
    Out,
    /// From rest to rest.
    InOut,
    /// By a curve of speeds.
    Speeds(SpeedCurve),
}

/// Relative speeds at evenly spaced times, joined by straight lines.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<f32>", try_from = "Vec<f32>")]
pub struct SpeedCurve {
    /// Each speed, and the way covered by then when the speeds are one unit of time apart.
    marks: Arc<[(f32, f64)]>,
}

impl TryFrom<Vec<f32>> for SpeedCurve {
    type Error = Error;

    fn try_from(speeds: Vec<f32>) -> Result<Self, Error> {
        check::count(speeds.len(), 2)?;
        speeds.iter().try_for_each(|&speed| check::non_negative("a speed", speed))?;
        check::positive("the greatest speed", speeds.iter().copied().fold(0.0, f32::max))?;
        let mut marks = vec![(speeds[0], 0.0)];
        for &[before, speed] in speeds.array_windows() {
            marks.push((speed, marks[marks.len() - 1].1 + f64::from(before).midpoint(speed.into())));
        }
        Ok(Self { marks: marks.into() })
    }
}

impl From<SpeedCurve> for Vec<f32> {
    fn from(curve: SpeedCurve) -> Self {
        curve.marks.iter().map(|mark| mark.0).collect()
    }
}

impl SpeedCurve {
    fn apply(&self, time: f64) -> (f64, f64) {
        let gaps = self.marks.len() - 1;
        let index = ((time * gaps as f64) as usize).min(gaps - 1);
        let ((from, covered), (to, _), whole) = (self.marks[index], self.marks[index + 1], self.marks[gaps].1);
        let (from, to, since) = (f64::from(from), f64::from(to), time * gaps as f64 - index as f64);
        let speed = from + (to - from) * since;
        ((covered + since * from.midpoint(speed)) / whole, speed * gaps as f64 / whole)
    }
}

impl Ease {
    /// Follows two or more relative speeds, which are spread evenly over the time.
    pub fn speeds(speeds: &[f32]) -> Result<Self, Error> {
        speeds.to_vec().try_into().map(Self::Speeds)
    }

    /// A burst from rest, and a long slide to a stop.
    pub fn dash() -> Self {
        Self::speeds(&[0.0, 1.0, 0.9, 0.55, 0.3, 0.15, 0.05, 0.0]).expect("these speeds are good")
    }

    /// The share of the way at a share of the time, both from 0 to 1, and its derivative.
    #[inline]
    pub fn apply(&self, time: f64) -> (f64, f64) {
        match self {
            Self::Linear => (time, 1.0),
            Self::In => (time * time, 2.0 * time),
            Self::Out => (time * (2.0 - time), 2.0 - 2.0 * time),
            Self::InOut => (time * time * (3.0 - 2.0 * time), 6.0 * time * (1.0 - time)),
            Self::Speeds(curve) => curve.apply(time),
        }
    }

    /// The share of the time at which a share of the way is reached. In a standstill, it is the nearest to `near`.
    pub(crate) fn invert(&self, way: f64, near: f64) -> f64 {
        let is_ahead = self.apply(near).0 < way;
        let (mut low, mut high) = if is_ahead { (near, 1.0) } else { (0.0, near) };
        for _ in 0..BISECTIONS {
            let (middle, reached) = (low.midpoint(high), self.apply(low.midpoint(high)).0);
            *(if reached < way || (reached == way && !is_ahead) { &mut low } else { &mut high }) = middle;
        }
        high
    }
}
