//! The help that keeps a powered root on its target: a force and a torque from nowhere, both capped.

use sinew_core::glam::Vec3;
use sinew_core::math;
use sinew_physics::{Physics, View};

use super::{Mode, Ragdoll};
use crate::{Anatomy, Error};

/// Of the critically damped springs on the centre of mass and on the root's rotation, in rad/s.
const HELP_RATE: f32 = 14.0;
/// What they lose of that just after a hit.
const STAGGER: f32 = 0.9;
/// They act once a step, so their rate times the step is at most this.
const STABLE: f32 = 0.4;
/// The most force, as an acceleration of the whole body in m/s², for a body no larger than a person.
const MOST_ACCELERATION: f32 = 20.0;
/// The most torque is that force at this share of the body's size.
const LEVER: f32 = 0.2;
pub(super) const PERSON_SIZE: f32 = 1.8;

impl Ragdoll {
    pub(super) fn help_root(
        &self,
        anatomy: &Anatomy,
        physics: &mut View<&mut Physics>,
        seconds: f32,
    ) -> Result<(), Error> {
        let (root, mass) = (&self.limbs[0], self.mass(anatomy));
        let help = self.settings_in_force().root_help;
        if root.driven != Mode::Powered || help == 0.0 {
            return Ok(());
        }
        // Sums over the body about the root's centre: of mass times place, lag and lack of velocity, and lack of spin.
        let pivot = physics.centre_of_mass(root.body)?;
        let (mut place, mut lag, mut momentum, mut spin, mut moment) =
            (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO, Vec3::ZERO, 0.0);
        for (limb, part) in self.limbs.iter().zip(anatomy.parts()).filter(|(limb, _)| limb.driven == Mode::Powered) {
            let (state, capsule, share) =
                (physics.state(limb.body)?, part.capsule.scaled(self.scale), self.mass_of(anatomy, part));
            let (centre, lever) =
                (state.pose.transform_point(capsule.centre()), limb.goal_in_world.rotation * capsule.centre());
            let velocity = limb.goal_motion[0] + limb.goal_motion[1].cross(lever);
            let lack = share * (velocity - state.velocity);
            place += share * (centre - pivot);
            lag += share * (limb.goal_in_world.position + lever - velocity * seconds - centre);
            momentum += lack;
            spin += (centre - pivot).cross(lack)
                + self.inertia_of(anatomy, part) * (limb.goal_motion[1] - state.angular_velocity);
            moment += share * centre.distance_squared(pivot) + self.inertia_of(anatomy, part);
        }
        let (rate, centre) = (HELP_RATE.min(STABLE / seconds) * (1.0 - STAGGER * root.stun), place / mass);
        let most_force = help * mass * MOST_ACCELERATION * (self.size / PERSON_SIZE).max(1.0);
        let weight = mass * physics.gravity_at(pivot);
        let force = (rate * rate * lag + 2.0 * rate * momentum - weight).clamp_length_max(most_force);

        let present = physics.state(root.body)?.pose.rotation;
        let turn =
            math::rotation_to_vector(root.goal_in_world.rotation * present.conjugate()) - root.goal_motion[1] * seconds;
        // A body is far easier to turn about its length than across it.
        let stiffness = 0.5 * moment * rate * rate;
        let upright = Vec3::new(1.0, 0.3, 1.0);
        let torque = stiffness * upright * turn + 2.0 * rate * (spin - centre.cross(momentum)) + centre.cross(force);
        physics.apply_force(root.body, force)?;
        self.lean_on_ground(force, mass, physics)?;
        Ok(physics.apply_torque(root.body, torque.clamp_length_max(most_force * LEVER * self.size))?)
    }
}
