//! All the vehicles of a world, and their part of a step.

use serde::{Deserialize, Serialize};
use sinew_core::{Position, SimState, Team, math, zone};
use sinew_physics::{BodyId, BodyKind, Physics};

use crate::drivetrain::{Drivetrain, Output, Speeds};
use crate::ground::Casts;
use crate::setup::{Setup, WheelSetup};
use crate::state::Step;
use crate::{Check, Drive, Error, Flow, Vehicle, VehicleKind, VehicleState, WheelInput, WheelSolver};

const VEHICLES_PER_TASK: usize = 16;
/// A sleeper's wheels are cast once in this many steps.
const STEPS_BETWEEN_LOOKS: u64 = 8;

/// The vehicles of one physics world. A clone, or its form in any serde format, goes with a snapshot of that world.
#[derive(Debug, Default, Serialize, Deserialize, SimState)]
pub struct Fleet {
    /// In order of body.
    vehicles: Vec<VehicleState>,
}

impl Fleet {
    fn search(&self, body: BodyId) -> Result<usize, usize> {
        self.vehicles.binary_search_by_key(&body, |vehicle| vehicle.body)
    }

    /// Makes a body a vehicle, tuned to the size and mass that it has now. One that is a vehicle already keeps its
    /// controls and its motion, unless its number of wheels changes.
    pub fn set(&mut self, physics: &mut Physics, body: BodyId, vehicle: &Vehicle) -> Result<(), Error> {
        let mut new = VehicleState::new(body, Setup::new(physics, body, vehicle)?);
        match self.search(body) {
            Ok(index) => {
                let old = &mut self.vehicles[index];
                old.drive.map(|drive| drive.validate(&new.setup)).transpose()?;
                let order = |it: &VehicleState| Vec::from_iter(it.setup.wheels.iter().map(|wheel| wheel.index));
                if order(old) == order(&new) {
                    old.setup = new.setup;
                } else {
                    new.drive = old.drive;
                    *old = new;
                }
            }
            Err(index) => self.vehicles.insert(index, new),
        }
        Ok(physics.wake(body)?)
    }

    /// Makes a vehicle a plain body again. One whose body is removed goes by itself.
    pub fn remove(&mut self, physics: &mut Physics, body: BodyId) -> Result<(), Error> {
        self.vehicles.remove(self.search(body).map_err(|_| Error::NoVehicle)?);
        Ok(physics.wake(body)?)
    }

    /// A body's vehicle.
    pub fn get(&self, body: BodyId) -> Result<&VehicleState, Error> {
        self.search(body).map(|index| &self.vehicles[index]).map_err(|_| Error::NoVehicle)
    }

    fn get_mut(&mut self, body: BodyId) -> Result<&mut VehicleState, Error> {
        self.search(body).map(|index| &mut self.vehicles[index]).map_err(|_| Error::NoVehicle)
    }

