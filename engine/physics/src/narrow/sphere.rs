//! A sphere against a sphere, capsule, box or cylinder, in closed form.

use sinew_core::lanes::{Simd, Wide, WideVec3};

use super::Scene;
use super::job::{Job, Lanes, Outlook, enqueue, for_lanes};
use super::solid::Solid;
use crate::store::ABSENT_GAP;
use crate::wide::Fields;

/// A centre this close to the other core has no trustworthy direction from it, in metres.
const MIN_DISTANCE: f32 = 1e-5;

/// Jobs whose cores meet go to `sunken`.
pub(super) fn collide(
    scene: &Scene<'_>,
    jobs: &mut [Job],
    queue: &[u32],
    touching: &mut Vec<u32>,
    sunken: &mut Vec<u32>,
) {
    for_lanes!(scene.level, queue, |lanes, used| {
        let (near, apart) = kernel(lanes, scene, jobs);
        enqueue(touching, lanes, near & apart & used);
        enqueue(sunken, lanes, !apart & used)
    });
}

/// From the nearest point of the solid's core to `point`, in world axes.
#[inline(always)]
fn offset_from_core<S: Simd>(solid: &Solid<'_, S>, point: WideVec3<S>) -> WideVec3<S> {
    let local = solid.axes.transpose_mul(point - solid.position);
    let outside = local - local.max(-solid.half).min(solid.half);
    let radial = (outside.x * outside.x + outside.z * outside.z).sqrt();
    let beyond_disc = radial.gt(solid.disc).select(1.0 - solid.disc / radial, 0.0);
    solid.axes * WideVec3::new(outside.x * beyond_disc, outside.y, outside.z * beyond_disc)
}

/// Gives the lanes that are near, and those whose cores are apart.
#[inline(always)]
fn kernel<S: Simd>(lanes: Lanes<'_, S>, scene: &Scene<'_>, jobs: &mut [Job]) -> (u32, u32) {
    let ((a, b), simd) = (Solid::load_both(lanes, scene, jobs), lanes.part.simd);
    let b_is_sphere = b.half.y.equals(0.0);
    let offset = WideVec3::select(b_is_sphere, offset_from_core(&a, b.position), -offset_from_core(&b, a.position));
    let distance = offset.length();
    let apart = distance.gt(MIN_DISTANCE);
    let old_axis = lanes.load(jobs, |job| &job.axis).front();
    let normal = WideVec3::select(apart, offset * distance.recip(), old_axis);
    let gap = distance - a.radius - b.radius;
    let point = WideVec3::select(b_is_sphere, b.position, a.position + offset) - normal * b.radius;

    let ((first, second), zero, absent) = (normal.tangents(), Wide::zero(simd), Wide::splat(simd, ABSENT_GAP));
    let (u, v) = (b_is_sphere.select(0.0, point.dot(first)), b_is_sphere.select(0.0, point.dot(second)));
    let one = Wide::splat(simd, 1.0);
    lanes.store(jobs, Fields::new(normal, gap, point, one), |job| &mut job.axis);
    lanes.store(jobs, Fields([u, zero, zero, zero, v, zero, zero, zero]), |job| &mut job.plane);
    lanes.store(jobs, Fields([gap, absent, absent, absent, one, point.dot(normal), zero, zero]), |job| &mut job.depths);
    (Outlook::load(lanes, jobs).reaches(normal, gap).bits(), apart.bits())
}
