mod model_pose;

use std::sync::Arc;

pub use model_pose::ModelPose;
use serde::{Deserialize, Serialize, Serializer};
use sinew_core::{StateHasher, Transform};

use crate::{Error, Pose};

/// A tree of named joints with their rest pose, and the named float curves (such as morph weights) that go with it.
///
/// It is immutable, and a clone shares the data. Parents come before their children, and there may be several roots.
///
/// ```
/// use sinew_anim::Skeleton;
/// use sinew_core::Transform;
///
/// let rest = [Transform::at(0.0, 1.0, 0.0), Transform::at(0.0, 0.5, 0.0)];
/// let skeleton = Skeleton::new(&["hips", "head"], &[None, Some(0)], &rest)?;
/// assert_eq!(skeleton.rest_model_pose().position(skeleton.joint("head")?).y, 1.5);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "StoredSkeleton")]
pub struct Skeleton(Arc<Data>);

#[derive(Debug)]
struct Data {
    names: Vec<String>,
    parents: Vec<u16>,
    curve_names: Vec<String>,
    /// Each virtual bone, with the joint that it follows.
    virtual_bones: Vec<[u32; 2]>,
    rest: Pose,
    rest_model: ModelPose,
    hash: u64,
}

/// Stands for the parent of a root.
pub(crate) const NO_PARENT: u16 = u16::MAX;

impl Skeleton {
    /// The most joints, and the most curves, that a skeleton can have.
    pub const MAX_JOINTS: usize = NO_PARENT as usize;

    /// A skeleton from one name, parent and local rest transform for each joint. Rotations are normalised.
    ///
    /// A parent must come before its children: [`parents_first`](Self::parents_first) finds such an order.
    pub fn new(names: &[impl AsRef<str>], parents: &[Option<usize>], rest: &[Transform]) -> Result<Self, Error> {
        let count = names.len();
        if parents.len() != count || rest.len() != count {
            let (parents, rest) = (parents.len(), rest.len());
            return Err(Error::Skeleton(format!("{count} names, {parents} parents and {rest} rest transforms")));
        }
        if !(1..=Self::MAX_JOINTS).contains(&count) {
            return Err(Error::Skeleton(format!("{count} joints, where 1 to {} are allowed", Self::MAX_JOINTS)));
        }
        let mut pose = Pose::identity(count, 0);
        for (joint, (parent, transform)) in parents.iter().zip(rest).enumerate() {
            let refuse = |cause| Error::Skeleton(format!("joint {joint} (`{}`) {cause}", names[joint].as_ref()));
            if parent.is_some_and(|parent| parent >= joint) {
                return Err(refuse("does not come after its parent"));
            }
            if !transform.is_finite() {
                return Err(refuse("has a rest transform that is not finite"));
            }
            let rotation = crate::pose::unit(transform.rotation).ok_or_else(|| refuse("has a zero rest rotation"))?;
            pose.set(joint, Transform { rotation, ..*transform });
        }
        let parents = parents.iter().map(|parent| parent.map_or(NO_PARENT, |parent| parent as u16)).collect();
        Ok(Self::assemble(owned(names), parents, Vec::new(), Vec::new(), pose))
    }

    /// The same joints with more float curves after any that it has: a name and a rest value for each.
    pub fn with_curves(&self, names: &[impl AsRef<str>], rest: &[f32]) -> Result<Self, Error> {
        if names.len() != rest.len() {
            return Err(Error::Skeleton(format!("{} curve names and {} rest values", names.len(), rest.len())));
        }
        if let Some(curve) = rest.iter().position(|value| !value.is_finite()) {
            return Err(Error::Skeleton(format!("the rest value of curve `{}` is not finite", names[curve].as_ref())));
        }
        let values = [self.0.rest.curves(), rest].concat();
        if values.len() > Self::MAX_JOINTS {
            return Err(Error::Skeleton(format!("{} curves, where {} are allowed", values.len(), Self::MAX_JOINTS)));
        }
        let mut pose = Pose::identity(self.joint_count(), values.len());
        pose.blocks_mut().copy_from_slice(self.0.rest.blocks());
        pose.curves_mut().copy_from_slice(&values);
        let curve_names = [self.0.curve_names.clone(), owned(names)].concat();
        Ok(Self::assemble(
            self.0.names.clone(),
            self.0.parents.clone(),
            curve_names,
            self.0.virtual_bones.clone(),
            pose,
        ))
    }

    /// The skeleton with one more joint: a child of `parent` that lies where `target` does in every clip.
    ///
    /// It is blended in its parent's space, so it keeps, say, a hand on the other hand's weapon for IK to aim at,
    /// wherever blends and layers take the arm. [`SourceClip::for_skeleton`](crate::SourceClip::for_skeleton) gives
    /// clips the new joint.
    pub fn with_virtual_bone(&self, name: &str, parent: &str, target: &str) -> Result<Self, Error> {
        let (parent, target) = (self.joint(parent)?, self.joint(target)?);
        let mut stored = StoredSkeleton::from(self.clone());
        stored.virtual_bones.push([self.joint_count() as u32, target as u32]);
        stored.names.push(name.to_owned());
        stored.parents.push(Some(parent));
        stored.rest.push(self.rest_model_pose().relative(parent, target));
        stored.try_into()
    }

    /// Moves each virtual bone of a local pose to its target.
    pub(crate) fn place_virtual_bones(&self, pose: &mut Pose) {
        for &[bone, target] in &self.0.virtual_bones {
            let parent = usize::from(self.0.parents[bone as usize]);
            pose.set(bone as usize, ModelPose::new(self, pose).relative(parent, target as usize));
        }
    }

