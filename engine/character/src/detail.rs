//! Level of detail by distance.

use serde::{Deserialize, Serialize};

use crate::Error;

/// How much work a character gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[doc(alias("lod", "level of detail"))]
pub enum Detail {
    /// Everything, at every step.
    #[default]
    Near,
    /// A pose at every second step, about thirty bones, and no cloth.
    Middle,
    /// A pose at every fourth step, about ten bones, no IK or springs, and simple physics.
    Far,
}

impl Detail {
    /// The steps from one pose to the next.
    #[doc(hidden)]
    pub fn pose_interval(self) -> u8 {
        1 << self as u8
    }
}

/// Where the levels of detail begin.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[doc(alias = "lod")]
pub struct DetailRanges {
    middle: f32,
    far: f32,
    hysteresis: f32,
}

impl Default for DetailRanges {
    /// 12 m and 30 m, with a hysteresis of a tenth.
    fn default() -> Self {
        Self { middle: 12.0, far: 30.0, hysteresis: 0.1 }
    }
}

impl DetailRanges {
    /// Distances in metres. A character leaves a level only once it is the share `hysteresis` beyond its bounds.
    pub fn new(middle: f32, far: f32, hysteresis: f32) -> Result<Self, Error> {
        if !(0.0 <= middle && middle <= far && (0.0..1.0).contains(&hysteresis)) {
            let cause = "the distances must be zero or more and in order, and the hysteresis from 0 to below 1";
            return Err(Error::invalid("level of detail", cause));
        }
        Ok(Self { middle, far, hysteresis })
    }

    /// Where the middle and the far level begin.
    pub fn distances(&self) -> [f32; 2] {
        [self.middle, self.far]
    }

    /// The share by which a bound must be passed.
    pub fn hysteresis(&self) -> f32 {
        self.hysteresis
    }

    /// The level at a distance, for something that was at `before`.
    #[doc(hidden)]
    pub fn level(&self, distance: f32, before: Detail) -> Detail {
        let has_reached = |level: Detail, bound: f32| {
            distance >= bound * if before >= level { 1.0 - self.hysteresis } else { 1.0 + self.hysteresis }
        };
        match () {
            () if has_reached(Detail::Far, self.far) => Detail::Far,
            () if has_reached(Detail::Middle, self.middle) => Detail::Middle,
            () => Detail::Near,
        }
    }
}
