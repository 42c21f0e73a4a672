//! What the engine, the brakes and the driving aids do to each wheel through a step.
//!
//! ABS and traction control are speeds that a bounded torque holds, so they act within the solver at any tick rate.

use crate::setup::WheelSetup;
use crate::state::WheelMotion;
use crate::{VehicleKind, VehicleState};

/// The aids hold this share of a tyre's peak slip. It gives 96% of the grip, and leaves some for steering.
const AIDED_SLIP: f32 = 0.8;
const LEAST_AIDED_SLIP: f32 = 0.03;
/// In the air, a wheel's bearing resists as this share of its resting load does.
const BEARING_LOAD: f32 = 0.2;
/// Stability control leaves trailing wheels this many times the grip, so that the front slides first.
const REAR_GRIP: f32 = 1.1;
/// Load may move to the leading wheels by this factor before they lose any grip, and they keep at least this share.
const SPARE_UNDERSTEER: f32 = 1.2;
const LEAST_LEADING_GRIP: f32 = 0.1;
/// Tracks slip as they turn, so their speeds differ by this many times what a turn alone asks.
const TRACK_SLIP: f32 = 1.3;
/// One side pulls on the other with at most this many resting loads.
const TRACK_PULL: f32 = 3.0;
/// Load leaves a tyre at least this share of its grip.
const LEAST_GRIP: f32 = 0.3;

/// Torques are in N·m.
#[derive(Default)]
pub(crate) struct Torques {
    pub steady: f32,
    /// Within `bounds`, the hub holds a spin of `speed` plus `rolling` times that at which the wheel would roll.
    pub bounds: [f32; 2],
    pub speed: f32,
    pub rolling: f32,
    /// With its share of the engine's.
    pub inertia: f32,
    /// With at most that force, its tread is kept so many m/s faster than that of the wheel before it.
    pub link_force: f32,
    pub link_speed: f32,
    /// Peak friction along and across.
    pub friction: [f32; 2],
}

impl VehicleState {
    /// Whether a wheel is in the half that comes first. Of one that no wheel steers, none is.
    fn leads(&self, wheel: &WheelSetup) -> bool {
        self.setup.wheelbase > 0.0 && (wheel.position.z > self.setup.middle) == (self.speed >= 0.0)
    }

    /// The slip ratio that the aids hold. Stability control leaves a trailing wheel what it needs across.
    fn aided_slip(&self, own: &WheelSetup, wheel: &WheelMotion) -> f32 {
        let is_spared = self.setup.stability_control && self.setup.wheelbase > 0.0 && !self.leads(own);
        let across = wheel.slip[1] / (own.peak_slips[1] * wheel.road_speed.abs().max(own.crawl()));
        own.peak_slips[0] * if is_spared { (AIDED_SLIP - across.abs()).max(LEAST_AIDED_SLIP) } else { AIDED_SLIP }
    }

    /// Braking moves load to the leading wheels, which would then spin it. This share of their grip across undoes that.
    pub(crate) fn leading_grip(&self) -> f32 {
        let [trailing, leading] = [false, true].map(|leads| {
            let wheels = self.setup.wheels.iter().zip(&self.wheels).filter(|(own, _)| self.leads(own) == leads);
            let (load, resting) = wheels.fold((0.0, 0.0), |sum, (own, it)| (sum.0 + it.load, sum.1 + own.resting_load));
            load / resting
        });
        if trailing < leading { (SPARE_UNDERSTEER * trailing / leading).clamp(LEAST_LEADING_GRIP, 1.0) } else { 1.0 }
    }

    #[inline]
    pub(crate) fn torques(&self, at: usize) -> Torques {
        let (setup, own, wheel) = (&*self.setup, &self.setup.wheels[at], &self.wheels[at]);
        let lever = own.rolling_resistance * own.radius + wheel.contact.map_or(0.0, |it| it.rolling_resistance);
        let resistance = lever * if wheel.contact.is_some() { wheel.load } else { BEARING_LOAD * own.resting_load };
        let mut torques = Torques { inertia: own.inertia, friction: friction(own, wheel), ..Torques::default() };
        let Some(drive) = self.drive else {
            let most = wheel.input.brake_torque + resistance;
            return Torques { steady: wheel.input.drive_torque, bounds: [-most, most], ..torques };
        };
        let (output, slip) = (self.step.output, self.aided_slip(own, wheel));
        let (pull, handbrake) = (output.torque * own.drive_share, drive.handbrake * own.handbrake_torque);
        let braking = output.brake * own.brake_torque + output.braking * own.drive_share + handbrake;
        // The way that it rolls, or zero if it hardly does.
        let way = if wheel.road_speed.abs() > own.crawl() { wheel.road_speed.signum() } else { 0.0 };
        let one_sided = |torque: f32| [torque.min(0.0), torque.max(0.0)];
        (torques.steady, torques.bounds) = (pull, [-braking - resistance, braking + resistance]);
        if braking > 0.0 && setup.abs && handbrake == 0.0 && way != 0.0 {
            (torques.rolling, torques.bounds) = (1.0 - slip, one_sided(-way * (braking + resistance)));
        } else if braking == 0.0 && pull != 0.0 && setup.traction_control {
            let spare = if way * pull > 0.0 { 0.0 } else { slip * own.crawl() / own.radius };
            (torques.rolling, torques.speed) = (1.0 + slip * way * pull.signum(), spare * pull.signum());
            (torques.steady, torques.bounds) = (-way * resistance, one_sided(pull));
        }
        torques.inertia += output.inertia * own.drive_share;
        if let Some(before) = at.checked_sub(1).map(|at| &setup.wheels[at]) {
            if setup.kind == VehicleKind::Tracked {
                torques.link_force = TRACK_PULL * own.resting_load;
                torques.link_speed = TRACK_SLIP * self.steering * (before.position.x - own.position.x);
            } else if own.shares_axle {
                let axle = output.torque.abs() * (own.drive_share + before.drive_share);
                torques.link_force = 0.5 * setup.limited_slip * axle / own.radius;
            }
        }
        if setup.stability_control {
            let [along, across] = setup.safe_friction;
            let (across, kept) =
                if self.leads(own) { (across, self.step.leading_grip) } else { (REAR_GRIP * across, 1.0) };
            torques.friction = [torques.friction[0].min(along), torques.friction[1].min(across) * kept];
        }
        torques
    }
}

fn friction(setup: &WheelSetup, wheel: &WheelMotion) -> [f32; 2] {
    let kept = (1.0 - setup.load_sensitivity * (wheel.load / setup.resting_load - 1.0)).max(LEAST_GRIP);
    let along = wheel.contact.map_or(0.0, |contact| contact.ground.friction) * setup.grip * kept;
    [along, along * setup.side_share]
}
