//! Joints against one another, against contacts and against blows.

use glam::Vec3;
use sinew_physics::{Body, Joint, Motor, Shape, Snapshot};

use super::rig::{GRAVITY, Rig, assert_near, cube, rigs, sphere, weightless_rigs};

#[test]
fn hinges_that_disagree_throw_nothing_and_leave_a_world_that_can_be_saved() {
    for mut rig in rigs() {
        let flap = rig.add([0.0, 0.0, 0.5], Body::dynamic().mass(4.0), Shape::cuboid([0.4, 0.02, 0.5]).unwrap());
        let crank = rig.add([0.0, 0.3, 1.0], Body::kinematic().angular_velocity([0.0, 0.5, 0.3]), cube(0.05));
        let hinge = rig.join(None, flap, Joint::hinge(Vec3::ZERO, Vec3::X));
        rig.join(crank, flap, Joint::hinge([0.0, 0.0, 1.0], Vec3::X));
        assert!(rig.peak(2.0, |rig| rig.body(flap).velocity.length()) < (2.0 * GRAVITY).sqrt());
        assert!(rig.joint(hinge).torque.is_finite());
        let mut saved = Snapshot::default();
        rig.physics.save(&mut saved);
        Snapshot::from_bytes(&saved.to_bytes()).unwrap();
    }
}

#[test]
fn wild_values_throw_nothing_faster_than_the_greatest_speed() {
    for joint in [Joint::hinge(Vec3::X, Vec3::Z).motor(Motor::speed(1e6)), Joint::hinge(Vec3::X * 1e12, Vec3::Z)] {
        let mut rig = Rig::plain();
        rig.add([0.0, -1.0, 0.0], Body::fixed(), Shape::cuboid([20.0, 0.5, 20.0]).unwrap());
        let arm = rig.add(Vec3::ZERO, Body::dynamic(), Shape::cuboid([0.4, 0.1, 0.2]).unwrap());
        rig.physics.add_joint(None, arm, joint).unwrap();
        assert!(rig.peak(1.0, |rig| rig.body(arm).velocity.length()) < 1.001 * rig.physics.settings().max_speed);
    }
}

#[test]
fn a_motor_of_any_force_cannot_press_a_ram_into_a_wall() {
    for motor in [Motor::speed(1.0).max_force(2e4), Motor::speed(1.0)] {
        for mut rig in weightless_rigs() {
            rig.add([1.0, 0.0, 0.0], Body::fixed(), cube(0.5));
            let ram = rig.add(Vec3::ZERO, Body::dynamic().mass(1.0), cube(0.1));
            rig.join(None, ram, Joint::slider(Vec3::ZERO, Vec3::X).motor(motor));
            rig.run(1.5);
            assert_near("the ram's place", rig.position(ram).x, 0.4, 0.002);
        }
    }
}

#[test]
fn a_joint_that_breaks_takes_no_more_impulse_than_it_could_bear() {
    for mut rig in weightless_rigs() {
        let target = rig.add(Vec3::ZERO, Body::dynamic().mass(10.0), cube(0.25));
        let weld = rig.join(None, target, Joint::fixed(Vec3::ZERO).break_force(300.0));
        let shot = rig.add([-2.0, 0.0, 0.0], Body::dynamic().mass(50.0).velocity([12.0, 0.0, 0.0]), sphere(0.2));
        rig.run(0.5);
        assert!(!rig.physics.contains_joint(weld));
        let momentum = 10.0 * rig.body(target).velocity.x + 50.0 * rig.body(shot).velocity.x;
        assert_near("the momentum", momentum, 600.0 - 300.0 / rig.hz, 0.1);
    }
}

#[test]
fn a_hub_with_a_hundred_heavy_seats_keeps_turning() {
    let (mut rig, spin) = (Rig::plain(), Vec3::Y * 1.5);
    let hub = rig.add(Vec3::ZERO, Body::dynamic().mass(5.0).angular_velocity(spin), Shape::cylinder(1.0, 0.1).unwrap());
    rig.join(None, hub, Joint::hinge(Vec3::ZERO, Vec3::Y));
    for seat in 0..100 {
        let out = sinew_core::math::rotation_about(Vec3::Y, std::f32::consts::TAU * seat as f32 / 100.0) * Vec3::X;
        let body = Body::dynamic().mass(80.0).velocity(spin.cross(out * 6.0)).angular_velocity(spin);
        let seat = rig.add(out * 6.0, body, sphere(0.1));
        rig.join(hub, seat, Joint::fixed(out));
    }
    assert!(rig.peak(3.0, Rig::gaps) < 100.0 * 0.001);
    assert_near("the spin", rig.body(hub).angular_velocity.y, spin.y, 0.01 * spin.y);
}
