//! Up to sixteen vehicles with equally many wheels, as the kernels keep them through a step.

use std::f32::consts::TAU;

use glam::{Mat3, Vec3};
use sinew_core::SimdLevel;
use sinew_core::lanes::{BLOCK, Column};
use sinew_physics::{BodyId, SolverBodies, SolverPass};

use super::kernel;
use crate::VehicleState;
use crate::state::{Forces, WheelMotion};

/// The gap of a wheel with no ground, in metres. Nothing closes it in a step.
const NO_GROUND: f32 = -1e6;

pub(super) type Vector = [Column; 3];

/// A body in each lane, in world axes.
#[derive(Clone, Default)]
pub(super) struct BodyLanes {
    pub velocity: Vector,
    pub angular_velocity: Vector,
    pub inverse_mass: Vector,
    pub inverse_inertia: [Vector; 3],
}

/// How one body takes a unit impulse along a row: its moment, and the change of spin that this makes.
#[derive(Clone, Default)]
pub(super) struct Leverage {
    pub moment: Vector,
    pub spin: Vector,
}

/// One direction at the point of contact, as of this sub-step.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub direction: Vector,
    pub chassis: Leverage,
    /// The speed that a unit impulse gives it.
    pub response: Column,
    /// Of a conveyor along it.
    pub drift: Column,
}

/// Of this sub-step, as [`Forces`] has them.
#[derive(Clone, Default)]
pub(super) struct Impulses {
    pub spring: Column,
    pub stop: Column,
    pub tyre: [Column; 2],
    pub hub: Column,
    pub link: Column,
}

/// The ground under one wheel of each vehicle, where any may move.
#[derive(Clone, Default)]
pub(super) struct GroundLanes {
    pub body: BodyLanes,
    /// From its centre of mass to the vehicle's.
    pub offset: Vector,
    pub rows: [Leverage; 3],
    /// Each lane's place among the block's carriers.
    places: [Option<u16>; BLOCK],
}

/// One wheel of each vehicle. What is not described is as in `WheelSetup`, `WheelMotion`, `Contact` or `Torques`.
#[derive(Clone, Default)]
pub(super) struct WheelLanes {
    /// Out of the ground, along the tyre, and across it.
    pub rows: [Row; 3],
    /// The chassis's change of spin for each rad/s that the wheel gains.
    pub reaction: Vector,
    /// Between the normal and the way that the wheel rises.
    pub cosine: Column,
    /// The spring's impulse at rest, what each m/s of parting takes from that, and the most that it gives.
    pub preload: Column,
    pub resistance: Column,
    pub most_spring: Column,
    pub impulses: Impulses,
    pub compression: Column,
    pub spin: Column,
    pub road_speed: Column,
    pub slip: [Column; 2],
    /// Over the step so far: the impulse out of the ground, and the angle.
    pub load: Column,
    pub turned: Column,

    pub radius: Column,
    pub travel: Column,
    pub give: Column,
    pub inertia: Column,
    pub friction: Column,
    /// The friction across, over that along.
    pub aspect: Column,
    pub slide_share: Column,
    pub peak_slips: [Column; 2],
    pub crawl: Column,
    pub resting_load: Column,
    /// Of the vehicle towards the ground when the step began.
    pub momentum: Column,
    pub bounds: [Column; 2],
    pub speed: Column,
    pub rolling: Column,
    pub link_force: Column,
    pub link_speed: Column,
    pub steady: Column,
    /// Its hub with the suspension out, from the centre of mass and in the body's axes.
    pub mount: Vector,
    pub heading: [Column; 2],
    pub surface_velocity: Vector,
    pub own_inertia: Column,
    pub stiffness: Column,
    pub damping: Column,
    pub blow_off: Column,
    pub anti_roll: Column,
}

#[derive(Default)]
pub(super) struct Block {
    /// Each lane's vehicle and body.
    pub members: Vec<(usize, BodyId)>,
    pub chassis: BodyLanes,
    pub rotation: [Column; 4],
    pub wheels: Vec<WheelLanes>,
    /// One for each wheel, or none if all the ground is static.
    pub grounds: Vec<GroundLanes>,
    /// The bodies of that ground, with their velocities in this pass.
    pub carriers: Vec<(BodyId, [Vec3; 2])>,
    pub has_links: bool,
    /// The time for which its impulses act. At 1 they are forces.
    pub seconds: f32,
}

