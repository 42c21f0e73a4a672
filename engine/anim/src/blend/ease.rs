use serde::{Deserialize, Serialize};

/// How a fade's weight rises from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ease {
    /// At a constant rate.
    Linear,
    /// Slowly at first.
    In,
    /// Slowly at last.
    Out,
    /// Slowly at both ends, so that velocity has no jump.
    #[default]
    InOut,
    /// The cubic with these slopes at its start and its end, each kept from 0 to 3 so that it never falls.
    Slopes(f32, f32),
}

impl Ease {
    /// The weight after a share `t` of the fade, clamped.
    pub fn apply(self, t: f32) -> f32 {
        const STEEPEST: f32 = 3.0;
        let allowed = |slope: f32| if slope > 0.0 { slope.min(STEEPEST) } else { 0.0 };
        let (leaving, arriving) = match self {
            Self::Linear => (1.0, 1.0),
            Self::In => (0.0, 2.0),
            Self::Out => (2.0, 0.0),
            Self::InOut => (0.0, 0.0),
            Self::Slopes(leaving, arriving) => (allowed(leaving), allowed(arriving)),
        };
        let t = t.clamp(0.0, 1.0);
        let rest = 1.0 - t;
        (t * t * (3.0 - 2.0 * t) + t * rest * (leaving * rest - arriving * t)).clamp(0.0, 1.0)
    }

    /// The weight `age` seconds into a fade of `seconds`.
    #[inline]
    pub(crate) fn at(self, age: f64, seconds: f32) -> f32 {
        if age >= f64::from(seconds) { 1.0 } else { self.apply(age as f32 / seconds) }
    }

    /// The mean weight over `span` seconds from `age`. Root motion is weighted by it, to be the same at any step rate.
    #[inline]
    pub(crate) fn mean(self, age: f64, span: f64, seconds: f32) -> f32 {
        let fading = span.min(f64::from(seconds) - age);
        if fading <= 0.0 {
            return self.at(age, seconds);
        }
        // Simpson's rule is exact for a cubic.
        let [first, middle, last] = [0.0, 0.5, 1.0].map(|share| self.at(age + share * fading, seconds));
        ((f64::from(first + 4.0 * middle + last) / 6.0 * fading + (span - fading)) / span) as f32
    }
}
