//! How a balanced body stands after a step, beside how its animation does.

use serde::{Deserialize, Serialize};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Isometry, math};
use sinew_physics::{BodyId, Physics, View};

use super::{Ragdoll, heading_of};
use crate::anatomy::Biped;
use crate::lag::closing;
use crate::ragdoll::rising::{BEARING, belt_velocity};
use crate::{Anatomy, Error};

/// In m/s².
pub(super) const GRAVITY: f32 = 9.81;
/// What it knows of its ground follows with this time constant, in seconds.
const FEELING_SECONDS: f32 = 0.1;

/// One of the two figures, in the world and in its real size.
pub(super) struct Figure {
    /// The turn about +Y by which its hips face.
    pub heading: Quat,
    pub hips: Vec3,
    pub chest: Vec3,
    /// The middles of its soles.
    pub feet: [Vec3; 2],
    /// The height of each sole's lower end, and the lower of those.
    pub sole_heights: [f32; 2],
    pub floor: f32,
    pub centre: Vec3,
    pub velocity: Vec3,
}

impl Figure {
    /// `part` gives each one's frame, and the velocity of the point at a lever from that.
    fn of(
        (anatomy, biped, scale): (&Anatomy, &Biped, f32),
        part: impl Fn(usize, Vec3) -> Result<(Isometry, Vec3), Error>,
    ) -> Result<Self, Error> {
        let (mut centre, mut velocity) = (Vec3::ZERO, Vec3::ZERO);
        let hips = part(0, Vec3::ZERO)?.0;
        for (index, own) in anatomy.parts().iter().enumerate() {
            let (local, share) = (own.capsule.centre() * scale, own.mass / anatomy.mass());
            let (frame, its) = part(index, local)?;
            centre += (frame.transform_point(local) - hips.position) * share;
            velocity += its * share;
        }
        let sole = |side: usize| {
            let frame = part(biped.legs[side][2], Vec3::ZERO)?.0;
            Ok::<_, Error>(biped.heel_and_ball(side).map(|point| frame.transform_point(point * scale)))
        };
        let (soles, angle) = ([sole(0)?, sole(1)?], heading_of(hips.rotation * biped.axes[0]));
        let sole_heights = soles.map(|[heel, ball]| heel.y.min(ball.y));
        let chest =
            part(biped.chest, Vec3::ZERO)?.0.transform_point(anatomy.parts()[biped.chest].capsule.centre() * scale);
        let figure = Self {
            heading: math::rotation_about(Vec3::Y, angle),
            hips: hips.position,
            chest,
            feet: soles.map(|[heel, ball]| heel.midpoint(ball)),
            sole_heights,
            floor: sole_heights[0].min(sole_heights[1]),
            centre: hips.position + centre,
            velocity,
        };
        Ok(figure)
    }

    /// From between its feet to a point, level and by its heading.
    pub fn over_feet(&self, point: Vec3) -> Vec3 {
        self.heading.conjugate() * (point - self.feet[0].midpoint(self.feet[1])).with_y(0.0)
    }
}

pub(super) struct Posture {
    pub real: Figure,
    pub animated: Figure,
    /// How far the body has turned from the animation, in radians about +Y.
    pub heading_error: f32,
}

impl Posture {
    pub fn of(ragdoll: &Ragdoll, anatomy: &Anatomy, biped: &Biped, physics: View<&Physics>) -> Result<Self, Error> {
        let body = (anatomy, biped, ragdoll.scale);
        let real = Figure::of(body, |part, _| {
            let state = physics.state(ragdoll.limbs[part].body)?;
            Ok((state.pose, state.velocity))
        })?;
        let animated = Figure::of(body, |part, local| {
            let (frame, [velocity, spin]) = (ragdoll.limbs[part].goal_in_world, ragdoll.limbs[part].goal_motion);
            Ok((frame, velocity + spin.cross(frame.rotation * local)))
        })?;
        Ok(Self { heading_error: heading_of(real.heading * animated.heading.conjugate()), real, animated })
    }

    /// How far its chest is from where the animation has it over the feet.
    pub fn lean(&self) -> Vec3 {
        self.real.heading * (self.real.over_feet(self.real.chest) - self.animated.over_feet(self.animated.chest))
    }

    /// Its hips' height over its lower sole, as a share of the animation's.
    pub fn height_share(&self) -> f32 {
        (self.real.hips.y - self.real.floor) / (self.animated.hips.y - self.animated.floor).max(f32::EPSILON)
    }
}

/// What its feet have felt. It keeps that while they are in the air.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Ground {
    pub body: Option<BodyId>,
    /// In m/s, and in rad/s about +Y.
    pub velocity: Vec3,
    pub turn_rate: f32,
    /// The level part of its normal.
    pub tilt: Vec3,
    /// The share of the body's weight on each foot in the last step.
    pub loads: [f32; 2],
}

impl Ground {
    pub fn feel(
        &mut self,
        ragdoll: &Ragdoll,
        (anatomy, biped): (&Anatomy, &Biped),
        physics: View<&Physics>,
        [seconds, own_seconds]: [f32; 2],
    ) -> Result<(), Error> {
        let (weight, share) = (ragdoll.mass(anatomy) * GRAVITY * seconds, closing(own_seconds, FEELING_SECONDS));
        self.loads = [0.0; 2];
        for (side, [.., foot]) in biped.legs.into_iter().enumerate() {
            for contact in physics.contacts(ragdoll.limbs[foot].body)? {
                let (load, other) = (contact.impulse / weight, contact.other);
                if load > 0.0 && contact.normal.y > BEARING && !ragdoll.has_part(other.body) {
                    let velocity = physics.velocity_at(other.body, contact.points()[0])?;
                    let (belt, share) = (belt_velocity(physics, other).unwrap_or_default(), share * load.min(1.0));
                    self.velocity += (velocity + belt - self.velocity) * share;
                    self.turn_rate += (physics.state(other.body)?.angular_velocity.y - self.turn_rate) * share;
                    self.tilt += (contact.normal.with_y(0.0) - self.tilt) * share;
                    self.loads[side] += load;
                    self.body = Some(other.body);
                }
            }
        }
        Ok(())
    }
}
