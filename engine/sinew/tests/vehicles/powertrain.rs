//! The engine, gears, differentials, brakes and aids.

use sinew::vehicle::{Engine, Gearbox};
use sinew::{Transform, math};

use crate::*;

/// 200 N·m from 100 to 600 rad/s, through ratios of 8 and 4.
fn powered(vehicle: Vehicle) -> Vehicle {
    vehicle.engine(Engine::new(&[[100.0, 200.0], [600.0, 200.0]]).inertia(0.2)).gearbox(Gearbox::new(&[8.0, 4.0]))
}

#[test]
fn in_gear_it_gains_speed_by_its_torque_over_all_its_inertia() {
    for (gear, ratio, speed) in [(1, 8.0, 10.0), (2, 4.0, 20.0)] {
        for mut road in roads() {
            let car = road.add(powered(test_car(|it| it)), speed);
            road.drive(car, throttle(1.0).gear(gear), 1.0);
            let gearing = ratio / RADIUS;
            assert_share(
                "the acceleration",
                road.acceleration(car, 1.0).z,
                200.0 * gearing / (ROLLING_MASS + 0.2 * gearing * gearing),
                0.01,
            );
            let spin = road.wheels(car).iter().map(|wheel| wheel.spin).sum::<f32>() / 4.0;
            assert_share("the engine's speed", road.sim.vehicle(car).unwrap().engine_speed(), ratio * spin, 1e-4);
        }
    }
}

#[test]
fn it_changes_up_to_its_limit_and_an_open_clutch_passes_nothing() {
    for mut road in roads() {
        let car = road.add(powered(test_car(|it| it)), 0.0);
        road.drive(car, throttle(1.0).clutch(1.0), 2.0);
        assert!(
            road.speed(car).abs() < 1e-3 && (600.0..640.0).contains(&road.sim.vehicle(car).unwrap().engine_speed())
        );
        road.drive(car, throttle(1.0), 40.0);
        assert_eq!(road.sim.vehicle(car).unwrap().gear(), 2);
        assert!((45.0..48.0).contains(&road.speed(car)), "{}", road.speed(car));
    }
}

#[test]
fn a_throttle_against_its_way_brakes_and_then_reverses() {
    for mut road in roads() {
        let car = road.add(powered(test_car(|it| it)), 15.0);
        road.drive(car, throttle(-1.0), 1.0);
        assert_near("the speed", road.speed(car), 15.0 - 0.77 * G, 0.5);
        road.run(3.0);
        assert!(road.speed(car) < -4.0 && road.sim.vehicle(car).unwrap().gear() == -1);
    }
}

#[test]
fn abs_and_traction_control_hold_near_the_peak_and_without_them_it_slides() {
    for (mut road, aided) in
        worlds().flat_map(|it| [(Road::empty(it.hz).with_floor(0.2), true), (it.with_floor(0.2), false)])
    {
        let vehicle = powered(test_car(|it| it.grip(1.0).slide_grip(0.6))).abs(aided).traction_control(aided);
        let (car, expected) = (road.add(vehicle, 6.0), if aided { 0.96 } else { 0.6 } * 0.2 * G);
        road.drive(car, throttle(1.0).gear(1), 1.5);
        assert_share("the acceleration", road.acceleration(car, 0.5).z, expected, 0.03);
        road.drive(car, Drive::default().brake(1.0).gear(0), 0.5);
        assert_share("the braking", -road.acceleration(car, 1.0).z, expected, 0.03);
    }
}

#[test]
fn with_one_wheel_on_ice_only_a_limited_slip_differential_pulls_away() {
    for (mut road, limited) in worlds().flat_map(|it| [(Road::empty(it.hz), 0.0), (it, 1.0)]) {
        for (side, friction) in [(1.0, 0.0), (-1.0, 1.0)] {
            road.world.spawn((Transform::at(50.0 * side, -0.5, 0.0), cuboid([50.0, 0.5, 500.0]).friction(friction)));
        }
        let vehicle = powered(test_car(|it| it.drive(f32::from(it.position.z < 0.0))))
            .traction_control(false)
            .limited_slip(limited);
        let car = road.add(vehicle, 0.0);
        // An open one passes a little on until the engine is at its limit. The other soon pulls it onto the ice.
        road.drive(car, throttle(0.4).gear(1), if limited > 0.0 { 1.5 } else { 6.0 });
        let (gain, wheels) = (road.acceleration(car, 1.0).length(), road.wheels(car));
        assert_eq!((gain > 0.15, wheels[2].spin > 1.5 * wheels[3].spin), (limited > 0.0, limited == 0.0), "{gain}");
    }
}

#[test]
fn its_wheels_are_square_to_one_centre_and_the_handbrake_locks_the_rear_ones() {
    for mut road in roads() {
        let car = road.add(test_car(|it| it).max_steer(0.5), 2.0);
        road.drive(car, Drive::default().steer(1.0).gear(0), 1.0);
        let (wheels, radius) = (road.wheels(car), 2.0 * HALF_BASE / math::tan(0.5));
        for (wheel, side) in wheels.iter().zip([-HALF_TRACK, HALF_TRACK]) {
            assert_share("a wheel's angle", math::tan(wheel.steer), 2.0 * HALF_BASE / (radius + side), 1e-3);
        }
        road.drive(car, Drive::default().handbrake(1.0).gear(0), 0.1);
        assert_eq!(Vec::from_iter(road.wheels(car).iter().map(|wheel| wheel.spin == 0.0)), [false, false, true, true]);
    }
}
