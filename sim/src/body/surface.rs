//! The keys that a body shares with the entries of its `colliders` list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::{Collider, Combine, Material, Shape};

use crate::reader::{Direction, NonNegative, Positive, Share, Vector, words};

words!(CombineWord for Combine: GeometricMean, Average, Min, Multiply, Max);

/// What a shape is made of and what it meets.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Surface {
    /// In kg/m³; 1000 unless given.
    pub density: Option<Positive>,
    #[serde(flatten)]
    pub material: MaterialKeys,
    /// What a mesh's `materials` index.
    pub triangle_materials: Option<Vec<MaterialKeys>>,
    /// Bits; 1 unless given. Two colliders meet if each is in a layer of the other's mask.
    pub layers: Option<u32>,
    /// Bits; all unless given.
    pub mask: Option<u32>,
    /// Whether it reports overlaps and stops nothing.
    pub sensor: Option<bool>,
    /// Of a conveyor, in m/s along the body's axes.
    pub surface_velocity: Option<Vector>,
    /// The only side from which it stops things.
    pub one_way: Option<Direction>,
    /// Whether triangles let things through from behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_sided: Option<bool>,
}

#[serde_inline_default]
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MaterialKeys {
    /// While it slides.
    #[serde_inline_default(NonNegative(Material::default().friction))]
    pub friction: NonNegative,
    /// At rest, where that is greater.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub static_friction: Option<NonNegative>,
    /// How a pair's friction follows from its two; the geometric mean unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub friction_combine: Option<CombineWord>,
    /// The same for restitution; the larger unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restitution_combine: Option<CombineWord>,
    #[serde_inline_default(Share(Material::default().restitution))]
    pub restitution: Share,
    /// A pair uses the larger.
    #[serde_inline_default(NonNegative(Material::default().rolling_resistance))]
    pub rolling_resistance: NonNegative,
}

impl MaterialKeys {
    fn build(&self) -> Material {
        let mut material = Material::default().friction(self.friction.0).restitution(self.restitution.0);
        material.friction_combine = self.friction_combine.map(Into::into);
        material.restitution_combine = self.restitution_combine.map(Into::into);
        material
            .rolling_resistance(self.rolling_resistance.0)
            .static_friction(self.static_friction.unwrap_or_default().0)
    }
}

impl Surface {
    /// Whether bodies are meant to stay out of it, from every side.
    pub fn is_solid(&self) -> bool {
        self.sensor != Some(true) && self.one_way.is_none()
    }

    pub fn filter(&self) -> Filter {
        Filter { layers: self.layers.unwrap_or(1), mask: self.mask.unwrap_or(u32::MAX) }
    }

    pub fn collider(&self, shape: Shape) -> Collider {
        let mut collider = Collider::new(shape)
            .material(self.material.build())
            .layers(self.filter().layers)
            .mask(self.filter().mask)
            .sensor(self.sensor.unwrap_or(false))
            .surface_velocity(self.surface_velocity.unwrap_or_default().0);
        collider.density = self.density.map_or(collider.density, f32::from);
        collider.triangle_materials =
            self.triangle_materials.as_ref().map(|all| all.iter().map(MaterialKeys::build).collect());
        collider.one_way = self.one_way.map(|side| side.0);
        collider.one_sided = self.one_sided.unwrap_or(false);
        collider
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Filter {
    pub layers: u32,
    pub mask: u32,
}

impl Filter {
    pub fn meets(self, other: Self) -> bool {
        self.layers & other.mask != 0 && other.layers & self.mask != 0
    }
}
