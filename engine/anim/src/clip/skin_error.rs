//! How far the skin of one pose lies from that of another.

use glam::Mat3A;

use crate::{ModelPose, PackSettings, Pose, Skeleton};

/// Rounding in an `f32` hierarchy, as a share of the distance from the origin. No bound can be tighter.
const RESOLUTION: f32 = 2e-6;

/// A pose with its model matrices.
#[derive(Clone, Default)]
pub(super) struct Posed {
    pub model: ModelPose,
    pub curves: Vec<f32>,
}

impl Posed {
    pub fn set(&mut self, skeleton: &Skeleton, pose: &Pose) {
        self.model.update(skeleton, pose);
        self.curves.clear();
        self.curves.extend(pose.curves());
    }
}

/// The error bound of one clip, in the model's own units.
pub(super) struct SkinError {
    pub bound: f32,
    pub curve_bounds: Vec<f32>,
    /// The skin's distance from each joint, in that joint's own frame.
    radii: Vec<f32>,
    /// For each joint, the most that its parent magnifies its translation.
    pub leverage: Vec<f32>,
    /// For each joint, the farthest that any skin which it carries lies from it.
    pub reach: Vec<f32>,
}

impl SkinError {
    pub fn new(skeleton: &Skeleton, settings: &PackSettings, poses: &[Posed]) -> Self {
        let radius = settings.skin_distance / settings.metres_per_unit;
        let local_radius = |scale: f32| if scale > 0.0 { radius / scale } else { radius };
        let rest = skeleton.rest_model_pose().matrices();
        let radii: Vec<f32> = rest.iter().map(|matrix| local_radius(largest_scale(&matrix.matrix3))).collect();
        let mut error = Self {
            bound: settings.max_error / settings.metres_per_unit,
            curve_bounds: vec![settings.max_curve_error; skeleton.curve_names().len()],
            leverage: vec![0.0; radii.len()],
            reach: vec![radius; radii.len()],
            radii,
        };
        for pose in poses {
            error.widen_for(skeleton, pose);
        }
        error
    }

    fn widen_for(&mut self, skeleton: &Skeleton, pose: &Posed) {
        let matrices = pose.model.matrices();
        for (joint, matrix) in matrices.iter().enumerate().rev() {
            self.reach[joint] = self.reach[joint].max(self.radii[joint] * largest_scale(&matrix.matrix3));
            self.bound = self.bound.max(RESOLUTION * (matrix.translation.length() + self.reach[joint]));
            let Some(parent) = skeleton.parent(joint) else {
                self.leverage[joint] = 1.0;
                continue;
            };
            let bone = matrix.translation.distance(matrices[parent].translation);
            self.reach[parent] = self.reach[parent].max(bone + self.reach[joint]);
            self.leverage[joint] = self.leverage[joint].max(largest_scale(&matrices[parent].matrix3));
        }
        for (bound, value) in self.curve_bounds.iter_mut().zip(&pose.curves) {
            *bound = bound.max(RESOLUTION * value.abs());
        }
    }

    /// An upper limit on how far any point of a joint's skin is displaced, as a share of the bound.
    #[inline]
    pub fn of_joint(&self, joint: usize, exact: &Posed, actual: &Posed) -> f32 {
        let (exact, actual) = (&exact.model.matrices()[joint], &actual.model.matrices()[joint]);
        let difference = actual.matrix3 - exact.matrix3;
        // The fourth root of the summed squares of DᵀD is never below D's largest stretch, and at most 32% above it.
        let gram = difference.transpose() * difference;
        let squares = gram.x_axis.length_squared() + gram.y_axis.length_squared() + gram.z_axis.length_squared();
        (actual.translation.distance(exact.translation) + self.radii[joint] * squares.sqrt().sqrt()) / self.bound
    }

    /// The largest error of any joint or curve, as a share of its bound.
    pub fn of_pose(&self, exact: &Posed, actual: &Posed) -> f32 {
        let joints = (0..self.radii.len()).map(|joint| self.of_joint(joint, exact, actual));
        let curves = exact.curves.iter().zip(&actual.curves).zip(&self.curve_bounds);
        joints.chain(curves.map(|((exact, actual), bound)| (actual - exact).abs() / bound)).fold(0.0, f32::max)
    }
}

fn largest_scale(axes: &Mat3A) -> f32 {
    axes.x_axis.length_squared().max(axes.y_axis.length_squared()).max(axes.z_axis.length_squared()).sqrt()
}
