//! A capsule around the samples of one part.

use sinew_core::glam::{Mat3, Quat, Vec3};

use super::Capsule;
use super::limits::frame_along;
use super::surface::{Sample, area_of};

/// The shares of the surface that may lie beyond a capsule's ends and beyond its sides: ears, spikes and hems.
const BEYOND_ENDS: f32 = 0.01;
const BEYOND_SIDES: f32 = 0.04;
const POWER_ITERATIONS: usize = 24;
/// Rigid meshes are props if the part's skinned ones have this share of their area.
pub(super) const SKIN_BESIDE_PROPS: f32 = 0.25;
/// In kg/m³. It is below that of flesh, because neighbouring capsules overlap.
pub(super) const DENSITY: f32 = 930.0;

/// The box that holds nearly all of a part.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    pub axes: Quat,
    /// Along the axes.
    pub low: Vec3,
    pub high: Vec3,
}

fn span(samples: &[Sample], axis: Vec3, beyond: f32) -> [f32; 2] {
    let mut along: Vec<(f32, f32)> = samples.iter().map(|sample| (sample.point.dot(axis), sample.area)).collect();
    along.sort_by(|a, b| a.0.total_cmp(&b.0));
    let allowance = beyond * area_of(samples);
    let edge = |inwards: &mut dyn Iterator<Item = &(f32, f32)>| {
        let mut passed = 0.0;
        let mut within = inwards.skip_while(|&&(_, area)| {
            passed += area;
            passed < allowance
        });
        within.next().map_or(0.0, |&(place, _)| place)
    };
    [edge(&mut along.iter()), edge(&mut along.iter().rev())]
}

/// The direction in which the samples spread most, square to `across` unless that is zero.
pub(super) fn principal_axis(samples: &[Sample], across: Vec3) -> Vec3 {
    let mean = samples.iter().map(|sample| sample.point * sample.area).sum::<Vec3>() / area_of(samples);
    let offsets = samples.iter().map(|sample| (sample.point - mean, sample.area));
    greatest_spread(offsets.map(|(offset, area)| (offset - across * across.dot(offset), area)))
}

/// The direction along which some weighted vectors are longest.
pub(super) fn greatest_spread(vectors: impl Iterator<Item = (Vec3, f32)>) -> Vec3 {
    let outer = |(v, weight): (Vec3, f32)| Mat3::from_cols(v * v.x, v * v.y, v * v.z) * weight;
    let spread: Mat3 = vectors.map(outer).sum();
    let columns = [spread.x_axis, spread.y_axis, spread.z_axis].into_iter();
    let start = columns.max_by(|a, b| a.abs().max_element().total_cmp(&b.abs().max_element())).unwrap_or_default();
    let spread = spread * start.abs().max_element().recip();
    (0..POWER_ITERATIONS).fold(start, |axis, _| (spread * axis.normalize_or(Vec3::X)).normalize_or(Vec3::X))
}

impl Extent {
    /// With its X along `axis`.
    pub fn along(samples: &[Sample], axis: Vec3) -> Self {
        Self::within(samples, frame_along(axis, principal_axis(samples, axis)))
    }

    /// With these axes.
    pub fn within(samples: &[Sample], axes: Quat) -> Self {
        let [x, y, z] = [(Vec3::X, BEYOND_ENDS), (Vec3::Y, BEYOND_SIDES), (Vec3::Z, BEYOND_SIDES)]
            .map(|(axis, beyond)| span(samples, axes * axis, beyond));
        Self { axes, low: Vec3::new(x[0], y[0], z[0]), high: Vec3::new(x[1], y[1], z[1]) }
    }

    pub fn size(&self) -> Vec3 {
        self.high - self.low
    }

    /// The axis along which it is longest, where X counts `favour` times its length.
    pub fn longest(&self, favour: f32) -> usize {
        (self.size() * Vec3::new(favour, 1.0, 1.0)).max_position()
    }

    /// The capsule along one of its axes, in model space. Its ends pass the box's by `overlap` times its radius, which
    /// fills the notch between two rounded limbs.
    pub fn capsule(&self, axis: usize, overlap: f32, least_radius: f32) -> Capsule {
        let size = self.size();
        let radius = (0.25 * (size.element_sum() - size[axis])).max(least_radius);
        let half = Vec3::AXES[axis] * (0.5 * size[axis] - radius * (1.0 - overlap)).max(0.0);
        let centre = self.low.midpoint(self.high);
        Capsule { from: self.axes * (centre - half), to: self.axes * (centre + half), radius }
    }
}
