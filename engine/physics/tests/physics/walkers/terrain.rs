//! Stairs, ledges, slopes and walls.

use glam::{Quat, Vec3};
use sinew_core::{Random, math};
use sinew_physics::{Body, Filter, Physics, Shape, Walker};

use super::{Stage, going, stages};
use crate::samples::{as_mesh, pose, run, solid, terrain};

#[test]
fn stairs_are_taken_at_full_speed_without_leaving_the_ground() {
    let sizes = [(0.2, 0.3, 0.3, 2.0), (0.3, 0.25, 0.2, 6.0), (0.15, 0.3, 0.5, 1.0), (0.33, 0.4, 0.3, 3.0)];
    for (rise, tread, radius, speed) in sizes {
        for mut stage in stages() {
            for stair in 0..6 {
                let start = 1.0 + tread * stair as f32;
                stage.block([start + 6.0, rise * (stair as f32 + 0.5), 0.0], [6.0, 0.5 * rise, 20.0]);
            }
            let up = stage.walker([0.0, 0.0, -9.0], going(speed, 0.0).radius(radius));
            let slanted = stage.walker([0.0, 0.0, -7.0], going(speed, speed).radius(radius));
            let down = stage.walker([5.0, 6.0 * rise, 9.0], going(-speed, 0.0).radius(radius));
            stage.watch(6.0 / speed, |stage| {
                for id in [up, slanted, down] {
                    assert!(
                        stage.state(id).ground().is_some(),
                        "{id:?} flies at {} {stage}, rise {rise}",
                        stage.at(id)
                    );
                }
            });
            stage.assert_at(up, [6.0, 6.0 * rise, -9.0], 0.01);
            stage.assert_at(slanted, [6.0, 6.0 * rise, -1.0], 0.01);
            stage.assert_at(down, [-1.0, 0.0, 9.0], 0.01);
        }
    }
}

#[test]
fn a_ledge_is_mounted_up_to_the_step_height_at_any_pace() {
    for (step, radius, speed) in [(0.35, 0.3, 1.5), (0.6, 0.2, 0.1), (0.05, 0.5, 1.0), (0.35, 0.3, 9.0)] {
        for mut stage in stages() {
            let walker = going(speed, 0.0).step_height(step).radius(radius);
            let [climbs, refused] = [(step, -2.0), (step + 0.02, 2.0)].map(|(height, z)| {
                stage.block([radius + 20.02, 0.5 * height, z], [20.0, 0.5 * height, 1.5]);
                stage.walker([0.0, 0.0, z], walker)
            });
            stage.watch(3.0, |stage| assert!(stage.at(refused).y < 1e-3, "{} {stage}, step {step}", stage.at(refused)));
            stage.assert_at(climbs, [3.0 * speed, step, -2.0], 0.01);
            let below_middle = (radius - step - 0.02).max(0.0);
            stage.assert_at(
                refused,
                [radius + 0.02 - (radius * radius - below_middle * below_middle).sqrt(), 0.0, 2.0],
                0.002,
            );
            assert!(stage.state(refused).hits().any(|hit| hit.normal.x < 0.0));
        }
    }
}

/// A ramp that rises along X from the floor at x = 1.
fn add_ramp(stage: &mut Stage, degrees: f32, z: f32) {
    let turn = math::rotation_about(Vec3::Z, degrees.to_radians());
    stage.add(Vec3::new(1.0, 0.0, z) + turn * Vec3::new(14.0, -0.5, 0.0), turn, Body::fixed(), [15.0, 0.5, 4.0]);
}

