//! What a recording shows that the simulation does not know: names and materials.

use std::borrow::Cow;
use std::collections::HashMap;

use sinew::anim::Mesh;
use sinew::assets::{Asset, Material};
use sinew::hecs::Entity;
use sinew::physics::BodyId;
use sinew::{Simulation, StableId, StateHasher};

/// The names and looks of a recording's entities.
#[derive(Debug, Default)]
pub struct Catalogue {
    names: HashMap<StableId, String>,
    appearances: HashMap<StableId, Appearance>,
}

#[derive(Debug)]
pub(crate) struct Appearance {
    pub asset: Asset,
    materials: Vec<Material>,
    /// Of the materials.
    pub hash: u64,
}

impl Appearance {
    /// The material of a model's part of that index, unless it is of another asset. Worn parts follow the model's own.
    pub fn material(&self, index: usize, mesh: &Mesh) -> Option<&Material> {
        let own = self.asset.model().parts();
        let is_own = index < own.len() || own.iter().any(|part| part.mesh().content_hash() == mesh.content_hash());
        self.materials.get(mesh.material().filter(|_| is_own)?)
    }
}

impl Catalogue {
    /// Names an entity. Any text will do, but a page takes two entities with one name for one.
    pub fn name(&mut self, id: StableId, name: impl Into<String>) -> &mut Self {
        self.names.insert(id, name.into());
        self
    }

    /// Gives a character the colours and textures of the asset that its model came from.
    pub fn materials(&mut self, id: StableId, asset: &Asset) -> &mut Self {
        let (materials, mut hasher) = (asset.materials(), StateHasher::new());
        for material in &materials {
            hasher.add(&material.colour);
            if let Some(texture) = &material.texture {
                hasher.add_slice(&texture.bytes).add(&[texture.scale, texture.offset]).add(&texture.rotation);
            }
        }
        self.appearances.insert(id, Appearance { asset: asset.clone(), materials, hash: hasher.finish() });
        self
    }

    pub(crate) fn appearance(&self, sim: &Simulation, entity: Entity) -> Option<&Appearance> {
        self.appearances.get(&sim.id(entity).ok()?)
    }

    /// An entity's name, or else `#` and its stable id.
    pub(crate) fn name_of(&self, sim: &Simulation, entity: Entity) -> Cow<'_, str> {
        let id = sim.id(entity).unwrap_or_default();
        self.names.get(&id).map_or_else(|| id.to_string().into(), Cow::from)
    }

    pub(crate) fn name_of_body(&self, sim: &Simulation, id: BodyId) -> Cow<'_, str> {
        if let Some((entity, joint)) = sim.bone_of_body(id)
            && let Ok(animator) = sim.animator(entity)
        {
            return format!("{}/{}", self.name_of(sim, entity), animator.skeleton().names()[joint]).into();
        }
        sim.entity_of_body(id).map_or_else(|| format!("body {}", id.index()).into(), |entity| self.name_of(sim, entity))
    }
}

/// Whether a body is a character's walker or a part of its ragdoll, for which the character's mesh stands.
pub(crate) fn is_of_a_character(sim: &Simulation, id: BodyId) -> bool {
    sim.entity_of_body(id).is_some_and(|entity| sim.animator(entity).is_ok())
}
