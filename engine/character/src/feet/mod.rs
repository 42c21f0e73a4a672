//! Foot placement: feet that were animated on a flat floor are fitted to the ground, and locked while they bear weight.

mod foot;
mod ground;
mod lock;
mod pelvis;
mod sole;
mod stance;
mod travel;

use foot::{Foot, Stride};
use ground::Terrain;
use pelvis::Pelvis;
use serde::{Deserialize, Serialize};
use sinew_anim::ik::{FootPlanter, Goal, Target};
use sinew_anim::{Model, ModelPose};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Isometry, SimState, Transform};
use sinew_physics::{BodyId, ColliderId, Filter, Physics};
use sole::Leg;
use stance::{Animated, Stance};
pub use travel::with_travel_from_feet;

use crate::Error;
use crate::ahead::motion_ahead;

const MAX_LEGS: usize = 16;
/// A body whose hips lie further apart than this many leg lengths pitches with the ground.
const LONG_BODY: f32 = 0.7;
/// A root that moves further than this many leg lengths in a step has been put there.
const TELEPORTED: f32 = 3.0;

/// A model's legs and soles, measured once and shared by its characters.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Feet {
    pelvis: usize,
    legs: Vec<Leg>,
    leg_length: f32,
    /// From the hind legs to the forelegs, or the other way.
    long_axis: Option<Vec3>,
}

/// What one character's feet carry from step to step. The default takes its place at once, as after a teleport.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, SimState)]
#[doc(hidden)]
pub struct Footwork {
    feet: Vec<Foot>,
    pelvis: Pelvis,
    #[state(shift)]
    placement: Transform,
    /// Whether it has nothing to probe and nothing left to ease out.
    is_dormant: bool,
}

/// Where a character stands in a step.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Underfoot<'a> {
    /// The world.
    pub physics: &'a Physics,
    /// What counts as ground. With none, as in the air or far away, the feet ease back to the clip.
    pub ground: Option<Filter<'a>>,
    /// From model space to world space.
    pub placement: Transform,
    /// What its walker stands on, and the seconds of the step for which that has yet to move.
    pub carrier: Option<(BodyId, f32)>,
    /// The velocity of what carries the character, in m/s.
    pub ground_velocity: Vec3,
    /// The step's length.
    pub seconds: f32,
}

/// One foot after a step.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PlacedFoot {
    /// Its joint.
    pub joint: usize,
    /// What it is planted on, if it is.
    pub planted_on: Option<ColliderId>,
    /// The points that it rolls about, in world space: its heel, its ball and the tip of its toes.
    pub sole: [Vec3; 3],
}

impl Feet {
    /// Finds a model's legs, by name or by shape, and measures their soles.
    pub fn find(model: &Model) -> Result<Self, Error> {
        let planter = FootPlanter::find(model)?;
        let legs: Vec<Leg> =
            planter.limbs().take(MAX_LEGS).map(|(limb, foot)| Leg::measure(model, limb, foot)).collect();
        if !legs.iter().all(|leg| leg.length.is_normal()) {
            return Err(Error::invalid("feet", "a leg has no length"));
        }
        let leg_length = legs.iter().map(|leg| leg.length).fold(0.0, f32::max);
        let hip = |leg: &Leg| model.skeleton().rest_model_pose().position(leg.limb.joints()[0]).with_y(0.0);
        let mean = legs.iter().map(hip).sum::<Vec3>() / legs.len() as f32;
        let first_end = legs.iter().map(|leg| hip(leg) - mean).filter(|&offset| offset.dot(hip(&legs[0]) - mean) > 0.0);
        let half_length = first_end.clone().sum::<Vec3>() / first_end.count().max(1) as f32;
        let is_long = legs.len() > 2 && 2.0 * half_length.length() > LONG_BODY * leg_length;
        Ok(Self { pelvis: planter.pelvis(), long_axis: is_long.then(|| half_length.normalize()), legs, leg_length })
    }

