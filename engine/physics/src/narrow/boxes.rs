//! The separating axis of two boxes, among their six face normals and nine pairs of edges.

use sinew_core::lanes::{Simd, Wide, WideVec3};

use super::Scene;
use super::job::{Job, Lanes, Outlook, enqueue, for_lanes};
use super::solid::Solid;
use crate::wide::Fields;

/// A face of the second box, or a pair of edges, must beat the axes before it by this much, in metres. Flat contacts
/// then keep one normal from step to step.
const FACE_PREFERENCE: f32 = 1e-4;
const EDGE_PREFERENCE: f32 = 5e-4;
/// Edges whose angle has a smaller squared sine are parallel, and a face normal serves them.
const PARALLEL: f32 = 1e-4;

pub(super) fn find_axes(scene: &Scene<'_>, jobs: &mut [Job], queue: &[u32], near: &mut Vec<u32>) {
    for_lanes!(scene.level, queue, |lanes, used| enqueue(near, lanes, kernel(lanes, scene, jobs) & used));
}

struct Best<S: Simd> {
    axis: WideVec3<S>,
    gap: Wide<S>,
    score: Wide<S>,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn offer(&mut self, axis: WideVec3<S>, gap: Wide<S>, handicap: Wide<S>) {
        let better = (gap - handicap).gt(self.score);
        self.axis = WideVec3::select(better, axis, self.axis);
        (self.gap, self.score) = (better.select(gap, self.gap), better.select(gap - handicap, self.score));
    }
}

#[inline(always)]
fn kernel<S: Simd>(lanes: Lanes<'_, S>, scene: &Scene<'_>, jobs: &mut [Job]) -> u32 {
    let ((a, b), simd) = (Solid::load_both(lanes, scene, jobs), lanes.part.simd);
    let (a_axes, b_axes) =
        ([a.axes.x_axis, a.axes.y_axis, a.axes.z_axis], [b.axes.x_axis, b.axes.y_axis, b.axes.z_axis]);
    let (a_half, b_half, apart) = ([a.half.x, a.half.y, a.half.z], [b.half.x, b.half.y, b.half.z], -a.position);
    let mut cosines = [[Wide::zero(simd); 3]; 3];
    for (row, a_axis) in cosines.iter_mut().zip(a_axes) {
        for (cosine, b_axis) in row.iter_mut().zip(b_axes) {
            *cosine = a_axis.dot(b_axis).abs();
        }
    }

    let outlook = Outlook::load(lanes, jobs);
    // Boxes with one centre have nothing but the old axis to choose between their sides.
    let nudge = lanes.load(jobs, |job| &job.axis).front() * (outlook.scale * FACE_PREFERENCE);
    let apart = WideVec3::select(apart.length_squared().equals(0.0), nudge, apart);
    let mut best = Best { axis: a_axes[0], gap: Wide::splat(simd, f32::MIN), score: Wide::splat(simd, f32::MIN) };
    for i in 0..3 {
        let extents = a_half[i] + b_half[0] * cosines[i][0] + b_half[1] * cosines[i][1] + b_half[2] * cosines[i][2];
        best.offer(a_axes[i], a_axes[i].dot(apart).abs() - extents, Wide::zero(simd));
    }
    for j in 0..3 {
        let extents = b_half[j] + a_half[0] * cosines[0][j] + a_half[1] * cosines[1][j] + a_half[2] * cosines[2][j];
        best.offer(b_axes[j], b_axes[j].dot(apart).abs() - extents, outlook.scale * FACE_PREFERENCE);
    }
    for (i, i1, i2) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
        for (j, j1, j2) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let across = a_axes[i].cross(b_axes[j]);
            let sine_squared = across.length_squared();
            let per_sine = sine_squared.sqrt().recip();
            let a_extent = a_half[i1] * cosines[i2][j] + a_half[i2] * cosines[i1][j];
            let b_extent = b_half[j1] * cosines[i][j2] + b_half[j2] * cosines[i][j1];
            let edge_gap = (across.dot(apart).abs() - a_extent - b_extent) * per_sine;
            best.offer(
                across * per_sine,
                sine_squared.gt(PARALLEL).select(edge_gap, f32::MIN),
                outlook.scale * EDGE_PREFERENCE,
            );
        }
    }

    let (axis, gap) = (best.axis * best.axis.dot(apart).signum(), best.gap);
    lanes.store(jobs, Fields::new(axis, gap, WideVec3::zero(simd), Wide::zero(simd)), |job| &mut job.axis);
    outlook.reaches(axis, gap).bits()
}
