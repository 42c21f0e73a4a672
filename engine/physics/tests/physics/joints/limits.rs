//! Limits of angle, swing and twist.

use glam::Vec3;
use sinew_core::{Isometry, math};
use sinew_physics::{Body, Joint, JointAxis, Motor, RotationMotor, Shape, Spring};

use super::rig::{GRAVITY, assert_near, assert_vector, cube, rigs, sphere, weightless_rigs};

#[test]
fn motors_drive_hinges_into_limits_also_beyond_half_a_turn() {
    for limit in [75f32, -40.0, 250.0, -700.0].map(f32::to_radians) {
        for max_force in [20.0, f32::MAX] {
            for mut rig in weightless_rigs() {
                let block = rig.add(Vec3::ZERO, Body::dynamic().mass(10.0), cube(0.3));
                let hinge = Joint::hinge(Vec3::ZERO, Vec3::Y).limits(limit.min(-0.5), limit.max(0.5));
                let hinge = rig.join(None, block, hinge.motor(Motor::speed(8f32.copysign(limit)).max_force(max_force)));
                assert_near(
                    "the furthest angle",
                    rig.peak(2.5, |rig| rig.joint(hinge).position.abs()),
                    limit.abs(),
                    0.003,
                );
                let turned = rig.body(block).pose.rotation * Vec3::X;
                assert_vector("the block's axis", turned, math::rotation_about(Vec3::Y, limit) * Vec3::X, 0.003);
                assert_near("the speed", rig.joint(hinge).speed, 0.0, 0.001);
            }
        }
    }
}

#[test]
fn a_falling_arm_rests_on_its_limit_and_is_free_to_leave_it() {
    for mut rig in rigs() {
        let arm = rig.add([0.5, 0.0, 0.0], Body::dynamic().mass(2.0), Shape::cuboid([0.5, 0.05, 0.05]).unwrap());
        let hinge = rig.join(None, arm, Joint::hinge(Vec3::ZERO, Vec3::Z).limits(-0.6, 2.0));
        assert_near("the lowest angle", rig.peak(1.0, |rig| -rig.joint(hinge).position), 0.6, 0.002);
        assert_vector("the limit's torque", rig.joint(hinge).torque, Vec3::Z * GRAVITY * math::cos(0.6), 0.02);
        rig.physics.apply_angular_impulse(arm, rig.vector([0.0, 0.0, 3.0])).unwrap();
        // Its energy lifts its centre by L² / (2 I m g).
        let rise = 9.0 / (2.0 * (2.0 / 3.0 * 1.0025) * 2.0 * GRAVITY);
        assert_near("the highest point", rig.peak(1.0, |rig| rig.position(arm).y), rise - 0.5 * math::sin(0.6), 0.015);
    }
}

#[test]
fn a_limb_that_is_pushed_outwards_stops_on_the_ellipse_of_its_cone() {
    let (about_y, about_z) = (0.5, 2.2);
    for bearing in [0.0, 0.6, std::f32::consts::FRAC_PI_2, 2.5, 4.0] {
        for mut rig in weightless_rigs() {
            let (sine, cosine) = math::sin_cos(bearing);
            let ball =
                rig.add(Vec3::ZERO, Body::dynamic().angular_velocity([0.0, 9.0 * cosine, 9.0 * sine]), sphere(0.3));
            let joint = rig.join(None, ball, Joint::swing_twist(Vec3::ZERO, Vec3::X).cone(about_y, about_z));
            let furthest = rig.peak(1.0, |rig| {
                let (axis, swing) = (rig.joint(joint).rotation * Vec3::X, rig.joint(joint).swing);
                let vector = Vec3::X.cross(axis).normalize() * swing;
                (vector / Vec3::new(1.0, about_y, about_z)).length()
            });
            assert_near("the share of the cone", furthest, 1.0, 0.02);
        }
    }
}

