//! Long chains and large mass ratios, with no tuning.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use sinew_core::math;
use sinew_physics::{Body, BodyId, Joint, JointId, Motor, Shape};

use super::rig::{GRAVITY, Rig, assert_near, assert_vector, cube, rigs, sphere};

/// Links of 1 kg from the origin, and a weight whose centre lies half a link beyond them.
pub struct Chain {
    pub links: usize,
    pub link_length: f32,
    pub weight: f32,
    /// From straight down, about Z.
    pub angle: f32,
}

impl Chain {
    pub fn length(&self) -> f32 {
        self.links as f32 * self.link_length
    }

    pub fn build(&self, rig: &mut Rig, joint: impl Fn(Vec3) -> Joint) -> (BodyId, Vec<JointId>) {
        let (turn, size) = (math::rotation_about(Vec3::Z, self.angle), self.link_length);
        let (mut above, mut joints) = (None, Vec::new());
        for index in 0..=self.links {
            let at = |links: f32| turn * Vec3::NEG_Y * (index as f32 + links) * size;
            let (mass, shape) = if index < self.links {
                (1.0, Shape::capsule(size / 8.0, size * 3.0 / 8.0).unwrap())
            } else {
                (self.weight, sphere(0.5 * size))
            };
            let body = rig.add_turned(at(0.5), turn, Body::dynamic().mass(mass), shape);
            joints.push(rig.join(above, body, joint(at(0.0))));
            above = Some(body);
        }
        (above.unwrap(), joints)
    }
}

#[test]
fn chains_swing_heavy_weights_without_stretching() {
    let sizes =
        [(10, 0.4, 100.0), (10, 0.05, 100.0), (40, 0.1, 100.0), (5, 2.0, 1000.0), (30, 0.1, 1.0), (3, 0.3, 3.0)];
    for (links, link_length, weight) in sizes {
        for joint in [Joint::ball, |anchor| Joint::hinge(anchor, Vec3::Z)] {
            for mut rig in rigs() {
                let chain = Chain { links, link_length, weight, angle: 0.8 };
                let (end, _) = chain.build(&mut rig, joint);
                let (start, mut furthest) = (rig.position(end).x, 0f32);
                let gaps = rig.peak(1.3 * chain.length().sqrt(), |rig| {
                    furthest = furthest.max(-rig.position(end).x);
                    rig.gaps()
                });
                assert!(gaps < 0.005 * chain.length(), "{links} links of {link_length} m stretch by {gaps} m");
                assert_near("the swing", furthest / start, 1.0, if weight < 100.0 { 0.12 } else { 0.03 });
            }
        }
    }
}

#[test]
fn a_weight_that_drops_on_a_slack_chain_is_caught_and_gains_no_energy() {
    for (links, link_length, weight) in [(10, 0.4, 100.0), (20, 0.1, 100.0), (10, 0.4, 1000.0)] {
        for angle in [FRAC_PI_2, 2.6] {
            for mut rig in rigs() {
                let chain = Chain { links, link_length, weight, angle };
                let (end, _) = chain.build(&mut rig, Joint::ball);
                let energy = |rig: &Rig| rig.energy() / ((weight + links as f32) * GRAVITY);
                let (start, mut most) = (energy(&rig), f32::MIN);
                let reach = rig.peak(4.0, |rig| {
                    most = most.max(energy(rig));
                    rig.position(end).length()
                });
                assert_near("the reach", reach - 0.5 * link_length, chain.length(), 0.02 * chain.length());
                assert!(most < start + 0.005 * chain.length(), "the energy rose from {start} to {most} m");
            }
        }
    }
}

#[test]
fn free_chains_of_any_length_whirl_steadily() {
    for links in [4, 21, 30, 60] {
        let mut rig = Rig::plain().with_gravity(0.0);
        let (mut last, mut ends) = (None, Vec::new());
        for index in 0..links {
            let at = Vec3::X * (index as f32 - 0.5 * (links - 1) as f32) * 0.5;
            let turning = Body::dynamic().mass(1.0).velocity(Vec3::Z.cross(at)).angular_velocity(Vec3::Z);
            let link = rig.add(at, turning, cube(0.2));
            if let Some(last) = last.replace(link) {
                rig.join(last, link, Joint::ball(at - Vec3::X * 0.25));
            }
            ends.push(link);
        }
        rig.run(10.0);
        let error = rig.peak(1.0, |rig| (rig.body(ends[0]).velocity - Vec3::Z.cross(rig.position(ends[0]))).length());
        assert!(error < 0.01 * rig.position(ends[0]).length(), "{links} links are off by {error} m/s");
    }
}

#[test]
fn a_heavy_chain_wraps_round_a_peg_without_coming_apart() {
    for weight in [10.0, 100.0] {
        for mut rig in rigs() {
            rig.add([0.0, -1.5, 0.0], Body::fixed(), sphere(0.3));
            let (end, _) = Chain { links: 10, link_length: 0.3, weight, angle: 0.9 }
                .build(&mut rig, |at| Joint::hinge(at, Vec3::Z));
            let mut across = 0f32;
            let gaps = rig.peak(5.0, |rig| {
                across = across.max(-rig.position(end).x);
                rig.gaps()
            });
            assert!(gaps < 0.02 * 3.0, "it stretches by {gaps} m");
            // Without the peg it would swing 2.47 m across.
            assert!(across < 1.5, "it swings {across} m across");
        }
    }
}

#[test]
fn each_joint_of_a_hanging_chain_bears_all_below_it() {
    for mut rig in rigs() {
        let (_, joints) = Chain { links: 8, link_length: 0.3, weight: 100.0, angle: 0.0 }.build(&mut rig, Joint::ball);
        rig.run(1.0);
        for (index, &joint) in joints.iter().enumerate() {
            assert_vector("the force", rig.joint(joint).force, Vec3::Y * (108.0 - index as f32) * GRAVITY, 2.0);
        }
    }
}

