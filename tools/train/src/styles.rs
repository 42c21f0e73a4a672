//! The built-in humanoid's clips in random styles. A policy that has seen one walk alone falls in anyone else's.

use sinew::anim::ik::{Target, TwoBone};
use sinew::anim::{Interpolation, ModelPose, Pose, Skeleton, SourceClip, Track};
use sinew::glam::Vec3;
use sinew::{Random, math};

use crate::repertoire::Gait;
use crate::{Result, draws, engine};

const FRAMES: usize = 48;
/// Ranges of factors: of the clip's length, of its stride (by gait), of its feet's spacing (by gait) and lift, of the
/// hips' sway and of their turns, and of the arms' swing.
const SLOWNESS: [f32; 2] = [0.9, 1.5];
const STRIDES: [[f32; 2]; 3] = [[1.0, 1.0], [0.7, 1.25], [0.7, 1.3]];
const WIDTHS: [[f32; 2]; 3] = [[0.7, 2.4], [0.45, 1.5], [0.45, 1.3]];
const LIFT: [f32; 2] = [0.5, 1.25];
const SWAY: [f32; 2] = [0.4, 1.8];
const HIP_TURNS: [f32; 2] = [0.5, 2.2];
const ARM_SWING: [f32; 2] = [0.2, 1.3];
/// Ranges in metres: how far the hips sink and lie ahead, and how far one foot stands before the other.
const CROUCH: [f32; 2] = [-0.01, 0.07];
const AHEAD: [f32; 2] = [-0.03, 0.05];
const STAGGER: [f32; 2] = [-0.3, 0.3];
/// Ranges in radians: the hips' pitch, yaw and roll, the spine's lean, the toes' turning out, and the bend of a carrying arm.
const HIP_SET: [[f32; 2]; 3] = [[-0.1, 0.3], [-0.2, 0.2], [-0.06, 0.06]];
const SPINE_LEAN: [f32; 2] = [-0.1, 0.25];
const TOES_OUT: [f32; 2] = [-0.05, 0.35];
const CARRYING: [f32; 2] = [0.0, 1.3];
/// Keyed walks seldom move their feet evenly. A foot that is so many metres from its rest goes further by this range of shares.
const FULL_STEP: f32 = 0.35;
const UNEVENNESS: [[f32; 2]; 3] = [[0.0, 0.0], [-0.1, 0.3], [0.0, 0.0]];
/// The share of arms that carry something.
const CARRIERS: f32 = 0.25;

struct Style {
    /// Of the feet's places from their rest, along each axis.
    steps: Vec3,
    unevenness: f32,
    stagger: f32,
    toes_out: f32,
    sway: f32,
    shift: Vec3,
    hip_turns: f32,
    hip_set: Vec3,
    spine_lean: f32,
    arm_swing: f32,
    /// For each arm, the raise of the upper part and the bend of the elbow.
    carrying: [[f32; 2]; 2],
}

