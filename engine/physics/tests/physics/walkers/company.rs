//! Walkers among dynamic bodies, sensors and one another.

use glam::{Quat, Vec3};
use sinew_core::{Random, SimdLevel, Workers};
use sinew_physics::{Body, BodyId, Collider, Error, EventKind, Joint, Physics, Shape, Walker};

use super::{Stage, going, stages};
use crate::samples::{STEP, hash, solid};

#[test]
fn walkers_block_one_another() {
    for mut stage in stages() {
        let [left, right] = [-1.0, 1.0].map(|side| stage.walker([2.0 * side, 0.0, 0.0], going(-8.0 * side, 0.0)));
        let (idle, pushy) =
            (stage.walker([0.0, 0.0, 9.0], Walker::new()), stage.walker([-2.0, 0.0, 9.0], going(3.0, 0.0)));
        stage.watch(1.0, |stage| assert!(stage.at(right).x - stage.at(left).x > 0.599, "{stage}"));
        assert!(stage.at(right).x - stage.at(left).x < 0.601 && stage.at(left).x.abs() < 0.6, "{stage}");
        stage.assert_at(idle, [0.0, 0.0, 9.0], 1e-3);
        stage.assert_at(pushy, [-0.6, 0.0, 9.0], 1e-3);
        assert_eq!(stage.state(pushy).hits().next().unwrap().collider.body, idle);
    }
}

#[test]
fn a_light_crate_is_pushed_along_and_a_heavy_one_is_not() {
    for mut stage in stages() {
        let [(light, pushes), (heavy, strains)] = [(20.0, 0.0), (400.0, 9.0)].map(|(mass, z)| {
            let id = stage.add([1.0, 0.4, z], Quat::IDENTITY, Body::dynamic().mass(mass), [0.4; 3]);
            (id, stage.walker([0.0, 0.0, z], going(1.0, 0.0)))
        });
        stage.run(2.0);
        assert!(
            stage.at(pushes).x > 1.8 && (stage.at(light) - stage.at(pushes)).abs_diff_eq([0.7, 0.4, 0.0].into(), 0.05),
            "{} {} {stage}",
            stage.at(pushes),
            stage.at(light)
        );
        stage.assert_at(heavy, [1.0, 0.4, 9.0], 0.02);
        stage.assert_at(strains, [0.3, 0.0, 9.0], 0.02);
    }
}

#[test]
fn a_body_that_strikes_a_walker_shares_its_momentum() {
    for mut stage in stages() {
        let id = stage.walker(Vec3::ZERO, Walker::new().braking(0.0));
        let body = Body::dynamic().mass(240.0).gravity_scale(0.0).velocity([4.0, 0.0, 0.0]);
        let boulder = stage
            .physics
            .add_body(stage.origin + Vec3::new(-2.0, 1.0, 0.0), body, [Shape::sphere(0.5).unwrap()])
            .unwrap();
        stage.run(1.0);
        for id in [id, boulder] {
            let velocity = stage.physics.state(id).unwrap().velocity;
            assert!(velocity.abs_diff_eq(Vec3::X * 3.0, 0.3), "{id:?} {velocity} {stage}");
        }
    }
}

#[test]
fn a_walker_weighs_on_a_dynamic_body_and_lets_it_sleep() {
    for mut stage in stages() {
        let crate_ = stage.add([0.0, 0.5, 0.0], Quat::IDENTITY, Body::dynamic().mass(40.0), [0.5; 3]);
        let id = stage.walker([0.2, 1.05, 0.0], Walker::new());
        stage.run(0.4);
        let force =
            stage.physics.contacts(crate_).unwrap().map(|contact| contact.impulse * contact.normal.y).sum::<f32>()
                * stage.hz;
        assert!((force / (120.0 * 9.81) - 1.0).abs() < 0.05, "{force} {stage}");
        stage.run(2.0);
        stage.assert_at(id, [0.2, 1.0, 0.0], 0.01);
        assert!(stage.physics.state(crate_).unwrap().asleep, "{stage}");
        stage.physics.remove_body(crate_).unwrap();
        stage.run(1.0);
        assert!(stage.at(id).y.abs() < 1e-3);
    }
}

