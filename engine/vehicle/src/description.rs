//! What users say about a vehicle. Whatever is `None` follows from the body's size and mass.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::{SimState, setters};
use sinew_physics::Spring;

/// How a vehicle is steered and held up, and what it has unless it is told.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VehicleKind {
    /// Four driven wheels, of which the front ones steer.
    #[default]
    Car,
    /// Two wheels in line, of which the rear one is driven. It leans into its turns.
    Motorcycle,
    /// Five wheels on each side, which steer by their speeds.
    #[doc(alias = "tank")]
    Tracked,
    /// Two wheels that neither drive nor steer.
    Trailer,
    /// A propeller, a rudder, a keel, and no wheels.
    Boat,
}

/// Makes a dynamic body a vehicle, which faces its own +Z. The body holds the whole mass.
#[derive(Debug, PartialEq, Serialize, Deserialize, SimState)]
#[serde(default)]
#[non_exhaustive]
#[must_use]
#[doc(alias("car", "raycast vehicle"))]
pub struct Vehicle {
    /// How it is steered and held up.
    pub kind: VehicleKind,
    /// Up to 64. With none, it gets those of its kind.
    pub wheels: Vec<Wheel>,
    /// Its torque curve and inertia.
    pub engine: Option<Engine>,
    /// Its ratios, from the engine to the wheels.
    pub gearbox: Option<Gearbox>,
    /// The share of an axle's torque that may pass from its faster wheel to its slower. The default, 0, is an open differential.
    #[doc(alias("differential", "lsd"))]
    pub limited_slip: f32,
    /// At full lock, of a wheel midway between the steered ones, in radians. The default is 0.6.
    pub max_steer: f32,
    /// The drag coefficient times the frontal area, in m².
    pub drag: Option<f32>,
    /// The same for the air's push along its -Y. The default is 0.
    pub downforce: f32,
    /// Whether the brakes ease off before a wheel locks. The default is true.
    pub abs: bool,
    /// Whether a wheel's torque eases off before it spins. The default is true.
    pub traction_control: bool,
    /// Whether it steers no further than its speed allows, and slides before it would tip over. The default is true.
    pub stability_control: bool,
    /// What drives it in water.
    pub propeller: Option<Propeller>,
    /// What steers it there. It turns by up to `max_steer`, in the water's flow and in the propeller's jet.
    pub rudder: Option<Blade>,
    /// What keeps it from sliding sideways there.
    pub keel: Option<Blade>,
}

impl Default for Vehicle {
    fn default() -> Self {
        Self::car()
    }
}

impl Vehicle {
    /// One of a kind, which suits whatever body it is given to.
    pub fn new(kind: VehicleKind) -> Self {
        Self {
            kind,
            wheels: Vec::new(),
            engine: None,
            gearbox: None,
            limited_slip: 0.0,
            max_steer: 0.6,
            drag: None,
            downforce: 0.0,
            abs: true,
            traction_control: true,
            stability_control: true,
            propeller: None,
            rudder: None,
            keel: None,
        }
    }

    /// A [car](VehicleKind::Car), from a toy to a lorry.
    pub fn car() -> Self {
        Self::new(VehicleKind::Car)
    }

    setters! {
        wheels(wheels: impl IntoIterator<Item = Wheel>) => wheels.into_iter().collect();
        engine(engine: Engine) => Some(engine);
        gearbox(gearbox: Gearbox) => Some(gearbox);
        limited_slip(share: f32) => share;
        max_steer(radians: f32) => radians;
        drag(square_metres: f32) => Some(square_metres);
        downforce(square_metres: f32) => square_metres;
        abs(on: bool) => on;
        traction_control(on: bool) => on;
        stability_control(on: bool) => on;
        propeller(propeller: Propeller) => Some(propeller);
        rudder(rudder: Blade) => Some(rudder);
        keel(keel: Blade) => Some(keel);
    }
}

/// A wheel with its suspension, tyre and brake. Lengths are in metres, in the body's frame.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[must_use]
#[doc(alias("tire", "tyre", "suspension"))]
pub struct Wheel {
    /// Its centre with the suspension fully out, where the spring exerts no force.
    pub position: Vec3,
    /// Of its tread.
    pub radius: Option<f32>,
    /// From side to side.
    pub width: Option<f32>,
    /// About its axle, in kg·m².
    pub inertia: Option<f32>,
    /// How far it can rise along the body's +Y before its bump stop.
    pub travel: Option<f32>,
    /// A frequency is for the share of the mass that the wheel bears.
    pub spring: Option<Spring>,
    /// Its anti-roll bar's force for each metre that it has risen above the other wheel of its axle, in N/m. The default is 0.
    #[doc(alias = "sway bar")]
    pub anti_roll: f32,
    /// Its peak friction on a surface of friction 1. The default, 1.5, gives 0.9 on the default material.
    pub grip: f32,
    /// Its friction there while it skids. Unless given, 80% of `grip`.
    pub slide_grip: Option<f32>,
    /// Its grip across, as a share of that along. The default is 1.
    pub side_grip: f32,
    /// The slip ratio at which it grips best. The default is 0.12.
    pub peak_slip: f32,
    /// The same for the tangent of its slip angle. Unless given, 0.15 if it steers and otherwise 0.11.
    pub peak_slip_angle: Option<f32>,
    /// The share of its grip that it loses at twice its resting load. The default is 0.
    pub load_sensitivity: f32,
    /// As a share of its load. The default is 0.015.
    pub rolling_resistance: f32,
    /// Unless given, those of the front axle do.
    pub steers: Option<bool>,
    /// Its weight in the split of the engine's torque. At 0 it rolls freely.
    pub drive: Option<f32>,
    /// At full brake, in N·m.
    pub brake_torque: Option<f32>,
    /// At full handbrake, in N·m. Unless given, enough to lock a wheel that does not steer.
    pub handbrake_torque: Option<f32>,
}

