//! Each kind of joint leaves the motion that it should, and no other.

use std::f32::consts::TAU;

use glam::Vec3;
use sinew_core::{Isometry, math};
use sinew_physics::{Body, Joint, JointAxis, Shape, Spring};

use super::rig::{GRAVITY, Rig, assert_near, assert_vector, cube, period, rigs, sphere, weightless_rigs};

/// How many times longer a pendulum takes at an amplitude than in small swings.
fn slowing(amplitude: f32) -> f32 {
    let (mut mean, mut root) = (1.0, math::cos(0.5 * amplitude));
    for _ in 0..6 {
        (mean, root) = (0.5 * (mean + root), (mean * root).sqrt());
    }
    mean.recip()
}

#[test]
fn pendulums_of_any_proportions_keep_their_period_and_energy() {
    let amplitude = 20f32.to_radians();
    for (length, radius) in [(2.0, 0.1), (0.2, 0.05), (10.0, 0.01), (3.0, 0.05)] {
        for joint in [Joint::hinge(Vec3::ZERO, Vec3::Z), Joint::ball(Vec3::ZERO)] {
            for mut rig in rigs() {
                let start = math::rotation_about(Vec3::Z, amplitude) * Vec3::NEG_Y * length;
                let bob = rig.add(start, Body::dynamic(), sphere(radius));
                rig.join(None, bob, joint);
                let inertia = length * length + 0.4 * radius * radius;
                let expected = TAU * (inertia / (GRAVITY * length)).sqrt() * slowing(amplitude);
                let path = rig.watch(3.5 * expected, |rig| rig.position(bob));

                let across: Vec<f32> = path.iter().map(|point| point.x).collect();
                assert_near("the period", period(&across) / rig.hz, expected, 0.005 * expected);
                let last_swing = across[across.len() * 2 / 3..].iter().fold(0.0, |most: f32, x| most.max(x.abs()));
                assert_near("the last swing", last_swing / start.x, 0.985, 0.02);
                path.iter().for_each(|point| assert_near("the length", point.length(), length, 0.001));
            }
        }
    }
}

#[test]
fn a_light_flap_swings_on_a_heavy_crate() {
    let (amplitude, half) = (25f32.to_radians(), Vec3::new(0.005, 0.15, 0.05));
    for mut rig in rigs() {
        rig.add([0.0, -0.5, 0.0], Body::fixed(), Shape::cuboid([30.0, 0.5, 30.0]).unwrap());
        let heavy = rig.add([0.0, 0.5, 0.0], Body::dynamic().mass(100.0), cube(0.5));
        let (anchor, turn) = (Vec3::new(0.0, 0.8, 0.7), math::rotation_about(Vec3::Z, amplitude));
        let centre = anchor - turn * Vec3::Y * half.y;
        let flap = rig.add_turned(centre, turn, Body::dynamic().mass(0.001), Shape::cuboid(half).unwrap());
        let hinge = rig.join(heavy, flap, Joint::hinge(anchor, Vec3::Z));
        let states = rig.watch(4.0, |rig| rig.joint(hinge));

        let inertia = (half.x * half.x + 4.0 * half.y * half.y) / 3.0;
        let expected = TAU * (inertia / (GRAVITY * half.y)).sqrt() * slowing(amplitude);
        let angles: Vec<f32> = states.iter().map(|state| state.position).collect();
        assert_near("the period", period(&angles) / rig.hz, expected, 0.005 * expected);
        assert!(states.iter().all(|state| state.offset.length() < 0.001 && state.swing < 0.005));
    }
}

#[test]
fn a_slider_falls_along_its_axis_to_its_limit() {
    let axis = Vec3::new(0.75f32.sqrt(), -0.5, 0.0);
    for mut rig in rigs() {
        let block = rig.add([0.0, 0.0, 0.7], Body::dynamic().mass(5.0), cube(0.3));
        let slider = rig.join(None, block, Joint::slider(Vec3::ZERO, axis).limits(-1.0, 3.0));
        rig.run(1.0);
        assert_near("the speed", rig.joint(slider).speed, 0.5 * GRAVITY, 0.005);
        assert_vector("the velocity", rig.body(block).velocity, axis * 0.5 * GRAVITY, 0.005);
        assert_near("the furthest offset", rig.peak(2.0, |rig| rig.joint(slider).position), 3.0, 0.001);
        assert_vector("the end", rig.position(block), axis * 3.0 + Vec3::Z * 0.7, 0.001);
        assert!(math::rotation_to_vector(rig.body(block).pose.rotation).length() < 0.001);
    }
}

