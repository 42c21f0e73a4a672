use std::f32::consts::PI;
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::math;
use sinew_core::math::smoothstep;

use super::target::unit_interval;
use super::turn::{arc, check_below, check_joint, turn_joint};
use crate::{Error, ModelPose, Pose, Skeleton};

/// The gaze has let go by this angle from the animated one, so it never has to choose a side for a target behind.
const BLIND_ANGLE: f32 = 0.95 * PI;

/// Turns the body, the head and the eyes to look at a point.
///
/// The body takes its share of the turn, the head its share of what is left, and the eyes the rest. A head with no eyes
/// takes all that is left. A target behind fades back to the animation.
///
/// ```
/// use sinew_anim::{humanoid, ik::LookAt};
/// use sinew_core::glam::Vec3;
///
/// let model = humanoid::model();
/// let skeleton = model.skeleton();
/// let (mut local, mut pose) = (skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
/// let head = skeleton.joint("head")?;
/// let body = [skeleton.joint("chest")?, skeleton.joint("neck")?];
///
/// let mut gaze = LookAt::new(skeleton, &body, head, &[], Vec3::Z)?;
/// (gaze.target, gaze.weight) = (Vec3::new(2.0, 1.0, 2.0), 1.0);
/// gaze.solve(skeleton, &mut local, &mut pose);
/// assert!((pose.rotation(head) * Vec3::Z).abs_diff_eq((gaze.target - pose.position(head)).normalize(), 1e-4));
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LookAt {
    /// The point to look at, in model space.
    pub target: Vec3,
    /// From 0, which it starts at, to 1.
    pub weight: f32,
    /// The share of the turn that the body's joints take between them. The default is 0.3.
    pub body_share: f32,
    /// The share of what is left that a head with eyes takes. The default is 0.7.
    pub head_share: f32,
    /// The widest turn from the animated gaze, in radians. The default is 100°.
    pub max_angle: f32,
    body: Arc<[usize]>,
    head: Sight,
    eyes: Arc<[Sight]>,
}

/// A joint, and the direction in its own space in which it looks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Sight {
    joint: usize,
    forward: Vec3,
}

impl Sight {
    /// The rotation vector that would put `target` in its line of sight.
    fn turn_to(&self, model: &ModelPose, target: Vec3) -> Vec3 {
        let forward = model.matrices()[self.joint].transform_vector3(self.forward);
        math::rotation_to_vector(arc(forward, target - model.position(self.joint)))
    }
}

impl LookAt {
    /// A gaze through `body` (ancestors of the head), `head` and `eyes`, which at rest look along `forward` in model space.
    pub fn new(
        skeleton: &Skeleton,
        body: &[usize],
        head: usize,
        eyes: &[usize],
        forward: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        check_joint(skeleton, head)?;
        body.iter().try_for_each(|&joint| check_below(skeleton, head, joint))?;
        eyes.iter().try_for_each(|&eye| check_below(skeleton, eye, head))?;
        let forward = forward.into().try_normalize();
        let forward =
            forward.ok_or_else(|| Error::Argument("the forward direction is zero or not finite".to_owned()))?;
        let rest = skeleton.rest_model_pose().matrices();
        let sight = |&joint: &usize| Sight { joint, forward: rest[joint].matrix3.inverse_or_zero() * forward };
        let mut body = body.to_vec();
        body.sort_unstable();
        Ok(Self {
            target: Vec3::ZERO,
            weight: 0.0,
            body_share: 0.3,
            head_share: 0.7,
            max_angle: 100_f32.to_radians(),
            body: body.into(),
            head: sight(&head),
            eyes: eyes.iter().map(sight).collect(),
        })
    }

    /// Turns the joints.
    pub fn solve(&self, skeleton: &Skeleton, local: &mut Pose, model: &mut ModelPose) {
        let angle = self.head.turn_to(model, self.target).length();
        let widest = unit_interval(self.max_angle / BLIND_ANGLE) * BLIND_ANGLE;
        let presence = 1.0 - smoothstep((angle - widest) / (BLIND_ANGLE - widest));
        let weight = unit_interval(self.weight) * presence * if angle > widest { widest / angle } else { 1.0 };
        if weight == 0.0 || !self.target.is_finite() {
            return;
        }
        // Weight moves the point that is looked at, from straight ahead towards the target.
        let origin = model.position(self.head.joint);
        let withheld = math::rotation_from_vector(self.head.turn_to(model, self.target) * (weight - 1.0));
        let point = origin + withheld * (self.target - origin);

        let mut turn = |model: &mut ModelPose, joint: usize, vector: Vec3| {
            turn_joint(skeleton, local, model, joint, math::rotation_from_vector(vector));
            model.update_subtree(skeleton, local, joint);
        };
        let each = self.head.turn_to(model, point) * (unit_interval(self.body_share) / self.body.len().max(1) as f32);
        self.body.iter().for_each(|&joint| turn(model, joint, each));

        let head_share = if self.eyes.is_empty() { 1.0 } else { unit_interval(self.head_share) };
        turn(model, self.head.joint, self.head.turn_to(model, point) * head_share);
        for eye in self.eyes.iter() {
            // Eyes converge on the point only as the weight grows; until then they turn as the head would.
            let vector = self.head.turn_to(model, point).lerp(eye.turn_to(model, point), weight);
            turn(model, eye.joint, vector);
        }
    }

    pub(super) fn joints(&self) -> impl Iterator<Item = usize> + '_ {
        self.body.iter().copied().chain([self.head.joint]).chain(self.eyes.iter().map(|eye| eye.joint))
    }
}