    /// Takes a character's feet through a step, and adds the goals that bend its animated `pose` to them.
    pub fn place(&self, work: &mut Footwork, pose: &ModelPose, underfoot: &Underfoot<'_>, goals: &mut Vec<Goal>) {
        let Underfoot { physics, ground, placement, carrier, ground_velocity, .. } = *underfoot;
        let seconds = underfoot.seconds;
        let before = std::mem::replace(&mut work.placement, placement);
        if work.is_dormant && ground.is_none() {
            return;
        }
        let filter = ground.unwrap_or_default().starting_overlaps(false).back_faces(false);
        // The feet find their places as if the character were where its ground still is.
        let motion = carrier.filter(|it| it.1 > 0.0).and_then(|(body, ahead)| motion_ahead(physics, body, ahead));
        let among = motion.map(|it| Transform::from(it.inverse() * Isometry::from(placement)).scaled(placement.scale));
        let terrain = Terrain { physics, filter, placement: among.unwrap_or(placement) };
        let moved = Transform { position: before.position - placement.position + ground_velocity * seconds, ..before };
        let carry = Transform { position: Vec3::ZERO, ..placement }.to_affine().inverse() * moved.to_affine();
        let travel = -Vec3::from(carry.translation);
        let velocity = travel.with_y(0.0) / seconds;
        let stride = Stride { terrain: &terrain, probes: ground.is_some(), carry, seconds, velocity };

        let arrives = work.feet.len() != self.legs.len() || travel.length() > TELEPORTED * self.leg_length;
        if arrives {
            work.feet.resize(self.legs.len(), Foot::default());
            work.pelvis = Pelvis::default();
        }
        let mut stances = [Stance { ankle: Vec3::ZERO, turn: Quat::IDENTITY }; MAX_LEGS];
        let mut rotations = [Quat::IDENTITY; MAX_LEGS];
        for (index, leg) in self.legs.iter().enumerate() {
            let (animated, may_catch_up) = (Animated::new(leg, pose), !work.feet.iter().any(Foot::is_catching_up));
            if arrives {
                (work.feet[index], stances[index]) = Foot::arrive(&animated, &stride);
            } else {
                stances[index] = work.feet[index].advance(&animated, &stride, may_catch_up);
            }
            rotations[index] = stances[index].turn * animated.rotation;
        }
        let (stances, rise) = (&stances[..self.legs.len()], if stride.probes { travel.y } else { 0.0 });
        let pitch = work.pelvis.advance(self, pose, (stances, &work.feet), rise, (!arrives).then_some(seconds));
        work.is_dormant = !stride.probes && work.pelvis.is_settled(self) && work.feet.iter().all(Foot::is_settled);

        goals.extend(self.long_axis.map(|_| Goal::Turn { joint: self.pelvis, turn: pitch }));
        goals.push(Goal::Shift { joint: self.pelvis, offset: Vec3::Y * work.pelvis.height });
        for ((leg, stance), rotation) in self.legs.iter().zip(stances).zip(rotations) {
            let (mut limb, ankle) = (leg.limb, leg.limb.joints()[2]);
            let target = Target::at(stance.ankle).without_fade();
            limb.target = if leg.foot == ankle { target.rotated(rotation) } else { target };
            goals.push(limb.into());
            if leg.foot != ankle {
                let position = stance.ankle + stance.turn * (pose.position(leg.foot) - pose.position(ankle));
                goals.push(Goal::Shift { joint: leg.foot, offset: position - pose.position(leg.foot) });
                goals.push(Goal::Turn { joint: leg.foot, turn: stance.turn });
            }
        }
    }

    /// Each foot of a character in its finished `pose`.
    pub fn placed<'a>(
        &'a self,
        work: &'a Footwork,
        pose: &'a ModelPose,
        placement: Transform,
    ) -> impl Iterator<Item = PlacedFoot> + 'a {
        self.legs.iter().enumerate().map(move |(index, leg)| PlacedFoot {
            joint: leg.foot,
            planted_on: work.feet.get(index).and_then(Foot::planted_on).map(|lock| lock.collider),
            sole: leg.sole(pose).map(|point| placement.transform_point(point)),
        })
    }
}

impl Footwork {
    /// Has the feet take their places afresh in the next step.
    pub fn reset(&mut self) {
        self.feet.clear();
    }
}
