//! Chooses a bit width for each number of a clip, and writes its frames.

use glam::{Quat, Vec3};
use sinew_core::lanes::BLOCK;

use super::frames::{AXES, Animated, Frames, Quantiser, project, unproject};
use crate::Pose;

/// Rotation, position and scale, in the order in which they are stored.
pub(super) const PARTS: usize = 3;
const NUMBERS_PER_JOINT: usize = PARTS * AXES;
/// A rotation keeps the sign of the frame before until w falls this low, towards the projection's pole at -1.
const LOWEST_W: f32 = -0.5;

/// Every number of every frame, before it is rounded.
pub(super) struct Samples {
    first: Pose,
    /// For each frame, nine numbers for each joint and then the curves.
    numbers: Vec<f32>,
    low: Vec<f32>,
    high: Vec<f32>,
}

/// The longest step allowed for each joint's rotation, position and scale, and for each curve.
pub(super) struct Steps {
    pub joints: Vec<[f32; PARTS]>,
    pub curves: Vec<f32>,
}

impl Samples {
    pub fn new(poses: &[&Pose]) -> Self {
        let first = poses[0].clone();
        let mut rotations = vec![Quat::IDENTITY; first.joint_count()];
        let mut numbers = Vec::new();
        for pose in poses {
            for (joint, rotation) in rotations.iter_mut().enumerate() {
                let local = pose.get(joint);
                let nearest = if local.rotation.dot(*rotation) < 0.0 { -local.rotation } else { local.rotation };
                *rotation = if nearest.w < LOWEST_W { -nearest } else { nearest };
                numbers.extend([project(*rotation), local.position, local.scale].iter().flat_map(Vec3::to_array));
            }
            numbers.extend(pose.curves());
        }
        let width = numbers.len() / poses.len();
        let (mut low, mut high) = (numbers[..width].to_vec(), numbers[..width].to_vec());
        for frame in numbers.chunks_exact(width) {
            for (index, &number) in frame.iter().enumerate() {
                (low[index], high[index]) = (low[index].min(number), high[index].max(number));
            }
        }
        Self { first, numbers, low, high }
    }

    /// The largest size of a joint's scale on any axis.
    pub fn largest_scale(&self, joint: usize) -> f32 {
        let scale = joint * NUMBERS_PER_JOINT + 2 * AXES..(joint + 1) * NUMBERS_PER_JOINT;
        scale.map(|index| self.low[index].abs().max(self.high[index].abs())).fold(0.0, f32::max)
    }

    pub fn quantise(&self, steps: &Steps) -> Frames {
        let max_steps = steps.joints.as_flattened().iter().flat_map(|&step| [step; AXES]).chain(steps.curves.clone());
        let cover = |(index, step): (usize, f32)| Quantiser::covering(self.low[index], self.high[index], step);
        let quantisers: Vec<Quantiser> = max_steps.enumerate().map(cover).collect();

        let (mut stored, mut with_bits, mut animated) = (Vec::new(), Vec::new(), Vec::new());
        let mut store_column = |indices: &mut dyn Iterator<Item = usize>, filler: f32| {
            let end = stored.len() + BLOCK;
            for index in indices {
                stored.push(quantisers[index]);
                with_bits.extend((quantisers[index].width > 0).then_some((index, quantisers[index])));
            }
            stored.resize(end, Quantiser { low: filler, ..Quantiser::default() });
        };
        let joint_count = self.first.joint_count();
        for first_joint in (0..joint_count).step_by(BLOCK) {
            let joints = first_joint..joint_count.min(first_joint + BLOCK);
            let column = |part: usize, axis: usize| {
                joints.clone().map(move |joint| joint * NUMBERS_PER_JOINT + part * AXES + axis)
            };
            let lanes_with_bits = |part: usize| {
                let numbers = (0..AXES).flat_map(|axis| column(part, axis).enumerate());
                numbers.fold(0, |lanes, (lane, index)| lanes | u16::from(quantisers[index].width > 0) << lane)
            };
            let parts: Animated = std::array::from_fn(lanes_with_bits);
            for (part, identity) in [0.0, 0.0, 1.0].into_iter().enumerate().filter(|&(part, _)| parts[part] != 0) {
                (0..AXES).for_each(|axis| store_column(&mut column(part, axis), identity));
            }
            animated.push(parts);
        }
        for first_curve in (joint_count * NUMBERS_PER_JOINT..quantisers.len()).step_by(BLOCK) {
            store_column(&mut (first_curve..quantisers.len().min(first_curve + BLOCK)), 0.0);
        }

        let mut frames = Frames::layout(self.constants(&quantisers), animated, &stored);
        for frame in self.numbers.chunks_exact(self.low.len()) {
            frames.push(with_bits.iter().map(|(index, quantiser)| (quantiser.encode(frame[*index]), quantiser.width)));
        }
        frames.finish();
        frames
    }

    fn constants(&self, quantisers: &[Quantiser]) -> Pose {
        let mut pose = self.first.clone();
        for joint in 0..pose.joint_count() {
            let first = joint * NUMBERS_PER_JOINT;
            let part =
                |part: usize| Vec3::from_array(std::array::from_fn(|axis| quantisers[first + part * AXES + axis].low));
            if self.low[first..first + AXES] != self.high[first..first + AXES] {
                pose.set_rotation(joint, unproject(part(0)));
            }
            pose.set_position(joint, part(1));
            pose.set_scale(joint, part(2));
        }
        pose
    }
}
