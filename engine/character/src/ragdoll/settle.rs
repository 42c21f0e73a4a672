//! From the bodies to the final pose.

use sinew_anim::Animator;
use sinew_anim::ik::{shift_joint, turn_joint};
use sinew_core::glam::Quat;
use sinew_core::{Isometry, Transform, math};
use sinew_physics::{Physics, View};

use super::{GetUp, IsScenery, Mode, Ragdoll};
use crate::lag::closing;
use crate::{Anatomy, Error};

/// A part of a fallen or rising body is shown as it is while it turns slower than this, in rad/s.
const CALM_TURN: f32 = 3.0;
/// What is faster trails by about this many seconds, since an impact may flick it round or stop it in one step.
const TRAILING: f32 = 0.025;

fn cushioned(before: Quat, wanted: Quat, seconds: f32) -> Quat {
    let (turn, calm) = (math::rotation_to_vector(wanted * before.conjugate()), CALM_TURN * seconds);
    let most = calm + (turn.length() - calm).max(0.0) * closing(seconds, TRAILING);
    (math::rotation_from_vector(turn.clamp_length_max(most)) * before).normalize()
}

impl Ragdoll {
    /// Writes the bodies into the animator's pose, once they have moved. A body that is down takes `placement` along.
    ///
    /// It says whether the placement has jumped, as it does at the start of getting up. It changes nothing in the physics
    /// world; [`finish`](Self::finish) comes next.
    #[doc(hidden)]
    pub fn settle(
        &mut self,
        (anatomy, get_up): (&Anatomy, &GetUp),
        (animator, placement): (&mut Animator, &mut Transform),
        physics: View<&Physics>,
        (is_scenery, is_wet): (IsScenery<'_>, bool),
        seconds: f32,
    ) -> Result<bool, Error> {
        let is_passive = self.is_passive();
        let shown_share = self.recover(animator, seconds);
        // Each part's shown rotation, in the step before and now.
        let mut in_world = [[Quat::IDENTITY; 2]; Anatomy::MAX_PARTS];
        let (mut lowest, mut fastest) = (f32::INFINITY, 0.0_f32);
        let ground = self.ground_velocity(physics);
        let floats = |walker| physics.walker(walker).is_ok_and(|it| it.buoyancy > 1.0);
        let can_swim = is_wet && self.walker.is_some_and(floats);
        // Afloat, it is still once its parts move as one.
        let adrift = can_swim.then(|| physics.state(self.limbs[0].body)).transpose()?.map(|hips| hips.velocity);
        let carried = ground.or(adrift).unwrap_or_default();
        for (index, part) in anatomy.parts().iter().enumerate() {
            let (limb, above) = (&self.limbs[index], part.parent.map(|parent| &self.limbs[parent]));
            let mut shown = limb.goal;
            if limb.is_dynamic || above.is_some_and(|above| above.is_dynamic) {
                let state = physics.state(limb.body)?;
                let capsule = part.capsule.scaled(self.scale).moved(&state.pose);
                lowest = lowest.min(capsule.from.y.min(capsule.to.y) - capsule.radius);
                fastest = fastest.max(state.velocity.distance(carried));
                // A joint's gap is not shown, so that bones keep their lengths.
                let physical = match above {
                    Some(above) => Isometry::new(
                        limb.goal.position,
                        physics.state(above.body)?.pose.rotation.conjugate() * state.pose.rotation,
                    ),
                    None => state.pose,
                };
                let weight = if self.is_down() && limb.mode != Mode::Limp { 1.0 } else { limb.weight * shown_share };
                let base = if limb.driven == Mode::Limp { limb.target } else { limb.goal };
                shown = if weight < 1.0 { base.interpolate(&physical, weight) } else { physical };
            }
            if self.is_down() || self.is_struggling_up() {
                let [before, now] = part.parent.map_or([Quat::IDENTITY; 2], |parent| in_world[parent]);
                let (before, wanted) = (before * limb.shown.rotation, now * shown.rotation);
                in_world[index] = [before, cushioned(before, wanted, seconds)];
                shown.rotation = now.conjugate() * in_world[index][1];
            }
            let limb = &mut self.limbs[index];
            (limb.shown_before, limb.shown) = (limb.shown, shown);
        }
        if is_passive {
            return Ok(false);
        }
        self.feel_balance(anatomy, placement, physics, seconds)?;
        if self.is_down() {
            placement.position = self.limbs[0].shown.position.with_y(lowest);
        }
        let rises = self.advance_phase(fastest, seconds, animator.speed(), physics)?
            && self.try_to_rise((anatomy, get_up), (animator, placement), physics, (is_scenery, can_swim), seconds)?;
        self.write_pose(anatomy, animator, placement);
        if rises {
            self.lying.clone_from(animator.pose());
            animator.forget_previous_pose();
        }
        Ok(rises)
    }

    fn write_pose(&self, anatomy: &Anatomy, animator: &mut Animator, placement: &Transform) {
        let mut frames = [Isometry::IDENTITY; Anatomy::MAX_PARTS];
        for (index, (part, limb)) in anatomy.parts().iter().zip(self.limbs.iter()).enumerate() {
            frames[index] =
                part.parent.map_or_else(|| Isometry::from(*placement).inverse(), |parent| frames[parent]) * limb.shown;
        }
        let (skeleton, local, model) = animator.pose_mut();
        for joint in 0..skeleton.joint_count() {
            model.update_joint(skeleton, local, joint);
            if let Some(frame) = anatomy.part_with_bone(joint).map(|part| frames[part]) {
                shift_joint(skeleton, local, model, joint, frame.position / self.scale - model.position(joint));
                turn_joint(skeleton, local, model, joint, frame.rotation * model.rotation(joint).conjugate());
                model.update_joint(skeleton, local, joint);
            }
        }
    }

    /// Ends a step: feels collisions, and keeps the walker out of the world until the body is nearly up.
    #[doc(hidden)]
    pub fn finish(
        &mut self,
        anatomy: &Anatomy,
        placement: &Transform,
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        self.walker = self.walker.filter(|&walker| physics.contains(walker));
        self.feel_collisions(anatomy, placement.position, physics)?;
        if let Some(walker) = self.walker.filter(|_| self.has_parked_walker()) {
            // It goes along, to tell where the body is and to come back there. It stands up if there is room.
            physics.set_walker_state(walker, &sinew_physics::WalkerState::crouched_at(placement.position))?;
        }
        self.park_walker(physics)
    }

    /// Takes its walker out of the world, or gives it back, as is due.
    #[doc(hidden)]
    pub fn park_walker(&mut self, physics: &mut Physics) -> Result<(), Error> {
        let is_parked = self.mobility() == 0.0 || self.wants_balance();
        match self.walker.filter(|_| std::mem::replace(&mut self.has_parked_walker, is_parked) != is_parked) {
            Some(walker) => Ok(physics.set_body(walker, physics.body(walker)?.enabled(!is_parked))?),
            None => Ok(()),
        }
    }

    /// Whether its walker is out of the world, so that the placement does not follow it.
    #[doc(hidden)]
    pub fn has_parked_walker(&self) -> bool {
        self.has_parked_walker || self.mobility() == 0.0 || self.wants_balance()
    }
}
