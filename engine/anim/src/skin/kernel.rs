//! Skins a block of vertices at a time, one vertex in each lane.

use std::ops::Range;

use sinew_core::lanes::{Column, Part, Simd, Wide, WideMat3, WideQuat, WideVec3};
use sinew_core::{SimdLevel, dispatch};

use super::output::Window;
use super::{DualQuaternion, Matrix3x4};
use crate::mesh::packed::{MorphBlock, NORMAL, POSITION, PackedMesh, TANGENT};

/// Keeps a zero normal from becoming NaN, and is too small to change any other.
const TINY_SQUARED_LENGTH: f32 = 1e-35;
/// Quaternions at right angles, as in a limb twisted half a turn, must not be flipped by rounding.
const OPPOSED: f32 = -1e-6;

/// One part's share of a palette.
#[derive(Clone, Copy)]
pub(super) struct Bones<'a> {
    /// Blended linearly: the matrices, or the stretches that go before `motions`, if there are any.
    pub matrices: &'a [Matrix3x4],
    /// Empty when `matrices` suit normals too.
    pub normal_matrices: &'a [Matrix3x4],
    /// Empty under linear blending.
    pub motions: &'a [DualQuaternion],
}

pub(super) fn skin_mesh(level: SimdLevel, mesh: &PackedMesh, bones: Bones, morph_weights: &[f32], output: Window) {
    let plain = bones.motions.is_empty() && bones.normal_matrices.is_empty();
    if plain {
        dispatch!(level, simd => skin_blocks::<_, true>(simd, mesh, bones, morph_weights, output));
    } else {
        dispatch!(level, simd => skin_blocks::<_, false>(simd, mesh, bones, morph_weights, output));
    }
}

/// `PLAIN` promises linear blending of bones that keep angles, so that one matrix serves every attribute.
#[inline(always)]
fn skin_blocks<S: Simd, const PLAIN: bool>(
    simd: S,
    mesh: &PackedMesh,
    bones: Bones,
    morph_weights: &[f32],
    mut output: Window,
) {
    let (mut bone_stream, mut weight_stream, mut morph_stream) = (&mesh.bones[..], &mesh.weights[..], &mesh.morphs[..]);
    let (mut blocks, mut staged, mut slot, mut waiting) = (0..0, [Staged::default(); 2], 0, None);
    for run in &mesh.runs {
        blocks = blocks.end..blocks.end + run.blocks as usize;
        let count = run.bones as usize;
        let influences = Influences {
            bones: take(&mut bone_stream, count),
            weights: take(&mut weight_stream, if count > 1 { count } else { 0 }),
        };
        if PLAIN && run.is_rigid() {
            move_rigidly(simd, mesh, blocks.clone(), &bones.matrices[usize::from(influences.bones[0])], &mut output);
            continue;
        }
        let morphs = Morphs { blocks: take(&mut morph_stream, run.morphs as usize), weights: morph_weights };
        for index in blocks.clone() {
            let block = &mut staged[slot];
            for part in Part::all(simd) {
                let frame = if PLAIN { influences.plain_frame(part, bones) } else { influences.frame(part, bones) };
                let position = morphs.apply(part, POSITION, part.load_vec3(&mesh.positions[index]));
                part.store_vec3(&mut block.positions, frame.axes * position + frame.translation);
                if output.wants_normals() {
                    let normal = morphs.apply(part, NORMAL, part.load_vec3(&mesh.normals[index]));
                    part.store_vec3(&mut block.normals, frame.normal_axes * normal);
                }
                if output.wants_tangents() {
                    let WideQuat { v: tangent, w: handedness } = part.load_quat(&mesh.tangents[index]);
                    let tangent = frame.axes * morphs.apply(part, TANGENT, tangent);
                    part.store_quat(&mut block.tangents, WideQuat { v: tangent, w: handedness * frame.handedness });
                }
            }
            slot = (slot + 1) % 2;
            if let Some(previous) = waiting.replace(index) {
                staged[slot].write(simd, previous, &mut output);
            }
        }
    }
    if let Some(last) = waiting {
        staged[(slot + 1) % 2].write(simd, last, &mut output);
    }
}

