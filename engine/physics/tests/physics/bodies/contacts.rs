//! Friction, restitution, free rotation and what colliders say about their contacts.

use std::sync::Arc;

use glam::Quat;
use sinew_core::math;
use sinew_physics::{ColliderId, ContactEdit, ContactHooks, Material};

use super::*;

#[test]
fn a_block_slides_straight_and_stops_after_v_squared_over_two_mu_g() {
    let mut misses = Misses::default();
    for (hz, (half, yaw)) in TICK_RATES.into_iter().flat_map(|hz| {
        [([0.5, 0.1, 0.25], 0.5), ([1.0, 0.05, 0.1], 1.2), ([0.06, 0.02, 0.04], 2.0)].map(|block| (hz, block))
    }) {
        let mut world = World::with_floor(hz);
        let pose = Isometry::new([0.0, half[1], 0.0], math::rotation_about(Vec3::Y, yaw));
        let block = world.add(pose, Body::dynamic().velocity([4.0, 0.0, 0.0]), cuboid(half));
        world.run(2.0);
        misses.near((hz, half, "distance"), world.position(block).x, 16.0 / (2.0 * 0.6 * GRAVITY), 0.04);
        misses.near((hz, half, "sideways"), world.position(block).z, 0.0, 0.02);
        misses.near(
            (hz, half, "turn"),
            math::rotation_to_vector(world.state(block).pose.rotation * pose.rotation.conjugate()).length(),
            0.0,
            0.035,
        );
    }
    misses.assert_none();
}

#[test]
fn round_things_roll_down_boxes_and_meshes_at_the_textbook_rate() {
    let (mut misses, slope) = (Misses::default(), 0.3);
    let (tilt, on_side) =
        (math::rotation_about(Vec3::Z, -slope), math::rotation_about(Vec3::X, std::f32::consts::FRAC_PI_2));
    for (hz, radius) in [(60.0, 0.3), (30.0, 0.5), (240.0, 0.1), (60.0, 0.1)] {
        for (name, ground, depth) in
            [("box", cuboid([30.0, 0.5, 30.0]), 0.5), ("mesh", unwelded_grid(40, 0.7, |_, _| 0.0), 0.0)]
        {
            let mut world = World::new(hz);
            world.add(Isometry::new(tilt * Vec3::NEG_Y * depth, tilt), Body::fixed(), ground);
            let start = |z: f32| Isometry::new(tilt * Vec3::new(0.0, radius, z), tilt * on_side);
            let sphere = world.add(start(-2.0), Body::dynamic(), ball(radius));
            let cylinder = world.add(start(2.0), Body::dynamic(), Shape::cylinder(radius, 0.4).unwrap());
            world.run(2.0);
            for (body, share, z) in [(sphere, 5.0 / 7.0, -2.0), (cylinder, 2.0 / 3.0, 2.0)] {
                let wanted = share * GRAVITY * math::sin(slope) * 2.0;
                misses.near((hz, radius, name, z, "speed"), world.state(body).velocity.length(), wanted, 0.02 * wanted);
                misses.near((hz, radius, name, z, "line"), world.position(body).z, z, 0.03);
            }
        }
    }
    misses.assert_none();
}

#[test]
fn a_drop_rebounds_to_e_squared_h() {
    let mut misses = Misses::default();
    for (hz, restitution) in TICK_RATES.into_iter().flat_map(|hz| [0.5, 0.8, 1.0].map(|e| (hz, e))) {
        for (name, collider) in [("ball", ball(0.25)), ("cube", cube(0.25))] {
            let (mut world, mut top) = (World::with_floor(hz), 0f32);
            let body = world.add([0.0, 2.25, 0.0], Body::dynamic(), collider.restitution(restitution));
            world.run(0.7);
            world.watch(1.1, |world| top = top.max(world.position(body).y - 0.25));
            misses.near((hz, restitution, name), top, 2.0 * restitution * restitution, 0.05);
        }
    }
    misses.assert_none();
}

