//! The `vehicles` list, and the actions that drive them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sinew::physics::{BodyId, Physics};
use sinew::vehicle::{Blade, Engine, Error, Fleet, Gearbox, Propeller, WheelInput};
use sinew::{Body, Drive, Shape, StableId, Vehicle, VehicleKind, Wheel, assets};

use crate::body::Kind;
use crate::error::Fault;
use crate::reader::{Placed, Positive, Vector, exclusive, words};
use crate::scene::motor::SpringSpec;
use crate::scene::{Action, Change, KeyContext, Scene, SceneKey, Spawner};

words!(KindWord for VehicleKind: Car, Motorcycle, Tracked, Trailer, Boat);

/// Makes a body a vehicle. What is not given follows from the body's size and mass.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = exclusive(&[["wheels", "model"]]))]
pub(crate) struct VehicleKeys {
    /// The name of a dynamic body, which faces its own +Z and holds the whole mass.
    body: Placed<String>,
    #[serde(default)]
    kind: KindWord,
    /// With none, it gets those of its kind.
    wheels: Option<Vec<Placed<WheelKeys>>>,
    model: Option<ModelKeys>,
    engine: Option<EngineKeys>,
    gearbox: Option<GearboxKeys>,
    /// The share of an axle's torque that may pass from its faster wheel to its slower.
    limited_slip: Option<f32>,
    /// At full lock, in radians.
    max_steer: Option<f32>,
    /// The drag coefficient times the frontal area, in m².
    drag: Option<f32>,
    /// The same for the air's push along its -Y.
    downforce: Option<f32>,
    /// True unless given.
    abs: Option<bool>,
    /// True unless given.
    traction_control: Option<bool>,
    /// True unless given.
    stability_control: Option<bool>,
    propeller: Option<PropellerKeys>,
    rudder: Option<BladeKeys>,
    keel: Option<BladeKeys>,
}

#[derive(Deserialize, JsonSchema)]
struct WheelKeys {
    /// Its centre in the body's frame, with the suspension fully out.
    position: Vector,
    radius: Option<f32>,
    width: Option<f32>,
    /// About its axle, in kg·m².
    inertia: Option<f32>,
    /// How far it can rise along the body's +Y.
    travel: Option<f32>,
    spring: Option<SpringSpec>,
    /// In N for each metre that it has risen above the other wheel of its axle.
    anti_roll: Option<f32>,
    /// Its peak friction on a surface of friction 1.
    grip: Option<f32>,
    /// Its sliding friction there.
    slide_grip: Option<f32>,
    /// Its grip across, as a share of that along.
    side_grip: Option<f32>,
    /// The slip ratio at which it grips best.
    peak_slip: Option<f32>,
    /// The same for the tangent of its slip angle.
    peak_slip_angle: Option<f32>,
    /// The share of its grip that it loses at twice its resting load.
    load_sensitivity: Option<f32>,
    /// As a share of its load.
    rolling_resistance: Option<f32>,
    steers: Option<bool>,
    /// Its weight in the split of the engine's torque.
    drive: Option<f32>,
    /// In N·m.
    brake_torque: Option<f32>,
    /// In N·m.
    handbrake_torque: Option<f32>,
}

/// A model whose wheels are found by their names.
#[derive(Deserialize, JsonSchema)]
struct ModelKeys {
    file: Placed<String>,
    scale: Option<Positive>,
}

#[derive(Deserialize, JsonSchema)]
struct EngineKeys {
    /// Pairs of a speed in rad/s and a torque in N·m, from idle to the top speed.
    torque_curve: Vec<[f32; 2]>,
    /// In kg·m².
    inertia: Option<f32>,
    /// At its top speed with the throttle shut, in N·m.
    braking: Option<f32>,
    /// In N·m.
    clutch_torque: Option<f32>,
}

#[derive(Deserialize, JsonSchema)]
struct GearboxKeys {
    /// From first gear, with the final drive included.
    ratios: Vec<f32>,
    reverse: Option<f32>,
    shift_seconds: Option<f32>,
}

#[derive(Deserialize, JsonSchema)]
struct PropellerKeys {
    /// In the body's frame.
    position: Vector,
    /// In N.
    thrust: f32,
}

