//! What acts on a vehicle beside its wheels: the air, a propeller, a rudder and a keel, and a rider's balance.

use glam::Vec3;
use sinew_core::{Position, math};
use sinew_physics::{ConstraintRow, Physics, Spring};

use crate::{Blade, Error, VehicleState};

/// In kg/m³.
const AIR: f32 = 1.225;
/// A blade's coefficient of force for each unit of the sine of its angle to the flow.
const LIFT: f32 = 3.0;
/// The share of a propeller's jet that meets the rudder.
const IN_JET: f32 = 0.5;
/// A rider's stiffness and greatest torque, over the weight times the height of the centre of mass.
const BALANCE_STIFFNESS: f32 = 12.0;
const BALANCE_TORQUE: f32 = 1.5;
/// The inertia about the line of the wheels, over the mass times the square of that height.
const LEANING_INERTIA: f32 = 1.2;
/// The tangent of the greatest lean that a rider wants, and the cosine of that from which it has fallen.
const MOST_LEAN: f32 = 1.2;
const FALLEN: f32 = 0.35;

/// The water at a point under its surface.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Flow {
    /// In m/s.
    pub velocity: Vec3,
    /// In kg/m³.
    pub density: f32,
}

impl VehicleState {
    /// Drag, which is implicit so that it cannot turn a light body round, and downforce.
    pub(crate) fn feel_air(&self, physics: &mut Physics, seconds: f32) -> Result<(), Error> {
        let (setup, step) = (&self.setup, &self.step);
        let damping = 0.5 * AIR * setup.drag * step.velocity.length();
        let drag = step.velocity * (-damping / (1.0 + damping * seconds / setup.mass));
        let ahead = step.velocity.dot(step.pose.rotation * Vec3::Z);
        let down = step.pose.rotation * Vec3::NEG_Y * (0.5 * AIR * setup.downforce * ahead * ahead);
        Ok(physics.apply_field(self.body, drag + down, Vec3::ZERO)?)
    }

    pub(crate) fn feel_water(
        &self,
        physics: &mut Physics,
        water: &dyn Fn(Position) -> Option<Flow>,
        seconds: f32,
    ) -> Result<(), Error> {
        let (step, drive, mut thrust) = (&self.step, self.drive.unwrap_or_default(), 0.0);
        let wet = |place: Vec3| {
            Some((step.pose.rotation * place - step.centre, water(Position(step.pose.transform_point(place)))?))
        };
        let forward = step.pose.rotation * Vec3::Z;
        if let Some(propeller) = self.setup.propeller
            && let Some((lever, flow)) = wet(propeller.position)
        {
            // Its brake is to go astern, until it lies still in the water.
            let stopping = -(step.velocity - flow.velocity).dot(forward) * self.setup.mass / seconds;
            let most = drive.brake * propeller.thrust;
            thrust = (drive.throttle * propeller.thrust + stopping.max(-most).min(most))
                .max(-propeller.thrust)
                .min(propeller.thrust);
            physics.apply_field(self.body, forward * thrust, lever.cross(forward * thrust))?;
        }
        let turn = drive.steer * self.setup.max_steer;
        for (blade, angle, jet) in [(self.setup.rudder, turn, thrust.max(0.0)), (self.setup.keel, 0.0, 0.0)] {
            let Some((Blade { area, .. }, (lever, flow))) = blade.and_then(|it| Some((it, wet(it.position)?))) else {
                continue;
            };
            let (motion, (sine, cosine)) = (step.velocity_at(lever) - flow.velocity, math::sin_cos(angle));
            let normal = step.pose.rotation * Vec3::new(cosine, 0.0, sine);
            let ((inverse_mass, inverse_inertia), moment) = (physics.mobility(self.body)?, lever.cross(normal));
            let response = normal.dot(inverse_mass * normal) + moment.dot(inverse_inertia * moment);
            let damping = 0.5 * flow.density * area * LIFT * motion.length();
            // A plate in a jet takes the part of its momentum that is square to it.
            let force = -(damping * motion.dot(normal) + IN_JET * jet * sine) / (1.0 + damping * response * seconds);
            physics.apply_field(self.body, normal * force, moment * force)?;
        }
        Ok(())
    }

    /// Holds a motorcycle at the lean at which it needs no holding, by a torque against its ground.
    pub(crate) fn keep_balance(&self, physics: &mut Physics) -> Result<(), Error> {
        let (setup, step) = (&self.setup, &self.step);
        let ((up, gravity), own_up) = ((-step.gravity).normalize_and_length(), step.pose.rotation * Vec3::Y);
        let contact = self.wheels.iter().find_map(|wheel| wheel.contact.filter(|_| wheel.compression > 0.0));
        let Some(contact) = contact.filter(|_| gravity > 0.0 && own_up.dot(up) > FALLEN) else { return Ok(()) };
        let axis = (step.pose.rotation * Vec3::Z).reject_from_normalized(up).normalize_or_zero();
        // To lean into a turn that is not steered for would tighten it.
        let (rate, asked) = (step.angular_velocity.dot(up), self.steered_curvature() * self.speed / own_up.dot(up));
        let turning =
            (up * rate.max(asked.min(0.0)).min(asked.max(0.0))).cross(step.road_velocity).reject_from_normalized(axis);
        let wanted = up + (turning / gravity).clamp_length_max(MOST_LEAN);
        let error = math::atan2(wanted.cross(own_up).dot(axis), wanted.dot(own_up));
        let toppling = setup.mass * gravity * setup.height;
        let (stiffness, inertia) =
            (BALANCE_STIFFNESS * toppling, LEANING_INERTIA * setup.mass * setup.height * setup.height);
        let row = ConstraintRow::angular(axis)
            .error(error)
            .spring(Spring::stiffness(stiffness, 2.0 * (stiffness * inertia).sqrt()));
        let row = row.bounds(-BALANCE_TORQUE * toppling, BALANCE_TORQUE * toppling).warm_start(-stiffness * error);
        physics.apply_constraint(contact.ground.collider.body, self.body, &[row])?;
        Ok(())
    }
}
