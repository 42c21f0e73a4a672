//! Figures of capsules with cones, twist limits and motors.

use glam::{Quat, Vec3};
use sinew_core::{Random, math};
use sinew_physics::{Body, BodyId, Joint, JointAxis, JointId, JointKind, Motor, RotationMotor, Shape, Spring};

use super::rig::{Rig, rigs};

/// The parent, the joint's place and the limb's far end, the radius, and the axis if the joint is a hinge.
type Limb = (usize, [f32; 3], [f32; 3], f32, Option<Vec3>);

/// The hips come first and are their own parent.
const LIMBS: [Limb; 11] = [
    (0, [0.0, 0.85, 0.0], [0.0, 1.15, 0.0], 0.13, None),
    (0, [0.0, 1.15, 0.0], [0.0, 1.55, 0.0], 0.14, None),
    (1, [0.0, 1.55, 0.0], [0.0, 1.8, 0.0], 0.1, None),
    (1, [0.17, 1.45, 0.0], [0.48, 1.45, 0.0], 0.05, None),
    (3, [0.48, 1.45, 0.0], [0.8, 1.45, 0.0], 0.04, Some(Vec3::NEG_Y)),
    (1, [-0.17, 1.45, 0.0], [-0.48, 1.45, 0.0], 0.05, None),
    (5, [-0.48, 1.45, 0.0], [-0.8, 1.45, 0.0], 0.04, Some(Vec3::Y)),
    (0, [0.11, 0.9, 0.0], [0.11, 0.46, 0.0], 0.08, None),
    (7, [0.11, 0.46, 0.0], [0.11, 0.0, 0.0], 0.06, Some(Vec3::X)),
    (0, [-0.11, 0.9, 0.0], [-0.11, 0.46, 0.0], 0.08, None),
    (9, [-0.11, 0.46, 0.0], [-0.11, 0.0, 0.0], 0.06, Some(Vec3::X)),
];
const CONE: f32 = 0.8;

fn ragdoll(rig: &mut Rig, feet: Vec3, turn: Quat, hips: Body) -> Vec<JointId> {
    let (mut bodies, mut joints) = (Vec::<BodyId>::new(), Vec::new());
    for (parent, start, end, radius, hinge) in LIMBS {
        let [start, end] = [start, end].map(|point| feet + turn * Vec3::from(point));
        let shape = Shape::capsule(radius, 0.5 * start.distance(end) - radius).unwrap();
        let along = Quat::from_rotation_arc(Vec3::Y, (end - start).normalize());
        let body = if bodies.is_empty() { hips } else { Body::dynamic() };
        let limb = rig.add_turned(start.midpoint(end), along, body, shape);
        let joint = match hinge {
            Some(axis) => Joint::hinge(start, turn * axis).limits(-0.1, 2.4),
            None => Joint::swing_twist(start, end - start).cone(CONE, CONE).limits(-0.5, 0.5),
        };
        joints.extend(bodies.get(parent).map(|&parent| rig.join(parent, limb, joint)));
        bodies.push(limb);
    }
    joints
}

fn drive(rig: &mut Rig, joint: JointId, angle: f32, spring: Option<Spring>, cap: f32) {
    if rig.physics.joint(joint).unwrap().kind() == JointKind::Hinge {
        let motor = spring.map_or(Motor::speed(0.0), |spring| Motor::position(angle, spring));
        rig.physics.set_motor(joint, motor.max_force(cap)).unwrap();
    } else {
        let target = math::rotation_about(Vec3::Z, angle);
        let motor = spring.map_or(RotationMotor::speed(Vec3::ZERO), |spring| RotationMotor::rotation(target, spring));
        rig.physics.set_rotation_motor(joint, motor.max_torque(cap)).unwrap();
    }
}

