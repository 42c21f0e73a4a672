use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Error, Smoothing};

/// How input is filtered, held and arbitrated. Change the fields of the default. Times are in seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The filter on each landmark.
    pub smoothing: Smoothing,
    /// How far beyond the present to predict, to hide the delay of drawing. A source's own delay is always hidden.
    pub prediction: f32,
    /// How long the last pose is held once every source is silent.
    pub hold: f32,
    /// How long a source, or the whole live pose, takes to fade in or out.
    pub fade: f32,
    /// Whether feet that landmarks show to be planted are pinned.
    pub plant_feet: bool,
    /// Each command channel's priority. Higher wins, and a channel that is not listed has 0.
    pub priorities: BTreeMap<String, i32>,
}

impl Default for Settings {
    fn default() -> Self {
        let priorities = [("text", 3), ("speech", 2), ("gesture", 1)].map(|(name, rank)| (name.to_owned(), rank));
        Self {
            smoothing: Smoothing::default(),
            prediction: 0.0,
            hold: 1.0,
            fade: 0.25,
            plant_feet: true,
            priorities: priorities.into(),
        }
    }
}

impl Settings {
    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<(), Error> {
        let Smoothing { min_cutoff, beta, speed_cutoff } = self.smoothing;
        let is_rate = |hertz| (0.01..=1000.0).contains(&hertz);
        require(is_rate(min_cutoff) && is_rate(speed_cutoff), "a cutoff must be from 0.01 to 1000 Hz")?;
        require((0.0..=1000.0).contains(&beta), "`beta` must be from 0 to 1000")?;
        require((0.0..=0.1).contains(&self.prediction), "`prediction` must be from 0 to 0.1 s")?;
        require(self.hold > 0.0 && self.fade > 0.0, "`hold` and `fade` must be above zero")
    }
}
