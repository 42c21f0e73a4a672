//! Bakes bodies, soft bodies and characters to one glTF animation.

mod container;
mod document;
mod soft;
mod solids;
mod spool;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, Write};

use document::{Document, Prefab};
use serde_json::json;
use sinew::anim::Part;
use sinew::assets::Asset;
use sinew::glam::Quat;
use sinew::hecs::Entity;
use sinew::physics::BodyId;
use sinew::{BodyKind, Collider, DrawnCharacter, Frame, Isometry, Model, Simulation, Transform};
use spool::Spool;

use crate::bone_mesh;
use crate::catalogue::{Catalogue, is_of_a_character};
use crate::soft_mesh::SoftMesh;
use crate::sources::looks;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A node's channels lie in this order.
const TRANSLATION: usize = 0;
const ROTATION: usize = 1;
const SCALE: usize = 2;
const NODE_CHANNELS: usize = 3;

/// Two hashes: of a shape and whether it is static, or of a model and its materials.
type Look = [u64; 2];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Body(BodyId),
    Wheel(BodyId, usize),
    Character(Entity),
    Soft(Entity, usize),
}

/// Streams a simulation into binary glTF, one [`capture`](Self::capture) a step. The keys wait in a temporary file.
///
/// Every body and wheel is a node, and every character a skinned copy of its model. What is soft has a joint for each vertex.
/// One that is absent has a scale of zero.
///
/// ```
/// use sinew::{Body, Collider, Shape, Simulation, hecs};
///
/// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
/// world.spawn((Body::dynamic(), Collider::new(Shape::sphere(0.25)?)));
/// let mut baker = sinew_viewer::Baker::new(Vec::new())?;
/// for _ in 0..60 {
///     sim.step(&mut world)?;
///     baker.capture(sim.present(&mut world, 1.0, 1.0 / 60.0)?)?;
/// }
/// assert!(baker.finish()?.starts_with(b"glTF"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Baker<W> {
    out: W,
    catalogue: Catalogue,
    document: Document,
    spool: Spool,
    prefabs: HashMap<Look, Prefab>,
    /// The first channel of each: its root's, then its joints' and then its morph weights'.
    instances: HashMap<(Subject, Look), usize>,
    hz: f64,
}

impl<W: Write> Baker<W> {
    /// Starts a file. Nothing is written to `out` before [`finish`](Self::finish).
    pub fn new(out: W) -> io::Result<Self> {
        let (catalogue, document, prefabs, instances, hz) = Default::default();
        Ok(Self { out, catalogue, document, spool: Spool::new()?, prefabs, instances, hz })
    }

    /// Where to give entities their names and materials, before they are first captured.
    pub fn catalogue(&mut self) -> &mut Catalogue {
        &mut self.catalogue
    }

    /// Adds the latest step, which [`Simulation::present`] should have presented at a blend of 1.
    pub fn capture(&mut self, frame: Frame<'_>) -> io::Result<()> {
        let (sim, known_channels, known_frames) = (frame.simulation(), self.spool.channels.len(), self.spool.frames);
        self.hz = sim.clock().hz();
        self.instances.values().for_each(|root| self.spool.set(root + SCALE, &[0.0; 3]));
        for id in sim.physics().bodies().filter(|&id| !is_of_a_character(sim, id)) {
            self.capture_body(sim, id).map_err(io::Error::other)?;
        }
        for (entity, character) in frame.characters() {
            self.capture_character(sim, entity, character).map_err(io::Error::other)?;
        }
        for (entity, state) in sim.soft_bodies() {
            let (manner, name) = (
                [state.can_tear(), state.kind() == sinew::SoftKind::Cloth],
                self.catalogue.name_of(sim, entity).into_owned(),
            );
            self.capture_soft((entity, 0), &SoftMesh::of_body(frame, state), manner, &name)
                .map_err(io::Error::other)?;
        }
        for channel in known_channels..self.spool.channels.len() {
            self.spool.backdate(channel);
        }
        // A newcomer has waited where it appears, at a scale of zero.
        for root in self.instances.values().filter(|&&root| root >= known_channels && known_frames > 0) {
            self.spool.start_from_zero(root + SCALE);
        }
        self.spool.end_frame()?;
        container::length(self.spool.varying().map(|channel| self.spool.bytes_of(channel)).sum()).map(drop)
    }

    /// Writes the file, and gives back where it was written.
    pub fn finish(mut self) -> io::Result<W> {
        self.spool.flush()?;
        container::write(self.document, &self.spool, self.hz, &mut self.out)?;
        Ok(self.out)
    }

