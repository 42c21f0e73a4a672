//! The engine's palettes in a form that packs well.
//!
//! Each bone's matrix is split into a stretch, which hardly ever changes, and then a turn and a shift. The page multiplies
//! them again. Under dual-quaternion skinning the split is the engine's own, and the page blends the two parts apart.

use sinew::Model;
use sinew::anim::skin::{Matrix3x4, Method, Palette};
use sinew::glam::{Affine3A, Mat3, Mat4, Quat, Vec3, Vec4};

use super::QUANTUM;
use crate::chunk::{Column, Rows};

/// Metres at the rim of the mesh.
const STRETCH_QUANTUM: f64 = 5e-5;
/// The least length by which a quaternion is scaled, in metres.
const MIN_REACH: f32 = 0.05;

/// The stretch is four columns, of which the first three are scaled by the bone's [`extent`](Bone::extent).
pub(super) const COLUMNS: [Column; 3] = [
    Column::smooth("position", 3, QUANTUM),
    Column::smooth("rotation", 4, QUANTUM),
    Column::stepped("stretch", 12, STRETCH_QUANTUM),
];

/// One entry of a model's palette, in its mesh's space.
#[derive(Clone, Copy, Default)]
pub(super) struct Bone {
    pub joint: usize,
    /// Where the joint is.
    pub pivot: Vec3,
    /// How far from the pivot its vertices lie.
    pub reach: f32,
    /// How far from the origin they and the pivot lie.
    pub extent: f32,
}

pub(super) fn of_model(model: &Model) -> Vec<Bone> {
    let count = (0..model.parts().len()).map(|part| model.palette_range(part).end).max().unwrap_or(0);
    let mut bones = vec![Bone::default(); count];
    for (index, part) in model.parts().iter().enumerate() {
        let (bones, mesh) = (&mut bones[model.palette_range(index)], part.mesh());
        for ((bone, &joint), inverse_bind) in
            bones.iter_mut().zip(part.skin().joints()).zip(part.skin().inverse_binds())
        {
            let pivot = Vec3::from(inverse_bind.inverse().translation);
            (bone.joint, bone.pivot) = (joint, if pivot.is_finite() { pivot } else { Vec3::ZERO });
            bone.extent = bone.extent.max(bone.pivot.length());
        }
        let per_vertex = mesh.influences_per_vertex();
        for (vertex, position) in mesh.positions().iter().enumerate() {
            let offsets = mesh.morph_targets().iter().filter_map(|target| target.positions().get(vertex));
            let morphed = offsets.map(|offset| offset.length()).fold(0.0, f32::max);
            let influences = (vertex * per_vertex..(vertex + 1) * per_vertex).filter(|&at| mesh.weights()[at] > 0.0);
            for owner in influences.map(|at| usize::from(mesh.joints()[at])).chain((per_vertex == 0).then_some(0)) {
                let bone = &mut bones[owner];
                bone.reach = bone.reach.max(position.distance(bone.pivot) + morphed);
                bone.extent = bone.extent.max(position.length() + morphed);
            }
        }
    }
    bones.iter_mut().filter(|bone| bone.extent == 0.0).for_each(|bone| bone.extent = 1.0);
    bones
}

impl Bone {
    /// Adds the row of entry `index`. `last` is its turn in the frame before, whose sign is kept where that is free.
    pub fn add_row(&self, palette: &Palette, index: usize, last: &mut Quat, rows: &mut Rows) {
        let (position, rotation, stretch, reach) = if palette.method() == Method::DualQuaternion {
            let [real, dual] = palette.dual_quaternions()[index].map(Quat::from_array);
            let stretch = palette.stretches().get(index).map_or(Affine3A::IDENTITY, affine);
            let reach = self.extent * largest_scale(&stretch) + stretch.translation.length();
            (2.0 * (dual * real.conjugate()).xyz(), real, stretch, reach)
        } else {
            let matrix = affine(&palette.matrices()[index]);
            let turn = turn_of(matrix.matrix3.into());
            let turn = if turn.dot(*last) < 0.0 { -turn } else { turn };
            let axes = Mat3::from_quat(turn).transpose() * Mat3::from(matrix.matrix3);
            let stretch = Affine3A::from_mat3_translation(axes, axes * -self.pivot);
            (matrix.transform_point3(self.pivot), turn, stretch, self.reach * largest_scale(&stretch))
        };
        *last = rotation;
        rows.numbers(position).numbers(Vec4::from(rotation) * reach.max(MIN_REACH));
        rows.numbers((stretch.matrix3 * self.extent).to_cols_array()).numbers(stretch.translation);
    }
}

fn affine(&[x, y, z]: &Matrix3x4) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, Vec4::W.to_array()]).transpose())
}

fn largest_scale(matrix: &Affine3A) -> f32 {
    matrix.matrix3.x_axis.length().max(matrix.matrix3.y_axis.length()).max(matrix.matrix3.z_axis.length())
}

/// A rotation that turns with the axes. Any would be right, since the stretch takes the rest.
fn turn_of(axes: Mat3) -> Quat {
    let x = axes.x_axis.normalize_or(Vec3::X);
    let z = x.cross(axes.y_axis).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize()
}