#[test]
fn slopes_are_climbed_and_stood_on_up_to_the_limit_only() {
    for limit in [20f32, 45.0, 65.0] {
        for mut stage in stages() {
            let (gentle, walker) = ((limit - 2.0).to_radians(), Walker::new().max_slope(limit.to_radians()));
            let feet_at = |x: f32| (x - 1.0) * math::tan(gentle) + 0.3 * (math::cos(gentle).recip() - 1.0);
            add_ramp(&mut stage, limit - 2.0, -5.0);
            add_ramp(&mut stage, limit + 2.0, 5.0);
            let climbs = stage.walker([0.0, 0.0, -7.0], walker.velocity([2.0, 0.0, 0.0]));
            let stands = stage.walker([4.0, feet_at(4.0) + 0.02, -5.0], walker);
            let descends = stage.walker([8.0, feet_at(8.0), -3.0], walker.velocity([-5.0, 0.0, 0.0]));
            let refused = stage.walker([0.0, 0.0, 2.0], walker.velocity([3.0, 0.0, 1.0]));
            let slips = stage.walker([2.0, 3.5, 8.0], walker.velocity([1.0, 0.0, 0.0]));
            stage.run(0.1);
            stage.watch(2.9, |stage| {
                assert!(stage.at(refused).y < 0.01 && stage.state(descends).ground().is_some(), "{limit} {stage}")
            });
            stage.assert_at(climbs, [6.0, feet_at(6.0), -7.0], 0.01);
            stage.assert_at(stands, [4.0, feet_at(4.0), -5.0], 0.002);
            stage.assert_at(descends, [-7.0, 0.0, -3.0], 0.01);
            assert!(
                (stage.at(refused).z - 5.0).abs() < 0.01 && stage.at(slips).y < 0.01,
                "{} {limit} {stage}",
                stage.at(slips)
            );
        }
    }
}

#[test]
fn a_wall_of_panels_keeps_the_speed_along_it_and_a_corner_holds_still() {
    for mut stage in stages() {
        for panel in 0..20 {
            stage.block([1.25, 1.5, 0.5 * panel as f32], [0.25, 1.5, 0.25]);
        }
        stage.add([0.0, 1.5, 8.0], math::rotation_about(Vec3::Y, -1.0), Body::fixed(), [4.0, 1.5, 0.1]);
        let id = stage.walker(Vec3::ZERO, going(2.0, 2.0));
        stage.run(3.0);
        stage.assert_at(id, [0.7, 0.0, 6.0], 0.005);
        stage.run(2.0);
        let corner = stage.at(id);
        stage.watch(0.5, |stage| stage.assert_at(id, corner, 1e-4));
        assert!(corner.z > 8.0 && corner.z < 9.0, "{corner} {stage}");
    }
}

#[test]
fn a_crawl_far_from_the_origin_keeps_its_pace() {
    for mut stage in stages() {
        let id = stage.walker(Vec3::ZERO, going(0.02, 0.05));
        stage.run(2.0);
        stage.assert_at(id, [0.04, 0.0, 0.1], 5e-4);
    }
}

#[test]
fn a_threshold_under_a_low_lintel_and_a_bevelled_kerb_are_passed() {
    for mut stage in stages() {
        stage.block([1.0, 0.06, 0.0], [0.1, 0.06, 1.0]);
        stage.block([1.0, 2.45, 0.0], [0.1, 0.5, 1.0]);
        stage.add([3.0, 0.0, 0.0], math::rotation_about(Vec3::Z, 0.5), Body::fixed(), [0.2, 0.2, 1.0]);
        let id = stage.walker(Vec3::ZERO, going(1.0, 0.0));
        stage.run(5.0);
        stage.assert_at(id, [5.0, 0.0, 0.0], 0.02);
    }
}

#[test]
fn a_starting_overlap_is_left() {
    for mut stage in stages() {
        stage.block([10.0, 2.0, 0.0], [0.5, 2.0, 5.0]);
        let sunken = stage.walker([0.0, -0.4, 0.0], Walker::new());
        let cornered = stage.walker([9.4, -0.1, 0.0], Walker::new());
        let twins = [(); 2].map(|()| stage.walker([0.0, 0.0, 20.0], Walker::new()));
        stage.run(0.5);
        stage.assert_at(sunken, Vec3::ZERO, 1e-3);
        stage.assert_at(cornered, [9.2, 0.0, 0.0], 1e-3);
        assert!(stage.at(twins[0]).distance(stage.at(twins[1])) > 0.599 && !stage.state(cornered).crushed(), "{stage}");
    }
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    for tile in -5..5 {
        stage.block([0.4 * tile as f32, 0.75, 0.0], [0.2, 0.75, 5.0]);
    }
    let buried = stage.walker(Vec3::ZERO, Walker::new());
    stage.run(0.5);
    assert!((stage.at(buried).y - 1.5).abs() < 1e-3, "{}", stage.at(buried));
}