#[test]
fn a_cone_holds_a_limb_up_at_its_half_angle() {
    for mut rig in rigs() {
        let limb = rig.add([0.4, 0.0, 0.0], Body::dynamic().mass(3.0), Shape::cuboid([0.4, 0.04, 0.04]).unwrap());
        let joint = rig.join(None, limb, Joint::swing_twist(Vec3::ZERO, Vec3::X).cone(0.7, 0.7).limits(-0.2, 0.2));
        assert_near("the widest swing", rig.peak(1.5, |rig| rig.joint(joint).swing), 0.7, 0.002);
        assert_vector(
            "the cone's torque",
            rig.joint(joint).torque,
            Vec3::Z * 3.0 * GRAVITY * 0.4 * math::cos(0.7),
            0.05,
        );
    }
}

#[test]
fn twist_stops_at_its_limits_while_the_limb_is_swung() {
    for (speed, limit) in [(3.0, 4.0), (-3.0, -0.4)] {
        for mut rig in weightless_rigs() {
            let ball = rig.add(Vec3::ZERO, Body::dynamic().mass(1.0), sphere(0.3));
            let joint = rig.join(None, ball, Joint::swing_twist(Vec3::ZERO, Vec3::X).limits(-0.4, 4.0));
            let swing = math::rotation_about(Vec3::Z, 1.0);
            rig.physics.teleport(ball, rig.pose(Vec3::ZERO, swing)).unwrap();
            rig.physics.set_angular_velocity(ball, rig.vector(swing * Vec3::X * speed)).unwrap();
            assert_near(
                "the furthest twist",
                rig.peak(1.6, |rig| rig.joint(joint).twist / limit) * limit,
                limit,
                0.003,
            );
        }
    }
}

#[test]
fn a_cone_overrules_a_motor_whose_target_lies_outside_it() {
    for mut rig in weightless_rigs() {
        let limb = rig.add([0.4, 0.0, 0.0], Body::dynamic().mass(3.0), Shape::cuboid([0.4, 0.04, 0.04]).unwrap());
        let motor = RotationMotor::rotation(math::rotation_about(Vec3::Y, 1.5), Spring::frequency(8.0, 1.0));
        let joint = rig.join(None, limb, Joint::swing_twist(Vec3::ZERO, Vec3::X).cone(0.7, 0.7).rotation_motor(motor));
        assert_near("the widest swing", rig.peak(1.0, |rig| rig.joint(joint).swing), 0.7, 0.01);
        assert_vector("the turn", math::rotation_to_vector(rig.joint(joint).rotation), [0.0, 0.7, 0.0], 0.003);
    }
}

#[test]
fn every_axis_of_a_six_axis_joint_has_limits_of_its_own() {
    use JointAxis::{SwingY, SwingZ, Twist, X, Y, Z};
    let ends = [(X, 0.3), (Y, -0.2), (Z, 0.1), (Twist, 0.5), (SwingY, -0.8), (SwingZ, 0.4f32)];
    for mut rig in weightless_rigs() {
        let block = rig.add([0.1, 0.1, 0.0], Body::dynamic().mass(1.0), cube(0.3));
        let joint = ends.iter().fold(Joint::six_axis(Isometry::IDENTITY), |joint, &(axis, end)| {
            joint.axis_limits(axis, -end.abs(), end.abs()).axis_motor(axis, Motor::speed(2.0 * end).max_force(10.0))
        });
        let joint = rig.join(None, block, joint);
        rig.run(2.0);
        let state = rig.joint(joint);
        assert_vector("the offset", state.offset, [0.3, -0.2, 0.1], 0.001);
        let swing = state.rotation * math::rotation_about(Vec3::X, -state.twist);
        let angles = Vec3::new(state.twist, 2.0 * math::atan2(swing.y, swing.w), 2.0 * math::atan2(swing.z, swing.w));
        assert_vector("the angles", angles, [0.5, -0.8, 0.4], 0.002);
    }
}