#[test]
fn ropes_and_rods_between_light_beads_hold_a_heavy_weight() {
    for joint in [Joint::distance, |a, b| Joint::rope(a, b, 0.2)] {
        for mut rig in rigs() {
            let (along, mut above) = (Vec3::new(0.6, -0.8, 0.0) * 0.2, None);
            for index in 1..=12 {
                let (at, mass) = (along * index as f32, if index == 12 { 200.0 } else { 1.0 });
                let bead = rig.add(at, Body::dynamic().mass(mass), sphere(0.05));
                rig.join(above, bead, joint(at - along, at));
                above = Some(bead);
            }
            let path = rig.watch(2.0, |rig| rig.position(above.unwrap()));
            path.iter().for_each(|point| assert_near("the length", point.length(), 2.4, 0.005));
            assert_near("the swing", path.iter().fold(0.0, |most: f32, point| most.max(-point.x)), 1.44, 0.03);
        }
    }
}

#[test]
fn a_slack_rope_of_beads_catches_a_heavy_weight() {
    for mut rig in rigs() {
        let (along, mut above) = (Vec3::new(0.6, 0.8, 0.0) * 0.2, None);
        for index in 1..=12 {
            let (at, mass) = (along * index as f32, if index == 12 { 100.0 } else { 1.0 });
            let bead = rig.add(at, Body::dynamic().mass(mass), sphere(0.02));
            rig.join(above.replace(bead), bead, Joint::rope(at - along, at, 0.2));
        }
        let (start, mut most) = (rig.energy(), f32::MIN);
        let reach = rig.peak(4.0, |rig| {
            most = most.max(rig.energy());
            rig.position(above.unwrap()).length()
        });
        assert_near("the reach", reach, 2.4, 0.02 * 2.4);
        assert!(most < 1.01 * start, "the energy rose from {start} to {most} J");
    }
}

#[test]
fn welded_columns_and_beams_are_rigid() {
    for (count, side, top, direction) in [(5, 0.5, 100.0, Vec3::Y), (20, 0.1, 100.0, Vec3::X), (4, 0.5, 1.0, Vec3::X)] {
        for mut rig in rigs() {
            let mut below = None;
            for index in 0..=count {
                let (at, mass) = (direction * side * index as f32, if index == count { top } else { 1.0 });
                let block = rig.add(at + direction * 0.5 * side, Body::dynamic().mass(mass), cube(0.5 * side));
                rig.join(below, block, Joint::fixed(at));
                below = Some(block);
            }
            let (end, start) = (below.unwrap(), rig.position(below.unwrap()));
            rig.physics.apply_impulse(end, rig.vector([0.0, 0.0, 0.5 * top])).unwrap();
            assert!(rig.peak(2.0, |rig| rig.position(end).distance(start)) < 0.002 * start.length());
        }
    }
}

#[test]
fn limits_and_brakes_of_a_light_arm_hold_a_heavy_load() {
    let braked = |anchor| Joint::hinge(anchor, Vec3::Z).motor(Motor::speed(0.0).max_force(1e4));
    let limited = |anchor| Joint::hinge(anchor, Vec3::Z).limits(-0.1, 0.1);
    let coned = |anchor| Joint::swing_twist(anchor, Vec3::X).cone(0.1, 0.1).limits(-0.1, 0.1);
    // Links rattle round the rim of a narrow cone, and may pass it by the 5 degrees that ragdolls are allowed.
    let kinds = [(braked as fn(Vec3) -> Joint, 0.0, 0.01), (limited, 0.1, 0.01), (coned, 0.1, 5f32.to_radians())];
    for (joint, angle, overshoot) in kinds {
        for mut rig in rigs() {
            let (_, joints) =
                Chain { links: 4, link_length: 0.4, weight: 100.0, angle: FRAC_PI_2 }.build(&mut rig, joint);
            let bend = |rig: &Rig, joint| math::rotation_to_vector(rig.joint(joint).rotation).length();
            let sharpest = rig.peak(2.0, |rig| joints.iter().fold(0.0, |most, &joint| bend(rig, joint).max(most)));
            assert_near("the sharpest bend", sharpest, angle, overshoot);
            joints.iter().for_each(|&joint| assert_near("the bend", bend(&rig, joint), angle, 0.002));
        }
    }
}

#[test]
fn a_weak_brake_in_a_heavy_arm_gives_its_cap_and_no_more() {
    for mut rig in rigs() {
        let cap = |anchor: Vec3| if anchor.x < 0.1 { 500.0 } else { 1e5 };
        let brake = |anchor| Joint::hinge(anchor, Vec3::Z).motor(Motor::speed(0.0).max_force(cap(anchor)));
        let (_, joints) = Chain { links: 4, link_length: 0.4, weight: 100.0, angle: FRAC_PI_2 }.build(&mut rig, brake);
        rig.run(0.1);
        assert_vector("the torque", rig.joint(joints[0]).torque, [0.0, 0.0, 500.0], 0.5);
        // The links make a rod of 4 kg and 1.6 m; the weight is a ball of radius 0.2 m at 1.8 m.
        let inertia = 4.0 * 1.6 * 1.6 / 3.0 + 100.0 * (1.8 * 1.8 + 0.4 * 0.04);
        let torque = 500.0 - (4.0 * 0.8 + 100.0 * 1.8) * GRAVITY;
        assert_near("the speed", rig.joint(joints[0]).speed, 0.1 * torque / inertia, 0.003);
    }
}
