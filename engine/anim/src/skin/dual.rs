//! Splits each bone's matrix into a stretch and a rigid motion, for dual-quaternion skinning in two phases.
//!
//! The stretches alone must leave the bound skeleton connected. Then the rigid motions of neighbouring bones still
//! differ by a turn about their shared joint, which is what dual quaternions blend well.

use glam::{Affine3A, Mat3A, Quat, Vec3A, Vec4};

use super::palette::{SCALE_TOLERANCE, cofactors, from_rows, is_similarity, norm, to_rows};
use super::{DualQuaternion, Matrix3x4};
use crate::mesh::layout::PaletteLayout;

/// The scaled Newton iteration reaches rounding in this many rounds for stretches of up to a million to one.
const POLAR_ROUNDS: usize = 6;

#[derive(Debug, Clone, Default)]
pub(super) struct DualPalette {
    pub motions: Vec<DualQuaternion>,
    pub stretches: Vec<Matrix3x4>,
}

impl DualPalette {
    pub(super) fn update(&mut self, layout: &PaletteLayout, matrices: &[Matrix3x4]) {
        let scaled = !matrices.iter().all(is_rigid);
        self.motions.resize(matrices.len(), DualQuaternion::default());
        self.stretches.clear();
        self.stretches.reserve(matrices.len());
        self.stretches.resize(if scaled { matrices.len() } else { 0 }, Matrix3x4::default());

        for &index in &layout.parents_first {
            let (bone, matrix) = (&layout.bones[index], from_rows(&matrices[index]));
            let turn = if scaled { nearest_rotation(matrix.matrix3) } else { matrix.matrix3 };
            let mut rotation = Quat::from_mat3a(&turn).normalize();
            if bone.parent.is_some_and(|parent| Quat::from_array(self.motions[parent][0]).dot(rotation) < 0.0) {
                rotation = -rotation;
            }
            let mut stretched_pivot = bone.pivot;
            if scaled {
                let stretch = Mat3A::from_quat(rotation).transpose() * matrix.matrix3;
                stretched_pivot = match bone.parent {
                    Some(parent) => from_rows(&self.stretches[parent]).transform_point3a(bone.pivot),
                    None => stretch * bone.pivot,
                };
                let translation = stretched_pivot - stretch * bone.pivot;
                self.stretches[index] = to_rows(&Affine3A { matrix3: stretch, translation });
            }
            let translation = matrix.transform_point3a(bone.pivot) - rotation * stretched_pivot;
            self.motions[index] = [rotation.to_array(), dual_part(rotation, translation).to_array()];
        }
    }
}

fn is_rigid(rows: &Matrix3x4) -> bool {
    is_similarity(rows) && (Vec3A::from_slice(&rows[0]).length_squared() - 1.0).abs() <= SCALE_TOLERANCE
}

/// Half the translation times the rotation.
fn dual_part(rotation: Quat, translation: Vec3A) -> Vec4 {
    let axis = Vec3A::from(rotation.xyz());
    (translation * rotation.w + translation.cross(axis)).extend(-translation.dot(axis)) * 0.5
}

/// The rotation of the polar decomposition. A flat matrix has none, and any will do, since its stretch takes the rest.
fn nearest_rotation(mut axes: Mat3A) -> Mat3A {
    let unit_norm = norm(&Mat3A::IDENTITY);
    axes *= axes.determinant().signum() * unit_norm / norm(&axes);
    for _ in 0..POLAR_ROUNDS {
        let opposite = cofactors(&axes);
        let mean = axes + opposite * (unit_norm / norm(&opposite));
        let next = mean * (unit_norm / norm(&mean));
        if next.abs_diff_eq(axes, SCALE_TOLERANCE) {
            return next;
        }
        axes = next;
    }
    if axes.is_finite() { axes } else { Mat3A::IDENTITY }
}
