//! From the target pose to kinematic targets, motors and limits.

use sinew_anim::Animator;
use sinew_core::glam::{Vec2, Vec3};
use sinew_core::{Isometry, Transform, math};
use sinew_physics::{Joint, Physics, RotationMotor, Spring, View};

use super::bodies::frame_of;
use super::limb::{Gap, Limb, difference};
use super::{IsScenery, Mode, Ragdoll};
use crate::anatomy::Bend;
use crate::{Anatomy, BodyPart, Error};

/// A motor is a critically damped spring of this many rad/s, for the inertia that hangs from its joint.
const MOTOR_RATE: f32 = 45.0;
/// A joint also bears the body when its end is on the ground, so it counts at least this share of the root's load.
const LEAST_LOAD: f32 = 0.03;
/// A motor can hold its load against this acceleration, in m/s², while it turns it at this one, in rad/s².
const HELD_ACCELERATION: f32 = 20.0;
const TURNING_ACCELERATION: f32 = 150.0;
/// The fastest that a joint closes on its target, in rad/s.
const CATCHING_UP: f32 = 8.0;
/// What a motor keeps of its stiffness just after a hit.
const STUNNED: f32 = 0.03;
/// A limp joint's friction: it slows its load by this many rad/s², and holds it against this many m/s².
const JOINT_FRICTION: [f32; 2] = [3.0, 0.8];
/// In radians: how far limits stand back from a target that is outside them, and how fast they close again in a second.
const LIMIT_MARGIN: f32 = 0.15;
const LIMIT_CLOSING: f32 = 2.0;
const WIDEST_CONE: f32 = 3.0;

impl Ragdoll {
    /// Reads the animator's pose as this step's target. It changes nothing in the physics world, so many characters
    /// can do it at once. [`drive`](Self::drive) comes next. A balanced body tries for `root_motion`, in m/s in its own axes.
    #[doc(hidden)]
    pub fn aim(
        &mut self,
        anatomy: &Anatomy,
        (animator, placement): (&mut Animator, &mut Transform),
        physics: View<&Physics>,
        (root_motion, seconds): (Vec3, f32),
    ) {
        self.ride_ground(placement, physics, seconds);
        self.fit_rising_pose(anatomy, animator);
        (self.aimed_at, self.yielding) = (placement.position, (self.yielding - seconds).max(0.0));
        let walker = self.walker.filter(|_| !self.has_history).and_then(|walker| physics.walker_state(walker).ok());
        let pace = walker.map_or(Vec3::ZERO, |state| state.velocity());
        let entry = self.begin_balance(anatomy, placement, physics);
        let steps = self.added_steps(anatomy, placement.rotation);
        let mut frames = [Isometry::IDENTITY; Anatomy::MAX_PARTS];
        for (frame, part) in frames.iter_mut().zip(anatomy.parts()) {
            *frame = frame_of(part, animator.model_pose(), placement);
        }
        let is_cut = self.is_cut(anatomy, &frames, seconds);
        // A bit for each part whose goal starts afresh from where its body is.
        let mut restarted = 0_u64;
        for (index, part) in anatomy.parts().iter().enumerate() {
            let target = part.parent.map_or(frames[index], |parent| frames[parent].inverse_mul(&frames[index]));
            let mode = self.mode_of(&self.limbs[index]);
            let above = part.parent.map_or(Isometry::IDENTITY, |parent| self.limbs[parent].goal_in_world);

            let limb = &mut self.limbs[index];
            let is_handed_back =
                mode != limb.driven && (matches!(limb.driven, Mode::Limp | Mode::Balanced) || mode == Mode::Animated);
            let opens_gap = is_handed_back && mode != Mode::Limp;
            if opens_gap {
                limb.gap = Gap::opening(limb, &target, seconds);
            } else if is_cut {
                limb.gap.bridge(&limb.target, &target);
            }
            if opens_gap || part.parent.is_some_and(|parent| restarted >> parent & 1 == 1) {
                // The jump from the old goal is no motion, which a part that turns dynamic would take on.
                limb.goal_in_world = physics.state(limb.body).map_or(limb.goal_in_world, |state| state.pose);
                restarted |= 1 << index;
            }
            limb.gap.advance(seconds);
            limb.target = target;
            if mode == Mode::Limp && self.has_history {
                continue;
            }
            let mut goal = limb.gap.added_to(&target);
            if let Some((_, turn)) = steps.iter().flatten().find(|&&(stepping, _)| stepping == index) {
                goal.rotation = turn * goal.rotation;
            }
            let in_world =
                Isometry::new(above.transform_point(goal.position), (above.rotation * goal.rotation).normalize());
            let moved = if self.has_history {
                difference(&in_world, &limb.goal_in_world)
            } else {
                [pace * seconds, Vec3::ZERO]
            };
            (limb.goal, limb.goal_in_world, limb.goal_motion) = (goal, in_world, moved.map(|change| change / seconds));
        }
        self.follow_intent(anatomy, (animator, placement.rotation), root_motion, physics, seconds);
        if entry != Vec3::ZERO {
            self.limbs.iter_mut().for_each(|limb| limb.goal_motion[0] += entry);
        }
        self.has_history = true;
    }

