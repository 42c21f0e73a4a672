//! The bones to bind to, as line segments in the pose that the mesh was made in.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};
use sinew_anim::{Model, Part};

use super::surface::{self, Surface};
use crate::Error;

/// A last bone runs this share of the way to the centre of the flesh beyond it, doubled.
const TIP_SHARE: f32 = 0.75;

pub(super) struct Bones {
    pub joints: Vec<usize>,
    /// From each joint's space to model space.
    pub binds: Vec<Affine3A>,
    /// The nearest ancestor that is a bone too.
    pub parents: Vec<Option<usize>>,
    /// Where each bone's segments end. They start at its joint.
    pub ends: Vec<Vec<Vec3>>,
}

impl Bones {
    pub fn new(model: &Model, parts: &[&Part], stated: &[usize], surface: &Surface) -> Result<Self, Error> {
        let skeleton = model.skeleton();
        let joints = choose(model, parts, stated)?;
        let bind = |&joint: &usize| {
            let in_skin = |part: &&Part| {
                let bone = part
                    .skin()
                    .joints()
                    .iter()
                    .position(|&it| it == joint && part.mesh().influences_per_vertex() > 0)?;
                Some(surface::placement(model, part) * part.skin().inverse_binds()[bone].inverse())
            };
            parts.iter().find_map(in_skin).unwrap_or(skeleton.rest_model_pose().matrices()[joint])
        };
        let parent =
            |&joint: &usize| skeleton.lineage(joint).skip(1).find_map(|above| joints.binary_search(&above).ok());
        let (binds, parents) = (joints.iter().map(bind).collect(), joints.iter().map(parent).collect());
        let mut bones = Self { ends: vec![Vec::new(); joints.len()], joints, binds, parents };
        for bone in 0..bones.joints.len() {
            let start = bones.start(bone);
            bones.parents[bone].into_iter().for_each(|parent| bones.ends[parent].push(start));
        }
        bones.extend_leaves(surface);
        Ok(bones)
    }

    /// A joint with no children has no length, so it takes one from the points that are nearest to it.
    fn extend_leaves(&mut self, surface: &Surface) {
        let mut flesh = vec![(Vec3::ZERO, 0.0); self.joints.len()];
        for &point in &surface.points {
            let bone = self.nearest(point, |_, _| true).unwrap_or(0);
            flesh[bone] = (flesh[bone].0 + point, flesh[bone].1 + 1.0);
        }
        for (bone, (sum, count)) in flesh.into_iter().enumerate() {
            let start = self.start(bone);
            if self.ends[bone].is_empty() {
                self.ends[bone].push(if count > 0.0 { start.lerp(sum / count, 2.0 * TIP_SHARE) } else { start });
            }
        }
    }

    /// Whether two bones are one, or parent and child.
    pub fn are_neighbours(&self, a: usize, b: usize) -> bool {
        a == b || self.parents[a] == Some(b) || self.parents[b] == Some(a)
    }

    pub fn start(&self, bone: usize) -> Vec3 {
        self.binds[bone].translation.into()
    }

    /// The point of a bone that is nearest to `point`.
    pub fn closest(&self, bone: usize, point: Vec3) -> Vec3 {
        let start = self.start(bone);
        let on_segment = |&end: &Vec3| {
            let share = (point - start).dot(end - start) / start.distance_squared(end).max(f32::MIN_POSITIVE);
            start.lerp(end, share.clamp(0.0, 1.0))
        };
        let candidates = self.ends[bone].iter().map(on_segment);
        candidates.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point))).unwrap_or(start)
    }

    /// The nearest bone for which `allows(bone, closest point)` holds. Of two that meet at a joint, it is the child.
    pub fn nearest(&self, point: Vec3, allows: impl Fn(usize, Vec3) -> bool) -> Option<usize> {
        const TIE: f32 = 1.0001;
        let mut best = (f32::INFINITY, None);
        for bone in 0..self.joints.len() {
            let closest = self.closest(bone, point);
            if closest.distance(point) < TIE * best.0 && allows(bone, closest) {
                best = (closest.distance(point), Some(bone));
            }
        }
        best.1
    }
}

/// The joints, in order.
fn choose(model: &Model, parts: &[&Part], stated: &[usize]) -> Result<Vec<usize>, Error> {
    let skeleton = model.skeleton();
    let mut joints: BTreeSet<usize> = stated.iter().copied().collect();
    if joints.is_empty() {
        // Only joints with weight, so that a root on the floor and control bones stay out.
        for part in parts.iter().filter(|part| part.mesh().influences_per_vertex() > 0) {
            let used = part.mesh().joints().iter().zip(part.mesh().weights()).filter(|(_, weight)| **weight > 0.0);
            joints.extend(used.map(|(&bone, _)| part.skin().joints()[usize::from(bone)]));
        }
    }
    if joints.is_empty() {
        let holders: BTreeSet<usize> =
            parts.iter().flat_map(|part| skeleton.lineage(part.skin().joints()[0])).collect();
        joints.extend((0..skeleton.joint_count()).filter(|joint| !holders.contains(joint)));
    }
    match joints.last() {
        None => Err(Error::Argument("the model has no bones to bind to".to_owned())),
        Some(&joint) if joint >= skeleton.joint_count() => Err(Error::Argument(format!("there is no joint {joint}"))),
        Some(_) => Ok(joints.into_iter().collect()),
    }
}
