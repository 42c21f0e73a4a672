//! Snapshot files: saving a run, resuming one, and finding where two differ.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sinew::{EntityState, Snapshot, StableId, StateHasher};

use crate::output::AtomicFile;
use crate::{Error, Playing};

/// What a run attaches to its snapshot, as JSON.
#[derive(Default, Serialize, Deserialize)]
struct Label {
    scene: String,
    fingerprint: u64,
    names: BTreeMap<u64, String>,
}

fn refusal(path: &Path, cause: impl ToString) -> Error {
    Error::Snapshot { path: path.to_owned(), cause: cause.to_string() }
}

/// A snapshot that a game saved has no label of ours.
fn load(path: &Path) -> Result<(Snapshot, Option<Label>), Error> {
    let bytes = std::fs::read(path).map_err(Error::reading(path))?;
    let snapshot = Snapshot::from_bytes(&bytes).map_err(|error| refusal(path, error))?;
    let label = serde_json::from_slice(snapshot.attachment()).ok();
    Ok((snapshot, label))
}

impl Playing<'_> {
    pub(crate) fn save_to(&mut self, mut file: AtomicFile, path: &Path) -> Result<(), Error> {
        let names = self.scene.members().filter_map(|member| Some((member.id.0, member.name?.to_owned()))).collect();
        let scene = Path::new(self.scene.name()).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut snapshot = Snapshot::default();
        self.sim.save(&mut self.world, &mut snapshot)?;
        snapshot.attach(serde_json::json!(Label { scene, fingerprint: self.scene.fingerprint, names }).to_string());
        file.write_all(&snapshot.to_bytes()).map_err(Error::writing(path))?;
        file.commit()
    }

    pub(crate) fn resume_from(&mut self, path: &Path) -> Result<(), Error> {
        let (snapshot, label) = load(path)?;
        let label = label.ok_or_else(|| refusal(path, "the snapshot was not saved from a scene"))?;
        if label.fingerprint != self.scene.fingerprint {
            let (theirs, ours) = (label.scene, self.scene.name());
            return Err(refusal(
                path,
                format!("the snapshot is from another scene: `{theirs}` as it was then, not `{ours}`"),
            ));
        }
        self.sim.restore(&mut self.world, &snapshot).map_err(|error| refusal(path, error))?;
        self.sim.end_replay();
        Ok(())
    }
}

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
        let ((a, label), (b, _)) = (load(a)?, load(b)?);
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
        let in_entity = entities.iter().find_map(|(&id, states)| {
            let found = match states {
                [Some(a), Some(b)] => first_difference(String::new(), &to_json(a), &to_json(b)),
                [a, b] => first_difference("exists".to_owned(), &a.is_some().into(), &b.is_some().into()),
            };
            found.map(|difference| Self { id: Some(id), ..difference })
        });
        let [shared_a, shared_b] = [a, b].map(|snapshot| {
            let (physics, mut hasher) = (snapshot.physics(), StateHasher::new());
            physics.hash(&mut hasher);
            [
                ("step", snapshot.step().into()),
                ("settings", to_json(physics.settings())),
                ("caches", format!("{:016x}", hasher.finish()).into()),
            ]
        });
        let mut shared = shared_a.into_iter().zip(shared_b);
        in_entity.or_else(|| shared.find_map(|((field, a), (_, b))| first_difference(field.to_owned(), &a, &b)))
    }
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
