//! How far joints come apart.

use sinew::glam::Vec3;

use super::{Health, Motion, mean};
use crate::scene::{JointKind, JointSpec, Scene};

#[derive(Default)]
pub(super) struct Gauge {
    readings: u64,
    sum: f64,
    widest: f32,
}

impl Gauge {
    pub fn observe(&mut self, scene: &Scene, step: u64, frame: &[Option<Motion>]) {
        let lasting = scene.joints.iter().filter(|joint| joint.lasts_until(step));
        for gap in lasting.filter_map(|joint| gap(scene, joint, frame)) {
            self.readings += 1;
            self.sum += f64::from(gap);
            self.widest = self.widest.max(gap);
        }
    }

    pub fn report(&self, health: &mut Health) {
        health.joint_error_mean = mean(self.sum, self.readings);
        health.joint_error_max = self.widest;
    }
}

/// How far the joint's ends are from where it should hold them, if it holds them to anything.
fn gap(scene: &Scene, joint: &JointSpec, frame: &[Option<Motion>]) -> Option<f32> {
    let carried = |body: Option<usize>, point: Vec3| match body {
        Some(body) => Some(frame[body]?.pose.transform_point(scene.bodies[body].pose().inverse_transform_point(point))),
        None => Some(point),
    };
    let (a, b) = (joint.a.as_ref().map(|a| a.index), Some(joint.b.index));
    let (anchor, anchor_b) = (joint.anchor.as_vec3(), joint.anchor_b.map(|anchor| anchor.as_vec3()));
    let on_a = carried(a, anchor)?;
    let apart = carried(b, anchor_b.unwrap_or(anchor))? - on_a;
    match joint.kind {
        JointKind::Slider(_) => Some(apart.reject_from(carried(a, anchor + joint.axis?)? - on_a).length()),
        JointKind::Distance { limits, motor: None, .. } if joint.options.limit_spring.is_none() => {
            let length = anchor.distance(anchor_b?);
            let [low, high] = limits.map_or([length; 2], |limits| limits.0);
            Some((low - apart.length()).max(apart.length() - high).max(0.0))
        }
        JointKind::Rope { length, .. } => {
            Some((apart.length() - length.map_or(anchor.distance(anchor_b?), f32::from)).max(0.0))
        }
        JointKind::Ball(_) | JointKind::Hinge(_) | JointKind::Fixed | JointKind::SwingTwist(_) => Some(apart.length()),
        JointKind::Distance { .. } | JointKind::Spring { .. } | JointKind::SixAxis { .. } => None,
        JointKind::Pulley(_) | JointKind::Path(_) => None,
    }
}
