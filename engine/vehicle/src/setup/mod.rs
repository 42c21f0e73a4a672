//! A vehicle with every value filled in. Defaults follow from its body by Froude's law: times and speeds go as the root
//! of its length.

mod powertrain;
mod wheels;

use glam::Vec3;
pub(crate) use powertrain::Powertrain;
use serde::{Deserialize, Serialize};
use sinew_core::{Aabb, math};
use sinew_physics::{BodyId, BodyKind, Physics};
pub(crate) use wheels::{SAG, TRAVEL, WheelSetup};

use crate::{Blade, Check, Error, GRAVITY, Propeller, Vehicle, VehicleKind};

/// Of the car for which times and speeds are given, in metres.
const CAR_LENGTH: f32 = 4.2;
const DRAG_COEFFICIENT: f32 = 0.4;
/// In radians. Past it, the inner wheel would point backwards.
const MOST_STEER: f32 = 1.2;
/// Stability control leaves the tyres this share of the friction that would tip a rigid body, and no less friction than the second number.
const TIPPING_MARGIN: f32 = 0.7;
const LEAST_FRICTION: f32 = 0.25;
/// A boat's thrust over its weight, and its blades' areas over the square of the side of the water that it displaces.
const THRUST: f32 = 0.45;
const RUDDER_AREA: f32 = 0.08;
const KEEL_AREA: f32 = 0.6;
/// In kg/m³.
const FRESH_WATER: f32 = 1000.0;

/// What is measured of the body, in its own frame.
struct Chassis {
    mass: f32,
    centre: Vec3,
    bounds: Aabb,
    size: Vec3,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub kind: VehicleKind,
    /// Axle by axle from the front, and within each from +X.
    pub wheels: Vec<WheelSetup>,
    /// Unless no wheel is driven.
    pub powertrain: Option<Powertrain>,
    pub limited_slip: f32,
    pub max_steer: f32,
    pub drag: f32,
    pub downforce: f32,
    pub abs: bool,
    pub traction_control: bool,
    pub stability_control: bool,
    pub propeller: Option<Propeller>,
    pub rudder: Option<Blade>,
    pub keel: Option<Blade>,
    pub mass: f32,
    pub length: f32,
    /// How many times a car's its times and speeds are.
    pub pace: f32,
    /// Of its centre of mass over the ground.
    pub height: f32,
    /// The middle of the wheels that do not steer, and how far from there the furthest that does is.
    pub pivot: Vec3,
    pub wheelbase: f32,
    /// The Z midway between its first and last wheels.
    pub middle: f32,
    /// The most friction along and across with which it is safe from tipping over.
    pub safe_friction: [f32; 2],
}

impl Chassis {
    fn of(physics: &Physics, body: BodyId) -> Result<Self, Error> {
        let is_dynamic = physics.body(body)?.kind == BodyKind::Dynamic && !physics.is_walker(body);
        Check::VEHICLE.that(is_dynamic, "body", "dynamic")?;
        let solids = physics.colliders(body)?.iter().filter(|collider| !collider.sensor);
        let bounds = solids.fold(Aabb::EMPTY, |all, it| all.union(&it.shape.bounds().transformed(&it.offset)));
        Check::VEHICLE.that(bounds.min.cmplt(bounds.max).all(), "body", "one with a solid collider")?;
        let centre =
            physics.state(body)?.precise_pose().inverse_transform_point(physics.precise_centre_of_mass(body)?.0);
        Ok(Self { mass: physics.mass(body)?, centre, bounds, size: bounds.max - bounds.min })
    }
}

