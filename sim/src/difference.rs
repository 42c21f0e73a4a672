//! Where two snapshots differ.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use sinew::physics::Physics;
use sinew::{Collider, EntityState, Snapshot, StableId, StateHasher};

use crate::Error;
use crate::scene::load_snapshot;

/// The first place in which two snapshots differ.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The entity, unless the difference belongs to none.
    pub id: Option<StableId>,
    /// Its name in the scene.
    pub name: Option<String>,
    /// The path to the field, such as `body.velocity[1]`.
    pub field: String,
    /// The first snapshot's value, or null if it has none.
    pub a: Value,
    /// The second's.
    pub b: Value,
}

impl Difference {
    /// Compares two snapshot files: entities in order of id, then the step and settings, then the solver's caches.
    pub fn between(a: &Path, b: &Path) -> Result<Option<Self>, Error> {
        let ((a, label), (b, _)) = (load_snapshot(a)?, load_snapshot(b)?);
        let mut difference = Self::of_snapshots(&a, &b);
        if let Some(Self { id: Some(id), name, .. }) = &mut difference {
            *name = label.unwrap_or_default().names.remove(&id.0);
        }
        Ok(difference)
    }

    /// Compares two snapshots in memory likewise.
    pub fn of_snapshots(a: &Snapshot, b: &Snapshot) -> Option<Self> {
        let mut entities: BTreeMap<StableId, [Option<EntityState>; 2]> = BTreeMap::new();
        for (side, snapshot) in [a, b].into_iter().enumerate() {
            snapshot.entities().into_iter().for_each(|(id, state)| entities.entry(id).or_default()[side] = Some(state));
        }
        let worlds = [a, b].map(Snapshot::physics);
        let in_entity = entities.iter().find_map(|(&id, states)| {
            let found = match states {
                [Some(in_a), Some(in_b)] => first_difference(String::new(), &state_json(in_a), &state_json(in_b))
                    .or_else(|| {
                        first_difference(
                            "description".to_owned(),
                            &description(a, &worlds[0], id),
                            &description(b, &worlds[1], id),
                        )
                    }),
                [a, b] => first_difference("exists".to_owned(), &a.is_some().into(), &b.is_some().into()),
            };
            found.map(|difference| Self { id: Some(id), ..difference })
        });
        let mut shared = shared_fields(a, &worlds[0]).into_iter().zip(shared_fields(b, &worlds[1]));
        in_entity.or_else(|| shared.find_map(|((field, a), (_, b))| first_difference(field.to_owned(), &a, &b)))
    }
}

/// With its components' fields in place of their bytes, where JSON can hold them.
fn state_json(state: &EntityState) -> Value {
    let mut json = to_json(state);
    for name in state.components.keys() {
        if let Ok(Some(fields)) = state.component(name) {
            json["components"][name] = fields;
        }
    }
    json
}

/// What an entity is made of, which edits can change too.
fn description(snapshot: &Snapshot, physics: &Physics, id: StableId) -> Value {
    let (body, joint) = snapshot.physics_ids(id);
    let collider = |collider: &Collider| {
        json!({
            "shape": format!("{:016x}", collider.shape.content_hash()),
            "offset": to_json(collider.offset),
            "density": to_json(collider.density),
            "material": to_json(collider.material),
            "triangle_materials": to_json(collider.triangle_materials.as_deref()),
            "layers": collider.layers,
            "mask": collider.mask,
            "sensor": collider.sensor,
            "surface_velocity": to_json(collider.surface_velocity),
            "one_way": to_json(collider.one_way),
            "hooks": collider.hooks,
        })
    };
    let colliders = body.and_then(|body| physics.colliders(body).ok()).unwrap_or_default();
    json!({
        "body": to_json(body.and_then(|body| physics.body(body).ok())),
        "colliders": colliders.iter().map(collider).collect::<Value>(),
        "joint": to_json(joint.and_then(|joint| physics.joint(joint).ok())),
        "walker": to_json(body.and_then(|body| physics.walker(body).ok())),
    })
}

/// What belongs to no one entity.
fn shared_fields(snapshot: &Snapshot, physics: &Physics) -> [(&'static str, Value); 3] {
    let mut caches = StateHasher::new();
    physics.hash_into(&mut caches);
    let caches = format!("{:016x}", caches.finish());
    [("step", snapshot.step().into()), ("settings", to_json(physics.settings())), ("caches", caches.into())]
}

/// By way of text, so that an `f32` keeps its short form.
fn to_json(value: impl Serialize) -> Value {
    serde_json::to_string(&value).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
}

fn first_difference(path: String, a: &Value, b: &Value) -> Option<Difference> {
    match (a, b) {
        (Value::Object(in_a), Value::Object(in_b)) => in_a.keys().chain(in_b.keys()).find_map(|key| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            first_difference(path, &a[key], &b[key])
        }),
        (Value::Array(in_a), Value::Array(in_b)) => (0..in_a.len().max(in_b.len()))
            .find_map(|index| first_difference(format!("{path}[{index}]"), &a[index], &b[index])),
        _ => (a != b).then(|| Difference { id: None, name: None, field: path, a: a.clone(), b: b.clone() }),
    }
}
