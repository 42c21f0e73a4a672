//! Where a foot touches the floor, measured from its mesh or else from its joints.

use sinew_anim::ik::TwoBone;
use sinew_anim::{Model, ModelPose};
use sinew_core::glam::{Quat, Vec3, Vec3Swizzles};

pub(super) const HEEL: usize = 0;
pub(super) const BALL: usize = 1;
pub(super) const TIP: usize = 2;

// Lengths are shares of the leg's.
/// A toe joint that is higher than this is no point to roll about, and one below it is used.
const HIGHEST_BALL: f32 = 0.04;
/// How far toes may bend into the floor before they carry the foot.
const TOE_SLACK: f32 = 0.004;
/// The heel and toes of a foot with no mesh, from its ankle and its ball.
const BARE_HEEL: f32 = 0.05;
const BARE_TOES: f32 = 0.06;
const BARE_BALL: f32 = 0.15;
/// Vertices higher than this cannot stub against a step.
const SHOE_HEIGHT: f32 = 0.15;
const HIGHEST_ANKLE: f32 = 0.25;

/// The tangents of the pitches at which the heel and the tip are the lowest points.
const HEEL_PITCH: f32 = 0.35;
const TIP_PITCH: f32 = 0.7;
/// Where the ball of a foot with no toe joint lies, from heel to tip.
const BALL_SHARE: f32 = 0.75;
/// How often a motion file is sampled for a moment at which a foot stands, in Hz, and for how long at most.
const SEARCH_RATE: f32 = 30.0;
const SEARCH_FRAMES: usize = 600;

/// A point that a foot rolls about.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    joint: usize,
    local: Vec3,
    /// Its height when it bears weight.
    clearance: f32,
}

#[derive(Debug, Clone)]
pub(super) struct Leg {
    pub limb: TwoBone,
    /// The ankle, unless the foot does not hang from the leg.
    pub foot: usize,
    pub length: f32,
    pub points: [Point; 3],
    /// In the foot's axes. The second lies across it.
    pub up: Vec3,
    pub side: Vec3,
    /// Along the foot from midway between heel and tip: its back, its heel, its ball and its front.
    pub outline: [f32; 4],
}

impl Leg {
    pub fn measure(model: &Model, limb: TwoBone, foot: usize) -> Self {
        let (skeleton, standing) = (model.skeleton(), standing(model, foot));
        let [hip, knee, ankle] = limb.joints().map(|joint| standing.position(joint));
        let length = hip.distance(knee) + knee.distance(ankle);
        let is_in_foot = |joint: usize| skeleton.lineage(joint).any(|above| above == foot);
        let vertices: Vec<_> = model.vertices_by_joint(&standing).filter(|&(joint, _)| is_in_foot(joint)).collect();
        let floor = vertices.iter().map(|(_, vertex)| vertex.y).reduce(f32::min);
        let floor = floor.unwrap_or(if ankle.y > 0.0 { (ankle.y - HIGHEST_ANKLE * length).max(0.0) } else { ankle.y });

        let ahead = |joint: usize| (standing.position(joint) - ankle).with_y(0.0);
        let children = (0..skeleton.joint_count()).filter(|&joint| skeleton.parent(joint) == Some(foot));
        let toe =
            best(children, |&joint| ahead(joint).length()).filter(|&toe| ahead(toe).length() > BARE_HEEL * length);
        let shoe = || vertices.iter().copied().filter(|(_, vertex)| vertex.y <= floor + SHOE_HEIGHT * length);
        let bulk = shoe().map(|(_, vertex)| (vertex - ankle).with_y(0.0)).sum::<Vec3>();
        let forward = toe.map_or(bulk, ahead).normalize_or(Vec3::Z);
        let along = |point: Vec3| (point - ankle).dot(forward);
        let on_midline = |point: Vec3| (ankle + forward * along(point)).with_y(point.y);

        let lowest_at = |pitch: f32| best(shoe(), |&(_, vertex)| pitch * along(vertex) - vertex.y);
        let on_floor = |distance: f32| (foot, (ankle + forward * distance).with_y(floor));
        let toe_joint = toe.map(|toe| standing.position(toe));
        let heel = lowest_at(-HEEL_PITCH).map_or(on_floor(-BARE_HEEL * length).1, |(_, heel)| on_midline(heel));
        let bare_ball = toe_joint.unwrap_or(on_floor(BARE_BALL * length).1);
        let tip = lowest_at(TIP_PITCH).map_or((foot, bare_ball), |(joint, tip)| (joint, on_midline(tip)));
        let ball = match toe_joint.filter(|&toe| along(toe) <= along(tip.1)) {
            Some(toe) => toe.with_y(toe.y.min(floor + HIGHEST_BALL * length)),
            None => heel.lerp(tip.1, BALL_SHARE).with_y(floor),
        };
        let tip = if vertices.is_empty() { (foot, ball) } else { tip };

        let point = |(joint, at): (usize, Vec3), slack: f32| Point {
            joint,
            local: standing.matrices()[joint].inverse().transform_point3(at),
            clearance: at.y - floor - slack,
        };
        // The back of the shoe leans out behind as the heel strikes.
        let back =
            shoe().map(|(_, vertex)| along(vertex) - HEEL_PITCH * (vertex.y - floor)).fold(along(heel), f32::min);
        let bare_front = along(ball) + if vertices.is_empty() { BARE_TOES * length } else { 0.0 };
        let front = shoe().map(|(_, vertex)| along(vertex)).fold(bare_front, f32::max);
        let middle = along(heel.midpoint(tip.1));
        let into_foot = standing.rotation(foot).conjugate();
        Self {
            limb,
            foot,
            length,
            points: [point((foot, heel), 0.0), point((foot, ball), 0.0), point(tip, TOE_SLACK * length)],
            up: into_foot * Vec3::Y,
            side: into_foot * Vec3::Y.cross(forward),
            outline: [back, along(heel), along(ball), front].map(|distance| distance - middle),
        }
    }