#[test]
fn wanderers_among_clutter_never_sink_in_or_get_stuck() {
    for seed in 0..8 {
        let (mut physics, mut random, mut hits) = (Physics::new(), Random::new(seed), Vec::new());
        let ground = terrain(&mut random).scaled([3.0, 2.0, 4.0]).unwrap();
        physics.add_body(Vec3::ZERO, Body::fixed(), [if seed % 2 == 0 { as_mesh(&ground) } else { ground }]).unwrap();
        for kind in 0..90 {
            let (shape, mut place) = (solid(&mut random, kind).scaled([1.5; 3]).unwrap(), pose(&mut random, 8.0));
            place.position.y *= 0.1;
            physics.add_body(place, Body::fixed(), [if kind % 5 == 0 { as_mesh(&shape) } else { shape }]).unwrap();
        }
        let ids: Vec<_> =
            (0..6).map(|at| physics.add_walker([at as f32 - 3.0, 3.0, 0.0], Walker::new()).unwrap()).collect();
        let mut covered = [0.0; 6];
        for step in 0..600 {
            for (&id, covered) in ids.iter().zip(&mut covered) {
                let state = physics.walker_state(id).unwrap();
                if step % 30 == 0 {
                    physics.walk(id, random.direction() * 6.0 - state.feet() * 0.5).unwrap();
                }
                if state.ground().is_some() && random.below(60) == 0 {
                    physics.jump(id, 4.0).unwrap();
                }
                physics.near_body(id, 0.0, &Filter::new(), &mut hits).unwrap();
                assert!(
                    hits.is_empty() && !state.crushed() && state.feet().y > -0.7,
                    "{seed} {step} {hits:?} {state:?}"
                );
                *covered += if step > 400 { state.velocity().with_y(0.0).length() / 60.0 } else { 0.0 };
            }
            run(&mut physics, 1);
        }
        assert!(covered.iter().all(|&metres| metres > 1.0), "{seed} {covered:?}");
    }
}

#[test]
fn a_groove_between_steep_slopes_is_ground() {
    for mut stage in stages() {
        for side in [-1.0, 1.0] {
            let turn: Quat = math::rotation_about(Vec3::Z, 1.1 * side);
            stage.add(Vec3::Y + turn * Vec3::new(2.0 * side, -0.2, 0.0), turn, Body::fixed(), [2.0, 0.2, 9.0]);
        }
        let id = stage.walker([0.5, 3.0, 0.0], going(0.0, 1.0));
        stage.run(2.0);
        stage.assert_at(id, [0.0, 0.7 + 0.3 / math::cos(1.1), 2.0], 0.005);
        assert!(stage.state(id).ground().is_some(), "{stage}");
    }
}

#[test]
fn layers_and_one_way_platforms_are_heeded() {
    let mut stage = Stage::new(60.0, Vec3::ZERO, false);
    let shelf = sinew_physics::Collider::new(Shape::cuboid([2.0, 0.05, 2.0]).unwrap());
    stage.physics.add_body([0.0, 1.95, 0.0], Body::fixed(), [shelf.clone().one_way(Vec3::Y)]).unwrap();
    stage.physics.add_body([0.0, 2.5, 0.0], Body::fixed(), [shelf.layers(2)]).unwrap();
    let id = stage.walker(Vec3::ZERO, Walker::new().mask(1));
    stage.physics.jump(id, 7.5).unwrap();
    stage.run(2.0);
    stage.assert_at(id, [0.0, 2.0, 0.0], 1e-3);
}