#[test]
fn a_tumbling_body_keeps_its_angular_momentum_and_energy() {
    let (mut world, moments) = (World::new(60.0).weightless(), Vec3::new(1.0, 2.6, 3.4));
    let body = world.add([0.0; 3], Body::dynamic().inertia(moments).angular_velocity([4.0, 2.0, 4.0]), cube(0.5));
    let momentum =
        |state: BodyState| state.pose.rotation * (moments * (state.pose.rotation.conjugate() * state.angular_velocity));
    let (first, first_spin) = (momentum(world.state(body)), world.state(body).angular_velocity);
    world.watch(20.0, |world| {
        let state = world.state(body);
        assert_near(momentum(state).distance(first) / first.length(), 0.0, 0.04);
        assert_near(momentum(state).dot(state.angular_velocity) / first.dot(first_spin), 1.0, 0.005);
    });
}

#[test]
fn rolling_resistance_slows_a_ball_by_its_torque() {
    let (mut world, radius, resistance) = (World::with_floor(60.0), 0.25, 0.01);
    let rolling = Body::dynamic().velocity([2.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -2.0 / radius]);
    let body = world.add(
        [0.0, radius, 0.0],
        rolling,
        ball(radius).material(Material::default().rolling_resistance(resistance)),
    );
    world.run(2.0);
    assert_near(world.state(body).velocity.x, 2.0 - 2.0 * resistance * GRAVITY / (1.4 * radius), 0.02);
}

#[test]
fn a_conveyor_brings_a_crate_to_its_speed() {
    let mut world = World::new(60.0);
    let turned = Isometry::new([0.0, -0.5, 0.0], math::rotation_about(Vec3::Y, std::f32::consts::FRAC_PI_2));
    world.add(turned, Body::fixed(), cuboid([20.0, 0.5, 20.0]).surface_velocity([1.5, 0.0, 0.0]));
    let load = world.add([0.0, 0.25, 0.0], Body::dynamic(), cube(0.25));
    world.run(1.0);
    assert_near(world.state(load).velocity.distance(Vec3::NEG_Z * 1.5), 0.0, 0.01);
}

#[test]
fn a_one_way_platform_lets_a_body_up_and_then_holds_it() {
    for speed in [8.0, 40.0] {
        let mut world = World::new(60.0);
        world.add([0.0, 2.0, 0.0], Body::fixed(), cuboid([2.0, 0.1, 2.0]).one_way([0.0, 1.0, 0.0]));
        let body = world.add([0.0; 3], Body::dynamic().velocity([0.0, speed, 0.0]), ball(0.2));
        world.run(0.5);
        assert_near(world.state(body).velocity.y, speed - 0.5 * GRAVITY, 0.01);
        world.run(9.0);
        assert_near(world.position(body).y, 2.3, 0.005);
    }
}

#[test]
fn each_triangle_has_its_own_material() {
    let vertices = [[-20.0, 0.0, -20.0], [-20.0, 0.0, 20.0], [20.0, 0.0, -20.0], [20.0, 0.0, 20.0]];
    let floor = Shape::mesh_with_materials(&vertices, &[[0, 1, 2], [3, 2, 1]], &[0, 1]).unwrap();
    let mut world = World::new(60.0);
    world.add(
        [0.0; 3],
        Body::fixed(),
        Collider::new(floor).triangle_materials(&[Material::default(), Material::default().friction(0.0)]),
    );
    let [gripped, gliding] = [-10.0, 10.0]
        .map(|at| world.add([at, 0.1, at], Body::dynamic().velocity([2.0, 0.0, 0.0]), cuboid([0.3, 0.1, 0.3])));
    world.run(1.0);
    assert_near(world.state(gripped).velocity.x, 0.0, 1e-3);
    assert_near(world.state(gliding).velocity.x, 2.0, 1e-3);
}