#[derive(Deserialize, JsonSchema)]
struct BladeKeys {
    /// In the body's frame.
    position: Vector,
    /// In m².
    area: f32,
}

/// Copies the keys that are given: `fields` over their defaults, and `options` as they are.
macro_rules! take {
    ($to:ident, $from:expr, fields [$($field:ident),*], options [$($option:ident),*]) => {
        $( $to.$field = $from.$field.unwrap_or($to.$field); )*
        $( $to.$option = $from.$option; )*
    };
}

impl WheelKeys {
    fn build(&self) -> Wheel {
        let mut wheel = Wheel::at(self.position.0);
        take!(wheel, self,
            fields [anti_roll, grip, side_grip, peak_slip, load_sensitivity, rolling_resistance],
            options [radius, width, inertia, travel, slide_grip, peak_slip_angle, steers, drive, brake_torque, handbrake_torque]);
        wheel.spring = self.spring.map(Into::into);
        wheel
    }
}

impl ModelKeys {
    fn wheels(&self, scene: &KeyContext<'_>) -> Result<Vec<Wheel>, Fault> {
        let model = assets::load_model(scene.folder().join(&*self.file)).map_err(|error| self.file.fault(error))?;
        let (found, scale) =
            (sinew::find_wheels(&model).map_err(|error| self.file.fault(error))?, self.scale.map_or(1.0, f32::from));
        let scaled = |(_, mut wheel): (usize, Wheel)| {
            wheel.position *= scale;
            [wheel.radius, wheel.width] = [wheel.radius, wheel.width].map(|length| length.map(|it| it * scale));
            wheel
        };
        Ok(found.into_iter().map(scaled).collect())
    }
}

impl VehicleKeys {
    fn build(&self, scene: &KeyContext<'_>) -> Result<Vehicle, Fault> {
        let mut vehicle = Vehicle::new(self.kind.into()).wheels(self.wheels.iter().flatten().map(|keys| keys.build()));
        vehicle.wheels.extend(self.model.as_ref().map(|model| model.wheels(scene)).transpose()?.into_iter().flatten());
        take!(vehicle, self, fields [limited_slip, max_steer, downforce, abs, traction_control, stability_control], options [drag]);
        vehicle.engine = self.engine.as_ref().map(|keys| {
            let mut engine = Engine::new(&keys.torque_curve);
            take!(engine, keys, fields [], options [inertia, braking, clutch_torque]);
            engine
        });
        vehicle.gearbox = self.gearbox.as_ref().map(|keys| {
            let mut gearbox = Gearbox::new(&keys.ratios);
            take!(gearbox, keys, fields [], options [reverse, shift_seconds]);
            gearbox
        });
        vehicle.propeller = self.propeller.as_ref().map(|keys| Propeller::new(keys.position.0, keys.thrust));
        [vehicle.rudder, vehicle.keel] =
            [&self.rudder, &self.keel].map(|keys| keys.as_ref().map(|keys| Blade::new(keys.position.0, keys.area)));
        Ok(vehicle)
    }
}

/// A vehicle on a stand-in for its body, so that the engine's own checks can be made as the scene is read.
struct Trial {
    physics: Physics,
    fleet: Fleet,
    body: BodyId,
}

impl Trial {
    fn of(vehicle: &Vehicle) -> Result<Self, Error> {
        let (mut physics, mut fleet) = (Physics::new(), Fleet::default());
        let body = physics.add_body([0.0; 3], Body::dynamic(), [Shape::cuboid([1.0, 0.5, 2.0])?])?;
        fleet.set(&mut physics, body, vehicle)?;
        Ok(Self { physics, fleet, body })
    }
}

/// By the ids of their bodies.
#[derive(Debug, Default)]
pub(crate) struct Vehicles(BTreeMap<StableId, Vehicle>);

impl Vehicles {
    pub fn contains(&self, id: StableId) -> bool {
        self.0.contains_key(&id)
    }

    pub fn all(&self) -> impl Iterator<Item = &Vehicle> {
        self.0.values()
    }
}

