//! Blending poses, in lanes across joints.

mod ease;
mod fade;
mod inertia;
mod mask;
mod space;

pub use ease::Ease;
pub(crate) use fade::Fades;
pub(crate) use inertia::Inertia;
pub use mask::Mask;
use sinew_core::lanes::{BLOCK, Part, Simd, Wide, WideQuat, WideVec3};
use sinew_core::{SimdLevel, dispatch};
pub(crate) use space::{Plane, line_shares};

use crate::Pose;
use crate::pose::JointBlock;

/// A reference scale this small has no ratio to another.
const MIN_SCALE: f32 = 1e-12;

impl Pose {
    /// Moves a share `weight` of the way to `other`, scaled for each joint by `mask`. Rotations take a normalised lerp.
    ///
    /// Panics if the poses or the mask are of different skeletons' sizes.
    pub fn blend(&mut self, level: SimdLevel, other: &Self, weight: f32, mask: Option<&Mask>) {
        self.mix(level, other, weight, mask, true);
    }

    /// Adds a share `weight` of the difference that leads from `reference` to `other`, scaled by `mask`.
    ///
    /// The rotation is added in each joint's own frame. Panics as [`blend`](Self::blend) does.
    pub fn add(&mut self, level: SimdLevel, other: &Self, reference: &Self, weight: f32, mask: Option<&Mask>) {
        self.assert_fits(other, mask);
        self.assert_fits(reference, None);
        dispatch!(level, simd => add_lanes(simd, self, (other, reference), weight, mask));
        for (index, curve) in self.curves_mut().iter_mut().enumerate() {
            *curve += (other.curves()[index] - reference.curves()[index]) * curve_share(weight, mask, index);
        }
    }

    /// A lerp. A running mean of several poses leaves rotations unnormalised until the last.
    pub(crate) fn mix(&mut self, level: SimdLevel, other: &Self, share: f32, mask: Option<&Mask>, normalise: bool) {
        self.assert_fits(other, mask);
        dispatch!(level, simd => mix_lanes(simd, self, other, share, mask, normalise));
        self.mix_curves(other, share, mask);
    }

    #[inline]
    fn mix_curves(&mut self, other: &Self, share: f32, mask: Option<&Mask>) {
        for (index, (curve, other)) in self.curves_mut().iter_mut().zip(other.curves()).enumerate() {
            *curve += (other - *curve) * curve_share(share, mask, index);
        }
    }

    #[inline]
    fn assert_fits(&self, other: &Self, mask: Option<&Mask>) {
        assert!(self.has_shape_of(other) && mask.is_none_or(|mask| mask.fits(self)), "the skeletons differ");
    }
}

#[inline]
fn curve_share(weight: f32, mask: Option<&Mask>, curve: usize) -> f32 {
    mask.map_or(weight, |mask| weight * mask.curve_weight(curve))
}

#[inline(always)]
fn joint_shares<S: Simd>(part: Part<S>, weight: f32, mask: Option<&Mask>, block: usize) -> Wide<S> {
    match mask {
        Some(mask) => part.load(mask.column(block)) * weight,
        None => Wide::splat(part.simd, weight),
    }
}

#[inline(always)]
fn lerp<S: Simd>(from: WideVec3<S>, to: WideVec3<S>, share: Wide<S>) -> WideVec3<S> {
    from + (to - from) * share
}

/// A lerp towards whichever of `to` and its negative is nearer.
#[inline(always)]
fn lerp_rotation<S: Simd>(from: WideQuat<S>, to: WideQuat<S>, share: Wide<S>) -> WideQuat<S> {
    from.scale(1.0 - share) + to.scale(from.dot(to).lt(0.0).select(-share, share))
}

#[inline(always)]
fn mix_vectors<S: Simd>(part: Part<S>, block: &mut JointBlock, other: &JointBlock, share: Wide<S>) {
    let position = lerp(part.load_vec3(&block.position), part.load_vec3(&other.position), share);
    part.store_vec3(&mut block.position, position);
    let scale = lerp(part.load_vec3(&block.scale), part.load_vec3(&other.scale), share);
    part.store_vec3(&mut block.scale, scale);
}

#[inline(always)]
fn mix_lanes<S: Simd>(simd: S, pose: &mut Pose, other: &Pose, weight: f32, mask: Option<&Mask>, normalise: bool) {
    let joint_count = pose.joint_count();
    for (index, (block, other)) in pose.blocks_mut().iter_mut().zip(other.blocks()).enumerate() {
        for part in Part::covering(simd, joint_count - index * BLOCK) {
            let share = joint_shares(part, weight, mask, index);
            let rotation = lerp_rotation(part.load_quat(&block.rotation), part.load_quat(&other.rotation), share);
            part.store_quat(&mut block.rotation, if normalise { rotation.normalize() } else { rotation });
            mix_vectors(part, block, other, share);
        }
    }
}

#[inline(always)]
fn add_lanes<S: Simd>(simd: S, pose: &mut Pose, ends: (&Pose, &Pose), weight: f32, mask: Option<&Mask>) {
    let joint_count = pose.joint_count();
    let identity = WideQuat::splat(simd, glam::Quat::IDENTITY);
    let ends = ends.0.blocks().iter().zip(ends.1.blocks());
    for (index, (block, (other, reference))) in pose.blocks_mut().iter_mut().zip(ends).enumerate() {
        for part in Part::covering(simd, joint_count - index * BLOCK) {
            let share = joint_shares(part, weight, mask, index);
            let turn = part.load_quat(&reference.rotation).conjugate() * part.load_quat(&other.rotation);
            let rotation = part.load_quat(&block.rotation) * lerp_rotation(identity, turn, share);
            part.store_quat(&mut block.rotation, rotation.normalize());

            let shift = part.load_vec3(&other.position) - part.load_vec3(&reference.position);
            let position = part.load_vec3(&block.position) + shift * share;
            part.store_vec3(&mut block.position, position);

            for ((scale, other), reference) in block.scale.iter_mut().zip(&other.scale).zip(&reference.scale) {
                let reference = part.load(reference);
                let growth = reference.abs().gt(MIN_SCALE).select(part.load(other) / reference - 1.0, 0.0);
                part.store(scale, part.load(scale) * (1.0 + growth * share));
            }
        }
    }
}
