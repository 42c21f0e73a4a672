//! Turns the steering into each wheel's heading, and a way to follow into controls.

use glam::{Vec2, Vec3, Vec3Swizzles};
use sinew_core::math;

use crate::{Drive, VehicleKind, VehicleState};

/// From straight ahead to full lock, for a car and for a motorcycle of its length, which must lean as it goes.
const STEERING_SECONDS: [f32; 2] = [0.25, 0.6];
/// Stability control steers for no more than so many times gravity sideways, less on a motorcycle, and for no more than
/// this share of what the tyres can give.
const MOST_CORNERING: [f32; 2] = [0.85, 0.6];
const GRIP_USED: f32 = 0.9;
/// What front tyres slip by more than rear ones then, in radians.
const UNDERSTEER: f32 = 0.02;
/// Where the steered wheels trail, as in reverse, it turns by more than it is steered, and so gets this share.
const TRAILING_SHARE: f32 = 0.6;
/// Of a tracked vehicle of a car's length, in rad/s.
const FASTEST_PIVOT: f32 = 1.2;

/// A driver aims so many lengths ahead, or so many of a car's seconds if that is further.
const AIM_LENGTHS: f32 = 0.8;
const AIM_SECONDS: f32 = 0.45;
/// A driver corners and brakes at this share of what stability control allows.
const CAUTION: f32 = 0.6;
/// Pedals are right down at this error of speed, in a car's m/s.
const PEDAL_BAND: f32 = 1.0;
/// It steers further by this share of the curvature that it lacks, and by less below this speed in a car's m/s.
const CORRECTION: f32 = 0.6;
const LEAST_SPEED: f32 = 5.0;
/// Full steering takes this share from its braking, since they share the tyres.
const TRAIL_BRAKING: f32 = 0.7;
/// It has arrived within this share of its length.
const ARRIVED: f32 = 0.05;

impl VehicleState {
    /// The greatest safe acceleration across, in m/s².
    fn cornering(&self, gravity: f32) -> f32 {
        let grips = self
            .setup
            .wheels
            .iter()
            .zip(&self.wheels)
            .filter_map(|(setup, wheel)| Some(setup.grip * setup.side_share * wheel.contact?.ground.friction));
        let (sum, count) = grips.fold((0.0, 0.0), |(sum, count), grip| (sum + grip, count + 1.0));
        let grip = self.setup.safe_friction[1].min(if count > 0.0 { sum / count } else { f32::MAX });
        gravity * MOST_CORNERING[usize::from(self.setup.kind == VehicleKind::Motorcycle)].min(GRIP_USED * grip)
    }

    /// What a `steer` of 1 asks for: a curvature, or of tracks a rate of turn.
    fn full_steering(&self, gravity: f32) -> f32 {
        let (setup, speed) = (&self.setup, self.speed.abs().max(f32::EPSILON));
        let cornering = if setup.stability_control { self.cornering(gravity) } else { f32::INFINITY };
        match setup.kind {
            VehicleKind::Tracked => (FASTEST_PIVOT / setup.pace).min(cornering / speed),
            _ if setup.wheelbase == 0.0 => 0.0,
            _ => {
                let steered_lead =
                    setup.wheels.iter().any(|it| it.steers && (it.position.z - setup.middle) * self.speed > 0.0);
                let safe = cornering / (speed * speed);
                let safe = if steered_lead { safe + UNDERSTEER / setup.wheelbase } else { TRAILING_SHARE * safe };
                (math::tan(setup.max_steer) / setup.wheelbase).min(safe)
            }
        }
    }

    /// Moves the steering towards what is asked, with each wheel square to one centre (Ackermann's rule).
    pub(crate) fn steer(&mut self, share: f32, seconds: f32) {
        let (setup, full) = (&*self.setup, self.full_steering(self.step.gravity.length()));
        let swing = STEERING_SECONDS[usize::from(setup.kind == VehicleKind::Motorcycle)] * setup.pace;
        let most = full.max(self.steering.abs()) * seconds / swing;
        self.steering += (share * full - self.steering).max(-most).min(most);
        for (own, wheel) in setup.wheels.iter().zip(&mut self.wheels) {
            let arm = (own.position - setup.pivot) * self.steering;
            wheel.heading = if own.steers { Vec2::new(arm.z, 1.0 - arm.x).normalize_or(Vec2::Y) } else { Vec2::Y };
        }
    }

    /// Of the circle that its wheels would roll on.
    pub(crate) fn steered_curvature(&self) -> f32 {
        let steered = self.setup.wheels.iter().zip(&self.wheels).find(|(own, _)| own.steers);
        steered.map_or(0.0, |(own, wheel)| {
            let arm = own.position - self.setup.pivot;
            wheel.heading.x / (arm.z * wheel.heading.y + arm.x * wheel.heading.x)
        })
    }

    /// How far apart the points for [`follow`](Self::follow) are to be, in metres. The first is as far as its aim.
    pub fn look_ahead(&self) -> f32 {
        (AIM_LENGTHS * self.setup.length).max(AIM_SECONDS * self.setup.pace * self.speed.abs())
    }

    /// The controls that take it through some points ahead, in the body's frame, by pure pursuit (Coulter 1992).
    ///
    /// It keeps to `speed` in m/s, but slows for bends, and so that it could stop at the last point.
    pub fn follow(&self, points: &[Vec3], speed: f32) -> Drive {
        let (setup, braking) = (&self.setup, CAUTION * self.cornering(self.gravity));
        let (Some(aim), Some(last)) = (points.first(), points.last()) else { return Drive::default().brake(1.0) };
        let (mut allowed, mut way) = (speed, aim.xz().length());
        for &[a, b, c] in points.array_windows() {
            let [a, b, c] = [a, b, c].map(|point| point.xz());
            let radius = a.distance(b) * b.distance(c) * c.distance(a) / (2.0 * (b - a).perp_dot(c - b).abs());
            allowed = allowed.min((braking * (radius + 2.0 * (way - aim.xz().length()))).sqrt());
            way += a.distance(b);
        }
        way += points.last_chunk().map_or(0.0, |&[a, b]| a.xz().distance(b.xz()));
        // An end that it has just passed is not worth turning round for.
        if way < self.look_ahead() && last.z < ARRIVED * setup.length {
            return Drive::default().brake(1.0);
        }
        let aim = (*aim - setup.pivot).xz();
        let curvature = 2.0 * aim.x / aim.length_squared().max(f32::MIN_POSITIVE);
        let steer = match setup.kind {
            _ if aim.y < 0.0 => aim.x.signum(),
            VehicleKind::Tracked => {
                curvature * self.speed.abs().max(PEDAL_BAND * setup.pace) / self.full_steering(self.gravity)
            }
            VehicleKind::Boat => 2.0 * curvature * setup.length,
            _ => {
                let lack = (curvature * self.speed - self.yaw_rate) / self.speed.abs().max(LEAST_SPEED * setup.pace);
                (curvature + CORRECTION * lack) / self.full_steering(self.gravity)
            }
        };
        let allowed = allowed.min((braking * (2.0 * way).min(curvature.abs().recip())).sqrt());
        let pedal = ((allowed - self.speed) / (PEDAL_BAND * setup.pace)).clamp(-1.0, 1.0);
        let steer = if steer.is_nan() { 0.0 } else { steer.clamp(-1.0, 1.0) };
        let shared = if setup.wheelbase > 0.0 { TRAIL_BRAKING * steer.abs() } else { 0.0 };
        Drive::default().throttle(pedal.max(0.0)).brake((-pedal).clamp(0.0, 1.0 - shared)).steer(steer)
    }
}
