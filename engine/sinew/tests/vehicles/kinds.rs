//! Vehicles of each kind and size, with no tuning.

use sinew::glam::Vec3;
use sinew::{Connection, Follower, Joint, Path, Sea, Timing, VehicleKind, math};

use crate::*;

/// Half extents and masses: a toy, a kart, a car, a van and a lorry.
const SIZES: [([f32; 3], f32); 5] = [
    ([0.09, 0.04, 0.17], 2.0),
    ([0.6, 0.15, 0.9], 150.0),
    ([0.9, 0.5, 2.1], 1400.0),
    ([1.0, 1.0, 2.6], 3000.0),
    ([1.25, 1.5, 4.5], 20e3),
];

impl Road {
    /// A little over the floor.
    pub fn add_untuned(&mut self, kind: VehicleKind, size @ (half, _): ([f32; 3], f32)) -> Entity {
        self.add_sized(Vehicle::new(kind), size, [0.0, half[1] + 0.25 * half[2], 0.0], 0.0)
    }
}

#[test]
fn from_a_toy_to_a_lorry_it_drives_turns_stops_and_sleeps() {
    for (size @ (half, _), friction) in SIZES.into_iter().flat_map(|size| [(size, 0.6), (size, 1.5)]) {
        for mut road in worlds().take(2).map(|it| it.with_floor(friction)) {
            println!("{size:?} on {friction}");
            let (car, pace) = (road.add_untuned(VehicleKind::Car, size), (half[2] / 2.1).sqrt());
            road.drive(car, throttle(1.0), 6.0 * pace);
            let state = road.state(car);
            assert!(
                road.speed(car) > 15.0 * pace.min(pace.recip()) && state.pose.position.x.abs() < 0.01 * half[2],
                "{state:?}"
            );
            for steer in [1.0, -1.0, 1.0] {
                road.sim.drive(car, throttle(0.7).steer(steer)).unwrap();
                road.watch(2.5 * pace, |road| {
                    let (state, up) = (road.state(car), road.up(car));
                    let drift = (state.pose.rotation.conjugate() * state.velocity.normalize()).x;
                    assert!(up.y > 0.97 && drift.abs() < 0.2, "{up} {drift}");
                });
                let state = road.state(car);
                assert!(steer * state.angular_velocity.y * state.velocity.length() > 0.2 * G, "{state:?}");
            }
            let speed = road.speed(car);
            road.drive(car, Drive::default().brake(1.0), speed / (0.55 * G) + 0.5 * pace);
            assert!(road.speed(car).abs() < 0.05 * speed && road.up(car).y > 0.97);
            road.run(4.0);
            assert!(road.state(car).asleep);
        }
    }
}

#[test]
fn it_keeps_its_line_when_it_brakes_hard_out_of_a_fast_bend() {
    for (mut road, size) in worlds().zip(&SIZES[1..]).map(|(road, &size)| (road.with_floor(0.6), size)) {
        let car = road.add_sized(Vehicle::car(), size, [0.0, size.0[1] + 0.15 * size.0[2], 0.0], 40.0);
        road.drive(car, throttle(0.5).steer(0.6), 2.0);
        road.sim.drive(car, Drive::default().brake(1.0).steer(0.3)).unwrap();
        road.watch(3.0, |road| {
            let state = road.state(car);
            assert!((state.pose.rotation.conjugate() * state.velocity.normalize()).x.abs() < 0.2, "{state:?}");
        });
    }
}

#[test]
fn a_motorcycle_leans_by_its_turn_and_stands_when_it_stops() {
    for (mut road, speed) in roads().flat_map(|it| [(Road::empty(it.hz).with_floor(1.0), 8.0), (it, 25.0)]) {
        let bike = road.add_untuned(VehicleKind::Motorcycle, ([0.15, 0.3, 1.0], 250.0));
        for (steer, seconds) in [(0.0, 7.0), (-1.0, 2.0), (0.7, 5.0)] {
            road.watch(seconds, |road| {
                road.sim.drive(bike, throttle((speed - road.speed(bike)).clamp(0.0, 1.0)).steer(steer)).unwrap();
            });
        }
        let (state, up) = (road.state(bike), road.up(bike));
        let (lean, expected) = (
            up.dot(Vec3::Y.cross(state.velocity).normalize()) / up.y,
            state.velocity.length() * state.angular_velocity.y / G,
        );
        assert!(expected > 0.3, "{expected}");
        assert_share("the tangent of the lean", lean, expected, 0.03);
        road.drive(bike, Drive::default().brake(1.0), 9.0);
        assert!(road.up(bike).y > 0.998 && road.state(bike).asleep, "{:?}", road.state(bike));
    }
}

