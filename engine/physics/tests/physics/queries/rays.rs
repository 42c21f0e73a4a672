use glam::{Quat, Vec3};
use parry3d::query::Ray;
use sinew_core::{Isometry, Random, math};
use sinew_physics::{Body, Physics, Shape};

use super::{ALL, oracle};
use crate::samples::{add_box, as_mesh, pose, solid, terrain};

#[test]
fn rays_agree_with_parry_on_every_part() {
    let (mut random, mut hits) = (Random::new(2), 0);
    for _ in 0..4 {
        let (physics, parts) = oracle::world(&mut random);
        for round in 0..500 {
            let origin = pose(&mut random, 5.0).position;
            let direction =
                if round % 5 == 0 { Vec3::AXES[round % 3] } else { (random.direction() * 3.0 - origin).normalize() };
            let cast = parts.iter().filter_map(|(pose, shape)| {
                let distance = shape.cast_ray(pose, &Ray::new(origin, direction), 9.0, true)?;
                // parry also reports near misses of a round rim, so the ray must be seen to get inside.
                let gets_in = (0..200)
                    .any(|step| shape.contains_point(pose, origin + direction * (distance + 1e-4 * step as f32)));
                (gets_in || (shape.as_cone().is_none() && shape.as_cylinder().is_none())).then_some(distance)
            });
            let (expected, hit) =
                (cast.reduce(f32::min), physics.cast_ray(origin, direction * 3.0, 9.0, &ALL).unwrap());
            assert_eq!(hit.is_some(), expected.is_some(), "{hit:?} {expected:?}");
            let Some((hit, expected)) = hit.zip(expected) else { continue };
            // parry iterates on round shapes, so its error is across the surface.
            assert!((hit.distance - expected).abs() * hit.normal.dot(direction).abs() < 1e-3, "{hit:?} {expected}");
            assert!(hit.point.abs_diff_eq(origin + direction * hit.distance, 1e-4) && hit.normal.dot(direction) < 0.0);
            hits += 1;
        }
    }
    assert!(hits > 600);
}

#[test]
fn a_rays_normal_is_that_of_the_nearest_point() {
    let mut random = Random::new(3);
    for kind in 0..600 {
        let (mut physics, place) = (Physics::new(), pose(&mut random, 2.0));
        physics.add_body(place, Body::dynamic(), [solid(&mut random, kind)]).unwrap();
        let way = if kind % 7 == 0 { place.rotation * Vec3::Y } else { random.direction() };
        let aim = physics.centre_of_mass(physics.bodies().next().unwrap()).unwrap() + random.direction() * 0.02;
        let hit = physics.cast_ray(aim - way * 4.0, way, 9.0, &ALL).unwrap().unwrap();
        let nearest = physics.closest_point(hit.point + hit.normal, 2.0, &ALL).unwrap().unwrap();
        assert!(
            (nearest.distance - 1.0).abs() < 1e-4 && nearest.point.distance(hit.point) < 2e-3,
            "{hit:?} {nearest:?}"
        );
    }
}

/// Every corner of the triangles, and a point on each edge.
fn edges_and_corners(shape: &Shape, place: &Isometry, random: &mut Random) -> Vec<Vec3> {
    let (vertices, triangles) = shape.triangulate();
    let edges = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let on_edges = edges.map(|[a, b]| vertices[a as usize].lerp(vertices[b as usize], random.between(0.0, 1.0)));
    vertices.iter().copied().chain(on_edges).map(|point| place.transform_point(point)).collect()
}

#[test]
fn no_ray_leaves_a_closed_mesh_through_an_edge_or_corner() {
    let mut random = Random::new(4);
    for kind in 0..36 {
        let (mut physics, place) = (Physics::new(), pose(&mut random, [0.0, 5.0, 3000.0][kind / 12]));
        let shape = as_mesh(&solid(&mut random, kind).scaled([30.0; 3]).unwrap());
        physics.add_body(place, Body::fixed(), [shape.clone()]).unwrap();
        let inside = place.transform_point(shape.bounds().centre());
        for target in edges_and_corners(&shape, &place, &mut random) {
            for origin in [inside, inside + (target - inside) * 2.0] {
                let hit = physics.cast_ray(origin, target - origin, f32::INFINITY, &ALL).unwrap().unwrap();
                assert!(hit.point.distance(target) < 0.01, "{hit:?} {target}");
            }
            assert_eq!(physics.cast_ray(inside, target - inside, 99.0, &ALL.back_faces(false)).unwrap(), None);
        }
    }
}

