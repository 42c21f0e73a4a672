//! Which way a body stands and faces, at rest and in its clips.

use glam::{Quat, Vec3};
use sinew_anim::ModelPose;

use super::survey::Survey;
use super::{BoneMap, MapFile};
use crate::turn::{self, cosine};
use crate::{Bone, Side};

/// The cosine of the most that a natural rest pose bends or twists its trunk against its legs.
const NATURAL_COSINE: f32 = 0.7;
/// Bodies are modelled along the axes, so a direction whose cosine to one is at least this is that axis.
const UP_SNAP: f32 = 0.92;
const LEFT_SNAP: f32 = 0.99;
/// A rest pose whose ankles are within this share of the legs' length above zero stands on the floor.
const ANKLE_RANGE: [f32; 2] = [-0.05, 0.45];
/// Legs stride if one's knee or ankle is this share of their length ahead of the other's, or above it.
const STRIDE: f32 = 0.1;
/// A standing ankle is within this share of the leg's length of the lowest, under a shin that is this upright.
const STANDING_RISE: f32 = 0.03;
const STANDING_COSINE: f32 = 0.94;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stance {
    /// Whether the rest pose is one that a person could stand in. Some motion files only lay their bones along axes.
    pub is_natural: bool,
    /// Whether its legs differ, as in a stride, so that its feet need not be flat on the floor.
    pub is_striding: bool,
    /// From the template's axes to those of the hips at rest.
    pub body: Quat,
    /// From the template's axes to those that the clips play in.
    pub stage: Quat,
    /// The height on that stage of a standing ankle.
    pub ankle_height: f32,
}

impl BoneMap {
    fn middle(&self, pose: &ModelPose, bone: fn(Side) -> Bone) -> Vec3 {
        pose.position(self.required(bone(Side::Left))).midpoint(pose.position(self.required(bone(Side::Right))))
    }

    /// From the right one of two bones to the left.
    pub(super) fn across(&self, pose: &ModelPose, bone: fn(Side) -> Bone) -> Vec3 {
        pose.position(self.required(bone(Side::Left))) - pose.position(self.required(bone(Side::Right)))
    }

    pub(super) fn find_stance(&self, survey: &Survey, file: &MapFile) -> Stance {
        let rest = survey.rest();
        let [ankles, hips, shoulders] = [Bone::Foot, Bone::Thigh, Bone::UpperArm].map(|bone| self.middle(rest, bone));
        let left = self.across(rest, Bone::Thigh);
        let is_natural = cosine(shoulders - hips, hips - ankles) > NATURAL_COSINE
            && cosine(left, self.across(rest, Bone::UpperArm)) > NATURAL_COSINE;

        let up = if is_natural { shoulders - ankles } else { self.pelvis_up(survey) };
        let up = file.up.map_or_else(|| turn::snapped(up, UP_SNAP), Vec3::normalize);
        let left = turn::snapped(left.reject_from_normalized(up), LEFT_SNAP);
        let body = turn::frame(up, file.forward.map_or(left, |forward| up.cross(forward)));

        // Clips often stand up a body that rests on its back.
        let height = |axis: Vec3| {
            survey.mean(|pose| cosine(self.middle(pose, Bone::UpperArm) - self.middle(pose, Bone::Foot), axis))
        };
        let stage = match file.up.is_none() && height(Vec3::Y) > height(up) {
            _ if !is_natural && file.forward.is_none() && (file.up.is_none() || up == Vec3::Y) => Quat::IDENTITY,
            true => turn::swing(up, Vec3::Y) * body,
            false => body,
        };
        let is_apart = |bone| {
            self.across(rest, bone).reject_from(self.across(rest, Bone::Thigh)).length() > STRIDE * self.leg_length
        };
        let is_striding = is_natural && (is_apart(Bone::Shin) || is_apart(Bone::Foot));
        // A striding pelvis swings to one side of the way that the body goes.
        let square = || turn::frame(turn::snapped(stage * Vec3::Y, UP_SNAP), turn::snapped(stage * Vec3::X, UP_SNAP));
        let stage = if is_striding && file.forward.is_none() { square() } else { stage };
        let lower = if is_striding { 0.5 * self.across(rest, Bone::Foot).dot(up).abs() } else { 0.0 };
        let mut stance = Stance { is_natural, is_striding, body, stage, ankle_height: ankles.dot(up) - lower };
        let rests_on_floor = (ANKLE_RANGE[0]..ANKLE_RANGE[1]).contains(&(stance.ankle_height / self.leg_length));
        if !(is_natural && !is_striding && rests_on_floor || survey.clip_poses().is_empty()) {
            stance.ankle_height = self.standing_ankle(survey, stage * Vec3::Y);
        }
        stance
    }

    /// The way from the hips to the middle of the back. An unnatural rest pose may kink the spine, so clips are asked.
    fn pelvis_up(&self, survey: &Survey) -> Vec3 {
        let in_pose = |pose: &ModelPose| {
            let hips = self.middle(pose, Bone::Thigh);
            let trunk = self.middle(pose, Bone::UpperArm) - hips;
            let mut spine = self.spine.iter().map(|&joint| pose.position(joint) - hips);
            let back = spine.find(|offset| offset.length() > 0.5 * trunk.length()).unwrap_or(trunk);
            survey.turn(pose, self.required(Bone::Hips)).conjugate() * back
        };
        survey.clip_poses().iter().map(in_pose).reduce(|sum, next| sum + next).unwrap_or_else(|| in_pose(survey.rest()))
    }

    fn standing_ankle(&self, survey: &Survey, up: Vec3) -> f32 {
        let height = |pose: &ModelPose, side| pose.position(self.required(Bone::Foot(side))).dot(up);
        let standing = |side| self.standing_poses(survey, up, side).into_iter().map(move |pose| height(pose, side));
        let heights: Vec<f32> = Side::BOTH.into_iter().flat_map(standing).collect();
        let lowest = survey.clip_poses().iter().flat_map(|pose| Side::BOTH.map(|side| height(pose, side)));
        let lowest = lowest.fold(f32::INFINITY, f32::min);
        if heights.is_empty() { lowest } else { heights.iter().sum::<f32>() / heights.len() as f32 }
    }

    /// The poses of the clips in which a foot is flat on the floor, as far as its leg shows.
    pub(super) fn standing_poses<'a>(&self, survey: &'a Survey, up: Vec3, side: Side) -> Vec<&'a ModelPose> {
        let [_, knee, ankle] = Bone::leg(side).map(|bone| self.required(bone));
        let height = |pose: &ModelPose| pose.position(ankle).dot(up);
        let lowest = survey.clip_poses().iter().map(height).fold(f32::INFINITY, f32::min);
        let stands = |pose: &&ModelPose| {
            height(pose) < lowest + STANDING_RISE * self.leg_length
                && cosine(pose.position(knee) - pose.position(ankle), up) > STANDING_COSINE
        };
        survey.clip_poses().iter().filter(stands).collect()
    }
}