    fn assemble(
        names: Vec<String>,
        parents: Vec<u16>,
        curve_names: Vec<String>,
        virtual_bones: Vec<[u32; 2]>,
        rest: Pose,
    ) -> Self {
        let mut hasher = StateHasher::new();
        for name in names.iter().chain(&curve_names) {
            hasher.add_slice(name.as_bytes());
        }
        hasher.add_slice(&parents).add_slice(&virtual_bones);
        rest.hash_into(&mut hasher);
        let rest_model = ModelPose::from_parents(&parents, &rest);
        Self(Arc::new(Data { names, parents, curve_names, virtual_bones, rest, rest_model, hash: hasher.finish() }))
    }

    /// The indices of a forest's nodes, depth first, so that every parent comes before its children.
    pub fn parents_first(parents: &[Option<usize>]) -> Result<Vec<usize>, Error> {
        let mut children = vec![Vec::new(); parents.len()];
        let mut pending = Vec::new();
        for (node, parent) in parents.iter().enumerate().rev() {
            match *parent {
                None => pending.push(node),
                Some(parent) if parent < parents.len() => children[parent].push(node),
                Some(parent) => return Err(Error::Skeleton(format!("joint {node}'s parent {parent} does not exist"))),
            }
        }
        let mut order = Vec::with_capacity(parents.len());
        while let Some(node) = pending.pop() {
            order.push(node);
            pending.append(&mut children[node]);
        }
        match children.iter().position(|unvisited| !unvisited.is_empty()) {
            Some(node) => Err(Error::Skeleton(format!("the ancestors of joint {node} form a cycle"))),
            None => Ok(order),
        }
    }

    /// The number of joints.
    #[inline]
    pub fn joint_count(&self) -> usize {
        self.0.parents.len()
    }

    /// Each joint's name. Names need not be unique.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// The index of the first joint with this name.
    pub fn joint(&self, name: &str) -> Result<usize, Error> {
        find(&self.0.names, "joint", name)
    }

    /// A joint's parent, or `None` for a root.
    #[inline]
    pub fn parent(&self, joint: usize) -> Option<usize> {
        Some(self.0.parents[joint]).filter(|&parent| parent != NO_PARENT).map(usize::from)
    }

    /// A joint, its parent, and so on up to its root.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parent(joint))
    }

    /// Each float curve's name.
    pub fn curve_names(&self) -> &[String] {
        &self.0.curve_names
    }

    /// The index of the first curve with this name.
    pub fn curve(&self, name: &str) -> Result<usize, Error> {
        find(&self.0.curve_names, "curve", name)
    }

    /// The local pose that joints and curves take when nothing animates them.
    #[inline]
    pub fn rest_pose(&self) -> &Pose {
        &self.0.rest
    }

    /// The rest pose in model space.
    #[inline]
    pub fn rest_model_pose(&self) -> &ModelPose {
        &self.0.rest_model
    }

    /// A hash of the names, parents and rest pose, which names the skeleton in files and snapshots.
    #[inline]
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }

    /// Each joint's parent, or [`NO_PARENT`].
    #[inline]
    pub(crate) fn parent_indices(&self) -> &[u16] {
        &self.0.parents
    }
}

impl PartialEq for Skeleton {
    fn eq(&self, other: &Self) -> bool {
        self.content_hash() == other.content_hash()
    }
}

/// A skeleton as it is saved.
#[derive(Serialize, Deserialize)]
struct StoredSkeleton {
    names: Vec<String>,
    parents: Vec<Option<usize>>,
    rest: Vec<Transform>,
    curve_names: Vec<String>,
    rest_curves: Vec<f32>,
    virtual_bones: Vec<[u32; 2]>,
}

impl Serialize for Skeleton {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StateHasher::serialize_asset(
            serializer,
            || self.content_hash(),
            |serializer| StoredSkeleton::from(self.clone()).serialize(serializer),
        )
    }
}

impl From<Skeleton> for StoredSkeleton {
    fn from(skeleton: Skeleton) -> Self {
        let joints = 0..skeleton.joint_count();
        Self {
            names: skeleton.0.names.clone(),
            parents: joints.clone().map(|joint| skeleton.parent(joint)).collect(),
            rest: joints.map(|joint| skeleton.0.rest.get(joint)).collect(),
            curve_names: skeleton.0.curve_names.clone(),
            rest_curves: skeleton.0.rest.curves().to_vec(),
            virtual_bones: skeleton.0.virtual_bones.clone(),
        }
    }
}

impl TryFrom<StoredSkeleton> for Skeleton {
    type Error = Error;

    fn try_from(stored: StoredSkeleton) -> Result<Self, Error> {
        let plain = Self::new(&stored.names, &stored.parents, &stored.rest)?;
        let plain = plain.with_curves(&stored.curve_names, &stored.rest_curves)?;
        let is_child = |joint: u32| stored.parents.get(joint as usize).is_some_and(Option::is_some);
        if !stored.virtual_bones.iter().all(|&[bone, target]| is_child(bone) && target < bone) {
            return Err(Error::Skeleton("a virtual bone lacks its parent or its target".to_owned()));
        }
        let (parents, rest) = (plain.0.parents.clone(), plain.0.rest.clone());
        Ok(Self::assemble(stored.names, parents, stored.curve_names, stored.virtual_bones, rest))
    }
}

fn owned(names: &[impl AsRef<str>]) -> Vec<String> {
    names.iter().map(|name| name.as_ref().to_owned()).collect()
}

fn find(names: &[String], kind: &'static str, name: &str) -> Result<usize, Error> {
    names.iter().position(|known| known == name).ok_or_else(|| Error::Unknown { kind, name: name.to_owned() })
}
