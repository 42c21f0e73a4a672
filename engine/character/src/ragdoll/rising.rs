//! Falling and getting up.

use serde::{Deserialize, Serialize};
use sinew_anim::ik::{Target, TwoBone, shift_joint};
use sinew_anim::{Animator, Clip, Model, ModelPose, OneShot, Pose, humanoid};
use sinew_core::glam::Vec3;
use sinew_core::math::smoothstep;
use sinew_core::{Isometry, SimdLevel, Transform, math};
use sinew_physics::{ColliderId, Contact, Physics, View};
use sinew_rig::{Rig, TemplateClip};

use super::balance::heading_of;
use super::help::PERSON_SIZE;
use super::room::Room;
use super::{IsScenery, Mode, Ragdoll};
use crate::ahead::motion_ahead;
use crate::anatomy::bounds_of;
use crate::{Anatomy, BodyPart, Error, Segment};

/// The slot that getting up plays in, over all others.
const SLOT: u32 = u32::MAX;
/// A body lies still once no part has been faster than this, in m/s for a person, for this many seconds.
const STILL_SPEED: f32 = 0.3;
const STILL_SECONDS: f32 = 0.4;
/// A contact bears a body if its normal is within this cosine of straight up.
pub(super) const BEARING: f32 = 0.5;
/// Seconds of blending from where it lies to the clip, from the clip to the graph, and straight to the graph.
const BLEND_IN: f32 = 0.5;
const BLEND_OUT: f32 = 0.4;
const BLEND_WITHOUT_CLIP: f32 = 1.0;
/// It takes longer for the way of its furthest part to the clip's first pose, at this many times its size a second.
const CRAWLING_SPEED: f32 = 1.0;
/// It has failed to get up if a part ends this share of its size from its target.
const HELD_DOWN: f32 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Phase {
    Standing,
    /// It gets up once it has been still for `patience` seconds, if it has any.
    Down {
        still: f32,
        patience: Option<f32>,
    },
    Rising {
        elapsed: f32,
        blend: f32,
        duration: f32,
        #[serde(default)]
        ground: Option<ColliderId>,
    },
}

/// The clips in which a character gets up, each of which ends standing at the origin. A clone shares the data.
#[derive(Debug, Clone, Default)]
#[doc(hidden)]
pub struct GetUp {
    /// With the pose that each starts in.
    clips: Vec<(Clip, ModelPose)>,
}

impl GetUp {
    /// These clips. The one that starts most as the body lies is played.
    pub fn new(clips: impl IntoIterator<Item = Clip>) -> Self {
        let with_start = |clip: Clip| {
            let mut pose = clip.skeleton().rest_pose().clone();
            clip.sample(SimdLevel::baseline(), 0.0, &mut pose);
            let start = ModelPose::new(clip.skeleton(), &pose);
            (clip, start)
        };
        Self { clips: clips.into_iter().map(with_start).collect() }
    }

    /// The model's own clips that are named like `get_up` or, for a humanoid with none, the built-in ones, retargeted.
    pub fn find(model: &Model, rig: Option<&Rig>) -> Result<Self, Error> {
        let named = |model: &Model| -> Vec<usize> {
            let letters = |clip: usize| model.clips()[clip].name().to_lowercase().replace(['_', '-', ' '], "");
            (0..model.clips().len()).filter(|&clip| letters(clip).contains("getup")).collect()
        };
        let own = named(model).into_iter().map(|clip| model.clip(clip)).collect::<Result<Vec<_>, _>>()?;
        let Some(rig) = rig.filter(|_| own.is_empty()) else { return Ok(Self::new(own)) };
        let lender = humanoid::model();
        let source = Rig::detect(&lender)?;
        let borrow =
            |clip: usize| Ok(Clip::new(&TemplateClip::new(&source, &lender.clips()[clip])?.unpinned().onto(rig)?)?);
        Ok(Self::new(named(&lender).into_iter().map(borrow).collect::<Result<Vec<_>, Error>>()?))
    }
}