    /// Every vehicle, in order of body.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &VehicleState> {
        self.vehicles.iter()
    }

    /// Sets a vehicle's controls. A change wakes it.
    pub fn drive(&mut self, physics: &mut Physics, body: BodyId, drive: Drive) -> Result<(), Error> {
        let vehicle = self.get_mut(body)?;
        drive.validate(&vehicle.setup)?;
        if vehicle.drive.replace(drive) == Some(drive) { Ok(()) } else { Ok(physics.wake(body)?) }
    }

    /// Tells each wheel what to do, in place of the controls. A change wakes it.
    pub fn drive_wheels(&mut self, physics: &mut Physics, body: BodyId, inputs: &[WheelInput]) -> Result<(), Error> {
        let vehicle = self.get_mut(body)?;
        Check::VEHICLE.that(inputs.len() == vehicle.wheels.len(), "wheels", "one for each wheel")?;
        inputs.iter().enumerate().try_for_each(|(index, input)| input.validate(Check(Some(index))))?;
        let mut is_new = vehicle.drive.take().is_some();
        (vehicle.drivetrain, vehicle.steering) = (Drivetrain::idling(vehicle.setup.powertrain.as_ref()), 0.0);
        for (setup, wheel) in vehicle.setup.wheels.iter().zip(&mut vehicle.wheels) {
            let input = inputs.get(setup.index).copied().unwrap_or_default();
            is_new |= std::mem::replace(&mut wheel.input, input) != input;
        }
        if is_new { Ok(physics.wake(body)?) } else { Ok(()) }
    }

    /// Forgets the ground that a vehicle was on, as a teleport must.
    pub fn forget_ground(&mut self, body: BodyId) -> Result<(), Error> {
        self.get_mut(body)?.wheels.iter_mut().for_each(|wheel| wheel.contact = None);
        Ok(())
    }

    /// Takes a whole step of the physics world with its vehicles, on dry land.
    pub fn step(
        &mut self,
        solver: &mut WheelSolver,
        physics: &mut Physics,
        team: &Team<'_>,
        seconds: f32,
    ) -> Result<(), Error> {
        physics.control(team, seconds)?;
        physics.walkers(team);
        physics.broad_phase(team);
        physics.narrow_phase(team);
        let outcome = self.before_solve(solver, physics, team, seconds, &|_| None);
        physics.solve(team);
        self.after_solve(solver, physics, team, seconds);
        outcome
    }

    /// To be called between the narrow phase and the solve. `water` says what a propeller or rudder is in.
    pub fn before_solve(
        &mut self,
        solver: &mut WheelSolver,
        physics: &mut Physics,
        team: &Team<'_>,
        seconds: f32,
        water: &dyn Fn(Position) -> Option<Flow>,
    ) -> Result<(), Error> {
        zone!("vehicles");
        self.vehicles.retain(|vehicle| physics.contains(vehicle.body));
        solver.casts.prepare(team);
        // What one wakes may carry others.
        loop {
            let (world, casts) = (&*physics, &solver.casts);
            team.for_each_chunk(&mut self.vehicles, VEHICLES_PER_TASK, |_, vehicles, worker| {
                zone!("cast_wheels");
                let mut casts = casts.get(worker);
                for vehicle in vehicles.iter_mut().filter(|vehicle| !vehicle.step.is_solved) {
                    vehicle.step.is_solved = vehicle.prepare(world, &mut casts, seconds) == Ok(true);
                }
            });
            let awake = physics.counts().awake;
            self.vehicles.iter_mut().filter(|it| it.step.is_solved).try_for_each(|vehicle| vehicle.wake(physics))?;
            if physics.counts().awake == awake {
                break;
            }
        }
        solver.load(&mut self.vehicles, physics, team);
        self.vehicles
            .iter()
            .filter(|it| it.step.is_solved)
            .map(|it| it.apply(physics, water, seconds))
            .fold(Ok(()), Result::and)
    }

    /// To be called after that solve.
    pub fn after_solve(&mut self, solver: &WheelSolver, physics: &Physics, team: &Team<'_>, seconds: f32) {
        zone!("vehicles");
        let blocks = solver.blocks();
        team.for_each_chunk(&mut self.vehicles, VEHICLES_PER_TASK, |_, vehicles, _| {
            for vehicle in vehicles.iter_mut().filter(|vehicle| vehicle.step.is_solved) {
                blocks.store(vehicle, seconds);
                vehicle.finish(physics);
            }
        });
    }
}