#[test]
fn limp_ragdolls_land_in_a_heap_within_their_limits_and_sleep() {
    let (mut rig, mut random) = (Rig::plain(), Random::new(3));
    rig.add([0.0, -0.5, 0.0], Body::fixed(), Shape::cuboid([20.0, 0.5, 20.0]).unwrap());
    for index in 0..6 {
        let (centre, turn) = (Vec3::Y * (1.2 + 2.0 * index as f32), random.rotation());
        for joint in ragdoll(&mut rig, centre - turn * Vec3::Y, turn, Body::dynamic()) {
            drive(&mut rig, joint, 0.0, None, 0.5);
        }
    }
    rig.run(10.0);
    assert_eq!(rig.physics.counts().awake, 0);
    for id in rig.physics.joints() {
        let (joint, state) = (rig.physics.joint(id).unwrap(), rig.joint(id));
        let [low, high] = joint.limits_of(JointAxis::Twist).unwrap();
        let allowed_swing = joint.cone_angles().map_or(0.0, |_| CONE);
        let beyond = (state.swing - allowed_swing).max(low - state.twist).max(state.twist - high);
        assert!(state.offset.length() < 0.01 && beyond < 5f32.to_radians(), "{state:?}");
    }
}

#[test]
fn a_hard_landing_opens_no_joint_in_a_world_too_busy_for_clusters() {
    let (mut rig, mut random) = (Rig::plain(), Random::new(5));
    rig.add([0.0, -0.5, 0.0], Body::fixed(), Shape::cuboid([90.0, 0.5, 90.0]).unwrap());
    let mut joints = Vec::new();
    for index in 0..80 {
        let (centre, turn) = (Vec3::new(4.0 * (index % 9) as f32, 8.0, 4.0 * (index / 9) as f32), random.rotation());
        joints.extend(ragdoll(&mut rig, centre - turn * Vec3::Y, turn, Body::dynamic()));
    }
    let worst = |rig: &Rig| {
        let errors = joints.iter().map(|&id| {
            let (joint, state) = (rig.physics.joint(id).unwrap(), rig.joint(id));
            let [low, high] = joint.limits_of(JointAxis::Twist).unwrap();
            let swing = state.swing - joint.cone_angles().map_or(0.0, |_| CONE);
            let beyond = swing.max(low - state.twist).max(state.twist - high);
            (state.offset.length() / 0.01).max(beyond / 5f32.to_radians())
        });
        errors.fold(0.0, f32::max)
    };
    // They land at 12 m/s, which is 5 cm in a sub-step.
    let share_of_bounds = rig.peak(2.0, worst);
    assert!(share_of_bounds < 1.0, "{share_of_bounds}");
}

#[test]
fn a_powered_ragdoll_takes_its_pose_yields_to_a_shove_and_returns() {
    // Light hips that are welded in place need the direct solve.
    for welded in [false, true] {
        for mut rig in rigs() {
            let joints = ragdoll(
                &mut rig,
                Vec3::ZERO,
                Quat::IDENTITY,
                if welded { Body::dynamic().mass(1.0) } else { Body::kinematic() },
            );
            if welded {
                let hips = rig.physics.bodies().next().unwrap();
                rig.join(None, hips, Joint::fixed(Vec3::Y));
            }
            // The legs stay straight, clear of each other.
            let angle = |index: usize| if index < 6 { 0.3 } else { 0.0 };
            for (index, &joint) in joints.iter().enumerate() {
                drive(&mut rig, joint, angle(index), Some(Spring::stiffness(2000.0, 60.0)), 150.0);
            }
            let worst = |rig: &Rig| {
                let errors = joints.iter().enumerate().map(|(index, &joint)| {
                    let axis = if LIMBS[index + 1].4.is_some() { Vec3::X } else { Vec3::Z };
                    let target = math::rotation_about(axis, angle(index));
                    math::rotation_to_vector(rig.joint(joint).rotation * target.conjugate()).length()
                });
                errors.fold(0.0, f32::max)
            };
            rig.run(1.0);
            assert!(rig.peak(0.5, worst) < 2f32.to_radians(), "{}", worst(&rig));
            let chest = rig.physics.bodies().nth(1).unwrap();
            rig.physics.apply_impulse(chest, rig.vector([0.0, 0.0, 120.0])).unwrap();
            assert!(rig.peak(1.0, worst) > 10f32.to_radians());
            assert!(rig.peak(0.5, worst) < 2f32.to_radians(), "{}", worst(&rig));
        }
    }
}
