//! The layers that show characters.

use std::f32::consts::{PI, TAU};

use hecs::World;
use sinew_anim::ModelPose;
use sinew_anim::ik::{Goal, Target};
use sinew_core::Transform;
use sinew_core::glam::Vec3;

use crate::Simulation;
use crate::debug::{Canvas, Ink};

/// The length of the axes that show a target's rotation, in metres.
const AXIS_LENGTH: f32 = 0.1;

pub(crate) fn skeletons(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    for (animator, placement, _) in sim.posed_characters() {
        let place = |joint| placement.transform_point(animator.model_pose().position(joint));
        for joint in 0..animator.skeleton().joint_count() {
            canvas.point(place(joint), Ink::WHITE);
            if let Some(parent) = animator.skeleton().parent(joint) {
                canvas.line(place(parent), place(joint), Ink::CYAN);
            }
        }
    }
}

pub(crate) fn hit_boxes(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    for capsule in sim.frame().characters().filter_map(|(entity, _)| sim.capsules(entity).ok()).flatten() {
        let along = (capsule.to - capsule.from).normalize_or(Vec3::Y);
        let sides = <[Vec3; 2]>::from(along.any_orthonormal_pair()).map(|side| side * capsule.radius);
        for (end, outward) in [(capsule.from, -along), (capsule.to, along)] {
            canvas.arc(end, sides, [0.0, TAU], Ink::RED);
            sides.iter().for_each(|&side| canvas.arc(end, [side, outward * capsule.radius], [0.0, PI], Ink::RED));
        }
        for side in sides.into_iter().flat_map(|side| [side, -side]) {
            canvas.line(capsule.from + side, capsule.to + side, Ink::RED);
        }
    }
}

pub(crate) fn ik_targets(sim: &Simulation, _: &World, canvas: &mut dyn Canvas) {
    for (animator, placement, own_goals) in sim.posed_characters() {
        let goals = own_goals.iter().chain(animator.goals());
        for goal in goals.filter(|goal| goal.fits(animator.skeleton())) {
            draw_goal(goal, animator.model_pose(), &placement, canvas);
        }
    }
}

fn draw_goal(goal: &Goal, pose: &ModelPose, placement: &Transform, canvas: &mut dyn Canvas) {
    let place = |joint| placement.transform_point(pose.position(joint));
    match goal {
        Goal::TwoBone(limb) if limb.target.position_weight > 0.0 || limb.target.rotation_weight > 0.0 => {
            let [root, middle, end] = limb.joints().map(place);
            canvas.line(root, middle, Ink::YELLOW);
            canvas.line(middle, end, Ink::YELLOW);
            if limb.target.position_weight > 0.0 {
                canvas.line(end, placement.transform_point(limb.target.position), Ink::RED);
            }
            if let Some(pole) = limb.pole {
                canvas.line(middle, placement.transform_point(pole), Ink::GREY);
            }
            draw_target(&limb.target, placement, canvas);
        }
        Goal::LookAt(gaze) if gaze.weight > 0.0 => canvas.point(placement.transform_point(gaze.target), Ink::CYAN),
        Goal::Chain(chain) => draw_target(&chain.target, placement, canvas),
        Goal::FullBody(body) => body.effectors().iter().for_each(|end| draw_target(&end.target, placement, canvas)),
        &Goal::Shift { joint, offset } => {
            canvas.arrow(placement.transform_point(pose.position(joint) - offset), place(joint), Ink::ORANGE);
        }
        _ => {}
    }
}

fn draw_target(target: &Target, placement: &Transform, canvas: &mut dyn Canvas) {
    let position = placement.transform_point(target.position);
    if target.position_weight > 0.0 {
        canvas.point(position, Ink::MAGENTA);
    }
    if target.rotation_weight > 0.0 {
        for (axis, ink) in Vec3::AXES.into_iter().zip([Ink::RED, Ink::GREEN, Ink::BLUE]) {
            canvas.line(position, position + placement.rotation * target.rotation * axis * AXIS_LENGTH, ink);
        }
    }
}
