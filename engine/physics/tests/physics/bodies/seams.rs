//! Flat floors made of many parts push only upward, and near misses touch nothing.

use sinew_core::math;

use super::*;

fn lay_floor(world: &mut World, kind: &str) {
    let mut lay = |position: [f32; 3], collider: Collider| world.add(position, Body::fixed(), collider.friction(0.0));
    let tiles = || (-20..20).flat_map(|x| (-3..6).map(move |z| [x as f32 * 0.8, -0.25, z as f32 * 0.8]));
    match kind {
        "tiles" => tiles().for_each(|at| _ = lay(at, cuboid([0.4, 0.25, 0.4]))),
        "compound" => {
            _ = lay([0.0; 3], Shape::compound(tiles().map(|at| (at, cuboid([0.4, 0.25, 0.4]).shape))).unwrap().into())
        }
        "separate meshes" => tiles().for_each(|[x, _, z]| _ = lay([x, 0.0, z], unwelded_grid(1, 0.8, |_, _| 0.0))),
        "mesh" => _ = lay([0.0; 3], unwelded_grid(80, 0.4, |_, _| 0.0)),
        _ => _ = lay([0.0; 3], Shape::heightfield(&[0.0; 41 * 41], 41, [32.0, 32.0]).unwrap().into()),
    }
}

#[test]
fn bodies_cross_seams_without_a_bump() {
    let mut misses = Misses::default();
    for floor in ["tiles", "compound", "separate meshes", "mesh", "heightfield"] {
        for (hz, speed, half) in [
            (60.0, 6.0, 0.25),
            (60.0, 0.5, 0.25),
            (30.0, 2.0, 0.5),
            (240.0, 12.0, 0.1),
            (60.0, 12.0, 0.1),
            (60.0, 2.0, 0.1),
        ] {
            let (mut world, velocity) = (World::new(hz), Vec3::new(speed, 0.0, speed / 12.0));
            lay_floor(&mut world, floor);
            for (layer, (name, collider)) in solids(half).into_iter().enumerate() {
                let pose = Isometry::new([-12.3, half, 0.1], math::rotation_about(Vec3::Y, layer as f32 * 0.5 - 0.5));
                let body = world.add(pose, Body::dynamic().velocity(velocity), collider.friction(0.0));
                let (mut hop, mut sink) = (0f32, 0f32);
                world.watch(2.0, |world| {
                    hop = hop.max(world.state(body).velocity.y.abs());
                    sink = sink.max((world.position(body).y - half).abs());
                });
                let variant = (floor, hz, speed, name);
                misses.near(
                    (variant, "speed lost"),
                    world.state(body).velocity.distance(velocity),
                    0.0,
                    0.01 * speed + 0.02,
                );
                misses.near((variant, "hop"), hop, 0.0, 0.1);
                misses.near((variant, "height"), sink, 0.0, 0.01);
                world.physics.remove_body(body).unwrap();
            }
        }
    }
    misses.assert_none();
}

#[test]
fn a_cone_whose_rim_meets_each_seam_is_held_by_the_next_tile() {
    let mut world = World::new(60.0);
    lay_floor(&mut world, "tiles");
    for heading in 0..40 {
        let pose = Isometry::new([-12.3, 0.1, 0.1], math::rotation_about(Vec3::Y, 1.5 + 0.01 * heading as f32));
        let cone = Collider::new(Shape::cone(0.1, 0.1).unwrap()).friction(0.0);
        let cone = world.add(pose, Body::dynamic().velocity([12.0, 0.0, 1.0]), cone);
        world.watch(2.0, |world| assert_near(world.state(cone).velocity.y, 0.0, 0.05));
        world.physics.remove_body(cone).unwrap();
    }
}

#[test]
fn a_near_miss_is_not_deflected() {
    let mut misses = Misses::default();
    let block = cuboid([0.5, 0.5, 2.0]);
    let (vertices, triangles) = block.shape.triangulate();
    let obstacles = [
        ("box", Body::fixed(), block.clone()),
        ("mesh", Body::fixed(), Shape::mesh(&vertices, &triangles).unwrap().into()),
        ("dynamic box", Body::dynamic(), block),
    ];
    for (obstacle, kind, collider) in obstacles {
        for (hz, speed) in [(60.0, 60.0), (60.0, 8.0), (30.0, 20.0), (240.0, 200.0), (60.0, 2.0)] {
            let mut world = World::new(hz).weightless();
            world.add([0.0, -0.5, 0.0], kind, collider.clone());
            for (phase, (name, collider)) in
                (0..4).flat_map(|phase| solids(0.1).into_iter().map(move |solid| (phase, solid)))
            {
                let moving = Body::dynamic().velocity([speed, 0.0, 0.0]);
                let body = world.add([-1.5 - phase as f32 * 0.27 * speed / hz, 0.11, 0.0], moving, collider);
                world.run(3.0 / speed + 3.0 / hz);
                let error =
                    world.state(body).velocity.distance(moving.velocity) + world.state(body).angular_velocity.length();
                misses.near((obstacle, hz, speed, name, phase), error, 0.0, 0.01);
                world.physics.remove_body(body).unwrap();
            }
        }
    }
    misses.assert_none();
}

#[test]
fn bodies_rest_on_ridges_and_in_valleys() {
    let mut misses = Misses::default();
    for steepness in [-0.5, -0.02, 0.004, 0.02] {
        for (name, collider) in solids(0.3) {
            let mut world = World::new(60.0);
            world.add([0.0; 3], Body::fixed(), unwelded_grid(8, 0.5, |x, _| -steepness * x.abs()));
            let body = world.add([0.0, 0.5, 0.1], Body::dynamic().locked_rotation([true; 3]), collider);
            world.run(2.0);
            let lift = match name {
                _ if steepness > 0.0 => 0.0,
                "sphere" | "capsule" => 0.3 * ((1.0 + steepness * steepness).sqrt() - 1.0),
                _ => -0.3 * steepness,
            };
            misses.near((steepness, name), world.position(body).y, 0.3 + lift, 0.002);
            assert!(world.state(body).asleep);
        }
    }
    misses.assert_none();
}

#[test]
fn flat_sided_bodies_come_to_rest_on_rough_ground() {
    let (mut world, mut random) = (World::new(60.0), sinew_core::Random::new(8));
    let heights: Vec<f32> = (0..49 * 49).map(|_| random.between(0.0, 0.06)).collect();
    world.add([0.0; 3], Body::fixed(), Shape::heightfield(&heights, 49, [36.0, 36.0]).unwrap());
    for index in 0..400 {
        let place = [(index % 20) as f32 * 1.6 - 15.0, 0.5, (index / 20) as f32 * 1.6 - 15.0];
        let pose = Isometry::new(place, math::rotation_about(Vec3::Y, random.between(0.0, 2.0)));
        world.add(pose, Body::dynamic(), cuboid(random.point(Vec3::splat(0.2), Vec3::splat(0.4))));
    }
    world.run(8.0);
    assert_eq!(world.physics.counts().awake, 0);
}
