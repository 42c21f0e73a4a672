//! Moves points, and records of eight numbers, into lanes and back with shuffles, which beat hardware gathers.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16};

use super::{Wide, WideVec3};

const FIELDS: usize = 8;

/// A record of eight numbers, aligned so that it never straddles a cache line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable, serde::Serialize, serde::Deserialize)]
#[repr(C, align(32))]
pub struct Row(pub [f32; FIELDS]);

impl Row {
    /// Eight zeros.
    pub const ZERO: Self = Self([0.0; FIELDS]);

    /// A record of two halves.
    #[inline(always)]
    pub fn new(front: impl Into<[f32; 4]>, back: impl Into<[f32; 4]>) -> Self {
        Self(bytemuck::cast([front.into(), back.into()]))
    }

    /// The first four numbers.
    #[inline(always)]
    pub fn front(&self) -> glam::Vec4 {
        glam::Vec4::from_slice(&self.0[..4])
    }

    /// The last four numbers.
    #[inline(always)]
    pub fn back(&self) -> glam::Vec4 {
        glam::Vec4::from_slice(&self.0[4..])
    }
}

/// Reads `row(lane)` for each lane, and gives each of the eight fields across the lanes.
#[cfg_attr(optimised, inline(always))]
pub fn load_rows<'a, S: Simd>(simd: S, row: impl Fn(usize) -> &'a Row) -> [Wide<S>; FIELDS] {
    let mut fields = [Wide::zero(simd); FIELDS];
    match Wide::<S>::LANES {
        16 => {
            let mut vectors = [f32x16::splat(simd, 0.0); FIELDS];
            for (pair, vector) in vectors.iter_mut().enumerate() {
                let first = f32x8::load_array_ref(simd, &row(2 * pair).0);
                *vector = first.combine(f32x8::load_array_ref(simd, &row(2 * pair + 1).0));
            }
            for (field, vector) in fields.iter_mut().zip(&unzip(unzip(unzip(vectors)))) {
                *field = Wide::load(simd, vector.as_slice());
            }
        }
        8 => {
            let rows = [row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)];
            for start in [0, 4] {
                let mut vectors = [f32x8::splat(simd, 0.0); 4];
                for (lane, vector) in vectors.iter_mut().enumerate() {
                    *vector = quarter(simd, rows[lane], start).combine(quarter(simd, rows[lane + 4], start));
                }
                for (field, vector) in fields[start..].iter_mut().zip(&transpose_halves(simd, vectors)) {
                    *field = Wide::load(simd, vector.as_slice());
                }
            }
        }
        _ => {
            let [a, b, c, d] = [row(0), row(1), row(2), row(3)];
            for start in [0, 4] {
                let vectors = [
                    quarter(simd, a, start),
                    quarter(simd, b, start),
                    quarter(simd, c, start),
                    quarter(simd, d, start),
                ];
                for (field, vector) in fields[start..].iter_mut().zip(&transpose(vectors)) {
                    *field = Wide::load(simd, vector.as_slice());
                }
            }
        }
    }
    fields
}

/// The inverse of [`load_rows`]: calls `write(lane, row)` for each lane.
#[cfg_attr(optimised, inline(always))]
pub fn store_rows<S: Simd>(fields: [Wide<S>; FIELDS], mut write: impl FnMut(usize, Row)) {
    let simd = fields[0].simd();
    match Wide::<S>::LANES {
        16 => {
            let mut vectors = [f32x16::splat(simd, 0.0); FIELDS];
            for (vector, field) in vectors.iter_mut().zip(&fields) {
                *vector = f32x16::from_slice(simd, field.0.as_slice());
            }
            for (pair, vector) in zip(zip(zip(vectors))).iter().enumerate() {
                let (first, second) = vector.split();
                write(2 * pair, Row(first.to_array()));
                write(2 * pair + 1, Row(second.to_array()));
            }
        }
        8 => {
            let mut halves = [[f32x8::splat(simd, 0.0); 4]; 2];
            for (index, field) in fields.iter().enumerate() {
                halves[index / 4][index % 4] = f32x8::from_slice(simd, field.0.as_slice());
            }
            let (fronts, backs) = (transpose_halves(simd, halves[0]), transpose_halves(simd, halves[1]));
            for lane in 0..4 {
                let (front, back) = (fronts[lane].split(), backs[lane].split());
                write(lane, Row(front.0.combine(back.0).to_array()));
                write(lane + 4, Row(front.1.combine(back.1).to_array()));
            }
        }
        _ => {
            let mut halves = [[f32x4::splat(simd, 0.0); 4]; 2];
            for (index, field) in fields.iter().enumerate() {
                halves[index / 4][index % 4] = f32x4::from_slice(simd, field.0.as_slice());
            }
            let (fronts, backs) = (transpose(halves[0]), transpose(halves[1]));
            for lane in 0..4 {
                write(lane, Row(fronts[lane].combine(backs[lane]).to_array()));
            }
        }
    }
}