    pub fn sole_length(&self) -> f32 {
        let [back, .., front] = self.outline;
        front - back
    }

    /// Its heel, ball and tip in a pose.
    pub fn sole(&self, pose: &ModelPose) -> [Vec3; 3] {
        self.points.map(|point| pose.matrices()[point.joint].transform_point3(point.local))
    }

    /// The height of each of those when it bears weight.
    pub fn bearing(&self) -> [f32; 3] {
        self.points.map(|point| point.clearance)
    }

    /// The level direction in which a foot of this rotation points.
    pub fn heading(&self, rotation: Quat) -> Vec3 {
        (rotation * self.side).cross(Vec3::Y).normalize_or(Vec3::Z)
    }
}

/// How high each point is above where it would bear weight.
pub(super) fn heights(sole: [Vec3; 3], bearing: [f32; 3]) -> Vec3 {
    Vec3::from(sole.map(|point| point.y)) - Vec3::from(bearing)
}

fn best<T>(items: impl Iterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    items.max_by(|a, b| score(a).total_cmp(&score(b)))
}

/// A pose in which the foot is flat on the floor. A motion file's rest pose need not be one, so its first clip is
/// searched for the moment at which the ankle is lowest and stillest.
fn standing(model: &Model, foot: usize) -> ModelPose {
    let skeleton = model.skeleton();
    let Some(clip) = model.clips().first().filter(|_| model.parts().is_empty()) else {
        return skeleton.rest_model_pose().clone();
    };
    let pose_at = |frame: usize| {
        let mut local = skeleton.rest_pose().clone();
        clip.sample(clip.start() + frame as f32 / SEARCH_RATE, &mut local);
        ModelPose::new(skeleton, &local)
    };
    let frames = ((clip.duration() * SEARCH_RATE) as usize).min(SEARCH_FRAMES);
    let ankles: Vec<Vec3> = (0..=frames).map(|frame| pose_at(frame).position(foot)).collect();
    let unrest = |frame: usize| {
        let around = &ankles[frame - 1..=frame + 1];
        let moved: f32 = around.windows(2).map(|pair| pair[0].xz().distance(pair[1].xz())).sum();
        ankles[frame].y + 2.0 * moved
    };
    pose_at(best(1..frames, |&frame| -unrest(frame)).unwrap_or(0))
}
