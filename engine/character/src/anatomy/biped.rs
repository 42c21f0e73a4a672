//! The parts by which a humanoid keeps its balance.

use sinew_anim::Skeleton;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Aabb, Isometry};

use super::humanoid::{joint_frames, usual_direction};
use super::{BodyPart, Segment};

/// The share of a foot's length that is left out of its sole, since toes bend.
const TOES: f32 = 0.14;

/// Left comes before right.
#[derive(Debug)]
pub(crate) struct Biped {
    /// Thigh, shin and foot.
    pub legs: [[usize; 3]; 2],
    /// The part of the trunk that hangs from the pelvis, and the one that bears the arms.
    pub waist: usize,
    pub chest: usize,
    /// For each part, from the template's axes to its own: +Y up, facing +Z, with the left towards +X.
    pub axes: Vec<Quat>,
    /// From hip to ankle.
    pub leg_length: f32,
    /// A flat box for each foot, in the template's axes.
    pub soles: [Aabb; 2],
}

impl Biped {
    pub fn find(skeleton: &Skeleton, parts: &[BodyPart]) -> Option<Self> {
        let children = |parent: usize, segment: Segment| {
            (0..parts.len()).filter(move |&it| parts[it].parent == Some(parent) && parts[it].segment == segment)
        };
        let own_axes = |part: &BodyPart, sign| part.limits.on_part * joint_frames(part.segment, sign)[1].conjugate();
        let mut signs = vec![1.0; parts.len()];
        for (index, part) in parts.iter().enumerate() {
            let along = own_axes(part, 1.0) * usual_direction(part.segment);
            signs[index] = match part.segment {
                Segment::Thigh | Segment::UpperArm => along.dot(part.capsule.centre()).signum(),
                _ => part.parent.map_or(1.0, |parent| signs[parent]),
            };
        }
        let leg = |sign: f32| {
            let thigh = children(0, Segment::Thigh).find(|&it| signs[it] == sign)?;
            let shin = children(thigh, Segment::Shin).next()?;
            Some([thigh, shin, children(shin, Segment::Foot).next()?])
        };
        let legs = [leg(1.0)?, leg(-1.0)?];
        let waist = children(0, Segment::Abdomen).chain(children(0, Segment::Chest)).next()?;
        let mut axes = Vec::from_iter(parts.iter().zip(&signs).map(|(part, &sign)| own_axes(part, sign)));
        let [middle, frame] = joint_frames(parts[waist].segment, 1.0);
        axes[0] = parts[waist].limits.on_parent * (middle * frame).conjugate();

        let [hip, knee, ankle] = legs[0].map(|part| skeleton.rest_model_pose().position(parts[part].bone));
        let soles = legs.map(|[.., foot]| {
            let capsule = parts[foot].capsule.moved(&Isometry::new(Vec3::ZERO, axes[foot].conjugate()));
            let whole = Aabb::of_points([capsule.from, capsule.to]).grown(capsule.radius);
            Aabb::new(whole.min, whole.max - Vec3::Z * (TOES * (whole.max.z - whole.min.z)))
        });
        let (chest, leg_length) =
            (children(waist, Segment::Chest).next().unwrap_or(waist), hip.distance(knee) + knee.distance(ankle));
        leg_length.is_normal().then_some(Self { legs, waist, chest, axes, leg_length, soles })
    }

    /// The middles of a sole's back and front edges, in its foot's frame.
    pub fn heel_and_ball(&self, side: usize) -> [Vec3; 2] {
        let Aabb { min, max } = self.soles[side];
        [min.z, max.z].map(|z| self.axes[self.legs[side][2]] * Vec3::new(min.x.midpoint(max.x), min.y, z))
    }

    /// The side of the leg that a part is of, and its place in that.
    pub fn place_in_leg(&self, part: usize) -> Option<(usize, usize)> {
        (0..2).find_map(|side| Some((side, self.legs[side].iter().position(|&own| own == part)?)))
    }
}