#[test]
fn layers_and_hooks_decide_what_meets() {
    struct Rules;
    impl ContactHooks for Rules {
        fn filter(&self, a: ColliderId, b: ColliderId) -> bool {
            a.user_data + b.user_data != 1
        }

        fn modify(&self, contact: &mut ContactEdit) {
            contact.material.friction = 0.0;
        }
    }
    let mut world = World::with_floor(60.0);
    world.physics.set_hooks(Some(Arc::new(Rules)));
    let masked = world.add([0.0, 0.5, 0.0], Body::dynamic(), cube(0.5).mask(!1));
    let filtered =
        world.add([0.0, 0.5, 3.0], Body::dynamic().user_data(1).velocity([0.0, -50.0, 0.0]), cube(0.5).hooks(true));
    let slippery = world.add([0.0, 0.5, 6.0], Body::dynamic().velocity([1.0, 0.0, 0.0]), cube(0.5).hooks(true));
    world.run(1.0);
    assert_near(world.state(masked).velocity.y, -GRAVITY, 1e-3);
    assert_near(world.state(filtered).velocity.y, -50.0 - GRAVITY, 1e-2);
    assert_near(world.position(slippery).distance(Vec3::new(1.0, 0.5, 6.0)), 0.0, 1e-3);
}

#[test]
fn locked_axes_do_not_move() {
    let mut world = World::with_floor(60.0);
    let locked = Body::dynamic().locked_translation([false, false, true]).locked_rotation([true, true, false]);
    let tilt = math::rotation_from_vector(Vec3::new(0.4, 0.3, 0.6));
    let body =
        world.add(Isometry::new([0.0, 2.0, 0.0], tilt), locked.velocity([1.0, 0.0, 1.0]), cuboid([0.5, 0.2, 0.3]));
    world.physics.apply_impulse_at(body, [50.0, 0.0, 300.0], [0.3, 2.1, 0.2]).unwrap();
    world.run(3.0);
    let turn: Quat = world.state(body).pose.rotation * tilt.conjugate();
    assert_eq!(world.position(body).z, 0.0);
    assert_near(turn.x.abs() + turn.y.abs(), 0.0, 1e-4);
    assert!(turn.z.abs() > 0.01 && (0.2..0.7).contains(&world.position(body).y));
}

#[test]
fn cylinders_that_are_almost_parallel_touch_along_their_length() {
    // The axes are 493 mm apart in the middle and 0.2 mm more at the ends, so the sides overlap all along.
    let (mut world, cylinder) = (World::new(60.0).weightless(), Shape::cylinder(0.25, 0.5).unwrap());
    world.add(Vec3::ZERO, Body::fixed(), cylinder.clone());
    let pose = Isometry::new([0.493, 0.0, 0.0], math::rotation_about(Vec3::X, 0.026));
    let body = world.add(pose, Body::dynamic(), cylinder);
    world.step();
    let contact = world.physics.contacts(body).unwrap().next().unwrap();
    let heights = || contact.points().iter().map(|point| point.y);
    let length = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
    assert!(length > 0.4, "they touch along {length} m");
}

#[test]
fn a_cap_that_rocks_in_a_valley_gains_no_energy() {
    let mut misses = Misses::default();
    for (slope, lean) in [(0.03, 0.004), (0.05, 0.01), (0.1, 0.01), (0.2, 0.02)] {
        let mut world = World::new(60.0).sleepless();
        world.add([0.0; 3], Body::fixed(), unwelded_grid(2, 2.0, |x, _| slope * x.abs()));
        let pose = Isometry::new([0.0, 0.3 + 0.4 * slope, 0.7], math::rotation_about(Vec3::X, lean));
        let cone = world.add(pose, Body::dynamic(), Shape::cone(0.4, 0.3).unwrap());
        let [mut early, mut late] = [0f32; 2];
        world.watch(1.0, |world| early = early.max(world.state(cone).angular_velocity.length()));
        world.run(4.0);
        world.watch(1.0, |world| late = late.max(world.state(cone).angular_velocity.length()));
        misses.near((slope, lean, early), late, 0.0, early);
    }
    misses.assert_none();
}
