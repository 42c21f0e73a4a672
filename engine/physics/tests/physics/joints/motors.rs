//! Motors, their springs and their caps.

use glam::{Quat, Vec3};
use sinew_core::math;
use sinew_physics::{Body, Joint, Motor, RotationMotor, Shape, Spring};

use super::rig::{GRAVITY, Rig, assert_near, assert_vector, cube, rigs, sphere, weightless_rigs};

fn arm() -> Shape {
    Shape::cuboid([0.5, 0.05, 0.05]).unwrap()
}

#[test]
fn a_capped_motor_spins_a_disc_up_and_the_angle_counts_every_turn() {
    for mut rig in rigs() {
        let disc = rig.add(Vec3::ZERO, Body::dynamic().mass(10.0), Shape::cylinder(0.5, 0.05).unwrap());
        let hinge = rig.join(None, disc, Joint::hinge(Vec3::ZERO, Vec3::Y).motor(Motor::speed(15.0).max_force(12.5)));
        rig.run(1.0);
        assert_near("the speed", rig.body(disc).angular_velocity.y, 10.0, 0.01);
        assert_vector("the torque", rig.joint(hinge).torque, [0.0, 12.5, 0.0], 0.01);
        rig.run(3.0);
        assert_near("the speed", rig.joint(hinge).speed, 15.0, 0.001);
        assert_near("the angle", rig.joint(hinge).position, 0.5 * 15.0 * 1.5 + 15.0 * 2.5, 0.05);
    }
}

#[test]
fn a_brake_holds_an_arm_or_lets_it_drop_until_the_work_balances() {
    // sin(a) = 0.8 a at 1.1311.
    for (share, angle, within) in [(1.1, 0.0, 0.001), (0.8, -1.1311, 0.01)] {
        for mut rig in rigs() {
            let arm = rig.add([0.5, 0.0, 0.0], Body::dynamic().mass(2.0), arm());
            let brake = Motor::speed(0.0).max_force(share * GRAVITY);
            let hinge = rig.join(None, arm, Joint::hinge(Vec3::ZERO, Vec3::Z).motor(brake));
            rig.run(3.0);
            assert_near("the angle", rig.joint(hinge).position, angle, within);
        }
    }
}

#[test]
fn a_motor_between_free_bodies_keeps_their_angular_momentum() {
    for mut rig in weightless_rigs() {
        let [light, heavy] =
            [(0.0, 1.0), (1.0, 3.0)].map(|(y, mass)| rig.add([0.0, y, 0.0], Body::dynamic().mass(mass), sphere(0.3)));
        rig.join(light, heavy, Joint::hinge([0.0, 0.5, 0.0], Vec3::Y).motor(Motor::speed(4.0)));
        rig.run(1.0);
        assert_vector("the light one's spin", rig.body(light).angular_velocity, [0.0, -3.0, 0.0], 0.005);
        assert_vector("the heavy one's spin", rig.body(heavy).angular_velocity, [0.0, 1.0, 0.0], 0.005);
    }
}

#[test]
fn a_lift_and_a_winch_raise_a_load_with_what_force_is_left() {
    let lift = Joint::slider(Vec3::ZERO, Vec3::Y).motor(Motor::speed(3.0).max_force(30.0));
    let winch = Joint::distance(Vec3::Y * 20.0, Vec3::ZERO).motor(Motor::speed(-3.0).max_force(30.0));
    for joint in [lift, winch] {
        for mut rig in rigs() {
            let load = rig.add(Vec3::ZERO, Body::dynamic().mass(2.0), cube(0.2));
            rig.join(None, load, joint);
            rig.run(0.5);
            assert_near("the speed", rig.body(load).velocity.y, 0.5 * (15.0 - GRAVITY), 0.001);
            rig.run(0.5);
            assert_near("the speed", rig.body(load).velocity.y, 3.0, 0.001);
        }
    }
}

#[test]
fn a_critically_damped_servo_follows_the_closed_form() {
    let rate = std::f32::consts::TAU * 0.5;
    for mut rig in weightless_rigs() {
        let arm = rig.add([0.5, 0.0, 0.0], Body::dynamic().mass(2.0), arm());
        let servo = Motor::position(4.0, Spring::frequency(0.5, 1.0));
        let hinge = rig.join(None, arm, Joint::hinge(Vec3::ZERO, Vec3::Z).motor(servo));
        for (index, angle) in rig.watch(3.0, |rig| rig.joint(hinge).position).into_iter().enumerate() {
            let phase = rate * (index + 1) as f32 / rig.hz;
            assert_near("the angle", angle, 4.0 * (1.0 - (1.0 + phase) * math::exp(-phase)), 0.04);
        }
    }
}

