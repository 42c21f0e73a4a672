//! Wheels with every value filled in.

use std::f32::consts::TAU;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_physics::Spring;

use super::{Chassis, mean};
use crate::{Check, Error, GRAVITY, Vehicle, VehicleKind, Wheel};

const MOST_WHEELS: usize = 64;
/// In radii: a wheel's width and its travel, and how far its hub lies above the body's underside.
const WIDTH: f32 = 0.65;
pub(crate) const TRAVEL: f32 = 0.8;
const HUB_HEIGHT: f32 = 0.1;
/// In radii, from the body's side, which it would flicker against if both were drawn.
const INSET: f32 = 0.02;
/// The share of its travel that its resting load takes up.
pub(crate) const SAG: f32 = 0.4;
const DAMPING_RATIO: f32 = 0.5;
/// An anti-roll bar's stiffness over its wheels' springs'.
const ANTI_ROLL: f32 = 0.6;
/// A damper gives no more force than at the speed of a fall through this many times the travel.
const BLOW_OFF: f32 = 2.25;
/// A wheel is a disc with this share of the mass that it bears.
const WHEEL_MASS: f32 = 0.05;
/// None counts as bearing less than this share of an even load.
const LEAST_LOAD: f32 = 0.2;
const SLIDE_GRIP: f32 = 0.8;
/// Of tyres that do not steer, and of those that do. Softer ones in front make it run wide rather than spin.
const PEAK_SLIP_ANGLES: [f32; 2] = [0.11, 0.15];
/// In weights on the wheel at rest, at its rim: the brake of one that does not steer, of one that does, and the handbrake.
const BRAKES: [f32; 2] = [0.8, 1.3];
const HANDBRAKE: f32 = 3.0;
/// A track's wheels on each side, its grip across, and its rolling resistance.
const TRACK_WHEELS: usize = 5;
const TRACK_SIDE_GRIP: f32 = 0.6;
const TRACK_RESISTANCE: f32 = 0.04;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct WheelSetup {
    /// Its place in the vehicle's description.
    pub index: usize,
    pub position: Vec3,
    pub radius: f32,
    pub width: f32,
    pub inertia: f32,
    pub travel: f32,
    pub stiffness: f32,
    pub damping: f32,
    /// The damper's greatest force.
    pub blow_off: f32,
    /// Whether it is on one axle with the wheel before it, and the stiffness of the bar between them.
    pub shares_axle: bool,
    pub anti_roll: f32,
    /// In N, on level ground.
    pub resting_load: f32,
    pub grip: f32,
    /// Shares of that.
    pub slide_share: f32,
    pub side_share: f32,
    /// Along and across.
    pub peak_slips: [f32; 2],
    pub load_sensitivity: f32,
    pub rolling_resistance: f32,
    pub steers: bool,
    /// Of the engine's torque. A vehicle's add up to 1, or to 0.
    pub drive_share: f32,
    pub brake_torque: f32,
    pub handbrake_torque: f32,
}

impl WheelSetup {
    pub fn sag(&self) -> f32 {
        (self.resting_load / self.stiffness).min(self.travel)
    }
}

fn usual_radius(kind: VehicleKind, size: Vec3) -> f32 {
    match kind {
        VehicleKind::Motorcycle => 0.16 * size.z,
        _ => (0.085 * size.z).min(0.24 * size.x),
    }
}

