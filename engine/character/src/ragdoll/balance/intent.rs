//! Where a balanced body is trying to go.

use serde::{Deserialize, Serialize};
use sinew_anim::Animator;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Transform, math};
use sinew_physics::{ColliderId, Filter, Physics, View};

use super::{Balance, Ragdoll, Units, heading_of};
use crate::Anatomy;
use crate::lag::closing;

/// The wanted velocity follows with this time constant in seconds, and by at most so many m/s².
const FOLLOWING_SECONDS: f32 = 0.15;
const MOST_ACCELERATION: f32 = 4.0;
/// An animation's foot is on its floor within so many metres.
const ON_FLOOR: f32 = 0.025;
/// That floor is as low as its feet have been, and rises by so many m/s, since captured feet drift and retargeted ones hover.
const FLOOR_RISE: f32 = 0.08;
/// What such a foot tells is smoothed over so many seconds.
const FOOT_SECONDS: f32 = 0.05;
/// No foot on the floor is faster, in m/s. Such a move is a cut.
const FASTEST_FOOT: f32 = 12.0;
/// A slower animation stands, in m/s.
const STANDING_SPEED: f32 = 0.1;
/// What a game can add to its animation's velocity, and the least that this leaves ahead, in m/s.
const MOST_ADDED: Vec3 = Vec3::new(0.5, 0.0, 1.4);
const BACKING_SPEED: f32 = 0.8;
/// Its steps are asked to make up what they have fallen short by: in so many seconds, and by up to this share.
const MAKING_UP_SECONDS: f32 = 1.5;
const MOST_MADE_UP: f32 = 0.4;
/// A walk is hurried only for what it lacks of this share of its speed.
/// That fades out between these speeds, in m/s, since a runner that is hurried falls.
const KEEPING_UP: f32 = 0.95;
const RUNNING: [f32; 2] = [1.6, 2.0];
/// An animation that is faster has steps of its own, in m/s. It is played at a pace in this range to suit the game.
const OWN_STEPS_SPEED: f32 = 0.5;
const PACES: [f32; 2] = [0.5, 1.3];
/// Ground that it is put on lies within so many metres below its hips.
const GROUND_REACH: f32 = 1.3;

/// Velocities are a person's at a tempo of 1, against the ground and in the character's own axes.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Intent {
    /// Of the animation's origin, as its feet tell, and of its hips.
    by_feet: Vec3,
    pub animated: Vec3,
    /// What the game's wish adds to that.
    pub added: Vec3,
    /// The sum, as far as a body can have followed it.
    pub wanted: Vec3,
    /// The body's own, and the sum of what that has lacked of the game's wish, or else of its animation's travel.
    pub real: Vec3,
    shortfall: Vec3,
    /// The heel and ball of each of the animation's feet in the step before, in model space.
    soles: [[Vec3; 2]; 2],
    /// The height there of what they stand on.
    pub floor: f32,
}

impl Intent {
    pub fn is_travelling(&self) -> bool {
        self.animated.length() > STANDING_SPEED
    }

    pub fn has_own_steps(&self) -> bool {
        self.animated.length() > OWN_STEPS_SPEED
    }

    /// How much of a step can be added to its animation: less, the more that has of its own.
    pub fn room_for_steps(&self) -> f32 {
        math::smoothstep(2.0 - 2.0 * self.animated.length() / OWN_STEPS_SPEED)
    }

    /// How many times as fast as usual its animation must run to go as it is told.
    pub fn pace(&self) -> f32 {
        let pace = 1.0 + self.added.dot(self.animated) / self.animated.length_squared();
        if self.has_own_steps() { pace.clamp(PACES[0], PACES[1]) } else { 1.0 }
    }
}

impl Ragdoll {
    /// Starts or ends its balance as its mode says. At a start, it gives the velocity that the bodies are to have.
    pub(in crate::ragdoll) fn begin_balance(
        &mut self,
        anatomy: &Anatomy,
        placement: &Transform,
        physics: View<&Physics>,
    ) -> Vec3 {
        self.balance = self.balance.filter(|_| self.is_balanced());
        let Some(biped) = anatomy.biped().filter(|_| self.is_balanced() && self.balance.is_none()) else {
            return Vec3::ZERO;
        };
        let (units, mut balance) = (self.units(anatomy, biped), Balance::default());
        let is_ground = |it: ColliderId| !self.has_part(it.body) && !physics.is_walker(it.body);
        let filter = Filter::new().mask(self.settings.mask).predicate(&is_ground);
        let hips = self.limbs[0].goal_in_world.position;
        if let Ok(Some(hit)) = physics.cast_ray(hips, Vec3::NEG_Y, GROUND_REACH * units.length, &filter) {
            balance.ground.velocity = physics.velocity_at(hit.collider.body, hit.point).unwrap_or_default();
        }
        let velocity =
            if self.has_history { self.limbs[0].goal_motion[0].with_y(0.0) } else { balance.ground.velocity };
        let own = placement.rotation.conjugate() * (velocity - balance.ground.velocity).with_y(0.0) / units.time;
        balance.intent = Intent { by_feet: own, animated: own, wanted: own, ..Intent::default() };
        self.balance = Some(balance);
        velocity
    }

