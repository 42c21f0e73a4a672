//! What wheels roll on.

use sinew::glam::{DVec3, Quat, Vec3};
use sinew::physics::{Physics, WheelCast, WheelCaster};
use sinew::{Body, Collider, Filter, GravityField, Isometry, Material, Position, Random, Shape, Transform, math};

use crate::*;

#[test]
fn a_cast_on_triangles_agrees_with_the_general_one() {
    let (mut random, mut caster, mut hits, mut met) = (Random::new(1), WheelCaster::default(), Vec::new(), 0);
    for _ in 0..3000 {
        let (mut physics, size) = (Physics::new(), [0.2, 0.6, 3.0][random.below(3)]);
        let corners =
            [(); 3].map(|()| random.point(Vec3::new(-size, -0.3 * size, -size), Vec3::new(size, 0.3 * size, size)));
        physics.add_body([0.0; 3], Body::fixed(), [Shape::mesh(&corners, &[[0, 1, 2]]).unwrap()]).unwrap();
        let pose = Isometry::new(Vec3::Y * 2.0, math::rotation_from_vector(random.direction() * 0.1));
        let body = physics.add_body(pose, Body::dynamic(), [Shape::sphere(0.01).unwrap()]).unwrap();
        let steer = random.between(-3.0, 3.0);
        let (sine, cosine) = math::sin_cos(steer);
        let wheel = WheelCast {
            hub: Vec3::ZERO,
            axle: [cosine, -sine],
            radius: 0.4,
            half_width: 0.1,
            lowest: -5.0,
            highest: 0.0,
        };
        caster.cast(&physics, body, &[wheel], &mut hits).unwrap();
        let lying = pose.rotation * math::rotation_about(Vec3::Y, steer) * Quat::from_rotation_arc(Vec3::Y, Vec3::X);
        let (shape, start) = (Shape::cylinder(0.4, 0.1).unwrap(), Isometry::new(pose.position, lying));
        let general =
            physics.cast_shape(&shape, start, pose.rotation * Vec3::NEG_Y, 5.0, &Filter::new().exclude(body)).unwrap();
        match (hits[0], general) {
            (Some(own), Some(general)) => {
                assert_near("the rise", own.hit.distance, -general.distance, 1e-3);
                met += 1;
            }
            (None, Some(general)) => assert!(general.normal.dot(pose.rotation * Vec3::Y) < 0.21, "{general:?}"),
            (own, None) => assert!(own.is_none()),
        }
    }
    assert!(met > 1000, "{met}");
}

#[test]
fn a_wheel_sinks_into_a_crack_only_as_far_as_its_rim_can() {
    let mut road = Road::empty(60.0);
    for side in [1.0, -1.0] {
        road.world.spawn((Transform::at(0.0, -0.5, HALF_BASE + side * 5.1), cuboid([5.0, 0.5, 5.0])));
    }
    let car = road.add(test_car(|it| it), 0.0);
    road.axles(car, free(), free().brake_torque(3e3));
    road.run(3.0);
    let hub = (road.state(car).pose * road.wheels(car)[0].pose).position;
    let nearest = 0.1 - (hub.z - HALF_BASE).abs();
    assert!(nearest > 0.09, "{hub}");
    assert_near("the hub's height", hub.y, (RADIUS * RADIUS - nearest * nearest).sqrt(), 1e-3);
}

#[test]
fn a_kerb_neither_stops_nor_launches_it_at_any_speed() {
    for speed in [3.0, 8.0, 17.0, 31.0] {
        for mut road in roads() {
            road.world.spawn((Transform::at(0.0, 0.0, 507.0), cuboid([9.0, 0.15, 500.0])));
            let car = road.add(test_car(|it| it), speed);
            let (mut highest, mut most_energy) = (0f32, 0f32);
            road.watch(12.0 / speed + 1.5, |road| {
                let state = road.state(car);
                highest = highest.max(state.pose.position.y);
                most_energy =
                    most_energy.max(0.5 * state.velocity.length_squared() + G * (state.pose.position.y - 0.545));
            });
            // A damper c that a rim drives over an edge, from 60°, takes at most c r (ln(sec + tan) - sin) of momentum.
            let damped = 4.0 * 3e3 * RADIUS * (1.317 - 0.866) / MASS;
            let [least, most] = [speed - damped, speed].map(|it| (it * it - 2.0 * G * 0.15).sqrt());
            assert!(
                highest < 0.545 + 0.15 + 0.12 && most_energy < 0.505 * speed * speed,
                "{speed}: {highest} {most_energy}"
            );
            assert!((least..1.001 * most).contains(&road.speed(car)), "{speed}: {}", road.speed(car));
        }
    }
}