/// A block that is skinned but not yet normalised or written.
///
/// It waits while the next is blended, so that its square roots overlap that work and its cache lines go out whole.
#[derive(Default, Clone, Copy)]
struct Staged {
    positions: [Column; 3],
    normals: [Column; 3],
    tangents: [Column; 4],
}

impl Staged {
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, index: usize, output: &mut Window) {
        for part in Part::all(simd) {
            output.write_positions(index, part, part.load_vec3(&self.positions));
        }
        if output.wants_normals() {
            for part in Part::all(simd) {
                output.write_normals(index, part, unit(part.load_vec3(&self.normals)));
            }
        }
        if output.wants_tangents() {
            for part in Part::all(simd) {
                let WideQuat { v: tangent, w: handedness } = part.load_quat(&self.tangents);
                output.write_tangents(index, part, unit(tangent), handedness);
            }
        }
    }
}

/// Moves blocks by one matrix that keeps angles. Taking out its scale once spares normalising each vertex.
#[inline(always)]
fn move_rigidly<S: Simd>(simd: S, mesh: &PackedMesh, blocks: Range<usize>, matrix: &Matrix3x4, output: &mut Window) {
    let [x_axis, y_axis, z_axis, translation] = broadcast(simd, matrix);
    let axes = WideMat3 { x_axis, y_axis, z_axis };
    for index in blocks.clone() {
        for part in Part::all(simd) {
            output.write_positions(index, part, axes * part.load_vec3(&mesh.positions[index]) + translation);
        }
    }
    let unscale = (x_axis.length_squared() + TINY_SQUARED_LENGTH).sqrt().recip();
    let turn = WideMat3 { x_axis: x_axis * unscale, y_axis: y_axis * unscale, z_axis: z_axis * unscale };
    if output.wants_normals() {
        for index in blocks.clone() {
            for part in Part::all(simd) {
                output.write_normals(index, part, turn * part.load_vec3(&mesh.normals[index]));
            }
        }
    }
    if output.wants_tangents() {
        for index in blocks {
            for part in Part::all(simd) {
                let WideQuat { v: tangent, w: handedness } = part.load_quat(&mesh.tangents[index]);
                output.write_tangents(index, part, turn * tangent, handedness);
            }
        }
    }
}

#[inline(always)]
fn take<'a, T>(stream: &mut &'a [T], count: usize) -> &'a [T] {
    let taken;
    (taken, *stream) = stream.split_at(count);
    taken
}

#[inline(always)]
fn unit<S: Simd>(vector: WideVec3<S>) -> WideVec3<S> {
    vector * (vector.length_squared() + TINY_SQUARED_LENGTH).sqrt().recip()
}

/// Each vertex's blended transform.
struct Frame<S: Simd> {
    axes: WideMat3<S>,
    translation: WideVec3<S>,
    normal_axes: WideMat3<S>,
    /// -1 where the vertex is mirrored.
    handedness: Wide<S>,
}

/// A block's bones, with a column of weights for each if there are several.
#[derive(Clone, Copy)]
struct Influences<'a> {
    bones: &'a [u16],
    weights: &'a [Column],
}