    /// Reads its wanted velocity from its walker, from `root_motion` in m/s, or from its animation's feet.
    pub(in crate::ragdoll) fn follow_intent(
        &mut self,
        anatomy: &Anatomy,
        (animator, rotation): (&Animator, Quat),
        root_motion: Vec3,
        physics: View<&Physics>,
        seconds: f32,
    ) {
        let Some((mut balance, biped)) = self.balance.zip(anatomy.biped()) else { return };
        let (units @ Units { time, .. }, tempo, intent) =
            (self.units(anatomy, biped), self.tempo(), &mut balance.intent);
        let soles = [0, 1].map(|side| {
            let frame = anatomy.parts()[biped.legs[side][2]].frame_in(animator.model_pose());
            biped.heel_and_ball(side).map(|point| frame.transform_point(point) * (self.scale / units.length))
        });
        let (before, own_seconds) = (std::mem::replace(&mut intent.soles, soles), seconds / time);
        let (is_first, by_root) = (before == <[[Vec3; 2]; 2]>::default(), root_motion.with_y(0.0) / time);
        let lowest = soles.as_flattened().iter().map(|point| point.y).fold(f32::MAX, f32::min);
        intent.floor = if is_first { lowest } else { lowest.min(intent.floor + FLOOR_RISE * own_seconds) };
        // A swinging foot may graze the floor, so the point that best keeps to the old velocity counts.
        let points = soles.as_flattened().iter().zip(before.as_flattened());
        let velocities = (points.filter(|(now, _)| !is_first && now.y < intent.floor + ON_FLOOR))
            .map(|(now, was)| (was - now).with_y(0.0) / (own_seconds * tempo));
        let likeliest = velocities.min_by(|a, b| a.distance(intent.by_feet).total_cmp(&b.distance(intent.by_feet)));
        if let Some(by_feet) = likeliest.filter(|it| it.length() < FASTEST_FOOT) {
            intent.by_feet += (by_feet - intent.by_feet) * closing(own_seconds, FOOT_SECONDS);
        }
        if is_first && by_root != Vec3::ZERO {
            (intent.by_feet, intent.animated) = (by_root, by_root);
        }
        // Root motion is exact, but a clip that plays in place has none, or only its sway.
        let is_borne_out = by_root != Vec3::ZERO
            && 2.0 * by_root.distance(intent.by_feet) < by_root.length() + intent.by_feet.length();
        let travel = if is_borne_out { by_root } else { intent.by_feet };
        let sway = rotation.conjugate() * self.limbs[0].goal_motion[0].with_y(0.0) / (time * tempo);
        let share = closing(own_seconds, FOLLOWING_SECONDS);
        intent.animated += (travel + sway.clamp_length_max(FASTEST_FOOT) - intent.animated) * share;

        let told = self.walker.and_then(|id| physics.walker(id).ok()).map(|it| it.velocity.with_y(0.0));
        let told = told.map_or(Vec3::ZERO, |told| rotation.conjugate() * told / time);
        let told = if told == Vec3::ZERO && intent.has_own_steps() { travel } else { told };
        let (lack, most) =
            (|aim: Vec3| (aim - intent.real) * (own_seconds / MAKING_UP_SECONDS), MOST_MADE_UP * told.length());
        intent.shortfall = if intent.has_own_steps() {
            let walking = math::smoothstep((RUNNING[1] - travel.length()) / (RUNNING[1] - RUNNING[0]));
            let way = travel.normalize_or_zero();
            way * (intent.shortfall + lack(KEEPING_UP * told)).dot(way).min(most * walking).max(0.0)
        } else {
            (intent.shortfall + lack(told)).clamp_length_max(most * intent.room_for_steps())
        };
        let added = Some(told).filter(|&it| it != Vec3::ZERO).map_or(Vec3::ZERO, |told| {
            if intent.has_own_steps() && travel != Vec3::ZERO {
                let pace = ((told + intent.shortfall).dot(travel) / travel.length_squared()).clamp(PACES[0], PACES[1]);
                return travel * (pace - 1.0);
            }
            let hips = rotation.conjugate() * self.limbs[0].goal_in_world.rotation * biped.axes[0];
            let facing = math::rotation_about(Vec3::Y, heading_of(hips));
            let lack = facing.conjugate() * (told + intent.shortfall - travel);
            let least = (-BACKING_SPEED - (facing.conjugate() * travel).z).clamp(-MOST_ADDED.z, 0.0);
            facing * lack.clamp((-MOST_ADDED).with_z(least), MOST_ADDED)
        });
        intent.added = intent.added.move_towards(added, MOST_ACCELERATION * own_seconds);
        intent.wanted = intent.wanted.move_towards(intent.animated + intent.added, MOST_ACCELERATION * own_seconds);
        self.balance = Some(balance);
    }
}
