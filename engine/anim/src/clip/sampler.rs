//! The one sampler: unpacks two frames and interpolates them, in lanes across joints.

use sinew_core::lanes::fearless_simd::prelude::*;
use sinew_core::lanes::{BLOCK, Column, Part, Wide, WideQuat, WideVec3};
use sinew_core::{SimdLevel, dispatch};

use super::frames::{AXES, Frames, Table};
use super::timeline::Location;
use crate::Pose;

/// Overwrites `pose` with the frames at `location`.
pub(super) fn sample(level: SimdLevel, frames: &Frames, location: Location, pose: &mut Pose) {
    pose.take_shape_of(&frames.constants);
    dispatch!(level, simd => sample_lanes(simd, frames, location, pose));
}

/// What [`sample`] would give between two frames that lost nothing in packing. All three poses have one shape.
pub(super) fn interpolate(level: SimdLevel, frames: (&Pose, &Pose), share: f32, pose: &mut Pose) {
    dispatch!(level, simd => interpolate_lanes(simd, frames, share, pose));
}

#[inline(always)]
fn interpolate_lanes<S: Simd>(simd: S, (from, to): (&Pose, &Pose), share: f32, pose: &mut Pose) {
    for (block, (from, to)) in pose.blocks_mut().iter_mut().zip(from.blocks().iter().zip(to.blocks())) {
        for part in Part::all(simd) {
            let ends = (project(part.load_quat(&from.rotation)), project(part.load_quat(&to.rotation)));
            part.store_quat(&mut block.rotation, slerp_projected(ends.0, ends.1, ArcShare::new(share)));
            let vectors =
                [(&mut block.position, &from.position, &to.position), (&mut block.scale, &from.scale, &to.scale)];
            for (columns, from, to) in vectors {
                let (from, to) = (part.load_vec3(from), part.load_vec3(to));
                part.store_vec3(columns, from + (to - from) * share);
            }
        }
    }
    for (curve, (from, to)) in pose.curves_mut().iter_mut().zip(from.curves().iter().zip(to.curves())) {
        *curve = from + (to - from) * share;
    }
}

#[inline(always)]
fn project<S: Simd>(rotation: WideQuat<S>) -> WideVec3<S> {
    rotation.v * (rotation.w.signum() / (1.0 + rotation.w.abs()))
}

#[inline(always)]
fn sample_lanes<S: Simd>(simd: S, frames: &Frames, location: Location, pose: &mut Pose) {
    let bytes = [&frames.bytes[location.frame * frames.stride..], &frames.bytes[location.next * frames.stride..]];
    let mut reader = Reader { tables: &frames.tables, starts: &frames.starts, bytes };
    let (share, arc) = (location.share, ArcShare::new(location.share));
    let joint_count = pose.joint_count();
    let sources = frames.constants.blocks().iter().zip(&frames.animated);
    for (index, (block, (constant, &[turns, moves, scales]))) in pose.blocks_mut().iter_mut().zip(sources).enumerate() {
        let lanes = joint_count - index * BLOCK;
        if turns {
            for part in Part::covering(simd, lanes) {
                let (from, to) = reader.vectors(part);
                part.store_quat(&mut block.rotation, slerp_projected(from, to, arc));
            }
            reader.skip(AXES);
        } else {
            block.rotation = constant.rotation;
        }
        reader.lerp_or_copy(simd, (moves, lanes, share), &constant.position, &mut block.position);
        reader.lerp_or_copy(simd, (scales, lanes, share), &constant.scale, &mut block.scale);
    }
    for curves in pose.curves_mut().chunks_mut(BLOCK) {
        let mut column = Column::default();
        for part in Part::covering(simd, curves.len()) {
            let (from, to) = reader.numbers(part, 0);
            part.store(&mut column, from + (to - from) * share);
        }
        curves.copy_from_slice(&column.0[..curves.len()]);
        reader.skip(1);
    }
}

/// The columns of two frames that are still to be read.
struct Reader<'a> {
    tables: &'a [Table],
    starts: &'a [u32],
    bytes: [&'a [u8]; 2],
}

