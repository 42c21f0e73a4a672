//! Equal bits at every level and thread count, and after a restore, while joints come and go.

use glam::Vec3;
use sinew_core::{Isometry, Random, SimdLevel, StateHasher, Workers};
use sinew_physics::{Body, BodyKind, Joint, JointAxis, Motor, RotationMotor, Shape, Snapshot, Spring};

use super::chains::Chain;
use super::rig::{Rig, cube};
use super::structures::net;

const STEPS: u64 = 120;

fn random_joint(random: &mut Random, anchor: Vec3) -> Joint {
    let (axis, spring) = (random.direction(), Spring::frequency(random.between(0.0, 20.0), random.between(0.0, 2.0)));
    let motor = Motor::position(random.between(-1.0, 1.0), spring).max_force(random.between(0.0, 500.0));
    let turning = RotationMotor::rotation(random.rotation(), spring).max_torque(100.0);
    let joints = [
        Joint::ball(anchor),
        Joint::hinge(anchor, axis).limits(-0.5, 1.0),
        Joint::hinge(anchor, axis).motor(motor),
        Joint::slider(anchor, axis).limits(-0.2, 0.2).motor(motor),
        Joint::fixed(anchor).break_force(2000.0),
        Joint::rope(anchor, anchor + axis * 0.3, 0.5).collide(true),
        Joint::swing_twist(anchor, axis).cone(0.4, 1.0).limits(-0.3, 0.3).rotation_motor(turning),
        Joint::six_axis(Isometry::new(anchor, random.rotation()))
            .free(JointAxis::SwingY)
            .axis_motor(JointAxis::Z, motor),
    ];
    joints[random.below(joints.len())]
}

fn scene(workers: Workers) -> Rig {
    let (mut rig, mut random) = (Rig::plain().with_workers(workers), Random::new(1));
    // The chain hangs from where the net's corner was.
    let corner = net(&mut rig, 26)[0];
    rig.physics.remove_body(corner).unwrap();
    Chain { links: 8, link_length: 0.3, weight: 100.0, angle: -1.0 }.build(&mut rig, Joint::ball);
    rig.add([0.0, -6.0, 0.0], Body::fixed(), Shape::cuboid([50.0, 0.5, 50.0]).unwrap());
    for group in 0..40 {
        let mut last = None;
        for index in 0..4 {
            let at = Vec3::new(group as f32 - 20.0, -5.2, -3.0 - 0.5 * index as f32);
            let body = rig.add(at, Body::dynamic().mass(if random.below(8) == 0 { 200.0 } else { 4.0 }), cube(0.2));
            if let Some(last) = last.replace(body) {
                rig.join(last, body, random_joint(&mut random, at + Vec3::Z * 0.25));
            }
        }
    }
    rig
}

/// Makes an edit that depends only on the step, takes the step, and gives the hash.
fn edit_and_step(rig: &mut Rig) -> u64 {
    let physics = &mut rig.physics;
    let mut random = Random::new(physics.steps());
    let (bodies, joints): (Vec<_>, Vec<_>) = (physics.bodies().collect(), physics.joints().collect());
    let (place, joint) = (bodies.len() - 2 - random.below(140), joints[joints.len() - 1 - random.below(100)]);
    let (body, other) = (bodies[place], bodies[place + 1]);
    let (description, at) = (physics.body(body).unwrap(), physics.state(body).unwrap().pose.position);
    let mut changed = description;
    changed.kind = [BodyKind::Dynamic, BodyKind::Static, BodyKind::Kinematic][random.below(3)];
    match random.below(12) {
        0 => physics.remove_joint(joint).unwrap(),
        1 => physics.remove_body(body).unwrap(),
        2 => physics.set_body(body, changed).unwrap(),
        3 => physics.set_body(body, description.enabled(!description.enabled)).unwrap(),
        4 => physics.teleport(body, at + Vec3::Y * 0.3).unwrap(),
        5 | 6 => drop(physics.add_joint(body, other, random_joint(&mut random, at)).unwrap()),
        // The joint's kind decides which of the two it takes.
        7 | 8 => drop(physics.set_motor(joint, Motor::speed(random.between(-2.0, 2.0)).max_force(50.0))),
        9 => drop(physics.set_rotation_motor(joint, RotationMotor::speed(random.direction()).max_torque(50.0))),
        _ => {}
    }
    rig.step();
    let fastest = rig.physics.bodies().map(|id| rig.body(id).velocity.length()).max_by(f32::total_cmp).unwrap();
    assert!(fastest < 50.0, "{fastest} m/s at step {}", rig.physics.steps());
    let mut hasher = StateHasher::new();
    rig.physics.hash_into(&mut hasher);
    hasher.finish()
}

fn hashes(mut rig: Rig) -> Vec<u64> {
    (0..STEPS).map(|_| edit_and_step(&mut rig)).collect()
}

#[test]
fn levels_and_threads_give_the_same_bits() {
    let expected = hashes(scene(Workers::serial()));
    for level in SimdLevel::available() {
        assert_eq!(hashes(scene(Workers::with_threads(3).unwrap().simd(level))), expected, "{level}");
    }
}

#[test]
fn going_back_and_replaying_gives_the_same_bits() {
    let expected = hashes(scene(Workers::serial()));
    let (mut rig, mut saved) = (scene(Workers::serial()), Snapshot::default());
    for stretch in expected.chunks(5) {
        rig.physics.save(&mut saved);
        for _ in 0..2 {
            rig.physics.restore(&saved);
            stretch.iter().for_each(|&hash| assert_eq!(edit_and_step(&mut rig), hash, "step {}", rig.physics.steps()));
        }
    }
}
