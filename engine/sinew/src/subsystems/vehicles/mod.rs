//! The `Vehicle` and `Drive` components.

mod model;

use hecs::{Entity, World};
pub use model::find_wheels;
use serde::{Deserialize, Serialize};
use sinew_core::glam::{Vec3, Vec3Swizzles};
use sinew_core::{Position, SimState, Stage};
use sinew_paths::Follower;
use sinew_vehicle::{Drive, Fleet, Flow, Vehicle, VehicleState, WheelInput, WheelSolver, WheelState};

use crate::debug::{Canvas, Ink, Layer};
use crate::{Change, Context, Edit, Error, Frame, Member, Mirror, Registration, Scratch, Simulation, Subsystem, When};

/// A vehicle looks at so many points of its path, as far apart as its aim.
const POINTS_AHEAD: usize = 6;
/// It makes up the way that it lags behind its follower in so many seconds.
const CATCH_UP_SECONDS: f32 = 1.5;
/// For looking ahead, a follower counts as at least this fast, in aims a second.
const LEAST_PACE: f32 = 0.2;

#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Vehicles {
    fleet: Fleet,
    #[serde(skip)]
    solver: Scratch<WheelSolver>,
}

impl Mirror for Drive {
    const NAME: &str = "drive";
    const JOINS: bool = false;

    fn read(sim: &Simulation, member: Member) -> Option<Self> {
        Some(sim.vehicle(member.entity).ok().and_then(VehicleState::drive).unwrap_or_default())
    }
}

impl Subsystem for Vehicles {
    const NAME: &str = "sinew/vehicles";

    fn register(registration: &mut Registration<Self>) {
        registration.component::<Vehicle>("sinew/vehicle").mirror::<Drive>().layer(Layer::TYRES);
        registration.pass(When::Before(Stage::Solve), Self::before_solve);
        registration.pass(When::After(Stage::Solve), Self::after_solve);
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        if !(edit.has::<Vehicle>() || edit.touches::<Vehicle>() || edit.touches::<Drive>()) {
            return Ok(());
        }
        let (entity, no_vehicle) = (edit.member().entity, sinew_vehicle::Error::NoVehicle);
        let body = cx.body_id(entity).ok();
        let known = body.and_then(|body| self.fleet.get(body).ok()).map(|it| it.drive().unwrap_or_default());
        if let Ok(vehicle) = world.get::<&Vehicle>(entity) {
            if edit.touches::<Vehicle>() || known.is_none() && body.is_some() {
                let body = cx.body_id(entity)?;
                self.fleet.set(cx.physics_mut(), body, &vehicle)?;
            }
        } else if let Some((body, _)) = body.zip(known) {
            self.fleet.remove(cx.physics_mut(), body)?;
        }
        let drive = match edit.change::<Drive>(world) {
            Some(Change::Removed(_)) => known.filter(|_| edit.has::<Vehicle>()).map(|_| Drive::default()),
            change => change.and_then(|change| change.over(known)),
        };
        drive.map_or(Ok(()), |drive| Ok(self.fleet.drive(cx.physics_mut(), body.ok_or(no_vehicle)?, drive)?))
    }

    fn teleported(
        &mut self,
        cx: &mut Context<'_>,
        member: Member,
        _: crate::DIsometry,
        _: crate::DIsometry,
    ) -> Result<(), Error> {
        _ = cx.body_id(member.entity).map(|body| self.fleet.forget_ground(body));
        Ok(())
    }
}

impl Vehicles {
    fn before_solve(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        if self.fleet.iter().len() == 0 {
            return Ok(());
        }
        let waters = super::wetness::AllWaters::of(cx, world);
        let flow = |point: Position| {
            waters
                .at(point)
                .find(|(sample, _)| sample.height > 0.0)
                .map(|(it, water)| Flow { velocity: it.velocity, density: water.sea().density })
        };
        let (team, seconds) = (cx.team(), cx.clock().step_seconds());
        Ok(self.fleet.before_solve(&mut self.solver, cx.physics_mut(), team, seconds, &flow)?)
    }

    fn after_solve(&mut self, cx: &mut Context<'_>, _: &mut World) -> Result<(), Error> {
        if self.fleet.iter().len() > 0 {
            self.fleet.after_solve(&self.solver, cx.physics(), cx.team(), cx.clock().step_seconds());
        }
        Ok(())
    }
}

