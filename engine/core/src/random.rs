use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Samples this close to the centre have no trustworthy direction.
const MIN_LENGTH_SQUARED: f32 = 1e-4;

/// Seeded random numbers that are the same on every platform. In a registered component, they roll back too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Random(oorandom::Rand32);

impl Serialize for Random {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.state().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Random {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An even increment could repeat one number for ever.
        <(u64, u64)>::deserialize(deserializer)
            .map(|(state, step)| Self(oorandom::Rand32::from_state((state, step | 1))))
    }
}

impl Random {
    /// The sequence that `seed` names.
    pub fn new(seed: u64) -> Self {
        Self(oorandom::Rand32::new(seed))
    }

    /// A whole number from 0 to `count - 1`, or 0 if `count` is 0.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.rand_range(0..count.max(1) as u32) as usize
    }

    /// A number from `low` up to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.rand_float()
    }

    /// A point in the box from `low` to `high`.
    pub fn point(&mut self, low: Vec3, high: Vec3) -> Vec3 {
        Vec3::new(self.between(low.x, high.x), self.between(low.y, high.y), self.between(low.z, high.z))
    }

    /// A unit vector, every direction alike.
    pub fn direction(&mut self) -> Vec3 {
        loop {
            let point = self.point(Vec3::NEG_ONE, Vec3::ONE);
            if (MIN_LENGTH_SQUARED..=1.0).contains(&point.length_squared()) {
                return point.normalize();
            }
        }
    }

    /// A rotation, every orientation alike.
    pub fn rotation(&mut self) -> Quat {
        loop {
            let point: Vec4 = self.point(Vec3::NEG_ONE, Vec3::ONE).extend(self.between(-1.0, 1.0));
            if (MIN_LENGTH_SQUARED..=1.0).contains(&point.length_squared()) {
                return Quat::from_vec4(point.normalize());
            }
        }
    }
}
