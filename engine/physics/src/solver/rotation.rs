//! Free rotation that keeps angular momentum exactly, and energy without drift, at any spin.
//!
//! The kinetic energy is split into that of a sphere and those of two axes, each of which alone turns a body steadily
//! (McLachlan 1993; Reich 1994). That is exact for a body with two equal moments.

use std::f32::consts::PI;

use glam::Quat;
use sinew_core::lanes::{Mask, Simd, Wide, WideQuat, WideVec3};

use super::Symmetric;

/// The series of sin(x) / x and of cos(x) in x², highest power first. Up to π/2 the rest is below 1e-7.
const SINE: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
const COSINE: [f32; 7] =
    [1.0 / 479_001_600.0, -1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -1.0 / 2.0, 1.0];
/// A turn is split into pieces of up to this many radians, but into no more than the second number.
const LONGEST_PIECE: f32 = 0.15;
const MOST_PIECES: f32 = 64.0;
/// Turns X to Y, Y to Z and Z to X.
const CYCLE: Quat = Quat::from_xyzw(0.5, 0.5, 0.5, 0.5);

#[inline(always)]
fn series<S: Simd, const N: usize>(terms: [f32; N], square: Wide<S>) -> Wide<S> {
    let mut sum = Wide::splat(square.simd(), terms[0]);
    for &term in &terms[1..] {
        sum = sum * square + term;
    }
    sum
}

/// The sine and cosine of half an angle, or both negated, which make the same rotation.
#[inline(always)]
fn half_angle<S: Simd>(angle: Wide<S>) -> (Wide<S>, Wide<S>) {
    let half = angle * 0.5;
    let half = half - (half * PI.recip()).round() * PI;
    (half * series(SINE, half * half), series(COSINE, half * half))
}

/// The rotation about a vector by its length.
#[inline(always)]
pub(super) fn from_vector<S: Simd>(vector: WideVec3<S>) -> WideQuat<S> {
    let angle = vector.length();
    let (sine, cosine) = half_angle(angle);
    WideQuat { v: vector * angle.gt(0.0).select(sine / angle, 0.0), w: cosine }
}

/// A body's principal axes in its own frame and its inverse moments about them, with the middle one about Y.
pub(super) struct Principal<S: Simd> {
    pub(super) axes: WideQuat<S>,
    pub(super) inverse_moments: WideVec3<S>,
}

impl<S: Simd> Principal<S> {
    #[inline(always)]
    pub(super) fn new(axes: WideQuat<S>, inverse_moments: WideVec3<S>) -> Self {
        let (WideVec3 { x, y, z }, simd) = (inverse_moments, axes.w.simd());
        let middle = x.min(y).max(x.max(y).min(z));
        let (stays, is_last) = (y.equals(middle), z.equals(middle));
        let cycle = WideQuat::select(is_last, WideQuat::splat(simd, CYCLE), WideQuat::splat(simd, CYCLE.conjugate()));
        let cycled = WideVec3::select(is_last, WideVec3::new(y, z, x), WideVec3::new(z, x, y));
        Self {
            axes: WideQuat::select(stays, axes, axes * cycle),
            inverse_moments: WideVec3::select(stays, inverse_moments, cycled),
        }
    }
}

/// The tensor with these values along these axes.
#[inline(always)]
pub(super) fn in_world<S: Simd>(axes: WideQuat<S>, values: WideVec3<S>) -> Symmetric<S> {
    let axes = axes.to_matrix();
    let x = WideVec3::new(axes.x_axis.x, axes.y_axis.x, axes.z_axis.x);
    let y = WideVec3::new(axes.x_axis.y, axes.y_axis.y, axes.z_axis.y);
    let z = WideVec3::new(axes.x_axis.z, axes.y_axis.z, axes.z_axis.z);
    let (xs, ys, zs) = (x.scale(values), y.scale(values), z.scale(values));
    Symmetric { xx: xs.dot(x), yy: ys.dot(y), zz: zs.dot(z), xy: xs.dot(y), xz: xs.dot(z), yz: ys.dot(z) }
}

#[inline(always)]
fn reciprocals<S: Simd>(values: WideVec3<S>) -> WideVec3<S> {
    WideVec3::new(values.x.recip(), values.y.recip(), values.z.recip())
}