#[test]
fn a_bead_on_a_turning_slider_flies_out_as_cosh() {
    for mut rig in weightless_rigs() {
        let arm = rig.add(Vec3::ZERO, Body::kinematic().angular_velocity(Vec3::Y), cube(0.1));
        let bead = rig.add(Vec3::X, Body::dynamic().velocity(Vec3::NEG_Z).angular_velocity(Vec3::Y), sphere(0.1));
        let slider = rig.join(arm, bead, Joint::slider(Vec3::X, Vec3::X));
        rig.run(2.0);
        let cosh = 0.5 * (math::exp(2.0) + math::exp(-2.0));
        assert_near("the offset", rig.joint(slider).position, cosh - 1.0, 0.03);
    }
}

#[test]
fn a_weld_bears_the_weight_and_its_moment() {
    for (reach, half) in [(1.0, 0.3), (2.0, 0.05), (8.0, 0.02)] {
        for mut rig in rigs() {
            let load = rig.add([reach, 0.0, 0.0], Body::dynamic().mass(3.0), cube(half));
            let weld = rig.join(None, load, Joint::fixed(Vec3::ZERO));
            assert!(rig.peak(1.0, |rig| rig.position(load).distance(Vec3::X * reach)) < 0.001);
            let weight = 3.0 * GRAVITY;
            assert_vector("the force", rig.joint(weld).force, Vec3::Y * weight, 0.01 * weight);
            assert_vector("the torque", rig.joint(weld).torque, Vec3::Z * weight * reach, 0.01 * weight * reach);
        }
    }
}

#[test]
fn welded_bodies_take_a_blow_as_one() {
    for mut rig in weightless_rigs() {
        let [left, right] = [-1.0, 1.0].map(|x| rig.add([x, 0.0, 0.0], Body::dynamic().mass(1.0), sphere(0.5)));
        rig.join(left, right, Joint::fixed([0.3, 0.2, 0.0]));
        rig.physics.apply_impulse(right, rig.vector([0.0, 2.0, 0.0])).unwrap();
        rig.run(2.0);
        let spin = 2.0 / (2.0 * (1.0 + 0.4 * 0.25));
        assert_vector("the spin", rig.body(left).angular_velocity, Vec3::Z * spin, 0.003);
        assert_vector("the centre", 0.5 * (rig.position(left) + rig.position(right)), [0.0, 2.0, 0.0], 0.001);
    }
}

#[test]
fn a_conical_pendulum_circles_at_one_height() {
    let start = Vec3::new(0.75, -1.5 * 0.75f32.sqrt(), 0.0);
    let expected = TAU * (-start.y / GRAVITY).sqrt();
    for mut rig in rigs() {
        let bob = rig.add(start, Body::dynamic().velocity(Vec3::Z * TAU * start.x / expected), sphere(0.1));
        rig.join(None, bob, Joint::distance(Vec3::ZERO, start));
        let path = rig.watch(8.0, |rig| rig.position(bob));
        let across: Vec<f32> = path.iter().map(|point| point.x).collect();
        assert_near("the period", period(&across) / rig.hz, expected, 0.003 * expected);
        path.iter().for_each(|point| assert_near("the height", point.y, start.y, 0.005));
    }
}

#[test]
fn a_whirling_body_keeps_its_speed() {
    for joint in [Joint::distance(Vec3::ZERO, Vec3::X), Joint::ball(Vec3::ZERO), Joint::hinge(Vec3::ZERO, Vec3::Z)] {
        for mut rig in weightless_rigs() {
            let stone = rig.add(
                Vec3::X,
                Body::dynamic().velocity(Vec3::Y * 10.0).angular_velocity(Vec3::Z * 10.0),
                sphere(0.2),
            );
            let tether = rig.join(None, stone, joint);
            rig.run(5.0);
            assert_near("the speed", rig.body(stone).velocity.length(), 10.0, 0.15);
            assert_near("the radius", rig.position(stone).length(), 1.0, 0.003);
            let pull = rig.physics.mass(stone).unwrap() * 100.0;
            assert_near("the pull", rig.joint(tether).force.length(), pull, 0.03 * pull);
        }
    }
}

