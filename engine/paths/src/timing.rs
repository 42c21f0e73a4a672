//! From time to a place on a path.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::error::check;
use crate::{Ease, Error, Path};

/// What happens at the end of a path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Repeat {
    /// Stop there.
    #[default]
    Once,
    /// Start again, which is a jump unless the path is closed.
    Loop,
    /// Go back the same way, and then forth again.
    PingPong,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Pace {
    Speed(f32),
    Seconds(f32),
    NodeTimes,
}

/// How a path is travelled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Timing {
    pace: Pace,
    pub(crate) ease: Ease,
    pub(crate) repeat: Repeat,
}

/// Where a timing has got to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment {
    /// The share of the time from the start of the path to its end.
    pub phase: f64,
    /// The share of the way, by distance or by the curve's time.
    pub way: f64,
    /// How `way` changes for each pass.
    pub rate: f64,
    pub is_returning: bool,
}

impl Timing {
    /// At a mean speed, in m/s.
    pub fn speed(metres_per_second: f32) -> Self {
        Self { pace: Pace::Speed(metres_per_second), ..Self::node_times() }
    }

    /// From end to end in some seconds, at even speed.
    pub fn seconds(seconds: f32) -> Self {
        Self { pace: Pace::Seconds(seconds), ..Self::node_times() }
    }

    /// Through each node at its own time, in seconds from the first.
    pub fn node_times() -> Self {
        Self { pace: Pace::NodeTimes, ease: Ease::Linear, repeat: Repeat::Once }
    }

    /// Varies the speed within each pass, which takes as long as before.
    pub fn ease(self, ease: Ease) -> Self {
        Self { ease, ..self }
    }

    /// Sets what happens at the end.
    pub fn repeat(self, repeat: Repeat) -> Self {
        Self { repeat, ..self }
    }

    /// The seconds that one pass takes.
    #[inline]
    pub fn duration(&self, path: &Path) -> f64 {
        match self.pace {
            Pace::Speed(speed) => path.exact_length() / f64::from(speed),
            Pace::Seconds(seconds) => seconds.into(),
            Pace::NodeTimes => path.curve().range()[1] - path.curve().range()[0],
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        match self.pace {
            Pace::Speed(speed) => check::positive("the speed", speed),
            Pace::Seconds(seconds) => check::positive("the seconds of a pass", seconds),
            Pace::NodeTimes => Ok(()),
        }
    }

    pub(crate) fn goes_by_distance(&self) -> bool {
        !matches!(self.pace, Pace::NodeTimes)
    }

    /// `progress` counts passes.
    #[inline]
    pub(crate) fn moment(&self, progress: f64) -> Moment {
        let lap = floor(progress);
        let is_returning = self.repeat == Repeat::PingPong && lap as i64 % 2 != 0;
        let (phase, direction) = match self.repeat {
            Repeat::Once => (progress.clamp(0.0, 1.0), f64::from(lap == 0.0)),
            _ if is_returning => (1.0 - (progress - lap), -1.0),
            _ => (progress - lap, 1.0),
        };
        let (way, rate) = self.ease.apply(phase);
        Moment { phase, way, rate: rate * direction, is_returning }
    }

    /// The curve's time at a share of the way.
    pub(crate) fn time_at(&self, path: &Path, way: f64) -> f64 {
        let [start, end] = path.curve().range();
        if self.goes_by_distance() { path.time_at(way * path.exact_length()) } else { start + (end - start) * way }
    }

    /// The share of the way at one of the curve's times.
    pub(crate) fn way_at(&self, path: &Path, time: f64) -> f64 {
        let [start, end] = path.curve().range();
        let time = time.clamp(start, end);
        if self.goes_by_distance() {
            path.distance_at(time) / path.exact_length()
        } else {
            (time - start) / (end - start)
        }
    }

    /// The position at a share of the way, from the tables if it goes by distance.
    #[inline]
    pub(crate) fn position(&self, path: &Path, way: f64) -> Vec3 {
        match self.goes_by_distance() {
            true => path.cursor(way * path.exact_length()).motion().0,
            false => path.curve().value(self.time_at(path, way)),
        }
    }
}

/// `f64::floor` is a library call on baseline x86-64.
#[inline]
pub(crate) fn floor(value: f64) -> f64 {
    let whole = value as i64 as f64;
    if whole > value { whole - 1.0 } else { whole }
}
