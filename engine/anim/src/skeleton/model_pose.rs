use std::fmt;

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use sinew_core::lanes::{Column, Row};
use sinew_core::{SimState, Transform};

use crate::skeleton::NO_PARENT;
use crate::{Pose, Skeleton};

/// Each joint's transform relative to the model's origin. They are matrices, since scaled parents shear their children.
#[derive(Default, SimState)]
pub struct ModelPose {
    /// Each is an `Affine3A`, kept on a cache line of its own.
    lines: Vec<Column>,
}

impl fmt::Debug for ModelPose {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ModelPose").field(&self.matrices()).finish()
    }
}

impl PartialEq for ModelPose {
    fn eq(&self, other: &Self) -> bool {
        self.matrices() == other.matrices()
    }
}

impl ModelPose {
    /// A local pose taken through the skeleton's hierarchy. Panics if the pose has fewer joints than the skeleton.
    pub fn new(skeleton: &Skeleton, local: &Pose) -> Self {
        Self::from_parents(skeleton.parent_indices(), local)
    }

    pub(crate) fn from_parents(parents: &[u16], local: &Pose) -> Self {
        let mut model = Self { lines: vec![Column::default(); parents.len()] };
        for (joint, &parent) in parents.iter().enumerate() {
            model.place(joint, parent, local);
        }
        model
    }

    /// Takes a local pose through the hierarchy again, reusing the memory.
    pub fn update(&mut self, skeleton: &Skeleton, local: &Pose) {
        self.lines.resize(skeleton.joint_count(), Column::default());
        for joint in 0..skeleton.joint_count() {
            self.update_joint(skeleton, local, joint);
        }
    }

    /// Updates one joint from its local transform and its parent's matrix, leaving its descendants stale.
    #[inline]
    pub fn update_joint(&mut self, skeleton: &Skeleton, local: &Pose, joint: usize) {
        self.place(joint, skeleton.parent_indices()[joint], local);
    }

    /// Updates a joint and all its descendants, as is needed after IK has changed their local transforms.
    pub fn update_subtree(&mut self, skeleton: &Skeleton, local: &Pose, root: usize) {
        self.update_joint(skeleton, local, root);
        for joint in root + 1..skeleton.joint_count() {
            if skeleton.lineage(joint).find(|&ancestor| ancestor <= root) == Some(root) {
                self.update_joint(skeleton, local, joint);
            }
        }
    }

    #[inline]
    fn place(&mut self, joint: usize, parent: u16, local: &Pose) {
        let matrix = local_matrix(&local.get(joint));
        let matrix = if parent == NO_PARENT { matrix } else { compose(&self.matrices()[usize::from(parent)], &matrix) };
        self.lines[joint] = bytemuck::cast(matrix);
    }

    /// The two halves of each of `joints` matrices, for the lane kernel to overwrite.
    #[inline]
    pub(crate) fn rows_mut(&mut self, joints: usize) -> &mut [[Row; 2]] {
        self.lines.resize(joints, Column::default());
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// Each joint's matrix.
    #[inline]
    pub fn matrices(&self) -> &[Affine3A] {
        bytemuck::cast_slice(&self.lines)
    }

    /// A joint's position.
    #[inline]
    pub fn position(&self, joint: usize) -> Vec3 {
        self.matrices()[joint].translation.into()
    }

    /// A joint's rotation, without its scale and shear. A mirrored joint is taken to have a negative x scale.
    pub fn rotation(&self, joint: usize) -> Quat {
        rotation_of(&self.matrices()[joint].matrix3)
    }

    /// A joint's position, rotation and scale, without its shear.
    pub fn transform(&self, joint: usize) -> Transform {
        decompose(&self.matrices()[joint])
    }

    /// `joint` as seen from `frame`, or the identity if `frame` is scaled to nothing.
    pub(crate) fn relative(&self, frame: usize, joint: usize) -> Transform {
        let relative = decompose(&(self.matrices()[frame].inverse() * self.matrices()[joint]));
        if relative.is_finite() { relative } else { Transform::IDENTITY }
    }
}

fn rotation_of(axes: &Mat3A) -> Quat {
    let z = axes.z_axis.try_normalize().unwrap_or(Vec3A::Z);
    let x = axes.y_axis.cross(z).try_normalize().unwrap_or_else(|| z.any_orthonormal_vector());
    Quat::from_mat3a(&Mat3A::from_cols(x, z.cross(x), z)).normalize()
}

fn decompose(matrix: &Affine3A) -> Transform {
    let axes = &matrix.matrix3;
    let x_scale = axes.x_axis.length().copysign(axes.determinant());
    let scale = Vec3::new(x_scale, axes.y_axis.length(), axes.z_axis.length());
    Transform { position: matrix.translation.into(), rotation: rotation_of(axes), scale }
}

/// Rounds as the lane kernels do, so that a joint has the same bits by either route.
#[inline(always)]
fn local_matrix(local: &Transform) -> Affine3A {
    let [x, y, z, w] = local.rotation.to_array();
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xx, yy, zz) = (x * x2, y * y2, z * z2);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    Affine3A::from_cols(
        Vec3A::new(1.0 - (yy + zz), xy + wz, xz - wy) * local.scale.x,
        Vec3A::new(xy - wz, 1.0 - (xx + zz), yz + wx) * local.scale.y,
        Vec3A::new(xz + wy, yz - wx, 1.0 - (xx + yy)) * local.scale.z,
        local.position.into(),
    )
}

/// `parent * child`, rounded as the lane kernels do.
#[inline(always)]
fn compose(parent: &Affine3A, child: &Affine3A) -> Affine3A {
    let axes = &parent.matrix3;
    let turn = |vector: Vec3A| axes.x_axis * vector.x + axes.y_axis * vector.y + axes.z_axis * vector.z;
    Affine3A::from_cols(
        turn(child.matrix3.x_axis),
        turn(child.matrix3.y_axis),
        turn(child.matrix3.z_axis),
        turn(child.translation) + parent.translation,
    )
}
