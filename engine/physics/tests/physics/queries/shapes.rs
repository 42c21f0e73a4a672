use glam::Vec3;
use parry3d::math::Pose;
use parry3d::query;
use parry3d::shape::SharedShape;
use sinew_core::{Isometry, Random, math};
use sinew_physics::{Body, Physics, Shape};

use super::ALL;
use super::oracle::{self, Parts};
use crate::samples::{add_box, as_mesh, floored, pose, solid, terrain};

/// parry's signed distance between the nearest or deepest of two lists of parts, if it is below `limit`.
fn gap(a: &Parts, b: &Parts, limit: f32) -> f32 {
    let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
    let near = pairs.filter(|(a, b)| {
        let (a, b) = (a.1.compute_aabb(&a.0), b.1.compute_aabb(&b.0));
        (a.mins - b.maxs).max(b.mins - a.maxs).max_element() < limit
    });
    let gaps = near.filter_map(|(a, b)| {
        let contact = query::contact(&a.0, &*a.1, &b.0, &*b.1, limit).unwrap()?;
        // parry may stop short of an overlap's depth, so it is measured along parry's normal.
        let reach = |(pose, shape): &(Pose, SharedShape), way: Vec3| {
            shape.as_support_map().unwrap().support_point(pose, way).dot(way)
        };
        Some(if contact.dist < 0.0 { -reach(a, contact.normal1) - reach(b, -contact.normal1) } else { contact.dist })
    });
    gaps.fold(limit, f32::min)
}

#[test]
fn closest_points_agree_with_parry() {
    let mut random = Random::new(12);
    let (physics, parts) = oracle::world(&mut random);
    for round in 0..600 {
        let point = pose(&mut random, if round % 10 == 0 { 40.0 } else { 4.0 }).position;
        let (hit, expected) = (
            physics.closest_point(point, f32::INFINITY, &ALL).unwrap().unwrap(),
            oracle::distance_to_point(&parts, point),
        );
        assert!((hit.distance - expected).abs() < 1e-3, "{hit:?} {expected}");
        assert!((hit.point + hit.normal * hit.distance).distance(point) < 1e-3, "{hit:?} {point}");
        assert_eq!(physics.closest_point(point, 0.3, &ALL).unwrap(), (hit.distance <= 0.3).then_some(hit));
    }
}

#[test]
fn overlaps_agree_with_parry() {
    let (mut random, mut hits, mut count) = (Random::new(13), Vec::new(), 0);
    let (physics, _) = oracle::world(&mut random);
    let parts_of = |id| oracle::parts(&physics.colliders(id).unwrap()[0].shape, physics.state(id).unwrap().pose);
    let bodies: Vec<_> = physics.bodies().map(|id| (id, parts_of(id))).collect();
    for kind in 0..600 {
        let (shape, place) = (solid(&mut random, kind), pose(&mut random, 3.5));
        physics.overlap(&shape, place, &ALL, &mut hits).unwrap();
        let own = oracle::parts(&shape, place);
        for (id, parts) in &bodies {
            let depth = hits.iter().find(|hit| hit.collider.body == *id).map_or(0.0, |hit| hit.distance);
            let expected = gap(&own, parts, 0.01).min(0.0);
            // Both expand a polytope in deep overlaps, which only approaches a round surface.
            assert!((depth - expected).abs() < 1e-3 - 0.02 * expected, "{kind} {id:?}: {depth} {expected}");
        }
        assert!(hits.is_sorted_by_key(|hit| hit.distance));
        count += hits.len();
    }
    assert!(count > 50);
}

#[test]
fn the_colliders_that_overlap_are_those_that_parry_finds() {
    let (mut random, mut found, mut counts) = (Random::new(19), Vec::new(), [0; 2]);
    let (physics, _) = oracle::world(&mut random);
    let parts_of = |id| oracle::parts(&physics.colliders(id).unwrap()[0].shape, physics.state(id).unwrap().pose);
    let bodies: Vec<_> = physics.bodies().map(|id| (id, parts_of(id))).collect();
    for kind in 0..3500 {
        let shape = match kind % 7 {
            6 => Shape::compound((0..3).map(|kind| (pose(&mut random, 0.5), solid(&mut random, kind)))).unwrap(),
            kind => solid(&mut random, kind),
        };
        let place = pose(&mut random, 3.5);
        physics.overlapping(&shape, place, &ALL, &mut found).unwrap();
        assert!(found.is_sorted_by(|a, b| a < b));
        let own = oracle::parts(&shape, place);
        for (id, parts) in &bodies {
            let (is_found, expected) = (found.iter().any(|it| it.body == *id), gap(&own, parts, 0.05));
            assert!(is_found == (expected < 0.0) || expected.abs() < 1e-3, "{kind} {id:?}: {expected}");
            counts[usize::from(is_found)] += usize::from(expected < 0.05);
        }
    }
    assert!(counts[0] > 100 && counts[1] > 1000, "{counts:?}");
}

