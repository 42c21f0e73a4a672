//! Bridges, shelves, nets and hubs.

use glam::Vec3;
use sinew_core::math;
use sinew_physics::{Body, BodyId, Joint, JointId, Shape};

use super::rig::{GRAVITY, Rig, assert_near, assert_vector, cube, rigs, sphere};

#[test]
fn a_bridge_with_two_joints_between_planks_carries_a_heavy_middle() {
    for mut rig in rigs() {
        // Two straight runs of five planks go down at 30 degrees to the heavy one.
        let heavy = rig.add(Vec3::ZERO, Body::dynamic().mass(100.0), Shape::cuboid([0.2, 0.02, 0.5]).unwrap());
        let mut holds = Vec::new();
        for sign in [1.0, -1.0] {
            let turn = math::rotation_about(Vec3::Z, sign * 30f32.to_radians());
            let at = |planks: f32| Vec3::X * sign * 0.25 + turn * Vec3::X * sign * 0.5 * planks;
            let mut inner = heavy;
            for index in 0..=5 {
                let shape = Shape::cuboid([0.2, 0.02, 0.5]).unwrap();
                let plank =
                    (index < 5).then(|| rig.add_turned(at(index as f32 + 0.5), turn, Body::dynamic().mass(1.0), shape));
                let pair = [-0.4, 0.4].map(|z| rig.join(plank, inner, Joint::ball(at(index as f32) + Vec3::Z * z)));
                holds.extend(pair.into_iter().filter(|_| plank.is_none()));
                inner = plank.unwrap_or(inner);
            }
        }
        assert!(rig.peak(4.0, |rig| rig.position(heavy).length()) < 0.02);
        let borne = rig.watch(1.0, |rig| holds.iter().map(|&joint| rig.joint(joint).force).sum::<Vec3>());
        assert_vector("the load", borne.iter().sum::<Vec3>() / rig.hz, Vec3::Y * 110.0 * GRAVITY, 10.0);
        assert!(holds.iter().all(|&joint| rig.joint(joint).force.length() < 0.75 * 110.0 * GRAVITY));
    }
}

#[test]
fn light_planks_hold_firm_under_a_heavy_load_that_only_rests_on_them() {
    for mut rig in rigs() {
        let mut inner = None;
        for index in 0..2 {
            let at = Vec3::X * 0.5 * index as f32;
            let plank =
                rig.add(at + Vec3::X * 0.25, Body::dynamic().mass(1.0), Shape::cuboid([0.25, 0.2, 0.3]).unwrap());
            rig.join(inner.replace(plank), plank, Joint::fixed(at));
        }
        let load = rig.add([0.75, 0.4, 0.0], Body::dynamic().mass(100.0), cube(0.2));
        rig.run(3.0);
        assert_vector("the end plank", rig.position(inner.unwrap()), [0.75, 0.0, 0.0], 0.001);
        assert_vector("the load", rig.position(load), [0.75, 0.4, 0.0], 0.05);
        let borne = rig.watch(1.0, |rig| rig.physics.joints().map(|id| rig.joint(id).force.y).sum::<f32>());
        assert_near("the load on both welds", borne.iter().sum::<f32>() / rig.hz, 203.0 * GRAVITY, 10.0 * GRAVITY);
    }
}

#[test]
fn a_net_gets_more_passes_for_a_heavy_ball_in_its_middle() {
    let mut rig = Rig::plain();
    let balls = net(&mut rig, 15);
    rig.physics.set_body(balls[balls.len() / 2], Body::dynamic().mass(100.0)).unwrap();
    let strand: Vec<BodyId> = balls.iter().copied().skip(7).step_by(15).collect();
    let holds = |&id: &JointId| {
        rig.physics.joint_bodies(id).is_ok_and(|(a, b)| strand.contains(&a.unwrap()) && strand.contains(&b))
    };
    let joints: Vec<JointId> = rig.physics.joints().filter(holds).collect();
    let stretch = rig.peak(3.0, |rig| joints.iter().map(|&id| rig.joint(id).offset.length()).sum());
    assert!(stretch < 0.02 * 7.0, "{stretch}");
}

/// Balls of 1 kg, half a metre apart, that hang from two opposite edges.
pub fn net(rig: &mut Rig, side: usize) -> Vec<BodyId> {
    let mut balls: Vec<BodyId> = Vec::new();
    for (row, column) in (0..side * side).map(|index| (index / side, index % side)) {
        let (at, is_edge) = (Vec3::new(column as f32, 0.0, row as f32) * 0.5, row == 0 || row == side - 1);
        let ball = rig.add(at, if is_edge { Body::fixed() } else { Body::dynamic().mass(1.0) }, sphere(0.2));
        if row > 0 {
            rig.join(balls[balls.len() - side], ball, Joint::ball(at - Vec3::Z * 0.25));
        }
        if column > 0 {
            rig.join(balls[balls.len() - 1], ball, Joint::ball(at - Vec3::X * 0.25));
        }
        balls.push(ball);
    }
    balls
}

#[test]
fn a_taut_net_stretches_little_and_falls_asleep_once_drag_has_stilled_it() {
    let mut rig = Rig::plain();
    let balls = net(&mut rig, 20);
    let mean_gap = rig.peak(3.0, Rig::gaps) / rig.physics.counts().joints as f32;
    assert!(mean_gap < 0.02 * 0.5, "{mean_gap}");
    for &ball in &balls {
        rig.physics.set_body(ball, rig.physics.body(ball).unwrap().linear_damping(1.0).angular_damping(1.0)).unwrap();
    }
    rig.run(12.0);
    assert_eq!(rig.physics.counts().awake, 0);
}

#[test]
fn a_hub_with_more_joints_than_there_are_colours_bears_them_all() {
    let mut rig = Rig::plain();
    let hub = rig.add(Vec3::ZERO, Body::dynamic().mass(100.0), Shape::cuboid([10.0, 0.1, 0.1]).unwrap());
    let weld = rig.join(None, hub, Joint::fixed(Vec3::ZERO));
    for index in -45..=45 {
        let hook = Vec3::X * 0.2 * index as f32;
        let bead = rig.add(hook - Vec3::Y, Body::dynamic().mass(1.0), sphere(0.05));
        rig.join(hub, bead, Joint::distance(hook, hook - Vec3::Y));
    }
    rig.run(0.4);
    assert_vector("the load", rig.joint(weld).force, Vec3::Y * 191.0 * GRAVITY, 2.0);
}