#[inline]
fn set<const N: usize>(columns: &mut [Column; N], lane: usize, values: impl Into<[f32; N]>) {
    columns.iter_mut().zip(values.into()).for_each(|(column, value)| column.0[lane] = value);
}

#[inline]
fn get<const N: usize>(columns: &[Column; N], lane: usize) -> [f32; N] {
    std::array::from_fn(|index| columns[index].0[lane])
}

impl BodyLanes {
    #[inline]
    fn set_velocities(&mut self, lane: usize, [linear, angular]: [Vec3; 2]) {
        set(&mut self.velocity, lane, linear);
        set(&mut self.angular_velocity, lane, angular);
    }

    #[inline]
    fn velocities(&self, lane: usize) -> [Vec3; 2] {
        [get(&self.velocity, lane).into(), get(&self.angular_velocity, lane).into()]
    }

    #[inline]
    fn set_mobility(&mut self, lane: usize, (inverse_mass, inverse_inertia): (Vec3, Mat3)) {
        set(&mut self.inverse_mass, lane, inverse_mass);
        self.inverse_inertia
            .iter_mut()
            .zip(inverse_inertia.to_cols_array_2d())
            .for_each(|(to, from)| set(to, lane, from));
    }
}

impl GroundLanes {
    /// The wheel before may have pushed the same bodies.
    #[inline]
    pub fn read(&mut self, carriers: &[(BodyId, [Vec3; 2])]) {
        for (lane, place) in self.places.into_iter().enumerate().filter_map(|(lane, place)| Some((lane, place?))) {
            self.body.set_velocities(lane, carriers[usize::from(place)].1);
        }
    }

    #[inline]
    pub fn write(&self, carriers: &mut [(BodyId, [Vec3; 2])]) {
        for (lane, place) in self.places.into_iter().enumerate().filter_map(|(lane, place)| Some((lane, place?))) {
            carriers[usize::from(place)].1 = self.body.velocities(lane);
        }
    }
}

/// Sets one lane of each column that is named.
macro_rules! fill {
    ($lanes:expr, $lane:expr, $($name:ident: $value:expr),* $(,)?) => {$( $lanes.$name.0[$lane] = $value; )*};
}

impl WheelLanes {
    fn load(&mut self, lane: usize, vehicle: &VehicleState, at: usize, [centre, up]: [Vec3; 2]) {
        let (setup, wheel, torques) = (&vehicle.setup.wheels[at], &vehicle.wheels[at], vehicle.torques(at));
        let (contact, Forces { spring, stop, tyre, hub, link }, [along, across]) =
            (wheel.contact.as_ref(), wheel.forces, torques.friction);
        fill!(self.impulses, lane, spring: spring, stop: stop, hub: hub, link: if torques.link_force > 0.0 { link } else { 0.0 });
        fill!(self, lane,
            compression: contact.map_or(NO_GROUND, |_| wheel.compression),
            give: contact.map_or(0.0, |it| it.give),
            momentum: contact.map_or(0.0, |it| (it.velocity - vehicle.step.velocity).dot(it.plane_normal).max(0.0) * vehicle.setup.mass),
            spin: wheel.spin, road_speed: wheel.road_speed, load: 0.0, turned: 0.0,
            radius: setup.radius, travel: setup.travel, own_inertia: setup.inertia, resting_load: setup.resting_load,
            stiffness: setup.stiffness, damping: setup.damping, blow_off: setup.blow_off, anti_roll: setup.anti_roll,
            friction: along, aspect: if along > 0.0 { across / along } else { 1.0 },
            slide_share: setup.slide_share, crawl: setup.crawl(),
            inertia: torques.inertia, steady: torques.steady, speed: torques.speed, rolling: torques.rolling,
            link_force: torques.link_force, link_speed: torques.link_speed,
        );
        set(&mut self.impulses.tyre, lane, tyre);
        set(&mut self.slip, lane, wheel.slip);
        set(&mut self.peak_slips, lane, setup.peak_slips);
        set(&mut self.bounds, lane, torques.bounds);
        set(&mut self.mount, lane, setup.position - centre);
        set(&mut self.heading, lane, wheel.heading);
        set(&mut self.rows[0].direction, lane, contact.map_or(up, |it| it.plane_normal));
        set(&mut self.surface_velocity, lane, contact.map_or(Vec3::ZERO, |it| it.surface_velocity));
    }
}

