use std::fmt::Debug;

use glam::Vec3;

/// Values beyond this overflow when they are squared.
pub(crate) const LARGEST: f64 = 1e15;

/// Why a call was refused. A refused call changes nothing.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are too few points.
    #[error("at least {least} points are needed, not {given}")]
    TooFewPoints {
        /// How many would do.
        least: usize,
        /// How many there are.
        given: usize,
    },
    /// A node's time is the same as the one before it, or earlier.
    #[error("times must increase, but node {index} is at {time} and the one before it at {before}")]
    Unordered {
        /// The node, counted from 0.
        index: usize,
        /// Its time.
        time: f64,
        /// The time before it.
        before: f64,
    },
    /// Chord-length spacing would give two nodes one time.
    #[error("node {0} is at the same place as the one before it, which chord-length spacing does not allow")]
    RepeatedPoint(usize),
    /// A node's time or value is infinite, NaN or too large to work with.
    #[error("the time and value of node {0} must be finite, and within ±1e15")]
    NotFinite(usize),
    /// A number is out of range.
    #[error("{name} must be {rule}, not {value}")]
    BadValue {
        /// What the number stands for.
        name: &'static str,
        /// What is allowed.
        rule: &'static str,
        /// What was given.
        value: String,
    },
    /// A formation finds no way.
    #[error("unit {unit} cannot keep clear of obstacle {obstacle}: move the route, or its ends, further from it")]
    Blocked {
        /// The unit's place among the slots.
        unit: usize,
        /// The obstacle's place among the obstacles.
        obstacle: usize,
    },
    /// A camera was given no shots.
    #[error("a camera needs at least one shot")]
    NoShots,
    /// A node was inserted into a Bézier curve.
    #[error("a Bézier curve's points can be moved, but not added one at a time")]
    BezierInsertion,
    /// A curve of one polynomial was to be closed.
    #[error("one polynomial cannot make a closed curve; use pieces")]
    ClosedPolynomial,
    /// A span is lost in the rounding of its times.
    #[error("two of a curve's times are too close together, for their size")]
    SpanTooShort,
    /// A polynomial's weights overflow or vanish.
    #[error("the times are too close together or too uneven for one polynomial")]
    IllConditioned,
    /// A path goes nowhere.
    #[error("a path's points must not all be at one place")]
    ZeroLength,
    /// A polynomial swings too wildly to be measured: Runge's phenomenon.
    #[error("one polynomial through these nodes rings; use Chebyshev nodes or pieces")]
    Ringing,
    /// A formation has no left and right somewhere on its route.
    #[error("a formation's route must not go straight up or down")]
    VerticalRoute,
}

/// Checks of callers' numbers.
pub(crate) mod check {
    use super::*;

    pub fn that(ok: bool, name: &'static str, rule: &'static str, value: impl Debug) -> Result<(), Error> {
        if ok { Ok(()) } else { Err(Error::BadValue { name, rule, value: format!("{value:?}") }) }
    }

    pub fn positive(name: &'static str, value: f32) -> Result<(), Error> {
        that(value > 0.0 && value.is_finite(), name, "finite and above zero", value)
    }

    pub fn non_negative(name: &'static str, value: f32) -> Result<(), Error> {
        that(value >= 0.0 && value.is_finite(), name, "finite and zero or more", value)
    }

    pub fn point(name: &'static str, value: Vec3) -> Result<(), Error> {
        that(value.is_finite(), name, "finite", value.to_array())
    }

    pub fn count(given: usize, least: usize) -> Result<(), Error> {
        if given < least { Err(Error::TooFewPoints { least, given }) } else { Ok(()) }
    }

    pub fn values(values: impl IntoIterator<Item = glam::DVec4>) -> Result<(), Error> {
        let is_bad = |value: glam::DVec4| !value.is_finite() || value.abs().max_element() > LARGEST;
        values.into_iter().position(is_bad).map_or(Ok(()), |index| Err(Error::NotFinite(index)))
    }

    pub fn times(times: &[f64]) -> Result<(), Error> {
        values(times.iter().map(|&time| glam::DVec4::splat(time)))?;
        match (1..times.len()).find(|&index| times[index] <= times[index - 1]) {
            Some(index) => Err(Error::Unordered { index, time: times[index], before: times[index - 1] }),
            None => Ok(()),
        }
    }
}