/// They stay within the body's outline, so that its colliders meet walls first.
fn usual_wheels(kind: VehicleKind, Chassis { bounds, size, .. }: &Chassis) -> Vec<Wheel> {
    let (radius, middle) = (usual_radius(kind, *size), bounds.centre());
    let (track, reach) = (0.5 * (size.x - WIDTH * radius) - INSET * radius, 0.5 * size.z - 1.5 * radius);
    let wheel = |x: f32, z: f32| {
        Wheel::resting_at(middle.with_y(bounds.min.y + HUB_HEIGHT * radius) + Vec3::new(x, 0.0, z), radius)
    };
    let axle = |z: f32| [wheel(track, z), wheel(-track, z)];
    match kind {
        VehicleKind::Car => [reach, -reach].into_iter().flat_map(axle).collect(),
        VehicleKind::Motorcycle => {
            Vec::from([1.0, -1.0].map(|end| wheel(0.0, end * (0.5 * size.z - radius)).width(0.4 * radius)))
        }
        VehicleKind::Tracked => {
            let axles = (0..TRACK_WHEELS).map(|at| reach * (1.0 - 2.0 * at as f32 / (TRACK_WHEELS - 1) as f32));
            axles.flat_map(axle).map(|it| it.side_grip(TRACK_SIDE_GRIP).rolling_resistance(TRACK_RESISTANCE)).collect()
        }
        // Behind the middle, so that it weighs on its hitch and does not sway.
        VehicleKind::Trailer => axle(-0.15 * size.z).into(),
        VehicleKind::Boat => Vec::new(),
    }
}

/// Where a wheel is among the others.
struct Role {
    load_share: f32,
    is_in_front: bool,
}

pub(super) fn resolve(vehicle: &Vehicle, chassis: &Chassis) -> Result<Vec<WheelSetup>, Error> {
    let usual = usual_wheels(vehicle.kind, chassis);
    let given = if vehicle.wheels.is_empty() { &usual } else { &vehicle.wheels };
    Check::VEHICLE.that(given.len() <= MOST_WHEELS, "wheels", "at most 64")?;
    for (index, wheel) in given.iter().enumerate() {
        Check(Some(index)).bounded("position", wheel.position.as_ref())?;
    }
    let middle = mean(given.iter().map(|wheel| wheel.position)).unwrap_or_default();
    let spread = given.iter().map(|wheel| (wheel.position - middle) * (wheel.position - middle)).sum::<Vec3>();
    // Wheels that are nearer than this along the body are on one axle.
    let near = 0.5 * usual_radius(vehicle.kind, chassis.size);
    let (front, even) = (given.iter().map(|it| it.position.z).fold(f32::MIN, f32::max), (given.len() as f32).recip());
    let resolve = |(index, wheel): (usize, &Wheel)| {
        // The loads of equal springs under a rigid body, which vary linearly.
        let levers = (wheel.position - middle) * (chassis.centre - middle) / spread;
        let shift = Vec3::select(spread.cmpgt(Vec3::splat(near * near)), levers, Vec3::ZERO);
        let is_in_front = wheel.position.z > (front - near).max(middle.z + near);
        let role = Role { load_share: (even + shift.x + shift.z).max(LEAST_LOAD * even), is_in_front };
        resolve_one(index, wheel, &role, (vehicle.kind, chassis))
    };
    let mut wheels = given.iter().enumerate().map(resolve).collect::<Result<Vec<_>, _>>()?;
    let drive = wheels.iter().map(|wheel| wheel.drive_share).sum::<f32>().max(f32::MIN_POSITIVE);
    wheels.iter_mut().for_each(|wheel| wheel.drive_share /= drive);
    wheels.sort_by(|a, b| b.position.z.total_cmp(&a.position.z));
    for axle in wheels.chunk_by_mut(|a, b| a.position.z - b.position.z < near) {
        axle.sort_by(|a, b| b.position.x.total_cmp(&a.position.x));
        if vehicle.wheels.is_empty() && vehicle.kind != VehicleKind::Tracked {
            axle.iter_mut().for_each(|wheel| wheel.anti_roll = ANTI_ROLL * wheel.stiffness);
        }
        for at in (1..axle.len()).rev() {
            (axle[at].shares_axle, axle[at].anti_roll) = (true, 0.5 * (axle[at].anti_roll + axle[at - 1].anti_roll));
        }
        axle[0].anti_roll = 0.0;
    }
    Ok(wheels)
}

