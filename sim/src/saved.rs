//! Snapshot files: saving a run and resuming it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sinew::Snapshot;
use sinew::input::{MAX_FILE_BYTES, read_stream};

use crate::output::AtomicFile;
use crate::{Error, Playing};

/// What a run attaches to its snapshot, as JSON.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Label {
    scene: String,
    fingerprint: u64,
    pub names: BTreeMap<u64, String>,
}

fn refusal(path: &Path, cause: impl ToString) -> Error {
    Error::Snapshot { path: path.to_owned(), cause: cause.to_string() }
}

/// A snapshot that a game saved has no label of ours.
pub(crate) fn load(path: &Path) -> Result<(Snapshot, Option<Label>), Error> {
    let bytes = read_stream(path, MAX_FILE_BYTES).map_err(Error::reading(path))?;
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
