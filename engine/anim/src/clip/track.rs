use glam::{Quat, Vec3, Vec4};
use sinew_core::math;

use super::bake::Knot;
use crate::pose::unit;
use crate::{Error, Target};

/// How a track goes from one key to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// A key holds until the next.
    Step,
    /// In a straight line, and for rotations along the shortest arc.
    Linear,
    /// A Hermite spline. As in glTF, each key has three values: in-tangent, value and out-tangent, per second.
    Cubic,
}

/// The keys of one channel, as a file states them.
#[derive(Debug, Clone, PartialEq)]
pub struct Track {
    target: Target,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<f32>,
}

/// In-tangent, value and out-tangent.
const CUBIC_VALUES: usize = 3;

impl Track {
    /// A track from key times in seconds, which must not decrease, and a flat list of values.
    ///
    /// Two keys at one time make a jump. Step and linear rotations are normalised.
    pub fn new(target: Target, interpolation: Interpolation, times: &[f32], values: &[f32]) -> Result<Self, Error> {
        let refuse = |cause| Error::Track { target, cause };
        let stride = target.width() * if interpolation == Interpolation::Cubic { CUBIC_VALUES } else { 1 };
        if times.is_empty() {
            return Err(refuse("there are none".to_owned()));
        }
        if values.len() != times.len() * stride {
            let (keys, numbers) = (times.len(), values.len());
            return Err(refuse(format!("{keys} keys need {} numbers, not {numbers}", keys * stride)));
        }
        if let Some(key) = times.iter().position(|time| !time.is_finite()) {
            return Err(refuse(format!("the time of key {key} is not finite")));
        }
        if let Some(key) = times.windows(2).position(|pair| pair[1] < pair[0]) {
            return Err(refuse(format!("key {} is earlier than the key before it", key + 1)));
        }
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            return Err(refuse(format!("the value of key {} is not finite", index / stride)));
        }
        let mut values = values.to_vec();
        if matches!(target, Target::Rotation(_)) && interpolation != Interpolation::Cubic {
            for (key, value) in values.chunks_exact_mut(stride).enumerate() {
                let rotation = unit(Quat::from_slice(value));
                rotation.ok_or_else(|| refuse(format!("key {key} is a zero quaternion")))?.write_to_slice(value);
            }
        }
        Ok(Self { target, interpolation, times: times.to_vec(), values })
    }

    /// A track of a joint's translations.
    pub fn translation(joint: usize, kind: Interpolation, times: &[f32], values: &[Vec3]) -> Result<Self, Error> {
        Self::new(Target::Translation(joint), kind, times, bytemuck::cast_slice(values))
    }

    /// A track of a joint's rotations.
    pub fn rotation(joint: usize, kind: Interpolation, times: &[f32], values: &[Quat]) -> Result<Self, Error> {
        Self::new(Target::Rotation(joint), kind, times, bytemuck::cast_slice(values))
    }

    /// A track of a joint's scales.
    pub fn scale(joint: usize, kind: Interpolation, times: &[f32], values: &[Vec3]) -> Result<Self, Error> {
        Self::new(Target::Scale(joint), kind, times, bytemuck::cast_slice(values))
    }

    /// One track for each of `count` curves from `first_curve` on, from morph weights interleaved as in glTF.
    pub fn morph_weights(
        first_curve: usize,
        count: usize,
        kind: Interpolation,
        times: &[f32],
        weights: &[f32],
    ) -> Result<Vec<Self>, Error> {
        if !weights.len().is_multiple_of(count) {
            let cause = format!("{} weights cannot be shared among {count} morph targets", weights.len());
            return Err(Error::Track { target: Target::Curve(first_curve), cause });
        }
        let track = |morph: usize| {
            let values: Vec<f32> = weights.iter().skip(morph).step_by(count).copied().collect();
            Self::new(Target::Curve(first_curve + morph), kind, times, &values)
        };
        (0..count).map(track).collect()
    }

    /// What the track animates.
    pub fn target(&self) -> Target {
        self.target
    }

    /// How it goes from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// The keys' times, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The keys' values, as a flat list.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The exact value at `time`, padded with zeros. The first and last keys hold outside the track.
    pub fn sample(&self, time: f32) -> Vec4 {
        self.between(self.times.partition_point(|&key| key <= time), time)
    }

    pub(super) fn at_knot(&self, knot: Knot) -> Vec4 {
        if knot.is_before_jump {
            self.between(self.times.partition_point(|&key| key < knot.time), knot.time)
        } else {
            self.sample(knot.time)
        }
    }

    pub(super) fn is_constant(&self) -> bool {
        let is_flat =
            |key| self.value(CUBIC_VALUES * key) == Vec4::ZERO && self.value(CUBIC_VALUES * key + 2) == Vec4::ZERO;
        let holds = |key| {
            self.key_value(key) == self.key_value(0) && (self.interpolation != Interpolation::Cubic || is_flat(key))
        };
        (0..self.times.len()).all(holds)
    }

    /// The times at which the value jumps.
    pub(super) fn jumps(&self) -> impl Iterator<Item = f32> + '_ {
        let is_sudden =
            |key: usize| self.interpolation == Interpolation::Step || self.times[key - 1] == self.times[key];
        let jumps = move |&key: &usize| is_sudden(key) && self.key_value(key - 1) != self.key_value(key);
        (1..self.times.len()).filter(jumps).map(|key| self.times[key])
    }

    pub(super) fn retargeted(&self, target: Target) -> Self {
        Self { target, ..self.clone() }
    }

    /// The value at a `time` that has `passed` keys behind it.
    fn between(&self, passed: usize, time: f32) -> Vec4 {
        let key = passed.saturating_sub(1);
        let is_rotation = matches!(self.target, Target::Rotation(_));
        let value = if passed == 0 || passed == self.times.len() || self.interpolation == Interpolation::Step {
            self.key_value(key)
        } else {
            let span = self.times[passed] - self.times[key];
            let t = (time - self.times[key]) / span;
            let (from, to) = (self.key_value(key), self.key_value(passed));
            if self.interpolation == Interpolation::Cubic {
                let (leaving, arriving) = (self.value(CUBIC_VALUES * key + 2), self.value(CUBIC_VALUES * passed));
                hermite(from, leaving * span, to, arriving * span, t)
            } else if is_rotation {
                math::slerp(Quat::from_vec4(from), Quat::from_vec4(to), t).into()
            } else {
                from + (to - from) * t
            }
        };
        if is_rotation { unit(Quat::from_vec4(value)).unwrap_or(Quat::IDENTITY).into() } else { value }
    }

    fn key_value(&self, key: usize) -> Vec4 {
        self.value(if self.interpolation == Interpolation::Cubic { CUBIC_VALUES * key + 1 } else { key })
    }

    fn value(&self, index: usize) -> Vec4 {
        let width = self.target.width();
        let mut padded = [0.0; 4];
        padded[..width].copy_from_slice(&self.values[index * width..][..width]);
        Vec4::from_array(padded)
    }
}

fn hermite(from: Vec4, leaving: Vec4, to: Vec4, arriving: Vec4, t: f32) -> Vec4 {
    let rest = 1.0 - t;
    from + (to - from) * (t * t * (3.0 - 2.0 * t)) + leaving * (t * rest * rest) - arriving * (t * t * rest)
}