/// Reads `point(lane)` for each lane. Their fourth numbers are left out.
#[cfg_attr(optimised, inline(always))]
pub fn load_points<S: Simd>(simd: S, point: impl Fn(usize) -> glam::Vec4) -> WideVec3<S> {
    macro_rules! points {
        ($lane:expr) => {
            f32x4::load_array(simd, point($lane).to_array())
        };
        ($first:expr, $second:expr) => {
            points!($first).combine(points!($second))
        };
        ($first:expr, $second:expr, $third:expr, $fourth:expr) => {
            points!($first, $second).combine(points!($third, $fourth))
        };
    }
    macro_rules! wide {
        ($x:ident, $y:ident, $z:ident) => {
            WideVec3::new(
                Wide::load(simd, $x.as_slice()),
                Wide::load(simd, $y.as_slice()),
                Wide::load(simd, $z.as_slice()),
            )
        };
    }
    match Wide::<S>::LANES {
        16 => {
            let (xz_low, yw_low) = points!(0, 1, 2, 3).deinterleave(points!(4, 5, 6, 7));
            let (xz_high, yw_high) = points!(8, 9, 10, 11).deinterleave(points!(12, 13, 14, 15));
            let ((x, z), (y, _)) = (xz_low.deinterleave(xz_high), yw_low.deinterleave(yw_high));
            wide!(x, y, z)
        }
        8 => {
            let [x, y, z, _] = transpose_halves(simd, [points!(0, 4), points!(1, 5), points!(2, 6), points!(3, 7)]);
            wide!(x, y, z)
        }
        _ => {
            let [x, y, z, _] = transpose([points!(0), points!(1), points!(2), points!(3)]);
            wide!(x, y, z)
        }
    }
}

/// The inverse of [`load_points`]: writes the start of `points`, each with a fourth number of zero.
#[cfg_attr(optimised, inline(always))]
pub fn store_points<S: Simd>(WideVec3 { x, y, z }: WideVec3<S>, points: &mut [glam::Vec4]) {
    let (simd, points) = (x.simd(), &mut points[..Wide::<S>::LANES]);
    macro_rules! fields {
        ($vector:ident) => {{
            let (x, y) = ($vector::from_slice(simd, x.0.as_slice()), $vector::from_slice(simd, y.0.as_slice()));
            [x, y, $vector::from_slice(simd, z.0.as_slice()), $vector::splat(simd, 0.0)]
        }};
    }
    match Wide::<S>::LANES {
        16 => {
            let [x, y, z, w] = fields!(f32x16);
            let ((xz_low, xz_high), (yw_low, yw_high)) = (x.interleave(z), y.interleave(w));
            let ((first, second), (third, fourth)) = (xz_low.interleave(yw_low), xz_high.interleave(yw_high));
            for (points, vector) in points.as_chunks_mut::<4>().0.iter_mut().zip([first, second, third, fourth]) {
                *points = bytemuck::cast(vector.to_array());
            }
        }
        8 => {
            for (lane, vector) in transpose_halves(simd, fields!(f32x8)).into_iter().enumerate() {
                [points[lane], points[lane + 4]] = bytemuck::cast(vector.to_array());
            }
        }
        _ => {
            for (point, vector) in points.iter_mut().zip(transpose(fields!(f32x4))) {
                *point = vector.to_array().into();
            }
        }
    }
}

#[cfg_attr(optimised, inline(always))]
fn quarter<S: Simd>(simd: S, row: &Row, start: usize) -> f32x4<S> {
    f32x4::from_slice(simd, &row.0[start..start + 4])
}

/// Moves the even elements of all eight vectors ahead of the odd ones.
#[cfg_attr(optimised, inline(always))]
fn unzip<S: Simd>(vectors: [f32x16<S>; FIELDS]) -> [f32x16<S>; FIELDS] {
    let mut result = vectors;
    for pair in 0..FIELDS / 2 {
        (result[pair], result[pair + FIELDS / 2]) = vectors[2 * pair].deinterleave(vectors[2 * pair + 1]);
    }
    result
}

/// The inverse of [`unzip`].
#[cfg_attr(optimised, inline(always))]
fn zip<S: Simd>(vectors: [f32x16<S>; FIELDS]) -> [f32x16<S>; FIELDS] {
    let mut result = vectors;
    for pair in 0..FIELDS / 2 {
        (result[2 * pair], result[2 * pair + 1]) = vectors[pair].interleave(vectors[pair + FIELDS / 2]);
    }
    result
}

#[cfg_attr(optimised, inline(always))]
fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}

/// Transposes the low halves and the high halves as two 4×4 matrices, which AVX2 does without crossing between them.
#[cfg_attr(optimised, inline(always))]
fn transpose_halves<S: Simd>(simd: S, [a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (interleave_halves(simd, a, c), interleave_halves(simd, b, d));
    let (first, second) = interleave_halves(simd, ac_low, bd_low);
    let (third, fourth) = interleave_halves(simd, ac_high, bd_high);
    [first, second, third, fourth]
}

#[cfg_attr(optimised, inline(always))]
fn interleave_halves<S: Simd>(simd: S, a: f32x8<S>, b: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let (low, high) = unpack(avx2, a.to_array(), b.to_array());
        return (f32x8::load_array(simd, low), f32x8::load_array(simd, high));
    }
    let _ = simd;
    let ((a_front, a_back), (b_front, b_back)) = (a.split(), b.split());
    let (front, back) = (a_front.interleave(b_front), a_back.interleave(b_back));
    (front.0.combine(back.0), front.1.combine(back.1))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn unpack(avx2: Avx2, a: [f32; 8], b: [f32; 8]) -> ([f32; 8], [f32; 8]) {
        use std::arch::x86_64::{__m256, _mm256_unpackhi_ps, _mm256_unpacklo_ps};

        let (a, b): (__m256, __m256) = (f32x8::load_array(avx2, a).into(), f32x8::load_array(avx2, b).into());
        let low: f32x8<_> = _mm256_unpacklo_ps(a, b).simd_into(avx2);
        let high: f32x8<_> = _mm256_unpackhi_ps(a, b).simd_into(avx2);
        (low.to_array(), high.to_array())
    }
);