#[test]
fn it_parks_on_a_turning_ferry_without_creep() {
    for mut road in worlds() {
        let body = Body::kinematic().velocity([6.0, 0.0, 8.0]).angular_velocity([0.0, 0.2, 0.0]);
        let ferry = road.world.spawn((Transform::at(-5.0, -0.5, 0.0), body, cuboid([20.0, 0.5, 20.0])));
        let car = road.add(test_car(|it| it), 7.0);
        road.drive(car, Drive::default().brake(1.0), 5.0);
        let place = |road: &Road| {
            road.sim.precise_pose(ferry).unwrap().inverse_mul(&road.sim.precise_pose(car).unwrap()).position
        };
        let before = place(&road);
        road.run(20.0);
        assert!(place(&road).distance(before) < 0.01, "{before} became {}", place(&road));
    }
}

#[test]
fn it_sags_a_sprung_bridge_by_its_weight_and_sleeps_with_it() {
    for mut road in worlds() {
        let bridge =
            road.world.spawn((Transform::at(0.0, -0.1, 0.0), Body::dynamic().mass(200.0), cuboid([2.0, 0.1, 4.0])));
        let spring = sinew::Motor::position(0.0, sinew::Spring::stiffness(1e5, 2e4));
        road.world.spawn((sinew::Connection::to_world(bridge, sinew::Joint::slider([0.0; 3], Vec3::Y).motor(spring)),));
        let car = road.add(test_car(|it| it), 0.0);
        road.run(8.0);
        assert_near("the sag", -0.1 - road.state(bridge).pose.position.y, (MASS + 200.0) * G / 1e5, 1e-3);
        assert!(road.state(car).asleep && road.state(bridge).asleep);
        road.sim.apply_impulse(bridge, Vec3::Y * 100.0).unwrap();
        road.run(0.1);
        assert!(!road.state(car).asleep);
    }
}

#[test]
fn it_grips_by_each_cells_material_and_wakes_when_its_ground_changes() {
    let mut road = Road::empty(60.0);
    let field =
        Shape::heightfield(&[0.0; 9], 3, [40.0; 2]).unwrap().with_cells([0, 0], 2, &[0, 1, 0, 1].map(Some)).unwrap();
    let materials = [1.0, 0.1].map(|friction| Material::default().friction(friction));
    let ground = road.world.spawn((Collider::new(field.clone()).triangle_materials(&materials),));
    let car = road.add(test_car(|it| it), 0.0);
    road.run(2.0);
    let under =
        Vec::from_iter(road.wheels(car).iter().map(|it| (it.ground.unwrap().material, it.ground.unwrap().friction)));
    assert_eq!(under, [(1, 0.1), (0, 1.0), (1, 0.1), (0, 1.0)]);
    assert!(road.state(car).asleep);

    road.world.get::<&mut Collider>(ground).unwrap().shape = field.with_heights([0, 0], 3, &[-0.1; 9]).unwrap();
    road.run(3.0);
    assert_near("the height", road.state(car).pose.position.y, 0.445, 0.002);
    road.world.despawn(ground).unwrap();
    assert_share("the fall", road.acceleration(car, 1.0).y, -G, 0.001);
}

#[test]
fn a_belt_spins_free_wheels_and_carries_braked_ones() {
    let mut road = Road::empty(60.0);
    road.world.spawn((Transform::at(0.0, -0.5, 0.0), cuboid([50.0, 0.5, 50.0]).surface_velocity([0.0, 0.0, 3.0])));
    let car = road.add(test_car(|it| it), 0.0);
    road.run(2.0);
    assert_near("the spin", road.wheels(car)[0].spin, -10.0, 0.01);
    road.drive(car, Drive::default().brake(1.0), 2.0);
    assert_near("the velocity", road.state(car).velocity.z, 3.0, 0.01);
}

#[test]
fn it_drives_round_a_planet_far_from_the_origin() {
    let (mut road, centre) = (Road::empty(60.0), DVec3::new(1e7, -3e6, 2e6));
    road.sim.set_gravity_fields(&[GravityField::planet(60.0, G).at(Position(centre))]).unwrap();
    road.world.spawn((Transform::IDENTITY, Position(centre), Collider::new(Shape::sphere(60.0).unwrap())));
    let start = Position(centre + DVec3::Y * 60.7);
    let car = road.world.spawn((
        Transform::IDENTITY,
        start,
        Body::dynamic().mass(1200.0),
        cuboid([0.9, 0.4, 2.0]),
        Vehicle::car(),
    ));
    let mut lowest = 0f64;
    road.watch(45.0, |road| {
        road.sim.drive(car, throttle((10.0 - road.speed(car)).clamp(0.0, 1.0))).unwrap();
        let place = road.sim.precise_pose(car).unwrap().position - centre;
        assert!((place.length() - 60.7).abs() < 0.1 && place.x.abs() < 0.5, "{place}");
        lowest = lowest.min(place.y);
    });
    assert!(lowest < -60.0);
}
