use glam::{Quat, Vec3};
use sinew_core::math;
use sinew_core::math::smoothstep;

use super::turn::{arc, check_joint};
use super::{Goal, Target, TwoBone, legs};
use crate::{Error, Model, ModelPose, Skeleton};

/// Ground further above or below the floor than this share of a leg's length starts to be ignored.
const MAX_STEP: f32 = 0.5;
/// Half as far again, and it is ignored wholly: the foot hangs over a ledge.
const STEP_FADE: f32 = 0.25;
/// A foot that is lifted by this share of the leg's length no longer tilts with the ground.
const LIFTED: f32 = 0.25;
/// The steepest slope that a foot follows, in radians.
const MAX_TILT: f32 = std::f32::consts::FRAC_PI_4;

/// The ground under a foot, in model space, where clips are taken to walk on the plane `y = 0`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    /// Its height straight below or above the ankle.
    pub height: f32,
    /// Its normal.
    pub normal: Vec3,
}

/// Fits feet that were animated on a flat floor to ground whose heights the caller measures.
///
/// ```
/// use sinew_anim::{humanoid, ik};
/// use sinew_core::glam::Vec3;
///
/// let model = humanoid::model();
/// let (skeleton, planter) = (model.skeleton(), ik::FootPlanter::find(&model)?);
/// let (mut local, mut pose) = (skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
///
/// // A kerb 10 cm high under the left foot.
/// let kerb = |ankle: Vec3| Some(ik::Ground { height: if ankle.x > 0.0 { 0.1 } else { 0.0 }, normal: Vec3::Y });
/// let mut goals = Vec::new();
/// planter.plant(&pose, kerb, &mut goals);
/// goals.iter().for_each(|goal| goal.solve(skeleton, &mut local, &mut pose));
///
/// let height = |name| skeleton.joint(name).map(|joint| pose.position(joint).y);
/// assert!((height("left_foot")? - height("right_foot")? - 0.1).abs() < 1e-4);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "foot ik")]
pub struct FootPlanter {
    pelvis: usize,
    legs: Vec<Leg>,
}

#[derive(Debug, Clone, PartialEq)]
struct Leg {
    limb: TwoBone,
    length: f32,
    /// Of the ankle above the floor when standing.
    ankle_height: f32,
    /// A foot that does not hang from the pelvis, and has to be moved along. It is not tilted.
    loose_foot: Option<usize>,
}

impl FootPlanter {
    /// A planter for these legs. `standing` is a pose with the feet on the floor, and `pelvis` carries the legs.
    pub fn new(skeleton: &Skeleton, standing: &ModelPose, pelvis: usize, legs: &[TwoBone]) -> Result<Self, Error> {
        let joints = legs.iter().flat_map(TwoBone::joints).chain([pelvis]);
        joints.into_iter().try_for_each(|joint| check_joint(skeleton, joint))?;
        let leg = |&limb: &TwoBone| {
            let [hip, knee, ankle] = limb.joints().map(|joint| standing.position(joint));
            let length = hip.distance(knee) + knee.distance(ankle);
            let loose_foot = legs::loose_foot(skeleton, standing, pelvis, limb.joints()[2]);
            Leg { limb, length, ankle_height: ankle.y.min(LIFTED * length).max(0.0), loose_foot }
        };
        Ok(Self { pelvis, legs: legs.iter().map(leg).collect() })
    }

    /// Finds a model's legs by their names, or failing that by their shape.
    pub fn find(model: &Model) -> Result<Self, Error> {
        let skeleton = model.skeleton();
        // A motion file's rest pose need not stand, or even look like a body.
        let mut local = skeleton.rest_pose().clone();
        if let (Some(clip), true) = (model.clips().first(), model.parts().is_empty()) {
            clip.sample(clip.start(), &mut local);
        }
        let standing = ModelPose::new(skeleton, &local);
        let (pelvis, legs) = legs::find(model, &standing)?;
        Self::new(skeleton, &standing, pelvis, &legs)
    }

    /// The legs' hip, knee and ankle joints.
    pub fn legs(&self) -> impl ExactSizeIterator<Item = [usize; 3]> + '_ {
        self.legs.iter().map(|leg| leg.limb.joints())
    }

    /// The joint that carries the legs.
    pub fn pelvis(&self) -> usize {
        self.pelvis
    }

    /// Each leg's solver, and the joint of its foot: the ankle, unless the rig's feet do not hang from its legs.
    pub fn limbs(&self) -> impl ExactSizeIterator<Item = (TwoBone, usize)> + '_ {
        self.legs.iter().map(|leg| (leg.limb, leg.loose_foot.unwrap_or(leg.limb.joints()[2])))
    }

    /// How far above and below the floor the ground can matter.
    pub fn probe_distance(&self) -> f32 {
        self.legs.iter().map(|leg| leg.length * (MAX_STEP + STEP_FADE)).fold(0.0, f32::max)
    }

    /// Adds the goals that plant the feet of an animated pose: first the pelvis's, and then each leg's.
    ///
    /// `ground` is called once for each leg, in order, with its ankle's position. Each foot keeps its animated height
    /// above the ground and tilts with it, and the pelvis moves as far as the lowest foot does.
    pub fn plant(&self, pose: &ModelPose, mut ground: impl FnMut(Vec3) -> Option<Ground>, goals: &mut Vec<Goal>) {
        let pelvis_goal = goals.len();
        goals.push(Goal::Shift { joint: self.pelvis, offset: Vec3::ZERO });
        let mut lowest = None::<f32>;
        for leg in &self.legs {
            let foot = leg.limb.joints()[2];
            let ankle = pose.position(foot);
            let (rise, tilt) = ground(ankle).map_or((0.0, Quat::IDENTITY), |ground| leg.adjustment(ankle, ground));
            let mut limb = leg.limb;
            limb.target = Target::at(ankle + Vec3::Y * rise).rotated(tilt * pose.rotation(foot)).without_fade();
            goals.push(limb.into());
            goals.extend(leg.loose_foot.map(|joint| Goal::Shift { joint, offset: Vec3::Y * rise }));
            lowest = Some(lowest.map_or(rise, |lowest| lowest.min(rise)));
        }
        goals[pelvis_goal] = Goal::Shift { joint: self.pelvis, offset: Vec3::Y * lowest.unwrap_or(0.0) };
    }
}

impl Leg {
    /// How far the ankle rises, and how the foot turns.
    fn adjustment(&self, ankle: Vec3, ground: Ground) -> (f32, Quat) {
        if !ground.height.is_finite() {
            return (0.0, Quat::IDENTITY);
        }
        let within_reach = 1.0 - smoothstep((ground.height.abs() / self.length - MAX_STEP) / STEP_FADE);
        let contact = 1.0 - smoothstep((ankle.y - self.ankle_height) / (LIFTED * self.length));
        let slope = math::rotation_to_vector(arc(Vec3::Y, ground.normal)).clamp_length_max(MAX_TILT);
        let tilt = math::rotation_from_vector(slope * (contact * within_reach));
        // A tilted sole touches the slope only if the ankle is its height away along the normal.
        let clearance = self.ankle_height * ((tilt * Vec3::Y).y.recip() - 1.0);
        (ground.height * within_reach + clearance, tilt)
    }
}
