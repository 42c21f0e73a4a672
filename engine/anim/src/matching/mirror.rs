//! Swaps a pose's left and right.
//!
//! Rigs orient paired bones in any way they like. So each joint's rotation in model space is reflected from its
//! partner's and then corrected by a constant, which is found from a pose that is its own mirror image.

use glam::{Quat, Vec3, Vec4};
use sinew_core::Isometry;

use super::recording::Body;
use crate::ik::arc;
use crate::{Error, ModelPose, Pose, Skeleton};

/// A pose is symmetric if no joint is further than this share of its size from its partner's mirror image.
const SYMMETRY_TOLERANCE: f32 = 0.03;

/// The joints whose names differ only in a side: `Left` and `Right`, or a lone `L` and `R` as in `foot.L` or `lThigh`.
pub fn pairs_by_name(skeleton: &Skeleton) -> Vec<(usize, usize)> {
    let names = skeleton.names().iter().enumerate();
    names
        .filter_map(|(joint, name)| Some((joint, right_names(name).find_map(|name| skeleton.joint(&name).ok())?)))
        .collect()
}

/// What a name might be on the right, if it is one on the left.
fn right_names(name: &str) -> impl Iterator<Item = String> {
    let words = [("Left", "Right"), ("left", "right"), ("LEFT", "RIGHT")];
    let by_word =
        words.into_iter().filter(|(left, _)| name.contains(left)).map(|(left, right)| name.replace(left, right));
    let by_letter = name.match_indices(['L', 'l']).filter_map(|(at, letter)| {
        let (before, after) = (&name[..at], &name[at + 1..]);
        let ends_a_word = letter == "l" && before.ends_with(char::is_alphabetic);
        let stands_alone = !ends_a_word && !after.starts_with(char::is_lowercase);
        stands_alone.then(|| format!("{before}{}{after}", if letter == "L" { 'R' } else { 'r' }))
    });
    by_word.chain(by_letter)
}

/// An event's name with the words `left` and `right` exchanged.
pub(super) fn swap_sides(name: &str) -> String {
    let swap = |name: String, (left, right): (&str, &str)| {
        name.split(left).map(|piece| piece.replace(right, left)).collect::<Vec<_>>().join(right)
    };
    [("left", "right"), ("Left", "Right")].into_iter().fold(name.to_owned(), swap)
}

pub(super) fn reflect(point: Vec3) -> Vec3 {
    point.with_x(-point.x)
}

fn reflect_rotation(rotation: Quat) -> Quat {
    Quat::from_xyzw(rotation.x, -rotation.y, -rotation.z, rotation.w)
}

pub(super) struct Mirror {
    partners: Vec<usize>,
    corrections: Vec<Quat>,
}

impl Mirror {
    /// Takes the rest pose as the symmetric one if it is so, and otherwise the mean of `poses`, which face +Z.
    pub(super) fn new<'a>(
        body: &Body,
        pairs: &[(usize, usize)],
        poses: impl Iterator<Item = &'a Pose>,
    ) -> Result<Self, Error> {
        let skeleton = &body.skeleton;
        let partners = partners(skeleton, pairs)?;
        let reference = symmetric_rest(body, &partners).unwrap_or_else(|| mean_rotations(skeleton, poses));
        let correction = |(joint, &partner): (usize, &usize)| {
            let by_reference = reflect_rotation(reference[partner]).conjugate() * reference[joint];
            // A bone with one child must point exactly where its partner's does, however rough the reference.
            let mut children = (joint + 1..partners.len()).filter(|&child| skeleton.parent(child) == Some(joint));
            let (Some(child), None) = (children.next(), children.next()) else { return by_reference };
            let [own, other] = [child, partners[child]].map(|child| skeleton.rest_pose().position(child));
            arc(by_reference * own, reflect(other)) * by_reference
        };
        Ok(Self { corrections: partners.iter().enumerate().map(correction).collect(), partners })
    }

    /// The mirror image of a pose that plays in place. Bones keep their own lengths.
    pub(super) fn apply(&self, body: &Body, pose: &Pose) -> Pose {
        let skeleton = &body.skeleton;
        let (original, mut mirrored) = (ModelPose::new(skeleton, pose), pose.clone());
        let mut model = original.clone();
        for (joint, (&partner, &correction)) in self.partners.iter().zip(&self.corrections).enumerate() {
            if body.holds_up_hips(joint) {
                continue;
            }
            let parent = skeleton.parent(joint);
            let above = parent.map_or(Quat::IDENTITY, |parent| model.rotation(parent));
            mirrored.set_rotation(
                joint,
                (above.conjugate() * reflect_rotation(original.rotation(partner)) * correction).normalize(),
            );
            if parent.is_none_or(|parent| body.holds_up_hips(parent)) {
                let into_parent = parent.map(|parent| model.matrices()[parent].inverse()).unwrap_or_default();
                mirrored.set_position(joint, into_parent.transform_point3(reflect(original.position(partner))));
            }
            model.update_joint(skeleton, &mirrored, joint);
        }
        mirrored
    }
}

fn partners(skeleton: &Skeleton, pairs: &[(usize, usize)]) -> Result<Vec<usize>, Error> {
    let mut partners: Vec<usize> = (0..skeleton.joint_count()).collect();
    for &(left, right) in pairs {
        if partners.get(left) != Some(&left) || partners.get(right) != Some(&right) {
            return Err(Error::Argument(format!(
                "of the mirror pair ({left}, {right}), one is missing or paired twice"
            )));
        }
        partners.swap(left, right);
    }
    Ok(partners)
}

/// Each joint's rotation at rest, turned to face +Z, if the body is symmetric then.
fn symmetric_rest(body: &Body, partners: &[usize]) -> Option<Vec<Quat>> {
    let rest = body.skeleton.rest_model_pose();
    let into_body =
        Isometry::new(rest.position(body.hips), sinew_core::math::rotation_about(Vec3::Y, body.heading(rest)))
            .inverse();
    let place = |joint: usize| into_body.transform_point(rest.position(joint));
    let limbs = || (0..partners.len()).filter(|&joint| body.skeleton.lineage(joint).any(|other| other == body.hips));
    let size = limbs().map(|joint| place(joint).length()).fold(0.0, f32::max);
    let symmetric =
        limbs().all(|joint| place(joint).distance(reflect(place(partners[joint]))) <= SYMMETRY_TOLERANCE * size);
    symmetric.then(|| (0..partners.len()).map(|joint| into_body.rotation * rest.rotation(joint)).collect())
}

fn mean_rotations<'a>(skeleton: &Skeleton, poses: impl Iterator<Item = &'a Pose>) -> Vec<Quat> {
    let mut sums = vec![Vec4::ZERO; skeleton.joint_count()];
    for model in poses.map(|pose| ModelPose::new(skeleton, pose)) {
        for (joint, sum) in sums.iter_mut().enumerate() {
            let rotation = Vec4::from(model.rotation(joint));
            *sum += rotation * sum.dot(rotation).signum();
        }
    }
    sums.into_iter().map(|sum| Quat::from_vec4(sum.normalize_or(Vec4::W))).collect()
}