    /// Has the bodies follow the target through this step. Call [`Physics::start_late_targets`] afterwards.
    #[doc(hidden)]
    pub fn drive(
        &mut self,
        anatomy: &Anatomy,
        physics: &mut View<&mut Physics>,
        is_scenery: IsScenery<'_>,
        seconds: f32,
    ) -> Result<(), Error> {
        self.match_masses(anatomy, physics)?;
        self.keep_pace(anatomy, physics)?;
        let has_changed = self.hand_over(anatomy, physics)?;
        if !has_changed && self.is_asleep(physics) {
            return Ok(());
        }
        self.drive_parts(anatomy, physics, is_scenery, seconds)?;
        self.help_root(anatomy, physics, seconds)
    }

    pub(super) fn drive_parts(
        &mut self,
        anatomy: &Anatomy,
        physics: &mut View<&mut Physics>,
        is_scenery: IsScenery<'_>,
        seconds: f32,
    ) -> Result<(), Error> {
        if std::mem::take(&mut self.needs_clearing) {
            self.pull_out_of_walls(anatomy, physics, is_scenery, seconds)?;
        }
        for (index, part) in anatomy.parts().iter().enumerate() {
            let limb = self.limbs[index];
            if !limb.is_dynamic && !self.is_left_out(index) {
                physics.move_to(limb.body, limb.goal_in_world)?;
            }
            if let Some(parent) = part.parent {
                self.drive_joint(anatomy, [index, parent], seconds, physics)?;
            }
        }
        self.update_self_collision(anatomy, physics)
    }

    /// Gives each part the mode that is due, and says whether any has changed.
    pub(super) fn hand_over(&mut self, anatomy: &Anatomy, physics: &mut View<&mut Physics>) -> Result<bool, Error> {
        let mut has_changed = false;
        for index in 0..self.limbs.len() {
            let mode = self.mode_of(&self.limbs[index]);
            let limb = &mut self.limbs[index];
            let before = std::mem::replace(&mut limb.driven, mode);
            has_changed |= before != mode;
            self.needs_clearing |= !limb.is_dynamic && mode != Mode::Animated;
            limb.is_dynamic = mode != Mode::Animated;
            self.restate_build(anatomy, index, before, physics)?;
        }
        if has_changed {
            (0..self.limbs.len()).try_for_each(|part| self.restate_body(part, physics))?;
        }
        Ok(has_changed)
    }