impl Ragdoll {
    /// Lets the whole body fall, as a hard hit does.
    pub(crate) fn knock_down(&mut self) {
        self.phase = Phase::Down { still: 0.0, patience: self.settings.gets_up.then_some(STILL_SECONDS) };
        self.is_pinned = false;
    }

    /// The same at once, with the velocities that its parts have.
    #[doc(hidden)]
    pub fn throw(&mut self, anatomy: &Anatomy, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        self.knock_down();
        self.hand_over(anatomy, physics).map(drop)
    }

    /// Has a body that is down try to get up at the end of the next step.
    #[doc(hidden)]
    pub fn get_up(&mut self) {
        if self.is_down() {
            self.phase = Phase::Down { still: 0.0, patience: Some(0.0) };
        }
    }

    /// The share of its root motion that moves the character: none while it is down.
    #[doc(hidden)]
    pub fn mobility(&self) -> f32 {
        match self.phase {
            Phase::Rising { elapsed, duration, .. } => smoothstep(1.0 - (duration - elapsed) / BLEND_OUT),
            _ => f32::from(!self.is_down()),
        }
    }

    /// Whether it is getting up by its own strength, and is not yet on its feet.
    pub(super) fn is_struggling_up(&self) -> bool {
        self.is_rising() && self.mobility() == 0.0
    }

    /// The velocity of what bears a body that is getting up or waiting to.
    pub(super) fn ground_velocity(&self, physics: View<&Physics>) -> Option<Vec3> {
        let (ground, point) = match self.phase {
            Phase::Down { patience: Some(_), .. } => {
                let bears = |contact: &Contact| contact.normal.y > BEARING && !self.has_part(contact.other.body);
                let contact = self.bodies().filter_map(|body| physics.contacts(body).ok()).flatten().find(bears)?;
                (contact.other, contact.points()[0])
            }
            Phase::Rising { ground, .. } => (ground?, self.aimed_at),
            _ => return None,
        };
        Some(physics.velocity_at(ground.body, point).ok()? + belt_velocity(physics, ground)?)
    }

    /// Takes the place at which it gets up along with its ground, through the coming step.
    pub(super) fn ride_ground(&self, placement: &mut Transform, physics: View<&Physics>, seconds: f32) {
        if let Phase::Rising { ground: Some(ground), .. } = self.phase
            && self.has_parked_walker()
            && let Some(motion) = motion_ahead(physics, ground.body, seconds)
        {
            let belt = belt_velocity(physics, ground).unwrap_or_default();
            placement.position = motion.transform_point(placement.position) + belt * seconds;
            let turn = math::rotation_about(Vec3::Y, math::rotation_to_vector(motion.rotation).y);
            placement.rotation = (turn * placement.rotation).normalize();
        }
    }

    /// Has dynamic ground bear the help that lifts a body of `mass` from it. A lighter body takes less in proportion.
    pub(super) fn lean_on_ground(&self, help: Vec3, mass: f32, physics: &mut View<&mut Physics>) -> Result<(), Error> {
        if let Phase::Rising { ground: Some(ColliderId { body, .. }), .. } = self.phase
            && self.is_struggling_up()
            && let Ok(its) = physics.mass(body)
            && its.is_finite()
        {
            physics.apply_force_at(body, -help * (its / mass).min(1.0), self.aimed_at)?;
        }
        Ok(())
    }

    /// Tells a body that is about to leave the limp mode that its placement has jumped, so that it is no velocity.
    #[doc(hidden)]
    pub fn note_jump(&mut self, shift: Vec3) {
        if self.limbs[0].driven == Mode::Limp {
            self.limbs[0].target.position += shift;
        }
    }

