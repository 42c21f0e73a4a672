//! Joints among the rest of the world: sleep, contacts, edits and bad values.

use glam::{Quat, Vec3};
use sinew_core::Isometry;
use sinew_physics::{Body, BodyId, Error, Joint, JointAxis, JointId, Motor, RotationMotor, Spring};

use super::rig::{GRAVITY, Rig, assert_near, assert_vector, cube, sphere};

/// Two boxes, the lower joined to the upper and that to a third body, all asleep.
fn sleeping_pair(holder: Body) -> (Rig, [BodyId; 3], [JointId; 2]) {
    let mut rig = Rig::plain();
    let bodies = [(3.0, holder), (2.0, Body::dynamic()), (1.0, Body::dynamic())];
    let [holder, upper, lower] = bodies.map(|(y, body)| rig.add([0.0, y, 0.0], body, cube(0.2)));
    let joints =
        [rig.join(holder, upper, Joint::ball([0.0, 2.5, 0.0])), rig.join(upper, lower, Joint::ball([0.0, 1.5, 0.0]))];
    rig.run(2.0);
    assert!(rig.body(upper).asleep && rig.body(lower).asleep);
    (rig, [holder, upper, lower], joints)
}

#[test]
fn a_load_wakes_and_follows_its_kinematic_holder_however_slowly_that_moves() {
    for speed in [0.5, 0.01] {
        let (mut rig, [crane, _, lower], _) = sleeping_pair(Body::kinematic());
        rig.physics.set_velocity(crane, [0.0, speed, 0.0]).unwrap();
        assert!(rig.watch(2.0, |rig| rig.body(lower).asleep).iter().all(|asleep| !asleep));
        assert_near("the height", rig.position(lower).y, 1.0 + 2.0 * speed, 0.001);
    }
}

#[test]
fn a_load_follows_a_static_holder_that_is_teleported() {
    let (mut rig, [hook, _, lower], _) = sleeping_pair(Body::fixed());
    rig.physics.teleport(hook, [0.0, 5.0, 0.0]).unwrap();
    assert!(rig.peak(3.0, |rig| rig.position(lower).y) < 3.2);
    assert_near("the height", rig.position(lower).y, 3.0, 0.001);
}

#[test]
fn joined_bodies_wake_together_and_those_that_share_only_a_static_one_do_not() {
    let (mut rig, [hook, upper, lower], _) = sleeping_pair(Body::fixed());
    let other = rig.add([2.0, 2.0, 0.0], Body::dynamic(), cube(0.2));
    rig.join(hook, other, Joint::fixed([2.0, 2.0, 0.0]));
    rig.run(2.0);
    rig.physics.wake(lower).unwrap();
    rig.step();
    assert_eq!([upper, other].map(|body| rig.body(body).asleep), [false, true]);
}

#[test]
fn a_load_falls_when_its_joint_or_holder_is_removed_or_disabled() {
    type Change = fn(&mut Rig, BodyId, JointId) -> Result<(), Error>;
    let changes: [(Change, usize); 4] = [
        (|rig, _, joint| rig.physics.remove_joint(joint), 1),
        (|rig, hook, _| rig.physics.remove_body(hook), 1),
        (|rig, hook, _| rig.physics.set_body(hook, Body::fixed().enabled(false)), 2),
        (|rig, hook, _| rig.physics.set_body(hook, Body::dynamic()), 2),
    ];
    for (change, joints_left) in changes {
        let (mut rig, [hook, _, lower], [joint, _]) = sleeping_pair(Body::fixed());
        change(&mut rig, hook, joint).unwrap();
        rig.run(1.0);
        assert_near("the speed", rig.body(lower).velocity.y, -GRAVITY, 0.01);
        assert_eq!(rig.physics.counts().joints, joints_left);
    }
}

#[test]
fn a_joint_keeps_its_anchor_when_a_body_gets_another_centre_of_mass() {
    let (mut rig, [_, upper, lower], [_, joint]) = sleeping_pair(Body::fixed());
    rig.physics.set_body(lower, Body::dynamic().mass(5000.0).centre_of_mass([0.0, -0.3, 0.0])).unwrap();
    rig.run(0.4);
    assert_vector("the position", rig.position(lower), [0.0, 1.0, 0.0], 0.001);
    assert_near("the force", rig.joint(joint).force.y, 5000.0 * GRAVITY, 50.0);
    assert_eq!(rig.physics.joints_of(upper).unwrap().count(), 2);
}

#[test]
fn either_body_may_be_the_one_that_cannot_move() {
    let mut rig = Rig::plain();
    let (load, post) =
        (rig.add(Vec3::X, Body::dynamic().mass(2.0), cube(0.2)), rig.add(Vec3::ZERO, Body::fixed(), cube(0.2)));
    let hinge = rig.join(load, post, Joint::hinge(Vec3::ZERO, Vec3::Z).limits(-1.0, 0.5));
    rig.run(1.0);
    assert_near("the angle", rig.joint(hinge).position, 0.5, 0.001);
    assert_vector("the force on the post", rig.joint(hinge).force, [0.0, -2.0 * GRAVITY, 0.0], 0.01);
    assert_eq!((rig.body(post).velocity, rig.position(post)), (Vec3::ZERO, Vec3::ZERO));
}

