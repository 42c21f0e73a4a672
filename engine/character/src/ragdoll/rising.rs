//! Falling and getting up.

use serde::{Deserialize, Serialize};
use sinew_anim::{Animator, Clip, Model, ModelPose, OneShot, Pose, humanoid};
use sinew_core::glam::Vec3;
use sinew_core::math::smoothstep;
use sinew_core::{Isometry, SimdLevel, Transform, math};
use sinew_physics::{Contact, Physics};
use sinew_rig::{Rig, TemplateClip};

use super::balance::PERSON_SIZE;
use super::{Mode, Ragdoll};
use crate::{Anatomy, Error};

/// The slot that getting up plays in, over all others.
const SLOT: u32 = u32::MAX;
/// A body lies still once no part has been faster than this, in m/s for a person, for this many seconds.
const STILL_SPEED: f32 = 0.3;
const STILL_SECONDS: f32 = 0.4;
/// A contact bears a body if its normal is within this cosine of straight up.
const BEARING: f32 = 0.5;
/// Seconds of blending from where it lies to the clip, from the clip to the graph, and straight to the graph.
const BLEND_IN: f32 = 0.5;
const BLEND_OUT: f32 = 0.4;
const BLEND_WITHOUT_CLIP: f32 = 1.0;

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
    }

    /// Has a body that is down get up at the end of the next step.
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

    /// The velocity of what bears a body that is waiting to get up.
    pub(super) fn ground_velocity(&self, physics: &Physics) -> Option<Vec3> {
        let Phase::Down { patience: Some(_), .. } = self.phase else { return None };
        let bears =
            |contact: &Contact| contact.normal.y > BEARING && self.bodies().all(|own| own != contact.other.body);
        let contact = self.bodies().filter_map(|body| physics.contacts(body).ok()).flatten().find(bears)?;
        let ground = contact.other.body;
        let belt = physics.colliders(ground).ok()?.get(contact.other.index as usize)?.surface_velocity;
        Some(physics.velocity_at(ground, contact.points()[0]).ok()? + physics.pose(ground)?.rotation * belt)
    }

    /// Tells a body that is about to leave the limp mode that its placement has jumped, so that it is no velocity.
    #[doc(hidden)]
    pub fn note_jump(&mut self, shift: Vec3) {
        if self.limbs[0].driven == Mode::Limp {
            self.limbs[0].target.position += shift;
        }
    }

    /// Says whether it is time to get up. `fastest` is against its ground, and `speed` is its animator's.
    pub(super) fn advance_phase(&mut self, fastest: f32, seconds: f32, speed: f32) -> bool {
        match &mut self.phase {
            Phase::Down { still, patience: Some(patience) } => {
                *still = if fastest < STILL_SPEED * (self.size / PERSON_SIZE).sqrt() { *still + seconds } else { 0.0 };
                return *still >= *patience;
            }
            Phase::Rising { elapsed, duration, .. } if *elapsed < *duration => *elapsed += seconds * speed.max(0.0),
            Phase::Rising { .. } => (self.phase, self.lying) = (Phase::Standing, Pose::default()),
            _ => {}
        }
        false
    }

    /// Starts the likeliest clip, and places the character so that its first pose lies where the body does.
    pub(super) fn align(
        &mut self,
        (anatomy, get_up): (&Anatomy, &GetUp),
        animator: &mut Animator,
        placement: &mut Transform,
        ground: impl Fn(Vec3) -> Option<f32>,
    ) -> Result<(), Error> {
        let (root, lying) = (&anatomy.parts()[0], self.limbs[0].shown);
        let likeness = |start: &ModelPose| (lying.rotation * root.frame_in(start).rotation.conjugate() * Vec3::Y).y;
        let best = get_up.clips.iter().max_by(|a, b| likeness(&a.1).total_cmp(&likeness(&b.1)));
        let start = root.frame_in(best.map_or(animator.model_pose(), |(_, start)| start));

        let turn = lying.rotation * start.rotation.conjugate();
        placement.rotation = math::rotation_about(Vec3::Y, 2.0 * math::atan2(turn.y, turn.w));
        let position = lying.position - placement.rotation * (start.position * self.scale);
        placement.position = position.with_y(ground(lying.position).unwrap_or(placement.position.y));

        let mut phase = Phase::Rising { elapsed: 0.0, blend: BLEND_WITHOUT_CLIP, duration: BLEND_WITHOUT_CLIP };
        if let Some((clip, _)) = best {
            animator.stop_slot(SLOT, 0.0)?;
            animator.play_once(OneShot::new(clip).slot(SLOT).fades(0.0, BLEND_OUT))?;
            phase = Phase::Rising { elapsed: 0.0, blend: BLEND_IN, duration: clip.duration().max(BLEND_IN) };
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
        Ok(())
    }

    pub(super) fn blend_from_lying(&mut self, animator: &mut Animator) {
        let was_interrupted = !self.is_rising() && self.lying.joint_count() > 0;
        if was_interrupted {
            self.lying = Pose::default();
            drop(animator.stop_slot(SLOT, BLEND_OUT));
        }
        if let Phase::Rising { elapsed, blend, .. } = self.phase
            && elapsed < blend
        {
            let (skeleton, local, model) = animator.pose_mut();
            local.blend(SimdLevel::widest(), &self.lying, 1.0 - smoothstep(elapsed / blend), None);
            model.update(skeleton, local);
        }
    }
}
