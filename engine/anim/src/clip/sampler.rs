//! The one sampler: unpacks two frames and interpolates them, in lanes across joints.

use sinew_core::lanes::{BLOCK, Column, Mask, Part, Simd, Wide, WideQuat, WideVec3};
use sinew_core::{SimdLevel, dispatch};

use super::frames::{AXES, Frames};
use super::timeline::Location;
use super::unpack::Reader;
use crate::Pose;
use crate::pose::JointBlock;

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
    let (share, arc) = (location.share, ArcShare::new(location.share));
    // A slerp is one long chain of dependent steps. In three short loops the processor overlaps those of several blocks.
    // Between the loops, a block's own columns hold the two ends and what has been worked out from them.
    let mut reader = Reader::new(frames, location);
    for (block, &[turning, moving, scaling]) in pose.blocks_mut().iter_mut().zip(&frames.animated) {
        if turning != 0 {
            let columns = reader.next_columns();
            for part in Part::all(simd).filter(|&part| lanes_in(part, turning).is_some()) {
                let (from, to) = columns.vectors(part);
                part.store_vec3(&mut block.position, from);
                part.store_vec3(&mut block.scale, to);
                store_all(part, &mut block.rotation, measure_arc(from, to));
            }
        }
        reader.skip_vectors(usize::from(moving != 0) + usize::from(scaling != 0));
    }
    for (JointBlock { rotation, .. }, &[turning, ..]) in pose.blocks_mut().iter_mut().zip(&frames.animated) {
        for part in Part::all(simd).filter(|&part| lanes_in(part, turning).is_some()) {
            let weights = weigh_ends(load_all(part, rotation), arc);
            store_all(part, rotation, weights);
        }
    }
    let mut reader = Reader::new(frames, location);
    let sources = frames.constants.blocks().iter().zip(&frames.animated);
    for (block, (constant, &[turning, moving, scaling])) in pose.blocks_mut().iter_mut().zip(sources) {
        for part in Part::all(simd) {
            let mut rotation = part.load_quat(&constant.rotation);
            if let Some(lanes) = lanes_in(part, turning) {
                let (from, to) = (part.load_vec3(&block.position), part.load_vec3(&block.scale));
                let between = join_ends(from, to, load_all(part, &block.rotation));
                rotation = WideQuat::select(Mask::from_bits(simd, lanes), between, rotation);
            }
            part.store_quat(&mut block.rotation, rotation);
        }
        reader.skip_vectors(usize::from(turning != 0));
        lerp_or_copy(simd, &mut reader, (moving, share), &constant.position, &mut block.position);
        lerp_or_copy(simd, &mut reader, (scaling, share), &constant.scale, &mut block.scale);
    }
    for curves in pose.curves_mut().chunks_mut(BLOCK) {
        let (columns, mut values) = (reader.next_columns::<1>(), Column::default());
        for part in Part::covering(simd, curves.len()) {
            let (from, to) = columns.numbers(part, 0);
            part.store(&mut values, from + (to - from) * share);
        }
        curves.copy_from_slice(&values.0[..curves.len()]);
    }
}

/// The bits of a block's `lanes` that belong to `part`, if any are set.
#[inline(always)]
fn lanes_in<S: Simd>(part: Part<S>, lanes: u16) -> Option<u32> {
    Some(u32::from(lanes) >> part.first() & ((1 << Wide::<S>::LANES) - 1)).filter(|&lanes| lanes != 0)
}

/// A lane that is not animated unpacks to exactly its constant, so it does not matter which parts are skipped.
#[inline(always)]
fn lerp_or_copy<S: Simd>(
    simd: S,
    reader: &mut Reader<'_>,
    (animated, share): (u16, f32),
    constant: &[Column; AXES],
    output: &mut [Column; AXES],
) {
    if animated == 0 {
        *output = *constant;
        return;
    }
    let columns = reader.next_columns();
    for part in Part::all(simd) {
        if lanes_in(part, animated).is_some() {
            let (from, to) = columns.vectors(part);
            part.store_vec3(output, from + (to - from) * share);
        } else {
            part.store_vec3(output, part.load_vec3(constant));
        }
    }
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
    join_ends(from, to, weigh_ends(measure_arc(from, to), arc))
}

/// The squared lengths of the two ends, the inverse of their quaternions' lengths, and the squared sine of half the arc.
#[inline(always)]
fn measure_arc<S: Simd>(from: WideVec3<S>, to: WideVec3<S>) -> [Wide<S>; 4] {
    // A point p stands for the quaternion (2p, 1 - p²), whose length is 1 + p².
    let (from_square, to_square) = (from.length_squared(), to.length_squared());
    let per_lengths = ((1.0 + from_square) * (1.0 + to_square)).recip();
    [from_square, to_square, per_lengths, (to - from).length_squared() * per_lengths]
}

/// The factors on the two ends, and the result's `w`.
#[inline(always)]
fn weigh_ends<S: Simd>(
    [from_square, to_square, per_lengths, sine_squared]: [Wide<S>; 4],
    arc: ArcShare,
) -> [Wide<S>; 3] {
    let goes_the_long_way = sine_squared.gt(0.5);
    let sine_squared = sine_squared.min(1.0 - sine_squared);
    let share = arc.of_chord(sine_squared);
    let rest = 1.0 - share;
    // How far from the centre that point of the chord lies follows from the angle, so no length need be measured.
    let scale = per_lengths / (1.0 - 4.0 * sine_squared * (share * rest)).sqrt();
    let from_weight = rest * (1.0 + to_square) * scale;
    let to_weight = goes_the_long_way.select(-share, share) * (1.0 + from_square) * scale;
    [
        from_weight + from_weight,
        to_weight + to_weight,
        (1.0 - from_square) * from_weight + (1.0 - to_square) * to_weight,
    ]
}

#[inline(always)]
fn join_ends<S: Simd>(from: WideVec3<S>, to: WideVec3<S>, [from_factor, to_factor, w]: [Wide<S>; 3]) -> WideQuat<S> {
    WideQuat { v: from * from_factor + to * to_factor, w }
}

#[inline(always)]
fn store_all<S: Simd, const COUNT: usize>(part: Part<S>, columns: &mut [Column; 4], values: [Wide<S>; COUNT]) {
    for (column, value) in columns.iter_mut().zip(values) {
        part.store(column, value);
    }
}

#[inline(always)]
fn load_all<S: Simd, const COUNT: usize>(part: Part<S>, columns: &[Column; 4]) -> [Wide<S>; COUNT] {
    let mut values = [Wide::zero(part.simd); COUNT];
    for (value, column) in values.iter_mut().zip(columns) {
        *value = part.load(column);
    }
    values
}