/// A cast says where a shape first touches, so it must overlap that collider just after and not just before.
#[test]
fn a_shape_overlaps_from_a_tenth_of_a_millimetre_past_its_first_touch() {
    let (mut random, mut found, mut hits, mut count) = (Random::new(20), Vec::new(), Vec::new(), 0);
    let (physics, _) = oracle::world(&mut random);
    for kind in 0..3000 {
        let (shape, from, way) = (solid(&mut random, kind), pose(&mut random, 4.5), random.direction());
        let hit = physics.cast_shape(&shape, from, way, 4.0, &ALL).unwrap();
        let Some(hit) = hit.filter(|hit| hit.distance > 0.0) else { continue };
        for depth in [-1e-4, 1e-4] {
            let place = Isometry { position: from.position + way * hit.distance - hit.normal * depth, ..from };
            physics.overlapping(&shape, place, &ALL, &mut found).unwrap();
            physics.overlap(&shape, place, &ALL, &mut hits).unwrap();
            assert_eq!(found.contains(&hit.collider), depth > 0.0, "{kind} {hit:?}");
            assert_eq!(hits.iter().any(|it| it.collider == hit.collider), depth > 0.0, "{kind} {hit:?}");
        }
        count += 1;
    }
    assert!(count > 500);
}

#[test]
fn a_cast_shape_stops_at_its_first_touch() {
    let (mut random, mut count) = (Random::new(14), 0);
    let (physics, parts) = oracle::world(&mut random);
    for kind in 0..180 {
        let (shape, from, way) = (solid(&mut random, kind), pose(&mut random, 4.5), random.direction());
        let hit = physics.cast_shape(&shape, from, way, 4.0, &ALL).unwrap();
        let gap_at = |distance: f32| {
            gap(&oracle::parts(&shape, Isometry { position: from.position + way * distance, ..from }), &parts, 0.01)
        };
        let end = hit.map_or(4.0, |hit| hit.distance);
        if end == 0.0 {
            assert!(gap_at(0.0) < 1e-3);
            continue;
        }
        assert!((0..=24).all(|share| gap_at(end * share as f32 / 24.0) > -1e-3), "{kind} {hit:?}");
        if let Some(hit) = hit {
            assert!(gap_at(end) < 1e-3 && hit.normal.dot(way) < 0.0, "{kind} {hit:?} {}", gap_at(end));
            assert!(oracle::distance_to_point(&parts, hit.point).abs() < 1e-3, "{kind} {hit:?}");
            count += 1;
        }
    }
    assert!(count > 40);
}

#[test]
fn casts_and_gaps_on_a_kilometre_of_ground_are_right_to_a_millimetre() {
    let slab = Shape::compound([([0.0, -50.0, 0.0], Shape::cuboid([500.0, 50.0, 500.0]).unwrap())]).unwrap();
    let (turn, mut hits) = (math::rotation_about(Vec3::Z, 0.5), Vec::new());
    let (cosine, sine) = (f64::from((turn * Vec3::Y).y), f64::from((turn * Vec3::X).y));
    // Each turned shape, and how far it reaches down.
    let probes = [
        (Shape::sphere(0.5), 0.5),
        (Shape::cuboid([0.5, 0.25, 1.0]), 0.5 * sine + 0.25 * cosine),
        (Shape::capsule(0.25, 0.5), 0.25 + 0.5 * cosine),
        (Shape::cylinder(0.25, 0.5), 0.25 * sine + 0.5 * cosine),
        (Shape::cone(0.25, 0.5), 0.25 * sine + 0.5 * cosine),
    ];
    for ground in [as_mesh(&slab), Shape::heightfield(&[0.0; 101 * 101], 101, [1000.0; 2]).unwrap(), slab] {
        let (mut physics, mut random) = (Physics::new(), Random::new(15));
        physics.add_body([2000.0, 0.0, 300.0], Body::fixed(), [ground]).unwrap();
        for ((shape, reach), slope) in probes
            .iter()
            .flat_map(|probe| [1.0, 0.1, 0.01, 0.002].repeat(8).into_iter().map(move |slope| (probe, slope)))
        {
            let (shape, across) = (shape.as_ref().unwrap(), random.point(Vec3::splat(-200.0), Vec3::splat(200.0)));
            let height = *reach as f32 + slope * random.between(1.0, 250.0);
            let from = Isometry::new([2000.0 + across.x, height, 300.0 + across.z], turn);
            let way = math::rotation_about(Vec3::Y, random.between(0.0, 7.0)) * Vec3::X - Vec3::Y * slope;
            let expected = (f64::from(height) - reach) / f64::from(slope) * way.as_dvec3().length();
            let hit = physics.cast_shape(shape, from, way, f32::INFINITY, &ALL).unwrap().unwrap();
            assert!(
                (f64::from(hit.distance) - expected).abs() < 1e-3 && hit.point.y.abs() < 1e-3,
                "{hit:?} {expected}"
            );

            let nearest = physics.closest_point(from.position, 999.0, &ALL).unwrap().unwrap();
            assert!(nearest.point.distance(from.position.with_y(0.0)) < 1e-3, "{nearest:?} {from:?}");
            for depth in [-0.001, 0.001, 0.02] {
                physics
                    .overlap(shape, Isometry::new(from.position.with_y(*reach as f32 - depth), turn), &ALL, &mut hits)
                    .unwrap();
                assert_eq!(hits.len(), usize::from(depth > 0.0));
                assert!(hits.iter().all(|hit| (hit.distance + depth).abs() < 1e-3), "{hits:?} {depth}");
            }
        }
    }
}

