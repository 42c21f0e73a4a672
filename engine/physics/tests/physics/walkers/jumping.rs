//! Jumps, falls, crouching and knock-back.

use glam::Vec3;
use sinew_physics::{Filter, Walker};

use super::{going, stages};

const GRAVITY: f32 = 9.81;

#[test]
fn a_jump_follows_the_parabola_and_a_ceiling_ends_it() {
    for mut stage in stages() {
        let ceiling = stage.block([0.0, 2.5, 5.0], [1.0, 0.5, 1.0]);
        let [free, roofed] = [(0.0, 1.0), (5.0, 0.0)].map(|(z, speed)| stage.walker([0.0, 0.0, z], going(speed, 0.0)));
        let mut bumped = false;
        stage.run(0.1);
        for id in [free, roofed] {
            stage.physics.jump(id, 5.0).unwrap();
        }
        stage.watch(0.5, |stage| bumped |= stage.state(roofed).hits().any(|hit| hit.collider.body == ceiling));
        stage.assert_at(free, [0.6, 2.5 - GRAVITY / 8.0, 0.0], 1e-3);
        assert!(bumped && stage.state(roofed).ground().is_some() && stage.state(free).ground().is_none(), "{stage}");
        stage.run(0.6);
        stage.assert_at(free, [1.2, 0.0, 0.0], 1e-3);
    }
}

#[test]
fn running_off_a_cliff_is_a_fall_not_a_snap() {
    for mut stage in stages() {
        stage.block([-5.0, 5.0, 0.0], [5.0, 5.0, 5.0]);
        let id = stage.walker([-3.0, 10.0, 0.0], going(6.0, 0.0));
        stage.run(1.0);
        let drop = 10.0 - stage.at(id).y;
        assert!((drop - GRAVITY / 8.0).abs() < 0.15 && (stage.at(id).x - 3.0).abs() < 0.02, "{} {stage}", stage.at(id));
    }
}

#[test]
fn a_crouching_walker_passes_under_a_beam_and_stands_up_after_it() {
    for mut stage in stages() {
        stage.block([2.0, 1.8, 0.0], [1.0, 0.5, 5.0]);
        let id = stage.walker(Vec3::ZERO, going(1.0, 0.0));
        let top = |stage: &super::Stage| {
            let above = stage.origin + stage.at(id) + Vec3::Y * 9.0;
            stage.physics.cast_ray(above, Vec3::NEG_Y, 9.0, &Filter::new().fixed(false)).unwrap().unwrap().point.y
        };
        stage.run(1.0);
        stage.assert_at(id, [0.7, 0.0, 0.0], 1e-3);
        stage.physics.crouch(id, true).unwrap();
        stage.run(1.0);
        stage.physics.crouch(id, false).unwrap();
        stage.run(1.0);
        assert!(stage.state(id).crouched() && (top(&stage) - 1.2).abs() < 0.005, "{stage}");
        stage.run(1.0);
        stage.assert_at(id, [3.7, 0.0, 0.0], 2e-3);
        assert!(!stage.state(id).crouched() && (top(&stage) - 1.8).abs() < 0.005, "{stage}");
    }
}

#[test]
fn knock_back_skids_as_far_as_the_braking_allows() {
    for mut stage in stages() {
        stage.block([1.0, 1.0, 5.0], [0.2, 1.0, 1.0]);
        let [skids, walled, blasted] =
            [0.0, 5.0, 20.0].map(|z| stage.walker([0.0, 0.0, z], Walker::new().mass(50.0).braking(8.0)));
        stage.run(0.1);
        for id in [skids, walled] {
            stage.physics.knock_back(id, [200.0, 0.0, 0.0]).unwrap();
        }
        let blast = stage.origin + Vec3::new(1.297, 1.0, 20.0);
        assert_eq!(stage.physics.explode(blast, 2.0, 400.0, &Filter::new()), Ok(1));
        stage.run(1.0);
        stage.assert_at(skids, [1.0, 0.0, 0.0], 1e-3);
        stage.assert_at(walled, [0.5, 0.0, 5.0], 1e-3);
        stage.assert_at(blasted, [-1.0, 0.0, 20.0], 2e-3);
    }
}

#[test]
fn gravity_across_its_up_bends_a_fall_and_leaves_a_stand_alone() {
    for mut stage in stages() {
        let mut settings = stage.physics.settings();
        settings.gravity = Vec3::new(5.0, -GRAVITY, 0.0);
        stage.physics.set_settings(settings).unwrap();
        let [falling, standing] = [[0.0, 9.0, 0.0], [0.0, 0.0, 3.0]].map(|feet| stage.walker(feet, Walker::new()));
        stage.run(1.0);
        stage.assert_at(falling, [2.5, 9.0 - 0.5 * GRAVITY, 0.0], 1e-3);
        stage.assert_at(standing, [0.0, 0.0, 3.0], 1e-3);
    }
}
