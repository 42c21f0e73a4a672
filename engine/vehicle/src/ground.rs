//! Finds the plane that each wheel rolls on through a step.
//!
//! A wheel is cast where it will be at the step's end, and the plane leads there from where it rests now. A plane that
//! only touched the ground at one of the two would make a ramp of every kerb's edge.

use glam::{Mat3, Vec3};
use sinew_physics::{BodyId, BodyKind, Physics, WheelCast, WheelCaster, WheelHit};

use crate::setup::WheelSetup;
use crate::state::{Contact, Forces, Step, WheelMotion};
use crate::{Error, Ground, VehicleState};

/// In radii: how far under its reach a wheel looks for ground that may rise, and the way over which the slope between two
/// rests is more than rounding.
const LOOK_BELOW: f32 = 0.25;
const TELLING_WAY: f32 = 0.1;
/// The most that this slope may differ from the ground's own.
const MOST_TILT: f32 = 2.0;
/// A sleeper wakes if its ground has moved by this many radii.
const DISTURBED: f32 = 0.01;

/// One worker's buffers.
#[derive(Default)]
pub(crate) struct Casts {
    caster: WheelCaster,
    wheels: Vec<WheelCast>,
    hits: Vec<Option<WheelHit>>,
}

/// A body that wheels stand on.
#[derive(Clone, Copy)]
struct Support {
    body: BodyId,
    kind: BodyKind,
    /// From its centre of mass to the vehicle's.
    offset: Vec3,
    velocity: Vec3,
    angular_velocity: Vec3,
}

impl Support {
    fn of(physics: &Physics, body: BodyId, step: &Step) -> Result<Self, Error> {
        let description = physics.body(body)?;
        let offset = (step.pose.position - physics.precise_centre_of_mass(body)?.0).as_vec3() + step.centre;
        Ok(Self {
            body,
            kind: description.kind,
            offset,
            velocity: description.velocity,
            angular_velocity: description.angular_velocity,
        })
    }
}

impl Step {
    /// Of the point of the body that lies at `lever` from its centre of mass.
    pub fn velocity_at(&self, lever: Vec3) -> Vec3 {
        self.velocity + self.angular_velocity.cross(lever)
    }
}

impl WheelMotion {
    /// From the body's centre of mass, in world axes.
    fn hub(&self, setup: &WheelSetup, step: &Step, axes: &Mat3) -> Vec3 {
        *axes * (setup.position + Vec3::Y * self.rise(setup)) - step.centre
    }

    /// Takes what it will rest on once it has moved by `lead`, square to its way `up`.
    fn meet(&mut self, setup: &WheelSetup, mut contact: Contact, rise: f32, [lead, up]: [Vec3; 2], seconds: f32) {
        let normal = contact.ground.normal;
        let climb = |normal: Vec3| -normal.dot(lead) / normal.dot(up).max(f32::EPSILON);
        if let Some(before) = self.contact {
            let (mismatch, telling) = (self.compression - (rise - climb(normal)), TELLING_WAY * setup.radius);
            let tilt = lead * (mismatch / (lead.length_squared() + telling * telling));
            contact.plane_normal = (normal + tilt.clamp_length_max(MOST_TILT) * normal.dot(up)).normalize();
            // A tyre swallows what is no slope either before or after, and so the bump stop launches nothing.
            let lasting = climb(normal).min(climb(before.ground.normal));
            contact.give = (climb(contact.plane_normal) - lasting).max(0.0) / seconds;
        }
        (self.compression, self.contact) = (rise - climb(contact.plane_normal), Some(contact));
    }
}

impl VehicleState {
    /// Casts each wheel where it will be in `seconds`.
    fn cast(&self, physics: &Physics, casts: &mut Casts, axes: &Mat3, seconds: f32) -> Result<(), Error> {
        casts.wheels.clear();
        casts.wheels.extend(self.setup.wheels.iter().zip(&self.wheels).map(|(setup, wheel)| {
            let velocity = self.step.velocity_at(wheel.hub(setup, &self.step, axes));
            let motion = axes.transpose() * (velocity - wheel.contact.map_or(Vec3::ZERO, |it| it.velocity)) * seconds;
            WheelCast {
                // In the air it does not know what it moves against.
                hub: setup.position + wheel.contact.map_or(Vec3::ZERO, |_| motion.with_y(0.0)),
                axle: [wheel.heading.y, -wheel.heading.x],
                radius: setup.radius,
                half_width: 0.5 * setup.width,
                lowest: motion.y.min(0.0) - LOOK_BELOW * setup.radius,
                highest: setup.travel,
            }
        }));
        Ok(casts.caster.cast(physics, self.body, &casts.wheels, &mut casts.hits)?)
    }

