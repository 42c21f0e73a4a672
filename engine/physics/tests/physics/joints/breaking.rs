//! Joints that break.

use glam::Vec3;
use sinew_physics::{Body, Error, Joint};

use super::chains::Chain;
use super::rig::{GRAVITY, Rig, assert_near, assert_vector, cube, rigs};

#[test]
fn a_joint_breaks_above_its_force_and_says_so_once() {
    let weight = 10.0 * GRAVITY;
    for mut rig in rigs() {
        let [(held, strong), (dropped, weak)] = [(0.0, 1.1), (2.0, 0.8)].map(|(x, share)| {
            let body = rig.add([x, -0.5, 0.0], Body::dynamic().mass(10.0), cube(0.2));
            (body, rig.join(None, body, Joint::ball([x, 0.0, 0.0]).break_force(share * weight).user_data(5)))
        });
        let events = rig.watch(1.0, |rig| rig.physics.broken_joints().to_vec()).concat();
        let [event] = events[..] else { panic!("{events:?}") };
        assert_eq!((event.joint, event.a, event.b, event.user_data, event.step), (weak, None, dropped, 5, 1));
        assert_vector("the force", event.force, rig.vector([0.0, 0.8 * weight, 0.0]), 0.02 * weight);
        assert_eq!(rig.physics.joint_state(weak), Err(Error::StaleJoint(weak)));
        assert!(rig.physics.contains_joint(strong));
        assert_near("the height", rig.position(held).y, -0.5, 0.001);
        assert_near("the fall", rig.body(dropped).velocity.y, -GRAVITY * (1.0 - 0.8 / rig.hz), 0.01);
    }
}

#[test]
fn a_weld_breaks_above_its_torque() {
    for (share, holds) in [(1.1, true), (0.9, false)] {
        for mut rig in rigs() {
            let load = rig.add([2.0, 0.0, 0.0], Body::dynamic().mass(3.0), cube(0.2));
            let weld = rig.join(None, load, Joint::fixed(Vec3::ZERO).break_torque(share * 6.0 * GRAVITY));
            rig.run(0.5);
            assert_eq!(rig.physics.contains_joint(weld), holds);
        }
    }
}

#[test]
fn taking_up_its_load_does_not_break_a_short_chain() {
    for (links, weight) in [(1, 1.0), (2, 3.0), (5, 1.0)] {
        for mut rig in rigs() {
            let breakable = |anchor| Joint::ball(anchor).break_force(1.05 * (links as f32 + weight) * GRAVITY);
            Chain { links, link_length: 0.3, weight, angle: 0.0 }.build(&mut rig, breakable);
            rig.run(0.5);
            assert_eq!(rig.physics.counts().joints, links + 1);
        }
    }
}

#[test]
fn a_heavy_chain_breaks_only_where_its_load_is_too_great() {
    let mut rig = Rig::plain();
    let breakable = |anchor| Joint::ball(anchor).break_force(105.5 * GRAVITY);
    let (_, joints) = Chain { links: 6, link_length: 0.3, weight: 100.0, angle: 0.0 }.build(&mut rig, breakable);
    rig.run(0.5);
    assert_eq!(rig.physics.joints().collect::<Vec<_>>(), joints[1..]);
}
