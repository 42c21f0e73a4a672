//! Rays, shape casts and overlaps. Each call's context is a `bool` that outlives it.

use std::ffi::{c_int, c_void};

use boxddd_sys::ffi::*;
use glam::Vec3;
use sinew_bench_common::scene::{Ray, Shape};
use sinew_bench_common::{Query, count_in_parallel};

use crate::vector;

/// A shape as Box3D's queries take it: the hull of some points, grown by a radius.
struct Cloud(Vec<b3Vec3>, f32);

impl Cloud {
    fn of(shape: &Shape) -> Self {
        match *shape {
            Shape::Sphere { radius } => Self(vec![vector(Vec3::ZERO)], radius),
            Shape::Capsule { radius, half_height } => {
                Self([-half_height, half_height].map(|y| vector(Vec3::Y * y)).into(), radius)
            }
            Shape::Box { half_extents: [x, y, z] } => {
                let corners = [-x, x].map(|x| [-y, y].map(|y| [-z, z].map(|z| vector([x, y, z]))));
                Self(corners.as_flattened().as_flattened().into(), 0.0)
            }
            _ => panic!("queries take a sphere, a capsule or a box"),
        }
    }

    fn proxy(&self) -> b3ShapeProxy {
        b3ShapeProxy { points: self.0.as_ptr(), count: self.0.len() as c_int, radius: self.1 }
    }
}

unsafe extern "C" fn clip_at_hit(
    _: b3ShapeId,
    _: b3Pos,
    _: b3Vec3,
    fraction: f32,
    _: u64,
    _: c_int,
    _: c_int,
    found: *mut c_void,
) -> f32 {
    unsafe { found.cast::<bool>().write(true) };
    fraction
}

unsafe extern "C" fn note_overlap(_: b3ShapeId, found: *mut c_void) -> bool {
    unsafe { found.cast::<bool>().write(true) };
    true
}

pub fn ask(world: b3WorldId, query: &Query, rays: &[Ray], threads: usize) -> usize {
    let all = || unsafe { b3DefaultQueryFilter() };
    let reach = |ray: &Ray| vector(Vec3::from(ray.direction) * ray.length);
    let (Query::Cast(shape) | Query::Overlap(shape)) = query else {
        return count_in_parallel(rays, threads, |ray| unsafe {
            b3World_CastRayClosest(world, vector(ray.origin), reach(ray), all()).hit
        });
    };
    let cloud = Cloud::of(shape);
    count_in_parallel(rays, threads, |ray| {
        let mut found = false;
        let (origin, proxy, context) = (vector(ray.origin), cloud.proxy(), (&raw mut found).cast());
        if matches!(query, Query::Cast(_)) {
            unsafe { b3World_CastShape(world, origin, &proxy, reach(ray), all(), Some(clip_at_hit), context) };
        } else {
            unsafe { b3World_OverlapShape(world, origin, &proxy, all(), Some(note_overlap), context) };
        }
        found
    })
}
