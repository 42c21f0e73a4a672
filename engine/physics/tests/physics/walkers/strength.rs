//! A walker has a person's mass and force, and feels what it does.

use glam::{Quat, Vec3};
use sinew_core::Workers;
use sinew_physics::{Body, BodyId, BodyKind, Collider, Filter, Joint, Shape, Snapshot, Walker};

use super::{Stage, going, stages};
use crate::samples::hash;

const GRAVITY: f32 = 9.81;

impl Stage {
    /// A box that nothing slows, clear of the floor.
    fn car(&mut self, mass: f32, centre: Vec3, velocity: Vec3) -> BodyId {
        let body = Body::dynamic().mass(mass).gravity_scale(0.0).velocity(velocity).locked_rotation([true; 3]);
        self.add(centre, Quat::IDENTITY, body, [1.0, 0.3, 1.0])
    }

    /// A deck that slides on the floor with no friction. Its top is 0.2 m up.
    fn raft(&mut self, mass: f32) -> BodyId {
        let boards = Collider::new(Shape::cuboid([8.0, 0.1, 2.0]).unwrap()).friction(0.0);
        self.physics.add_body(self.origin + Vec3::Y * 0.1, Body::dynamic().mass(mass), [boards]).unwrap()
    }

    fn velocity(&self, id: BodyId) -> Vec3 {
        self.physics.state(id).unwrap().velocity
    }
}

#[test]
fn a_heavy_body_carries_a_walker_along_and_is_slowed_by_its_braking_alone() {
    for (mass, speed, wanted) in [(1200.0, 5.0, 0.0), (1200.0, 5.0, -2.0), (20_000.0, 25.0, 0.0), (400.0, 8.0, 0.0)] {
        for mut stage in stages() {
            let car = stage.car(mass, Vec3::new(-1.31, 0.7, 0.0), Vec3::X * speed);
            let id = stage.walker(Vec3::ZERO, going(wanted, 0.0));
            stage.watch(1.5, |stage| assert!(stage.at(id).x - stage.at(car).x > 1.25, "{mass} kg {stage}"));
            let expected = (mass * speed - 800.0 * 1.5) / (mass + 80.0);
            assert!((stage.velocity(car).x - expected).abs() < 0.15, "{} for {expected} {stage}", stage.velocity(car));
            assert!(
                stage.state(id).hits().any(|hit| hit.collider.body == car) && !stage.state(id).crushed(),
                "{stage}"
            );
        }
    }
}

#[test]
fn a_heavy_body_pushes_a_row_of_walkers() {
    for mut stage in stages() {
        let car = stage.car(5000.0, Vec3::new(-1.31, 0.7, 0.0), Vec3::X * 4.0);
        let row = [0.0, 0.61, 1.22].map(|x| stage.walker([x, 0.0, 0.0], Walker::new()));
        stage.run(1.0);
        let expected = (5000.0 * 4.0 - 3.0 * 800.0) / (5000.0 + 3.0 * 80.0);
        assert!((stage.velocity(car).x - expected).abs() < 0.1, "{} for {expected} {stage}", stage.velocity(car));
        assert!(row.iter().all(|&id| stage.at(id).x > stage.at(car).x + 1.25), "{stage}");
    }
}

#[test]
fn a_walker_that_is_driven_against_a_wall_is_crushed_on_its_own_side() {
    for speed in [2.0, 20.0] {
        for mut stage in stages() {
            stage.block([0.85, 1.5, 0.0], [0.05, 1.5, 3.0]);
            let car = stage.car(1200.0, Vec3::new(-2.0, 0.7, 0.0), Vec3::X * speed);
            let (id, mut was_crushed) = (stage.walker(Vec3::ZERO, Walker::new()), false);
            stage.watch(1.5, |stage| {
                was_crushed |= stage.state(id).crushed();
                assert!(stage.at(id).x < 0.501 && stage.at(car).x < -0.7, "{} {stage}", stage.at(car));
            });
            assert!(was_crushed && stage.velocity(car).x < 0.05, "{speed} m/s {stage}");
        }
    }
}

#[test]
fn a_light_plank_bears_the_whole_weight() {
    for mass in [0.2, 2.0, 200.0] {
        for mut stage in stages() {
            let plank = stage.add([0.0, 1.0, 0.0], Quat::IDENTITY, Body::dynamic().mass(mass), [1.0, 0.05, 1.0]);
            let weld = stage.physics.add_joint(None, plank, Joint::fixed(stage.origin + Vec3::Y)).unwrap();
            let id = stage.walker([0.5, 1.05, 0.0], Walker::new());
            stage.run(0.4);
            let load = stage.physics.joint_state(weld).unwrap().force.y / GRAVITY - mass;
            assert!((load - 80.0).abs() < 1.0, "{load} kg on {mass} kg {stage}");
            stage.assert_at(id, [0.5, 1.05, 0.0], 0.005);
        }
    }
}

