//! Joins a pair of legs and a pair of arms into the likeliest body, and tells its left from its right.

use glam::Vec3;
use sinew_anim::ModelPose;

use super::limbs::{Pair, Role, Search, outside};
use super::survey::Survey;
use super::tree::Tree;
use crate::turn::cosine;
use crate::{Bone, Error, Side};

/// What a reading other than the file's own hierarchy costs.
const GRAFTED: f32 = 0.6;
const NO_HEAD: f32 = 3.0;
const NO_SPINE: f32 = 2.0;
/// The gain for arms that rest straight out to the sides, as hair and capes do not.
const SPREAD_ARMS: f32 = -1.0;
/// A body with a greater misfit is no humanoid.
const WORST_MISFIT: f32 = 30.0;
/// Confidence falls from 1 at the first misfit, by half at the second.
const CONFIDENT_MISFIT: [f32; 2] = [2.0, 22.0];

/// The weights of the signs of which side is the left, each of which is between -1 and 1.
const KNEES_BEND_FORWARDS: f32 = 2.0;
const FEET_POINT_FORWARDS: f32 = 1.0;
const NAMED_SIDES: f32 = 0.5;
const FACES_PLUS_Z: f32 = 0.15;
/// With less evidence than this in all, the sides are a guess.
const SURE_OF_SIDES: f32 = 0.4;

/// The bones that all the others are found from. The left limb of each pair comes first.
pub(super) struct Body {
    pub tree: Tree,
    pub hips: usize,
    pub arms: [[usize; 3]; 2],
    pub legs: [[usize; 3]; 2],
    pub confidence: f32,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
struct Candidate {
    reading: usize,
    hips: usize,
    arms: Pair,
    legs: Pair,
    misfit: f32,
    cost: f32,
}

pub(super) fn find(survey: &Survey, stated: &[(Bone, Option<usize>)]) -> Result<Body, Error> {
    let mut readings = Tree::readings(survey);
    let mut candidates = Vec::new();
    for (reading, tree) in readings.iter().enumerate() {
        let search = Search { survey, tree, stated };
        let arms = search.pairs(Role::Arm);
        for legs in search.pairs(Role::Leg) {
            candidates.extend(arms.iter().filter_map(|&arms| Candidate::new(survey, tree, reading, arms, legs)));
        }
    }
    candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let refuse = |cause: &str| Err(Error::NotHumanoid(cause.to_owned()));
    let Some(&best) = candidates.first().filter(|best| best.misfit < WORST_MISFIT || !stated.is_empty()) else {
        return refuse("it has no two pairs of chains that could be its arms and legs");
    };
    if stated.is_empty() && best.is_on_all_fours(survey) {
        return refuse("it stands on four legs");
    }

    let tree = readings.swap_remove(best.reading);
    let mut notes = Vec::new();
    let rival = candidates.iter().find(|other| other.sorted_joints() != best.sorted_joints());
    let margin = rival.map_or(f32::INFINITY, |rival| rival.cost - best.cost);
    if let Some(rival) = rival.filter(|_| margin < 1.0) {
        let others = rival.sorted_joints().into_iter().filter(|joint| !best.sorted_joints().contains(joint));
        let names: Vec<_> = others.map(|joint| format!("`{}`", survey.skeleton.names()[joint])).collect();
        notes.push(format!("{} would fit the limbs nearly as well", names.join(", ")));
    }
    let (legs_lead, arms_lead) = best.left_limbs(survey, &tree, stated);
    if legs_lead.abs() < SURE_OF_SIDES {
        notes.push("little shows which way the body faces, so left and right may be swapped".to_owned());
    }
    let excess = (best.misfit - CONFIDENT_MISFIT[0]).max(0.0) / (CONFIDENT_MISFIT[1] - CONFIDENT_MISFIT[0]);
    let sides = 0.5 + 0.5 * (legs_lead.abs() / SURE_OF_SIDES).min(1.0);
    let confidence = sides * (1.0 - 0.5 / (1.0 + margin * margin)) / (1.0 + excess);
    let ordered = |pair: Pair, lead: f32| if lead < 0.0 { [pair.joints[1], pair.joints[0]] } else { pair.joints };
    let (arms, legs) = (ordered(best.arms, arms_lead), ordered(best.legs, legs_lead));
    Ok(Body { tree, hips: best.hips, arms, legs, confidence, notes })
}

impl Candidate {
    fn new(survey: &Survey, tree: &Tree, reading: usize, arms: Pair, legs: Pair) -> Option<Self> {
        let holds = |pair: &Pair, other: &Pair| {
            pair.branches.iter().any(|&branch| other.joints.iter().any(|limb| tree.is_under(limb[0], branch)))
        };
        if holds(&arms, &legs) || holds(&legs, &arms) {
            return None;
        }
        let hips = tree.fork(arms.fork, legs.fork)?;
        let mut body = Self { reading, hips, arms, legs, misfit: 0.0, cost: 0.0 };
        let rest = survey.rest();
        let trunk = body.trunk(rest).length();
        let proportions = outside(trunk / legs.length, [0.35, 1.8], 0.1)
            + outside(arms.length / legs.length, [0.45, 1.45], 0.15)
            + outside(survey.position(hips).distance(legs.middle(rest, 0)) / trunk, [0.0, 0.35], 0.15);

        // The rest pose of a motion file can be any tangle, so one pose in which the body stands is enough.
        let stance = |pose: &ModelPose| {
            outside(cosine(body.trunk(pose), -legs.along(pose)), [0.85, 1.0], 0.25)
                + outside(cosine(arms.across(pose), legs.across(pose)).abs(), [0.9, 1.0], 0.2)
        };
        let stance = survey.poses().iter().step_by(4).map(stance).fold(f32::INFINITY, f32::min);
        let has_head = tree.children(arms.fork).len() > 2
            || tree.parent(arms.fork).is_some_and(|up| up != hips && tree.children(up).len() > 1);
        let spread = cosine(survey.offset(arms.joints[0][0], arms.joints[0][2]), arms.across(rest)).max(0.0);
        let own = proportions
            + stance
            + NO_HEAD * f32::from(!has_head)
            + NO_SPINE * f32::from(arms.fork == hips)
            + SPREAD_ARMS * spread
            + GRAFTED * f32::from(reading > 0);
        (body.misfit, body.cost) = (own + arms.misfit + legs.misfit, own + arms.cost + legs.cost);
        body.cost.is_finite().then_some(body)
    }