impl Influences<'_> {
    #[inline(always)]
    fn plain_frame<S: Simd>(self, part: Part<S>, bones: Bones) -> Frame<S> {
        let (axes, translation) = self.blend_matrices(part, bones.matrices);
        Frame { axes, translation, normal_axes: axes, handedness: Wide::splat(part.simd, 1.0) }
    }

    #[inline(always)]
    fn frame<S: Simd>(self, part: Part<S>, bones: Bones) -> Frame<S> {
        if bones.matrices.is_empty() {
            let (axes, translation) = self.blend_motions(part, bones.motions);
            return Frame { axes, translation, normal_axes: axes, handedness: Wide::splat(part.simd, 1.0) };
        }
        let mut frame = self.plain_frame(part, bones);
        if !bones.normal_matrices.is_empty() {
            let (normal_axes, mirroring) = self.blend_matrices(part, bones.normal_matrices);
            (frame.normal_axes, frame.handedness) = (normal_axes, mirroring.x.signum());
        }
        if !bones.motions.is_empty() {
            let (turn, shift) = self.blend_motions(part, bones.motions);
            (frame.axes, frame.normal_axes) = (turn * frame.axes, turn * frame.normal_axes);
            frame.translation = turn * frame.translation + shift;
        }
        frame
    }

    /// The weighted sum of the bones' matrices, as axes and a translation.
    #[inline(always)]
    fn blend_matrices<S: Simd>(self, part: Part<S>, palette: &[Matrix3x4]) -> (WideMat3<S>, WideVec3<S>) {
        let mut sum = broadcast(part.simd, &palette[usize::from(self.bones[0])]);
        if let Some((first_weights, other_weights)) = self.weights.split_first() {
            let weight = part.load(first_weights);
            sum = [sum[0] * weight, sum[1] * weight, sum[2] * weight, sum[3] * weight];
            for (&bone, weights) in self.bones[1..].iter().zip(other_weights) {
                let (columns, weight) = (broadcast(part.simd, &palette[usize::from(bone)]), part.load(weights));
                for column in 0..4 {
                    sum[column] += columns[column] * weight;
                }
            }
        }
        let [x_axis, y_axis, z_axis, translation] = sum;
        (WideMat3 { x_axis, y_axis, z_axis }, translation)
    }

    /// The normalised weighted sum of the bones' dual quaternions, as axes and a translation.
    #[inline(always)]
    fn blend_motions<S: Simd>(self, part: Part<S>, palette: &[DualQuaternion]) -> (WideMat3<S>, WideVec3<S>) {
        let (mut real, mut dual) = broadcast_motion(part.simd, &palette[usize::from(self.bones[0])]);
        if let Some((first_weights, other_weights)) = self.weights.split_first() {
            let weight = part.load(first_weights);
            (real, dual) = (real.scale(weight), dual.scale(weight));
            for (&bone, weights) in self.bones[1..].iter().zip(other_weights) {
                let (bone_real, bone_dual) = broadcast_motion(part.simd, &palette[usize::from(bone)]);
                let weight = part.load(weights);
                let weight = real.dot(bone_real).lt(OPPOSED).select(-weight, weight);
                (real, dual) = (real + bone_real.scale(weight), dual + bone_dual.scale(weight));
            }
            let normaliser = real.dot(real).sqrt().recip();
            (real, dual) = (real.scale(normaliser), dual.scale(normaliser));
        }
        (real.to_matrix(), (dual.v * real.w - real.v * dual.w + real.v.cross(dual.v)) * 2.0)
    }
}

/// The columns of a matrix, in every lane.
#[inline(always)]
fn broadcast<S: Simd>(simd: S, [x, y, z]: &Matrix3x4) -> [WideVec3<S>; 4] {
    [
        WideVec3::splat(simd, [x[0], y[0], z[0]].into()),
        WideVec3::splat(simd, [x[1], y[1], z[1]].into()),
        WideVec3::splat(simd, [x[2], y[2], z[2]].into()),
        WideVec3::splat(simd, [x[3], y[3], z[3]].into()),
    ]
}

#[inline(always)]
fn broadcast_motion<S: Simd>(simd: S, [real, dual]: &DualQuaternion) -> (WideQuat<S>, WideQuat<S>) {
    (WideQuat::splat(simd, glam::Quat::from_array(*real)), WideQuat::splat(simd, glam::Quat::from_array(*dual)))
}

/// The morph targets that change a block, and the weights of all the mesh's targets.
#[derive(Clone, Copy)]
struct Morphs<'a> {
    blocks: &'a [MorphBlock],
    weights: &'a [f32],
}

impl Morphs<'_> {
    #[inline(always)]
    fn apply<S: Simd>(self, part: Part<S>, attribute: usize, mut value: WideVec3<S>) -> WideVec3<S> {
        for block in self.blocks {
            let weight = self.weights.get(block.target).copied().unwrap_or(0.0);
            if weight != 0.0 {
                value += part.load_vec3(&block.offsets[attribute]) * weight;
            }
        }
        value
    }
}