#[test]
fn a_rope_bridge_sags_into_two_straight_halves() {
    let (count, length) = (11, 0.5);
    for mut stage in stages() {
        // It is built in a straight line, and its far end is then drawn in to make it slack.
        let far = stage.add([5.5, 4.0, 3.0], Quat::IDENTITY, Body::kinematic(), [0.1; 3]);
        let mut planks: Vec<BodyId> = Vec::new();
        for at in (0..count).map(|index| index as f32 * length) {
            let plank = stage.add(
                [at + 0.25, 4.0, 0.0],
                Quat::IDENTITY,
                Body::dynamic().mass(0.5).linear_damping(9.0),
                [0.24, 0.02, 0.6],
            );
            let hinge = Joint::hinge(stage.origin + Vec3::new(at, 4.0, 0.0), Vec3::Z);
            stage.physics.add_joint(planks.last().copied(), plank, hinge).unwrap();
            planks.push(plank);
        }
        stage
            .physics
            .add_joint(far, planks[10], Joint::hinge(stage.origin + Vec3::new(5.5, 4.0, 0.0), Vec3::Z))
            .unwrap();
        stage.physics.set_velocity(far, [-0.2, 0.0, 0.0]).unwrap();
        stage.run(1.0);
        stage.physics.set_velocity(far, Vec3::ZERO).unwrap();
        let id = stage.walker(stage.at(planks[5]) + Vec3::Y * 0.03, Walker::new());
        stage.run(4.0);
        let half_span = 0.5 * (stage.at(far).x - length);
        let sag = (2.5 * 2.5 - half_span * half_span).sqrt();
        assert!((4.02 - stage.at(id).y - sag).abs() < 0.03, "{} for a sag of {sag} {stage}", stage.at(id));
    }
}

#[test]
fn walking_on_a_raft_leaves_their_centre_of_mass_where_it_was() {
    for mass in [40.0, 400.0] {
        for mut stage in stages() {
            let (raft, id) = (stage.raft(mass), stage.walker([0.0, 0.2, 0.0], Walker::new()));
            for speed in [0.0, 2.0, 0.0] {
                stage.physics.walk(id, Vec3::X * speed).unwrap();
                stage.run(1.5);
                let momentum = stage.velocity(id).x * 80.0 + stage.velocity(raft).x * mass;
                assert!(momentum.abs() < 2.0, "{momentum} N·s at {speed} m/s on {mass} kg {stage}");
            }
            stage.assert_at(raft, [-3.0 * 80.0 / (80.0 + mass), 0.1, 0.0], 0.05);
            stage.assert_at(id, stage.at(raft) + Vec3::new(3.0, 0.1, 0.0), 0.02);
        }
    }
}

#[test]
fn pushing_cargo_does_not_drive_the_raft() {
    for mut stage in stages() {
        let raft = stage.raft(300.0);
        let cargo = stage.add([0.75, 0.6, 0.0], Quat::IDENTITY, Body::dynamic().mass(100.0), [0.4; 3]);
        let id = stage.walker([0.0, 0.2, 0.0], going(1.0, 0.0));
        stage.run(2.0);
        stage.physics.walk(id, Vec3::ZERO).unwrap();
        stage.run(1.0);
        let momentum: f32 =
            [(raft, 300.0), (cargo, 100.0), (id, 80.0)].map(|(id, kg)| stage.velocity(id).x * kg).iter().sum();
        assert!(stage.at(cargo).x > 1.5 && momentum.abs() < 0.05 * 800.0 * 2.0, "{momentum} N·s {stage}");
    }
}

#[test]
fn a_landing_and_a_jump_share_momentum_with_the_ground() {
    for mut stage in stages() {
        let board = stage.car(240.0, Vec3::Y * 20.0, Vec3::ZERO);
        let id = stage.walker([0.0, 20.8, 0.0], Walker::new().gravity_scale(0.0));
        stage.physics.knock_back(id, [0.0, -4.0 * 80.0, 0.0]).unwrap();
        stage.run(0.5);
        assert!((stage.velocity(board).y + 1.0).abs() < 0.02 && stage.state(id).ground().is_some(), "{stage}");
        stage.physics.jump(id, 4.0).unwrap();
        stage.run(0.5);
        let speeds = [board, id].map(|id| stage.velocity(id).y);
        assert!((speeds[0] + 2.0).abs() < 0.05 && (speeds[1] - 2.0).abs() < 0.05, "{speeds:?} {stage}");
    }
}

