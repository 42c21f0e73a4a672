//! What a vehicle is told. It holds until it is changed.

use serde::{Deserialize, Serialize};
use sinew_core::{Patch, setters};

use crate::setup::Setup;
use crate::{Check, Error};

/// A driver's controls, which act through the engine and the driving aids.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Patch)]
#[serde(default)]
#[non_exhaustive]
#[must_use]
#[doc(alias("input", "controls"))]
pub struct Drive {
    /// From -1 to 1. Against the way that the vehicle goes, it brakes first and then changes into reverse, or out of it.
    pub throttle: f32,
    /// From 0 to 1.
    pub brake: f32,
    /// From -1 to 1, which turns towards the body's +X: to a driver's left.
    pub steer: f32,
    /// From 0 to 1. ABS does not ease it.
    pub handbrake: f32,
    /// How far the clutch is held open, from 0 to 1. It also opens by itself, so the engine never stalls.
    pub clutch: f32,
    /// From 1, with 0 for neutral and -1 for reverse; a throttle below zero then only brakes. `None` is automatic.
    pub gear: Option<i8>,
}

impl Drive {
    setters! {
        throttle(share: f32) => share;
        brake(share: f32) => share;
        steer(share: f32) => share;
        handbrake(share: f32) => share;
        clutch(share: f32) => share;
        gear(gear: i8) => Some(gear);
    }

    pub(crate) fn validate(&self, setup: &Setup) -> Result<(), Error> {
        for (key, value) in [("throttle", self.throttle), ("steer", self.steer)] {
            Check::VEHICLE.that(value.abs() <= 1.0, key, "from -1 to 1")?;
        }
        for (key, value) in [("brake", self.brake), ("handbrake", self.handbrake), ("clutch", self.clutch)] {
            Check::VEHICLE.share(key, value)?;
        }
        let Some(gear) = self.gear else { return Ok(()) };
        match &setup.powertrain {
            Some(train) => {
                Check::VEHICLE.that((-1..=train.top_gear()).contains(&gear), "gear", "-1, 0 or one of the gearbox's")
            }
            None => Check::VEHICLE.that(false, "gear", "left out where no wheel is driven"),
        }
    }
}

/// What one wheel is told, past the engine and every driving aid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[must_use]
pub struct WheelInput {
    /// In radians, towards the body's +X.
    pub steer: f32,
    /// In N·m, forwards.
    pub drive_torque: f32,
    /// In N·m, against its turning.
    pub brake_torque: f32,
}

impl WheelInput {
    setters! {
        steer(radians: f32) => radians;
        drive_torque(newton_metres: f32) => newton_metres;
        brake_torque(newton_metres: f32) => newton_metres;
    }

    pub(crate) fn validate(&self, check: Check) -> Result<(), Error> {
        check.bounded("steer", &[self.steer])?;
        check.bounded("drive_torque", &[self.drive_torque])?;
        check.non_negative("brake_torque", self.brake_torque).map(drop)
    }
}