#[test]
fn a_resting_shape_slides_and_lifts_freely() {
    let ((mut physics, floor), mut random) = (floored(), Random::new(16));
    let wall = add_box(&mut physics, [5.0, 1.0, 0.0], Body::fixed(), [0.5, 1.0, 9.0]);
    for shape in [Shape::cuboid([0.5; 3]), Shape::sphere(0.5), Shape::cylinder(0.5, 0.5), Shape::cone(0.5, 0.5)]
        .into_iter()
        .cycle()
        .take(80)
    {
        let (shape, from) = (shape.unwrap(), Vec3::new(0.0, 0.5, random.between(-5.0, 5.0)));
        let first = |way: Vec3| {
            physics
                .cast_shape(&shape, from, way, 9.0, &ALL)
                .unwrap()
                .map(|hit| (hit.collider.body, (hit.distance * 1e3).round()))
        };
        assert_eq!(
            [Vec3::X, Vec3::Y, Vec3::NEG_Y].map(first),
            [Some((wall, 4000.0)), None, Some((floor, 0.0))],
            "{:?}",
            shape.forms().next()
        );
    }
}

#[test]
fn distances_between_bodies_agree_with_parry() {
    let (mut random, mut hits) = (Random::new(17), Vec::new());
    for kind in 0..216 {
        let first = if kind % 9 == 0 { terrain(&mut random) } else { solid(&mut random, kind / 6) };
        let mut physics = Physics::new();
        let [(a, a_parts), (b, b_parts)] = [first, solid(&mut random, kind)].map(|shape| {
            let place = pose(&mut random, 0.6);
            (physics.add_body(place, Body::kinematic(), [shape.clone()]).unwrap(), oracle::parts(&shape, place))
        });
        let expected = gap(&a_parts, &b_parts, 3.0);
        for (own, other) in [(a, b), (b, a)] {
            let hit = physics.distance(own, other).unwrap().unwrap();
            if expected < 0.0 {
                assert!(hit.distance < 1e-3 && hit.distance > 1.02 * expected - 1e-3, "{kind} {hit:?} {expected}");
            } else {
                // parry's distance may be too long, so ours is shown to be a real one by its two points.
                let (own_parts, other_parts) = if own == a { (&a_parts, &b_parts) } else { (&b_parts, &a_parts) };
                let ends = [(other_parts, hit.point), (own_parts, hit.point + hit.normal * hit.distance)];
                assert!(
                    ends.iter().all(|&(parts, end)| oracle::distance_to_point(parts, end).abs() < 5e-4),
                    "{kind} {hit:?}"
                );
                assert!(hit.distance < expected + 1e-4, "{kind} {hit:?} {expected}");
            }
            physics.near_body(own, 0.2, &ALL, &mut hits).unwrap();
            assert_eq!(
                hits.first().map(|hit| (hit.collider.body, hit.distance)),
                (hit.distance <= 0.2).then_some((other, hit.distance))
            );
        }
    }
}

/// A mesh rules triangles out in lanes, and a heightfield does not.
#[test]
fn a_mesh_gives_the_answers_of_its_heightfield() {
    let (mut random, mut hits, mut counts) = (Random::new(18), Vec::new(), [0; 2]);
    for far in [0.0, 300.0] {
        let (field, mut place) = (terrain(&mut random), pose(&mut random, 1.0));
        place.position.x += far;
        let worlds = [as_mesh(&field), field].map(|shape| {
            let mut physics = Physics::new();
            physics.add_body(place, Body::fixed(), [shape]).unwrap();
            physics
        });
        for kind in 0..3000 {
            let (shape, mut from, way) = (solid(&mut random, kind), pose(&mut random, 2.5), random.direction());
            from.position.x += far;
            let [of_mesh, of_field] = worlds.each_ref().map(|physics| {
                physics.overlap(&shape, from, &ALL, &mut hits).unwrap();
                let cast = physics.cast_shape(&shape, from, way, 9.0, &ALL).unwrap();
                [cast, hits.first().copied()].map(|hit| hit.map(|hit| hit.distance))
            });
            for (query, (a, b)) in of_mesh.into_iter().zip(of_field).enumerate() {
                let is_near = a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() < 1e-3 - 0.02 * b.min(0.0));
                assert!(is_near, "{kind}, query {query}: {a:?} {b:?}");
                counts[query] += usize::from(a.is_some_and(|distance| distance != 0.0));
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
}
