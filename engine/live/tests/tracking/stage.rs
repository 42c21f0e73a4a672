//! Imperfect sources that watch a known clip.

use glam::{Quat, Vec3};
use sinew_anim::{Model, ModelPose, SourceClip};
use sinew_core::{Random, math};
use sinew_live::{Landmark, Landmarks, Orientation, Space, Stamp, landmarks_of};
use sinew_rig::{Bone, Rig};

pub const STEP: f32 = 1.0 / 60.0;

pub struct Stage {
    pub rig: Rig,
    pub clip: SourceClip,
}

impl Stage {
    pub fn new(model: &Model, clip: usize) -> Self {
        Self { rig: Rig::detect(model).unwrap(), clip: model.clips()[clip].clone() }
    }

    pub fn pose(&self, time: f32) -> ModelPose {
        let mut pose = self.rig.skeleton().rest_pose().clone();
        self.clip.sample(self.clip.start() + time, &mut pose);
        ModelPose::new(self.rig.skeleton(), &pose)
    }

    pub fn landmarks(&self, time: f32) -> Vec<Landmark> {
        landmarks_of(&self.rig, &self.pose(time)).unwrap()
    }

    pub fn joint(&self, bone: Bone) -> usize {
        self.rig.map().unwrap().joint(bone).unwrap()
    }

    /// A bone's rotation from the T-pose.
    pub fn turn(&self, bone: Bone, time: f32) -> Quat {
        let (joint, rest) = (self.joint(bone), self.rig.skeleton().rest_model_pose());
        self.pose(time).rotation(joint) * (self.rig.map().unwrap().t_rotation(joint) * rest.rotation(joint)).conjugate()
    }
}

/// Normal, with a deviation of 1 along each axis.
fn gaussian(random: &mut Random) -> Vec3 {
    let mut draw = || (0..12).map(|_| random.between(-0.5, 0.5)).sum();
    Vec3::new(draw(), draw(), draw())
}

#[derive(Clone, Copy)]
pub struct Source {
    pub name: &'static str,
    /// It samples at every so many steps.
    pub period: usize,
    /// In seconds.
    pub delay: f32,
    /// Where its clock stood when ours stood at zero.
    pub epoch: f64,
}

impl Source {
    fn stamp(self, step: usize) -> Option<(Stamp, f32)> {
        let time = step as f32 * STEP - self.delay;
        let stamp = Stamp::new(self.name, step as i32, self.epoch + f64::from(time)).delayed(self.delay);
        step.is_multiple_of(self.period).then_some((stamp, time.max(0.0)))
    }

    /// With 2 cm of noise along each axis, and each point lost one time in ten.
    pub fn see(self, stage: &Stage, step: usize, random: &mut Random) -> Option<(Landmarks, Vec<Landmark>)> {
        let (stamp, time) = self.stamp(step)?;
        let mut points = stage.landmarks(time);
        for point in &mut points {
            point.position += 0.02 * gaussian(random);
            point.confidence *= f32::from(random.below(10) > 0);
        }
        Some((Landmarks::new(stamp, Space::World, points.clone()).unwrap(), points))
    }

    /// With 1° of noise about each axis.
    pub fn feel(self, stage: &Stage, bone: Bone, step: usize, random: &mut Random) -> Option<Orientation> {
        let (stamp, time) = self.stamp(step)?;
        let noise = math::rotation_from_vector(gaussian(random) * 1_f32.to_radians());
        Some(Orientation::new(stamp, bone, noise * stage.turn(bone, time), 1.0).unwrap())
    }
}