#[test]
fn a_walker_trips_a_sensor_once_even_if_it_crouches_inside() {
    for mut stage in stages() {
        let gate = Collider::new(Shape::cuboid([0.5, 1.0, 1.0]).unwrap()).sensor(true);
        stage.physics.add_body(stage.origin + Vec3::new(2.0, 1.0, 0.0), Body::fixed(), [gate]).unwrap();
        let (id, mut seen) = (stage.walker(Vec3::ZERO, going(2.0, 0.0)), Vec::new());
        for crouching in [false, true] {
            stage.physics.crouch(id, crouching).unwrap();
            stage
                .watch(1.0, |stage| seen.extend(stage.physics.events().iter().map(|event| (event.kind, event.b.body))));
        }
        assert_eq!(seen, [(EventKind::Enter, id), (EventKind::Exit, id)], "{stage}");
    }
}

#[test]
fn a_crowd_never_overlaps_and_has_one_hash_on_any_workers() {
    let crowd = |mut workers: Workers| {
        let (mut stage, mut random) = (Stage::new(60.0, Vec3::ZERO, true), Random::new(3));
        let places = (0..64).map(|at| Vec3::new((at % 8) as f32 - 3.5, 0.0, (at / 8) as f32 - 3.5) * 2.5);
        let ids: Vec<_> =
            places.map(|at| stage.walker(at, Walker::new().velocity(random.direction() - at * 0.6))).collect();
        for _ in 0..150 {
            stage.physics.step(&mut workers, STEP).unwrap();
            for (index, &a) in ids.iter().enumerate() {
                assert!(
                    ids[..index].iter().all(|&b| stage.at(a).distance(stage.at(b)) > 0.599)
                        && stage.at(a).y.abs() < 1e-4
                );
            }
        }
        hash(&stage.physics)
    };
    assert_eq!(crowd(Workers::serial().simd(SimdLevel::baseline())), crowd(Workers::with_threads(3).unwrap()));
}

#[test]
fn wading_through_loose_bodies_flings_nothing_and_presses_nothing_into_the_floor() {
    for mut stage in stages() {
        let mut random = Random::new(7);
        let bodies: Vec<_> = (0..49)
            .map(|at| {
                let (shape, size) = (solid(&mut random, at), random.between(0.3, 1.0));
                let place = stage.origin + Vec3::new((at % 7) as f32 - 3.0, 0.6, (at / 7) as f32 - 3.0);
                let collider = Collider::new(shape.scaled([size; 3]).unwrap()).density(random.between(30.0, 800.0));
                stage.physics.add_body(place, Body::dynamic(), [collider]).unwrap()
            })
            .collect();
        let walkers = [-1.5, 0.0, 1.5].map(|x| stage.walker([x, 2.0, 0.0], Walker::new()));
        for _ in 0..8 {
            for id in walkers {
                let homewards = (random.direction() * 2.0 - stage.at(id)).with_y(0.0).normalize();
                stage.physics.walk(id, homewards * 3.0).unwrap();
            }
            stage.watch(0.7, |stage| {
                for &id in bodies.iter().chain(&walkers) {
                    let (at, speed) = (stage.at(id), stage.physics.state(id).unwrap().velocity.with_y(0.0).length());
                    assert!((-0.01..2.5).contains(&at.y) && speed < 12.0, "{id:?} at {at} has {speed} m/s {stage}");
                }
            });
        }
    }
}

#[test]
fn a_walker_tips_a_see_saw_and_stays_on_it() {
    for mut stage in stages() {
        let plank = stage.add([0.0, 0.5, 0.0], Quat::IDENTITY, Body::dynamic().mass(30.0), [2.5, 0.05, 0.5]);
        stage.physics.add_joint(None, plank, Joint::hinge(stage.origin + Vec3::Y * 0.5, Vec3::Z)).unwrap();
        let id = stage.walker([-1.5, 0.55, 0.0], Walker::new());
        for (speed, lower_end) in [(0.0, -1.0), (1.5, 1.0), (0.0, 1.0)] {
            stage.physics.walk(id, [speed, 0.0, 0.0]).unwrap();
            stage.watch(2.0, |stage| {
                assert_eq!(stage.state(id).ground().map(|hit| hit.collider.body), Some(plank), "{stage}")
            });
            let end = stage.physics.state(plank).unwrap().pose.transform_point([2.5 * lower_end, -0.05, 0.0]);
            assert!(end.y < 0.03, "{end} {stage}");
        }
        assert!((stage.at(id).x - 1.5).abs() < 0.2, "{} {stage}", stage.at(id));
    }
}