impl Reader<'_> {
    #[inline(always)]
    fn skip(&mut self, columns: usize) {
        (self.tables, self.starts) = (&self.tables[columns..], &self.starts[columns..]);
    }

    #[inline(always)]
    fn lerp_or_copy<S: Simd>(
        &mut self,
        simd: S,
        (is_animated, lanes, share): (bool, usize, f32),
        constant: &[Column; AXES],
        columns: &mut [Column; AXES],
    ) {
        if is_animated {
            for part in Part::covering(simd, lanes) {
                let (from, to) = self.vectors(part);
                part.store_vec3(columns, from + (to - from) * share);
            }
            self.skip(AXES);
        } else {
            *columns = *constant;
        }
    }

    /// The next three columns, in both frames.
    #[inline(always)]
    fn vectors<S: Simd>(&self, part: Part<S>) -> (WideVec3<S>, WideVec3<S>) {
        let (z, y, x) = (self.numbers(part, 2), self.numbers(part, 1), self.numbers(part, 0));
        (WideVec3::new(x.0, y.0, z.0), WideVec3::new(x.1, y.1, z.1))
    }

    /// One column, in both frames.
    #[inline(always)]
    fn numbers<S: Simd>(&self, part: Part<S>, column: usize) -> (Wide<S>, Wide<S>) {
        let (table, start) = (&self.tables[column], self.starts[column] as usize);
        (unpack(part, table, self.bytes[0], start), unpack(part, table, self.bytes[1], start))
    }
}

#[inline(always)]
fn unpack<S: Simd>(part: Part<S>, table: &Table, frame: &[u8], start: usize) -> Wide<S> {
    let (simd, lanes) = (part.simd, part.first()..part.first() + Wide::<S>::LANES);
    let shuffle = &table.shuffle[lanes.clone()];
    let words = if cfg!(target_arch = "x86_64") && Wide::<S>::LANES == 4 {
        // SSE2 has no byte shuffle.
        let mut words = [0; 4];
        for (word, &indices) in words.iter_mut().zip(shuffle) {
            let first_byte = start + usize::from(indices as u8);
            *word = u32::from_le_bytes(bytemuck::pod_read_unaligned(&frame[first_byte..first_byte + 4]));
        }
        S::u32s::from_slice(simd, &words)
    } else {
        let skipped = if Wide::<S>::LANES == BLOCK { 0 } else { shuffle[0] as u8 };
        let first_byte = start + usize::from(skipped);
        let window = S::u8s::from_slice(simd, &frame[first_byte..first_byte + S::u8s::LEN]);
        let indices = S::u8s::from_slice(simd, bytemuck::cast_slice(shuffle)) - skipped;
        window.swizzle_dyn(indices).bitcast()
    };
    let number: S::i32s = (words & S::u32s::from_slice(simd, &table.mask[lanes])).bitcast();
    Wide::<S>(number.to_float()) * part.load(&table.step) + part.load(&table.low)
}

/// Turns a share of an arc into the share of its chord that points the same way, so that a normalised lerp is a slerp.
///
/// With `s = 2t - 1` and `h` half the angle between two quaternions, that share is `(1 + tan(sh) / tan(h)) / 2`. These
/// are the terms of its series in `sin²h`. Keys 90° apart are followed within 0.002°; packing adds frames if need be.
#[derive(Clone, Copy)]
struct ArcShare([f32; 4]);

impl ArcShare {
    #[inline(always)]
    fn new(t: f32) -> Self {
        let s = 2.0 * t - 1.0;
        let square = s * s;
        let common = 0.5 * s * (square - 1.0);
        let second = (1.0 + square) * (2.0 / 15.0);
        let third = (24.0 + square * (31.0 + square * 17.0)) * (1.0 / 315.0);
        Self([t, common * (1.0 / 3.0), common * second, common * third])
    }

    #[inline(always)]
    fn of_chord<S: Simd>(self, sine_squared: Wide<S>) -> Wide<S> {
        let [t, first, second, third] = self.0;
        t + sine_squared * (first + sine_squared * (second + sine_squared * third))
    }
}

/// The slerp of two rotations that are stored as xyz / (1 + w).
#[inline(always)]
fn slerp_projected<S: Simd>(from: WideVec3<S>, to: WideVec3<S>, arc: ArcShare) -> WideQuat<S> {
    // A point p stands for the quaternion (2p, 1 - p²), whose length is 1 + p².
    let (from_square, to_square) = (from.length_squared(), to.length_squared());
    let (from_length, to_length) = (1.0 + from_square, 1.0 + to_square);
    let sine_squared = (to - from).length_squared() / (from_length * to_length);
    let goes_the_long_way = sine_squared.gt(0.5);
    let share = arc.of_chord(sine_squared.min(1.0 - sine_squared));
    // Each is scaled by the other's length, which makes them equally long without a division.
    let from_weight = (1.0 - share) * to_length;
    let to_weight = goes_the_long_way.select(-share, share) * from_length;
    let half_vector = from * from_weight + to * to_weight;
    let w = (1.0 - from_square) * from_weight + (1.0 - to_square) * to_weight;
    WideQuat { v: half_vector + half_vector, w }.normalize()
}
