//! The engine, clutch and gears in a step.
//!
//! While the clutch holds, the engine's inertia is added to the driven wheels', so the solver needs no row for it.

use serde::{Deserialize, Serialize};

use crate::Drive;
use crate::setup::Powertrain;

/// Shares of the way from idle to the top speed: where the clutch begins to bite, and where it is shut.
const BITING: [f32; 2] = [0.02, 0.25];
/// Shares of the top speed at which it changes up, with the throttle shut and open.
const UPSHIFT: [f32; 2] = [0.6, 0.95];
/// It changes down where that leaves the engine under this share of that.
const DOWNSHIFT: f32 = 0.82;
/// A higher gear must pull this many times as hard as a hill does.
const RESERVE: f32 = 1.3;
/// It keeps a gear for so many times as long as a change takes.
const DWELL: f32 = 3.0;
/// The torque fades out over at least this share of the top speed, beyond it.
const LIMITER: f32 = 0.02;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Drivetrain {
    pub gear: i8,
    pub engine_speed: f32,
    /// What is left of the time for which it keeps this gear, the change included.
    dwell: f32,
    is_locked: bool,
}

/// What all the driven wheels get together.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Output {
    /// In N·m: forwards, and against their turning.
    pub torque: f32,
    pub braking: f32,
    /// In kg·m².
    pub inertia: f32,
    /// The pedal, or what the throttle does in its place.
    pub brake: f32,
}

/// In m/s, forwards.
#[derive(Clone, Copy)]
pub(crate) struct Speeds {
    pub road: f32,
    /// Under this it counts as standing.
    pub standing: f32,
    /// What a hill takes of it, in m/s², and the force of that in N.
    pub slowing: f32,
    pub climbing: f32,
}

impl Drivetrain {
    /// In neutral.
    pub fn idling(powertrain: Option<&Powertrain>) -> Self {
        Self { engine_speed: powertrain.map_or(0.0, |it| it.idle), ..Self::default() }
    }

    /// `shaft` is the mean spin of the driven wheels.
    pub fn step(&mut self, train: &Powertrain, drive: &Drive, (speeds, shaft): (Speeds, f32), seconds: f32) -> Output {
        let gear = drive.gear.unwrap_or_else(|| self.automatic_gear(train, drive.throttle, speeds));
        let pedal = if drive.gear.is_some() { drive.throttle } else { drive.throttle * f32::from(gear.signum()) };
        let (ratio, brake) = (train.ratio(gear), drive.brake.max(-pedal));
        let (shaft, before) = (ratio * shaft, std::mem::replace(&mut self.gear, gear));
        if gear != before {
            self.dwell = if gear > 0 && before > 0 { DWELL * train.shift_seconds } else { 0.0 };
            self.engine_speed = if self.dwell == 0.0 { self.engine_speed.max(shaft) } else { self.engine_speed };
        }
        let shifting = self.dwell - (DWELL - 1.0) * train.shift_seconds;
        (self.dwell, self.is_locked) = ((self.dwell - seconds).max(0.0), false);
        if shifting > 0.5 * seconds {
            self.engine_speed += (shaft.max(train.idle) - self.engine_speed) * (seconds / shifting).min(1.0);
            return Output { brake, ..Output::default() };
        }

        // The speed that a unit of torque adds in the step. The limiter and the clutch are no steeper than that can follow.
        let response = seconds / train.inertia;
        let fade = (self.engine_speed - train.redline) / (LIMITER * train.redline).max(train.peak * response);
        let throttle = pedal.max(0.0) * (1.0 - fade).clamp(0.0, 1.0);
        let friction = (train.braking * self.engine_speed / train.redline).min(self.engine_speed / response);
        let free = self.engine_speed
            + (throttle * train.torque_at(self.engine_speed) - (1.0 - throttle) * friction) * response;
        let [biting, shut] = BITING.map(|share| train.idle + share * (train.redline - train.idle));
        let engaged = ((free.max(shaft) - biting) / (shut - biting + train.clutch * response)).clamp(0.0, 1.0);
        let capacity = if gear == 0 { 0.0 } else { train.clutch * engaged * (1.0 - drive.clutch) };
        let holding = (free - shaft) / response;
        let passed = holding.max(-capacity).min(capacity);
        self.is_locked = holding.abs() < capacity && shaft >= train.idle;
        self.engine_speed = (free - passed * response).max(train.idle);
        Output {
            torque: passed.max(0.0) * ratio,
            braking: (-passed).max(0.0) * ratio.abs(),
            inertia: if self.is_locked { train.inertia * ratio * ratio } else { 0.0 },
            brake,
        }
    }

    /// Takes the driven wheels' spin after the solve.
    pub fn follow(&mut self, train: &Powertrain, shaft: f32) {
        if self.is_locked {
            self.engine_speed = (train.ratio(self.gear) * shaft).max(train.idle);
        }
    }

    /// It goes by the road's speed, which wheelspin does not upset.
    fn automatic_gear(&self, train: &Powertrain, throttle: f32, speeds: Speeds) -> i8 {
        let Speeds { road, standing, slowing, climbing } = speeds;
        let reverses =
            if self.gear < 0 { throttle <= 0.0 || road < -standing } else { throttle < 0.0 && road < standing };
        if reverses {
            return -1;
        }
        let upshift = (UPSHIFT[0] + (UPSHIFT[1] - UPSHIFT[0]) * throttle.max(0.0)) * train.redline;
        let lowest_under = |limit: f32| {
            (1..train.top_gear())
                .find(|&gear| train.ratio(gear) * road / train.radius < limit)
                .unwrap_or(train.top_gear())
        };
        match self.gear {
            ..=0 => lowest_under(upshift),
            gear if self.dwell > 0.0 => gear,
            gear => {
                // It does not change up into a gear that it would have to leave again.
                let (next, left) = (lowest_under(upshift), (road - slowing * train.shift_seconds) / train.radius);
                let pull = || train.torque_at(train.ratio(next) * left) * train.ratio(next) / train.radius;
                let holds = || train.ratio(next - 1) * left > DOWNSHIFT * upshift && pull() > RESERVE * climbing;
                if next > gear && holds() { next } else { gear.min(lowest_under(DOWNSHIFT * upshift)) }
            }
        }
    }
}