    /// Says whether it is time to get up. `fastest` is against its ground, and `speed` is its animator's.
    pub(super) fn advance_phase(
        &mut self,
        fastest: f32,
        seconds: f32,
        speed: f32,
        physics: View<&Physics>,
    ) -> Result<bool, Error> {
        let was_struggling = self.is_struggling_up();
        match &mut self.phase {
            Phase::Down { still, patience: Some(patience) } => {
                *still = if fastest < STILL_SPEED * (self.size / PERSON_SIZE).sqrt() { *still + seconds } else { 0.0 };
                return Ok(*still >= *patience);
            }
            Phase::Rising { elapsed, duration, .. } if *elapsed < *duration => *elapsed += seconds * speed.max(0.0),
            Phase::Rising { .. } => (self.phase, self.lying) = (Phase::Standing, Pose::default()),
            _ => {}
        }
        if was_struggling {
            // Limbs may be caught for a while, but the root may not.
            for limb in self.limbs.iter().take(if self.is_struggling_up() { 1 } else { usize::MAX }) {
                if physics.state(limb.body)?.pose.position.distance(limb.goal_in_world.position) > HELD_DOWN * self.size
                {
                    self.wait(true);
                    break;
                }
            }
        }
        Ok(false)
    }

    /// Stays down, and tries again once it has lain still for a while.
    fn wait(&mut self, is_pinned: bool) {
        (self.phase, self.is_pinned) = (Phase::Down { still: 0.0, patience: Some(STILL_SECONDS) }, is_pinned);
    }