#[test]
fn a_tank_turns_on_the_spot() {
    for mut road in worlds().map(|it| it.with_floor(0.6)) {
        let tank = road.add_untuned(VehicleKind::Tracked, ([1.7, 0.7, 3.3], 40e3));
        road.drive(tank, Drive::default().steer(1.0), 6.0);
        let (state, wheels) = (road.state(tank), road.wheels(tank));
        assert!(state.angular_velocity.y > 0.5 && state.pose.position.with_y(0.0).length() < 0.1, "{state:?}");
        assert!(
            wheels
                .iter()
                .all(|it| (it.spin + wheels[1].spin.copysign(it.pose.position.x)).abs() < 0.02 * wheels[1].spin)
        );
    }
}

#[test]
fn on_a_steep_hill_it_climbs_without_hunting_for_a_gear() {
    let tank = (VehicleKind::Tracked, ([1.7, 0.7, 3.3], 40e3));
    let cases = [
        (tank, 0.3),
        (tank, 0.45),
        (tank, 0.6),
        ((VehicleKind::Car, SIZES[2]), 0.36),
        ((VehicleKind::Car, SIZES[4]), 0.3),
    ];
    for ((kind, size), gradient) in cases {
        let mut hill = Road::empty(60.0).with_floor(0.6).sloped(gradient);
        let (car, mut gear) = (hill.add_untuned(kind, size), 1);
        hill.drive(car, Drive::default().brake(1.0), 2.0);
        hill.sim.drive(car, throttle(1.0)).unwrap();
        hill.watch(25.0, |hill| {
            let now = hill.sim.vehicle(car).unwrap().gear();
            assert!(now >= std::mem::replace(&mut gear, now), "{kind:?} changed down on {gradient}");
        });
        assert!(hill.speed(car) > 2.0 && hill.state(car).pose.position.x.abs() < 0.05, "{:?}", hill.state(car));
    }
}

#[test]
fn no_keys_that_a_player_holds_spin_it() {
    let bike = (VehicleKind::Motorcycle, ([0.15, 0.3, 1.0], 250.0));
    for (kind, size) in [bike, (VehicleKind::Car, SIZES[1]), (VehicleKind::Car, SIZES[2])] {
        for (mut road, pedal) in worlds().flat_map(|it| [(Road::empty(it.hz), -1.0), (it, 1.0)]) {
            road = road.with_floor(0.6);
            let car = road.add_untuned(kind, size);
            road.drive(car, throttle(pedal), 8.0);
            for (pedal, steer) in [(pedal, 1.0), (pedal, -1.0), (0.0, 1.0), (0.6 * pedal, 1.0)] {
                road.sim.drive(car, throttle(pedal).steer(steer)).unwrap();
                road.watch(3.0, |road| {
                    let state = road.state(car);
                    let across = (state.pose.rotation * Vec3::Z).cross(state.velocity).y.abs();
                    assert!(across < 1.0 + 0.25 * state.velocity.length(), "{kind:?} {pedal} {steer}: {state:?}");
                });
            }
        }
    }
}

#[test]
fn a_trailer_follows_inside_its_tractors_circle() {
    for mut road in roads() {
        let car = road.add_untuned(VehicleKind::Car, SIZES[2]);
        let trailer =
            road.add_sized(Vehicle::new(VehicleKind::Trailer), ([0.9, 0.5, 2.1], 900.0), [0.0, 1.025, -5.5], 0.0);
        let hitch = road.world.spawn((Connection::new(car, trailer, Joint::ball([0.0, 0.6, -1.6])),));
        road.watch(30.0, |road| {
            road.sim.drive(car, throttle((2.0 - road.speed(car)).clamp(0.0, 1.0)).steer(0.4)).unwrap()
        });
        // Its axle is square to the drawbar, so the three make a right triangle with the centre.
        let radius = |point: Vec3| {
            road.sim.velocity_at(trailer, point).unwrap().length() / road.state(trailer).angular_velocity.y
        };
        let hitch = road.sim.physics().joint_frames(road.sim.joint_id(hitch).unwrap()).unwrap()[1].position.as_vec3();
        let axle = road.state(trailer).pose.transform_point(road.wheels(trailer)[0].pose.position.with_x(0.0));
        let drawbar = (hitch - axle).with_y(0.0).length();
        assert_share(
            "its axle's radius",
            radius(axle),
            (radius(hitch) * radius(hitch) - drawbar * drawbar).sqrt(),
            0.005,
        );
        assert_share(
            "its rate of turn",
            road.state(trailer).angular_velocity.y,
            road.state(car).angular_velocity.y,
            0.02,
        );
    }
}

