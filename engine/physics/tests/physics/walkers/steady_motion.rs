//! On a deck in steady motion a walker does just what it does on one at rest.

use glam::Vec3;
use sinew_core::{Random, Workers};
use sinew_physics::{Body, Collider, Physics, Shape, Walker};

/// Its places against a room with a low roof, a step and a one-way shelf, as it runs and jumps at random.
fn romp(velocity: Vec3, hz: f32, seed: u64) -> Vec<Vec3> {
    let slab =
        |centre: [f32; 3], half: [f32; 3]| Collider::new(Shape::cuboid(half).unwrap()).offset(Vec3::from(centre));
    let mut room = vec![slab([0.0, -0.05, 0.0], [3.0, 0.05, 3.0]), slab([-1.5, 2.35, 0.0], [1.5, 0.05, 3.0])];
    for side in [-2.5, 2.5] {
        room.extend([slab([side, 5.0, 0.0], [0.05, 5.0, 3.0]), slab([0.0, 5.0, side], [3.0, 5.0, 0.05])]);
    }
    room.extend([slab([0.0, 0.1, -2.0], [3.0, 0.1, 0.5]), slab([1.5, 0.7, 1.0], [1.0, 0.02, 1.5]).one_way(Vec3::Y)]);
    let (mut physics, mut random) = (Physics::new(), Random::new(seed));
    let deck = physics.add_body([0.0; 3], Body::kinematic().velocity(velocity), room).unwrap();
    let id = physics.add_walker([0.0; 3], Walker::new()).unwrap();
    let step = |index: usize| {
        if index % (0.5 * hz) as usize == 1 {
            physics.walk(id, random.direction() * 5.0).unwrap();
            if random.between(0.0, 1.0) < 0.6 && physics.walker_state(id).unwrap().ground().is_some() {
                physics.jump(id, 5.0).unwrap();
            }
        }
        physics.step(&mut Workers::serial(), hz.recip()).unwrap();
        physics.pose(id).unwrap().position - physics.pose(deck).unwrap().position
    };
    (0..(4.0 * hz) as usize).map(step).collect()
}

#[test]
fn jumps_at_walls_under_roofs_and_onto_one_way_platforms() {
    let velocities = [[10.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0, -20.0, 0.0], [-60.0, 0.0, 80.0], [0.0, 100.0, 0.0]];
    for (seed, hz) in (0..8).flat_map(|seed| [(seed, 30.0), (seed, 60.0)]) {
        let at_rest = romp(Vec3::ZERO, hz, seed);
        for velocity in velocities.map(Vec3::from) {
            for (step, (moving, still)) in romp(velocity, hz, seed).into_iter().zip(&at_rest).enumerate() {
                assert!(
                    moving.distance(*still) < 0.02,
                    "{moving} for {still}: {velocity} {hz} Hz seed {seed} step {step}"
                );
            }
        }
    }
}