#[test]
fn running_into_a_heavy_body_does_not_fling_it() {
    for mut stage in stages() {
        let blocks = [0.0, 0.03, 0.06, 0.09].map(|offset| {
            let place = Vec3::new(2.0 + offset, 0.5, 100.0 * offset);
            stage.walker(place.with_x(0.0).with_y(0.0), going(6.0, 0.0));
            (stage.add(place, Quat::IDENTITY, Body::dynamic().mass(500.0), [0.5; 3]), place)
        });
        stage.run(1.0);
        blocks.into_iter().for_each(|(block, place)| stage.assert_at(block, place, 0.01));
    }
}

#[test]
fn a_body_that_strikes_a_walker_raises_one_hit() {
    for mut stage in stages() {
        let (id, mut seen) = (stage.walker(Vec3::ZERO, Walker::new().braking(0.0)), Vec::new());
        let body = Body::dynamic().mass(20.0).gravity_scale(0.0).velocity([10.0, 0.0, 0.0]).events(true);
        let start = stage.origin + Vec3::new(-2.0, 1.0, 0.0);
        stage.physics.add_body(start, body, [Shape::sphere(0.2).unwrap()]).unwrap();
        stage.watch(0.5, |stage| {
            seen.extend(stage.physics.events().iter().filter(|it| it.kind == EventKind::Hit).copied())
        });
        // With no bounce, the impulse is the closing speed times the reduced mass.
        let [hit] = seen[..] else { panic!("{seen:?} {stage}") };
        assert!((hit.impulse - 10.0 * 16.0).abs() < 2.0 && (hit.speed - 10.0).abs() < 0.1, "{hit:?} {stage}");
        assert!(hit.a.body == id && hit.normal.x < -0.99);
    }
}

#[test]
fn what_a_walker_leaves_wakes_however_it_leaves() {
    type Way = fn(&mut Physics, BodyId) -> Result<(), Error>;
    let ways: [Way; 4] = [
        |physics, id| physics.jump(id, 5.0),
        |physics, id| physics.teleport(id, [9.0, 0.0, 0.0]),
        |physics, id| physics.set_body(id, Body::kinematic().enabled(false)),
        |physics, id| physics.remove_body(id),
    ];
    for leave in ways {
        let mut stage = Stage::new(60.0, Vec3::ZERO, false);
        let plate = stage.add([0.0, 0.5, 0.0], Quat::IDENTITY, Body::dynamic().mass(40.0), [0.5; 3]);
        let id = stage.walker([0.0, 1.0, 0.0], Walker::new());
        stage.run(2.0);
        assert!(stage.physics.state(plate).unwrap().asleep);
        leave(&mut stage.physics, id).unwrap();
        stage.run(0.1);
        assert!(!stage.physics.state(plate).unwrap().asleep);
    }
}

#[test]
fn what_is_welded_to_a_walker_does_not_block_it() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    let id = stage.walker(Vec3::ZERO, going(3.0, 0.0));
    let shield = stage.add([0.3, 1.0, 0.0], Quat::IDENTITY, Body::dynamic().mass(5.0), [0.15; 3]);
    stage.physics.add_joint(id, shield, Joint::fixed([0.3, 1.0, 0.0])).unwrap();
    stage.run(2.0);
    // They share its first stride's momentum, and 800 N make up the rest.
    let lost = (15.0 / 85.0) * (15.0 / 85.0) / (2.0 * 800.0 / 85.0);
    stage.assert_at(id, [6.0 - lost, 0.0, 0.0], 1e-3);
    stage.assert_at(shield, [6.3, 1.0, 0.0], 0.01);
}
