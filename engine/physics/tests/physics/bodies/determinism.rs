//! One input, one result.

use sinew_core::{Random, SimdLevel, StateHasher, math};
use sinew_physics::Snapshot;

use super::*;

fn falling_pile() -> (Physics, Vec<BodyId>) {
    let (mut world, mut random) = (World::new(60.0), Random::new(4));
    world.add([0.0; 3], Body::fixed(), unwelded_grid(24, 0.5, |x, z| 0.1 * (x * x + z * z) + 0.2 * math::sin(2.0 * x)));
    world.add([0.0, 1.0, 0.0], Body::kinematic().angular_velocity([0.0, 1.0, 0.0]), cuboid([2.0, 0.3, 0.1]));
    let colliders = (0..60).flat_map(|round| solids(0.15 + 0.002 * round as f32));
    let bodies = colliders.map(|(_, collider)| {
        let pose = Isometry::new(random.point(Vec3::new(-3.0, 3.0, -3.0), Vec3::new(3.0, 9.0, 3.0)), random.rotation());
        let body = Body::dynamic().velocity(random.direction() * 5.0);
        world.add(pose, body, collider.restitution(random.between(-0.5, 0.5).max(0.0)))
    });
    let bodies = bodies.collect();
    (world.physics, bodies)
}

fn hash_after(physics: &mut Physics, workers: &mut Workers, steps: u32) -> u64 {
    for _ in 0..steps {
        physics.step(workers, 1.0 / 60.0).unwrap();
    }
    let mut hasher = StateHasher::new();
    physics.hash_into(&mut hasher);
    hasher.finish()
}

#[test]
fn threads_and_levels_change_no_bit() {
    let run = |mut workers: Workers| hash_after(&mut falling_pile().0, &mut workers, 150);
    let expected = run(Workers::serial().simd(SimdLevel::baseline()));
    for (level, threads) in SimdLevel::available().flat_map(|level| [(level, 2), (level, 8)]) {
        assert_eq!(run(Workers::with_threads(threads).unwrap().simd(level)), expected, "{threads} threads, {level}");
    }
}

#[test]
fn a_restored_world_repeats_itself_and_a_nudge_shows() {
    let ((mut physics, bodies), mut workers, mut saved) = (falling_pile(), Workers::serial(), Snapshot::default());
    hash_after(&mut physics, &mut workers, 50);
    physics.save(&mut saved);
    let expected = hash_after(&mut physics, &mut workers, 40);

    physics.restore(&saved);
    physics.set_velocity(bodies[0], physics.state(bodies[0]).unwrap().velocity + 1e-6).unwrap();
    assert_ne!(hash_after(&mut physics, &mut workers, 40), expected);
    physics.remove_body(bodies[1]).unwrap();

    physics.restore(&saved);
    assert_eq!(hash_after(&mut physics, &mut workers, 40), expected);
}