#[test]
fn a_servo_of_any_stiffness_sags_by_its_load_over_that() {
    for stiffness in [1e3, 1e5, 1e9] {
        for mut rig in rigs() {
            let load = rig.add(Vec3::ZERO, Body::dynamic().mass(2.0), cube(0.2));
            let servo = Motor::position(0.1, Spring::stiffness(stiffness, 90.0));
            let slider = rig.join(None, load, Joint::slider(Vec3::ZERO, Vec3::Y).motor(servo));
            rig.run(2.0);
            assert_near("the offset", rig.joint(slider).position, 0.1 - 2.0 * GRAVITY / stiffness, 2e-5);
        }
    }
}

#[test]
fn a_ball_joint_reaches_a_target_rotation() {
    let target = math::rotation_from_vector(Vec3::new(1.2, -2.0, 1.0));
    for target in [target, -target, Quat::IDENTITY] {
        for mut rig in weightless_rigs() {
            let limb = rig.add([0.5, 0.0, 0.0], Body::dynamic().mass(2.0), arm());
            let motor = RotationMotor::rotation(target, Spring::frequency(2.0, 1.0)).max_torque(40.0);
            let joint = rig.join(None, limb, Joint::ball(Vec3::ZERO).rotation_motor(motor));
            assert!(rig.peak(3.0, |rig| rig.joint(joint).torque.length()) < 40.1);
            let error = math::rotation_to_vector(rig.body(limb).pose.rotation * target.conjugate());
            assert_vector("the error", error, Vec3::ZERO, 0.002);
        }
    }
}

#[test]
fn a_rotation_motor_is_capped_alike_in_every_direction() {
    let direction = Vec3::new(1.0, -2.0, 2.0) / 3.0;
    // The far anchor's lever is long enough for the direct solve.
    for anchor in [Vec3::ZERO, direction * 40.0] {
        for mut rig in weightless_rigs() {
            let ball = rig.add(Vec3::ZERO, Body::dynamic().mass(10.0), sphere(0.5));
            let motor = RotationMotor::speed(Vec3::X * 5.0).max_torque(2.0);
            let joint = rig.join(None, ball, Joint::swing_twist(anchor, direction).rotation_motor(motor));
            rig.run(1.0);
            assert_vector("the spin", rig.body(ball).angular_velocity, direction * 2.0, 0.02);
            assert_near("the torque", rig.joint(joint).torque.length(), 2.0, 0.01);
            rig.run(2.0);
            assert_vector("the spin", rig.body(ball).angular_velocity, direction * 5.0, 0.01);
        }
    }
}

#[test]
fn a_target_that_is_set_every_step_is_tracked() {
    for mut rig in rigs() {
        let limb = rig.add([0.5, 0.0, 0.0], Body::dynamic().mass(2.0), arm());
        let joint = rig.join(None, limb, Joint::ball(Vec3::ZERO));
        for step in 0..2 * rig.hz as usize {
            let target = |steps: f32| math::rotation_about(Vec3::Y, (step as f32 + steps) / rig.hz);
            let motor = RotationMotor::rotation(target(0.5), Spring::frequency(10.0, 1.0)).moving_at(Vec3::Y);
            let end = target(1.0);
            rig.physics.set_rotation_motor(joint, motor).unwrap();
            rig.step();
            assert!(math::rotation_to_vector(rig.joint(joint).rotation * end.conjugate()).length() < 0.015);
        }
    }
}

#[test]
fn a_slow_motor_keeps_its_body_awake_until_it_stalls_and_a_new_one_wakes_it() {
    let mut rig = Rig::plain();
    let hand = rig.add(Vec3::ZERO, Body::dynamic(), cube(0.1));
    let hinge = rig.join(None, hand, Joint::hinge(Vec3::ZERO, Vec3::Y).limits(-1.0, 0.04).motor(Motor::speed(0.01)));
    rig.run(3.0);
    assert_near("the angle", rig.joint(hinge).position, 0.03, 1e-4);
    rig.run(3.0);
    rig.physics.set_motor(hinge, Motor::speed(0.01)).unwrap();
    assert!(rig.body(hand).asleep);
    rig.physics.set_motor(hinge, Motor::speed(-0.5)).unwrap();
    rig.run(1.0);
    assert_near("the angle", rig.joint(hinge).position, 0.04 - 0.5, 1e-3);
}
