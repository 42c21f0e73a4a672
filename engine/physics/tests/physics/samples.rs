//! Random shapes and worlds, and small helpers, for the tests of queries, walkers, events and stored forms.

use glam::{Quat, Vec3};
use sinew_core::{Isometry, Random, StateHasher, Workers};
use sinew_physics::{Body, BodyId, Physics, Shape};

pub const STEP: f32 = 1.0 / 60.0;

pub fn run(physics: &mut Physics, steps: usize) {
    for _ in 0..steps {
        physics.step(&mut Workers::serial(), STEP).unwrap();
    }
}

pub fn hash(physics: &Physics) -> u64 {
    let mut hasher = StateHasher::new();
    physics.hash_into(&mut hasher);
    hasher.finish()
}

pub fn add_box(physics: &mut Physics, pose: impl Into<Isometry>, body: Body, half: impl Into<Vec3>) -> BodyId {
    physics.add_body(pose, body, [Shape::cuboid(half).unwrap()]).unwrap()
}

/// A world with a floor whose top is at height 0.
pub fn floored() -> (Physics, BodyId) {
    let mut physics = Physics::new();
    let floor = add_box(&mut physics, [0.0, -0.5, 0.0], Body::fixed(), [60.0, 0.5, 60.0]);
    (physics, floor)
}

/// One of the six kinds of solid, by `kind`, up to about a metre across.
pub fn solid(random: &mut Random, kind: usize) -> Shape {
    let size = random.point(Vec3::splat(0.15), Vec3::splat(0.5));
    let shape = match kind % 6 {
        0 => Shape::sphere(size.x),
        1 => Shape::cuboid(size),
        2 => Shape::capsule(0.5 * size.x, size.y),
        3 => Shape::cylinder(size.x, size.y),
        4 => Shape::cone(size.x, size.y),
        _ => Shape::hull(&(0..14).map(|_| random.direction() * size).collect::<Vec<_>>()),
    };
    shape.unwrap()
}

pub fn pose(random: &mut Random, spread: f32) -> Isometry {
    let rotation = if random.below(4) == 0 { Quat::IDENTITY } else { random.rotation() };
    Isometry::new(random.point(Vec3::splat(-spread), Vec3::splat(spread)), rotation)
}

/// Rough ground of 12 by 9 metres.
pub fn terrain(random: &mut Random) -> Shape {
    let heights: Vec<f32> = (0..17 * 11).map(|_| random.between(-0.3, 0.3)).collect();
    Shape::heightfield(&heights, 17, [12.0, 9.0]).unwrap()
}

pub fn as_mesh(shape: &Shape) -> Shape {
    let (vertices, triangles) = shape.triangulate();
    Shape::mesh(&vertices, &triangles).unwrap()
}
