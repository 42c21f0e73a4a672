//! Rays and walkers in a real game level.

use std::path::Path;

use parry3d::query::{Ray, RayCast};
use parry3d::shape::TriMesh;
use sinew::glam::Vec3;
use sinew::physics::{Body, Filter, Physics, Shape, Walker};
use sinew::{Random, Workers};

fn level() -> (Physics, Shape) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/levels/zdm2.glb");
    let mesh = sinew::assets::load_level(path).unwrap();
    let (mut physics, shape) = (Physics::new(), Shape::mesh(&mesh.vertices, &mesh.triangles).unwrap());
    physics.add_body(Vec3::ZERO, Body::fixed(), [shape.clone()]).unwrap();
    (physics, shape)
}

#[test]
#[ignore = "needs ../shared"]
fn rays_miss_nothing_that_parry_hits() {
    let ((physics, shape), mut random) = (level(), Random::new(1));
    let ((vertices, triangles), bounds) = (shape.triangulate(), shape.bounds());
    let oracle = TriMesh::new(vertices, triangles).unwrap();
    let mut nearer = 0;
    for _ in 0..100_000 {
        let (origin, way) = (random.point(bounds.min, bounds.max), random.direction());
        let ours = physics.cast_ray(origin, way, 100.0, &Filter::new()).unwrap().map_or(100.0, |hit| hit.distance);
        let parrys = oracle.cast_local_ray(&Ray::new(origin, way), 100.0, true).unwrap_or(100.0);
        assert!(ours < parrys + 1e-3, "{origin} {way}: {ours} {parrys}");
        if ours < parrys - 1e-3 {
            // Our rays have a thickness, so they also hit the edges that they all but touch.
            assert!(physics.closest_point(origin + way * ours, 1e-4, &Filter::new()).unwrap().is_some());
            nearer += 1;
        }
    }
    assert!(nearer < 10, "{nearer}");
}

/// Some leave the level all the same, since its roofs have open edges.
#[test]
#[ignore = "needs ../shared"]
fn running_and_jumping_walkers_never_pass_through_it() {
    let ((mut physics, shape), mut random) = (level(), Random::new(1));
    let (bounds, room, walls) = (shape.bounds(), Shape::capsule(0.3, 0.6).unwrap(), Filter::new().kinematic(false));
    let (mut walkers, mut overlaps) = (Vec::new(), Vec::new());
    while walkers.len() < 100 {
        let origin = random.point(bounds.min, bounds.max);
        let Some(floor) = physics.cast_ray(origin, Vec3::NEG_Y, 50.0, &walls.back_faces(false)).unwrap() else {
            continue;
        };
        physics.overlap(&room, floor.point + Vec3::Y, &Filter::new(), &mut overlaps).unwrap();
        if floor.normal.y > 0.9 && overlaps.is_empty() {
            walkers.push(physics.add_walker(floor.point + Vec3::Y * 0.1, Walker::new()).unwrap());
        }
    }
    for step in 0..1200 {
        let before: Vec<_> = walkers.iter().map(|&id| physics.walker_state(id).unwrap()).collect();
        for (&id, state) in walkers.iter().zip(&before) {
            if step % 60 == 0 {
                physics.walk(id, random.direction().with_y(0.0).normalize() * 5.0).unwrap();
            }
            if state.ground().is_some() && random.below(100) == 0 {
                physics.jump(id, 4.0).unwrap();
            }
        }
        physics.step(&mut Workers::serial(), 1.0 / 60.0).unwrap();
        for (&id, before) in walkers.iter().zip(&before) {
            let shift = physics.walker_state(id).unwrap().feet() - before.feet();
            for height in [0.3, 0.9, 1.5].into_iter().filter(|_| shift != Vec3::ZERO) {
                let crossed = physics.cast_ray(before.feet() + Vec3::Y * height, shift, shift.length(), &walls);
                assert_eq!(crossed.unwrap(), None, "step {step}, {before:?}");
            }
        }
    }
}