#[test]
fn a_rope_holds_a_walker_back_and_does_not_throw_it_when_it_stops() {
    for mut stage in stages() {
        let id = stage.walker(Vec3::ZERO, going(3.0, 0.0));
        let ends = [Vec3::new(-1.0, 1.0, 0.0), Vec3::Y].map(|end| stage.origin + end);
        let rope = stage.physics.add_joint(None, id, Joint::rope(ends[0], ends[1], 2.0)).unwrap();
        stage.run(2.0);
        stage.assert_at(id, [1.0, 0.0, 0.0], 0.02);
        let force = stage.physics.joint_state(rope).unwrap().force.length();
        assert!((force - 800.0).abs() < 40.0, "{force} N {stage}");
        stage.physics.walk(id, Vec3::ZERO).unwrap();
        stage.run(1.0);
        stage.assert_at(id, [1.0, 0.0, 0.0], 0.03);
    }
}

#[test]
fn it_drags_a_light_load_and_not_a_heavy_one() {
    for (mass, travel) in [(40.0, 2.7..3.01), (400.0, -0.01..0.05)] {
        for mut stage in stages() {
            let id = stage.walker(Vec3::ZERO, going(1.0, 0.0));
            let load = stage.add([-2.0, 0.3, 0.0], Quat::IDENTITY, Body::dynamic().mass(mass), [0.5, 0.3, 0.5]);
            let ends = [Vec3::new(-1.5, 0.3, 0.0), Vec3::Y * 0.3].map(|end| stage.origin + end);
            stage.physics.add_joint(load, id, Joint::rope(ends[0], ends[1], 1.5)).unwrap();
            stage.run(3.0);
            assert!(travel.contains(&stage.at(id).x), "{} with {mass} kg {stage}", stage.at(id));
        }
    }
}

#[test]
fn a_rope_hoists_a_walker() {
    for mut stage in stages() {
        let id = stage.walker(Vec3::ZERO, Walker::new());
        let hook = stage.add([0.0, 5.0, 0.0], Quat::IDENTITY, Body::kinematic(), [0.1; 3]);
        let ends = [Vec3::Y * 5.0, Vec3::Y * 1.5].map(|end| stage.origin + end);
        let rope = stage.physics.add_joint(hook, id, Joint::rope(ends[0], ends[1], 3.5)).unwrap();
        stage.physics.set_velocity(hook, Vec3::Y * 0.5).unwrap();
        stage.run(2.0);
        stage.assert_at(id, [0.0, 1.0, 0.0], 0.02);
        let force = stage.physics.joint_state(rope).unwrap().force.length();
        assert!((force / (80.0 * GRAVITY) - 1.0).abs() < 0.05, "{force} N {stage}");
    }
}

#[test]
fn among_dynamic_bodies_it_is_still_a_kinematic_body_and_rolls_back() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    let (_, id) = (stage.raft(100.0), stage.walker([0.0, 0.2, 0.0], going(1.0, 0.0)));
    stage.car(300.0, Vec3::new(3.0, 1.0, 0.0), Vec3::NEG_X * 3.0);
    stage.run(0.5);
    let physics = &mut stage.physics;
    assert_eq!((physics.body(id).unwrap().kind, physics.mass(id)), (BodyKind::Kinematic, Ok(f32::INFINITY)));
    let above = physics.pose(id).unwrap().position + Vec3::Y * 3.0;
    let only_kinematic = Filter::new().dynamic(false).fixed(false);
    assert_eq!(physics.cast_ray(above, Vec3::NEG_Y, 9.0, &only_kinematic).unwrap().unwrap().collider.body, id);

    let mut saved = Snapshot::default();
    physics.save(&mut saved);
    let hashes = [saved.clone(), Snapshot::from_bytes(&saved.to_bytes()).unwrap()].map(|saved| {
        stage.physics.restore(&saved);
        stage.run(1.0);
        hash(&stage.physics)
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_hundred_at_one_point_part_within_two_seconds_and_stay_in_their_yard() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    stage.block([1.05, 1.5, 0.0], [0.05, 1.5, 30.0]);
    for (place, walls) in [(Vec3::NEG_X * 20.0, false), (Vec3::ZERO, true)] {
        let crowd: Vec<_> = (0..if walls { 30 } else { 100 }).map(|_| stage.walker(place, Walker::new())).collect();
        for _ in 0..120 {
            stage.physics.step(&mut Workers::serial(), 1.0 / 60.0).unwrap();
            assert!(crowd.iter().all(|&id| stage.velocity(id).length() < 3.01 && stage.at(id).x < 0.701));
        }
        let gaps = crowd.iter().flat_map(|&a| crowd.iter().filter(move |&&b| a != b).map(move |&b| (a, b)));
        let least = gaps.map(|(a, b)| stage.at(a).distance(stage.at(b))).fold(f32::MAX, f32::min);
        assert!(least > 0.57, "{least} m apart");
    }
}
