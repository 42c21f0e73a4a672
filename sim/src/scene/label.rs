//! What a run attaches to its snapshots, so that only their own scene takes them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sinew::Snapshot;
use sinew::input::{MAX_FILE_BYTES, read_stream};

use super::Scene;
use crate::Error;

/// It is attached as JSON.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Label {
    scene: String,
    fingerprint: u64,
    pub names: BTreeMap<u64, String>,
}

/// A snapshot that a game saved has no label of ours.
pub(crate) fn load_snapshot(path: &Path) -> Result<(Snapshot, Option<Label>), Error> {
    let bytes = read_stream(path, MAX_FILE_BYTES).map_err(Error::reading(path))?;
    let snapshot = Snapshot::from_bytes(&bytes).map_err(|error| Error::in_snapshot(path, error))?;
    let label = serde_json::from_slice(snapshot.attachment()).ok();
    Ok((snapshot, label))
}

impl Scene {
    pub(crate) fn label(&self) -> &[u8] {
        self.label.get_or_init(|| {
            let names = self.names().map(|(id, name)| (id.0, name.to_owned())).collect();
            let scene = Path::new(self.name()).file_name().unwrap_or_default().to_string_lossy().into_owned();
            serde_json::json!(Label { scene, fingerprint: self.fingerprint, names }).to_string().into_bytes()
        })
    }

    pub(crate) fn check_label(&self, attachment: &[u8]) -> Result<(), String> {
        // The usual case needs no parsing.
        if attachment == self.label() {
            return Ok(());
        }
        let label: Label = serde_json::from_slice(attachment).map_err(|_| "the snapshot was not saved from a scene")?;
        if label.fingerprint != self.fingerprint {
            let (theirs, ours) = (label.scene, self.name());
            return Err(format!("the snapshot is from another scene: `{theirs}` as it was then, not `{ours}`"));
        }
        Ok(())
    }
}