/// A clip of the built-in skeleton, whose joints rest unturned, in a new style. It plays in place.
pub(crate) fn restyled(clip: &SourceClip, gait: Gait, name: String, random: &mut Random) -> Result<SourceClip> {
    let mut within = |range| draws::within(random, range);
    let style = Style {
        steps: Vec3::new(within(WIDTHS[gait as usize]), within(LIFT), within(STRIDES[gait as usize])),
        unevenness: within(UNEVENNESS[gait as usize]),
        stagger: if gait == Gait::Stand { within(STAGGER) } else { 0.0 },
        toes_out: within(TOES_OUT),
        sway: within(SWAY),
        shift: Vec3::new(0.0, -within(CROUCH), within(AHEAD)),
        hip_turns: within(HIP_TURNS),
        hip_set: HIP_SET.map(&mut within).into(),
        spine_lean: within(SPINE_LEAN),
        arm_swing: within(ARM_SWING),
        carrying: [(); 2]
            .map(|()| if within([0.0, 1.0]) < CARRIERS { [CARRYING; 2].map(&mut within) } else { [0.0; 2] }),
    };
    let (skeleton, slowness) = (clip.skeleton(), within(SLOWNESS));
    let times = Vec::from_iter((0..=FRAMES).map(|frame| clip.duration() * frame as f32 / FRAMES as f32));
    let sample = |&time: &f32| {
        let mut pose = skeleton.rest_pose().clone();
        clip.sample(clip.start() + time, &mut pose);
        pose
    };
    let mut poses = Vec::from_iter(times.iter().map(sample));
    let (first, hips) = (poses[0].clone(), skeleton.joint("hips").map_err(engine)?);
    let middle = poses.iter().map(|pose| pose.position(hips)).sum::<Vec3>() / poses.len() as f32;
    poses.iter_mut().try_for_each(|pose| style.apply(skeleton, (&first, middle), pose)).map_err(engine)?;

    let times = Vec::from_iter(times.iter().map(|time| time * slowness));
    let places = Vec::from_iter(poses.iter().map(|pose| pose.position(hips)));
    let turns = (0..skeleton.joint_count()).map(|joint| {
        Track::rotation(
            joint,
            Interpolation::Linear,
            &times,
            &Vec::from_iter(poses.iter().map(|it| it.rotation(joint))),
        )
    });
    let tracks = turns.chain([Track::translation(hips, Interpolation::Linear, &times, &places)]);
    tracks
        .collect::<std::result::Result<_, _>>()
        .and_then(|tracks| SourceClip::new(name, skeleton, tracks))
        .map_err(engine)
}

impl Style {
    /// `first` is the clip's first pose, and `middle` the mean place of its hips.
    fn apply(
        &self,
        skeleton: &Skeleton,
        (first, middle): (&Pose, Vec3),
        pose: &mut Pose,
    ) -> std::result::Result<(), sinew::anim::Error> {
        let scaled = |rotation, factor: f32| math::rotation_from_vector(math::rotation_to_vector(rotation) * factor);
        let (plain, hips, spine) = (ModelPose::new(skeleton, pose), skeleton.joint("hips")?, skeleton.joint("spine")?);
        pose.set_position(hips, middle + (pose.position(hips) - middle) * self.sway + self.shift);
        let turned = math::rotation_from_vector(self.hip_set) * scaled(pose.rotation(hips), self.hip_turns);
        // The chest keeps its own turn.
        let undone = turned.conjugate() * pose.rotation(hips);
        pose.set_rotation(hips, turned);
        pose.set_rotation(spine, math::rotation_about(Vec3::X, self.spine_lean) * undone * pose.rotation(spine));
        for ((side, outwards), [raise, bend]) in [("left", 1.0), ("right", -1.0)].into_iter().zip(self.carrying) {
            let joint = |name: &str| skeleton.joint(&format!("{side}_{name}"));
            let (arm, forearm, foot) = (joint("upper_arm")?, joint("forearm")?, joint("foot")?);
            let swing = scaled(pose.rotation(arm) * first.rotation(arm).conjugate(), self.arm_swing);
            pose.set_rotation(arm, math::rotation_about(Vec3::X, -raise) * swing * first.rotation(arm));
            pose.set_rotation(forearm, math::rotation_about(Vec3::Y, -outwards * bend) * pose.rotation(forearm));

            let rest = Vec3::Y * skeleton.rest_model_pose().position(foot).y;
            let mut step = plain.position(foot) - rest;
            step.z *= (1.0 + self.unevenness * (step.z / FULL_STEP).abs()) / (1.0 + 0.5 * self.unevenness);
            let place = rest + step * self.steps + Vec3::Z * (0.5 * outwards * self.stagger);
            let turn =
                math::rotation_about(Vec3::Y, outwards * self.toes_out) * scaled(plain.rotation(foot), self.steps.y);
            let mut leg = TwoBone::ending_at(skeleton, foot)?;
            leg.target = Target::at(place).rotated(turn).without_fade();
            let mut model = ModelPose::new(skeleton, pose);
            leg.solve(skeleton, pose, &mut model);
        }
        Ok(())
    }
}