    /// From between the hip joints to between the shoulders.
    fn trunk(&self, pose: &ModelPose) -> Vec3 {
        self.arms.middle(pose, 0) - self.legs.middle(pose, 0)
    }

    fn sorted_joints(&self) -> Vec<usize> {
        let mut joints = [self.arms.joints.as_flattened(), self.legs.joints.as_flattened()].concat();
        joints.sort_unstable();
        joints
    }

    /// Whether all four limbs hang square to the trunk at rest, and the clips do not stand it upright.
    fn is_on_all_fours(&self, survey: &Survey) -> bool {
        const SQUARE: f32 = 0.6;
        const PARALLEL: f32 = 0.8;
        let rest = survey.rest();
        cosine(self.arms.along(rest), self.legs.along(rest)) > PARALLEL
            && cosine(self.trunk(rest), self.legs.along(rest)).abs() < SQUARE
            && survey.mean(|pose| cosine(self.trunk(pose), -self.legs.along(pose))) < PARALLEL
    }

    /// The evidence that the first leg is the left, and that the first arm is.
    fn left_limbs(&self, survey: &Survey, tree: &Tree, stated: &[(Bone, Option<usize>)]) -> (f32, f32) {
        const STATED: f32 = 100.0;
        let by_side = |pair: &Pair, side_of: &dyn Fn(usize) -> Option<Side>| {
            let votes = |limb: [usize; 3]| limb.into_iter().filter_map(side_of).map(Side::sign).sum::<f32>();
            (votes(pair.joints[0]) - votes(pair.joints[1])) / 6.0
        };
        let named = |pair| by_side(pair, &|joint| survey.hint(joint).side);
        let stated_side = |joint| stated.iter().find(|entry| entry.1 == Some(joint)).and_then(|entry| entry.0.side());
        let stated = |pair| STATED * by_side(pair, &stated_side);

        let agreement = survey.mean(|pose| cosine(self.arms.across(pose), self.legs.across(pose))).signum();
        let shape: f32 = self.legs.joints.iter().map(|&leg| self.bends_forwards(survey, tree, leg) / 2.0).sum();
        let legs = shape
            + NAMED_SIDES * (named(&self.legs) + agreement * named(&self.arms)) / 2.0
            + FACES_PLUS_Z * cosine(self.legs.across(survey.rest()), Vec3::X)
            + stated(&self.legs)
            + agreement * stated(&self.arms) / 10.0;
        (legs, agreement * legs.signum() + stated(&self.arms))
    }

    /// Positive if a leg's knee and foot point forwards, given that the first leg is the left.
    fn bends_forwards(&self, survey: &Survey, tree: &Tree, [hip, knee, ankle]: [usize; 3]) -> f32 {
        let tips = tree.descendants(ankle).into_iter().skip(1).map(|joint| survey.position(joint));
        let offsets = tips.chain(survey.flesh(ankle)).map(|tip| tip - survey.position(ankle));
        let foot = offsets.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default().normalize_or_zero();
        survey.mean(|pose| {
            let direction = |from, to| (pose.position(to) - pose.position(from)).normalize_or_zero();
            let (thigh, shin) = (direction(hip, knee), direction(knee, ankle));
            let hinges = KNEES_BEND_FORWARDS * thigh.cross(shin)
                + FEET_POINT_FORWARDS * (survey.turn(pose, ankle) * foot).cross(shin);
            hinges.dot(self.legs.across(pose).normalize_or_zero())
        })
    }
}
