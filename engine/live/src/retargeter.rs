//! Between the tracked body and any humanoid character.

use sinew_anim::{Pose, SourceClip};
use sinew_core::Isometry;
use sinew_rig::{Footing, Retargeter, Rig, TemplateClip};

use crate::body::{BONES, RIG, offset};
use crate::error::require;
use crate::shapes::vmc_name;
use crate::{BodyPose, Error, Message, Packet, Tracker, Vmc};

/// Carries poses between a [`Tracker`]'s body and one character's skeleton.
#[derive(Clone)]
pub struct LiveRetargeter {
    rig: Rig,
    inward: Retargeter,
    outward: Retargeter,
}

impl LiveRetargeter {
    /// Links a humanoid rig.
    pub fn new(rig: &Rig) -> Result<Self, Error> {
        Ok(Self { rig: rig.clone(), inward: Retargeter::new(&RIG, rig)?, outward: Retargeter::new(rig, &RIG)? })
    }

    /// Overwrites `pose` with the tracker's, `seconds` after the last. Blend shapes go by name, in either case,
    /// and VRM's presets by any of theirs.
    pub fn apply(&self, tracker: &mut Tracker, seconds: f32, pose: &mut Pose) -> Result<(), Error> {
        // A VMC sender has placed its own feet, so only those that landmarks show are pinned.
        if !(tracker.settings.plant_feet && tracker.sees_feet()) {
            tracker.footing = Footing::default();
        }
        self.inward.step(&tracker.pose().to_pose(), seconds, &mut tracker.footing, pose)?;
        for (curve, value) in self.rig.skeleton().curve_names().iter().zip(pose.curves_mut()) {
            let stated = tracker.shapes().find(|(name, _)| vmc_name(name).eq_ignore_ascii_case(vmc_name(curve)));
            *value = stated.map_or(*value, |(_, stated)| stated);
        }
        Ok(())
    }

    /// A clip for the character through tracked poses, with planted feet pinned if `plant_feet`.
    pub fn clip(&self, name: &str, times: &[f32], poses: &[BodyPose], plant_feet: bool) -> Result<SourceClip, Error> {
        require(!poses.is_empty() && poses.len() == times.len(), "a clip needs one time for each of its poses")?;
        let poses: Vec<Pose> = poses.iter().map(BodyPose::to_pose).collect();
        let clip = TemplateClip::new(&RIG, &RIG.bake(name, times, &poses)?)?;
        Ok(if plant_feet { clip } else { clip.unpinned() }.onto(&self.rig)?)
    }

    /// What a VMC performer sends for one of the character's poses, at `root` and at `time` in seconds.
    pub fn to_vmc(&self, pose: &Pose, root: Isometry, time: f32) -> Result<Packet, Error> {
        let mut on_template = RIG.skeleton().rest_pose().clone();
        self.outward.step(pose, 0.0, &mut Footing::default(), &mut on_template)?;
        let body = BodyPose::from_pose(&on_template);
        let mut messages = vec![Vmc::Loaded, Vmc::Time(time), Vmc::Root(root)];
        for (&bone, &rotation) in BONES.iter().zip(&body.rotations) {
            let position = if bone.parent().is_some() { offset(bone) } else { body.hips };
            messages.push(Vmc::Bone(bone, Isometry::new(position, rotation)));
        }
        let curves = self.rig.skeleton().curve_names().iter().zip(pose.curves());
        messages.extend(curves.map(|(curve, &value)| Vmc::Shape(vmc_name(curve).to_owned(), value)));
        messages.push(Vmc::ApplyShapes);
        Ok(Packet::new(messages.into_iter().map(Message::Vmc).collect()))
    }
}
