use std::f32::consts::PI;

use glam::Vec3;
use sinew_core::Random;
use sinew_physics::{Body, Decomposition, Filter, Form, Physics, Shape};

use crate::samples::{as_mesh, floored, pose, run, solid, terrain};

/// By the divergence theorem, so it is negative if the triangles face inwards.
fn enclosed_volume(shape: &Shape) -> f32 {
    let (vertices, triangles) = shape.triangulate();
    triangles
        .iter()
        .map(|triangle| triangle.map(|index| vertices[index as usize]))
        .map(|[a, b, c]| a.dot(b.cross(c)) / 6.0)
        .sum()
}

fn alone(shape: &Shape) -> Physics {
    let mut physics = Physics::new();
    physics.add_body(Vec3::ZERO, Body::fixed(), [shape.clone()]).unwrap();
    physics
}

#[test]
fn triangulations_are_closed_and_face_outwards() {
    let mut random = Random::new(1);
    for shape in (0..30).map(|kind| solid(&mut random, kind)) {
        let share = enclosed_volume(&shape) / shape.volume();
        assert!((0.97..1.0001).contains(&share), "{share}");
    }
}

#[test]
fn a_scaled_shape_has_the_scaled_surface() {
    let mut random = Random::new(2);
    let scales = [[2.0; 3], [-1.0, 1.0, 1.0], [2.0, 0.5, 2.0], [0.5, 3.0, -1.5], [-2.0, -1.0, 0.7], [-3.0; 3]];
    for (round, scale) in (0..96).map(|round| (round, Vec3::from(scales[round / 8 % 6]))) {
        let part = match round % 8 {
            6 => terrain(&mut random),
            7 => as_mesh(&solid(&mut random, 5)),
            kind => solid(&mut random, kind),
        };
        let place = if round < 48 { [0.1, 0.2, 0.3].into() } else { pose(&mut random, 1.0) };
        let shape = Shape::compound([(place, part)]).unwrap();
        let scaled = shape.scaled(scale).unwrap();
        let volume = shape.volume() * scale.element_product().abs();
        assert!(scaled.volume() <= 1.001 * volume && scaled.volume() >= 0.97 * volume, "{round}");

        let (before, after, fronts) = (alone(&shape), alone(&scaled), Filter::new().back_faces(false));
        for _ in 0..20 {
            let way =
                place.rotation * (random.direction() * if round % 8 == 6 { 0.3 } else { 9.0 } - Vec3::Y).normalize();
            let origin = place.position - way * 5.0;
            let expected = before.cast_ray(origin, way, 9.0, &fronts).unwrap().unwrap();
            let hit = after.cast_ray(origin * scale, way * scale, 99.0, &fronts).unwrap().unwrap();
            let tolerance = if matches!(round % 8, 1 | 5..) { 1e-4 } else { 0.01 };
            assert!(
                (hit.point / scale - expected.point).dot(expected.normal).abs() < tolerance,
                "{round} {hit:?} {expected:?}"
            );
            assert_eq!(hit.triangle, expected.triangle);
        }
    }
}

#[test]
fn scaling_keeps_a_primitive_where_it_can() {
    let can = Shape::cylinder(1.0, 1.0).unwrap().scaled([-2.0, 3.0, 2.0]).unwrap();
    assert_eq!(can.forms().next().unwrap().1, Form::Cylinder { radius: 2.0, half_height: 3.0 });
    assert!((can.volume() - 24.0 * PI).abs() < 1e-4);
    assert!([0.0, f32::NAN, f32::INFINITY, 1e-30].iter().all(|&factor| can.scaled([1.0, factor, 1.0]).is_err()));
}

/// An open box, two metres across and one high, whose walls reach `half_thickness` to each side.
fn tub(half_thickness: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let slab = |centre: [f32; 3], half: [f32; 3]| {
        (centre, Shape::cuboid(Vec3::from(half).max(Vec3::splat(half_thickness))).unwrap())
    };
    let walls =
        [-1.0, 1.0].map(|side| [slab([side, 0.5, 0.0], [0.0, 0.5, 1.0]), slab([0.0, 0.5, side], [1.0, 0.5, 0.0])]);
    Shape::compound(walls.into_iter().flatten().chain([slab([0.0; 3], [1.0, 0.0, 1.0])])).unwrap().triangulate()
}

#[test]
fn a_decomposed_tub_is_dynamic_and_holds_a_ball() {
    for half_thickness in [0.08, 1e-6] {
        let (vertices, triangles) = tub(half_thickness);
        let shape = Shape::decomposed_with(&vertices, &triangles, &Decomposition::default().resolution(32)).unwrap();
        let shell = alone(&shape);
        assert!(vertices.iter().all(|&vertex| shell.closest_point(vertex, 0.02, &Filter::new()).unwrap().is_some()));
        let (mut physics, _) = floored();
        let tub = physics.add_body([0.0, 0.2, 0.0], Body::dynamic().mass(50.0), [shape]).unwrap();
        let ball = physics.add_body([0.1, 2.0, 0.1], Body::dynamic().mass(5.0), [Shape::sphere(0.3).unwrap()]).unwrap();
        run(&mut physics, 120);
        let [tub, ball] = [tub, ball].map(|id| physics.state(id).unwrap().pose.position);
        assert!(
            (tub.y - half_thickness).abs() < 0.02 && (ball.y - 0.3 - 2.0 * half_thickness).abs() < 0.1,
            "{tub} {ball}"
        );
    }
}

#[test]
fn decomposition_refuses_what_has_no_volume_and_takes_any_solid() {
    let flat = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];
    assert!(Shape::decomposed(&flat, &[[0, 1, 2]]).is_err() && Shape::decomposed(&flat, &[[0, 1, 3]]).is_err());
    let (mut random, coarse) = (Random::new(5), Decomposition::default().resolution(12));
    for round in 0..24 {
        let vertices: Vec<Vec3> = (0..9).map(|_| random.direction() * [1e-3, 1.0, 1e3][round % 3]).collect();
        let soup = Shape::decomposed_with(&vertices, &[[0, 1, 2], [3, 4, 5], [6, 7, 8]], &coarse).unwrap();
        assert_eq!(soup, Shape::decomposed_with(&vertices, &[[0, 1, 2], [3, 4, 5], [6, 7, 8]], &coarse).unwrap());
        assert!(soup.volume() > 0.0);
    }
}