    pub(crate) fn find_ground(&mut self, physics: &Physics, casts: &mut Casts, seconds: f32) -> Result<(), Error> {
        let (axes, mut latest) = (Mat3::from_quat(self.step.pose.rotation), None::<Support>);
        self.cast(physics, casts, &axes, seconds)?;
        let found = casts.wheels.iter().zip(&casts.hits);
        for ((setup, wheel), (cast, found)) in self.setup.wheels.iter().zip(&mut self.wheels).zip(found) {
            let hub = wheel.hub(setup, &self.step, &axes);
            if let Some(WheelHit { hit, material, surface_velocity, .. }) = *found {
                let known = latest.filter(|it| it.body == hit.collider.body);
                let support =
                    *latest.insert(known.map_or_else(|| Support::of(physics, hit.collider.body, &self.step), Ok)?);
                let contact = Contact {
                    ground: Ground {
                        collider: hit.collider,
                        normal: hit.normal,
                        material: hit.material,
                        friction: material.friction,
                    },
                    rolling_resistance: material.rolling_resistance,
                    velocity: support.velocity + support.angular_velocity.cross(support.offset + hub),
                    surface_velocity,
                    is_static: support.kind == BodyKind::Static,
                    is_dynamic: support.kind == BodyKind::Dynamic,
                    plane_normal: hit.normal,
                    give: 0.0,
                    offset: support.offset,
                };
                wheel.meet(setup, contact, hit.distance, [axes * (cast.hub - setup.position), axes.y_axis], seconds);
            } else {
                let forces = Forces { hub: wheel.forces.hub, link: wheel.forces.link, ..Forces::default() };
                (wheel.contact, wheel.compression, wheel.forces) = (None, 0.0, forces);
            }
            if self.is_new {
                let road = wheel.contact.map_or(Vec3::ZERO, |it| it.velocity + it.surface_velocity);
                let heading = axes.x_axis * wheel.heading.x + axes.z_axis * wheel.heading.y;
                wheel.spin = heading.dot(self.step.velocity_at(hub) - road) / setup.radius;
            }
        }
        self.is_new = false;
        Ok(())
    }

    /// The mean velocity of the surfaces under its wheels.
    pub(crate) fn ground_velocity(&self) -> Vec3 {
        let contacts = self.wheels.iter().filter_map(|wheel| wheel.contact.as_ref());
        let (sum, count) = contacts
            .fold((Vec3::ZERO, 0f32), |(sum, count), it| (sum + it.velocity + it.surface_velocity, count + 1.0));
        sum / count.max(1.0)
    }

    /// Whether a body that it fell asleep on has gone or moves.
    pub(crate) fn has_lost_support(&self, physics: &Physics) -> bool {
        self.wheels.iter().filter_map(|wheel| wheel.contact.as_ref()).any(|contact| {
            let body = contact.ground.collider.body;
            if contact.is_static {
                return !physics.contains(body);
            }
            let stirs = |it: sinew_physics::BodyState| {
                if contact.is_dynamic {
                    !it.asleep
                } else {
                    it.velocity != Vec3::ZERO || it.angular_velocity != Vec3::ZERO
                }
            };
            physics.state(body).map_or(true, stirs)
        })
    }

    /// Whether the ground under a sleeper is not as it was.
    pub(crate) fn has_other_ground(&self, physics: &Physics, casts: &mut Casts) -> Result<bool, Error> {
        self.cast(physics, casts, &Mat3::from_quat(self.step.pose.rotation), 0.0)?;
        Ok(self.setup.wheels.iter().zip(&self.wheels).zip(&casts.hits).any(|((setup, wheel), found)| {
            let rise = found.map_or(0.0, |it| it.hit.distance.max(0.0));
            let is_other = |(before, now): (Contact, WheelHit)| {
                let is_static = physics.body(now.hit.collider.body).is_ok_and(|it| it.kind == BodyKind::Static);
                (before.ground.friction, before.surface_velocity, before.is_static)
                    != (now.material.friction, now.surface_velocity, is_static)
            };
            (rise - wheel.compression.max(0.0)).abs() > DISTURBED * setup.radius
                || wheel.contact.zip(*found).is_some_and(is_other)
        }))
    }
}