impl SceneKey for Vehicles {
    const NAME: &str = "vehicles";
    type Value = Vec<Placed<VehicleKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let mut vehicles = Self::default();
        for keys in &list {
            if scene.body_spec(&keys.body)?.options.kind != Kind::Dynamic {
                return Err(keys
                    .body
                    .fault(format!("a vehicle's `body` must be dynamic, and `{}` is not", keys.body.value)));
            }
            let vehicle = keys.build(scene)?;
            Trial::of(&vehicle).map_err(|error| match error {
                Error::BadValue { wheel, key, .. } => {
                    let wheel = wheel.and_then(|wheel| keys.wheels.as_ref()?.get(wheel));
                    wheel.map_or(&keys.place, |wheel| &wheel.place).fault_at(&Vec::from_iter(key.split('.')), error)
                }
                error => keys.fault(error),
            })?;
            if vehicles.0.insert(scene.body(&keys.body)?, vehicle).is_some() {
                return Err(keys.body.fault(format!("`{}` is a vehicle already", keys.body.value)));
            }
        }
        Ok(vehicles)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        self.0
            .iter()
            .try_for_each(|(&id, vehicle)| Ok(spawner.world.insert_one(spawner.entity(id)?, vehicle.clone())?))
    }
}

/// Fully on or off, or a share.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Lever {
    Switch(bool),
    Share(f32),
}

/// A driver's controls. What is not given is let go.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DriveKeys {
    /// From -1 to 1.
    throttle: Option<f32>,
    /// From 0 to 1.
    brake: Option<f32>,
    /// From -1 to 1, which turns towards the body's +X.
    steer: Option<f32>,
    handbrake: Option<Lever>,
    /// How far it is held open, from 0 to 1.
    clutch: Option<f32>,
    /// From 1, with 0 for neutral and -1 for reverse. Automatic unless given.
    gear: Option<i8>,
}

impl DriveKeys {
    pub fn drive(&self) -> Drive {
        let mut drive = Drive::default();
        take!(drive, self, fields [throttle, brake, steer, clutch], options [gear]);
        drive.handbrake(match self.handbrake.unwrap_or(Lever::Switch(false)) {
            Lever::Switch(on) => on.into(),
            Lever::Share(share) => share,
        })
    }
}

/// Each list has a number for each wheel. One that is not given is zeros.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct WheelLists {
    /// In radians, towards the body's +X.
    steer: Option<Vec<f32>>,
    /// In N·m.
    drive_torque: Option<Vec<f32>>,
    /// In N·m.
    brake_torque: Option<Vec<f32>>,
}

impl WheelLists {
    pub fn inputs(&self, wheels: usize) -> Result<Vec<WheelInput>, sinew::Error> {
        let lists =
            [("`steer`", &self.steer), ("`drive_torque`", &self.drive_torque), ("`brake_torque`", &self.brake_torque)];
        if let Some(&(name, _)) = lists.iter().find(|(_, list)| list.as_ref().is_some_and(|it| it.len() != wheels)) {
            return Err(sinew::Error::OutOfRange { name, wanted: "a list with a number for each wheel" });
        }
        let input = |wheel: usize| {
            let [steer, drive, brake] = lists.map(|(_, list)| list.as_ref().map_or(0.0, |list| list[wheel]));
            WheelInput::default().steer(steer).drive_torque(drive).brake_torque(brake)
        };
        Ok((0..wheels).map(input).collect())
    }
}

pub(super) fn check_action(scene: &Scene, Action { offset, target, change, .. }: &Action) -> Result<(), Fault> {
    if !matches!(change, Change::Drive(_) | Change::Wheels(_)) {
        return Ok(());
    }
    let vehicle = scene.key::<Vehicles>().and_then(|vehicles| vehicles.0.get(&scene.id(target.group, target.index)));
    let vehicle =
        vehicle.ok_or_else(|| Fault::new(*offset, format!("`{}` is not among the `vehicles`", target.name)))?;
    let try_out = || -> Result<(), sinew::Error> {
        let Trial { mut physics, mut fleet, body } = Trial::of(vehicle)?;
        match change {
            Change::Drive(keys) => fleet.drive(&mut physics, body, keys.drive())?,
            Change::Wheels(lists) => {
                fleet.drive_wheels(&mut physics, body, &lists.inputs(fleet.get(body)?.wheels().count())?)?
            }
            _ => {}
        }
        Ok(())
    };
    try_out().map_err(|error| Fault::new(*offset, error))
}
