//! Platforms, lifts and walls that move.

use glam::{Quat, Vec3};
use sinew_core::math;
use sinew_physics::{Body, Collider, Shape, Walker};

use super::{going, stages};

#[test]
fn riders_keep_their_places_on_a_deck_that_starts_stops_and_drops() {
    for mut stage in stages() {
        let deck = stage.add([0.0, 19.9, 0.0], Quat::IDENTITY, Body::kinematic(), [3.0, 0.1, 3.0]);
        let places = [Vec3::new(0.0, 0.1, 0.0), Vec3::new(0.61, 0.1, 0.0)];
        let riders = places.map(|place| stage.walker(place.with_y(20.0), Walker::new()));
        stage.run(0.1);
        for velocity in [[1.5, 0.0, 0.5], [0.0; 3], [0.0, 4.0, 0.0], [-12.0, -8.0, 0.0], [12.0, 0.0, 0.0], [0.0; 3]] {
            stage.physics.set_velocity(deck, velocity).unwrap();
            stage.watch(0.5, |stage| {
                for (rider, place) in riders.into_iter().zip(places) {
                    stage.assert_at(rider, stage.at(deck) + place, 3e-3);
                    assert_eq!(stage.state(rider).ground().unwrap().collider.body, deck);
                }
            });
        }
        stage.physics.set_velocity(deck, [3.0, 0.0, 0.0]).unwrap();
        stage.physics.walk(riders[0], [0.0, 0.0, 1.0]).unwrap();
        stage.run(0.1);
        stage.physics.jump(riders[1], 4.0).unwrap();
        stage.run(1.9);
        stage.assert_at(riders[0], stage.at(deck) + places[0] + Vec3::Z * 2.0, 5e-3);
        stage.assert_at(riders[1], stage.at(deck) + places[1], 0.05);
    }
}

#[test]
fn a_walker_put_on_a_moving_deck_rides_it_from_the_first_step() {
    for mut stage in stages() {
        let deck =
            stage.add([0.0, 19.9, 0.0], Quat::IDENTITY, Body::kinematic().velocity([6.0, -3.0, 0.0]), [1.0, 0.1, 1.0]);
        let rider = stage.walker([0.0, 20.02, 0.0], Walker::new());
        stage.watch(1.0, |stage| stage.assert_at(rider, stage.at(deck) + Vec3::Y * 0.1, 3e-3));
    }
}

#[test]
fn a_turntable_turns_its_rider_and_a_belt_carries_one() {
    for mut stage in stages() {
        let table = stage.add([0.0, 0.9, 0.0], Quat::IDENTITY, Body::kinematic(), [3.0, 0.1, 3.0]);
        let belt = Collider::new(Shape::cuboid([20.0, 0.1, 1.0]).unwrap()).surface_velocity([1.0, 0.0, 0.0]);
        stage.physics.add_body(stage.origin + Vec3::new(0.0, 0.9, 9.0), Body::fixed(), [belt]).unwrap();
        let [rider, carried] = [[2.0, 1.0, 0.0], [0.0, 1.0, 9.0]].map(|feet| stage.walker(feet, Walker::new()));
        stage.run(0.1);
        let start = stage.at(carried);
        stage.physics.set_angular_velocity(table, [0.0, 2.0, 0.0]).unwrap();
        stage.run(4.0);
        let turn = math::rotation_about(Vec3::Y, 8.0);
        stage.assert_at(rider, turn * Vec3::new(2.0, 1.0, 0.0), 0.01);
        assert!(stage.physics.state(rider).unwrap().pose.rotation.dot(turn).abs() > 0.9999, "{stage}");
        stage.assert_at(carried, start + Vec3::X * 4.0, 2e-3);
    }
}

#[test]
fn a_moving_wall_pushes_a_walker_however_thin_and_fast() {
    for (speed, wanted) in [(1.0, 0.0), (1.0, -3.0), (20.0, 0.0), (90.0, 0.0), (200.0, -3.0)] {
        for mut stage in stages() {
            let wall = stage.add(
                [-1.0, 1.55, 0.0],
                Quat::IDENTITY,
                Body::kinematic().velocity([speed, 0.0, 0.0]),
                [0.02, 1.5, 3.0],
            );
            let id = stage.walker([0.5, 0.0, 0.0], going(wanted, 0.0));
            stage.run(2.0);
            stage.assert_at(id, [stage.at(wall).x + 0.32, 0.0, 0.0], 2e-3);
            assert!(
                stage.state(id).hits().any(|hit| hit.collider.body == wall) && !stage.state(id).crushed(),
                "{stage}"
            );
        }
    }
}

#[test]
fn a_squeezed_walker_is_crushed_and_stays_out_of_static_geometry() {
    for mut stage in stages() {
        stage.block([1.1, 1.5, 0.0], [0.1, 1.5, 3.0]);
        let wall =
            stage.add([-1.0, 1.55, 0.0], Quat::IDENTITY, Body::kinematic().velocity([1.0, 0.0, 0.0]), [0.5, 1.5, 3.0]);
        let press =
            stage.add([0.0, 3.2, 9.0], Quat::IDENTITY, Body::kinematic().velocity([0.0, -1.0, 0.0]), [2.0, 0.5, 2.0]);
        let [walled, pressed] = [0.0, 9.0].map(|z| stage.walker([0.0, 0.0, z], Walker::new()));
        let crushed = |stage: &super::Stage| [walled, pressed].map(|id| stage.state(id).crushed());
        stage.watch(0.9, |stage| assert_eq!(crushed(stage), [false; 2], "{stage}"));
        stage.run(0.2);
        assert_eq!(crushed(&stage), [true; 2], "{stage}");
        stage.assert_at(walled, [0.7, 0.0, 0.0], 1e-3);
        stage.assert_at(pressed, [0.0, 0.0, 9.0], 1e-3);
        for id in [wall, press] {
            stage.physics.remove_body(id).unwrap();
        }
        stage.run(0.1);
        assert_eq!(crushed(&stage), [false; 2]);
    }
}