    fn drive_joint(
        &mut self,
        anatomy: &Anatomy,
        [index, parent]: [usize; 2],
        seconds: f32,
        physics: &mut View<&mut Physics>,
    ) -> Result<(), Error> {
        if !self.limbs[index].is_dynamic && !self.limbs[parent].is_dynamic {
            let limb = &mut self.limbs[index];
            limb.slack = Vec3::ZERO;
            return Ok(limb.joint.take().map_or(Ok(()), |joint| physics.remove_joint(joint))?);
        }
        let (above, root_load, settings) = (self.limbs[parent], self.limbs[0].load, self.settings_in_force());
        let (part @ BodyPart { limits, .. }, limb) = (&anatomy.parts()[index], &self.limbs[index]);
        let spin =
            (limb.goal_in_world.rotation * limits.on_part).conjugate() * (limb.goal_motion[1] - above.goal_motion[1]);
        let is_balanced = limb.driven == Mode::Balanced;
        let balancing = is_balanced.then(|| self.balancing_motor(anatomy, [index, parent], spin, seconds)).flatten();
        let limb = &mut self.limbs[index];
        let goal = limits.joint_rotation(limb.goal.rotation);
        let motor = if limb.driven == Mode::Limp {
            let present = excess(part, limb, 0.0);
            limb.slack =
                if limb.joint.is_some() { (limb.slack - LIMIT_CLOSING * seconds).max(Vec3::ZERO) } else { present };
            RotationMotor::speed(Vec3::ZERO)
                .max_torque(JOINT_FRICTION[0] * limb.load[0] + JOINT_FRICTION[1] * limb.load[1])
        } else if let Some(motor) = balancing {
            limb.slack = excess(part, limb, 0.0).max(limb.slack - LIMIT_CLOSING * seconds);
            motor
        } else {
            limb.slack = excess(part, limb, LIMIT_MARGIN).max(limb.slack - LIMIT_CLOSING * seconds);
            let [inertia, leverage] = [0, 1].map(|it| limb.load[it].max(LEAST_LOAD * root_load[it]));
            let rate = MOTOR_RATE * (settings.stiffness * (1.0 - (1.0 - STUNNED) * limb.stun)).sqrt();
            // The target is where the step ends, and the spring pulls throughout it.
            let midway = goal * math::rotation_from_vector(-0.5 * seconds * spin);
            // A limb that has been caught, and is far behind, comes back no faster than a person's.
            let present = limits.joint_rotation(
                physics.state(above.body)?.pose.rotation.conjugate() * physics.state(limb.body)?.pose.rotation,
            );
            let (lag, most) = (math::rotation_to_vector(present.conjugate() * midway), 2.0 * CATCHING_UP / rate);
            let most = most + spin.length() * seconds;
            let midway = if lag.length() > most {
                present * math::rotation_from_vector(lag.clamp_length_max(most))
            } else {
                midway
            };
            RotationMotor::rotation(midway, Spring::stiffness(inertia * rate * rate, 2.0 * inertia * rate))
                .moving_at(spin)
                .max_torque(settings.strength * (HELD_ACCELERATION * leverage + TURNING_ACCELERATION * inertia))
        };
        let [low, high] = limits.twist_degrees.map(f32::to_radians);
        let [about_y, about_z] = limits.swing_degrees.map(|angle| (angle.to_radians() + limb.slack.z).min(WIDEST_CONE));
        let joint = Joint::ball(Vec3::ZERO)
            .local_frames(
                Isometry::new(limb.goal.position, limits.on_parent),
                Isometry::new(Vec3::ZERO, limits.on_part),
            )
            .limits(low - limb.slack.x, high + limb.slack.y)
            .cone(about_y, about_z)
            .rotation_motor(motor);
        match limb.joint {
            Some(id) => physics.restate_joint(id, joint)?,
            None => limb.joint = Some(physics.add_joint(above.body, limb.body, joint)?),
        }
        Ok(())
    }

    /// Limp parts and balanced legs collide once they are clear of each other. Others never do, since their targets may
    /// overlap.
    fn update_self_collision(&mut self, anatomy: &Anatomy, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        for index in 0..self.limbs.len() {
            let Limb { body, driven, collides_with, .. } = self.limbs[index];
            let mut due = collides_with
                ^ match driven {
                    Mode::Limp if !self.is_coarse => anatomy.strangers(index),
                    Mode::Balanced => Self::leg_rivals(anatomy, index),
                    _ => 0,
                };
            while due != 0 {
                let other = due.trailing_zeros() as usize;
                due &= due - 1;
                let capsule = |part: usize| {
                    Ok::<_, Error>(
                        anatomy.parts()[part]
                            .capsule
                            .scaled(self.scale)
                            .moved(&physics.state(self.limbs[part].body)?.pose),
                    )
                };
                let joins = collides_with & (1 << other) == 0;
                if !joins || capsule(index)?.gap(&capsule(other)?) > 0.0 {
                    physics.set_family_collision(body, self.limbs[other].body, joins)?;
                    self.limbs[index].collides_with ^= 1 << other;
                }
            }
        }
        Ok(())
    }
}

/// How far a limb's goal lies outside its limits, if it does or is within `margin` of them.
fn excess(part: &BodyPart, limb: &Limb, margin: f32) -> Vec3 {
    let Bend { twist, swing } = Bend::of(part.limits.joint_rotation(limb.goal.rotation));
    let [low, high] = part.limits.twist_degrees.map(f32::to_radians);
    let fullness = (swing / Vec2::from(part.limits.swing_degrees.map(f32::to_radians))).length();
    let beyond_cone = if fullness > 0.0 { swing.length() * (1.0 - fullness.recip()) } else { -margin };
    (Vec3::new(low - twist, twist - high, beyond_cone) + margin).max(Vec3::ZERO)
}