fn resolve_one(
    index: usize,
    wheel: &Wheel,
    role: &Role,
    (kind, chassis): (VehicleKind, &Chassis),
) -> Result<WheelSetup, Error> {
    let (check, mass) = (Check(Some(index)), role.load_share * chassis.mass);
    let radius = check.positive("radius", wheel.radius.unwrap_or(usual_radius(kind, chassis.size)))?;
    let travel = check.positive("travel", wheel.travel.unwrap_or(TRAVEL * radius))?;
    let usual = Spring::frequency((GRAVITY / (SAG * travel)).sqrt() / TAU, DAMPING_RATIO);
    let [stiffness, damping] = match wheel.spring.unwrap_or(usual) {
        Spring::Stiffness { stiffness, damping } => [stiffness, damping],
        Spring::Frequency { hertz, damping_ratio } => {
            [TAU * hertz.abs(), 2.0 * damping_ratio].map(|it| it * mass * TAU * hertz)
        }
        _ => [f32::NAN; 2],
    };
    let can_steer = matches!(kind, VehicleKind::Car | VehicleKind::Motorcycle | VehicleKind::Boat);
    let steers = wheel.steers.unwrap_or(can_steer && role.is_in_front);
    check.that(!steers || kind != VehicleKind::Tracked, "steers", "false on a tracked vehicle")?;
    let is_driven = kind != VehicleKind::Trailer && !(kind == VehicleKind::Motorcycle && role.is_in_front);
    let (grip, resting_load) = (check.non_negative("grip", wheel.grip)?, mass * GRAVITY);
    let slide_grip = wheel.slide_grip.unwrap_or(SLIDE_GRIP * grip);
    check.that((0.0..=grip).contains(&slide_grip), "slide_grip", "from 0 to its `grip`")?;
    check.that((0.01..=100.0).contains(&wheel.side_grip), "side_grip", "from 0.01 to 100")?;
    let (brake, handbrake) = (BRAKES[usize::from(steers)], if steers { 0.0 } else { HANDBRAKE });
    Ok(WheelSetup {
        index,
        position: wheel.position,
        radius,
        width: check.positive("width", wheel.width.unwrap_or(WIDTH * radius))?,
        inertia: check.positive(
            "inertia",
            wheel.inertia.unwrap_or((0.5 * WHEEL_MASS * mass * radius * radius).max(crate::TINY)),
        )?,
        travel,
        stiffness: check.non_negative("spring", stiffness)?,
        damping: check.non_negative("spring", damping)?,
        blow_off: damping * (2.0 * GRAVITY * BLOW_OFF * travel).sqrt(),
        shares_axle: false,
        anti_roll: check.non_negative("anti_roll", wheel.anti_roll)?,
        resting_load,
        grip,
        slide_share: if grip > 0.0 { slide_grip / grip } else { 1.0 },
        side_share: wheel.side_grip,
        peak_slips: [
            check.positive("peak_slip", wheel.peak_slip).and(check.share("peak_slip", wheel.peak_slip))?,
            check
                .positive("peak_slip_angle", wheel.peak_slip_angle.unwrap_or(PEAK_SLIP_ANGLES[usize::from(steers)]))?,
        ],
        load_sensitivity: check.share("load_sensitivity", wheel.load_sensitivity)?,
        rolling_resistance: check.share("rolling_resistance", wheel.rolling_resistance)?,
        steers,
        drive_share: check
            .non_negative("drive", wheel.drive.unwrap_or(if is_driven { role.load_share } else { 0.0 }))?,
        brake_torque: check
            .non_negative("brake_torque", wheel.brake_torque.unwrap_or(brake * resting_load * radius))?,
        handbrake_torque: check
            .non_negative("handbrake_torque", wheel.handbrake_torque.unwrap_or(handbrake * resting_load * radius))?,
    })
}
