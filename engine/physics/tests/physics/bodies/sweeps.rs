//! Nothing passes through anything solid.

use sinew_core::Random;

use super::*;

#[test]
fn nothing_leaves_a_closed_room() {
    let (mut misses, mut random) = (Misses::default(), Random::new(2));
    let (vertices, mut triangles) = cuboid([3.0, 2.0, 3.0]).shape.triangulate();
    triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let panels = [Vec3::X, Vec3::Y, Vec3::Z]
        .into_iter()
        .flat_map(|axis| [axis, -axis])
        .map(|side| (side * Vec3::new(3.01, 2.01, 3.01), Shape::cuboid(Vec3::splat(4.0) - side.abs() * 3.99).unwrap()));
    for (room, shape) in [("mesh", Shape::mesh(&vertices, &triangles)), ("thin panels", Shape::compound(panels))] {
        for (hz, speed, half) in [(60.0, 80.0, 0.1), (30.0, 200.0, 0.03), (240.0, 200.0, 0.02), (60.0, 15.0, 0.3)] {
            let mut world = World::new(hz);
            world.add([0.0; 3], Body::fixed(), Collider::new(shape.clone().unwrap()).friction(0.1));
            let rod = ("rod", cuboid([4.0 * half, 0.2 * half, 0.2 * half]));
            let mut bodies = Vec::new();
            for (name, collider) in (0..4).flat_map(|_| solids(half).into_iter().chain([rod.clone()])) {
                let thrown =
                    Body::dynamic().velocity(random.direction() * speed).angular_velocity(random.direction() * 30.0);
                let pose = Isometry::new(
                    random.point(Vec3::splat(-0.7), Vec3::splat(0.7)) * Vec3::new(2.0, 1.0, 2.0),
                    random.rotation(),
                );
                bodies.push((name, world.add(pose, thrown, collider.restitution(0.8).friction(0.1))));
            }
            let mut furthest = vec![0f32; bodies.len()];
            world.watch(4.0, |world| {
                for (share, &(_, body)) in furthest.iter_mut().zip(&bodies) {
                    *share = share.max(
                        (world.physics.centre_of_mass(body).unwrap().abs() / Vec3::new(3.0, 2.0, 3.0)).max_element(),
                    );
                }
            });
            for (share, (name, _)) in furthest.into_iter().zip(bodies) {
                misses.near((room, hz, speed, name), share, 0.75, 0.25);
            }
        }
    }
    misses.assert_none();
}

#[test]
fn a_crushing_weight_does_not_push_a_body_through_a_mesh() {
    for (name, collider) in solids(0.05) {
        let mut world = World::new(60.0);
        world.add([0.0; 3], Body::fixed(), unwelded_grid(8, 1.0, |_, _| 0.0));
        let small = world.add([0.3, 0.05, 0.2], Body::dynamic(), collider);
        world.add([0.0, 3.0, 0.0], Body::dynamic().mass(1e5).velocity([0.0, -10.0, 0.0]), cube(1.0));
        world.watch(2.0, |world| {
            let centre = world.physics.centre_of_mass(small).unwrap();
            assert!(centre.y > 0.0 || centre.abs().max_element() > 4.0, "{name} is at {centre}");
        });
    }
}

#[test]
fn a_bullet_shares_its_momentum_with_a_thin_plate_that_flies_towards_it() {
    let mut misses = Misses::default();
    for (phase, plate_speed) in (0..5).flat_map(|phase| [0.0, 10.0, 90.0].map(|speed| (phase as f32 * 0.7, speed))) {
        let mut world = World::new(60.0).weightless();
        let plate = world.add(
            [0.0; 3],
            Body::dynamic().mass(1.0).velocity([-plate_speed, 0.0, 0.0]),
            cuboid([0.005, 0.5, 0.5]),
        );
        let shot = Body::dynamic().mass(0.05).velocity([200.0, 0.0, 0.0]);
        let bullet = world.add([-10.0 - phase, 0.0, 0.0], shot, ball(0.01));
        world
            .watch(0.25, |world| assert!(world.position(bullet).x < world.position(plate).x, "{phase}, {plate_speed}"));
        for body in [plate, bullet] {
            misses.near((phase, plate_speed), world.state(body).velocity.x, (10.0 - plate_speed) / 1.05, 0.5);
        }
    }
    misses.assert_none();
}

#[test]
fn a_whirling_bullet_strikes_what_its_tip_sweeps() {
    for spin in [40.0, 60.0, 80.0] {
        let mut world = World::new(60.0).weightless();
        let whirling = Body::dynamic().angular_velocity([0.0, spin, 0.0]).locked_translation([true; 3]);
        world.add([0.0; 3], whirling, cuboid([1.0, 0.02, 0.02]));
        let target = world.add([0.0, 0.0, 0.9], Body::dynamic(), cuboid([0.01, 0.1, 0.05]));
        world.run(4.0 / 60.0);
        assert!(world.state(target).velocity.length() > 5.0, "missed at {spin} rad/s");
    }
}