#[test]
fn a_rod_pushes_and_a_rope_only_pulls() {
    for mut rig in rigs() {
        let (top, other_top) = (Vec3::new(0.3, 1.0, 0.0), Vec3::new(0.0, 1.0, 5.0));
        let [strut, hung] = [top, other_top].map(|start| rig.add(start, Body::dynamic().mass(2.0), sphere(0.1)));
        let rod = rig.join(None, strut, Joint::distance(Vec3::ZERO, top));
        let rope = rig.join(None, hung, Joint::rope(Vec3::Z * 5.0, other_top, 1.5));
        assert!(rig.peak(0.7, |rig| (rig.joint(rod).position - top.length()).abs()) < 0.002);
        assert_near("the free fall", rig.body(hung).velocity.y, -0.7 * GRAVITY, 0.001);
        assert_near("the longest rope", rig.peak(1.0, |rig| rig.joint(rope).position), 1.5, 0.001);
        assert_vector("the rope's pull", rig.joint(rope).force, Vec3::Y * 2.0 * GRAVITY, 0.02);
    }
}

#[test]
fn a_spring_follows_hookes_law() {
    let (mass, stiffness) = (2.0, 80.0);
    for mut rig in rigs() {
        let weight = rig.add(Vec3::NEG_Y, Body::dynamic().mass(mass), sphere(0.1));
        let spring = rig.join(None, weight, Joint::spring(Vec3::ZERO, Vec3::NEG_Y, Spring::stiffness(stiffness, 0.0)));
        let lengths = rig.watch(5.0, |rig| rig.joint(spring).position);
        assert_near("the period", period(&lengths) / rig.hz, TAU * (mass / stiffness).sqrt(), 0.002);
        let deepest = rig.peak(1.0, |rig| rig.joint(spring).position);
        assert_near("the sixth bounce", deepest - 1.0, 2.0 * mass * GRAVITY / stiffness, 0.003);
    }
}

#[test]
fn a_damped_spring_dies_away_at_its_ratio_whatever_the_mass() {
    let (hertz, ratio) = (1.0, 0.2);
    for mass in [0.01, 500.0] {
        for mut rig in weightless_rigs() {
            let body = rig.add(Vec3::X, Body::dynamic().mass(mass).velocity(Vec3::X), sphere(0.1));
            let spring = rig.join(None, body, Joint::spring(Vec3::ZERO, Vec3::X, Spring::frequency(hertz, ratio)));
            let [first, second] = [0, 1].map(|_| rig.peak(1.0, |rig| rig.joint(spring).position - 1.0));
            let decay = math::exp(-TAU * ratio / (1.0 - ratio * ratio).sqrt());
            assert_near("the decay", second / first, decay, 0.01);
        }
    }
}

#[test]
fn a_six_axis_joint_frees_just_the_axes_asked_for() {
    use JointAxis::{SwingY, SwingZ, Twist, X, Y, Z};
    let frame = Isometry::new(Vec3::ZERO, math::rotation_from_vector(Vec3::new(0.3, -0.5, 0.8)));
    let (linear, angular) = (Vec3::new(0.3, -0.4, 0.5), Vec3::new(0.9, 0.7, -1.1));
    for (index, axis) in [X, Y, Z, Twist, SwingY, SwingZ].into_iter().enumerate() {
        for mut rig in weightless_rigs() {
            let moving = Body::dynamic().velocity(frame.rotation * linear).angular_velocity(frame.rotation * angular);
            let ball = rig.add(Vec3::ZERO, moving, sphere(0.3));
            let joint = rig.join(None, ball, Joint::six_axis(frame).free(axis));
            rig.run(2.0);
            let only = Vec3::AXES[index % 3] * 2.0;
            let (offset, turn) = if index < 3 { (only * linear, Vec3::ZERO) } else { (Vec3::ZERO, only * angular) };
            assert_vector("the offset", rig.joint(joint).offset, offset, 0.001);
            assert_vector("the turn", math::rotation_to_vector(rig.joint(joint).rotation), turn, 0.002);
        }
    }
}

#[test]
fn bodies_that_are_locked_to_a_plane_swing_in_it() {
    for heavy in [1.0, 100.0] {
        let mut rig = Rig::new(60.0, Isometry::IDENTITY);
        let flat = Body::dynamic().locked_translation([false, false, true]).locked_rotation([true, true, false]);
        let tilt = math::rotation_about(Vec3::Y, 0.7);
        let upper = rig.add_turned([0.5, 0.0, 0.0], tilt, flat.mass(1.0), cube(0.2));
        let lower = rig.add([1.5, 0.0, 0.0], flat.mass(heavy), cube(0.2));
        let hinge = rig.join(None, upper, Joint::hinge(Vec3::ZERO, Vec3::Z));
        rig.join(upper, lower, Joint::hinge(Vec3::X, Vec3::Z));
        assert!(rig.peak(0.8, |rig| -rig.position(lower).y) > 1.4);
        assert!(rig.peak(2.0, |rig| rig.gaps() + rig.joint(hinge).torque.length()) < 0.02);
    }
}
