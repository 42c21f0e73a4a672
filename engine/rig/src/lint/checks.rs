//! Finds the faults.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};
use sinew_anim::{Model, Part, SourceClip, Target, stated_looping};
use sinew_core::math;

use super::{Finding, Lint, Rule};
use crate::{BoneMap, Error};

/// Scales that differ by less than this share are uniform.
const UNIFORM: f32 = 0.01;

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, rule: Rule, subject: &str, message: impl ToString) {
        self.0.push(Finding { rule, subject: subject.to_owned(), message: message.to_string() });
    }
}

pub(super) fn most_influences(part: &Part) -> usize {
    let vertices = part.mesh().weights().chunks(part.mesh().influences_per_vertex().max(1));
    vertices.map(|weights| weights.iter().filter(|&&weight| weight > 0.0).count()).max().unwrap_or(0)
}

/// The joints of the skins or, in a file that has none, all of them.
pub(super) fn bones(model: &Model) -> BTreeSet<usize> {
    let skinned = model.parts().iter().filter(|part| part.mesh().influences_per_vertex() > 0);
    let in_skins: BTreeSet<usize> = skinned.flat_map(|part| part.skin().joints()).copied().collect();
    if in_skins.is_empty() { (0..model.skeleton().joint_count()).collect() } else { in_skins }
}

/// The joints that move a vertex, if only through their children.
pub(super) fn used_joints(model: &Model) -> BTreeSet<usize> {
    let mut weighted = BTreeSet::new();
    for part in model.parts() {
        let slots = part.mesh().joints().iter().zip(part.mesh().weights()).filter(|(_, weight)| **weight > 0.0);
        let rigid = (part.mesh().influences_per_vertex() == 0).then_some(0);
        weighted.extend(slots.map(|(&bone, _)| usize::from(bone)).chain(rigid).map(|bone| part.skin().joints()[bone]));
    }
    weighted.into_iter().flat_map(|joint| model.skeleton().lineage(joint)).collect()
}

impl Lint {
    /// Every fault in a model.
    pub fn check(&self, model: &Model) -> Result<Vec<Finding>, Error> {
        let (mut findings, required) = (Findings::default(), self.required()?);
        let map = BoneMap::detect(model);
        match &map {
            Ok(map) => required.iter().filter(|&&bone| map.joint(bone).is_none()).for_each(|bone| {
                findings.add(Rule::Humanoid, &bone.to_string(), "the skeleton lacks this bone");
            }),
            Err(error) => findings.add(Rule::Humanoid, "skeleton", error),
        }
        self.check_bones(model, map.as_ref().ok(), &mut findings);
        model.parts().iter().for_each(|part| self.check_part(part, &mut findings));
        model.clips().iter().for_each(|clip| self.check_clip(clip, &mut findings));
        findings.0.retain(|finding| self.is_on(finding.rule));
        findings.0.dedup();
        Ok(findings.0)
    }

    /// The name that the convention gives a joint.
    pub(super) fn proper_name(&self, name: &str, joint: usize, map: Option<&BoneMap>) -> String {
        let bone = map.and_then(|map| map.bone(joint)).filter(|_| self.template_names);
        let stem =
            bone.map_or_else(|| name.strip_prefix(&self.bone_prefix).unwrap_or(name).to_owned(), |it| it.to_string());
        format!("{}{stem}", self.bone_prefix)
    }

    fn check_bones(&self, model: &Model, map: Option<&BoneMap>, findings: &mut Findings) {
        let (skeleton, used, mut seen) = (model.skeleton(), used_joints(model), BTreeSet::new());
        let is_uneven = |scale: Vec3| scale.abs().min_element() < (1.0 - UNIFORM) * scale.abs().max_element();
        for joint in bones(model) {
            let name = &skeleton.names()[joint];
            let proper = self.proper_name(name, joint, map);
            if !seen.insert(name) {
                findings.add(Rule::Naming, name, "another bone has this name");
            } else if *name != proper {
                findings.add(Rule::Naming, name, format_args!("it should be named `{proper}`"));
            }
            if !used.is_empty() && !used.contains(&joint) {
                findings.add(Rule::UnusedBone, name, "it moves no vertex");
            }
            let stretches = |clip: &&SourceClip| {
                let track = clip.tracks().iter().find(|track| track.target() == Target::Scale(joint));
                track.is_some_and(|track| track.times().iter().any(|&time| is_uneven(track.sample(time).truncate())))
            };
            if is_uneven(skeleton.rest_model_pose().transform(joint).scale) {
                findings.add(Rule::NonUniformScale, name, "its scale differs between axes at rest");
            } else if let Some(clip) = model.clips().iter().find(stretches) {
                findings.add(
                    Rule::NonUniformScale,
                    name,
                    format_args!("its scale differs between axes in `{}`", clip.name()),
                );
            }
        }
    }

    fn check_part(&self, part: &Part, findings: &mut Findings) {
        let (error, influences, bones) =
            (part.mesh().weight_error(), most_influences(part), part.skin().joints().len());
        if error > self.max_weight_error {
            findings.add(
                Rule::WeightSum,
                part.name(),
                format_args!("a vertex's weights are {error:.3} off a sum of 1"),
            );
        }
        if influences > self.max_influences {
            let message =
                format_args!("a vertex has {influences} influences, over the limit of {}", self.max_influences);
            findings.add(Rule::Influences, part.name(), message);
        }
        if bones > self.max_bones {
            let message = format_args!("its skin has {bones} bones, over the limit of {}", self.max_bones);
            findings.add(Rule::BoneCount, part.name(), message);
        }
    }

    /// The joint that jumps most across the seam of a looping clip, and by how many degrees, if that is too many.
    pub(super) fn seam(&self, clip: &SourceClip) -> Option<(usize, f32)> {
        let is_named = || self.loop_words.iter().any(|word| clip.name().to_lowercase().contains(&word.to_lowercase()));
        let jump = |track: &sinew_anim::Track| {
            let Target::Rotation(joint) = track.target() else { return None };
            let [first, last] = [clip.start(), clip.end()].map(|time| Quat::from_vec4(track.sample(time)));
            Some((joint, math::rotation_to_vector(last * first.conjugate()).length().to_degrees()))
        };
        let worst = clip.tracks().iter().filter_map(jump).max_by(|a, b| a.1.total_cmp(&b.1));
        worst
            .filter(|worst| worst.1 > self.max_seam_degrees && stated_looping(clip.metadata()).unwrap_or_else(is_named))
    }

    fn check_clip(&self, clip: &SourceClip, findings: &mut Findings) {
        let (name, metadata) = (clip.name(), clip.metadata());
        if let Some((joint, degrees)) = self.seam(clip) {
            let joint = &clip.skeleton().names()[joint];
            findings.add(Rule::LoopSeam, name, format_args!("`{joint}` jumps by {degrees:.1}° as it loops"));
        }
        for property in self.required_metadata.iter().filter(|property| !metadata.contains_key(*property)) {
            findings.add(Rule::Metadata, name, format_args!("it has no property `{property}`"));
        }
        if let Some(speed) = metadata.get("Speed").filter(|speed| speed.number().is_none()) {
            findings.add(Rule::Metadata, name, format_args!("its `Speed` is `{speed}`, which is no number"));
        }
        let is_known = |kind: &String| self.anim_types.is_empty() || self.anim_types.contains(kind);
        if let Some(kind) = metadata.get("AnimType").map(ToString::to_string).filter(|kind| !is_known(kind)) {
            findings.add(Rule::Metadata, name, format_args!("its `AnimType` is `{kind}`, which is not allowed"));
        }
    }
}
