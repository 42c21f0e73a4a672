//! The joints that an iterative solver moves, and its working copy of them.
//!
//! Solvers work in the space of the first joint's parent, so whatever scale, shear or mirroring lies above is exact.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::{Random, math};

use super::Limit;
use super::target::Demand;
use super::turn::{check_below, parent_matrix, seen_from};
use super::two_bone::DEFAULT_SOFTNESS;
use crate::{Error, ModelPose, Pose, Skeleton};

pub(super) const MAX_LINKS: usize = 64;
/// A target counts as reached within this share of the chain's length.
pub(super) const TOLERANCE: f32 = 5e-5;
/// The most that a straight chain is bent, in radians over all its joints, before it is solved.
const MAX_PRE_BEND: f32 = 1.0;
/// A chain that falls short of its full length by less than this share counts as straight.
const STRAIGHT_SLACK: f32 = 0.02;

/// A tree of joints, with parents first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Tree(Arc<[Member]>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Member {
    joint: usize,
    /// An index into the tree; the root's is its own.
    parent: usize,
    limit: Option<Limit>,
    mobility: f32,
}

impl Tree {
    /// The joints on the paths from `root` to each of `ends`.
    pub(super) fn new(skeleton: &Skeleton, root: usize, ends: &[usize]) -> Result<Self, Error> {
        ends.iter().filter(|&&end| end != root).try_for_each(|&end| check_below(skeleton, end, root))?;
        let paths = ends.iter().flat_map(|&end| skeleton.lineage(end).take_while(|&joint| joint != root));
        let mut joints: Vec<usize> = paths.chain([root]).collect();
        joints.sort_unstable();
        joints.dedup();
        if joints.len() > MAX_LINKS {
            return Err(Error::Argument(format!("a solver can move {MAX_LINKS} joints, not {}", joints.len())));
        }
        let member = |&joint: &usize| {
            let parent = skeleton.parent(joint).and_then(|parent| joints.binary_search(&parent).ok());
            Member { joint, parent: parent.unwrap_or(0), limit: None, mobility: 1.0 }
        };
        Ok(Self(joints.iter().map(member).collect()))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it can be used on the skeleton, even if it came from a damaged file.
    pub(super) fn fits(&self, skeleton: &Skeleton) -> bool {
        let is_sound =
            |(index, member): (usize, &Member)| member.joint < skeleton.joint_count() && member.parent < index.max(1);
        (1..=MAX_LINKS).contains(&self.len()) && self.0.iter().enumerate().all(is_sound)
    }

    pub(super) fn link_of(&self, joint: usize) -> Result<usize, Error> {
        let link = self.0.iter().position(|member| member.joint == joint);
        link.ok_or_else(|| Error::Argument(format!("joint {joint} is not one that the solver moves")))
    }

    pub(super) fn set_limit(&mut self, joint: usize, limit: Limit) -> Result<(), Error> {
        limit.check()?;
        let link = self.link_of(joint)?;
        Arc::make_mut(&mut self.0)[link].limit = Some(limit);
        Ok(())
    }

    pub(super) fn set_mobility(&mut self, joint: usize, mobility: f32) -> Result<(), Error> {
        if !(0.0..=1.0).contains(&mobility) {
            return Err(Error::Argument(format!("a joint's mobility must be from 0 to 1, not {mobility}")));
        }
        let link = self.link_of(joint)?;
        Arc::make_mut(&mut self.0)[link].mobility = mobility;
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Link {
    pub joint: usize,
    pub parent: usize,
    pub limit: Option<Limit>,
    pub mobility: f32,
    pub rest: Quat,
    /// From the parent, in the parent's frame, with scale applied.
    pub offset: Vec3,
    /// Relative to the parent.
    pub rotation: Quat,
    pub position: Vec3,
    pub frame: Quat,
}

impl Link {
    /// The rotation relative to the parent that stands in for `rotation` within the limit.
    pub(super) fn allowed(&self, rotation: Quat) -> Quat {
        self.limit.map_or(rotation, |limit| self.rest * limit.clamp(self.rest.conjugate() * rotation)).normalize()
    }
}

#[derive(Clone)]
pub(super) struct Linkage {
    links: [Link; MAX_LINKS],
    count: usize,
    /// From the solver's space to model space.
    base: Affine3A,
}

impl Linkage {
    pub(super) fn new(tree: &Tree, skeleton: &Skeleton, local: &Pose, model: &ModelPose) -> Self {
        let base = parent_matrix(skeleton, model, tree.0[0].joint);
        let mut linkage = Self { links: [Link::default(); MAX_LINKS], count: tree.len(), base };
        let mut scales = [Vec3::ONE; MAX_LINKS];
        for (index, &Member { joint, parent, limit, mobility }) in tree.0.iter().enumerate() {
            let (offset, rest) = (scales[parent] * local.position(joint), skeleton.rest_pose().rotation(joint));
            scales[index] = scales[parent] * local.scale(joint);
            let rotation = local.rotation(joint);
            linkage.links[index] = Link { joint, parent, limit, mobility, rest, offset, rotation, ..Link::default() };
        }
        linkage.place_from(0);
        linkage
    }

    pub(super) fn links(&self) -> &[Link] {
        &self.links[..self.count]
    }

    pub(super) fn links_mut(&mut self) -> &mut [Link] {
        &mut self.links[..self.count]
    }

    pub(super) fn parent_frame(&self, link: usize) -> Quat {
        if link == 0 { Quat::IDENTITY } else { self.links[self.links[link].parent].frame }
    }

    /// Finds one link's position and frame from its parent's.
    pub(super) fn place(&mut self, index: usize) {
        let origin = if index == 0 { Vec3::ZERO } else { self.links[self.links[index].parent].position };
        let parent_frame = self.parent_frame(index);
        let link = &mut self.links[index];
        (link.position, link.frame) = (origin + parent_frame * link.offset, parent_frame * link.rotation);
    }

    pub(super) fn place_from(&mut self, first: usize) {
        (first..self.count).for_each(|index| self.place(index));
    }

    /// Turns a link by a rotation in the solver's space, as far as its limit lets it. Nothing is placed again.
    pub(super) fn turn(&mut self, index: usize, turn: Quat) {
        let parent_frame = self.parent_frame(index);
        let link = &mut self.links[index];
        link.rotation = link.allowed(parent_frame.conjugate() * turn * link.frame);
    }

    /// A link and its ancestors, up to the root.
    pub(super) fn lineage(&self, link: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(link), |&link| (link > 0).then(|| self.links[link].parent))
    }

    /// The length of the bones from the root to a link.
    pub(super) fn reach(&self, end: usize) -> f32 {
        self.lineage(end).filter(|&link| link > 0).map(|link| self.links[link].offset.length()).sum()
    }

    /// The length in the solver's space of one in model space.
    pub(super) fn own_length(&self, length: f32) -> f32 {
        length / self.base.matrix3.x_axis.length()
    }

    /// What a target asks of a link, in the solver's space.
    pub(super) fn demand(&self, model: &ModelPose, end: usize, target: &super::Target, extra_reach: f32) -> Demand {
        let (link, mut target) = (&self.links[end], *target);
        target.position = self.base.inverse().transform_point3(target.position);
        let demand =
            target.demand(self.links[0].position, link.position, self.reach(end) + extra_reach, DEFAULT_SOFTNESS);
        let turn = demand.rotation * model.rotation(link.joint).conjugate();
        Demand { rotation: seen_from(&self.base, turn) * link.frame, ..demand }
    }

    /// Bends a straight chain that has to shorten, since no solver can tell which way it should buckle.
    pub(super) fn pre_bend(&mut self, end: usize, goal: Vec3) {
        let (root, reach) = (self.links[0].position, self.reach(end));
        let span = self.links[end].position - root;
        let straightness = (1.0 - (1.0 - span.length() / reach) / STRAIGHT_SLACK).max(0.0);
        let shortening = ((span.length() - goal.distance(root)) / reach).max(0.0);
        let joints = self.lineage(end).count().saturating_sub(2).max(1);
        let angle = straightness * (2.0 * shortening.sqrt()).min(MAX_PRE_BEND) / joints as f32;
        let mut index = self.links[end].parent;
        while angle > 0.0 && index > 0 {
            let link = &mut self.links[index];
            let sideways = link.rest.conjugate() * link.offset.normalize_or(Vec3::Y).any_orthonormal_vector();
            let towards_centre = link.limit.map_or(Vec3::ZERO, |limit| {
                math::rotation_to_vector((link.rotation.conjugate() * link.rest) * limit.centre())
            });
            let axis = match link.limit.and_then(|limit| limit.hinge_axis()) {
                Some(hinge) => towards_centre.normalize_or(hinge),
                None => sideways,
            };
            link.rotation = link.allowed(link.rotation * math::rotation_about(axis, angle * link.mobility));
            index = link.parent;
        }
        self.place_from(0);
    }

    /// Turns each limited link above `end` a share of the way to a random rotation within its limit.
    pub(super) fn scatter(&mut self, end: usize, share: f32, random: &mut Random) {
        let mut next = Some(end).filter(|&end| end > 0).map(|end| self.links[end].parent);
        while let Some(index) = next {
            let link = &mut self.links[index];
            if let Some(limit) = link.limit.filter(|_| link.mobility > 0.0) {
                link.rotation = link.allowed(math::slerp(link.rotation, link.rest * limit.sample(random), share));
            }
            next = (index > 0).then_some(link.parent);
        }
        self.place_from(0);
    }

    /// Puts every link within its limit.
    pub(super) fn enforce_limits(&mut self) {
        self.links_mut().iter_mut().for_each(|link| link.rotation = link.allowed(link.rotation));
        self.place_from(0);
    }

    /// Writes a share of the solution to the poses.
    pub(super) fn write(&self, share: f32, skeleton: &Skeleton, local: &mut Pose, model: &mut ModelPose) {
        let root = &self.links[0];
        if !self.links().iter().all(|link| link.rotation.is_finite() && link.offset.is_finite()) {
            return;
        }
        for link in self.links() {
            let animated = local.rotation(link.joint);
            let rotation = if share < 1.0 { math::slerp(animated, link.rotation, share) } else { link.rotation };
            local.set_rotation(link.joint, rotation);
        }
        let animated = local.position(root.joint);
        local.set_position(root.joint, animated + (root.offset - animated) * share);
        model.update_subtree(skeleton, local, root.joint);
    }
}