#[test]
fn a_boat_is_driven_and_steered_in_water_alone() {
    for mut road in worlds() {
        let boat = road.add_sized(Vehicle::new(VehicleKind::Boat), ([1.1, 0.5, 3.0], 4000.0), [0.0, 0.2, 0.0], 0.0);
        road.drive(boat, throttle(1.0), 1.0 / 30.0);
        assert_eq!(road.state(boat).velocity.z, 0.0);
        road.world.spawn((Sea::new().build().unwrap(),));
        road.drive(boat, throttle(1.0), 10.0);
        assert!(road.speed(boat) > 4.0 && road.state(boat).pose.position.x.abs() < 0.05, "{:?}", road.state(boat));
        road.drive(boat, throttle(1.0).steer(1.0), 3.0);
        assert!(road.state(boat).angular_velocity.y > 0.3 && road.up(boat).y > 0.95, "{:?}", road.state(boat));
        assert!(road.speed(boat) > 3.0, "it spins on the spot");
        road.drive(boat, Drive::default().brake(1.0), 10.0);
        assert!(road.speed(boat).abs() < 0.05);
    }
}

#[test]
fn a_follower_drives_each_kind_along_its_path_and_stops_at_the_end() {
    let points =
        Vec::from_iter((0..12).map(|at| Vec3::new(12.0 * (1.0 - math::cos(at as f32 * 0.9)), 1.0, at as f32 * 15.0)));
    let path = Path::through(&points).unwrap();
    for (kind, size) in [
        (VehicleKind::Car, SIZES[2]),
        (VehicleKind::Car, SIZES[4]),
        (VehicleKind::Motorcycle, ([0.15, 0.3, 1.0], 250.0)),
        (VehicleKind::Tracked, ([1.7, 0.7, 3.3], 40e3)),
    ] {
        let mut road = Road::empty(60.0).with_floor(0.6);
        let car = road.add_untuned(kind, size);
        road.world.insert_one(car, Follower::new(&path, Timing::speed(12.0)).unwrap()).unwrap();
        let mut furthest = 0f32;
        road.watch(70.0, |road| {
            let place = road.state(car).pose.position.with_y(1.0);
            furthest = furthest.max(path.nearest(place).position.distance(place));
        });
        let (state, length) = (road.state(car), 2.0 * size.0[2]);
        assert!(furthest < 0.6 + 0.15 * length, "{kind:?} strayed by {furthest}");
        assert!(
            state.asleep && state.pose.position.with_y(1.0).distance(points[11]) < 0.3 + 0.15 * length,
            "{kind:?} {state:?}"
        );
    }
}

#[test]
fn a_follower_slows_for_a_bend_by_the_grip_that_the_moons_gravity_gives() {
    let points =
        Vec::from_iter((0..8).map(|at| Vec3::new(12.0 * (1.0 - math::cos(at as f32 * 0.9)), 1.0, at as f32 * 15.0)));
    let (path, mut road) = (Path::through(&points).unwrap(), Road::empty(60.0).with_floor(0.6));
    let mut settings = road.sim.settings();
    settings.gravity = Vec3::NEG_Y * 1.62;
    road.sim.set_settings(settings).unwrap();
    let car = road.add_untuned(VehicleKind::Car, SIZES[2]);
    road.world.insert_one(car, Follower::new(&path, Timing::speed(12.0)).unwrap()).unwrap();
    let mut furthest = 0f32;
    road.watch(70.0, |road| {
        let place = road.state(car).pose.position.with_y(1.0);
        furthest = furthest.max(path.nearest(place).position.distance(place));
    });
    assert!(furthest < 0.6 + 0.3 * SIZES[2].0[2], "it strayed by {furthest}");
    assert!(road.state(car).pose.position.z > 100.0);
}