impl Block {
    /// Takes on its `members`.
    pub fn load(&mut self, vehicles: &[VehicleState]) {
        let count = vehicles[self.members[0].0].wheels.len();
        self.wheels.resize_with(count, WheelLanes::default);
        self.grounds.clear();
        self.carriers.clear();
        self.seconds = 1.0;
        for (lane, vehicle) in self.members.iter().map(|&(index, _)| &vehicles[index]).enumerate() {
            let rotation = vehicle.step.pose.rotation;
            let frame = [rotation.conjugate() * vehicle.step.centre, rotation * Vec3::Y];
            for (at, (lanes, wheel)) in self.wheels.iter_mut().zip(&vehicle.wheels).enumerate() {
                lanes.load(lane, vehicle, at, frame);
                let Some(contact) = wheel.contact.as_ref().filter(|it| !it.is_static) else { continue };
                let body = contact.ground.collider.body;
                let place = self.carriers.iter().position(|it| it.0 == body).unwrap_or_else(|| {
                    self.carriers.push((body, [Vec3::ZERO; 2]));
                    self.carriers.len() - 1
                });
                self.grounds.resize_with(count, GroundLanes::default);
                self.grounds[at].places[lane] = Some(place as u16);
                set(&mut self.grounds[at].offset, lane, contact.offset);
            }
        }
        self.has_links =
            self.wheels.iter().any(|it| it.link_force.0[..self.members.len()].iter().any(|&force| force > 0.0));
    }

    pub fn solve(&mut self, level: SimdLevel, bodies: &SolverBodies<'_>, pass: SolverPass) {
        for (lane, &(_, body)) in self.members.iter().enumerate() {
            self.chassis.set_velocities(lane, bodies.velocities(body));
        }
        self.carriers.iter_mut().for_each(|(body, velocities)| *velocities = bodies.velocities(*body));
        if pass == SolverPass::WarmStart {
            for (lane, &(_, body)) in self.members.iter().enumerate() {
                self.chassis.set_mobility(lane, bodies.mobility(body));
                set(&mut self.rotation, lane, bodies.rotation(body));
                for ground in &mut self.grounds {
                    let carrier = ground.places[lane].map(|place| self.carriers[usize::from(place)].0);
                    carrier.into_iter().for_each(|carrier| ground.body.set_mobility(lane, bodies.mobility(carrier)));
                }
            }
        }
        sinew_core::dispatch!(level, simd => kernel::run(simd, self, pass, bodies.seconds()));
    }

    pub fn write(&self, bodies: &mut SolverBodies<'_>) {
        for (lane, &(_, body)) in self.members.iter().enumerate() {
            bodies.set_velocities(body, self.chassis.velocities(lane));
        }
        self.carriers.iter().for_each(|&(body, velocities)| bodies.set_velocities(body, velocities));
    }

    pub fn store(&self, lane: usize, wheels: &mut [WheelMotion], step_seconds: f32) {
        let rate = self.seconds.recip();
        for (wheel, lanes) in wheels.iter_mut().zip(&self.wheels) {
            let (Impulses { spring, stop, tyre, hub, link }, force) =
                (&lanes.impulses, |it: &Column| it.0[lane] * rate);
            wheel.forces = Forces {
                spring: force(spring),
                stop: force(stop),
                tyre: tyre.each_ref().map(force),
                hub: force(hub),
                link: force(link),
            };
            wheel.compression = wheel.contact.map_or(0.0, |_| lanes.compression.0[lane]);
            (wheel.spin, wheel.road_speed, wheel.slip) =
                (lanes.spin.0[lane], lanes.road_speed.0[lane], get(&lanes.slip, lane));
            (wheel.load, wheel.turned) = (lanes.load.0[lane] / step_seconds, lanes.turned.0[lane]);
            let angle = wheel.angle + wheel.turned;
            wheel.angle = angle - TAU * ((angle / TAU) as i32) as f32;
        }
    }
}