    fn capture_body(&mut self, sim: &Simulation, id: BodyId) -> Result<(), Failure> {
        let (body, colliders) = (sim.physics().body(id)?, sim.physics().colliders(id)?);
        if !body.enabled || colliders.iter().all(|collider| collider.sensor) {
            return Ok(());
        }
        let (pose, is_static) = (sim.physics().state(id)?.pose, body.kind == BodyKind::Static);
        self.capture_solid(Subject::Body(id), (colliders, is_static), pose, |catalogue| {
            catalogue.name_of_body(sim, id).into()
        })?;
        let vehicle = sim.entity_of_body(id).and_then(|entity| sim.vehicle(entity).ok());
        for (index, wheel) in vehicle.into_iter().flat_map(|vehicle| vehicle.wheels()).enumerate() {
            let name = |catalogue: &Catalogue| format!("{} wheel {index}", catalogue.name_of_body(sim, id));
            self.capture_solid(
                Subject::Wheel(id, index),
                (&[looks::of_wheel(&wheel)?], false),
                pose * wheel.pose,
                name,
            )?;
        }
        Ok(())
    }

    fn capture_solid(
        &mut self,
        subject: Subject,
        (colliders, is_static): (&[Collider], bool),
        pose: Isometry,
        name: impl FnOnce(&Catalogue) -> String,
    ) -> Result<(), Failure> {
        let look = [looks::hash(colliders), is_static.into()];
        if let Entry::Vacant(place) = self.prefabs.entry(look) {
            place.insert(self.document.add(solids::asset(colliders, is_static)?.to_gltf()?));
        }
        let root = *self.instances.entry((subject, look)).or_insert_with(|| {
            let prefab = &self.prefabs[&look];
            let node = self.document.instantiate(prefab) + prefab.joint_nodes[0];
            self.document.list("nodes")[node]["name"] = json!(name(&self.catalogue));
            self.document.roots.push(node);
            add_channels(&mut self.spool, node)
        });
        set(&mut self.spool, root, pose.into());
        Ok(())
    }

    fn capture_character(
        &mut self,
        sim: &Simulation,
        entity: Entity,
        drawn: DrawnCharacter<'_>,
    ) -> Result<(), Failure> {
        let (appearance, pose) = (self.catalogue.appearance(sim, entity), drawn.local_pose());
        let look = [drawn.model().content_hash(), appearance.map_or(0, |appearance| appearance.hash)];
        if let Entry::Vacant(place) = self.prefabs.entry(look) {
            let shown = bone_mesh::visible(drawn.model());
            let own_material = |(index, part): (usize, &Part)| match appearance
                .is_some_and(|it| it.material(index, part.mesh()).is_none())
            {
                true => part.mesh().with_material(None).map(|mesh| part.rebound(mesh, part.skin().clone())),
                false => Ok(part.clone()),
            };
            let parts = shown.parts().iter().enumerate().map(own_material).collect::<Result<_, _>>()?;
            let model = Model::new(shown.skeleton(), parts, Vec::new())?;
            let asset = appearance
                .map_or_else(|| Asset::from(model.clone()), |appearance| appearance.asset.with_model(model.clone()));
            place.insert(self.document.add(asset.to_gltf()?));
        }
        let prefab = &self.prefabs[&look];
        let root = *self.instances.entry((Subject::Character(entity), look)).or_insert_with(|| {
            let name = self.catalogue.name_of(sim, entity);
            add_character(&mut self.document, &mut self.spool, prefab, &name)
        });
        let transforms = [drawn.transform()].into_iter().chain((0..pose.joint_count()).map(|joint| pose.get(joint)));
        for (node, transform) in transforms.enumerate() {
            set(&mut self.spool, root + node * NODE_CHANNELS, transform);
        }
        let first_weights = root + (1 + pose.joint_count()) * NODE_CHANNELS;
        for (index, (_, curves)) in prefab.morphed_nodes.iter().enumerate() {
            self.spool.set(first_weights + index, &pose.curves()[curves.clone()]);
        }
        Ok(())
    }
}

fn add_character(document: &mut Document, spool: &mut Spool, prefab: &Prefab, name: &str) -> usize {
    let first = document.instantiate(prefab);
    let children: Vec<usize> = prefab.roots.iter().map(|root| first + root).collect();
    let node = document.push("nodes", json!({ "name": name, "children": children }));
    document.roots.push(node);
    let root = add_channels(spool, node);
    for joint_node in &prefab.joint_nodes {
        add_channels(spool, first + joint_node);
    }
    for (morphed, curves) in &prefab.morphed_nodes {
        spool.add(first + morphed, "weights", &vec![0.0; curves.len()]);
    }
    root
}

fn add_channels(spool: &mut Spool, node: usize) -> usize {
    let first = spool.add(node, "translation", &[0.0; 3]);
    spool.add(node, "rotation", &Quat::IDENTITY.to_array());
    spool.add(node, "scale", &[1.0; 3]);
    first
}

fn set(spool: &mut Spool, first: usize, Transform { position, rotation, scale }: Transform) {
    // Some importers blend quaternions number by number, so each stays on the side of the last.
    let is_opposite = rotation.dot(Quat::from_slice(spool.get(first + ROTATION))) < 0.0;
    let rotation = if is_opposite { -rotation } else { rotation }.normalize();
    spool.set(first + TRANSLATION, &position.to_array());
    spool.set(first + ROTATION, &rotation.to_array().map(|part| part.clamp(-1.0, 1.0)));
    spool.set(first + SCALE, &scale.to_array());
}