#[test]
fn no_ray_falls_through_a_heightfield_or_between_tiles() {
    let mut random = Random::new(5);
    for place in [Isometry::IDENTITY, pose(&mut random, 9.0), Isometry::at(4000.0, 10.0, -3000.0)] {
        let (mut physics, field) = (Physics::new(), terrain(&mut random));
        physics.add_body(place, Body::fixed(), [field.clone()]).unwrap();
        let is_inner =
            |point: &Vec3| (place.inverse_transform_point(*point).abs() - Vec3::new(5.9, 9.0, 4.4)).max_element() < 0.0;
        for target in edges_and_corners(&field, &place, &mut random).into_iter().filter(is_inner) {
            for tilt in [0.0, 0.3] {
                let origin = target + place.rotation * (Vec3::Y + random.direction() * tilt) * 8.0;
                let hit = physics.cast_ray(origin, target - origin, 20.0, &ALL).unwrap().unwrap();
                assert!(hit.point.distance(target) < 2e-3, "{hit:?} {target}");
            }
        }
    }
    for tile in [Shape::cuboid([0.05; 3]).unwrap(), as_mesh(&Shape::cuboid([0.05; 3]).unwrap())] {
        let mut physics = Physics::new();
        for at in 0..300 {
            physics.add_body([0.1 * at as f32, 0.0, 0.0], Body::fixed(), [tile.clone()]).unwrap();
        }
        for seam in (1..300).map(|at| 0.1 * at as f32 - 0.05).flat_map(|x| [x.next_down(), x, x.next_up()]) {
            let hit = physics.cast_ray([seam, 1.05, 0.0], Vec3::NEG_Y, 9.0, &ALL).unwrap().unwrap();
            assert!((hit.distance - 1.0).abs() < 1e-5 && hit.normal == Vec3::Y, "{hit:?}");
        }
    }
}

#[test]
fn grazing_rays_on_a_kilometre_of_ground_are_right_to_a_millimetre() {
    let slab = Shape::compound([([0.0, -50.0, 0.0], Shape::cuboid([500.0, 50.0, 500.0]).unwrap())]).unwrap();
    for ground in [as_mesh(&slab), Shape::heightfield(&[0.0; 101 * 101], 101, [1000.0; 2]).unwrap(), slab] {
        let (mut physics, mut random) = (Physics::new(), Random::new(6));
        physics.add_body([2000.0, 0.0, 300.0], Body::fixed(), [ground]).unwrap();
        for slope in [1.0, 0.1, 0.01, 0.001, 0.0001].repeat(20) {
            let level = math::rotation_about(Vec3::Y, random.between(0.0, 7.0)) * Vec3::X;
            let (origin, way) = (Vec3::new(2000.0, slope * random.between(1.0, 450.0), 300.0), level - Vec3::Y * slope);
            let expected = f64::from(origin.y) / f64::from(slope) * way.as_dvec3().length();
            let hit = physics.cast_ray(origin, way, 1e4, &ALL).unwrap().unwrap();
            assert!((f64::from(hit.distance) - expected).abs() < 1e-3 && hit.normal == Vec3::Y, "{hit:?} {expected}");
        }
    }
}

#[test]
fn hits_name_the_callers_triangle_and_material() {
    let mut physics = Physics::new();
    let corners = [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0]];
    let mesh = Shape::mesh_with_materials(&corners, &[[0, 0, 1], [0, 1, 2], [3, 2, 1]], &[9, 4, 5]).unwrap();
    let field = Shape::heightfield(&[0.0; 9], 3, [2.0; 2]).unwrap();
    let both = Shape::compound([([0.0; 3], mesh.scaled([2.0, 1.0, -1.0]).unwrap()), ([9.0, 0.0, 0.0], field)]).unwrap();
    physics.add_body(Vec3::ZERO, Body::fixed(), [both]).unwrap();
    let under = |x: f32, z: f32| {
        let hit = physics.cast_ray([x, 1.0, z], Vec3::NEG_Y, 2.0, &ALL.back_faces(false)).unwrap().unwrap();
        (hit.part, hit.triangle, hit.material)
    };
    assert_eq!(
        [under(0.1, -0.1), under(1.9, -0.9), under(9.9, 0.9)],
        [(0, Some(1), 4), (0, Some(2), 5), (1, Some(7), 0)]
    );
}

#[test]
fn a_ray_hits_what_it_starts_in_but_not_what_it_leaves() {
    let mut physics = Physics::new();
    add_box(&mut physics, Isometry::new(Vec3::ZERO, Quat::IDENTITY), Body::fixed(), Vec3::ONE);
    let distance =
        |origin: Vec3, way: Vec3, filter| physics.cast_ray(origin, way, 9.0, filter).unwrap().map(|hit| hit.distance);
    let outside_only = ALL.starting_overlaps(false);
    assert_eq!([distance(Vec3::ZERO, Vec3::X, &ALL), distance(Vec3::ZERO, Vec3::X, &outside_only)], [Some(0.0), None]);
    assert_eq!([distance(Vec3::Y, Vec3::Y, &ALL), distance(Vec3::Y, -Vec3::Y, &outside_only)], [None, Some(0.0)]);
}