    /// Starts the likeliest clip, with the character placed so that its first pose lies as near to the body as leaves
    /// room to stand. It says whether there is such a place.
    pub(super) fn try_to_rise(
        &mut self,
        (anatomy, get_up): (&Anatomy, &GetUp),
        (animator, placement): (&mut Animator, &mut Transform),
        physics: View<&Physics>,
        (is_scenery, can_swim): (IsScenery<'_>, bool),
        seconds: f32,
    ) -> Result<bool, Error> {
        let (root, lying) = (&anatomy.parts()[0], self.limbs[0].shown);
        let likeness = |start: &ModelPose| (lying.rotation * root.frame_in(start).rotation.conjugate() * Vec3::Y).y;
        // Clips end upright, so one that is to crouch goes straight to its graph.
        let crouches = self.walker.is_some_and(|walker| physics.walker(walker).is_ok_and(|it| it.crouching));
        let mut best =
            get_up.clips.iter().filter(|_| !crouches).max_by(|a, b| likeness(&a.1).total_cmp(&likeness(&b.1)));
        let aligned = |start: &ModelPose| {
            let start = root.frame_in(start);
            let turn = lying.rotation * start.rotation.conjugate();
            let rotation = math::rotation_about(Vec3::Y, heading_of(turn));
            (lying.position - rotation * (start.position * self.scale), rotation)
        };
        let (wanted, mut rotation) = aligned(best.map_or(animator.model_pose(), |(_, start)| start));
        let (place, ground) = match self.find_room(anatomy, wanted, physics, is_scenery, seconds)? {
            Room::At(place, ground) => (place, Some(ground)),
            Room::NoGround if physics.gravity_at(lying.position) == Vec3::ZERO => (wanted, None),
            // It turns upright about its hips, and treads water.
            Room::NoGround if can_swim => {
                let upright = aligned(anatomy.skeleton().rest_model_pose());
                (best, rotation) = (None, upright.1);
                (upright.0, None)
            }
            lack => {
                self.wait(lack == Room::Blocked);
                return Ok(false);
            }
        };
        (placement.position, placement.rotation, self.aimed_at, self.is_pinned) = (place, rotation, place, false);

        let mut phase = Phase::Rising { elapsed: 0.0, blend: BLEND_WITHOUT_CLIP, duration: BLEND_WITHOUT_CLIP, ground };
        if let Some((clip, start)) = best {
            let mut furthest = 0.0_f32;
            for (limb, part) in self.limbs.iter().zip(anatomy.parts()) {
                let due = place + rotation * (part.capsule_in(start).centre() * self.scale);
                furthest = furthest.max(due.distance(physics.centre_of_mass(limb.body)?));
            }
            let blend = BLEND_IN + furthest / (CRAWLING_SPEED * self.size);
            animator.stop_slot(SLOT, 0.0)?;
            animator.play_once(OneShot::new(clip).slot(SLOT).fades(0.0, BLEND_OUT))?;
            let duration = clip.duration().max(BLEND_IN);
            phase = Phase::Rising { elapsed: 0.0, blend: blend.min(duration - BLEND_OUT), duration, ground };
        }
        self.phase = phase;
        let standing_mode = if self.settings.mode == Mode::Limp { Mode::Animated } else { self.settings.mode };
        for (index, part) in anatomy.parts().iter().enumerate() {
            let above = part.parent.map_or(Isometry::IDENTITY, |it| self.limbs[it].goal_in_world);
            let limb = &mut self.limbs[index];
            (limb.target, limb.goal_in_world, limb.stun) = (limb.shown, above * limb.shown, 0.0);
            if limb.mode == Mode::Limp {
                (limb.mode, limb.weight) = (standing_mode, 1.0);
            }
        }
        Ok(true)
    }

    /// Keeps the clip's pose out of the floor, whatever the body's build, and blends into it from where the body lay.
    pub(super) fn fit_rising_pose(&mut self, anatomy: &Anatomy, animator: &mut Animator) {
        let was_interrupted = !self.is_rising() && self.lying.joint_count() > 0;
        if was_interrupted {
            self.lying = Pose::default();
            drop(animator.stop_slot(SLOT, BLEND_OUT));
        }
        let Phase::Rising { elapsed, blend, .. } = self.phase else { return };
        let (skeleton, local, model) = animator.pose_mut();
        let (parts, share) = (anatomy.parts(), 1.0 - self.mobility());
        let depth_of = |part: &BodyPart, model: &ModelPose| -bounds_of(std::slice::from_ref(part), model).min.y * share;
        let is_of_an_arm =
            |part: &&BodyPart| matches!(part.segment, Segment::UpperArm | Segment::Forearm | Segment::Hand);
        let depth =
            parts.iter().filter(|part| !is_of_an_arm(part)).map(|part| depth_of(part, model)).fold(0.0, f32::max);
        for root in (0..skeleton.joint_count()).filter(|&joint| skeleton.parent(joint).is_none()) {
            shift_joint(skeleton, local, model, root, Vec3::Y * depth);
        }
        model.update(skeleton, local);
        // Long arms bend further.
        for (index, hand) in parts.iter().enumerate().filter(|(_, part)| part.segment == Segment::Hand) {
            let mut above = anatomy.lineage(index).skip(1).map(|part| parts[part].bone);
            let arm = above
                .next()
                .zip(above.next())
                .map(|(elbow, shoulder)| TwoBone::new(skeleton, shoulder, elbow, hand.bone));
            if let Some(Ok(mut arm)) = arm.filter(|_| depth_of(hand, model) > 0.0) {
                let raised = model.position(hand.bone) + Vec3::Y * depth_of(hand, model);
                arm.target = Target::at(raised).rotated(model.rotation(hand.bone));
                arm.solve(skeleton, local, model);
            }
        }
        if elapsed < blend {
            local.blend(SimdLevel::widest(), &self.lying, 1.0 - smoothstep(elapsed / blend), None);
            model.update(skeleton, local);
        }
    }
}

/// A conveyor's velocity against its body, in world axes.
pub(super) fn belt_velocity(physics: View<&Physics>, ground: ColliderId) -> Option<Vec3> {
    let belt = physics.colliders(ground.body).ok()?.get(ground.index as usize)?.surface_velocity;
    Some(physics.pose(ground.body)?.rotation * belt)
}