impl Default for Wheel {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Wheel {
    /// With that [`position`](#structfield.position).
    pub fn at(position: impl Into<Vec3>) -> Self {
        Self {
            position: position.into(),
            radius: None,
            width: None,
            inertia: None,
            travel: None,
            spring: None,
            anti_roll: 0.0,
            grip: 1.5,
            slide_grip: None,
            side_grip: 1.0,
            peak_slip: 0.12,
            peak_slip_angle: None,
            load_sensitivity: 0.0,
            rolling_resistance: 0.015,
            steers: None,
            drive: None,
            brake_torque: None,
            handbrake_torque: None,
        }
    }

    /// One of that radius, whose centre is at `hub` while it bears its vehicle on the default suspension.
    pub fn resting_at(hub: impl Into<Vec3>, radius: f32) -> Self {
        Self::at(hub.into() - Vec3::Y * (crate::setup::SAG * crate::setup::TRAVEL * radius)).radius(radius)
    }

    setters! {
        radius(metres: f32) => Some(metres);
        width(metres: f32) => Some(metres);
        inertia(kilogram_square_metres: f32) => Some(kilogram_square_metres);
        travel(metres: f32) => Some(metres);
        spring(spring: Spring) => Some(spring);
        anti_roll(newtons_per_metre: f32) => newtons_per_metre;
        grip(coefficient: f32) => coefficient;
        slide_grip(coefficient: f32) => Some(coefficient);
        side_grip(share: f32) => share;
        peak_slip(ratio: f32) => ratio;
        peak_slip_angle(tangent: f32) => Some(tangent);
        load_sensitivity(share: f32) => share;
        rolling_resistance(share: f32) => share;
        steers(on: bool) => Some(on);
        drive(weight: f32) => Some(weight);
        brake_torque(newton_metres: f32) => Some(newton_metres);
        handbrake_torque(newton_metres: f32) => Some(newton_metres);
    }
}

/// An engine. Its speeds are in rad/s, of which one is 9.55 rpm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
pub struct Engine {
    /// Rising speeds, each with its torque at full throttle in N·m. It idles at the first, and is cut off past the last.
    pub torque_curve: Vec<[f32; 2]>,
    /// With its flywheel, in kg·m².
    #[serde(default)]
    pub inertia: Option<f32>,
    /// The torque that slows it at its top speed with the throttle shut, in N·m.
    #[serde(default)]
    pub braking: Option<f32>,
    /// The most that its clutch passes on, in N·m. Unless given, 1.5 times its peak.
    #[serde(default)]
    pub clutch_torque: Option<f32>,
}

impl Engine {
    /// With that [`torque_curve`](#structfield.torque_curve).
    pub fn new(torque_curve: &[[f32; 2]]) -> Self {
        Self { torque_curve: torque_curve.to_vec(), inertia: None, braking: None, clutch_torque: None }
    }

    setters! {
        inertia(kilogram_square_metres: f32) => Some(kilogram_square_metres);
        braking(newton_metres: f32) => Some(newton_metres);
        clutch_torque(newton_metres: f32) => Some(newton_metres);
    }
}

/// The engine's turns for each of the wheels', with the final drive included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
#[doc(alias = "transmission")]
pub struct Gearbox {
    /// Up to 32 falling ratios, from first gear.
    pub ratios: Vec<f32>,
    /// Above zero too. Unless given, that of first gear.
    #[serde(default)]
    pub reverse: Option<f32>,
    /// For which a change of gear cuts the drive.
    #[serde(default)]
    pub shift_seconds: Option<f32>,
}

impl Gearbox {
    /// With those [`ratios`](#structfield.ratios).
    pub fn new(ratios: &[f32]) -> Self {
        Self { ratios: ratios.to_vec(), reverse: None, shift_seconds: None }
    }

    setters! {
        reverse(ratio: f32) => Some(ratio);
        shift_seconds(seconds: f32) => Some(seconds);
    }
}

/// Pushes along the body's +Z while it is under water.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Propeller {
    /// In the body's frame.
    pub position: Vec3,
    /// At full throttle, in N.
    pub thrust: f32,
}

impl Propeller {
    /// At that place, with that thrust.
    pub fn new(position: impl Into<Vec3>, thrust: f32) -> Self {
        Self { position: position.into(), thrust }
    }
}

/// An upright plate along the body, which acts while it is under water.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Blade {
    /// In the body's frame.
    pub position: Vec3,
    /// In m².
    pub area: f32,
}

impl Blade {
    /// At that place, with that area.
    pub fn new(position: impl Into<Vec3>, area: f32) -> Self {
        Self { position: position.into(), area }
    }
}
