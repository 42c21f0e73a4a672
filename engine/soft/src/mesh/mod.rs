//! All that follows from a pattern: masses, elements in lanes, the surface, and the rate at which it must be stepped.

mod assemble;
mod patch;
mod pattern;
mod surface;

use assemble::Assembly;
pub(crate) use patch::{Load, Patch, PatchState};
pub(crate) use pattern::{Material, Pattern, Skin, Topology};
use serde::{Deserialize, Serialize, Serializer};
pub(crate) use surface::{Cluster, Features, Surface};

use crate::elements::cell::Elasticity;
use crate::{Error, MAX_RATE};

/// Viscosity acts through a spring in series, which has this share of the material's stiffness: a standard linear solid.
/// A bare dashpot would need far shorter sub-steps.
pub(crate) const SERIES_SPRING: f32 = 0.5;
/// Elements also have a viscosity of this many sub-steps, which only the fastest vibrations feel. Without it, one that goes
/// slack and taut within a few sub-steps would gain energy.
pub(crate) const NUMERICAL_VISCOSITY: f32 = 0.25;
/// Sub-steps are this share of the longest that would be stable.
const SAFETY: f32 = 0.9;

#[derive(Debug, Deserialize)]
#[serde(try_from = "Pattern")]
pub(crate) struct Mesh {
    pub(crate) topology: Topology,
    pub(crate) material: Material,
    /// In kg.
    pub(crate) masses: Vec<f32>,
    /// For cloth, the area that each node's mass stands for, over a third of its triangles'. Otherwise it is empty.
    pub(crate) area_scales: Vec<f32>,
    /// The volume of a solid's shape over that of its cells, which only come near to it. Otherwise it is 1.
    pub(crate) volume_scale: f32,
    /// Of a slab with its volume and area, in metres.
    pub(crate) thickness: f32,
    pub(crate) patches: Vec<Patch>,
    pub(crate) surface: Surface,
    pub(crate) elasticity: Elasticity,
    /// A rope buckles between its nodes under this force, in N.
    pub(crate) most_push: f32,
    /// See [`Membrane::wrinkling`](crate::elements::membrane::Membrane::wrinkling).
    pub(crate) wrinkling: f32,
    /// No vibration has a higher square of its angular frequency, in 1/s².
    pub(crate) stiffest: f32,
    /// The same for a balloon's gas, for each Pa/m³ of its stiffness.
    pub(crate) gas_mobility: f32,
}

impl Serialize for Mesh {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Pattern { topology: self.topology.clone(), material: self.material }.serialize(serializer)
    }
}

impl TryFrom<Pattern> for Mesh {
    type Error = Error;

    fn try_from(pattern: Pattern) -> Result<Self, Error> {
        pattern.topology.check()?;
        let mesh = Self::assembled(pattern);
        Error::unless(mesh.stiffest.is_finite(), "shape", "has an element with no size")?;
        Ok(mesh)
    }
}

impl Mesh {
    /// Refuses a material that is too stiff for its elements, by the `key` that made it so.
    pub(crate) fn check_rate(&self, key: &'static str) -> Result<(), Error> {
        let rate = self.rate(self.stiffest);
        if rate <= MAX_RATE {
            return Ok(());
        }
        let fault = format!(
            "needs {rate:.0} sub-steps a second, and the limit is {MAX_RATE:.0}; make it softer or heavier, or its smallest \
             elements larger"
        );
        Err(Error::bad(key, fault))
    }

    /// Whatever rate it needs. The pattern must be sound.
    pub(crate) fn assembled(Pattern { topology, material }: Pattern) -> Self {
        let surface = Surface::new(&topology);
        Assembly::of(&topology, &material).into_mesh(topology, material, surface)
    }

    /// Unit masses joined by springs, each with its stiffness in N/m. Its nodes alone collide.
    pub(crate) fn of_springs(
        topology: Topology,
        material: Material,
        springs: &[([u32; 2], f32)],
        edges: &[[u32; 2]],
    ) -> Self {
        let surface = Surface::of_nodes(&topology, edges);
        Assembly::of_springs(&topology, springs).into_mesh(topology, material, surface)
    }

    pub(crate) fn node_count(&self) -> usize {
        self.masses.len()
    }

    /// The number of segments or triangles that can tear.
    pub(crate) fn part_count(&self) -> usize {
        if self.topology.triangles.is_empty() { self.node_count() - 1 } else { self.topology.triangles.len() }
    }

    /// The sub-steps a second that keep a vibration stable, from the square of its angular frequency.
    pub(crate) fn rate(&self, stiffest: f32) -> f32 {
        let viscous = 1.0 + 2.0 * NUMERICAL_VISCOSITY + if self.material.damping > 0.0 { SERIES_SPRING } else { 0.0 };
        (viscous * stiffest).sqrt() / (2.0 * SAFETY)
    }
}