#[test]
fn joined_bodies_collide_only_if_asked_and_again_once_parted() {
    let mut rig = Rig::plain();
    let (floor, block) =
        (rig.add(Vec3::ZERO, Body::fixed(), cube(1.0)), rig.add([0.0, 1.2, 0.0], Body::dynamic(), cube(0.2)));
    rig.run(0.2);
    let slider = Joint::slider([0.0, 1.2, 0.0], Vec3::Y).limits(-0.1, 1.0);
    let joint = rig.join(floor, block, slider.collide(true));
    let mut settled = |change: &dyn Fn(&mut Rig)| (change(&mut rig), rig.run(2.0), rig.position(block).y).2;
    assert_near("the height", settled(&|_| ()), 1.2, 0.002);
    let passing =
        |rig: &mut Rig| rig.physics.set_joint(joint, rig.physics.joint(joint).unwrap().collide(false)).unwrap();
    assert_near("the height", settled(&passing), 1.1, 0.002);
    assert_near("the height", settled(&|rig| rig.physics.remove_joint(joint).unwrap()), 1.2, 0.002);
}

#[test]
fn a_fast_body_is_not_swept_against_its_partner() {
    let mut rig = Rig::plain().with_gravity(0.0);
    let wall = rig.add([5.0, 0.0, 0.0], Body::fixed(), cube(1.0));
    let bolt = rig.add(Vec3::ZERO, Body::dynamic().velocity([100.0, 0.0, 0.0]), sphere(0.05));
    rig.join(wall, bolt, Joint::slider(Vec3::ZERO, Vec3::X));
    rig.run(0.1);
    assert_near("the distance", rig.position(bolt).x, 10.0, 0.001);
}

#[test]
fn anchors_in_the_world_move_with_its_origin() {
    let mut rig = Rig::plain();
    let load = rig.add([5000.0, 0.0, 0.0], Body::dynamic().can_sleep(false), cube(0.2));
    rig.physics.add_joint(None, load, Joint::ball([5000.0, 1.0, 0.0])).unwrap();
    rig.run(0.5);
    rig.physics.shift_origin([5000.0, 0.0, 0.0]).unwrap();
    assert!(rig.peak(0.5, |rig| rig.position(load).length()) < 0.001);
}

#[test]
fn a_door_far_from_the_origin_stays_on_its_hinge_and_sleeps() {
    let (mut rig, far) = (Rig::plain(), Vec3::new(5000.0, 100.0, -5000.0));
    let door = rig.add(far + Vec3::X * 0.5, Body::dynamic().angular_velocity(Vec3::Y * 3.0), cube(0.4));
    rig.join(None, door, Joint::hinge(far, Vec3::Y).motor(Motor::speed(0.0).max_force(100.0)));
    assert!(rig.peak(4.0, Rig::gaps) < 0.002);
    assert!(rig.body(door).asleep);
}

#[test]
fn bad_joints_are_refused_and_leave_the_world_as_it_was() {
    let (mut rig, [_, upper, lower], [ball, _]) = sleeping_pair(Body::fixed());
    let (origin, hinge) = (Vec3::ZERO, Joint::hinge(Vec3::ZERO, Vec3::Y));
    let bad = [
        Joint::ball([f32::NAN, 0.0, 0.0]),
        Joint::hinge(origin, origin),
        Joint::slider(origin, [f32::INFINITY, 0.0, 0.0]),
        Joint::distance(origin, origin),
        Joint::rope(origin, Vec3::X, -1.0),
        Joint::spring(origin, Vec3::X, Spring::frequency(-1.0, 0.0)),
        Joint::fixed(origin).limits(0.0, 1.0),
        Joint::ball(origin).cone(0.0, 1.0),
        Joint::ball(origin).motor(Motor::speed(1.0)),
        Joint::ball(origin).rotation_motor(RotationMotor::speed(origin).max_torque(f32::NAN)),
        Joint::six_axis(Isometry::new(origin, Quat::from_array([0.0; 4]))),
        hinge.limits(1.0, -1.0),
        hinge.cone(1.0, 1.0),
        hinge.free(JointAxis::Y),
        hinge.motor(Motor::speed(f32::NAN)),
        hinge.motor(Motor::speed(1.0).max_force(-1.0)),
        hinge.break_force(f32::NAN),
    ];
    let before = rig.physics.joint(ball);
    for joint in bad {
        assert!(rig.physics.add_joint(upper, lower, joint).is_err(), "{joint:?}");
        assert!(rig.physics.set_joint(ball, joint).is_err(), "{joint:?}");
    }
    assert!(rig.physics.add_joint(upper, upper, hinge).is_err());
    assert!(rig.physics.set_motor(ball, Motor::speed(1.0)).is_err());
    assert_eq!((rig.physics.joint(ball), rig.physics.counts().joints), (before, 2));
    assert!(rig.body(lower).asleep);

    rig.physics.remove_body(upper).unwrap();
    assert_eq!(rig.physics.add_joint(upper, lower, hinge), Err(Error::StaleBody(upper)));
    rig.physics.add_joint(None, lower, hinge).unwrap();
    assert_eq!(rig.physics.remove_joint(ball), Err(Error::StaleJoint(ball)));
}
