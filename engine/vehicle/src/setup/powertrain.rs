//! An engine and a gearbox with every value filled in.

use serde::{Deserialize, Serialize};
use sinew_core::math;

use super::WheelSetup;
use crate::{Check, Engine, Error, GRAVITY, Gearbox, Vehicle, VehicleKind};

/// Speeds in rad/s, each with a share of the peak torque.
const CURVE: [[f32; 2]; 4] = [[90.0, 0.7], [300.0, 1.0], [520.0, 1.0], [650.0, 0.85]];
/// In m/s, of a car and of a tracked vehicle of a car's length. Both smaller and larger ones are slower.
const TOP_SPEEDS: [f32; 2] = [45.0, 18.0];
/// A car's pull in first gear over its weight. A longer vehicle's is less in proportion, down to the second number.
const PULL: f32 = 0.7;
const LEAST_PULL: f32 = 0.5;
/// A tracked vehicle's, at any size.
const TRACKED_PULL: f32 = 0.9;
const GEARS: u8 = 5;
const MOST_GEARS: usize = 32;
/// First gear's ratio over top gear's.
const SPREAD: f32 = 4.5;
const SHIFT_SECONDS: f32 = 0.2;
/// With no load, its peak torque would take an engine to its top speed in so many seconds.
const REVVING_SECONDS: f32 = 0.25;
/// Over its peak torque.
const BRAKING: f32 = 0.15;
const CLUTCH: f32 = 1.5;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Powertrain {
    curve: Vec<[f32; 2]>,
    pub idle: f32,
    pub redline: f32,
    pub peak: f32,
    pub inertia: f32,
    pub braking: f32,
    pub clutch: f32,
    ratios: Vec<f32>,
    reverse: f32,
    pub shift_seconds: f32,
    /// The mean of the driven wheels'.
    pub radius: f32,
}

impl Powertrain {
    /// `None` if no wheel is driven.
    pub fn new(vehicle: &Vehicle, wheels: &[WheelSetup], mass: f32, pace: f32) -> Result<Option<Self>, Error> {
        let (check, radius) = (Check::VEHICLE, wheels.iter().map(|it| it.drive_share * it.radius).sum::<f32>());
        if radius == 0.0 {
            check.that(vehicle.engine.is_none(), "engine", "left out where no wheel is driven")?;
            return check
                .that(vehicle.gearbox.is_none(), "gearbox", "left out where no wheel is driven")
                .map(|()| None);
        }
        vehicle.engine.as_ref().map(check_curve).transpose()?;
        let curve = vehicle.engine.as_ref().map_or(&CURVE[..], |engine| &engine.torque_curve);
        let ([idle, _], [redline, _]) = (curve[0], curve[curve.len() - 1]);
        let is_tracked = vehicle.kind == VehicleKind::Tracked;
        let top_speed = TOP_SPEEDS[usize::from(is_tracked)] * pace.min(pace.recip());
        let ratio = |gear| redline * radius / top_speed * math::pow(SPREAD, f32::from(gear) / f32::from(GEARS - 1));
        let gearbox =
            vehicle.gearbox.clone().unwrap_or_else(|| Gearbox::new(&Vec::from_iter((0..GEARS).rev().map(ratio))));
        check.that((1..=MOST_GEARS).contains(&gearbox.ratios.len()), "gearbox.ratios", "1 to 32 numbers")?;
        gearbox.ratios.iter().try_for_each(|&ratio| check.positive("gearbox.ratios", ratio).map(drop))?;
        check.that(gearbox.ratios.is_sorted_by(|a, b| a > b), "gearbox.ratios", "falling")?;

        let pull = if is_tracked { TRACKED_PULL } else { (PULL / (pace * pace)).clamp(LEAST_PULL, PULL) };
        let torque = pull * mass * GRAVITY * radius / gearbox.ratios[0];
        let engine =
            vehicle.engine.clone().unwrap_or_else(|| Engine::new(&CURVE.map(|[speed, share]| [speed, share * torque])));
        let peak = engine.torque_curve.iter().map(|point| point[1]).fold(0.0, f32::max);
        let given = |key, value: Option<f32>, usual: f32| value.map_or(Ok(usual), |it| check.positive(key, it));
        Ok(Some(Self {
            idle,
            redline,
            peak,
            inertia: given("engine.inertia", engine.inertia, peak * REVVING_SECONDS * pace / redline)?,
            braking: check.non_negative("engine.braking", engine.braking.unwrap_or(BRAKING * peak))?,
            clutch: given("engine.clutch_torque", engine.clutch_torque, CLUTCH * peak)?,
            curve: engine.torque_curve,
            reverse: given("gearbox.reverse", gearbox.reverse, gearbox.ratios[0])?,
            shift_seconds: check
                .non_negative("gearbox.shift_seconds", gearbox.shift_seconds.unwrap_or(SHIFT_SECONDS * pace))?,
            ratios: gearbox.ratios,
            radius,
        }))
    }

    pub fn top_gear(&self) -> i8 {
        self.ratios.len() as i8
    }

    /// Below zero in reverse, and zero in neutral.
    pub fn ratio(&self, gear: i8) -> f32 {
        match gear {
            ..0 => -self.reverse,
            0 => 0.0,
            _ => self.ratios.get(gear as usize - 1).copied().unwrap_or_default(),
        }
    }

    /// At full throttle. It is level beyond the curve's ends.
    pub fn torque_at(&self, speed: f32) -> f32 {
        let speed = speed.max(self.idle).min(self.redline);
        let span = self.curve.array_windows().find(|[_, [end, _]]| speed <= *end);
        span.map_or(0.0, |&[[start, first], [end, last]]| first + (last - first) * (speed - start) / (end - start))
    }
}

fn check_curve(Engine { torque_curve: curve, .. }: &Engine) -> Result<(), Error> {
    let (check, key) = (Check::VEHICLE, "engine.torque_curve");
    curve.as_flattened().iter().try_for_each(|&value| check.non_negative(key, value).map(drop))?;
    check.that(
        curve.len() > 1 && curve.is_sorted_by(|a, b| a[0] < b[0]),
        key,
        "two or more points, by rising speed",
    )?;
    check.that(curve.iter().any(|point| point[1] >= crate::TINY), key, "above zero somewhere")
}