fn mean(points: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    let (sum, count) = points.fold((Vec3::ZERO, 0.0), |(sum, count), point| (sum + point, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl Setup {
    pub fn new(physics: &Physics, body: BodyId, vehicle: &Vehicle) -> Result<Self, Error> {
        let (chassis, check) = (Chassis::of(physics, body)?, Check::VEHICLE);
        let (wheels, pace) = (wheels::resolve(vehicle, &chassis)?, (chassis.size.z / CAR_LENGTH).sqrt());
        check.that(
            vehicle.max_steer > 0.0 && vehicle.max_steer <= MOST_STEER,
            "max_steer",
            "above 0, and at most 1.2",
        )?;
        let places = || wheels.iter().map(|wheel| wheel.position);
        let pivot = mean(wheels.iter().filter(|wheel| !wheel.steers).map(|wheel| wheel.position));
        let pivot = pivot.or_else(|| mean(places())).unwrap_or(chassis.centre);
        let steered = wheels.iter().filter(|wheel| wheel.steers);
        let wheelbase = steered.map(|wheel| (wheel.position.z - pivot.z).abs()).fold(0.0, f32::max);
        let floor = mean(wheels.iter().map(|wheel| wheel.position + Vec3::Y * (wheel.sag() - wheel.radius)));
        let height = floor.map_or(0.0, |floor| chassis.centre.y - floor.y).max(crate::TINY);
        let stance = Aabb::of_points(places());
        let room = (stance.max - chassis.centre).min(chassis.centre - stance.min);
        // What has its wheels in one line is held up by something else.
        let safe = |room: f32| if room > 0.0 { (TIPPING_MARGIN * room / height).max(LEAST_FRICTION) } else { f32::MAX };
        let (propeller, [rudder, keel]) = water_gear(vehicle, &chassis)?;
        Ok(Self {
            kind: vehicle.kind,
            powertrain: Powertrain::new(vehicle, &wheels, chassis.mass, pace)?,
            wheels,
            limited_slip: check.share("limited_slip", vehicle.limited_slip)?,
            max_steer: vehicle.max_steer,
            drag: check
                .non_negative("drag", vehicle.drag.unwrap_or(DRAG_COEFFICIENT * chassis.size.x * chassis.size.y))?,
            downforce: check.non_negative("downforce", vehicle.downforce)?,
            abs: vehicle.abs,
            traction_control: vehicle.traction_control,
            stability_control: vehicle.stability_control,
            propeller,
            rudder,
            keel,
            mass: chassis.mass,
            length: chassis.size.z,
            pace,
            height,
            pivot,
            wheelbase,
            middle: if stance.min.z <= stance.max.z { stance.centre().z } else { 0.0 },
            safe_friction: [
                safe(room.z),
                if vehicle.kind == VehicleKind::Motorcycle { f32::MAX } else { safe(room.x) },
            ],
        })
    }
}

fn water_gear(vehicle: &Vehicle, chassis: &Chassis) -> Result<(Option<Propeller>, [Option<Blade>; 2]), Error> {
    let (check, is_boat) = (Check::VEHICLE, vehicle.kind == VehicleKind::Boat);
    let side = math::cbrt(chassis.mass / FRESH_WATER);
    let area = RUDDER_AREA * side * side;
    // Under the stern, and so low that it stays wet as the hull pitches.
    let stern = chassis.bounds.min.with_x(chassis.centre.x) - Vec3::Y * (0.5 * area.sqrt());
    let propeller = vehicle.propeller.or(is_boat.then(|| Propeller::new(stern, THRUST * chassis.mass * GRAVITY)));
    let rudder = vehicle.rudder.or(is_boat.then(|| Blade::new(stern, area)));
    if let Some(Propeller { position, thrust }) = propeller {
        check.bounded("propeller.position", position.as_ref())?;
        check.positive("propeller.thrust", thrust)?;
    }
    let middle = chassis.centre.with_y(chassis.bounds.min.y);
    let keel = vehicle.keel.or(is_boat.then(|| Blade::new(middle, KEEL_AREA * side * side)));
    for (blade, keys) in [(rudder, ["rudder.position", "rudder.area"]), (keel, ["keel.position", "keel.area"])] {
        if let Some(Blade { position, area }) = blade {
            check.bounded(keys[0], position.as_ref())?;
            check.positive(keys[1], area)?;
        }
    }
    Ok((propeller, [rudder, keel]))
}