/// The inverse of the inertia about those of the world's axes for which `free` is 1, and zero about the others.
#[inline(always)]
pub(super) fn locked_inverse<S: Simd>(
    axes: WideQuat<S>,
    inverse_moments: WideVec3<S>,
    free: WideVec3<S>,
) -> Symmetric<S> {
    // In units of the middle moment, so that the determinant stays in range.
    let unit = inverse_moments.y;
    let whole = in_world(axes, reciprocals(inverse_moments) * unit);
    let (xx, yy, zz) = (
        free.x.gt(0.0).select(whole.xx, 1.0),
        free.y.gt(0.0).select(whole.yy, 1.0),
        free.z.gt(0.0).select(whole.zz, 1.0),
    );
    let (xy, xz, yz) = (whole.xy * free.x * free.y, whole.xz * free.x * free.z, whole.yz * free.y * free.z);
    let first = WideVec3::new(yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy);
    let scale = unit / first.dot(WideVec3::new(xx, xy, xz));
    Symmetric {
        xx: first.x * scale * free.x,
        yy: (xx * zz - xz * xz) * scale * free.y,
        zz: (xx * yy - xy * xy) * scale * free.z,
        xy: first.y * scale,
        xz: first.z * scale,
        yz: (xy * xz - xx * yz) * scale,
    }
}

/// The angular momentum of a spin, both in the world's axes.
#[inline(always)]
pub(super) fn momentum<S: Simd>(axes: WideQuat<S>, inverse_moments: WideVec3<S>, spin: WideVec3<S>) -> WideVec3<S> {
    axes.rotate(axes.conjugate().rotate(spin).scale(reciprocals(inverse_moments)))
}

pub(super) struct Tumble<S: Simd> {
    /// In the world's axes.
    pub(super) turn: WideQuat<S>,
    /// After the turn, in the principal axes.
    pub(super) spin: WideVec3<S>,
}

/// Turns two components of a vector back by a half angle's rotation, from the first towards the second.
#[inline(always)]
fn turn_back<S: Simd>(first: Wide<S>, second: Wide<S>, (sine, cosine): (Wide<S>, Wide<S>)) -> (Wide<S>, Wide<S>) {
    let (sine, versine) = (2.0 * sine * cosine, 2.0 * sine * sine);
    (first + (second * sine - first * versine), second - (first * sine + second * versine))
}

/// Turns about X by half, about Z, and about X again, each by its part of `carried` times a number of seconds.
/// `carried` keeps its direction in the world.
#[inline(always)]
fn turn_about_axes<S: Simd>(carried: &mut WideVec3<S>, x_seconds: Wide<S>, z_seconds: Wide<S>) -> WideQuat<S> {
    let first = half_angle(carried.x * (x_seconds * 0.5));
    (carried.y, carried.z) = turn_back(carried.y, carried.z, first);
    let second = half_angle(carried.z * z_seconds);
    (carried.x, carried.y) = turn_back(carried.x, carried.y, second);
    let third = half_angle(carried.x * (x_seconds * 0.5));
    (carried.y, carried.z) = turn_back(carried.y, carried.z, third);

    let ((s1, c1), (s2, c2), (s3, c3)) = (first, second, third);
    let v = WideVec3::new(c2 * (s1 * c3 + c1 * s3), s2 * (c1 * s3 - s1 * c3), s2 * (c1 * c3 + s1 * s3));
    WideQuat { v, w: c2 * (c1 * c3 - s1 * s3) }
}

/// How bodies turn freely in `seconds`. Outside `lanes`, they turn about their spin as spheres do.
#[inline(always)]
pub(super) fn tumble<S: Simd>(
    axes: WideQuat<S>,
    inverse_moments: WideVec3<S>,
    spin: WideVec3<S>,
    lanes: Mask<S>,
    seconds: f32,
) -> Tumble<S> {
    // The momentum times the middle inverse moment: the spin of the sphere.
    let ratios = inverse_moments * inverse_moments.y.recip();
    let mut carried = axes.conjugate().rotate(spin).scale(reciprocals(ratios));
    let sphere = from_vector(WideVec3::select(lanes, axes.rotate(carried), spin) * seconds);

    // The two axes' turns disturb each other by the product of their rates, so a fast body takes them in pieces.
    let (x_rate, z_rate) = (ratios.x - 1.0, ratios.z - 1.0);
    let wanted = (carried.length_squared() * (x_rate * z_rate).abs()).sqrt() * (seconds / LONGEST_PIECE);
    let pieces = lanes.select((wanted.min(MOST_PIECES) + 0.5).round(), 1.0).max(1.0);
    let (piece, mut done) = (seconds / pieces, 1.0);
    let mut own = turn_about_axes(&mut carried, x_rate * piece, z_rate * piece);
    while pieces.gt(done).any() {
        let (goes_on, mut next) = (pieces.gt(done), carried);
        own = WideQuat::select(goes_on, own * turn_about_axes(&mut next, x_rate * piece, z_rate * piece), own);
        (carried, done) = (WideVec3::select(goes_on, next, carried), done + 1.0);
    }
    let own = WideQuat { v: axes.rotate(own.v), w: own.w };
    Tumble { turn: WideQuat::select(lanes, sphere * own, sphere), spin: carried.scale(ratios) }
}
