//! Our shapes as parry's, a list of parts with no tree.

use glam::Vec3;
use parry3d::math::Pose;
use parry3d::shape::SharedShape;
use sinew_core::{Isometry, Random};
use sinew_physics::{Body, Form, Physics, Shape};

use crate::samples::{as_mesh, pose, solid, terrain};

pub type Parts = Vec<(Pose, SharedShape)>;

pub fn parts(shape: &Shape, place: Isometry) -> Parts {
    let part = |(offset, form): (Isometry, Form<'_>)| {
        let shapes = match form {
            Form::Sphere { radius } => vec![SharedShape::ball(radius)],
            Form::Cuboid { half_extents: half } => vec![SharedShape::cuboid(half.x, half.y, half.z)],
            Form::Capsule { radius, half_height } => vec![SharedShape::capsule_y(half_height, radius)],
            Form::Cylinder { radius, half_height } => vec![SharedShape::cylinder(half_height, radius)],
            Form::Cone { radius, half_height } => vec![SharedShape::cone(half_height, radius)],
            Form::Hull { vertices, .. } => vec![SharedShape::convex_hull(vertices).unwrap()],
            _ => {
                let (vertices, triangles) = form.triangulate();
                let corners = triangles.iter().map(|triangle| triangle.map(|index| vertices[index as usize]));
                corners.map(|[a, b, c]| SharedShape::triangle(a, b, c)).collect()
            }
        };
        let Isometry { position, rotation } = place * offset;
        shapes.into_iter().map(move |shape| (Pose::from_parts(position, rotation), shape))
    };
    shape.forms().flat_map(part).collect()
}

/// A world of every kind of shape, which has not been stepped, and all of its parts.
pub fn world(random: &mut Random) -> (Physics, Parts) {
    let (mut physics, mut all) = (Physics::new(), Parts::new());
    let mut shapes: Vec<(Shape, Body)> = (0..48).map(|kind| (solid(random, kind), Body::dynamic())).collect();
    let compound = Shape::compound((0..6).map(|kind| (pose(random, 1.0), solid(random, kind)))).unwrap();
    shapes.extend([
        (terrain(random), Body::fixed()),
        (as_mesh(&compound), Body::kinematic()),
        (compound, Body::fixed()),
    ]);
    for (shape, body) in shapes {
        let place = pose(random, 3.5);
        all.extend(parts(&shape, place));
        physics.add_body(place, body, [shape]).unwrap();
    }
    (physics, all)
}

/// The signed distance from a point to the nearest surface, or the deepest.
pub fn distance_to_point(parts: &Parts, point: Vec3) -> f32 {
    parts.iter().map(|(pose, shape)| shape.distance_to_point(pose, point, false)).fold(f32::MAX, f32::min)
}