/// Drives a vehicle after its follower, which waits for it if it falls behind.
pub(super) fn follow(cx: &mut Context<'_>, entity: Entity, follower: &mut Follower, seconds: f64) -> Result<(), Error> {
    let (vehicle, pose) = (cx.vehicle(entity)?, cx.precise_pose(entity)?);
    let (aim, to_follower) = (vehicle.look_ahead(), pose.inverse_transform_point(follower.pose().position.into()));
    if to_follower.xz().length() < aim || to_follower.z < 0.0 && to_follower.x.abs() < aim {
        follower.step(seconds);
    }
    let (speed, lag) = (follower.velocity().length(), to_follower.z.min(aim));
    let ahead = |count: usize| ((count + 1) as f32 * aim - lag) / speed.max(LEAST_PACE * aim);
    let point = |count| pose.inverse_transform_point(follower.pose_in(ahead(count).into()).position.into());
    // One that has come to its end is still to be reached.
    let speed =
        if follower.has_arrived() { vehicle.speed().max(LEAST_PACE * aim) } else { speed + lag / CATCH_UP_SECONDS };
    let drive = vehicle.follow(&std::array::from_fn::<_, POINTS_AHEAD, _>(point), speed);
    cx.drive(entity, drive)
}

pub(super) fn layer(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    for (body, vehicle) in sim.vehicles().filter_map(|(_, it)| Some((sim.physics().pose(it.body())?, it))) {
        let mean_load = vehicle.wheels().map(|wheel| wheel.load).sum::<f32>() / vehicle.wheels().count() as f32;
        for wheel in vehicle.wheels() {
            let hub = body.transform_point(wheel.pose.position);
            canvas.line(hub, hub - body.rotation * Vec3::Y * wheel.compression, Ink::CYAN);
            if let Some(ground) = wheel.ground {
                let (radius, ink) =
                    (ground.normal * wheel.radius, if wheel.skid > 1.0 { Ink::RED } else { Ink::GREEN });
                canvas.arrow(hub - radius, hub - radius + radius * (3.0 * wheel.load / mean_load), ink);
            }
        }
    }
}

impl Simulation {
    /// A [`Vehicle`]'s speed, gear and wheels after the latest step.
    pub fn vehicle(&self, entity: Entity) -> Result<&VehicleState, Error> {
        let vehicle = self.subsystem::<Vehicles>()?.fleet.get(self.body_id(entity)?);
        vehicle.map_err(|_| Error::Missing { entity, part: "vehicle" })
    }

    /// Every vehicle.
    pub fn vehicles(&self) -> impl Iterator<Item = (Entity, &VehicleState)> {
        let all = self.subsystem::<Vehicles>().into_iter().flat_map(|own| own.fleet.iter());
        all.filter_map(|vehicle| Some((self.entity_of_body(vehicle.body())?, vehicle)))
    }

    /// Sets a vehicle's controls, which hold until they are changed.
    pub fn drive(&mut self, entity: Entity, drive: Drive) -> Result<(), Error> {
        let body = self.vehicle(entity)?.body();
        self.with_subsystem(|own: &mut Vehicles, cx| {
            own.fleet.drive(cx.physics_mut(), body, drive)?;
            cx.refresh(entity)
        })
    }

    /// Tells each of a vehicle's wheels what to do from now on, past the engine and every driving aid.
    pub fn drive_wheels(&mut self, entity: Entity, inputs: &[WheelInput]) -> Result<(), Error> {
        let body = self.vehicle(entity)?.body();
        self.with_subsystem(|own: &mut Vehicles, cx| {
            own.fleet.drive_wheels(cx.physics_mut(), body, inputs)?;
            cx.refresh(entity)
        })
    }
}

impl<'a> Frame<'a> {
    /// A vehicle's wheels at the drawing time. Each is drawn at its vehicle's [`pose`](Self::pose) times its own.
    pub fn wheels(self, entity: Entity) -> Result<impl Iterator<Item = WheelState> + 'a, Error> {
        Ok(self.simulation().vehicle(entity)?.wheels_at(self.blend()))
    }
}
