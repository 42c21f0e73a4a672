use glam::{Affine3A, Mat3A, Mat4, Vec3A, Vec3Swizzles};

use super::dual::DualPalette;
use super::{BoneSets, Method};
use crate::{Model, ModelPose};

/// The three rows of an affine matrix, each ending in its translation: three `vec4`s in a shader.
pub type Matrix3x4 = [[f32; 4]; 3];

/// The real and then the dual quaternion, each `[x, y, z, w]`: two `vec4`s in a shader.
pub type DualQuaternion = [[f32; 4]; 2];

/// Axes whose squared lengths and products differ by less than this share count as equal and perpendicular.
pub(super) const SCALE_TOLERANCE: f32 = 2e-4;

/// One character's skinning transforms, laid out for upload to a GPU.
///
/// It holds every part's bones, a rigid part's one included; [`Model::palette_range`] says which are whose.
#[derive(Debug, Clone, Default)]
pub struct Palette {
    method: Method,
    matrices: Vec<Matrix3x4>,
    /// Empty unless some bone is stretched, sheared or mirrored.
    normal_matrices: Vec<Matrix3x4>,
    dual: DualPalette,
}

impl Palette {
    /// An empty palette. The default is [`Method::Linear`].
    pub fn new(method: Method) -> Self {
        Self { method, ..Self::default() }
    }

    /// The method that it serves.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Fills the palette from a pose of the model's skeleton. `placement` takes model space to the space wanted.
    ///
    /// It allocates nothing once it has grown, and panics if the pose has too few joints.
    pub fn update(&mut self, model: &Model, placement: Affine3A, pose: &ModelPose) {
        self.fill(model, placement, pose, |bone| bone);
    }

    /// The same, but faster, for a pose in which only the joints of one of the model's bone sets have left their rest.
    #[doc(hidden)]
    pub fn update_set(&mut self, model: &Model, placement: Affine3A, pose: &ModelPose, sets: &BoneSets, set: usize) {
        match sets.sources(set) {
            Some(sources) => self.fill(model, placement, pose, |bone| sources[bone]),
            None => self.update(model, placement, pose),
        }
    }

    /// `source` gives the bone whose matrix a bone has, which is mostly itself.
    #[inline]
    fn fill(&mut self, model: &Model, placement: Affine3A, pose: &ModelPose, source: impl Fn(usize) -> usize) {
        let (layout, joints) = (model.palette_layout(), pose.matrices());
        let placed = placement != Affine3A::IDENTITY;
        let mut keeps_angles = true;
        self.matrices.resize(layout.bones.len(), Matrix3x4::default());
        for (index, (bone, rows)) in layout.bones.iter().zip(&mut self.matrices).enumerate() {
            if source(index) != index {
                continue;
            }
            let in_model = joints[bone.joint] * bone.inverse_bind;
            let matrix = if placed { placement * in_model } else { in_model };
            *rows = to_rows(&matrix);
            keeps_angles &= is_similarity(rows);
        }
        for bone in (0..self.matrices.len()).filter(|&bone| source(bone) != bone) {
            self.matrices[bone] = self.matrices[source(bone)];
        }
        if self.method == Method::DualQuaternion {
            self.dual.update(layout, &self.matrices);
        }
        self.normal_matrices.clear();
        self.normal_matrices.reserve(self.matrices.len());
        if !keeps_angles {
            let blended = if self.method == Method::Linear { &self.matrices } else { &self.dual.stretches };
            self.normal_matrices.extend(blended.iter().map(normal_matrix));
        }
    }

    /// Each bone's matrix from the mesh's space.
    pub fn matrices(&self) -> &[Matrix3x4] {
        &self.matrices
    }

    /// The same matrices for shaders that take `mat4`s.
    pub fn matrices_4x4(&self) -> impl ExactSizeIterator<Item = Mat4> + '_ {
        self.matrices.iter().map(|rows| from_rows(rows).into())
    }

    /// Each bone's rigid motion, in the same hemisphere as its parent's. Empty under [`Method::Linear`].
    pub fn dual_quaternions(&self) -> &[DualQuaternion] {
        &self.dual.motions
    }

    /// Each bone's scale and shear, to be blended linearly and applied before its dual quaternion.
    ///
    /// Empty under [`Method::Linear`], and when no bone is scaled.
    pub fn stretches(&self) -> &[Matrix3x4] {
        &self.dual.stretches
    }

    /// What normals take in place of the matrices or stretches, with the handedness where the x translation would be.
    pub(super) fn normal_matrices(&self) -> &[Matrix3x4] {
        &self.normal_matrices
    }
}

#[inline]
pub(super) fn to_rows(matrix: &Affine3A) -> Matrix3x4 {
    let axes = &matrix.matrix3;
    let [x, y, z, w] = [axes.x_axis, axes.y_axis, axes.z_axis, matrix.translation].map(|column| column.extend(0.0));
    let rows = Mat4::from_cols(x, y, z, w).transpose();
    [rows.x_axis.to_array(), rows.y_axis.to_array(), rows.z_axis.to_array()]
}

#[inline]
pub(super) fn from_rows(&[x, y, z]: &Matrix3x4) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
}

/// Whether the matrix only turns, moves and scales evenly, so that it suits normals too.
#[inline]
pub(super) fn is_similarity(rows: &Matrix3x4) -> bool {
    let [x, y, z] = rows.map(|row| Vec3A::from_vec4(row.into()));
    let squared_lengths = x * x + y * y + z * z;
    let products = x * x.yzx() + y * y.yzx() + z * z.yzx();
    let error = (squared_lengths - squared_lengths.yzx()).abs().max(products.abs());
    error.cmple(squared_lengths * SCALE_TOLERANCE).all() & (x.cross(y).dot(z) >= 0.0)
}

/// The inverse transpose times the determinant, which exists for every matrix.
pub(super) fn cofactors(axes: &Mat3A) -> Mat3A {
    Mat3A::from_cols(axes.y_axis.cross(axes.z_axis), axes.z_axis.cross(axes.x_axis), axes.x_axis.cross(axes.y_axis))
}

/// The Frobenius norm.
pub(super) fn norm(axes: &Mat3A) -> f32 {
    (axes.x_axis.length_squared() + axes.y_axis.length_squared() + axes.z_axis.length_squared()).sqrt()
}

/// The inverse transpose at the matrix's own size. That makes it equal a similarity, so nothing pops as scale sets in.
fn normal_matrix(rows: &Matrix3x4) -> Matrix3x4 {
    let axes = from_rows(rows).matrix3;
    let (cofactors, handedness) = (cofactors(&axes), axes.determinant().signum());
    let factor = handedness * norm(&axes) / norm(&cofactors).max(f32::MIN_POSITIVE.sqrt());
    to_rows(&Affine3A { matrix3: cofactors * factor, translation: Vec3A::X * handedness })
}