impl VehicleState {
    /// Says whether it takes part in the step.
    fn prepare(&mut self, physics: &Physics, casts: &mut Casts, seconds: f32) -> Result<bool, Error> {
        self.setup.wheels.iter().zip(&mut self.wheels).for_each(|(setup, wheel)| wheel.hold_still(setup));
        let state = physics.state(self.body)?;
        let is_due = (self.body.index() as u64 + physics.steps()).is_multiple_of(STEPS_BETWEEN_LOOKS);
        let has_lost_support = state.asleep && self.has_lost_support(physics);
        if state.asleep && !has_lost_support && !is_due {
            return Ok(false);
        }
        let (body, centre, pose) =
            (physics.body(self.body)?, physics.precise_centre_of_mass(self.body)?, state.precise_pose());
        self.step = Step {
            wakes: state.asleep,
            pose,
            centre: (centre.0 - pose.position).as_vec3(),
            velocity: state.velocity,
            angular_velocity: state.angular_velocity,
            gravity: physics.gravity_at(centre) * body.gravity_scale,
            ..Step::default()
        };
        self.gravity = self.step.gravity.length();
        let is_loose = body.kind == BodyKind::Dynamic && body.enabled && self.wheels.len() == self.setup.wheels.len();
        if !is_loose {
            self.wheels.iter_mut().for_each(|wheel| (wheel.contact, wheel.compression, wheel.load) = (None, 0.0, 0.0));
        }
        if !is_loose || state.asleep && !has_lost_support && !self.has_other_ground(physics, casts)? {
            return Ok(false);
        }
        match self.drive {
            Some(drive) => self.steer(drive.steer, seconds),
            None => self.wheels.iter_mut().for_each(|wheel| wheel.heading = math::sin_cos(wheel.input.steer).into()),
        }
        self.find_ground(physics, casts, seconds)?;
        self.step.road_velocity = state.velocity - self.ground_velocity();
        self.speed = self.step.road_velocity.dot(pose.rotation * glam::Vec3::Z);
        if let Some(drive) = self.drive {
            let slowing = -self.step.gravity.dot(pose.rotation * glam::Vec3::Z).min(0.0);
            let standing = self.setup.wheels.first().map_or(0.0, WheelSetup::crawl);
            let speeds = (
                Speeds { road: self.speed, standing, slowing, climbing: slowing * self.setup.mass },
                self.shaft_speed(),
            );
            let train = self.setup.powertrain.as_ref();
            self.step.leading_grip = self.leading_grip();
            self.step.output = train.map_or(Output { brake: drive.brake, ..Output::default() }, |it| {
                self.drivetrain.step(it, &drive, speeds, seconds)
            });
        }
        self.step.wakes |= self.is_at_work();
        Ok(true)
    }

    /// Whether it must stay awake, however still its body is.
    fn is_at_work(&self) -> bool {
        let is_on_a_belt =
            self.wheels.iter().any(|wheel| wheel.contact.is_some_and(|it| it.surface_velocity != glam::Vec3::ZERO));
        is_on_a_belt
            || match self.drive {
                Some(drive) => drive.throttle != 0.0 || self.setup.kind == VehicleKind::Tracked && drive.steer != 0.0,
                None => self.wheels.iter().any(|wheel| wheel.input.drive_torque.abs() > wheel.input.brake_torque),
            }
    }

    /// The bodies under its wheels that are not static. Each may come several times.
    pub(crate) fn carriers(&self) -> impl Iterator<Item = BodyId> {
        self.wheels
            .iter()
            .filter_map(|wheel| wheel.contact.as_ref().filter(|it| !it.is_static))
            .map(|it| it.ground.collider.body)
    }

    /// Wakes its body if it must, and what that stands on.
    fn wake(&mut self, physics: &mut Physics) -> Result<(), Error> {
        std::mem::take(&mut self.step.wakes).then(|| physics.wake(self.body)).transpose()?;
        self.carriers().try_for_each(|body| if physics.state(body)?.asleep { Ok(physics.wake(body)?) } else { Ok(()) })
    }

    fn apply(
        &self,
        physics: &mut Physics,
        water: &dyn Fn(Position) -> Option<Flow>,
        seconds: f32,
    ) -> Result<(), Error> {
        self.carriers().try_for_each(|carrier| physics.link_bodies(carrier, self.body))?;
        self.feel_air(physics, seconds)?;
        self.feel_water(physics, water, seconds)?;
        if self.setup.kind == VehicleKind::Motorcycle { self.keep_balance(physics) } else { Ok(()) }
    }

    fn finish(&mut self, physics: &Physics) {
        self.step.is_solved = false;
        let Ok(state) = physics.state(self.body) else { return };
        self.speed = (state.velocity - self.ground_velocity()).dot(state.pose.rotation * glam::Vec3::Z);
        self.yaw_rate = state.angular_velocity.dot(state.pose.rotation * glam::Vec3::Y);
        if let Some(train) = &self.setup.powertrain {
            self.drivetrain.follow(train, self.shaft_speed());
        }
        if state.asleep {
            self.drivetrain = Drivetrain::idling(self.setup.powertrain.as_ref());
            self.wheels.iter_mut().for_each(|wheel| (wheel.spin, wheel.road_speed, wheel.slip) = (0.0, 0.0, [0.0; 2]));
        }
    }
}
