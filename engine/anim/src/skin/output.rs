//! Writes lanes out one vertex after another, as vertex buffers hold them.

use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3};

#[inline(always)]
pub(super) fn store_vec3s<S: Simd>(part: Part<S>, block: &mut [Column; 3], value: WideVec3<S>) {
    let numbers: &mut [[f32; 3]; BLOCK] = bytemuck::cast_mut(block);
    for lane in 0..Wide::<S>::LANES {
        numbers[part.first() + lane] = [value.x.lane(lane), value.y.lane(lane), value.z.lane(lane)];
    }
}

#[inline(always)]
pub(super) fn store_vec4s<S: Simd>(part: Part<S>, block: &mut [Column; 4], value: WideVec3<S>, w: Wide<S>) {
    use sinew_core::lanes::fearless_simd::prelude::*;
    let numbers: &mut [f32; 4 * BLOCK] = bytemuck::cast_mut(block);
    let ((xz_low, xz_high), (yw_low, yw_high)) = (value.x.0.interleave(value.z.0), value.y.0.interleave(w.0));
    let ((first, second), (third, fourth)) = (xz_low.interleave(yw_low), xz_high.interleave(yw_high));
    for (index, vector) in [first, second, third, fourth].into_iter().enumerate() {
        Wide::<S>(vector).store(&mut numbers[4 * part.first() + index * Wide::<S>::LANES..]);
    }
}
