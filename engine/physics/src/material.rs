//! Surfaces, and how two of them combine.

use serde::{Deserialize, Serialize};
use sinew_core::{Patch, StateHasher, setters};

use crate::Error;
use crate::error::check;

/// How two materials' numbers make a pair's. Where they ask for different rules, the later in this list holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "CoefficientCombineRule")]
pub enum Combine {
    /// The square root of their product.
    GeometricMean,
    /// Half their sum.
    Average,
    /// The smaller.
    Min,
    /// Their product.
    Multiply,
    /// The larger.
    Max,
}

impl Combine {
    #[inline]
    fn of(self, a: f32, b: f32) -> f32 {
        match self {
            Self::GeometricMean => (a * b).sqrt(),
            Self::Average => 0.5 * (a + b),
            Self::Min => a.min(b),
            Self::Multiply => a * b,
            Self::Max => a.max(b),
        }
    }
}

/// How a surface grips and bounces.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Patch)]
#[serde(default)]
#[non_exhaustive]
#[must_use]
pub struct Material {
    /// While it slides. The default is 0.6.
    #[doc(alias("dynamic_friction", "kinetic_friction"))]
    pub friction: f32,
    /// From 0 to 1. The default is 0.
    pub restitution: f32,
    /// The torque that resists rolling, over the normal force, in metres. A pair uses the larger. The default is 0.
    pub rolling_resistance: f32,
    /// Its friction at rest, where that is greater than `friction`. The default is 0.
    pub static_friction: f32,
    /// If neither of a pair has one, they use the geometric mean.
    pub friction_combine: Option<Combine>,
    /// If neither of a pair has one, they use the larger.
    pub restitution_combine: Option<Combine>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            friction: 0.6,
            restitution: 0.0,
            rolling_resistance: 0.0,
            static_friction: 0.0,
            friction_combine: None,
            restitution_combine: None,
        }
    }
}

impl Material {
    setters! {
        friction(coefficient: f32) => coefficient;
        restitution(coefficient: f32) => coefficient;
        rolling_resistance(metres: f32) => metres;
        static_friction(coefficient: f32) => coefficient;
        friction_combine(rule: Combine) => Some(rule);
        restitution_combine(rule: Combine) => Some(rule);
    }

    /// Whether it grips better at rest.
    #[inline]
    pub(crate) fn sticks(&self) -> bool {
        self.static_friction > self.friction
    }

    /// What a pair of this and `other` has.
    #[inline]
    pub fn against(&self, other: &Self) -> Self {
        let gripping = self.friction_combine.max(other.friction_combine).unwrap_or(Combine::GeometricMean);
        let bouncing = self.restitution_combine.max(other.restitution_combine).unwrap_or(Combine::Max);
        let [own, others] = [self, other].map(|it| it.friction.max(it.static_friction));
        Self {
            friction: gripping.of(self.friction, other.friction),
            restitution: bouncing.of(self.restitution, other.restitution),
            rolling_resistance: self.rolling_resistance.max(other.rolling_resistance),
            static_friction: if self.sticks() || other.sticks() { gripping.of(own, others) } else { 0.0 },
            ..Self::default()
        }
    }

    pub(crate) fn hash_into(&self, hasher: &mut StateHasher) {
        let Self { friction, restitution, rolling_resistance, static_friction, friction_combine, restitution_combine } =
            *self;
        hasher.add(&[friction, restitution, rolling_resistance]);
        // Entities' ids follow from this hash, so what is left at its default must not change it.
        if (static_friction, friction_combine, restitution_combine) != (0.0, None, None) {
            let rules = [friction_combine, restitution_combine].map(|rule| rule.map_or(u8::MAX, |rule| rule as u8));
            hasher.add(&static_friction).add(&rules);
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        check::non_negative("friction", self.friction)?;
        check::non_negative("static_friction", self.static_friction)?;
        check::that((0.0..=1.0).contains(&self.restitution), "restitution", "from 0 to 1", self.restitution)?;
        check::non_negative("rolling_resistance", self.rolling_resistance)?;
        Ok(())
    }
}
